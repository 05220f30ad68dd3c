//! Set H. Each kernel has a twin of the same name in `h.cu`. The first five are ported from it line by line, with `i32`
//! indices, and the rest are written with iterators.

use rockernel::prelude::*;

#[kernel(workgroup_size = 128, fuse)]
pub fn doitgen(
    a: &[f64],
    c4: &[f64],
    out: Scatter<f64>,
    nq: i32,
    n: i32,
    #[shared] row: Shared<f64, 128>,
) {
    let p = workitem::local_id().x as i32;
    let (q, r) = (workgroup::id().x as i32, workgroup::id().y as i32);
    let start = (r * nq + q) * n;
    if p < n {
        row.set(p as usize, a[(start + p) as usize]);
    }
    workgroup::barrier();
    if p >= n {
        return;
    }
    let mut sum = 0.0;
    for s in 0..n {
        sum += row.get(s as usize) * c4[(s * n + p) as usize];
    }
    out.set((start + p) as usize, sum);
}

#[kernel(workgroup_size = 256, fuse)]
pub fn particle_filter(
    xs: &[f32],
    ys: &[f32],
    weights: &[f32],
    offsets: &[i32],
    frame: &[u8],
    out: Scatter<f32>,
    n: i32,
    count: i32,
    width: i32,
    height: i32,
) {
    let i = workitem::global_id().x as i32;
    if i >= n {
        return;
    }
    let (cx, cy) = ((xs[i as usize] + 0.5) as i32, (ys[i as usize] + 0.5) as i32);
    let mut likelihood = 0.0;
    for k in 0..count {
        let x = cx + offsets[(2 * k) as usize];
        let y = cy + offsets[(2 * k + 1) as usize];
        if x < 0 || x >= width || y < 0 || y >= height {
            continue;
        }
        let pixel = frame[(y * width + x) as usize] as i32;
        likelihood += ((pixel - 100) * (pixel - 100) - (pixel - 228) * (pixel - 228)) as f32 * 0.02;
    }
    out.set(
        i as usize,
        weights[i as usize] * (likelihood / count as f32).exp(),
    );
}

#[kernel(workgroup_size = 256)]
pub fn bucket_count(
    keys: &[f32],
    pivots: &[f32],
    buckets: Scatter<i32>,
    counts: Scatter<u32>,
    n: i32,
    #[shared] lowest: Shared<f32, 1024>,
    #[shared] tally: Shared<Atomic<u32>, 1024>,
) {
    let (t, block) = (workitem::local_id().x as i32, workgroup::id().x as i32);
    for b in (t..1024).step_by(256) {
        lowest.set(b as usize, pivots[b as usize]);
        tally[b as usize].store(0);
    }
    workgroup::barrier();
    let end = ((block + 1) * 4096).min(n);
    for i in (block * 4096 + t..end).step_by(256) {
        let key = keys[i as usize];
        let mut bucket = 0;
        let mut jump = 512;
        while jump > 0 {
            if key >= lowest.get((bucket + jump) as usize) {
                bucket += jump;
            }
            jump >>= 1;
        }
        buckets.set(i as usize, bucket);
        tally[bucket as usize].fetch_add(1);
    }
    workgroup::barrier();
    for b in (t..1024).step_by(256) {
        counts.set((block * 1024 + b) as usize, tally[b as usize].load());
    }
}

#[kernel(workgroup_size = 256)]
pub fn dwt53(image: &[i32], out: Scatter<i32>, width: i32, #[shared] tile: Shared<i32, 515>) {
    let t = workitem::local_id().x as i32;
    let (first, y) = (workgroup::id().x as i32 * 512, workgroup::id().y as i32);
    for j in (t..515).step_by(256) {
        let mut x = (first + j - 2).abs();
        if x >= width {
            x = 2 * (width - 1) - x;
        }
        tile.set(j as usize, image[(y * width + x) as usize]);
    }
    workgroup::barrier();
    for j in (2 * t + 1..514).step_by(512) {
        let predicted = (tile.get((j - 1) as usize) + tile.get((j + 1) as usize)) >> 1;
        tile.set(j as usize, tile.get(j as usize) - predicted);
    }
    workgroup::barrier();
    let at = y * width + first / 2 + t;
    out.set(
        at as usize,
        tile.get((2 * t + 2) as usize)
            + ((tile.get((2 * t + 1) as usize) + tile.get((2 * t + 3) as usize) + 2) >> 2),
    );
    out.set((at + width / 2) as usize, tile.get((2 * t + 3) as usize));
}

#[kernel(workgroup_size = 128)]
pub fn nqueens(boards: &[u32], solutions: Scatter<u32>, n: i32, size: i32) {
    let i = workitem::global_id().x as i32;
    if i >= n {
        return;
    }
    let mut columns = [0u32; 12];
    let mut left = [0u32; 12];
    let mut right = [0u32; 12];
    let mut untried = [0u32; 12];
    let (all, mut found) = ((1u32 << size) - 1, 0);
    columns[0] = boards[i as usize];
    left[0] = boards[(n + i) as usize];
    right[0] = boards[(2 * n + i) as usize];
    untried[0] = all & !(columns[0] | left[0] | right[0]);
    let mut depth = 0i32;
    while depth >= 0 {
        let open = untried[depth as usize];
        if open == 0 {
            depth -= 1;
            continue;
        }
        let queen = open & open.wrapping_neg();
        untried[depth as usize] = open ^ queen;
        let c = columns[depth as usize] | queen;
        let l = (left[depth as usize] | queen) << 1;
        let r = (right[depth as usize] | queen) >> 1;
        if c == all {
            found += 1;
            continue;
        }
        depth += 1;
        columns[depth as usize] = c;
        left[depth as usize] = l;
        right[depth as usize] = r;
        untried[depth as usize] = all & !(c | l | r);
    }
    solutions.set(i as usize, found);
}

