//! Sums, minima and maxima of numbers, for which GPUs have shorter ways than for any operation.

use core::ops::{Add, Sub};

use super::{active, fold, nvidia, words};
use crate::{Bits, arch};

/// A primitive integer of at most 64 bits, `f32` or `f64`. The trait is sealed.
#[diagnostic::on_unimplemented(
    message = "`{Self}` is not a primitive integer, `f32` or `f64`",
    note = "`wave::reduce` and the scans take any `Bits` type, with the operation as a closure"
)]
#[allow(private_bounds, reason = "sealed, with its items out of reach")]
pub trait Number: Bits + Arithmetic {}

/// One instruction that reduces a word over some lanes, which must be those that take part.
type Instruction = fn(u64, u32) -> u32;

/// Private, since a bound of `Number` would give any safe code the items of a public supertrait.
trait Arithmetic: Sized {
    const ZERO: Self;
    /// Whether subtraction undoes addition, and adding zero bits changes nothing.
    const EXACT: bool;
    /// NVIDIA's sum, minimum and maximum, for the types that have them.
    const INSTRUCTIONS: Option<[Instruction; 3]>;

    fn plus(self, other: Self) -> Self;
    fn minus(self, other: Self) -> Self;
    fn smaller(self, other: Self) -> Self;
    fn larger(self, other: Self) -> Self;
}

macro_rules! numbers {
    ($($number:ty),*: exact = $exact:literal, $add:ident, $sub:ident, $instructions:expr) => {$(
        impl Number for $number {}

        impl Arithmetic for $number {
            const ZERO: Self = 0 as $number;
            const EXACT: bool = $exact;
            const INSTRUCTIONS: Option<[Instruction; 3]> = $instructions;

            #[inline(always)]
            fn plus(self, other: Self) -> Self {
                self.$add(other)
            }

            #[inline(always)]
            fn minus(self, other: Self) -> Self {
                self.$sub(other)
            }

            #[inline(always)]
            fn smaller(self, other: Self) -> Self {
                self.min(other)
            }

            #[inline(always)]
            fn larger(self, other: Self) -> Self {
                self.max(other)
            }
        }
    )*};
}

numbers!(f32, f64: exact = false, add, sub, None);
numbers!(u8, i8, u16, i16, u64, i64: exact = true, wrapping_add, wrapping_sub, None);
#[cfg(target_pointer_width = "64")]
numbers!(usize, isize: exact = true, wrapping_add, wrapping_sub, None);
numbers!(u32: exact = true, wrapping_add, wrapping_sub, Some([nvidia::sum, nvidia::min_u32, nvidia::max_u32]));
numbers!(i32: exact = true, wrapping_add, wrapping_sub, Some([nvidia::sum, nvidia::min_i32, nvidia::max_i32]));

/// Reduces with the instruction of this index if there is one, and else with `op`.
#[inline(always)]
fn reduce<T: Number>(value: T, instruction: usize, op: impl Fn(T, T) -> T) -> T {
    let lanes = active();
    match T::INSTRUCTIONS {
        Some(all) if arch::sm() >= Some(80) => {
            words::map(value, |word| all[instruction](lanes, word))
        }
        _ => fold::reduce_among(lanes, value, true, op),
    }
}

/// The sum over the lanes that take part. Integers wrap.
///
/// ```
/// use rockernel::prelude::*;
///
/// fn add_up(mine: f32, total: &Atomic<f32>) {
///     let sum = wave::sum(mine);
///     if wave::is_first() {
///         total.fetch_add(sum);
///     }
/// }
/// ```
#[doc(alias = "__reduce_add_sync")]
#[inline(always)]
pub fn sum<T: Number>(value: T) -> T {
    reduce(value, 0, T::plus)
}

/// The smallest value of the lanes that take part, ignoring NaNs.
#[doc(alias = "__reduce_min_sync")]
#[inline(always)]
pub fn min<T: Number>(value: T) -> T {
    reduce(value, 1, T::smaller)
}

/// The largest value of the lanes that take part, ignoring NaNs.
#[doc(alias = "__reduce_max_sync")]
#[inline(always)]
pub fn max<T: Number>(value: T) -> T {
    reduce(value, 2, T::larger)
}

/// The sum over the lanes that take part, up to and including this one. Integers wrap.
#[inline(always)]
pub fn inclusive_sum<T: Number>(value: T) -> T {
    fold::scan(value, T::EXACT, T::plus)
}

/// The sum over the lanes that take part below this one. Integers wrap.
#[inline(always)]
pub fn exclusive_sum<T: Number>(value: T) -> T {
    let inclusive = inclusive_sum(value);
    if T::EXACT {
        inclusive.minus(value)
    } else {
        fold::from_previous_lane(inclusive).unwrap_or(T::ZERO)
    }
}
