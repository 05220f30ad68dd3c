//! Set D. Each kernel has a twin of the same name in `d.cu`. The first five are ported from it line by line, with `i32`
//! indices, and the rest are written with iterators.

use core::array;

use rockernel::prelude::*;

#[kernel(workgroup_size = [16, 16], fuse)]
pub fn srad(
    image: &[f32],
    coefficients: Scatter<f32>,
    differences: Scatter<f32>,
    cols: i32,
    rows: i32,
    q0: f32,
) {
    let x = workitem::global_id().x as i32;
    let y = workitem::global_id().y as i32;
    if x >= cols || y >= rows {
        return;
    }
    let (i, size) = (y * cols + x, rows * cols);
    let centre = image[i as usize];
    let north = image[((y - 1).max(0) * cols + x) as usize] - centre;
    let south = image[((y + 1).min(rows - 1) * cols + x) as usize] - centre;
    let west = image[(y * cols + (x - 1).max(0)) as usize] - centre;
    let east = image[(y * cols + (x + 1).min(cols - 1)) as usize] - centre;
    let gradient = (north * north + south * south + west * west + east * east) / (centre * centre);
    let laplacian = (north + south + west + east) / centre;
    let below = 1.0 + 0.25 * laplacian;
    let q = (0.5 * gradient - 0.0625 * laplacian * laplacian) / (below * below);
    let mut c = 1.0 / (1.0 + (q - q0) / (q0 * (1.0 + q0)));
    if c < 0.0 {
        c = 0.0;
    } else if c > 1.0 {
        c = 1.0;
    }
    coefficients.set(i as usize, c);
    differences.set(i as usize, north);
    differences.set((size + i) as usize, south);
    differences.set((2 * size + i) as usize, west);
    differences.set((3 * size + i) as usize, east);
}

#[kernel(workgroup_size = 256)]
pub fn pathfinder(
    wall: &[i32],
    src: &[i32],
    dst: Scatter<i32>,
    cols: i32,
    steps: i32,
    #[shared] before: Shared<i32, 256>,
) {
    let (t, block) = (workitem::local_id().x as i32, workgroup::id().x as i32);
    let x = block * (256 - 2 * steps) - steps + t;
    let inside = x >= 0 && x < cols;
    let left = if x > 0 { t - 1 } else { t };
    let right = if x < cols - 1 { t + 1 } else { t };
    let mut cost = if inside { src[x as usize] } else { 0 };
    for i in 0..steps {
        before.set(t as usize, cost);
        workgroup::barrier();
        if inside && t > i && t < 255 - i {
            cost = before
                .get(left as usize)
                .min(before.get(right as usize))
                .min(cost)
                + wall[(i * cols + x) as usize];
        }
        workgroup::barrier();
    }
    if inside && t >= steps && t < 256 - steps {
        dst.set(x as usize, cost);
    }
}

#[derive(Bits, Clone, Copy, Default)]
#[repr(C, align(16))]
pub struct Four {
    pub v: f32,
    pub x: f32,
    pub y: f32,
    pub z: f32,
}

#[derive(Bits, Clone, Copy, Default)]
#[repr(C)]
pub struct Cube {
    pub count: i32,
    pub neighbours: [i32; 27],
}

#[kernel(workgroup_size = 128, fuse)]
pub fn lavamd(
    cubes: &[Cube],
    positions: &[Four],
    charges: &[f32],
    forces: Scatter<Four>,
    alpha: f32,
    #[shared] others: Shared<Four, 100>,
    #[shared] other_charges: Shared<f32, 100>,
) {
    let (t, home) = (workitem::local_id().x as i32, workgroup::id().x as i32);
    let a2 = 2.0 * alpha * alpha;
    let (mut own, mut force) = (Four::default(), Four::default());
    if t < 100 {
        own = positions[(home * 100 + t) as usize];
    }
    for k in 0..cubes[home as usize].count {
        let first = cubes[home as usize].neighbours[k as usize] * 100;
        if t < 100 {
            others.set(t as usize, positions[(first + t) as usize]);
            other_charges.set(t as usize, charges[(first + t) as usize]);
        }
        workgroup::barrier();
        if t < 100 {
            for j in 0..100i32 {
                let other = others.get(j as usize);
                let r2 =
                    own.v + other.v - 2.0 * (own.x * other.x + own.y * other.y + own.z * other.z);
                let potential = other_charges.get(j as usize) * (-a2 * r2).exp();
                force.v += potential;
                force.x += 2.0 * potential * (own.x - other.x);
                force.y += 2.0 * potential * (own.y - other.y);
                force.z += 2.0 * potential * (own.z - other.z);
            }
        }
        workgroup::barrier();
    }
    if t < 100 {
        forces.set((home * 100 + t) as usize, force);
    }
}

