//! Integer instructions beyond those of `core`: bit fields, byte permutes, funnel shifts, wide
//! products and packed dot products.
//!
//! `core` has the rest under its own names, each one instruction: `count_ones`, `leading_zeros`,
//! `trailing_zeros`, `reverse_bits`, `rotate_left`, `swap_bytes`, `abs_diff` and `midpoint`.
//! Everything here works on the host too, and no argument panics. Of two words that make a double word, the low
//! one is passed first, as in HIP.

mod packed;
mod word;

#[cfg(target_arch = "amdgpu")]
pub(crate) use packed::has_dot_products;
pub use packed::{
    dot_i8x4, dot_packed_i8, dot_packed_u8, dot_u8x4, permute_bytes, sum_abs_diff_u8x4,
};
pub use word::Word;

/// The `width` bits of `value` that start at bit `offset`, sign-extended if the type is signed.
///
/// `offset` is taken modulo the size of the type, and the field ends at the top bit at the latest.
///
/// ```
/// use rockernel::integer::extract_field;
///
/// assert_eq!(extract_field(0xabcd_u32, 4, 8), 0xbc);
/// assert_eq!(extract_field(0x00f0_i32, 4, 4), -1);
/// ```
#[doc(alias("bfe", "__bitextract_u32", "__bitextract_u64"))]
#[inline(always)]
pub fn extract_field<T: Word>(value: T, offset: u32, width: u32) -> T {
    value.extract_field(offset, width)
}

/// `base`, with the `width` bits that start at bit `offset` replaced by the low bits of `field`.
///
/// `offset` and `width` are as for [`extract_field`].
///
/// ```
/// assert_eq!(rockernel::integer::insert_field(0xabcd_u32, 0x12, 4, 8), 0xa12d);
/// ```
#[doc(alias("bfi", "__bitinsert_u32", "__bitinsert_u64"))]
#[inline(always)]
pub fn insert_field<T: Word>(base: T, field: T, offset: u32, width: u32) -> T {
    base.insert_field(field, offset, width)
}

/// The high word of the double word `high:low` after a shift left, by `shift` modulo a word's size.
///
/// ```
/// assert_eq!(rockernel::integer::funnel_shift_left(0xa000_0000_u32, 0x1, 4), 0x1a);
/// ```
#[doc(alias = "__funnelshift_l")]
#[inline(always)]
pub fn funnel_shift_left<T: Word>(low: T, high: T, shift: u32) -> T {
    high.funnel_shift_left(low, shift)
}

/// The low word of the double word `high:low` after a shift right, by `shift` modulo a word's size.
///
/// ```
/// assert_eq!(rockernel::integer::funnel_shift_right(0x10_u32, 0xa, 4), 0xa000_0001);
/// ```
#[doc(alias("__funnelshift_r", "alignbit"))]
#[inline(always)]
pub fn funnel_shift_right<T: Word>(low: T, high: T, shift: u32) -> T {
    high.funnel_shift_right(low, shift)
}

/// The high half of the full product.
///
/// ```
/// assert_eq!(rockernel::integer::mul_high(u32::MAX, 6), 5);
/// ```
#[doc(alias("mul_hi", "__mulhi", "__umulhi", "__mul64hi", "__umul64hi"))]
#[inline(always)]
pub fn mul_high<T: Word>(a: T, b: T) -> T {
    a.mul_high(b)
}

/// The wrapping product of the low 24 bits of each, sign-extended if the type is signed. On AMD
/// the 32-bit form runs at four times the rate of a full multiplication.
///
/// ```
/// assert_eq!(rockernel::integer::mul_24(0x0100_0003_u32, 5), 15);
/// ```
#[doc(alias("__mul24", "__umul24"))]
#[inline(always)]
pub fn mul_24<T: Word>(a: T, b: T) -> T {
    a.mul_24(b)
}
