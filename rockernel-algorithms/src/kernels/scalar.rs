//! The arithmetic that the products of matrices and vectors share.

use rockernel::prelude::*;

/// A type in which sums are kept.
pub(crate) trait Scalar: Float {
    const ZERO: Self;
    const ONE: Self;
}

impl Scalar for f32 {
    const ZERO: Self = 0.0;
    const ONE: Self = 1.0;
}

impl Scalar for f64 {
    const ZERO: Self = 0.0;
    const ONE: Self = 1.0;
}

/// A type in which sums of type `S` are stored.
pub trait Stored<S>: Bits {
    fn widen(self) -> S;
    fn narrow(sum: S) -> Self;
}

macro_rules! stored {
    ($($stored:ty as $sum:ty: $widen:path, $narrow:path;)*) => {$(
        impl Stored<$sum> for $stored {
            #[inline(always)]
            fn widen(self) -> $sum {
                $widen(self)
            }

            #[inline(always)]
            fn narrow(sum: $sum) -> Self {
                $narrow(sum)
            }
        }
    )*};
}

stored! {
    f32 as f32: core::convert::identity, core::convert::identity;
    f64 as f64: core::convert::identity, core::convert::identity;
    f16 as f32: f16::to_f32, f16::from_f32;
    bf16 as f32: bf16::to_f32, bf16::from_f32;
}

/// Sets `y[index]` to `alpha × sum + beta × y[index]`. If `beta` is zero, it is not read.
#[inline(always)]
pub(crate) fn blend<T: Scalar>(y: Scatter<T>, index: usize, [alpha, beta]: [T; 2], sum: T) {
    let old = if beta == T::ZERO { beta } else { y.get(index) };
    y.set(index, alpha.mul_add(sum, beta * old));
}
