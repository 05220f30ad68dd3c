//! The data and the launches of three solvers, each spelt in several ways.

use anyhow::Result;
use application_kernels::spellings as kernels;

use crate::applications::rig::{Case, Holds, Output, Rig, compare};

const BLOCK: [u32; 3] = [16, 2, 2];

/// The cells on each axis, how many there are in all, and the grid that covers them.
fn lattice(rig: &Rig<'_>) -> ([u32; 3], usize, [usize; 3]) {
    let sides: [u32; 3] = rig.pick([32, 8, 8], [256, 256, 128]);
    let grid = [0, 1, 2].map(|axis| (sides[axis] / BLOCK[axis]) as usize);
    (sides, sides.iter().product::<u32>() as usize, grid)
}

macro_rules! lbm {
    ($mode:literal) => {
        |rig| {
            let ([nx, ny, nz], cells, grid) = lattice(rig);
            let (omega, lid) = (1.7f32, 0.05f32);
            // The floor is a wall, and the top is the lid.
            let plane = (nx * ny) as usize;
            let flags = rig.make(cells, |_, i| match i {
                _ if i < plane => kernels::WALL,
                _ if i >= cells - plane => kernels::LID,
                _ => kernels::FLUID,
            })?;
            let src = rig.floats(kernels::Q * cells, 0.04, 0.06)?;
            compare!(
                rig,
                kernels::lbm::<$mode>,
                grid,
                BLOCK,
                Output::new(src.len(), Holds::F32),
                |out| [nx, ny, nz, omega, lid, flags, src, *out],
                (
                    nx,
                    ny,
                    nz,
                    omega,
                    lid,
                    &flags,
                    &src,
                    &mut out.cast_mut::<f32>()?
                )
            )
        }
    };
}

macro_rules! periodic {
    ($mode:literal) => {
        |rig| {
            let ([nx, ny, nz], cells, grid) = lattice(rig);
            let u = rig.floats(cells, 0.0, 1.0)?;
            compare!(
                rig,
                kernels::periodic::<$mode>,
                grid,
                BLOCK,
                Output::new(cells, Holds::F32),
                |out| [nx, ny, nz, u, *out],
                (nx, ny, nz, &u, &mut out.cast_mut::<f32>()?)
            )
        }
    };
}

macro_rules! jacobi {
    ($mode:literal) => {
        |rig| {
            let ([nx, ny, nz], cells, grid) = lattice(rig);
            let u = rig.floats(cells, 0.0, 1.0)?;
            let no_bias = rig.floats(0, 0.0, 1.0)?;
            compare!(
                rig,
                kernels::jacobi::<$mode>,
                grid,
                BLOCK,
                Output::new(cells, Holds::F32),
                |out| [nx, ny, nz, u, *out],
                (nx, ny, nz, false, &no_bias, &u, &mut out.cast_mut::<f32>()?)
            )
        }
    };
}

fn jacobi_i32(rig: &mut Rig<'_>) -> Result<()> {
    let (sides, cells, grid) = lattice(rig);
    let [nx, ny, nz] = sides.map(u32::cast_signed);
    let u = rig.floats(cells, 0.0, 1.0)?;
    compare!(
        rig,
        kernels::jacobi_i32,
        grid,
        BLOCK,
        Output::new(cells, Holds::F32),
        |out| [nx, ny, nz, u, *out],
        (nx, ny, nz, &u, &mut out.cast_mut::<f32>()?)
    )
}

#[rustfmt::skip]
pub const CASES: &[Case] = &[
    Case::with_twin("lbm_select", "lbm", lbm!(0)),
    Case::with_twin("lbm_ghost", "lbm_ghost", lbm!(1)),
    Case::with_twin("lbm_select_min", "lbm", lbm!(2)),
    Case::with_twin("periodic_modulo", "modulo", periodic!(0)),
    Case::with_twin("periodic_equal", "selected", periodic!(1)),
    Case::with_twin("periodic_less", "selected", periodic!(2)),
    Case::with_twin("periodic_clamp", "clamped", periodic!(3)),
    Case::with_twin("periodic_modulo_u32", "modulo", periodic!(4)),
    Case::with_twin("jacobi", "jacobi", jacobi!(0)),
    Case::with_twin("jacobi_assert", "jacobi", jacobi!(1)),
    Case::with_twin("jacobi_println", "jacobi", jacobi!(2)),
    Case::with_twin("jacobi_bias", "jacobi", jacobi!(3)),
    Case::with_twin("jacobi_i32", "jacobi", jacobi_i32),
];
