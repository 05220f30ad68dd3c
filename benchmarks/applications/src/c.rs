//! Set C. Each kernel has a twin of the same name in `c.cu`. The first five are ported from it line by line, with `i32`
//! indices, and the rest are written with iterators.

use rockernel::prelude::*;

#[kernel(workgroup_size = [16, 16], fuse)]
pub fn hotspot(
    power: &[f32],
    src: &[f32],
    dst: Scatter<f32>,
    cols: i32,
    rows: i32,
    steps: i32,
    rate: f32,
    gx: f32,
    gy: f32,
    gz: f32,
    ambient: f32,
    #[shared] tile: Shared<f32, { 16 * 16 }>,
) {
    let (tx, ty) = (workitem::local_id().x as i32, workitem::local_id().y as i32);
    let (bx, by) = (workgroup::id().x as i32, workgroup::id().y as i32);
    let inner = 16 - 2 * steps;
    let (x, y) = (bx * inner - steps + tx, by * inner - steps + ty);
    let inside = x >= 0 && x < cols && y >= 0 && y < rows;
    let (mut t, mut p) = (0.0, 0.0);
    if inside {
        t = src[(y * cols + x) as usize];
        p = power[(y * cols + x) as usize];
    }
    let west = if x > 0 { tx - 1 } else { tx };
    let east = if x < cols - 1 { tx + 1 } else { tx };
    let north = if y > 0 { ty - 1 } else { ty };
    let south = if y < rows - 1 { ty + 1 } else { ty };
    for i in 0..steps {
        tile.set((ty * 16 + tx) as usize, t);
        workgroup::barrier();
        if inside && tx > i && tx < 15 - i && ty > i && ty < 15 - i {
            let across =
                tile.get((ty * 16 + west) as usize) + tile.get((ty * 16 + east) as usize) - 2.0 * t;
            let down = tile.get((north * 16 + tx) as usize) + tile.get((south * 16 + tx) as usize)
                - 2.0 * t;
            t += rate * (p + across * gx + down * gy + (ambient - t) * gz);
        }
        workgroup::barrier();
    }
    if inside && tx >= steps && tx < 16 - steps && ty >= steps && ty < 16 - steps {
        dst.set((y * cols + x) as usize, t);
    }
}

#[derive(Bits, Clone, Copy)]
#[repr(C, align(16))]
pub struct Sample {
    pub kx: f32,
    pub ky: f32,
    pub kz: f32,
    pub magnitude: f32,
}

#[kernel(workgroup_size = 256, fuse)]
pub fn mri_q(
    samples: &[Sample],
    xs: &[f32],
    ys: &[f32],
    zs: &[f32],
    real: Scatter<f32>,
    imaginary: Scatter<f32>,
    n: i32,
    count: i32,
) {
    let i = workitem::global_id().x as i32;
    if i >= n {
        return;
    }
    let (x, y, z) = (xs[i as usize], ys[i as usize], zs[i as usize]);
    let (mut re, mut im) = (0.0, 0.0);
    for k in 0..count {
        let s = samples[k as usize];
        let angle = core::f32::consts::TAU * (s.kx * x + s.ky * y + s.kz * z);
        re += s.magnitude * math::fast::cos(angle);
        im += s.magnitude * math::fast::sin(angle);
    }
    real.set(i as usize, re);
    imaginary.set(i as usize, im);
}

#[kernel(workgroup_size = 256, fuse)]
pub fn spmv_jds(
    values: &[f32],
    columns: &[i32],
    starts: &[i32],
    lengths: &[i32],
    order: &[i32],
    x: &[f32],
    y: Scatter<f32>,
    n: i32,
) {
    let i = workitem::global_id().x as i32;
    if i >= n {
        return;
    }
    let length = lengths[i as usize];
    let mut sum = 0.0;
    for k in 0..length {
        let at = starts[k as usize] + i;
        sum += values[at as usize] * x[columns[at as usize] as usize];
    }
    y.set(order[i as usize] as usize, sum);
}

#[kernel(workgroup_size = 64, fuse)]
pub fn lud(input: &[f32], out: Scatter<f32>, n: i32, #[shared] a: Shared<f32, { 64 * 65 }>) {
    let t = workitem::local_id().x as i32;
    let first = workgroup::id().x as i32 * n * n;
    if t < n {
        for i in 0..n {
            a.set((i * 65 + t) as usize, input[(first + i * n + t) as usize]);
        }
    }
    workgroup::barrier();
    for k in 0..n - 1 {
        if t > k && t < n {
            let factor = a.get((t * 65 + k) as usize) / a.get((k * 65 + k) as usize);
            a.set((t * 65 + k) as usize, factor);
            for j in k + 1..n {
                a.set(
                    (t * 65 + j) as usize,
                    a.get((t * 65 + j) as usize) - factor * a.get((k * 65 + j) as usize),
                );
            }
        }
        workgroup::barrier();
    }
    if t < n {
        for i in 0..n {
            out.set((first + i * n + t) as usize, a.get((i * 65 + t) as usize));
        }
    }
}

#[derive(Bits, Clone, Copy, Default)]
#[repr(C)]
pub struct Page {
    pub count: i32,
    pub keys: [i32; 15],
    pub children: [i32; 16],
}

