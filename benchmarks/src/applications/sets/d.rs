//! The data and the launches of the third set.

use std::f32::consts::PI;

use anyhow::Result;
use application_kernels::d as kernels;
use kernels::{Cube, FAR_FIELD, Four, WALL};
use rockernel::Buffer;

use crate::applications::rig::{Case, Holds, Output, Rig, cases, compare};

pub const CASES: &[Case] = cases![
    srad,
    pathfinder,
    lavamd,
    syr2k,
    im2col,
    cfd_flux,
    dct8x8,
    embedding_bag,
    packet_crc,
    tpacf
];

fn srad(rig: &mut Rig<'_>) -> Result<()> {
    let (side, q0): (usize, f32) = (rig.pick(128, 3456), 0.07);
    let n = side * side;
    let image = rig.floats(n, 1.0, 2.7)?;
    compare!(rig, kernels::srad, [side / 16, side / 16, 1], [16, 16, 1], Output::new(5 * n, Holds::F32),
        |out| [image, *out, out.as_ptr().wrapping_add(n), side, side, q0],
        { let (mut coefficients, mut differences) = out.split_at_mut(n)? }
        (&image, &mut coefficients.cast_mut::<f32>()?, &mut differences.cast_mut::<f32>()?, side as i32, side as i32, q0))
}

fn pathfinder(rig: &mut Rig<'_>) -> Result<()> {
    let (cols, steps): (usize, usize) = (rig.pick(2048, 1 << 21), 24);
    let wall = rig.make(steps * cols, |rig, _| rig.below(10) as i32)?;
    let src = rig.make(cols, |rig, _| rig.below(100) as i32)?;
    compare!(
        rig,
        kernels::pathfinder,
        [cols.div_ceil(256 - 2 * steps), 1, 1],
        [256, 1, 1],
        Output::new(cols, Holds::Exact),
        |out| [wall, src, *out, cols, steps],
        (
            &wall,
            &src,
            &mut out.cast_mut::<i32>()?,
            cols as i32,
            steps as i32
        )
    )
}

fn lavamd(rig: &mut Rig<'_>) -> Result<()> {
    let [nx, ny, nz]: [usize; 3] = rig.pick([3, 1, 1], [12, 12, 12]);
    let (n, alpha) = (nx * ny * nz, 0.5f32);
    let place = |i: usize| [i % nx, i / nx % ny, i / nx / ny];
    let cubes = rig.make(n, |_, home| {
        let (mut cube, own) = (Cube::default(), place(home));
        for other in 0..n {
            if own
                .iter()
                .zip(place(other))
                .all(|(a, b)| a.abs_diff(b) <= 1)
            {
                cube.neighbours[cube.count as usize] = other as i32;
                cube.count += 1;
            }
        }
        cube
    })?;
    // As in Rodinia, all positions are in the unit cube.
    let positions = rig.make(100 * n, |rig, _| {
        let [x, y, z] = [(); 3].map(|()| rig.float(0.0, 1.0));
        Four {
            v: x * x + y * y + z * z,
            x,
            y,
            z,
        }
    })?;
    let charges = rig.floats(100 * n, -0.1, 0.1)?;
    compare!(
        rig,
        kernels::lavamd,
        [n, 1, 1],
        [128, 1, 1],
        Output::new(400 * n, Holds::F32),
        |out| [cubes, positions, charges, *out, alpha],
        (
            &cubes,
            &positions,
            &charges,
            &mut out.cast_mut::<Four>()?,
            alpha
        )
    )
}

fn syr2k(rig: &mut Rig<'_>) -> Result<()> {
    let (n, m): (usize, usize) = rig.pick((64, 100), (1024, 250));
    let (a, b) = (rig.floats(n * m, 0.0, 1.0)?, rig.floats(n * m, 0.0, 1.0)?);
    let (c, alpha, beta) = (rig.floats(n * n, 0.0, 1.0)?, 1.5f32, 1.2f32);
    compare!(
        rig,
        kernels::syr2k,
        [n / 32, n / 8, 1],
        [32, 8, 1],
        Output::new(n * n, Holds::F32),
        |out| [a, b, c, *out, n, m, alpha, beta],
        (
            &a,
            &b,
            &c,
            &mut out.cast_mut::<f32>()?,
            n as i32,
            m as i32,
            alpha,
            beta
        )
    )
}

fn im2col(rig: &mut Rig<'_>) -> Result<()> {
    let (channels, side): (usize, usize) = rig.pick((8, 28), (128, 224));
    let [size, pad, stride]: [usize; 3] = [3, 1, 1];
    let out_side = (side + 2 * pad - size) / stride + 1;
    let n = channels * out_side * out_side;
    let image = rig.floats(channels * side * side, -1.0, 1.0)?;
    compare!(
        rig,
        kernels::im2col,
        [n.div_ceil(256), 1, 1],
        [256, 1, 1],
        Output::new(n * size * size, Holds::Exact),
        |out| [
            image, *out, channels, side, side, size, pad, stride, out_side, out_side
        ],
        (
            &image,
            &mut out.cast_mut::<f32>()?,
            channels as i32,
            side as i32,
            side as i32,
            size as i32,
            pad as i32,
            stride as i32,
            out_side as i32,
            out_side as i32
        )
    )
}

