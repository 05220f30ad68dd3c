//! Floats that `core::fmt` formats on the device, and a kernel that only shares a crate with that code.

use core::fmt::{self, Write};

use rockernel::prelude::*;

/// The bytes of one text. The longest is that of `f64::MAX` without an exponent.
pub const TEXT_BYTES: usize = 512;

/// How many ways [`write_number`] knows.
pub const STYLES: usize = 9;

#[derive(Debug)]
#[allow(dead_code, reason = "only `Debug` reads the fields")]
struct Sample<T> {
    place: (u8, Option<[T; 1]>),
}

pub trait Number: Bits + fmt::Debug + fmt::Display + fmt::LowerExp {}

impl Number for f32 {}
impl Number for f64 {}

/// # Errors
///
/// If the writer fails.
pub fn write_number<T: Number>(text: &mut impl Write, style: usize, x: T) -> fmt::Result {
    let place = (1, Some([x]));
    match style {
        0 => write!(text, "{x}"),
        1 => write!(text, "{x:?}"),
        2 => write!(text, "{x:e}"),
        3 => write!(text, "{x:.3}"),
        4 => write!(text, "{x:+012.4e}"),
        5 => write!(text, "{x:*^20?}"),
        6 => write!(text, "{x:.40}"),
        7 => write!(text, "{:?}", Sample { place }),
        _ => write!(text, "{:#.2?}", Some(Sample { place })),
    }
}

/// Writes into one text's part of a buffer.
struct Cursor<'a> {
    bytes: Scatter<'a, u8>,
    at: usize,
}

impl Write for Cursor<'_> {
    fn write_str(&mut self, text: &str) -> fmt::Result {
        for byte in text.bytes() {
            self.bytes.set(self.at, byte);
            self.at += 1;
        }
        Ok(())
    }
}

fn write_in_every_style<T: Number>(values: &[T], bytes: Scatter<u8>) {
    for index in grid::stride(STYLES * values.len()) {
        let at = TEXT_BYTES * index;
        write_number(
            &mut Cursor { bytes, at },
            index % STYLES,
            values[index / STYLES],
        )
        .unwrap();
    }
}

#[kernel(instances(f32, f64))]
pub fn format<T: Number>(values: &[T], bytes: Scatter<u8>) {
    write_in_every_style(values, bytes);
}

#[kernel(stack_size = 256)]
pub fn format_with_a_small_stack(values: &[f64], bytes: Scatter<u8>) {
    write_in_every_style(values, bytes);
}

#[kernel(stack_size = 8192)]
pub fn format_with_a_large_stack(values: &[f64], bytes: Scatter<u8>) {
    write_in_every_style(values, bytes);
}

/// It has 6 KiB of stack in use. Only its panic formats anything, with the code that the other kernels keep.
#[kernel]
pub fn square_root(x: &[f64], out: Disjoint<f64>) {
    for (i, out) in out {
        let copies = [x[i]; 768];
        let x = core::hint::black_box(&copies)[i];
        let place = (1, Some([x]));
        assert!(x >= 0.0, "{:?} is negative", Sample { place });
        *out = x.sqrt();
    }
}
