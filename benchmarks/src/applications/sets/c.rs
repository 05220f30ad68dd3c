//! The data and the launches of the second set.

use anyhow::Result;
use application_kernels::c as kernels;
use kernels::{Page, Sample};

use crate::applications::rig::{Case, Holds, Output, Rig, cases, compare};

pub const CASES: &[Case] = cases![
    hotspot, mri_q, spmv_jds, lud, btree, bicg, median5, layernorm, chacha20, thomas
];

fn hotspot(rig: &mut Rig<'_>) -> Result<()> {
    let (side, steps): (usize, usize) = (rig.pick(100, 4096), 2);
    let power = rig.floats(side * side, 0.0, 5.0)?;
    let src = rig.floats(side * side, 40.0, 90.0)?;
    let [rate, gx, gy, gz, ambient] = [0.5f32, 0.2, 0.25, 0.05, 25.0];
    let groups = side.div_ceil(16 - 2 * steps);
    compare!(
        rig,
        kernels::hotspot,
        [groups, groups, 1],
        [16, 16, 1],
        Output::new(side * side, Holds::F32),
        |out| [
            power, src, *out, side, side, steps, rate, gx, gy, gz, ambient
        ],
        (
            &power,
            &src,
            &mut out.cast_mut::<f32>()?,
            side as i32,
            side as i32,
            steps as i32,
            rate,
            gx,
            gy,
            gz,
            ambient
        )
    )
}

fn mri_q(rig: &mut Rig<'_>) -> Result<()> {
    let (n, count): (usize, usize) = rig.pick((512, 256), (1 << 18, 2048));
    let samples = rig.make(count, |rig, _| Sample {
        kx: rig.float(-2.0, 2.0),
        ky: rig.float(-2.0, 2.0),
        kz: rig.float(-2.0, 2.0),
        magnitude: rig.float(0.0, 0.02),
    })?;
    let mut axis = || rig.floats(n, -0.5, 0.5);
    let (xs, ys, zs) = (axis()?, axis()?, axis()?);
    compare!(rig, kernels::mri_q, [n / 256, 1, 1], [256, 1, 1], Output::new(2 * n, Holds::F32),
        |out| [samples, xs, ys, zs, *out, out.as_ptr().wrapping_add(n), n, count],
        { let (mut real, mut imaginary) = out.split_at_mut(n)? }
        (&samples, &xs, &ys, &zs, &mut real.cast_mut::<f32>()?, &mut imaginary.cast_mut::<f32>()?, n as i32, count as i32))
}

fn spmv_jds(rig: &mut Rig<'_>) -> Result<()> {
    // Rows of 40 down to 9 entries, in a band of 1024. An odd factor shuffles the rows, as `n` is a power of two.
    let n: usize = rig.pick(4096, 1 << 20);
    let row = |i: usize| i * 40503 % n;
    let lengths = Vec::from_iter((0..n).map(|i| (40 - 32 * i / n) as i32));
    let (mut starts, mut columns) = (Vec::new(), Vec::new());
    for k in 0..40 {
        starts.push(columns.len() as i32);
        for i in 0..lengths.partition_point(|&length| length > k) {
            columns.push(((row(i) + rig.below(1024) as usize) % n) as i32);
        }
    }
    let values = rig.floats(columns.len(), -1.0, 1.0)?;
    let (columns, starts, lengths) = (
        rig.gpu.upload(&columns)?,
        rig.gpu.upload(&starts)?,
        rig.gpu.upload(&lengths)?,
    );
    let order = rig.make(n, |_, i| row(i) as i32)?;
    let x = rig.floats(n, -1.0, 1.0)?;
    compare!(
        rig,
        kernels::spmv_jds,
        [n / 256, 1, 1],
        [256, 1, 1],
        Output::new(n, Holds::F32),
        |out| [values, columns, starts, lengths, order, x, *out, n],
        (
            &values,
            &columns,
            &starts,
            &lengths,
            &order,
            &x,
            &mut out.cast_mut::<f32>()?,
            n as i32
        )
    )
}

fn lud(rig: &mut Rig<'_>) -> Result<()> {
    // The diagonal dominates, so no pivot is small.
    let (matrices, n): (usize, usize) = (rig.pick(2, 4096), 64);
    let input = rig.make(matrices * n * n, |rig, i| {
        rig.float(-1.0, 1.0) + if i / n % n == i % n { 70.0 } else { 0.0 }
    })?;
    compare!(
        rig,
        kernels::lud,
        [matrices, 1, 1],
        [64, 1, 1],
        Output::new(input.len(), Holds::F32),
        |out| [input, *out, n],
        (&input, &mut out.cast_mut::<f32>()?, n as i32)
    )
}

/// Adds pages of 8 to 15 entries, each a key with its value or child. Gives the least key and the place of each page.
fn add_level(
    rig: &mut Rig<'_>,
    pages: &mut Vec<Page>,
    mut entries: &[(i32, i32)],
    is_leaf: bool,
) -> Vec<(i32, i32)> {
    let mut added = Vec::new();
    while !entries.is_empty() {
        let (own, rest) = entries.split_at(entries.len().min(8 + rig.below(8) as usize));
        let keyed = if is_leaf { own } else { &own[1..] };
        let mut page = Page {
            count: keyed.len() as i32,
            ..Page::default()
        };
        for (slot, &(key, _)) in keyed.iter().enumerate() {
            page.keys[slot] = key;
        }
        for (slot, &(_, child)) in own.iter().enumerate() {
            page.children[slot] = child;
        }
        added.push((own[0].0, pages.len() as i32));
        pages.push(page);
        entries = rest;
    }
    added
}

