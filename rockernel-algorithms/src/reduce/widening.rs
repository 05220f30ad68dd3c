//! Sums of integers that do not wrap.

use std::any::type_name;

use rockernel::{Bits, Stream};

use super::{Origin, Reducer, along, only, word_of_each};
use crate::kernels::fold::Plain;
use crate::kernels::order::Order;
use crate::kernels::reduce::reduce;
use crate::kernels::widening::{Halves, LongSum, NarrowSum, WithCarry};
use crate::{Array, ArrayView, AsArray, AsStream, Error, Result};

/// An integer of at most 64 bits, for [`widening_sum`].
#[diagnostic::on_unimplemented(
    message = "`{Self}` is not an integer of at most 64 bits",
    note = "add floats with `sum`"
)]
#[allow(private_bounds, reason = "sealed, with its items out of reach")]
pub trait Integer: Bits + sealed::Integer {
    /// The type of a sum: `u64` or `i64`, and for integers of 64 bits `u128` or `i128`.
    type Wide: Copy + TryFrom<i128>;
}

mod sealed {
    pub(crate) trait Integer {
        type Unsigned: rockernel::Bits;
        const ORDER: super::Order;
        fn first_pass() -> super::Reducer<Self::Unsigned, super::Halves>;
    }
}

macro_rules! integers {
    ($($unsigned:ty, $signed:ty => $wide:ty, $signed_wide:ty, by $fold:ty, of $word:ty;)*) => {$(
        integers!($unsigned, $wide, $fold, $word, Order::UNSIGNED);
        integers!($signed, $signed_wide, $fold, $word, Order::signed::<Self>());
    )*};
    ($integer:ty, $wide:ty, $fold:ty, $word:ty, $order:expr) => {
        impl Integer for $integer {
            type Wide = $wide;
        }

        impl sealed::Integer for $integer {
            type Unsigned = $word;
            const ORDER: Order = $order;

            fn first_pass() -> Reducer<$word, Halves> {
                reduce::<$fold>()
            }
        }
    };
}

integers! {
    u8, i8 => u64, i64, by NarrowSum<u8>, of u8;
    u16, i16 => u64, i64, by NarrowSum<u16>, of u16;
    u32, i32 => u64, i64, by NarrowSum<u32>, of u32;
    u64, i64 => u128, i128, by LongSum, of u64;
    usize, isize => u128, i128, by LongSum, of u64;
}

fn sums<T: Integer>(
    stream: &Stream,
    input: ArrayView<'_, T>,
    axis: Option<usize>,
) -> Result<Array<Halves>> {
    along(
        stream,
        input,
        axis,
        Origin::BuiltIn,
        |reduction, input, output| {
            let kernels = (T::first_pass(), reduce::<Plain<WithCarry, Halves>>());
            reduction.passes(kernels, T::ORDER, [input.cast()?; 2], output)
        },
    )
}

/// The exact sum of integers, in a wider type. It waits for the result.
///
/// ```
/// use rockernel_algorithms::{sum, widening_sum};
///
/// let gpu = rockernel::Device::auto()?;
/// let sizes = gpu.upload(&[3_000_000_000u32; 2])?;
/// assert_eq!(widening_sum(&gpu, &sizes)?, 6_000_000_000u64);
/// assert_eq!(sum(&gpu, &sizes)?, 1_705_032_704); // This one wraps.
/// # Ok::<(), rockernel_algorithms::Error>(())
/// ```
///
/// # Errors
///
/// If the sum does not fit even that type, which takes more than 2^32 elements. Else as
/// [`reduce`](crate::reduce()).
#[doc(alias("sum_wide", "checked_sum", "exact_sum"))]
pub fn widening_sum<T: Integer>(on: &impl AsStream, input: &impl AsArray<T>) -> Result<T::Wide> {
    let stream = on.to_stream()?;
    let [low, high] = only(&stream, sums(&stream, input.as_array(), None)?)?;
    let sum = i128::from(high.cast_signed()) << 64 | i128::from(low);
    sum.try_into().map_err(|_| {
        let what = format_args!("the sum {sum} does not fit a `{}`", type_name::<T::Wide>());
        Error::invalid_value(what, IN_PARTS)
    })
}

/// As [`widening_sum`], along an axis, as [`reduce_axis`](crate::reduce_axis) goes. It takes integers of at
/// most 32 bits, since no buffer holds sums of 128.
///
/// # Errors
///
/// If there is no such axis, or it is so long that a sum might not fit: for 32 bits, over 2^32 elements.
pub fn widening_sum_axis<T: Integer<Wide: Bits>>(
    on: &impl AsStream,
    input: &impl AsArray<T>,
    axis: usize,
) -> Result<Array<T::Wide>> {
    let stream = on.to_stream()?;
    let input = input.as_array();
    let len = input.layout.size(axis)?;
    if len > 1 << (64 - 8 * size_of::<T>()) {
        let what = format_args!("a sum of {len} `{}` may not fit 64 bits", type_name::<T>());
        return Err(Error::invalid_value(what, IN_PARTS));
    }
    word_of_each(&stream, &sums(&stream, input, Some(axis))?, 0)
}

const IN_PARTS: &str = "add the elements in parts of at most 2^32";