#[kernel(workgroup_size = [32, 8], fuse)]
pub fn syr2k(
    a: &[f32],
    b: &[f32],
    c: &[f32],
    out: Scatter<f32>,
    n: i32,
    m: i32,
    alpha: f32,
    beta: f32,
) {
    let j = workitem::global_id().x as i32;
    let i = workitem::global_id().y as i32;
    if i >= n || j > i {
        return;
    }
    let mut sum = 0.0;
    for k in 0..m {
        sum += a[(i * m + k) as usize] * b[(j * m + k) as usize]
            + b[(i * m + k) as usize] * a[(j * m + k) as usize];
    }
    out.set(
        (i * n + j) as usize,
        alpha * sum + beta * c[(i * n + j) as usize],
    );
}

#[kernel(workgroup_size = 256)]
pub fn im2col(
    image: &[f32],
    columns: Scatter<f32>,
    channels: i32,
    height: i32,
    width: i32,
    size: i32,
    pad: i32,
    stride: i32,
    out_height: i32,
    out_width: i32,
) {
    let i = workitem::global_id().x as i32;
    if i >= channels * out_height * out_width {
        return;
    }
    let x = i % out_width;
    let y = i / out_width % out_height;
    let channel = i / out_width / out_height;
    let (left, top) = (x * stride - pad, y * stride - pad);
    let mut to = (channel * size * size * out_height + y) * out_width + x;
    for dy in 0..size {
        for dx in 0..size {
            let (u, v) = (left + dx, top + dy);
            let value = if u >= 0 && u < width && v >= 0 && v < height {
                image[((channel * height + v) * width + u) as usize]
            } else {
                0.0
            };
            columns.set(to as usize, value);
            to += out_height * out_width;
        }
    }
}

pub const WALL: u32 = u32::MAX;
pub const FAR_FIELD: u32 = u32::MAX - 1;

fn dot(a: [f32; 3], b: [f32; 3]) -> f32 {
    a.iter().zip(b).map(|(a, b)| a * b).sum()
}

struct Gas {
    q: [f32; 5],
    velocity: [f32; 3],
    pressure: f32,
    speed: f32,
}

impl Gas {
    fn new(q: [f32; 5]) -> Self {
        let [density, momentum @ .., energy] = q;
        let inverse = 1.0 / density;
        let velocity = momentum.map(|momentum| momentum * inverse);
        let square = dot(velocity, velocity);
        let pressure = 0.4 * (energy - 0.5 * density * square);
        let speed = square.sqrt() + (1.4 * pressure * inverse).sqrt();
        Self {
            q,
            velocity,
            pressure,
            speed,
        }
    }

    fn flux_through(&self, normal: [f32; 3]) -> [f32; 5] {
        let across = dot(self.velocity, normal);
        array::from_fn(|k| match k {
            0 => self.q[0] * across,
            4 => (self.q[4] + self.pressure) * across,
            _ => self.q[k] * across + self.pressure * normal[k - 1],
        })
    }
}

#[kernel(workgroup_size = 128, fuse)]
pub fn cfd_flux(
    variables: Slice2D<f32>,
    neighbours: Slice2D<u32>,
    normals: Slice2D<f32>,
    far_field: &[f32],
    fluxes: Scatter2D<f32>,
) {
    let state = |element: usize| array::from_fn(|k| variables[(element, k)]);
    for i in grid::stride(fluxes.width()) {
        let own = Gas::new(state(i));
        let mut total = [0.0; 5];
        for face in 0..4 {
            let normal: [f32; 3] = array::from_fn(|k| normals[(i, 3 * face + k)]);
            let other = Gas::new(match neighbours[(i, face)] {
                WALL => {
                    for (total, normal) in total[1..4].iter_mut().zip(normal) {
                        *total -= own.pressure * normal;
                    }
                    continue;
                }
                FAR_FIELD => array::from_fn(|k| far_field[k]),
                neighbour => state(neighbour as usize),
            });
            let damping = dot(normal, normal).sqrt() * own.speed.max(other.speed);
            let (ours, theirs) = (own.flux_through(normal), other.flux_through(normal));
            for (k, total) in total.iter_mut().enumerate() {
                *total -= 0.5 * (ours[k] + theirs[k] - damping * (other.q[k] - own.q[k]));
            }
        }
        for (k, total) in total.into_iter().enumerate() {
            fluxes.set((i, k), total);
        }
    }
}

