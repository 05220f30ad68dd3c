//! The types that have kernels built in.

use rockernel::Bits;

use crate::Sum;
use crate::kernels::fold::{Dot, Extreme, Locate, Plain};
use crate::kernels::order::Order;
use crate::kernels::reduce::reduce;
use crate::kernels::scan::scan;

/// An integer or a float of 32 or 64 bits, `usize` and `isize` included.
#[diagnostic::on_unimplemented(
    message = "`{Self}` is not an integer or a float of 32 or 64 bits",
    note = "to reduce or scan another type, see `instantiate!`; to sort it, `sort_by_key`"
)]
#[allow(private_bounds, reason = "sealed, with its items out of reach")]
pub trait Number: Bits + sealed::Number {}

pub(crate) mod sealed {
    use rockernel::Bits;

    use crate::kernels::fold::Found;
    use crate::kernels::order::{self, Order};
    use crate::reduce::Reducer;
    use crate::scan::Scanner;

    /// Types of one size share kernels: to compare, all of them; to add, the integers.
    pub(crate) trait Number {
        type Addend: Addend;
        type Word: Word;
        const ORDER: Order;
    }

    pub(crate) trait Addend: Bits {
        fn sum() -> Reducer<Self, Self>;
        fn dot() -> Reducer<Self, Self>;
        fn running_sum() -> Scanner<Self>;
    }

    pub(crate) trait Word: order::Word + crate::sort::Key {
        fn extreme() -> Reducer<Self, Self>;
        fn locate() -> Reducer<Self, Found>;
        fn running_extreme() -> Scanner<Self>;
    }
}

macro_rules! numbers {
    ($($number:ty: $addend:ty, $word:ty, $order:expr;)*) => {$(
        impl Number for $number {}

        impl sealed::Number for $number {
            type Addend = $addend;
            type Word = $word;
            const ORDER: Order = $order;
        }
    )*};
}

numbers! {
    u32: u32, u32, Order::UNSIGNED;
    i32: u32, u32, Order::signed::<Self>();
    f32: f32, u32, Order::float::<Self>(f32::INFINITY.to_bits() as u64);
    u64: u64, u64, Order::UNSIGNED;
    i64: u64, u64, Order::signed::<Self>();
    f64: f64, u64, Order::float::<Self>(f64::INFINITY.to_bits());
    usize: u64, u64, Order::UNSIGNED;
    isize: u64, u64, Order::signed::<Self>();
}

macro_rules! kernels {
    (addends: $($addend:ty),*; words: $($word:ty),*) => {
        $(impl sealed::Addend for $addend {
            fn sum() -> crate::reduce::Reducer<Self, Self> {
                reduce::<Plain<Sum, Self>>()
            }

            fn dot() -> crate::reduce::Reducer<Self, Self> {
                reduce::<Dot<Self>>()
            }

            fn running_sum() -> crate::scan::Scanner<Self> {
                scan::<Plain<Sum, Self>, Self>()
            }
        })*

        $(impl sealed::Word for $word {
            fn extreme() -> crate::reduce::Reducer<Self, Self> {
                reduce::<Extreme<Self>>()
            }

            fn locate() -> crate::reduce::Reducer<Self, crate::kernels::fold::Found> {
                reduce::<Locate<Self>>()
            }

            fn running_extreme() -> crate::scan::Scanner<Self> {
                scan::<Extreme<Self>, Self>()
            }
        })*
    };
}

kernels!(addends: u32, u64, f32, f64; words: u32, u64);
