//! The data and the launches of the seventh set.

use anyhow::Result;
use application_kernels::h as kernels;

use crate::applications::rig::{Case, Holds, Output, Rig, cases, compare};

pub const CASES: &[Case] = cases![
    doitgen,
    particle_filter,
    bucket_count,
    dwt53,
    nqueens,
    trie_match,
    hodgkin_huxley,
    rotary,
    nms,
    chi_square
];

fn doitgen(rig: &mut Rig<'_>) -> Result<()> {
    let [nr, nq, n]: [usize; 3] = rig.pick([4, 4, 128], [256, 256, 128]);
    let mut doubles = |len| rig.make(len, |rig, _| f64::from(rig.float(-1.0, 1.0)));
    let (a, c4) = (doubles(nr * nq * n)?, doubles(n * n)?);
    compare!(
        rig,
        kernels::doitgen,
        [nq, nr, 1],
        [128, 1, 1],
        Output::new(2 * a.len(), Holds::F64),
        |out| [a, c4, *out, nq, n],
        (&a, &c4, &mut out.cast_mut::<f64>()?, nq as i32, n as i32)
    )
}

fn particle_filter(rig: &mut Rig<'_>) -> Result<()> {
    let (n, side): (usize, usize) = (rig.pick(2048, 1 << 21), 256);
    let square = (-4..=4i32).flat_map(|y| (-4..=4i32).map(move |x| [x, y]));
    let disc = Vec::from_iter(square.filter(|[x, y]| x * x + y * y < 25));
    let (count, offsets) = (disc.len(), rig.gpu.upload(disc.as_flattened())?);
    let (xs, ys) = (
        rig.floats(n, 0.0, side as f32)?,
        rig.floats(n, 0.0, side as f32)?,
    );
    let weights = rig.floats(n, 0.5, 1.5)?;
    // The pixels are about halfway between object and background, so no weight vanishes or overflows.
    let frame = rig.make(side * side, |rig, _| 156 + rig.below(17) as u8)?;
    compare!(
        rig,
        kernels::particle_filter,
        [n / 256, 1, 1],
        [256, 1, 1],
        Output::new(n, Holds::F32),
        |out| [xs, ys, weights, offsets, frame, *out, n, count, side, side],
        (
            &xs,
            &ys,
            &weights,
            &offsets,
            &frame,
            &mut out.cast_mut::<f32>()?,
            n as i32,
            count as i32,
            side as i32,
            side as i32
        )
    )
}

fn bucket_count(rig: &mut Rig<'_>) -> Result<()> {
    let blocks: usize = rig.pick(4, 10240);
    let n = blocks * 4096;
    let keys = rig.floats(n, 0.0, 1024.0)?;
    let pivots = rig.make(1024, |rig, bucket| bucket as f32 - rig.float(0.0, 0.9))?;
    compare!(rig, kernels::bucket_count, [blocks, 1, 1], [256, 1, 1], Output::new(n + blocks * 1024, Holds::Exact),
        |out| [keys, pivots, *out, out.as_ptr().wrapping_add(n), n],
        { let (mut buckets, mut counts) = out.split_at_mut(n)? }
        (&keys, &pivots, &mut buckets.cast_mut::<i32>()?, &mut counts, n as i32))
}

fn dwt53(rig: &mut Rig<'_>) -> Result<()> {
    let (width, height): (usize, usize) = rig.pick((1536, 16), (8192, 7168));
    let image = rig.make(width * height, |rig, _| rig.below(256) as i32 - 128)?;
    compare!(
        rig,
        kernels::dwt53,
        [width / 512, height, 1],
        [256, 1, 1],
        Output::new(image.len(), Holds::Exact),
        |out| [image, *out, width],
        (&image, &mut out.cast_mut::<i32>()?, width as i32)
    )
}

fn nqueens(rig: &mut Rig<'_>) -> Result<()> {
    let (size, placed): (usize, usize) = rig.pick((10, 4), (15, 6));
    let mut boards = vec![[0u32; 3]];
    for _ in 0..placed {
        boards = Vec::from_iter(boards.into_iter().flat_map(|[columns, left, right]| {
            (0..size)
                .map(|column| 1u32 << column)
                .filter(move |queen| queen & (columns | left | right) == 0)
                .map(move |queen| [columns | queen, (left | queen) << 1, (right | queen) >> 1])
        }));
    }
    // The second half mirrors the first.
    let n = boards.len() / 2;
    let boards = rig.make(3 * n, |_, i| boards[i % n][i / n])?;
    compare!(
        rig,
        kernels::nqueens,
        [n.div_ceil(128), 1, 1],
        [128, 1, 1],
        Output::new(n, Holds::Exact),
        |out| [boards, *out, n, size],
        (&boards, out, n as i32, size as i32)
    )
}