fn btree(rig: &mut Rig<'_>) -> Result<()> {
    // The keys are the even numbers, so half of the queries find nothing.
    let (records, n): (usize, usize) = rig.pick((10_000, 2048), (1 << 20, 1 << 22));
    let entries = Vec::from_iter((0..records as i32).map(|i| (2 * i, i + 1)));
    let (mut pages, mut height) = (Vec::new(), 0i32);
    let mut level = add_level(rig, &mut pages, &entries, true);
    while level.len() > 1 {
        level = add_level(rig, &mut pages, &level, false);
        height += 1;
    }
    let (pages, root) = (rig.gpu.upload(&pages)?, level[0].1);
    let queries = rig.make(n, |rig, _| rig.below(2 * records) as i32)?;
    compare!(
        rig,
        kernels::btree,
        [n / 256, 1, 1],
        [256, 1, 1],
        Output::new(n, Holds::Exact),
        |out| [pages, queries, *out, n, root, height],
        (
            &pages,
            &queries,
            &mut out.cast_mut::<i32>()?,
            n as i32,
            root,
            height
        )
    )
}

fn bicg(rig: &mut Rig<'_>) -> Result<()> {
    let n: usize = rig.pick(384, 4096);
    let a = rig.floats(n * n, 0.0, 1.0)?;
    let (p, r) = (rig.floats(n, 0.0, 1.0)?, rig.floats(n, 0.0, 1.0)?);
    compare!(rig, kernels::bicg, [n / 128, 1, 1], [128, 1, 1], Output::new(2 * n, Holds::F32),
        |out| [a, p, r, *out, out.as_ptr().wrapping_add(n), n],
        { let (mut q, mut s) = out.split_at_mut(n)? }
        (&a.view_2d(n, n)?, &p, &r, &mut q.cast_mut::<f32>()?, &mut s.cast_mut::<f32>()?))
}

fn median5(rig: &mut Rig<'_>) -> Result<()> {
    let (width, height): (usize, usize) = rig.pick((64, 32), (3840, 2160));
    let image = rig.make(width * height, |rig, _| rig.below(256) as u8)?;
    compare!(
        rig,
        kernels::median5,
        [width / 32, height / 8, 1],
        [32, 8, 1],
        Output::new(width * height / 4, Holds::Exact),
        |out| [image, *out, width, height],
        (
            &image.view_2d(width, height)?,
            &mut out.cast_mut::<u8>()?.view_2d_mut(width, height)?
        )
    )
}

fn layernorm(rig: &mut Rig<'_>) -> Result<()> {
    let (rows, width, epsilon): (usize, usize, f32) = (rig.pick(64, 32768), 1024, 1e-5);
    let input = rig.floats(rows * width, -1.0, 3.0)?;
    let (gain, bias) = (rig.floats(width, 0.5, 1.5)?, rig.floats(width, -0.5, 0.5)?);
    let groups = rows / (256 / rig.gpu.properties().wave_size as usize);
    compare!(
        rig,
        kernels::layernorm,
        [groups, 1, 1],
        [256, 1, 1],
        Output::new(input.len(), Holds::F32),
        |out| [input, gain, bias, *out, width, rows, epsilon],
        (
            &input.view_2d(width, rows)?,
            &gain,
            &bias,
            &mut out.cast_mut::<f32>()?.view_2d_mut(width, rows)?,
            epsilon
        )
    )
}

fn chacha20(rig: &mut Rig<'_>) -> Result<()> {
    let n: usize = rig.pick(2048, 1 << 21);
    let (key, nonce, plain) = (rig.words(8)?, rig.words(3)?, rig.words(16 * n)?);
    compare!(
        rig,
        kernels::chacha20,
        [n / 256, 1, 1],
        [256, 1, 1],
        Output::new(16 * n, Holds::Exact),
        |out| [key, nonce, plain, *out, n],
        (&key, &nonce, &plain, out)
    )
}

fn thomas(rig: &mut Rig<'_>) -> Result<()> {
    let (n, len): (usize, usize) = (rig.pick(256, 65536), 128);
    let mut band = |low, high| rig.floats(n * len, low, high);
    let (lower, diagonal, upper, right) = (
        band(-1.0, 0.0)?,
        band(2.5, 3.5)?,
        band(-1.0, 0.0)?,
        band(-1.0, 1.0)?,
    );
    compare!(rig, kernels::thomas, [n / 128, 1, 1], [128, 1, 1], Output::new(2 * n * len, Holds::F32),
        |out| [lower, diagonal, upper, right, *out, out.as_ptr().wrapping_add(n * len), n, len],
        { let (mut x, mut ratios) = out.split_at_mut(n * len)? }
        (&lower.view_2d(n, len)?, &diagonal.view_2d(n, len)?, &upper.view_2d(n, len)?, &right.view_2d(n, len)?,
            &mut x.cast_mut::<f32>()?.view_2d_mut(n, len)?, &mut ratios.cast_mut::<f32>()?.view_2d_mut(n, len)?))
}
