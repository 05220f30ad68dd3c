//! The data and the launches of the sixth set.

use std::f32::consts::{PI, TAU};

use anyhow::Result;
use application_kernels::g as kernels;

use crate::applications::rig::{Case, Holds, Output, Rig, cases, compare};

pub const CASES: &[Case] = cases![
    debayer,
    binomial,
    backprojection,
    nussinov,
    hash_probe,
    cross_entropy,
    deriche,
    gicov,
    forest,
    hamming_match
];

fn debayer(rig: &mut Rig<'_>) -> Result<()> {
    let (width, height): (usize, usize) = rig.pick((192, 96), (8192, 8192));
    let raw = rig.make(width * height, |rig, _| rig.below(256) as u8)?;
    compare!(
        rig,
        kernels::debayer,
        [width / 32, height / 8, 1],
        [32, 8, 1],
        Output::new(width * height, Holds::Exact),
        |out| [raw, *out, width, height],
        (&raw, out, width as i32, height as i32)
    )
}

fn binomial(rig: &mut Rig<'_>) -> Result<()> {
    let (n, steps): (usize, i32) = (rig.pick(2, 8192), 512);
    let calls = rig.make(n, |rig, _| {
        let dt = rig.float(0.25, 2.0) / steps as f32;
        let (jump, growth) = (0.3 * dt.sqrt(), (0.02 * dt).exp());
        let chance = (growth - (-jump).exp()) / (2.0 * jump.sinh());
        kernels::Call {
            spot: rig.float(20.0, 30.0),
            strike: rig.float(15.0, 35.0),
            jump,
            up: chance / growth,
            down: (1.0 - chance) / growth,
        }
    })?;
    compare!(
        rig,
        kernels::binomial,
        [n, 1, 1],
        [256, 1, 1],
        Output::new(n, Holds::F32),
        |out| [calls, *out, steps],
        (&calls, &mut out.cast_mut::<f32>()?, steps)
    )
}

fn backprojection(rig: &mut Rig<'_>) -> Result<()> {
    let (size, angles): (usize, usize) = rig.pick((32, 90), (2048, 180));
    let bins = size;
    // Each projection is smooth and is 0 at both ends, so it does not matter which way a position rounds.
    let sinogram = rig.make(angles * bins, |_, i| {
        let (angle, bin) = (i / bins, i % bins);
        ((1 + angle % 5) as f32 * PI * bin as f32 / (bins - 1) as f32).sin()
    })?;
    let cosines = rig.make(angles, |_, a| (PI * a as f32 / angles as f32).cos())?;
    let sines = rig.make(angles, |_, a| (PI * a as f32 / angles as f32).sin())?;
    compare!(
        rig,
        kernels::backprojection,
        [size / 16, size / 16, 1],
        [16, 16, 1],
        Output::new(size * size, Holds::F32),
        |out| [sinogram, cosines, sines, *out, size, angles, bins],
        (
            &sinogram,
            &cosines,
            &sines,
            &mut out.cast_mut::<f32>()?,
            size as i32,
            angles as i32,
            bins as i32
        )
    )
}

fn nussinov(rig: &mut Rig<'_>) -> Result<()> {
    let [sequences, n, gap]: [usize; 3] = rig.pick([4, 512, 96], [192, 2048, 256]);
    let bases = rig.make(sequences * n, |rig, _| rig.below(4) as u8)?;
    let tables = rig.make(sequences * gap * n, |rig, _| rig.below(1000) as i16)?;
    compare!(
        rig,
        kernels::nussinov,
        [(n - gap).div_ceil(128), sequences, 1],
        [128, 1, 1],
        Output::new(sequences * n / 2, Holds::Exact),
        |out| [bases, tables, *out, n, gap],
        (
            &bases,
            &tables,
            &mut out.cast_mut::<i16>()?,
            n as i32,
            gap as i32
        )
    )
}

fn hash_probe(rig: &mut Rig<'_>) -> Result<()> {
    // The table is half full, and three queries in four are in it.
    let (n, bits): (usize, i32) = rig.pick((8192, 12), (1 << 24, 22));
    let capacity = 1usize << bits;
    let key = |number: u32| {
        (u64::from(number) + 1)
            .wrapping_mul(0xff51_afd7_ed55_8ccd)
            .rotate_left(29)
    };
    let mut keys = vec![0u64; capacity];
    for key in (0..capacity as u32 / 2).map(key) {
        let mut slot = (key.wrapping_mul(0x9e37_79b9_7f4a_7c15) >> (64 - bits)) as usize;
        while keys[slot] != 0 {
            slot = (slot + 1) % capacity;
        }
        keys[slot] = key;
    }
    let keys = rig.gpu.upload(&keys)?;
    let values = rig.make(capacity, |rig, _| rig.below(1 << 30) as i32)?;
    let queries = rig.make(n, |rig, _| key(rig.below(capacity * 2 / 3)))?;
    compare!(
        rig,
        kernels::hash_probe,
        [n / 256, 1, 1],
        [256, 1, 1],
        Output::new(n, Holds::Exact),
        |out| [keys, values, queries, *out, n, bits],
        (
            &keys,
            &values,
            &queries,
            &mut out.cast_mut::<i32>()?,
            n as i32,
            bits
        )
    )
}