fn project(weights: &[f32], values: impl Iterator<Item = f32>) -> f32 {
    weights
        .iter()
        .zip(values)
        .map(|(weight, value)| weight * value)
        .sum()
}

#[kernel(workgroup_size = [32, 8], fuse)]
pub fn dct8x8(
    image: Slice2D<f32>,
    basis: &[[f32; 8]],
    out: Scatter2D<f32>,
    #[shared] pixels: Shared<f32, 256>,
    #[shared] halfway: Shared<f32, 256>,
) {
    let Xyz { x, y, .. } = workitem::global_id();
    let (me, t) = (workitem::local_id(), workitem::local_index());
    pixels.set(t, image[(x, y)]);
    workgroup::barrier();
    let first = t / 8 * 8;
    let row = (first..first + 8).map(|at| pixels.get(at));
    halfway.set(t, project(&basis[me.x % 8], row));
    workgroup::barrier();
    let column = (me.x..256).step_by(32).map(|at| halfway.get(at));
    out.set((x, y), project(&basis[me.y], column));
}

#[kernel(workgroup_size = 128, fuse)]
pub fn embedding_bag(
    table: Slice2D<f32>,
    offsets: &[u32],
    indices: &[u32],
    weights: &[f32],
    out: Scatter2D<f32>,
) {
    let bag = workgroup::index();
    let members = offsets[bag] as usize..offsets[bag + 1] as usize;
    let (indices, weights) = (&indices[members.clone()], &weights[members]);
    for d in workgroup::stride(table.width()) {
        let terms = indices
            .iter()
            .zip(weights)
            .map(|(&index, weight)| weight * table[(d, index as usize)]);
        out.set((d, bag), terms.sum());
    }
}

#[kernel(workgroup_size = 256)]
pub fn packet_crc(
    words: &[u32],
    offsets: &[u32],
    sums: Disjoint<u32>,
    #[shared] table: Shared<u32, 256>,
) {
    let t = workitem::local_index();
    let entry = (0..8).fold(t as u32, |entry, _| {
        if entry & 1 == 1 {
            (entry >> 1) ^ 0xedb88320
        } else {
            entry >> 1
        }
    });
    table.set(t, entry);
    workgroup::barrier();
    for (i, sum) in sums {
        let packet = &words[offsets[i] as usize..offsets[i + 1] as usize];
        let bytes = packet.iter().flat_map(|word| word.to_le_bytes());
        *sum = !bytes.fold(u32::MAX, |crc, byte| {
            table.get(usize::from(crc as u8 ^ byte)) ^ (crc >> 8)
        });
    }
}

#[kernel(workgroup_size = 256, fuse)]
pub fn tpacf(
    galaxies: Chunks<f32, 4>,
    randoms: Chunks<f32, 4>,
    edges: &[f32],
    counts: Scatter2D<u32>,
    span: usize,
    #[shared] bins: Shared<Atomic<u32>, 32>,
) {
    let t = workitem::local_index();
    if let Some(bin) = bins.get(t) {
        bin.store(0);
    }
    workgroup::barrier();
    if let Some(&[x, y, z, _]) = galaxies.get(workitem::global_id().x) {
        for &[u, v, w, _] in randoms.iter().skip(workgroup::id().y * span).take(span) {
            let cosine = dot([x, y, z], [u, v, w]);
            bins[edges.partition_point(|&edge| edge > cosine)].fetch_add(1);
        }
    }
    workgroup::barrier();
    if let Some(bin) = bins.get(t) {
        counts.set((t, workgroup::index()), bin.load());
    }
}
