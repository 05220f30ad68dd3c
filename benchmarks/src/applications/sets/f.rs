//! The data and the launches of the fifth set.

use anyhow::Result;
use application_kernels::f as kernels;

use crate::applications::rig::{Case, Holds, Output, Rig, cases, compare};

pub const CASES: &[Case] = cases![
    gaussian, backprop, cutcp, colouring, aes128, adam, mandelbrot, jaccard, murmur3, fir
];

fn gaussian(rig: &mut Rig<'_>) -> Result<()> {
    // Repeated launches subtract the same amount each time, so the matrix stays finite.
    let (n, t): (usize, i32) = (rig.pick(192, 8192), 5);
    let multipliers = rig.floats(n, -1.0, 1.0)?;
    let system = Vec::from_iter((0..n * n + n).map(|_| rig.float(-1.0, 1.0).to_bits()));
    compare!(rig, kernels::gaussian, [n / 32, n / 8, 1], [32, 8, 1], Output::starting_as(system, Holds::F32),
        |out| [multipliers, *out, out.as_ptr().wrapping_add(n * n), n, t],
        { let (mut a, mut b) = out.split_at_mut(n * n)? }
        (&multipliers, &mut a.cast_mut::<f32>()?, &mut b.cast_mut::<f32>()?, n as i32, t))
}

fn backprop(rig: &mut Rig<'_>) -> Result<()> {
    let (n, hidden): (usize, usize) = (rig.pick(1024, 3 << 20), 16);
    let inputs = rig.floats(n + 1, 0.0, 1.0)?;
    let weights = rig.floats((n + 1) * (hidden + 1), -1.0, 1.0)?;
    compare!(
        rig,
        kernels::backprop,
        [n / 16, 1, 1],
        [16, 16, 1],
        Output::new(n / 16 * hidden, Holds::F32),
        |out| [inputs, weights, *out, hidden],
        (
            &inputs,
            &weights,
            &mut out.cast_mut::<f32>()?,
            hidden as i32
        )
    )
}

fn cutcp(rig: &mut Rig<'_>) -> Result<()> {
    let [nx, ny, nz]: [usize; 3] = rig.pick([2, 2, 1], [24, 24, 24]);
    let (spacing, cutoff2) = (0.5f32, 16.0f32);
    let (wide, deep) = (nx + 2, ny + 2);
    let mut bins = vec![[0.0f32; 4]; wide * deep * (nz + 2) * 8];
    for (i, bin) in bins.chunks_mut(8).enumerate() {
        let corner = [i % wide, i / wide % deep, i / wide / deep];
        for atom in &mut bin[..3 + rig.below(6) as usize] {
            // No atom is on a lattice point.
            let [x, y, z] = corner.map(|at| {
                spacing * (8.0 * (at as f32 - 1.0) + rig.below(8) as f32 + rig.float(0.1, 0.9))
            });
            *atom = [x, y, z, rig.float(-1.0, 1.0)];
        }
    }
    let bins = rig.gpu.upload(bins.as_flattened())?;
    compare!(
        rig,
        kernels::cutcp,
        [nx, ny, nz],
        [8, 8, 2],
        Output::new(nx * ny * nz * 512, Holds::F32),
        |out| [bins, *out, nx, ny, spacing, cutoff2],
        (
            &bins,
            &mut out.cast_mut::<f32>()?,
            nx as i32,
            ny as i32,
            spacing,
            cutoff2
        )
    )
}

fn colouring(rig: &mut Rig<'_>) -> Result<()> {
    // A vertex has 2 to 17 neighbours, and half of the vertices have a colour.
    let n: usize = rig.pick(8192, 1 << 22);
    let mut edges = 0;
    let starts = rig.make(n + 1, |rig, v| {
        if v > 0 {
            edges += 2 + rig.below(16) as i32;
        }
        edges
    })?;
    let neighbours = rig.make(edges as usize, |rig, _| rig.below(n) as i32)?;
    let ranks = rig.words(n)?;
    let colours = rig.make(n, |rig, _| (rig.below(12) as i32 - 6).max(-1))?;
    compare!(
        rig,
        kernels::colouring,
        [n / 256, 1, 1],
        [256, 1, 1],
        Output::new(n, Holds::Exact),
        |out| [starts, neighbours, ranks, colours, *out, n],
        (
            &starts,
            &neighbours,
            &ranks,
            &colours,
            &mut out.cast_mut::<i32>()?,
            n as i32
        )
    )
}