fn cfd_flux(rig: &mut Rig<'_>) -> Result<()> {
    // The energy keeps every pressure positive. One face in fifty is a boundary, and neighbours have near numbers.
    let n: usize = rig.pick(4096, 1 << 21);
    let variables = rig.make(5 * n, |rig, i| match i / n {
        0 => rig.float(1.0, 1.5),
        4 => rig.float(2.5, 3.5),
        _ => rig.float(-0.5, 0.5),
    })?;
    let neighbours = rig.make(4 * n, |rig, i| match rig.below(100) {
        0 => WALL,
        1 => FAR_FIELD,
        _ => ((i + n - 256 + rig.below(512) as usize) % n) as u32,
    })?;
    let normals = rig.floats(12 * n, -1.0, 1.0)?;
    let far_field = rig.gpu.upload(&[1.4f32, 1.68, 0.0, 0.0, 3.508])?;
    compare!(
        rig,
        kernels::cfd_flux,
        [n / 128, 1, 1],
        [128, 1, 1],
        Output::new(5 * n, Holds::F32),
        |out| [variables, neighbours, normals, far_field, *out, n],
        (
            &variables.view_2d(n, 5)?,
            &neighbours.view_2d(n, 4)?,
            &normals.view_2d(n, 12)?,
            &far_field,
            &mut out.cast_mut::<f32>()?.view_2d_mut(n, 5)?
        )
    )
}

fn dct8x8(rig: &mut Rig<'_>) -> Result<()> {
    let (width, height): (usize, usize) = rig.pick((128, 128), (7680, 4320));
    let image = rig.floats(width * height, -1.0, 1.0)?;
    let basis = rig.make(8, |_, frequency| -> [f32; 8] {
        let scale = if frequency == 0 { 0.125f32.sqrt() } else { 0.5 };
        std::array::from_fn(|k| scale * (PI * ((2 * k + 1) * frequency) as f32 / 16.0).cos())
    })?;
    compare!(
        rig,
        kernels::dct8x8,
        [width / 32, height / 8, 1],
        [32, 8, 1],
        Output::new(image.len(), Holds::F32),
        |out| [image, basis, *out, width],
        (
            &image.view_2d(width, height)?,
            &basis,
            &mut out.cast_mut::<f32>()?.view_2d_mut(width, height)?
        )
    )
}

/// The bounds of `n` runs with lengths from `least` to `most`, and the last bound.
fn runs(rig: &mut Rig<'_>, n: usize, least: u32, most: u32) -> Result<(Buffer<u32>, usize)> {
    let mut total = 0;
    let offsets = rig.make(n + 1, |rig, i| {
        if i > 0 {
            total += least + rig.below((most - least + 1) as usize);
        }
        total
    })?;
    Ok((offsets, total as usize))
}

fn embedding_bag(rig: &mut Rig<'_>) -> Result<()> {
    let (rows, bags): (usize, usize) = rig.pick((1024, 32), (1 << 18, 32768));
    let width: usize = 128;
    let table = rig.floats(rows * width, -1.0, 1.0)?;
    let (offsets, total) = runs(rig, bags, 10, 70)?;
    let indices = rig.make(total, |rig, _| rig.below(rows))?;
    let weights = rig.floats(total, 0.0, 1.0)?;
    compare!(
        rig,
        kernels::embedding_bag,
        [bags, 1, 1],
        [128, 1, 1],
        Output::new(bags * width, Holds::F32),
        |out| [table, offsets, indices, weights, *out, width],
        (
            &table.view_2d(width, rows)?,
            &offsets,
            &indices,
            &weights,
            &mut out.cast_mut::<f32>()?.view_2d_mut(width, bags)?
        )
    )
}

fn packet_crc(rig: &mut Rig<'_>) -> Result<()> {
    let n: usize = rig.pick(512, 1 << 19);
    let (offsets, total) = runs(rig, n, 32, 96)?;
    let words = rig.words(total)?;
    compare!(
        rig,
        kernels::packet_crc,
        [n / 256, 1, 1],
        [256, 1, 1],
        Output::new(n, Holds::Exact),
        |out| [words, offsets, *out, n],
        (&words, &offsets, out)
    )
}

/// Points near the unit sphere. Coordinates are multiples of 1/1024, so a dot product is exact however it is fused.
fn sky(rig: &mut Rig<'_>, n: usize) -> Result<Buffer<f32>> {
    let points = Vec::from_iter((0..n).flat_map(|_| {
        let (z, (sin, cos)) = (rig.float(-1.0, 1.0), rig.float(-PI, PI).sin_cos());
        let radius = (1.0 - z * z).sqrt();
        [radius * cos, radius * sin, z, 0.0].map(|at| (at * 1024.0).round() / 1024.0)
    }));
    Ok(rig.gpu.upload(&points)?)
}

fn tpacf(rig: &mut Rig<'_>) -> Result<()> {
    let (n, span): (usize, usize) = rig.pick((256, 128), (16384, 512));
    let (galaxies, randoms) = (sky(rig, n)?, sky(rig, n)?);
    // Each angle is a tenth more than the one before.
    let edges = rig.make(31, |_, k| (PI * 1.1f32.powi(k as i32 - 31)).cos())?;
    let groups = n / 256 * (n / span);
    compare!(
        rig,
        kernels::tpacf,
        [n / 256, n / span, 1],
        [256, 1, 1],
        Output::new(32 * groups, Holds::Exact),
        |out| [galaxies, randoms, edges, *out, n, span, edges.len()],
        (
            &galaxies,
            &randoms,
            &edges,
            &mut out.view_2d_mut(32, groups)?,
            span
        )
    )
}
