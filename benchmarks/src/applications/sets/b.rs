//! The data and the launches of the second eight kernels.

use anyhow::Result;
use application_kernels::b as kernels;
use kernels::Point;

use crate::applications::rig::{Case, Holds, Output, Rig, cases, compare};

pub const CASES: &[Case] = cases![
    wave25, conv2d, kmeans, nw, xs_lookup, bitonic, attention, sha256
];

fn wave25(rig: &mut Rig<'_>) -> Result<()> {
    let [nx, ny, nz] = rig.pick([72, 24, 40], [392, 392, 264]);
    let n = nx * ny * nz;
    let (now, before, speed) = (
        rig.floats(n, -1.0, 1.0)?,
        rig.floats(n, -1.0, 1.0)?,
        rig.floats(n, 0.01, 0.1)?,
    );
    compare!(
        rig,
        kernels::wave25,
        [(nx - 8) / 32, (ny - 8) / 8, (nz - 8) / 16],
        [32, 8, 1],
        Output::new(n, Holds::F32),
        |out| [now, before, speed, *out, nx, ny, nz],
        (
            &now,
            &before,
            &speed,
            &mut out.cast_mut::<f32>()?,
            nx,
            ny,
            nz
        )
    )
}

fn conv2d(rig: &mut Rig<'_>) -> Result<()> {
    let (side, radius) = (rig.pick(48, 4096), 4);
    let (input, filter) = (
        rig.floats(side * side, 0.0, 1.0)?,
        rig.floats(81, -0.1, 0.1)?,
    );
    compare!(
        rig,
        kernels::conv2d,
        [side / 16, side / 16, 1],
        [16, 16, 1],
        Output::new(side * side, Holds::F32),
        |out| [input, filter, *out, side, side, radius],
        (
            &input.view_2d(side, side)?,
            &filter,
            &mut out.cast_mut::<f32>()?.view_2d_mut(side, side)?,
            radius
        )
    )
}

fn kmeans(rig: &mut Rig<'_>) -> Result<()> {
    // Rodinia's data has 34 dimensions.
    let (n, dimensions, k) = (rig.pick(512, 1 << 20), 34, 16);
    let (points, centres) = (
        rig.floats(n * dimensions, 0.0, 1.0)?,
        rig.floats(k * dimensions, 0.0, 1.0)?,
    );
    compare!(
        rig,
        kernels::kmeans,
        [n / 256, 1, 1],
        [256, 1, 1],
        Output::new(n, Holds::NearlyAll),
        |out| [points, centres, *out, n, dimensions, k],
        (
            &points.view_2d(n, dimensions)?,
            &centres.view_2d(dimensions, k)?,
            out
        )
    )
}

fn nw(rig: &mut Rig<'_>) -> Result<()> {
    let (pairs, gap): (usize, usize) = (rig.pick(8, 65536), 4);
    let mut letters = || rig.make(64 * pairs, |rig, _| rig.below(24) as u8);
    let (left, right) = (letters()?, letters()?);
    let scores = rig.make(24 * 24, |rig, i| {
        if i % 25 == 0 {
            8
        } else {
            rig.below(7) as i32 - 4
        }
    })?;
    compare!(
        rig,
        kernels::nw,
        [pairs, 1, 1],
        [64, 1, 1],
        Output::new(64 * pairs, Holds::Exact),
        |out| [left, right, scores, *out, gap],
        (
            &left,
            &right,
            &scores,
            &mut out.cast_mut::<i32>()?,
            gap as i32
        )
    )
}

fn xs_lookup(rig: &mut Rig<'_>) -> Result<()> {
    // The sizes of XSBench's small problem: 68 nuclides of 11,303 points, in 12 materials.
    let (n, points, most) = (rig.pick(512, 1 << 20), rig.pick(500, 11303), 34);
    let (energies, materials) = (
        rig.make(n, |rig, _| f64::from(rig.float(0.001, 0.999)))?,
        rig.make(n, |rig, _| rig.below(12))?,
    );
    let counts = rig
        .gpu
        .upload(&[34u32, 5, 4, 4, 27, 21, 21, 21, 21, 21, 9, 9])?;
    let nuclides = rig.make(12 * most, |rig, _| rig.below(68))?;
    let densities = rig.make(12 * most, |rig, _| f64::from(rig.float(0.0, 1.0)))?;
    let grids = rig.make(68 * points, |rig, i| Point {
        energy: ((i % points) as f64 + f64::from(rig.float(-0.4, 0.4))) / (points - 1) as f64,
        xs: [(); 5].map(|()| f64::from(rig.float(0.0, 1.0))),
    })?;
    compare!(
        rig,
        kernels::xs_lookup,
        [n / 256, 1, 1],
        [256, 1, 1],
        Output::new(10 * n, Holds::F64),
        |out| [
            energies, materials, counts, nuclides, densities, grids, *out, n, most, points
        ],
        (
            &energies,
            &materials,
            &counts,
            &nuclides.view_2d(most, 12)?,
            &densities.view_2d(most, 12)?,
            &grids.view_2d(points, 68)?,
            &mut out.cast_mut::<[f64; 5]>()?
        )
    )
}

fn bitonic(rig: &mut Rig<'_>) -> Result<()> {
    let (groups, len) = (rig.pick(2, 16384), 1024);
    let input = rig.words(groups * len)?;
    compare!(
        rig,
        kernels::bitonic,
        [groups, 1, 1],
        [256, 1, 1],
        Output::new(input.len(), Holds::Exact),
        |out| [input, *out, len],
        (&input, out, len)
    )
}

fn attention(rig: &mut Rig<'_>) -> Result<()> {
    let (heads, len, scale) = (rig.pick(1, 128), rig.pick(128, 1024), 0.125f32);
    let mut matrix = || rig.floats(heads * len * 64, -1.0, 1.0);
    let (q, k, v) = (matrix()?, matrix()?, matrix()?);
    compare!(
        rig,
        kernels::attention,
        [len / 128, heads, 1],
        [128, 1, 1],
        Output::new(q.len(), Holds::F32),
        |out| [q, k, v, *out, len, scale],
        (&q, &k, &v, &mut out.cast_mut::<f32>()?, len, scale)
    )
}

fn sha256(rig: &mut Rig<'_>) -> Result<()> {
    let (n, blocks) = (rig.pick(256, 1 << 20), 4);
    let words = rig.words(16 * blocks * n)?;
    compare!(
        rig,
        kernels::sha256,
        [n / 256, 1, 1],
        [256, 1, 1],
        Output::new(8 * n, Holds::Exact),
        |out| [words, *out, n, blocks],
        (&words.view_2d(n, 16 * blocks)?, out)
    )
}
