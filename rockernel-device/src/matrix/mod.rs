//! Products of 16×16 tiles on matrix cores: `f16` or `bf16` into `f32`.
//!
//! A tile is spread over the registers of a wave, so all its lanes make each call together, with the
//! same arguments. The instructions are WMMA on gfx11 and gfx12, MFMA on gfx908 and later CDNA, and
//! `mma` from sm_80. Other archs compute the same with shuffles and ordinary arithmetic.
//!
//! ```
//! use rockernel::matrix::{Accumulator, Layout::RowMajor, Left, Right};
//! use rockernel::prelude::*;
//!
//! /// One wave multiplies 16 rows by 16 columns, of any depth that is a multiple of 16.
//! fn product(depth: usize, a: &[f16], b: &[f16], c: Scatter<f32>) {
//!     let mut sum = Accumulator::zero();
//!     for k in (0..depth).step_by(16) {
//!         let left = Left::load(a, k, RowMajor(depth));
//!         let right = Right::load(b, 16 * k, RowMajor(16));
//!         sum.add_product(left, right);
//!     }
//!     sum.store(c, 0, RowMajor(16));
//! }
//! ```
#![doc(alias("wmma", "mfma", "rocWMMA", "tensor cores"))]

mod accumulator;
mod memory;
mod operand;

pub use accumulator::Accumulator;
pub use memory::{Layout, Source, Target};
pub use operand::{Element, Left, Right};

use crate::{arch, wave};

/// The number of rows and of columns in a tile.
pub const SIDE: usize = 16;

/// Whether the arch has matrix cores that this module uses. A constant in the compiled kernel.
///
/// Without them, a product written for ordinary arithmetic is faster than one in tiles.
#[inline(always)]
pub fn is_native() -> bool {
    cores() != Cores::None
}

/// The instructions, each with its own way of spreading a tile over lanes. `lower/library/matrix/` in
/// the compiler makes the same choice.
#[derive(Clone, Copy, PartialEq, Eq)]
enum Cores {
    /// Tiles are spread as for `Rdna3`.
    None,
    Rdna3,
    Rdna4,
    Cdna,
    Nvidia,
}

#[inline(always)]
fn cores() -> Cores {
    match (arch::gfx(), arch::sm()) {
        (Some(0x908 | 0x90a | 0x940..=0x950), _) => Cores::Cdna,
        (Some(0x1100..0x1200), _) => Cores::Rdna3,
        (Some(0x1200..), _) => Cores::Rdna4,
        (_, Some(80..)) => Cores::Nvidia,
        _ => Cores::None,
    }
}

/// Matrix instructions work on the registers of every lane, also of those that are elsewhere in the
/// program. Where the build can tell that all lanes are here, the test costs nothing.
#[inline(always)]
#[track_caller]
fn require_whole_wave() {
    assert!(
        wave::active() == wave::whole(),
        "a matrix operation needs every lane of the wave: keep it out of divergent code, and make \
         the workgroup a multiple of 64"
    );
}

/// Calls `body` for each index below `count`, which is 2, 4 or 8. It is no loop, so that arrays which
/// `body` indexes stay in registers whatever its size.
#[inline(always)]
fn each_of_eight(count: usize, mut body: impl FnMut(usize)) {
    body(0);
    body(1);
    if count > 2 {
        body(2);
        body(3);
        if count > 4 {
            body(4);
            body(5);
            body(6);
            body(7);
        }
    }
}
