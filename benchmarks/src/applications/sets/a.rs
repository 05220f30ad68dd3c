//! The data and the launches of the first eight kernels.

use anyhow::Result;
use application_kernels::a as kernels;
use kernels::{Complex, Half8, Node, Ray};
use rockernel::f16;

use crate::applications::rig::{Case, Holds, Output, Rig, cases, compare};

pub const CASES: &[Case] = cases![stencil7, lbm, lj, rmsnorm, gemv_q4, fft, bfs, bvh];

fn stencil7(rig: &mut Rig<'_>) -> Result<()> {
    let [nx, ny, nz] = rig.pick([128, 16, 8], [512, 512, 256]);
    let (input, c0, c1) = (rig.floats(nx * ny * nz, 0.0, 1.0)?, 0.4f32, 0.1f32);
    compare!(
        rig,
        kernels::stencil7,
        [nx / 64, ny / 4, nz],
        [64, 4, 1],
        Output::new(nx * ny * nz, Holds::F32),
        |out| [input, *out, nx, ny, nz, c0, c1],
        (&input, &mut out.cast_mut::<f32>()?, nx, ny, nz, c0, c1)
    )
}

fn lbm(rig: &mut Rig<'_>) -> Result<()> {
    let [nx, ny, nz] = rig.pick([128, 4, 4], [256, 128, 128]);
    let (src, omega) = (rig.floats(19 * nx * ny * nz, 0.04, 0.06)?, 1.7f32);
    compare!(
        rig,
        kernels::lbm,
        [nx / 128, ny, nz],
        [128, 1, 1],
        Output::new(src.len(), Holds::F32),
        |out| [src, *out, nx, ny, nz, omega],
        (&src, &mut out.cast_mut::<f32>()?, nx, ny, nz, omega)
    )
}

fn lj(rig: &mut Rig<'_>) -> Result<()> {
    // A shaken periodic lattice, whose lists hold 72 to 80 of the nearest sites.
    let side: usize = rig.pick(8, 96);
    let (n, cutoff2) = (side * side * side, 6.25f32);
    let site = |i: usize| [i % side, i / side % side, i / side / side];
    let steps: Vec<[usize; 3]> = (0..125).map(|i| [i % 5, i / 5 % 5, i / 25]).collect();
    let is_near = |step: &[usize; 3]| {
        (1..=6).contains(&step.iter().map(|s| s.abs_diff(2).pow(2)).sum::<usize>())
    };
    let steps: Vec<_> = steps.into_iter().filter(is_near).collect();
    let positions = rig.make(4 * n, |rig, i| {
        site(i / 4)[i % 4 % 3] as f32 * 1.1 + rig.float(-0.05, 0.05)
    })?;
    let counts = rig.make(n, |rig, _| 72 + rig.below(9))?;
    let neighbours = rig.make(80 * n, |_, i| {
        let (at, step) = (site(i % n), steps[i / n]);
        let moved = |k: usize| (at[k] + side + step[k] - 2) % side;
        ((moved(2) * side + moved(1)) * side + moved(0)) as u32
    })?;
    compare!(
        rig,
        kernels::lj,
        [n / 256, 1, 1],
        [256, 1, 1],
        Output::new(4 * n, Holds::F32),
        |out| [positions, counts, neighbours, *out, n, cutoff2],
        (
            &positions,
            &counts,
            &neighbours.view_2d(n, 80)?,
            &mut out.cast_mut::<f32>()?,
            cutoff2
        )
    )
}

fn rmsnorm(rig: &mut Rig<'_>) -> Result<()> {
    let (rows, width, epsilon) = (rig.pick(8, 16384), 512, 1e-5f32);
    // Random signs and mantissas, between 0.25 and 2 in size.
    let mut halves =
        |len: usize| rig.make(4 * len, |rig, _| (rig.word() & 0x87ff_87ff) + 0x3400_3800);
    let (input, weight) = (halves(rows * width)?, halves(width)?);
    let (input_view, weight_view) = (input.cast::<Half8>()?, weight.cast::<Half8>()?);
    compare!(
        rig,
        kernels::rmsnorm,
        [rows, 1, 1],
        [256, 1, 1],
        Output::new(input.len(), Holds::F16),
        |out| [input, weight, *out, width, epsilon],
        (
            &input_view.view_2d(width, rows)?,
            &weight_view,
            &mut out.cast_mut::<Half8>()?.view_2d_mut(width, rows)?,
            epsilon
        )
    )
}

fn gemv_q4(rig: &mut Rig<'_>) -> Result<()> {
    let (rows, blocks) = (rig.pick(64, 57344), 256);
    let (weights, x) = (rig.words(4 * rows * blocks)?, rig.words(8 * blocks)?);
    let scales = rig.make(rows * blocks, |rig, _| {
        f16::from_bits(0x1800 + rig.below(0x800) as u16)
    })?;
    let x_scales = rig.floats(2 * blocks, 0.01, 0.02)?;
    let groups = rows / (256 / rig.gpu.properties().wave_size as usize);
    compare!(
        rig,
        kernels::gemv_q4,
        [groups, 1, 1],
        [256, 1, 1],
        Output::new(rows, Holds::F32),
        |out| [weights, scales, x, x_scales, *out, rows, blocks],
        (
            &weights,
            &scales,
            &x,
            &x_scales,
            &mut out.cast_mut::<f32>()?,
            blocks
        )
    )
}