#[kernel(workgroup_size = 256)]
pub fn btree(
    pages: &[Page],
    queries: &[i32],
    answers: Scatter<i32>,
    n: i32,
    root: i32,
    height: i32,
) {
    let i = workitem::global_id().x as i32;
    if i >= n {
        return;
    }
    let (key, mut at) = (queries[i as usize], root);
    for _ in 0..height {
        let page = &pages[at as usize];
        let mut slot = 0;
        while slot < page.count && page.keys[slot as usize] <= key {
            slot += 1;
        }
        at = page.children[slot as usize];
    }
    let leaf = &pages[at as usize];
    let mut answer = 0;
    for slot in 0..leaf.count {
        if leaf.keys[slot as usize] == key {
            answer = leaf.children[slot as usize];
            break;
        }
    }
    answers.set(i as usize, answer);
}

#[kernel(workgroup_size = 128, fuse)]
pub fn bicg(a: Slice2D<f32>, p: &[f32], r: &[f32], q: Disjoint<f32>, s: Disjoint<f32>) {
    for ((i, q), (_, s)) in q.into_iter().zip(s) {
        *q = a.row(i).iter().zip(p).map(|(a, p)| a * p).sum();
        *s = r.iter().enumerate().map(|(j, r)| a[(i, j)] * r).sum();
    }
}

#[kernel(workgroup_size = [32, 8])]
pub fn median5(image: Slice2D<u8>, out: Disjoint2D<u8>) {
    for ((x, y), out) in out {
        let mut window: [u8; 25] = core::array::from_fn(|k| {
            let u = (x + k % 5).saturating_sub(2).min(image.width() - 1);
            let v = (y + k / 5).saturating_sub(2).min(image.height() - 1);
            image[(u, v)]
        });
        for i in 0..=12 {
            let (done, rest) = window.split_at_mut(i + 1);
            let least = &mut done[i];
            for other in rest {
                (*least, *other) = ((*least).min(*other), (*least).max(*other));
            }
        }
        *out = window[12];
    }
}

#[kernel(workgroup_size = 256, fuse)]
pub fn layernorm(
    input: Slice2D<f32>,
    gain: &[f32],
    bias: &[f32],
    out: Scatter2D<f32>,
    epsilon: f32,
) {
    let row = workgroup::index() * wave::count() + wave::index();
    if row >= input.height() {
        return;
    }
    let (x, out) = (input.row(row), out.row(row));
    let mine = || x.iter().skip(wave::lane()).step_by(wave::size());
    let mean = wave::sum(mine().sum::<f32>()) / x.len() as f32;
    let squares: f32 = mine().map(|x| (x - mean) * (x - mean)).sum();
    let scale = 1.0 / (wave::sum(squares) / x.len() as f32 + epsilon).sqrt();
    let columns = x.iter().zip(gain).zip(bias).enumerate();
    for (i, ((x, gain), bias)) in columns.skip(wave::lane()).step_by(wave::size()) {
        out.set(i, (x - mean) * scale * gain + bias);
    }
}

fn quarter_round(x: &mut [u32; 16], a: usize, b: usize, c: usize, d: usize) {
    for (first, second) in [(16, 12), (8, 7)] {
        x[a] = x[a].wrapping_add(x[b]);
        x[d] = (x[d] ^ x[a]).rotate_left(first);
        x[c] = x[c].wrapping_add(x[d]);
        x[b] = (x[b] ^ x[c]).rotate_left(second);
    }
}

#[kernel(workgroup_size = 256)]
pub fn chacha20(
    key: &[u32],
    nonce: &[u32],
    plain: Chunks<u32, 16>,
    cipher: DisjointChunks<u32, 16>,
) {
    for (i, cipher) in cipher {
        let mut start = [0; 16];
        start[..4].copy_from_slice(&[0x61707865, 0x3320646e, 0x79622d32, 0x6b206574]);
        start[4..12].copy_from_slice(key);
        start[12] = i as u32;
        start[13..].copy_from_slice(nonce);
        let mut x = start;
        for _ in 0..10 {
            for k in 0..4 {
                quarter_round(&mut x, k, 4 + k, 8 + k, 12 + k);
            }
            for k in 0..4 {
                quarter_round(
                    &mut x,
                    k,
                    4 + (k + 1) % 4,
                    8 + (k + 2) % 4,
                    12 + (k + 3) % 4,
                );
            }
        }
        let stream = x.iter().zip(start).map(|(x, start)| x.wrapping_add(start));
        for ((cipher, plain), word) in cipher.iter_mut().zip(plain[i]).zip(stream) {
            *cipher = plain ^ word;
        }
    }
}

#[kernel(workgroup_size = 128, fuse)]
pub fn thomas(
    lower: Slice2D<f32>,
    diagonal: Slice2D<f32>,
    upper: Slice2D<f32>,
    right: Slice2D<f32>,
    x: Scatter2D<f32>,
    ratios: Scatter2D<f32>,
) {
    for i in grid::stride(x.width()) {
        let equations = (0..x.height()).map(|k| (i, k));
        let (mut ratio, mut value) = (0.0, 0.0);
        for at in equations.clone() {
            let inverse = 1.0 / (diagonal[at] - lower[at] * ratio);
            ratio = upper[at] * inverse;
            value = (right[at] - lower[at] * value) * inverse;
            ratios.set(at, ratio);
            x.set(at, value);
        }
        for at in equations.rev().skip(1) {
            value = x.get(at) - ratios.get(at) * value;
            x.set(at, value);
        }
    }
}
