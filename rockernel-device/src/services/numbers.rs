//! What the build puts in place of `core`'s number formatting, which takes 56,000 instructions for
//! an `f32` alone. Everything around the numbers, such as a derived `Debug`, runs as it is written.

use core::fmt::Formatter;

use super::text;

/// Writes a number for the host to format, and returns whether that failed, as `fmt::Result` does.
#[unsafe(no_mangle)]
pub(crate) extern "C" fn __rockernel_format_number(
    low: u64,
    high: u64,
    kind: u32,
    f: &mut Formatter<'_>,
) -> bool {
    text::write_number(f, kind, [low, high]).is_err()
}