fn fft(rig: &mut Rig<'_>) -> Result<()> {
    let batch = rig.pick(8, 65536);
    let input = rig.floats(2 * 512 * batch, -1.0, 1.0)?;
    let twiddles = rig.make(256, |_, k| {
        let (im, re) = (-std::f32::consts::PI * k as f32 / 256.0).sin_cos();
        Complex { re, im }
    })?;
    compare!(
        rig,
        kernels::fft,
        [batch, 1, 1],
        [256, 1, 1],
        Output::new(input.len(), Holds::F32),
        |out| [input, twiddles, *out],
        (
            &input.cast::<Complex>()?,
            &twiddles,
            &mut out.cast_mut::<Complex>()?
        )
    )
}

fn bfs(rig: &mut Rig<'_>) -> Result<()> {
    // Degrees of 4 to 20 and random edges. A quarter of the vertices are the frontier, and half are visited.
    let (n, level): (usize, usize) = (rig.pick(4096, 1 << 22), 5);
    let frontier = rig.make(n / 4, |rig, i| 4 * i as u32 + rig.below(2))?;
    let mut total = 0;
    let starts = rig.make(n + 1, |rig, _| {
        let next = total + 4 + rig.below(17);
        std::mem::replace(&mut total, next)
    })?;
    let edges = rig.make(total as usize, |rig, _| rig.below(n))?;
    let visited = rig.make(n, |_, i| u8::from(i % 4 < 2))?;
    compare!(rig, kernels::bfs, [n / 1024, 1, 1], [256, 1, 1], Output::new(n + n / 4, Holds::Exact),
        |out| [frontier, starts, edges, visited, *out, out.as_ptr().wrapping_add(n), n / 4, level],
        { let (mut cost, mut next) = out.split_at_mut(n)? }
        (&frontier, &starts, &edges, &visited, &mut cost, &mut next.cast_mut::<u8>()?, level as u32))
}

/// Fills in node `at`, splitting at the median of the longest axis.
fn split(nodes: &mut Vec<Node>, at: usize, spheres: &mut [[f32; 4]], first: usize) {
    let low = [0, 1, 2].map(|k| spheres.iter().fold(f32::MAX, |low, s| low.min(s[k] - s[3])));
    let high = [0, 1, 2].map(|k| {
        spheres
            .iter()
            .fold(f32::MIN, |high, s| high.max(s[k] + s[3]))
    });
    nodes[at] = Node {
        low,
        first: first as u32,
        high,
        count: spheres.len() as u32,
    };
    if spheres.len() > 4 {
        let axis = (0..3)
            .max_by(|&a, &b| (high[a] - low[a]).total_cmp(&(high[b] - low[b])))
            .unwrap();
        spheres.sort_by(|a, b| a[axis].total_cmp(&b[axis]));
        let (children, half) = (nodes.len(), spheres.len() / 2);
        (nodes[at].first, nodes[at].count) = (children as u32, 0);
        nodes.extend([Node::default(); 2]);
        split(nodes, children, &mut spheres[..half], first);
        split(nodes, children + 1, &mut spheres[half..], first + half);
    }
}

fn bvh(rig: &mut Rig<'_>) -> Result<()> {
    let (count, radius, side): (usize, f32, usize) =
        rig.pick((200, 0.1, 32), (50_000, 0.012, 1024));
    let mut spheres: Vec<_> = (0..count)
        .map(|_| {
            [
                rig.float(-1.0, 1.0),
                rig.float(-1.0, 1.0),
                rig.float(0.0, 2.0),
                radius,
            ]
        })
        .collect();
    let mut nodes = vec![Node::default()];
    split(&mut nodes, 0, &mut spheres, 0);
    let (nodes, spheres, n) = (
        rig.gpu.upload(&nodes)?,
        rig.gpu.upload(spheres.as_flattened())?,
        side * side,
    );
    let rays = rig.make(n, |_, i| {
        let [x, y] = [i % side, i / side].map(|at| (at as f32 + 0.5) / side as f32 - 0.5);
        let length = (x * x + y * y + 1.0).sqrt();
        Ray {
            origin: [0.0, 0.0, -0.5],
            far: 100.0,
            direction: [x / length, y / length, 1.0 / length],
            unused: 0.0,
        }
    })?;
    compare!(
        rig,
        kernels::bvh,
        [n / 128, 1, 1],
        [128, 1, 1],
        Output::new(n, Holds::NearlyAll),
        |out| [nodes, spheres, rays, *out, n],
        (&nodes, &spheres, &rays, &mut out.cast_mut::<f32>()?)
    )
}
