//! Set F. Each kernel has a twin of the same name in `f.cu`. The first five are ported from it line by line, with `i32`
//! indices, and the rest are written with iterators.

use core::iter::successors;

use rockernel::prelude::*;

#[kernel(workgroup_size = [32, 8], fuse)]
pub fn gaussian(multipliers: &[f32], a: Scatter<f32>, b: Scatter<f32>, n: i32, t: i32) {
    let x = workitem::global_id().x as i32;
    let y = workitem::global_id().y as i32;
    if x >= n - t || y >= n - 1 - t {
        return;
    }
    let (row, col) = (y + 1 + t, x + t);
    let m = multipliers[row as usize];
    a.set(
        (row * n + col) as usize,
        a.get((row * n + col) as usize) - m * a.get((t * n + col) as usize),
    );
    if x == 0 {
        b.set(row as usize, b.get(row as usize) - m * b.get(t as usize));
    }
}

#[kernel(workgroup_size = [16, 16], fuse)]
pub fn backprop(
    inputs: &[f32],
    weights: &[f32],
    partial: Scatter<f32>,
    hidden: i32,
    #[shared] nodes: Shared<f32, 16>,
    #[shared] products: Shared<f32, { 16 * 16 }>,
) {
    let (tx, ty) = (workitem::local_id().x as i32, workitem::local_id().y as i32);
    let block = workgroup::id().x as i32;
    let row = block * 16 + ty + 1;
    if tx == 0 {
        nodes.set(ty as usize, inputs[row as usize]);
    }
    workgroup::barrier();
    products.set(
        (ty * 16 + tx) as usize,
        weights[(row * (hidden + 1) + tx + 1) as usize] * nodes.get(ty as usize),
    );
    workgroup::barrier();
    let mut s = 2;
    while s <= 16 {
        if ty % s == 0 {
            products.set(
                (ty * 16 + tx) as usize,
                products.get((ty * 16 + tx) as usize)
                    + products.get(((ty + s / 2) * 16 + tx) as usize),
            );
        }
        workgroup::barrier();
        s *= 2;
    }
    if ty == 0 {
        partial.set((block * hidden + tx) as usize, products.get(tx as usize));
    }
}

#[kernel(workgroup_size = [8, 8, 2], fuse)]
pub fn cutcp(
    bins: Chunks<f32, 4>,
    lattice: Scatter<f32>,
    nx: i32,
    ny: i32,
    spacing: f32,
    cutoff2: f32,
    #[shared] atoms: Shared<[f32; 4], { 27 * 8 }>,
) {
    let (local, group) = (workitem::local_id(), workgroup::id());
    let (tx, ty, tz) = (local.x as i32, local.y as i32, local.z as i32);
    let (bx, by, bz) = (group.x as i32, group.y as i32, group.z as i32);
    for i in ((tz * 8 + ty) * 8 + tx..27 * 8).step_by(128) {
        let near = i / 8;
        let bin = ((bz + near / 9) * (ny + 2) + by + near / 3 % 3) * (nx + 2) + bx + near % 3;
        atoms.set(i as usize, bins[(bin * 8 + i % 8) as usize]);
    }
    workgroup::barrier();
    let x = (bx * 8 + tx) as f32 * spacing;
    let y = (by * 8 + ty) as f32 * spacing;
    let z = (bz * 8 + tz * 4) as f32 * spacing;
    let (inverse, mut energy) = (1.0 / cutoff2, [0.0f32; 4]);
    for bin in 0..27 {
        for k in 0..8 {
            let atom = atoms.get((bin * 8 + k) as usize);
            if atom[3] == 0.0 {
                break;
            }
            let (dx, dy) = (atom[0] - x, atom[1] - y);
            let flat = dx * dx + dy * dy;
            for p in 0..4 {
                let dz = atom[2] - (z + p as f32 * spacing);
                let r2 = flat + dz * dz;
                if r2 < cutoff2 {
                    let s = 1.0 - r2 * inverse;
                    energy[p as usize] += atom[3] / r2.sqrt() * s * s;
                }
            }
        }
    }
    for p in 0..4 {
        lattice.set(
            (((bz * 8 + tz * 4 + p) * ny * 8 + by * 8 + ty) * nx * 8 + bx * 8 + tx) as usize,
            energy[p as usize],
        );
    }
}

#[kernel(workgroup_size = 256)]
pub fn colouring(
    starts: &[i32],
    neighbours: &[i32],
    ranks: &[u32],
    colours: &[i32],
    next: Scatter<i32>,
    n: i32,
) {
    let v = workitem::global_id().x as i32;
    if v >= n {
        return;
    }
    let mut colour = colours[v as usize];
    if colour < 0 {
        let (own, mut used) = (ranks[v as usize], 0u32);
        let mut highest = true;
        for e in starts[v as usize]..starts[(v + 1) as usize] {
            let u = neighbours[e as usize];
            let taken = colours[u as usize];
            if taken >= 0 {
                used |= 1 << taken;
            } else if ranks[u as usize] > own || (ranks[u as usize] == own && u > v) {
                highest = false;
                break;
            }
        }
        if highest {
            colour = 0;
            while (used >> colour) & 1 != 0 {
                colour += 1;
            }
        }
    }
    next.set(v as usize, colour);
}