fn cross_entropy(rig: &mut Rig<'_>) -> Result<()> {
    let (samples, classes): (usize, usize) = (rig.pick(8, 16384), 4000);
    let n = samples * classes;
    let logits = rig.floats(n, -10.0, 10.0)?;
    let labels = rig.make(samples, |rig, _| rig.below(classes))?;
    compare!(rig, kernels::cross_entropy, [samples, 1, 1], [256, 1, 1], Output::new(n + samples, Holds::F32),
        |out| [logits, labels, *out, out.as_ptr().wrapping_add(n), classes],
        { let (mut gradients, mut losses) = out.split_at_mut(n)? }
        (&logits, &labels, &mut gradients.cast_mut::<f32>()?, &mut losses.cast_mut::<f32>()?, classes))
}

fn deriche(rig: &mut Rig<'_>) -> Result<()> {
    let (width, height): (usize, usize) = rig.pick((256, 128), (32768, 1080));
    let alpha = 0.5f32;
    let fall = (-alpha).exp();
    let k = (1.0 - fall).powi(2) / (1.0 + 2.0 * alpha * fall - fall * fall);
    let a = [
        k,
        k * fall * (alpha - 1.0),
        k * fall * (alpha + 1.0),
        -k * fall * fall,
    ];
    let b = [2.0 * fall, -fall * fall];
    let image = rig.floats(width * height, 0.0, 1.0)?;
    compare!(
        rig,
        kernels::deriche,
        [width / 128, 1, 1],
        [128, 1, 1],
        Output::new(width * height, Holds::F32),
        |out| [
            image, *out, width, height, a[0], a[1], a[2], a[3], b[0], b[1]
        ],
        (
            &image.view_2d(width, height)?,
            &mut out.cast_mut::<f32>()?.view_2d_mut(width, height)?,
            a,
            b
        )
    )
}

fn gicov(rig: &mut Rig<'_>) -> Result<()> {
    let (width, height): (usize, usize) = rig.pick((32, 16), (1920, 1088));
    let [circles, points, margin]: [usize; 3] = [7, 50, 20];
    let (pitch, rows) = (width + 2 * margin, height + 2 * margin);
    let grad_x = rig.floats(pitch * rows, -1.0, 1.0)?;
    let grad_y = rig.floats(pitch * rows, -1.0, 1.0)?;
    let normal = |i: usize| {
        let angle = TAU * (i / 2 % points) as f32 / points as f32;
        [angle.cos(), angle.sin()][i % 2]
    };
    let normals = rig.make(2 * points, |_, i| normal(i))?;
    let offsets = rig.make(2 * circles * points, |_, i| {
        let radius = 8 + 2 * (i / 2 / points);
        (margin as f32 + radius as f32 * normal(i)).round() as u32
    })?;
    compare!(
        rig,
        kernels::gicov,
        [width / 16, height / 16, 1],
        [16, 16, 1],
        Output::new(width * height, Holds::F32),
        |out| [
            grad_x, grad_y, offsets, normals, *out, width, height, pitch, circles, points
        ],
        (
            &grad_x.view_2d(pitch, rows)?,
            &grad_y.view_2d(pitch, rows)?,
            &offsets,
            &normals,
            &mut out.cast_mut::<f32>()?.view_2d_mut(width, height)?
        )
    )
}

fn forest(rig: &mut Rig<'_>) -> Result<()> {
    // A leaf is 3 to 10 levels below its root.
    let [n, trees, features]: [usize; 3] = [rig.pick(256, 1 << 19), 64, 28];
    let (mut nodes, mut roots) = (Vec::new(), Vec::new());
    for _ in 0..trees {
        roots.push(nodes.len() as u32);
        let mut waiting = 1;
        for depth in 0..=10 {
            let (count, next) = (waiting, nodes.len() + waiting);
            waiting = 0;
            for _ in 0..count {
                let mut left = 0;
                if depth < 3 || (depth < 10 && rig.below(8) != 0) {
                    left = (next + waiting) as u32;
                    waiting += 2;
                }
                nodes.push(kernels::Node {
                    feature: rig.below(features),
                    value: rig.float(0.2, 0.8),
                    left,
                });
            }
        }
    }
    let (nodes, roots) = (rig.gpu.upload(&nodes)?, rig.gpu.upload(&roots)?);
    let samples = rig.floats(n * features, 0.0, 1.0)?;
    compare!(
        rig,
        kernels::forest,
        [n / 128, 1, 1],
        [128, 1, 1],
        Output::new(n, Holds::F32),
        |out| [nodes, roots, samples, *out, n, trees, features],
        (
            &nodes,
            &roots,
            &samples,
            &mut out.cast_mut::<f32>()?,
            features
        )
    )
}

fn hamming_match(rig: &mut Rig<'_>) -> Result<()> {
    let (n, m): (usize, usize) = rig.pick((256, 400), (1 << 16, 4000));
    let (queries, known) = (rig.words(8 * n)?, rig.words(8 * m)?);
    compare!(rig, kernels::hamming_match, [n / 128, 1, 1], [128, 1, 1], Output::new(2 * n, Holds::Exact),
        |out| [queries, known, *out, out.as_ptr().wrapping_add(n), m],
        { let (mut matches, mut distances) = out.split_at_mut(n)? }
        (&queries, &known, &mut matches, &mut distances))
}
