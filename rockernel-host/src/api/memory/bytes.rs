//! Values as bytes, and back.

use crate::Bits;

pub(crate) fn bytes_of<T: Bits>(value: &T) -> &[u8] {
    // SAFETY: `Bits` have no padding.
    unsafe { std::slice::from_raw_parts(std::ptr::from_ref(value).cast(), size_of::<T>()) }
}

/// The value at the start of `bytes`, unless they are too few.
pub(crate) fn from_bytes<T: Bits>(bytes: &[u8]) -> Option<T> {
    let bytes = bytes.get(..size_of::<T>())?;
    // SAFETY: there are enough bytes, and any bytes are a `T`.
    Some(unsafe { bytes.as_ptr().cast::<T>().read_unaligned() })
}