fn aes128(rig: &mut Rig<'_>) -> Result<()> {
    // The table and the round keys are random, which takes the same work as the real ones.
    let n: usize = rig.pick(2048, 1 << 23);
    let (plain, table, keys) = (rig.words(4 * n)?, rig.words(256)?, rig.words(44)?);
    compare!(
        rig,
        kernels::aes128,
        [n / 256, 1, 1],
        [256, 1, 1],
        Output::new(4 * n, Holds::Exact),
        |out| [plain, table, keys, *out, n],
        (
            &plain,
            &table,
            &keys,
            &mut out.cast_mut::<[u32; 4]>()?,
            n as i32
        )
    )
}

fn adam(rig: &mut Rig<'_>) -> Result<()> {
    // The decay keeps the weights finite over repeated launches.
    let n: usize = rig.pick(16384, 3 << 23);
    let [beta1, beta2, rate, decay] = [0.9f32, 0.999, 0.01, 0.1];
    let gradients = rig.floats(n, -1.0, 1.0)?;
    let state = Vec::from_iter((0..3 * n).map(|i| {
        let low = if i < 2 * n { -1.0 } else { 0.01 };
        rig.float(low, 1.0).to_bits()
    }));
    compare!(rig, kernels::adam, [n / 256, 1, 1], [256, 1, 1], Output::starting_as(state, Holds::F32),
        |out| [gradients, *out, out.as_ptr().wrapping_add(n), out.as_ptr().wrapping_add(2 * n), n, beta1, beta2, rate, decay],
        { let [mut weights, mut means, mut squares] = Vec::from_iter(out.chunks_mut(n)?).try_into().map_err(|_| anyhow::anyhow!("the buffer has not three parts"))? }
        (&gradients, &mut weights.cast_mut::<f32>()?, &mut means.cast_mut::<f32>()?, &mut squares.cast_mut::<f32>()?, beta1, beta2, rate, decay))
}

fn mandelbrot(rig: &mut Rig<'_>) -> Result<()> {
    let (width, height): (usize, usize) = rig.pick((64, 48), (4096, 3072));
    let (left, top, step, limit) = (-2.2f64, -1.2f64, 3.2 / width as f64, 256usize);
    compare!(
        rig,
        kernels::mandelbrot,
        [width / 16, height / 16, 1],
        [16, 16, 1],
        Output::new(width * height, Holds::NearlyAll),
        |out| [*out, width, height, left, top, step, limit],
        (&mut out.view_2d_mut(width, height)?, left, top, step, limit)
    )
}

fn jaccard(rig: &mut Rig<'_>) -> Result<()> {
    // A vertex has up to 35 neighbours, all with numbers near its own, so that they have some in common.
    let vertices: usize = rig.pick(128, 1 << 19);
    let (mut starts, mut sources, mut targets) = (vec![0u32], Vec::new(), Vec::new());
    for v in 0..vertices as u32 {
        let mut list = Vec::from_iter(
            (0..4 + rig.below(32)).map(|_| (v + 1 + rig.below(96)) % vertices as u32),
        );
        list.sort_unstable();
        list.dedup();
        targets.extend(list);
        sources.resize(targets.len(), v);
        starts.push(targets.len() as u32);
    }
    let n = targets.len();
    let (starts, sources, targets) = (
        rig.gpu.upload(&starts)?,
        rig.gpu.upload(&sources)?,
        rig.gpu.upload(&targets)?,
    );
    compare!(
        rig,
        kernels::jaccard,
        [n.div_ceil(256), 1, 1],
        [256, 1, 1],
        Output::new(n, Holds::F32),
        |out| [starts, sources, targets, *out, n],
        (&starts, &sources, &targets, &mut out.cast_mut::<f32>()?)
    )
}

fn murmur3(rig: &mut Rig<'_>) -> Result<()> {
    // A string has 8 to 71 bytes.
    let (n, seed): (usize, u32) = (rig.pick(4096, 1 << 22), 42);
    let mut len = 0;
    let starts = rig.make(n + 1, |rig, i| {
        if i > 0 {
            len += 8 + rig.below(64);
        }
        len
    })?;
    let bytes = rig.make(len as usize, |rig, _| rig.below(256) as u8)?;
    compare!(
        rig,
        kernels::murmur3,
        [n / 256, 1, 1],
        [256, 1, 1],
        Output::new(n, Holds::Exact),
        |out| [bytes, starts, *out, n, seed],
        (&bytes, &starts, out, seed)
    )
}

fn fir(rig: &mut Rig<'_>) -> Result<()> {
    let (n, count): (usize, usize) = (rig.pick(4096, 1 << 25), 49);
    let (signal, taps) = (rig.floats(n, -1.0, 1.0)?, rig.floats(count, -0.2, 0.2)?);
    compare!(
        rig,
        kernels::fir,
        [n / 256, 1, 1],
        [256, 1, 1],
        Output::new(n, Holds::F32),
        |out| [signal, taps, *out, n, count],
        (&signal, &taps, &mut out.cast_mut::<f32>()?)
    )
}
