//! Types and operators of a user's own.

use rockernel::prelude::*;
use rockernel_algorithms::{Operator, Sum};

/// The function `x * scale + shift`, modulo 2^32.
#[derive(Bits, Clone, Copy, Debug)]
#[repr(C)]
pub struct Affine {
    pub scale: u32,
    pub shift: u32,
}

/// Composition, which is exact and does not commute.
#[derive(Clone, Copy, Debug)]
pub struct Then;

impl Operator<Affine> for Then {
    const IDENTITY: Affine = Affine { scale: 1, shift: 0 };

    fn combine(first: Affine, second: Affine) -> Affine {
        Affine {
            scale: first.scale.wrapping_mul(second.scale),
            shift: first
                .shift
                .wrapping_mul(second.scale)
                .wrapping_add(second.shift),
        }
    }
}

/// Three bytes, which fill no word.
#[derive(Bits, Clone, Copy, Debug)]
#[repr(C)]
pub struct Rgb(pub [u8; 3]);

impl Operator<Rgb> for Sum {
    const IDENTITY: Rgb = Rgb([0; 3]);
    const COMMUTATIVE: bool = true;

    fn combine(left: Rgb, right: Rgb) -> Rgb {
        Rgb([0, 1, 2].map(|channel| left.0[channel].wrapping_add(right.0[channel])))
    }
}

/// Addition that panics on overflow.
#[derive(Clone, Copy, Debug)]
pub struct Checked;

impl Operator<[u64; 3]> for Checked {
    const IDENTITY: [u64; 3] = [0; 3];

    fn combine(left: [u64; 3], right: [u64; 3]) -> [u64; 3] {
        [left[0].checked_add(right[0]).expect("the sum fits"), 0, 0]
    }
}

rockernel_algorithms::instantiate! {
    Reduce<Affine> for Then;
    Scan<Affine> for Then;
    Reduce<Rgb> for Sum;
    Scan<Rgb> for Sum;
    Reduce<[u64; 3]> for Checked;
    Scan<[u64; 3]> for Checked;
}
