//! The operators of reductions and scans.

use rockernel::Bits;

/// A way to combine two values, for [`reduce`](crate::reduce()) and the scans.
///
/// Implement it in a kernel crate, and build its kernels there with [`instantiate!`](crate::instantiate).
#[doc(alias = "monoid")]
pub trait Operator<T: Bits> {
    /// The value that changes nothing that it is combined with.
    const IDENTITY: T;

    /// Whether the two operands can be swapped, which makes a reduction a little faster.
    const COMMUTATIVE: bool = false;

    /// Combines a value with one that comes after it. It must be associative.
    fn combine(left: T, right: T) -> T;
}

/// Addition. Integers wrap, in every profile. The sum of no floats is `-0.0`, as in `std`.
///
/// Floats are added in an order that depends only on the shape and the kind of GPU, so the same input
/// always gives the same bits.
#[derive(Clone, Copy, Debug, Default)]
pub struct Sum;

/// The smaller value. NaNs are ignored, and `-0.0` is below `0.0`.
///
/// With nothing to choose from, the result is the largest integer, or a NaN.
#[derive(Clone, Copy, Debug, Default)]
pub struct Min;

/// The larger value. NaNs are ignored, and `0.0` is above `-0.0`.
///
/// With nothing to choose from, the result is the smallest integer, or a NaN.
#[derive(Clone, Copy, Debug, Default)]
pub struct Max;

macro_rules! sums {
    ($($number:ty),*: $zero:literal, |$left:ident, $right:ident| $sum:expr) => {$(
        impl Operator<$number> for Sum {
            const IDENTITY: $number = $zero;
            const COMMUTATIVE: bool = true;

            #[inline(always)]
            fn combine($left: $number, $right: $number) -> $number {
                $sum
            }
        }
    )*};
}

sums!(u32, i32, u64, i64, usize, isize: 0, |left, right| left.wrapping_add(right));
sums!(f32, f64: -0.0, |left, right| left + right);
