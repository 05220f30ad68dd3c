//! What the build puts in place of `core`'s number formatting, which takes 56,000 instructions for
//! an `f32` alone. Everything around the numbers, such as a derived `Debug`, runs as it is written.

use core::fmt::Formatter;
use core::mem::MaybeUninit;

use super::text::{self, Options};

/// Writes a number for the host to format, and returns whether that failed, as `fmt::Result` does.
#[unsafe(no_mangle)]
pub(crate) extern "C" fn __rockernel_format_number(
    low: u64,
    high: u64,
    kind: u32,
    f: &mut Formatter<'_>,
) -> bool {
    let [spec, fill] = Options::of(f).pack(kind);
    let mut buffer = MaybeUninit::<[u8; text::MAX_ENCODED_BYTES]>::uninit();
    let (start, mut len) = (buffer.as_mut_ptr().cast::<u8>(), 0);
    text::encode(&[spec, fill, low, high], |byte| {
        // SAFETY: the buffer has room for four fields.
        unsafe { start.add(len).write(byte) };
        len += 1;
    });
    // SAFETY: `len` bytes are written, and they are `ESCAPE` and ASCII.
    let encoded = unsafe { str::from_utf8_unchecked(core::slice::from_raw_parts(start, len)) };
    f.write_str(encoded).is_err()
}
