//! The operations on whole words, in the forms that LLVM turns into single instructions.

use crate::Bits;

/// `u32`, `i32`, `u64` and `i64`. The trait is sealed.
#[allow(private_bounds, reason = "sealed, with its items out of reach")]
pub trait Word: Bits + Operations {}

pub(super) trait Operations: Copy {
    fn extract_field(self, offset: u32, width: u32) -> Self;
    fn insert_field(self, field: Self, offset: u32, width: u32) -> Self;
    fn funnel_shift_left(self, low: Self, shift: u32) -> Self;
    fn funnel_shift_right(self, low: Self, shift: u32) -> Self;
    fn mul_high(self, other: Self) -> Self;
    fn mul_24(self, other: Self) -> Self;
}

macro_rules! word {
    ($($word:ident: $unsigned:ident, $double:ident;)*) => {$(
        impl Word for $word {}

        impl Operations for $word {
            #[inline(always)]
            fn extract_field(self, offset: u32, width: u32) -> Self {
                let field = self.wrapping_shr(offset);
                match width {
                    0 => 0,
                    1..Self::BITS => field << (Self::BITS - width) >> (Self::BITS - width),
                    _ => field,
                }
            }

            #[inline(always)]
            fn insert_field(self, field: Self, offset: u32, width: u32) -> Self {
                let mask = (!Self::unbounded_shl(!0, width)).wrapping_shl(offset);
                self & !mask | field.wrapping_shl(offset) & mask
            }

            #[inline(always)]
            fn funnel_shift_left(self, low: Self, shift: u32) -> Self {
                match shift % Self::BITS {
                    0 => self,
                    shift => self << shift | (low as $unsigned >> (Self::BITS - shift)) as Self,
                }
            }

            #[inline(always)]
            fn funnel_shift_right(self, low: Self, shift: u32) -> Self {
                match shift % Self::BITS {
                    0 => low,
                    shift => self << (Self::BITS - shift) | (low as $unsigned >> shift) as Self,
                }
            }

            #[inline(always)]
            fn mul_high(self, other: Self) -> Self {
                (($double::from(self) * $double::from(other)) >> Self::BITS) as Self
            }

            #[inline(always)]
            fn mul_24(self, other: Self) -> Self {
                self.extract_field(0, 24).wrapping_mul(other.extract_field(0, 24))
            }
        }
    )*};
}

word! {
    u32: u32, u64;
    i32: u32, i64;
    u64: u64, u128;
    i64: u64, i128;
}
