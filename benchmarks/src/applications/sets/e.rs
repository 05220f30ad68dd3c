//! The data and the launches of the fourth set.

use anyhow::Result;
use application_kernels::e as kernels;

use crate::applications::rig::{Case, Holds, Output, Rig, cases, compare};

pub const CASES: &[Case] = cases![
    fdtd2d,
    floyd_warshall,
    gramschmidt,
    motion_sad,
    ising,
    bilateral,
    max_pool,
    merge_path,
    sph_density,
    asian_option
];

fn fdtd2d(rig: &mut Rig<'_>) -> Result<()> {
    // Repeated launches add the same amount each time, so the field stays finite.
    let (side, step): (usize, i32) = (rig.pick(192, 3072), 7);
    let n = side * side;
    let hz = rig.make(n, |rig, _| f64::from(rig.float(-1.0, 1.0)))?;
    let source = rig.make(16, |_, step| (0.3 * step as f64).sin())?;
    let field = Vec::from_iter((0..2 * n).flat_map(|_| {
        let bits = f64::from(rig.float(-1.0, 1.0)).to_bits();
        [bits as u32, (bits >> 32) as u32]
    }));
    compare!(rig, kernels::fdtd2d, [side / 32, side / 8, 1], [32, 8, 1], Output::starting_as(field, Holds::F64),
        |out| [hz, source, *out, out.as_ptr().wrapping_add(2 * n), side, side, step],
        { let (mut ex, mut ey) = out.split_at_mut(2 * n)? }
        (&hz, &source, &mut ex.cast_mut::<f64>()?, &mut ey.cast_mut::<f64>()?, side as i32, side as i32, step))
}

fn floyd_warshall(rig: &mut Rig<'_>) -> Result<()> {
    let (n, pivot): (usize, i32) = (rig.pick(128, 4096), 1);
    let distances = rig.make(n * n, |rig, _| 1 + rig.below(1000) as i32)?;
    compare!(rig, kernels::floyd_warshall, [n / 32, n / 32, 1], [32, 8, 1], Output::new(2 * n * n, Holds::Exact),
        |out| [distances, *out, out.as_ptr().wrapping_add(n * n), n, pivot],
        { let (mut shorter, mut via) = out.split_at_mut(n * n)? }
        (&distances, &mut shorter.cast_mut::<i32>()?, &mut via.cast_mut::<i32>()?, n as i32, pivot))
}

fn gramschmidt(rig: &mut Rig<'_>) -> Result<()> {
    let (m, columns): (usize, usize) = (4096, rig.pick(16, 8192));
    let (n, bound) = (m * columns, (3.0 / m as f32).sqrt());
    let (a, q) = (rig.floats(n, -1.0, 1.0)?, rig.floats(m, -bound, bound)?);
    compare!(rig, kernels::gramschmidt, [columns, 1, 1], [256, 1, 1], Output::new(n + columns, Holds::F32),
        |out| [a, q, *out, out.as_ptr().wrapping_add(n), m],
        { let (mut rest, mut r) = out.split_at_mut(n)? }
        (&a, &q, &mut rest.cast_mut::<f32>()?, &mut r.cast_mut::<f32>()?, m as i32))
}

fn motion_sad(rig: &mut Rig<'_>) -> Result<()> {
    let (width, height): (usize, usize) = rig.pick((48, 32), (3840, 2160));
    let mut picture = || rig.make(width * height, |rig, _| rig.below(256) as u8);
    let (frame, before) = (picture()?, picture()?);
    compare!(
        rig,
        kernels::motion_sad,
        [width / 16, height / 16, 1],
        [16, 16, 1],
        Output::new(width * height / 2, Holds::Exact),
        |out| [frame, before, *out, width, height],
        (
            &frame,
            &before,
            &mut out.cast_mut::<u16>()?,
            width as i32,
            height as i32
        )
    )
}

fn ising(rig: &mut Rig<'_>) -> Result<()> {
    let (cols, rows): (usize, usize) = rig.pick((96, 192), (4096, 8192));
    let (n, colour, beta) = (cols * rows, 0i32, 0.44f32);
    let mut lattice = || rig.make(n, |rig, _| 2 * rig.below(2) as i8 - 1);
    let (spins, others) = (lattice()?, lattice()?);
    // No multiple of 1/1024 is near a chance, so both sides flip the same spins.
    let randoms = rig.make(n, |rig, _| rig.below(1023) as f32 / 1024.0)?;
    compare!(
        rig,
        kernels::ising,
        [n / 256, 1, 1],
        [256, 1, 1],
        Output::new(n / 4, Holds::Exact),
        |out| [spins, others, randoms, *out, cols, rows, colour, beta],
        (
            &spins,
            &others,
            &randoms,
            &mut out.cast_mut::<i8>()?,
            cols as i32,
            rows as i32,
            colour,
            beta
        )
    )
}