#[kernel(workgroup_size = 256)]
pub fn trie_match(children: Chunks<u32, 4>, reads: &[u8], lengths: Disjoint<u32>, read_len: usize) {
    for (i, length) in lengths {
        let suffix = &reads[i..(i / read_len + 1) * read_len];
        let path = suffix.iter().scan(0, |node, &base| {
            *node = children[*node][usize::from(base)] as usize;
            (*node != 0).then_some(*node)
        });
        *length = path.count() as u32;
    }
}

/// The rates of change of a membrane's voltage and of its three gates.
fn membrane_rates([v, m, h, n]: [f32; 4], current: f32) -> [f32; 4] {
    let sodium = 120.0 * m.powi(3) * h * (v - 50.0);
    let potassium = 36.0 * n.powi(4) * (v + 77.0);
    let decay = |rate: f32, from: f32| (-rate * (v + from)).exp();
    let gate = |open: f32, opening: f32, closing: f32| opening * (1.0 - open) - closing * open;
    [
        current - sodium - potassium - 0.3 * (v + 54.4),
        gate(
            m,
            0.1 * (v + 40.0) / (1.0 - decay(0.1, 40.0)),
            4.0 * decay(0.0556, 65.0),
        ),
        gate(h, 0.07 * decay(0.05, 65.0), 1.0 / (1.0 + decay(0.1, 35.0))),
        gate(
            n,
            0.01 * (v + 55.0) / (1.0 - decay(0.1, 55.0)),
            0.125 * decay(0.0125, 65.0),
        ),
    ]
}

fn advance(state: [f32; 4], rates: [f32; 4], dt: f32) -> [f32; 4] {
    core::array::from_fn(|k| state[k] + dt * rates[k])
}

#[kernel(workgroup_size = 128, fuse)]
pub fn hodgkin_huxley(
    cells: Chunks<f32, 4>,
    currents: &[f32],
    out: DisjointChunks<f32, 4>,
    steps: usize,
    dt: f32,
) {
    for (i, out) in out {
        let current = currents[i];
        *out = (0..steps).fold(cells[i], |state, _| {
            let middle = advance(state, membrane_rates(state, current), 0.5 * dt);
            advance(state, membrane_rates(middle, current), dt)
        });
    }
}

#[kernel(workgroup_size = 256, fuse)]
pub fn rotary(
    features: Chunks<f32, 2>,
    positions: &[u32],
    turns: Chunks<f32, 2>,
    out: DisjointChunks<f32, 2>,
    heads: usize,
    pairs: usize,
) {
    for (i, out) in out {
        let position = positions[i / (heads * pairs)] as usize;
        let [cos, sin] = turns[position * pairs + i % pairs];
        let [x, y] = features[i];
        *out = [x * cos - y * sin, x * sin + y * cos];
    }
}

fn box_area([left, top, right, bottom]: [f32; 4]) -> f32 {
    (right - left) * (bottom - top)
}

fn box_overlap(a: [f32; 4], b: [f32; 4]) -> f32 {
    let [width, height] =
        [0, 1].map(|axis| (a[axis + 2].min(b[axis + 2]) - a[axis].max(b[axis])).max(0.0));
    let both = width * height;
    both / (box_area(a) + box_area(b) - both)
}

#[kernel(workgroup_size = 64, fuse)]
pub fn nms(
    boxes: Chunks<f32, 4>,
    masks: Scatter<u64>,
    threshold: f32,
    #[shared] others: Shared<[f32; 4], 64>,
) {
    let t = workitem::local_index();
    let (column, row) = (workgroup::id().x, workgroup::id().y);
    if column < row {
        return;
    }
    let tile = boxes.chunks(64).nth(column).unwrap();
    if let Some(&other) = tile.get(t) {
        others.set(t, other);
    }
    workgroup::barrier();
    let i = row * 64 + t;
    let Some(&own) = boxes.get(i) else { return };
    let first = if row == column { t + 1 } else { 0 };
    let mask = (first..tile.len())
        .filter(|&k| box_overlap(own, others.get(k)) > threshold)
        .fold(0, |mask, k| mask | 1 << k);
    masks.set(i * boxes.len().div_ceil(64) + column, mask);
}

/// How many people have each genotype at one of `n` markers.
fn count_genotypes(people: &[u8], n: usize, marker: usize) -> [u32; 3] {
    let mut counts = [0; 3];
    for person in people.chunks_exact(n) {
        counts[usize::from(person[marker])] += 1;
    }
    counts
}

#[kernel(workgroup_size = 256, fuse)]
pub fn chi_square(genotypes: &[u8], out: Disjoint<f32>, cases: usize, controls: usize) {
    let n = out.len();
    let (ill, well) = genotypes.split_at(cases * n);
    for (i, out) in out {
        *out = count_genotypes(ill, n, i)
            .into_iter()
            .zip(count_genotypes(well, n, i))
            .filter(|&(ill, well)| ill + well > 0)
            .map(|(ill, well)| {
                let share = (ill + well) as f32 / (cases + controls) as f32;
                let term = |seen: u32, people: usize| {
                    let expected = share * people as f32;
                    (seen as f32 - expected).powi(2) / expected
                };
                term(ill, cases) + term(well, controls)
            })
            .sum();
    }
}
