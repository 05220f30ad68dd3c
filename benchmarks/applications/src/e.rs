//! Set E. Each kernel has a twin of the same name in `e.cu`. The first five are ported from it line by line, with `i32`
//! indices, and the rest are written with iterators.

use core::ops::RangeInclusive;

use rockernel::prelude::*;

#[kernel(workgroup_size = [32, 8], fuse)]
pub fn fdtd2d(
    hz: &[f64],
    source: &[f64],
    ex: Scatter<f64>,
    ey: Scatter<f64>,
    nx: i32,
    ny: i32,
    step: i32,
) {
    let x = workitem::global_id().x as i32;
    let y = workitem::global_id().y as i32;
    if x >= nx || y >= ny {
        return;
    }
    let i = y * nx + x;
    if y == 0 {
        ey.set(i as usize, source[step as usize]);
    } else {
        ey.set(
            i as usize,
            ey.get(i as usize) - 0.5 * (hz[i as usize] - hz[(i - nx) as usize]),
        );
    }
    if x > 0 {
        ex.set(
            i as usize,
            ex.get(i as usize) - 0.5 * (hz[i as usize] - hz[(i - 1) as usize]),
        );
    }
}

#[kernel(workgroup_size = [32, 8])]
pub fn floyd_warshall(
    distances: &[i32],
    shorter: Scatter<i32>,
    via: Scatter<i32>,
    n: i32,
    pivot: i32,
    #[shared] to_pivot: Shared<i32, { 32 * 32 }>,
    #[shared] from_pivot: Shared<i32, { 32 * 32 }>,
) {
    let (tx, ty) = (workitem::local_id().x as i32, workitem::local_id().y as i32);
    let (bx, by) = (workgroup::id().x as i32, workgroup::id().y as i32);
    if bx == pivot || by == pivot {
        return;
    }
    for row in (ty..32).step_by(8) {
        to_pivot.set(
            (row * 32 + tx) as usize,
            distances[((by * 32 + row) * n + pivot * 32 + tx) as usize],
        );
        from_pivot.set(
            (row * 32 + tx) as usize,
            distances[((pivot * 32 + row) * n + bx * 32 + tx) as usize],
        );
    }
    workgroup::barrier();
    for row in (ty..32).step_by(8) {
        let at = (by * 32 + row) * n + bx * 32 + tx;
        let (mut best, mut through) = (distances[at as usize], -1);
        for k in 0..32 {
            let length =
                to_pivot.get((row * 32 + k) as usize) + from_pivot.get((k * 32 + tx) as usize);
            if length < best {
                best = length;
                through = pivot * 32 + k;
            }
        }
        shorter.set(at as usize, best);
        via.set(at as usize, through);
    }
}

#[kernel(workgroup_size = 256, fuse)]
pub fn gramschmidt(
    a: &[f32],
    q: &[f32],
    out: Scatter<f32>,
    r: Scatter<f32>,
    m: i32,
    #[shared] partial: Shared<f32, 256>,
) {
    let (t, j) = (workitem::local_id().x as i32, workgroup::id().x as i32);
    let mut sum = 0.0;
    let mut i = t;
    while i < m {
        sum += q[i as usize] * a[(j * m + i) as usize];
        i += 256;
    }
    partial.set(t as usize, sum);
    workgroup::barrier();
    let mut s = 128;
    while s > 0 {
        if t < s {
            partial.set(
                t as usize,
                partial.get(t as usize) + partial.get((t + s) as usize),
            );
        }
        workgroup::barrier();
        s >>= 1;
    }
    let product = partial.get(0);
    if t == 0 {
        r.set(j as usize, product);
    }
    let mut i = t;
    while i < m {
        out.set(
            (j * m + i) as usize,
            a[(j * m + i) as usize] - product * q[i as usize],
        );
        i += 256;
    }
}

#[kernel(workgroup_size = [16, 16])]
pub fn motion_sad(
    frame: &[u8],
    before: &[u8],
    sums: Scatter<u16>,
    width: i32,
    height: i32,
    #[shared] block: Shared<u8, { 16 * 16 }>,
) {
    let (tx, ty) = (workitem::local_id().x as i32, workitem::local_id().y as i32);
    let (bx, by) = (workgroup::id().x as i32, workgroup::id().y as i32);
    block.set(
        (ty * 16 + tx) as usize,
        frame[((by * 16 + ty) * width + bx * 16 + tx) as usize],
    );
    workgroup::barrier();
    let (left, top, mut sum) = (bx * 16 + tx - 8, by * 16 + ty - 8, 0);
    for v in 0..16 {
        let y = (top + v).max(0).min(height - 1);
        for u in 0..16 {
            let x = (left + u).max(0).min(width - 1);
            sum += (block.get((v * 16 + u) as usize) as i32
                - before[(y * width + x) as usize] as i32)
                .abs();
        }
    }
    sums.set(
        ((by * (width / 16) + bx) * 256 + ty * 16 + tx) as usize,
        sum as u16,
    );
}