#[kernel(workgroup_size = 256)]
pub fn aes128(
    plain: Chunks<u32, 4>,
    table: &[u32],
    keys: &[u32],
    cipher: Scatter<[u32; 4]>,
    n: i32,
    #[shared] te: Shared<u32, 256>,
) {
    let t = workitem::local_id().x as i32;
    let i = workgroup::id().x as i32 * 256 + t;
    te.set(t as usize, table[t as usize]);
    workgroup::barrier();
    if i >= n {
        return;
    }
    let block = plain[i as usize];
    let mut s = [
        block[0] ^ keys[0],
        block[1] ^ keys[1],
        block[2] ^ keys[2],
        block[3] ^ keys[3],
    ];
    let mut next = [0; 4];
    for round in 1..10 {
        for c in 0..4 {
            next[c as usize] = te.get((s[c as usize] >> 24) as usize)
                ^ te.get((s[((c + 1) % 4) as usize] >> 16 & 255) as usize)
                    .rotate_right(8)
                ^ te.get((s[((c + 2) % 4) as usize] >> 8 & 255) as usize)
                    .rotate_right(16)
                ^ te.get((s[((c + 3) % 4) as usize] & 255) as usize)
                    .rotate_right(24)
                ^ keys[(round * 4 + c) as usize];
        }
        s = next;
    }
    for c in 0..4 {
        next[c as usize] = (te.get((s[c as usize] >> 24) as usize) << 8 & 0xff000000)
            ^ (te.get((s[((c + 1) % 4) as usize] >> 16 & 255) as usize) & 0xff0000)
            ^ (te.get((s[((c + 2) % 4) as usize] >> 8 & 255) as usize) & 0xff00)
            ^ (te.get((s[((c + 3) % 4) as usize] & 255) as usize) >> 8 & 0xff)
            ^ keys[(40 + c) as usize];
    }
    cipher.set(i as usize, next);
}

#[kernel(workgroup_size = 256, fuse)]
pub fn adam(
    gradients: &[f32],
    weights: Disjoint<f32>,
    means: Disjoint<f32>,
    squares: Disjoint<f32>,
    beta1: f32,
    beta2: f32,
    rate: f32,
    decay: f32,
) {
    for (((i, w), (_, m)), (_, v)) in weights.into_iter().zip(means).zip(squares) {
        let g = gradients[i];
        *m = beta1 * *m + (1.0 - beta1) * g;
        *v = beta2 * *v + (1.0 - beta2) * g * g;
        *w -= rate * (*m / (v.sqrt() + 1e-8) + decay * *w);
    }
}

#[kernel(workgroup_size = [16, 16], fuse)]
pub fn mandelbrot(counts: Disjoint2D<u32>, left: f64, top: f64, step: f64, limit: usize) {
    for ((px, py), count) in counts {
        let (cx, cy) = (left + px as f64 * step, top + py as f64 * step);
        let orbit = successors(Some((cx, cy)), |&(x, y)| {
            Some((x * x - y * y + cx, 2.0 * x * y + cy))
        });
        *count = orbit
            .take(limit)
            .take_while(|&(x, y)| x * x + y * y <= 4.0)
            .count() as u32;
    }
}

#[kernel(workgroup_size = 256, fuse)]
pub fn jaccard(starts: &[u32], sources: &[u32], targets: &[u32], weights: Disjoint<f32>) {
    let neighbours = |v: usize| &targets[starts[v] as usize..starts[v + 1] as usize];
    for (e, weight) in weights {
        let (u, v) = (
            neighbours(sources[e] as usize),
            neighbours(targets[e] as usize),
        );
        let (few, many) = if u.len() <= v.len() { (u, v) } else { (v, u) };
        let common = few
            .iter()
            .filter(|wanted| many.binary_search(wanted).is_ok())
            .count();
        *weight = common as f32 / (u.len() + v.len() - common) as f32;
    }
}

fn scramble(k: u32) -> u32 {
    k.wrapping_mul(0xcc9e2d51)
        .rotate_left(15)
        .wrapping_mul(0x1b873593)
}

#[kernel(workgroup_size = 256)]
pub fn murmur3(bytes: &[u8], starts: &[u32], hashes: Disjoint<u32>, seed: u32) {
    for (i, hash) in hashes {
        let key = &bytes[starts[i] as usize..starts[i + 1] as usize];
        let words = key.chunks_exact(4);
        let tail = words
            .remainder()
            .iter()
            .rev()
            .fold(0, |tail, &byte| tail << 8 | u32::from(byte));
        let mut h = words
            .map(|word| u32::from_le_bytes(word.try_into().unwrap()))
            .fold(seed, |h, word| {
                (h ^ scramble(word))
                    .rotate_left(13)
                    .wrapping_mul(5)
                    .wrapping_add(0xe6546b64)
            });
        h ^= scramble(tail) ^ key.len() as u32;
        h = (h ^ h >> 16).wrapping_mul(0x85ebca6b);
        h = (h ^ h >> 13).wrapping_mul(0xc2b2ae35);
        *hash = h ^ h >> 16;
    }
}

#[kernel(workgroup_size = 256, fuse)]
pub fn fir(
    signal: &[f32],
    taps: &[f32],
    out: Disjoint<f32>,
    #[shared] window: Shared<f32, { 256 + 64 }>,
) {
    let first = workgroup::index() * 256;
    for k in workgroup::stride(256 + taps.len() - 1) {
        window.set(k, signal.get(first + k).copied().unwrap_or(0.0));
    }
    workgroup::barrier();
    for (i, out) in out {
        *out = taps
            .iter()
            .enumerate()
            .map(|(k, tap)| tap * window.get(i - first + k))
            .sum();
    }
}
