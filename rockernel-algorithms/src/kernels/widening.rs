//! Sums of integers in 128 bits, which no array can overflow.
//!
//! Signed and unsigned types of one size share a kernel, whose [`Order`] says which bit is the sign.

use core::marker::PhantomData;

use rockernel::Bits;

use super::fold::Fold;
use super::order::Order;
use crate::Operator;

/// The low and the high half of a sum, in two's complement.
pub type Halves = [u64; 2];

/// Adds in 128 bits.
pub struct WithCarry;

impl Operator<Halves> for WithCarry {
    const IDENTITY: Halves = [0; 2];
    const COMMUTATIVE: bool = true;

    #[inline(always)]
    fn combine(left: Halves, right: Halves) -> Halves {
        let (low, carry) = left[0].overflowing_add(right[0]);
        let high = left[1].wrapping_add(right[1]);
        [low, high.wrapping_add(carry.into())]
    }
}

/// Adds only the low halves, which takes half the instructions.
pub struct LowHalves;

impl Operator<Halves> for LowHalves {
    const IDENTITY: Halves = [0; 2];
    const COMMUTATIVE: bool = true;

    #[inline(always)]
    fn combine(left: Halves, right: Halves) -> Halves {
        [left[0].wrapping_add(right[0]), 0]
    }
}

/// The first pass over integers of at most 32 bits. A part has far fewer than 2^31 elements, so its sum
/// fits an `i64`.
pub struct NarrowSum<U>(PhantomData<U>);

impl<U: Bits + Into<u64>> Fold for NarrowSum<U> {
    type Element = U;
    type State = Halves;
    type Operator = LowHalves;

    #[inline(always)]
    fn lift([bits, _]: [U; 2], _: usize, order: Order) -> Halves {
        let sign = order.sign_bit();
        [(bits.into() ^ sign).wrapping_sub(sign), 0]
    }

    #[inline(always)]
    fn finish([low, _]: Halves, _: Order) -> Halves {
        [low, (low.cast_signed() >> 63).cast_unsigned()]
    }
}

/// The first pass over integers of 64 bits.
pub struct LongSum;

impl Fold for LongSum {
    type Element = u64;
    type State = Halves;
    type Operator = WithCarry;

    #[inline(always)]
    fn lift([bits, _]: [u64; 2], _: usize, order: Order) -> Halves {
        let sign = bits & order.sign_bit();
        [bits, (sign.cast_signed() >> 63).cast_unsigned()]
    }
}