fn bilateral(rig: &mut Rig<'_>) -> Result<()> {
    let (width, height): (usize, usize) = rig.pick((48, 32), (3840, 2160));
    let (radius, by_distance, by_value) = (3usize, 0.125f32, 12.5f32);
    let image = rig.floats(width * height, 0.0, 1.0)?;
    compare!(
        rig,
        kernels::bilateral,
        [width / 16, height / 16, 1],
        [16, 16, 1],
        Output::new(image.len(), Holds::F32),
        |out| [image, *out, width, height, radius, by_distance, by_value],
        (
            &image.view_2d(width, height)?,
            &mut out.cast_mut::<f32>()?.view_2d_mut(width, height)?,
            radius,
            by_distance,
            by_value
        )
    )
}

fn max_pool(rig: &mut Rig<'_>) -> Result<()> {
    // The shape of AlexNet's first pooling layer.
    let [planes, side, size, stride]: [usize; 4] = [rig.pick(12, 192 * 96), 55, 3, 2];
    let out_side = (side - size) / stride + 1;
    let n = planes * out_side * out_side;
    let input = rig.floats(planes * side * side, -1.0, 1.0)?;
    compare!(
        rig,
        kernels::max_pool,
        [n.div_ceil(256), 1, 1],
        [256, 1, 1],
        Output::new(n, Holds::Exact),
        |out| [input, *out, n, side, out_side, size, stride],
        (
            &input,
            &mut out.cast_mut::<f32>()?,
            side,
            out_side,
            size,
            stride
        )
    )
}

fn merge_path(rig: &mut Rig<'_>) -> Result<()> {
    let len: usize = rig.pick(16384, 1 << 24);
    let mut sorted = || {
        let mut key = 0;
        rig.make(len, |rig, _| {
            key += rig.below(100);
            key
        })
    };
    let (a, b) = (sorted()?, sorted()?);
    compare!(
        rig,
        kernels::merge_path,
        [2 * len / 8 / 128, 1, 1],
        [128, 1, 1],
        Output::new(2 * len, Holds::Exact),
        |out| [a, b, *out, len, len],
        (&a, &b, out)
    )
}

fn sph_density(rig: &mut Rig<'_>) -> Result<()> {
    // Each cell has 4 to 12 particles.
    let side: usize = rig.pick(4, 64);
    let (mut particles, mut starts) = (Vec::new(), vec![0u32]);
    for cell in 0..side * side * side {
        for _ in 0..4 + rig.below(9) {
            let corner = [cell % side, cell / side % side, cell / side / side];
            let [x, y, z] = corner.map(|at| at as f32 + rig.float(0.001, 0.999));
            particles.push([x, y, z, rig.float(0.5, 1.5)]);
        }
        starts.push(particles.len() as u32);
    }
    let n = particles.len();
    let (particles, starts) = (
        rig.gpu.upload(particles.as_flattened())?,
        rig.gpu.upload(&starts)?,
    );
    compare!(
        rig,
        kernels::sph_density,
        [n.div_ceil(128), 1, 1],
        [128, 1, 1],
        Output::new(n, Holds::F32),
        |out| [particles, starts, *out, n, side],
        (&particles, &starts, &mut out.cast_mut::<f32>()?, side)
    )
}

fn asian_option(rig: &mut Rig<'_>) -> Result<()> {
    let (n, steps): (usize, usize) = (rig.pick(256, 1 << 20), 126);
    let [spot, strike, drift, volatility] = [1.0f32, 0.95, 1.2e-4, 0.0126];
    let seeds = rig.make(n, |rig, _| rig.word() | 1)?;
    compare!(
        rig,
        kernels::asian_option,
        [n / 256, 1, 1],
        [256, 1, 1],
        Output::new(n, Holds::F32),
        |out| [seeds, *out, n, steps, spot, strike, drift, volatility],
        (
            &seeds,
            &mut out.cast_mut::<f32>()?,
            steps,
            spot,
            strike,
            drift,
            volatility
        )
    )
}
