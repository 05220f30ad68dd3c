//! Set G. Each kernel has a twin of the same name in `g.cu`. The first five are ported from it line by line, with `i32`
//! indices, and the rest are written with iterators.

use rockernel::prelude::*;

#[kernel(workgroup_size = [32, 8])]
pub fn debayer(raw: &[u8], out: Scatter<u32>, width: i32, height: i32) {
    let x = workitem::global_id().x as i32;
    let y = workitem::global_id().y as i32;
    if x >= width || y >= height {
        return;
    }
    let left = if x > 0 { x - 1 } else { 1 };
    let right = if x + 1 < width { x + 1 } else { width - 2 };
    let up = (if y > 0 { y - 1 } else { 1 }) * width;
    let down = (if y + 1 < height { y + 1 } else { height - 2 }) * width;
    let row = y * width;
    let at = |i: i32| raw[i as usize] as i32;
    let centre = at(row + x);
    let across = at(row + left) + at(row + right);
    let along = at(up + x) + at(down + x);
    let (own, green, other);
    if (x & 1) == (y & 1) {
        own = centre;
        green = (across + along + 2) / 4;
        other = (at(up + left) + at(up + right) + at(down + left) + at(down + right) + 2) / 4;
    } else {
        own = (across + 1) / 2;
        green = centre;
        other = (along + 1) / 2;
    }
    let red = if y & 1 != 0 { other } else { own };
    let blue = if y & 1 != 0 { own } else { other };
    out.set(
        (row + x) as usize,
        0xff000000 | (blue << 16 | green << 8 | red) as u32,
    );
}

#[derive(Bits, Clone, Copy)]
#[repr(C)]
pub struct Call {
    pub spot: f32,
    pub strike: f32,
    pub jump: f32,
    pub up: f32,
    pub down: f32,
}

#[kernel(workgroup_size = 256, fuse)]
pub fn binomial(
    calls: &[Call],
    prices: Scatter<f32>,
    steps: i32,
    #[shared] values: Shared<f32, { 2 * 1024 }>,
) {
    let (t, option) = (workitem::local_id().x as i32, workgroup::id().x as i32);
    let mut from = 0;
    let call = calls[option as usize];
    for i in (t..=steps).step_by(256) {
        values.set(
            i as usize,
            (call.spot * (call.jump * (2 * i - steps) as f32).exp() - call.strike).max(0.0),
        );
    }
    workgroup::barrier();
    for level in (1..=steps).rev() {
        for i in (t..level).step_by(256) {
            values.set(
                ((1 - from) * 1024 + i) as usize,
                call.up * values.get((from * 1024 + i + 1) as usize)
                    + call.down * values.get((from * 1024 + i) as usize),
            );
        }
        from = 1 - from;
        workgroup::barrier();
    }
    if t == 0 {
        prices.set(option as usize, values.get((from * 1024) as usize));
    }
}

#[kernel(workgroup_size = [16, 16], fuse)]
pub fn backprojection(
    sinogram: &[f32],
    cosines: &[f32],
    sines: &[f32],
    image: Scatter<f32>,
    size: i32,
    angles: i32,
    bins: i32,
) {
    let px = workitem::global_id().x as i32;
    let py = workitem::global_id().y as i32;
    if px >= size || py >= size {
        return;
    }
    let x = px as f32 - 0.5 * (size - 1) as f32;
    let y = py as f32 - 0.5 * (size - 1) as f32;
    let (middle, mut sum) = (0.5 * (bins - 1) as f32, 0.0);
    for a in 0..angles {
        let at = x * cosines[a as usize] + y * sines[a as usize] + middle;
        if at >= 0.0 && at < (bins - 1) as f32 {
            let bin = at as i32;
            let part = at - bin as f32;
            sum += (1.0 - part) * sinogram[(a * bins + bin) as usize]
                + part * sinogram[(a * bins + bin + 1) as usize];
        }
    }
    image.set(
        (py * size + px) as usize,
        sum * core::f32::consts::PI / angles as f32,
    );
}

#[kernel(workgroup_size = 128)]
pub fn nussinov(bases: &[u8], tables: &[i16], next: Scatter<i16>, n: i32, gap: i32) {
    let (i, sequence) = (workitem::global_id().x as i32, workgroup::id().y as i32);
    if i + gap >= n {
        return;
    }
    let table = sequence * gap * n;
    let paired = (bases[(sequence * n + i) as usize] as i32
        + bases[(sequence * n + i + gap) as usize] as i32
        == 3) as i32;
    let mut best = tables[(table + (gap - 2) * n + i + 1) as usize] as i32 + paired;
    for d in 0..gap {
        best = best.max(
            tables[(table + d * n + i) as usize] as i32
                + tables[(table + (gap - 1 - d) * n + i + d + 1) as usize] as i32,
        );
    }
    next.set((sequence * n + i) as usize, best as i16);
}

#[kernel(workgroup_size = 256)]
pub fn hash_probe(
    keys: &[u64],
    values: &[i32],
    queries: &[u64],
    found: Scatter<i32>,
    n: i32,
    bits: i32,
) {
    let i = workitem::global_id().x as i32;
    if i >= n {
        return;
    }
    let wanted = queries[i as usize];
    let capacity: i32 = 1 << bits;
    let mut slot = (wanted.wrapping_mul(0x9e3779b97f4a7c15) >> (64 - bits)) as i32;
    let mut value = -1;
    for _ in 0..capacity {
        let key = keys[slot as usize];
        if key == wanted {
            value = values[slot as usize];
            break;
        }
        if key == 0 {
            break;
        }
        slot = (slot + 1) & (capacity - 1);
    }
    found.set(i as usize, value);
}

