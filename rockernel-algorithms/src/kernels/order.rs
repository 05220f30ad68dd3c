//! Numbers as unsigned keys in the same order, so that one kernel compares all types of one size.

use rockernel::Bits;

/// `u32` or `u64`.
pub trait Word: Bits + Ord {
    const MAX: Self;
    /// The number of bytes, and so of passes that sort it.
    const BYTES: usize = size_of::<Self>();

    fn widen(self) -> u64;
    fn encode(self, order: Order) -> Self;
    fn decode(self, order: Order) -> Self;
    fn is_nan(self, order: Order) -> bool;
    /// The eight bits from `shift` up.
    fn digit(self, shift: u32) -> usize;
}

/// How the bits of a number become a key.
#[derive(Bits, Clone, Copy)]
#[repr(C)]
pub struct Order {
    /// The bits to invert in every number.
    flip: u64,
    /// The bits to invert in a negative one as well: a float's magnitude.
    magnitude: u64,
    /// The magnitude above which it is a NaN.
    infinity: u64,
}

impl Order {
    pub const UNSIGNED: Self = Self {
        flip: 0,
        magnitude: 0,
        infinity: 0,
    };

    pub const fn signed<T>() -> Self {
        Self {
            flip: 1 << (8 * size_of::<T>() - 1),
            ..Self::UNSIGNED
        }
    }

    /// That of `total_cmp`, for the float type whose infinity has these bits.
    pub const fn float<T>(infinity: u64) -> Self {
        let Self { flip, .. } = Self::signed::<T>();
        Self {
            flip,
            magnitude: flip - 1,
            infinity,
        }
    }

    /// Of an integer's order that is not reversed: its sign bit, or zero if it has none.
    #[inline(always)]
    pub(crate) const fn sign_bit(self) -> u64 {
        self.flip
    }

    pub const fn reversed(self) -> Self {
        Self {
            flip: !self.flip,
            ..self
        }
    }
}

macro_rules! words {
    ($($word:ty, $signed:ty;)*) => {$(
        impl Word for $word {
            const MAX: Self = <$word>::MAX;

            #[inline(always)]
            fn widen(self) -> u64 {
                self.into()
            }

            #[inline(always)]
            fn encode(self, order: Order) -> Self {
                let negative = (self as $signed >> (Self::BITS - 1)) as Self;
                self ^ (negative & order.magnitude as Self) ^ order.flip as Self
            }

            #[inline(always)]
            fn decode(self, order: Order) -> Self {
                // The magnitude leaves the sign alone, so inverting it again undoes that.
                (self ^ order.flip as Self).encode(Order { flip: 0, ..order })
            }

            #[inline(always)]
            fn is_nan(self, order: Order) -> bool {
                self & order.magnitude as Self > order.infinity as Self
            }

            #[inline(always)]
            fn digit(self, shift: u32) -> usize {
                (self >> shift) as u8 as usize
            }
        }
    )*};
}

words! {
    u32, i32;
    u64, i64;
}