#[kernel(workgroup_size = 256, fuse)]
pub fn ising(
    spins: &[i8],
    others: &[i8],
    randoms: &[f32],
    out: Scatter<i8>,
    cols: i32,
    rows: i32,
    colour: i32,
    beta: f32,
) {
    let i = workitem::global_id().x as i32;
    if i >= rows * cols {
        return;
    }
    let (y, x) = (i / cols, i % cols);
    let up = if y > 0 { y - 1 } else { rows - 1 };
    let down = if y + 1 < rows { y + 1 } else { 0 };
    let left = if x > 0 { x - 1 } else { cols - 1 };
    let right = if x + 1 < cols { x + 1 } else { 0 };
    let side = if y % 2 == colour { left } else { right };
    let around = others[(up * cols + x) as usize] as i32
        + others[(down * cols + x) as usize] as i32
        + others[i as usize] as i32
        + others[(y * cols + side) as usize] as i32;
    let spin = spins[i as usize] as i32;
    let chance = (-2.0 * beta * (around * spin) as f32).exp();
    let spin = if randoms[i as usize] < chance {
        -spin
    } else {
        spin
    };
    out.set(i as usize, spin as i8);
}

/// The indices below `len` that are within `radius` of `at`.
fn around(at: usize, radius: usize, len: usize) -> RangeInclusive<usize> {
    at.saturating_sub(radius)..=(at + radius).min(len - 1)
}

#[kernel(workgroup_size = [16, 16], fuse)]
pub fn bilateral(
    image: Slice2D<f32>,
    out: Disjoint2D<f32>,
    radius: usize,
    by_distance: f32,
    by_value: f32,
) {
    for ((x, y), out) in out {
        let centre = image[(x, y)];
        let (mut sum, mut total) = (0.0, 0.0);
        for v in around(y, radius, image.height()) {
            for u in around(x, radius, image.width()) {
                let value = image[(u, v)];
                let distance = (u.abs_diff(x).pow(2) + v.abs_diff(y).pow(2)) as f32;
                let weight =
                    (-(distance * by_distance + (value - centre).powi(2) * by_value)).exp();
                sum += weight * value;
                total += weight;
            }
        }
        *out = sum / total;
    }
}

#[kernel(workgroup_size = 256, fuse)]
pub fn max_pool(
    input: &[f32],
    out: Disjoint<f32>,
    side: usize,
    out_side: usize,
    size: usize,
    stride: usize,
) {
    for (i, out) in out {
        let (x, y, plane) = (
            i % out_side,
            i / out_side % out_side,
            i / out_side / out_side,
        );
        let rows = input[(plane * side + y * stride) * side..]
            .chunks_exact(side)
            .take(size);
        *out = rows
            .flat_map(|row| &row[x * stride..][..size])
            .copied()
            .fold(f32::MIN, f32::max);
    }
}

/// How many of the first `diagonal` keys of the merged list come from `a`.
fn crossing(a: &[u32], b: &[u32], diagonal: usize) -> usize {
    let (mut low, mut high) = (diagonal.saturating_sub(b.len()), diagonal.min(a.len()));
    while low < high {
        let middle = (low + high) / 2;
        if a[middle] <= b[diagonal - 1 - middle] {
            low = middle + 1;
        } else {
            high = middle;
        }
    }
    low
}

#[kernel(workgroup_size = 128)]
pub fn merge_path(a: &[u32], b: &[u32], out: DisjointChunks<u32, 8>) {
    for (t, out) in out {
        let from_a = crossing(a, b, 8 * t);
        let mut a = a[from_a..].iter().peekable();
        let mut b = b[8 * t - from_a..].iter().peekable();
        *out = core::array::from_fn(|_| {
            let next = match (a.peek(), b.peek()) {
                (Some(left), Some(right)) if left <= right => a.next(),
                (_, None) => a.next(),
                _ => b.next(),
            };
            *next.unwrap()
        });
    }
}

#[kernel(workgroup_size = 128, fuse)]
pub fn sph_density(
    particles: Chunks<f32, 4>,
    starts: &[u32],
    densities: Disjoint<f32>,
    side: usize,
) {
    for (i, density) in densities {
        let [x, y, z, _] = particles[i];
        let near = |at: f32| around(at as usize, 1, side);
        let (left, right) = near(x).into_inner();
        let sum: f32 = near(z)
            .flat_map(|cz| near(y).map(move |cy| (cz * side + cy) * side))
            .flat_map(|row| {
                &particles[starts[row + left] as usize..starts[row + right + 1] as usize]
            })
            .filter_map(|&[u, v, w, mass]| {
                let gap = 1.0 - ((x - u).powi(2) + (y - v).powi(2) + (z - w).powi(2));
                (gap > 0.0).then(|| mass * gap * gap * gap)
            })
            .sum();
        *density = 1.5666814 * sum;
    }
}

struct Xorshift(u32);

impl Xorshift {
    fn uniform(&mut self) -> f32 {
        self.0 ^= self.0 << 13;
        self.0 ^= self.0 >> 17;
        self.0 ^= self.0 << 5;
        ((self.0 >> 8) + 1) as f32 * (1.0 / 16777216.0)
    }

    fn normal(&mut self) -> f32 {
        let radius = (-2.0 * self.uniform().ln()).sqrt();
        radius * math::fast::cos(core::f32::consts::TAU * (self.uniform() - 0.5))
    }
}

#[kernel(workgroup_size = 256, fuse)]
pub fn asian_option(
    seeds: &[u32],
    payoffs: Disjoint<f32>,
    steps: usize,
    spot: f32,
    strike: f32,
    drift: f32,
    volatility: f32,
) {
    for (i, payoff) in payoffs {
        let mut random = Xorshift(seeds[i]);
        let prices = core::iter::repeat_with(|| random.normal())
            .take(steps)
            .scan(spot, |price, shock| {
                *price *= (drift + volatility * shock).exp();
                Some(*price)
            });
        *payoff = (prices.sum::<f32>() / steps as f32 - strike).max(0.0);
    }
}