/// Combines a value from each work-item of the workgroup.
fn combine(value: f32, partial: Shared<f32, 8>, op: impl Fn(f32, f32) -> f32) -> f32 {
    let value = wave::reduce(value, &op);
    if wave::lane() == 0 {
        partial.set(wave::index(), value);
    }
    workgroup::barrier();
    (1..wave::count())
        .map(|wave| partial.get(wave))
        .fold(partial.get(0), op)
}

#[kernel(workgroup_size = 256, fuse)]
pub fn cross_entropy(
    logits: &[f32],
    labels: &[u32],
    gradients: Scatter<f32>,
    losses: Scatter<f32>,
    classes: usize,
    #[shared] tops: Shared<f32, 8>,
    #[shared] sums: Shared<f32, 8>,
) {
    let (t, sample) = (workitem::local_index(), workgroup::index());
    let label = labels[sample] as usize;
    let row = &logits[sample * classes..][..classes];
    let mine = || row.iter().copied().skip(t).step_by(256);
    let top = combine(mine().fold(f32::MIN, f32::max), tops, f32::max);
    let sum = combine(
        mine().map(|logit| (logit - top).exp()).sum(),
        sums,
        |a, b| a + b,
    );
    let shift = top + sum.ln();
    for c in workgroup::stride(classes) {
        let wanted = if c == label { 1.0 } else { 0.0 };
        gradients.set(sample * classes + c, (row[c] - shift).exp() - wanted);
    }
    if t == 0 {
        losses.set(sample, shift - row[label]);
    }
}

#[kernel(workgroup_size = 128, fuse)]
pub fn deriche(image: Slice2D<f32>, out: Scatter2D<f32>, a: [f32; 4], b: [f32; 2]) {
    for x in grid::stride(image.width()) {
        let column = (0..image.height()).map(|y| (y, image[(x, y)]));
        let (mut last, mut outs) = (0.0, [0.0; 2]);
        for (y, pixel) in column.clone() {
            let value = a[0] * pixel + a[1] * last + b[0] * outs[0] + b[1] * outs[1];
            out.set((x, y), value);
            (last, outs) = (pixel, [value, outs[0]]);
        }
        let (mut ins, mut outs) = ([0.0; 2], [0.0; 2]);
        for (y, pixel) in column.rev() {
            let value = a[2] * ins[0] + a[3] * ins[1] + b[0] * outs[0] + b[1] * outs[1];
            out.set((x, y), out.get((x, y)) + value);
            (ins, outs) = ([pixel, ins[0]], [value, outs[0]]);
        }
    }
}

#[kernel(workgroup_size = [16, 16], fuse)]
pub fn gicov(
    grad_x: Slice2D<f32>,
    grad_y: Slice2D<f32>,
    offsets: Chunks<u32, 2>,
    normals: Chunks<f32, 2>,
    scores: Disjoint2D<f32>,
) {
    let points = normals.len();
    for ((x, y), score) in scores {
        *score = offsets
            .chunks_exact(points)
            .map(|circle| {
                let (sum, squares) = circle
                    .iter()
                    .zip(normals.iter())
                    .map(|(&[dx, dy], &[cos, sin])| {
                        let at = (x + dx as usize, y + dy as usize);
                        grad_x[at] * cos + grad_y[at] * sin
                    })
                    .fold((0.0f32, 0.0f32), |(sum, squares), outward| {
                        (sum + outward, squares + outward * outward)
                    });
                let mean = sum / points as f32;
                let variance = (squares - sum * mean) / (points - 1) as f32;
                mean * mean / variance
            })
            .fold(0.0, f32::max);
    }
}

#[derive(Bits, Clone, Copy)]
#[repr(C)]
pub struct Node {
    pub feature: u32,
    pub value: f32,
    pub left: u32,
}

#[kernel(workgroup_size = 128, fuse)]
pub fn forest(
    nodes: &[Node],
    roots: &[u32],
    samples: &[f32],
    scores: Disjoint<f32>,
    features: usize,
) {
    for (i, score) in scores {
        let sample = &samples[i * features..][..features];
        let leaves = roots.iter().map(|&root| {
            let mut node = &nodes[root as usize];
            while node.left != 0 {
                let goes_right = sample[node.feature as usize] > node.value;
                node = &nodes[node.left as usize + usize::from(goes_right)];
            }
            node.value
        });
        *score = leaves.sum::<f32>() / roots.len() as f32;
    }
}

#[kernel(workgroup_size = 128)]
pub fn hamming_match(
    queries: Chunks<u32, 8>,
    known: Chunks<u32, 8>,
    matches: Scatter<u32>,
    distances: Scatter<u32>,
    #[shared] tile: Shared<[u32; 8], 128>,
) {
    let (t, i) = (workitem::local_index(), workitem::global_index());
    let query = queries[i];
    let (mut best, mut nearest) = (257, 0);
    for (number, batch) in known.chunks(128).enumerate() {
        if let Some(&descriptor) = batch.get(t) {
            tile.set(t, descriptor);
        }
        workgroup::barrier();
        for k in 0..batch.len() {
            let distance: u32 = query
                .iter()
                .zip(tile.get(k))
                .map(|(a, b)| (a ^ b).count_ones())
                .sum();
            if distance < best {
                (best, nearest) = (distance, number * 128 + k);
            }
        }
        workgroup::barrier();
    }
    matches.set(i, nearest as u32);
    distances.set(i, best);
}
