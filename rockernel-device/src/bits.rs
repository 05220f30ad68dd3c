//! Types that are nothing but their bits.

use crate::abi::Fingerprint;

/// A type whose values can be copied between host and GPU as plain bytes.
///
/// Integers up to 64 bits, floats and arrays of `Bits` are `Bits`. Derive it for your own structs:
///
/// ```
/// use rockernel::Bits;
///
/// #[derive(Bits, Clone, Copy)]
/// #[repr(C)]
/// struct Particle {
///     position: [f32; 3],
///     mass: f32,
/// }
/// ```
///
/// `u128` and `i128` are not `Bits`, since their alignment differs between x86-64 and AMD GPUs. Nor
/// are `bool`, `char` and enums, which have invalid bit patterns, or tuples, which have no fixed layout.
///
/// # Safety
///
/// Every bit pattern must be a valid value. The type must have no padding, no pointers and no
/// interior mutability, and the same layout on the host and on every GPU.
#[diagnostic::on_unimplemented(
    message = "`{Self}` is not plain bits, so it cannot be copied to or from a GPU",
    label = "not `Bits`",
    note = "integers up to 64 bits, floats and arrays of them are `Bits`; a struct of those \
        needs `#[derive(Bits, Clone, Copy)]` and `#[repr(C)]`",
    note = "store a `bool`, `char` or enum as an integer, and put what a `Vec` or a reference \
        points at in a `Buffer` of its own"
)]
pub unsafe trait Bits: Copy + Send + Sync + 'static {
    /// A digest of the layout, which host and GPU compute apart and compare when a kernel loads.
    #[doc(hidden)]
    const LAYOUT: Fingerprint = Fingerprint::of::<Self>("opaque");
}

macro_rules! numbers {
    ($($number:ty),*) => {$(
        // SAFETY: a primitive number of at most 64 bits, aligned to its size on every target.
        #[diagnostic::do_not_recommend]
        unsafe impl Bits for $number {
            const LAYOUT: Fingerprint = Fingerprint::of::<Self>(stringify!($number));
        }
    )*};
}

numbers!(u8, i8, u16, i16, u32, i32, u64, i64, f32, f64);
#[cfg(target_pointer_width = "64")]
numbers!(usize, isize);

// SAFETY: an array is its elements, with nothing between them.
unsafe impl<T: Bits, const N: usize> Bits for [T; N] {
    const LAYOUT: Fingerprint = Fingerprint::of::<Self>("array").and(T::LAYOUT);
}