fn trie_match(rig: &mut Rig<'_>) -> Result<()> {
    let [bases, n, read_len]: [usize; 3] =
        rig.pick([1024, 200 * 36, 36], [1 << 16, 200_000 * 36, 36]);
    let reference = Vec::from_iter((0..bases).map(|_| rig.below(4) as u8));
    let mut children = vec![[0u32; 4]];
    for window in reference.windows(24) {
        let mut node = 0;
        for base in window.iter().copied().map(usize::from) {
            if children[node][base] == 0 {
                children[node][base] = children.len() as u32;
                children.push([0; 4]);
            }
            node = children[node][base] as usize;
        }
    }
    let children = rig.gpu.upload(children.as_flattened())?;
    // A read is a piece of the reference, in which one base in 16 is drawn again.
    let mut start = 0;
    let reads = rig.make(n, |rig, i| {
        if i % read_len == 0 {
            start = rig.below(bases - read_len) as usize;
        }
        match rig.below(16) {
            0 => rig.below(4) as u8,
            _ => reference[start + i % read_len],
        }
    })?;
    compare!(
        rig,
        kernels::trie_match,
        [n.div_ceil(256), 1, 1],
        [256, 1, 1],
        Output::new(n, Holds::Exact),
        |out| [children, reads, *out, n, read_len],
        (&children, &reads, out, read_len)
    )
}

fn hodgkin_huxley(rig: &mut Rig<'_>) -> Result<()> {
    let (n, steps, dt): (usize, usize, f32) = (rig.pick(256, 1 << 20), 32, 0.01);
    // The cells stay near rest, since a spike would magnify the two sides' rounding.
    let ranges = [(-75.0, -62.0), (0.03, 0.08), (0.5, 0.6), (0.3, 0.35)];
    let cells = rig.make(4 * n, |rig, i| rig.float(ranges[i % 4].0, ranges[i % 4].1))?;
    let currents = rig.floats(n, 0.0, 5.0)?;
    compare!(
        rig,
        kernels::hodgkin_huxley,
        [n / 128, 1, 1],
        [128, 1, 1],
        Output::new(4 * n, Holds::F32),
        |out| [cells, currents, *out, n, steps, dt],
        (&cells, &currents, &mut out.cast_mut::<f32>()?, steps, dt)
    )
}

fn rotary(rig: &mut Rig<'_>) -> Result<()> {
    let [tokens, heads, pairs, context]: [usize; 4] =
        [rig.pick(12, 14336), 32, 64, rig.pick(64, 4096)];
    let n = tokens * heads * pairs;
    let features = rig.floats(2 * n, -1.0, 1.0)?;
    let positions = rig.make(tokens, |rig, _| rig.below(context))?;
    let turns = rig.make(2 * context * pairs, |_, i| {
        let (position, pair) = (i / 2 / pairs, i / 2 % pairs);
        let angle = position as f32 * 1e4f32.powf(-(pair as f32) / pairs as f32);
        [angle.cos(), angle.sin()][i % 2]
    })?;
    compare!(
        rig,
        kernels::rotary,
        [n / 256, 1, 1],
        [256, 1, 1],
        Output::new(2 * n, Holds::F32),
        |out| [features, positions, turns, *out, n, heads, pairs],
        (
            &features,
            &positions,
            &turns,
            &mut out.cast_mut::<f32>()?,
            heads,
            pairs
        )
    )
}

fn nms(rig: &mut Rig<'_>) -> Result<()> {
    let (n, threshold): (usize, f32) = (rig.pick(500, 24000), 0.5);
    let tiles = n.div_ceil(64);
    // The corners are whole pixels, so the areas are exact and both sides set the same bits.
    let boxes = Vec::from_iter((0..n).map(|_| {
        let [x, y, width, height] = [400, 400, 200, 200].map(|end| rig.below(end) as f32);
        [x, y, x + width + 32.0, y + height + 32.0]
    }));
    let boxes = rig.gpu.upload(boxes.as_flattened())?;
    compare!(
        rig,
        kernels::nms,
        [tiles, tiles, 1],
        [64, 1, 1],
        Output::new(2 * n * tiles, Holds::Exact),
        |out| [boxes, *out, n, threshold],
        (&boxes, &mut out.cast_mut::<u64>()?, threshold)
    )
}

fn chi_square(rig: &mut Rig<'_>) -> Result<()> {
    let [n, cases, controls]: [usize; 3] = [rig.pick(256, 1 << 19), 200, 300];
    // A genotype is the sum of two random alleles, and a word gives four.
    let genotypes = Vec::from_iter((0..n * (cases + controls) / 4).map(|_| {
        let alleles = rig.word();
        ((alleles & 0x0101_0101) + (alleles >> 4 & 0x0101_0101)).to_le_bytes()
    }));
    let genotypes = rig.gpu.upload(genotypes.as_flattened())?;
    compare!(
        rig,
        kernels::chi_square,
        [n / 256, 1, 1],
        [256, 1, 1],
        Output::new(n, Holds::F32),
        |out| [genotypes, *out, n, cases, controls],
        (&genotypes, &mut out.cast_mut::<f32>()?, cases, controls)
    )
}
