//! `print!` and its kin. On the host the same names are `std`'s macros.

use core::fmt::{self, Write};
use core::mem::MaybeUninit;

pub use super::wire::Purpose;
use super::wire::{DATA_WORDS, Envelope};
use super::{ring, text};
use crate::panic::RawArguments;

crate::marker::markers! {
    /// Becomes [`__rockernel_print_text`] where the build can, else [`__rockernel_print_formatted`].
    unsafe fn print(template: *const u8, arguments: *const u8, purpose: u32);
}

/// What the macros call.
#[inline(always)]
pub fn send(purpose: Purpose, message: fmt::Arguments<'_>) {
    let RawArguments(template, arguments) = message.into();
    // SAFETY: the two words are those of `message`, which is still alive.
    unsafe { print(template, arguments, purpose as u32) }
}

/// A message on its way. The host holds its parts back until the last, so lines never interleave.
pub(crate) struct Line {
    data: MaybeUninit<[u32; DATA_WORDS]>,
    len: usize,
    follows: Option<u32>,
}

impl Line {
    #[inline(always)]
    fn new(values: &[u64]) -> Self {
        let mut line = Self {
            data: MaybeUninit::uninit(),
            len: size_of::<u64>(),
            follows: None,
        };
        // SAFETY: the buffer has room for the count, and the values are plain bytes.
        unsafe {
            line.data
                .as_mut_ptr()
                .cast::<[u32; 2]>()
                .write([values.len() as u32, 0]);
            line.push(core::slice::from_raw_parts(
                values.as_ptr().cast(),
                size_of_val(values),
            ));
        }
        line
    }

    #[inline(never)]
    fn push(&mut self, bytes: &[u8]) {
        for &byte in bytes {
            if self.len == size_of_val(&self.data) {
                self.flush(Purpose::Part);
            }
            // SAFETY: the buffer is not full.
            unsafe {
                self.data
                    .as_mut_ptr()
                    .cast::<u8>()
                    .add(self.len)
                    .write(byte)
            };
            self.len += 1;
        }
    }

    #[inline(never)]
    fn flush(&mut self, purpose: Purpose) {
        let envelope = Envelope {
            purpose,
            bytes: self.len as u32,
            follows: self.follows,
            detail: super::context().serial,
        };
        let words = self.data.as_mut_ptr().cast::<u32>();
        // SAFETY: the buffer holds `DATA_WORDS`. Of those that are sent, only the last can have
        // unwritten bytes, and they are cleared first.
        self.follows = unsafe {
            for unwritten in self.len..self.len.next_multiple_of(4) {
                words.cast::<u8>().add(unwritten).write_volatile(0);
            }
            let data = core::slice::from_raw_parts(words, self.len.div_ceil(4));
            ring::exchange(envelope, data, &mut [])
        };
        self.len = 0;
    }

    #[inline(always)]
    fn finish(&mut self, purpose: u32) {
        let stderr = purpose == Purpose::Stderr as u32;
        self.flush(if stderr {
            Purpose::Stderr
        } else {
            Purpose::Stdout
        });
    }
}

impl Write for Line {
    fn write_str(&mut self, string: &str) -> fmt::Result {
        self.push(text::bytes_of(string));
        Ok(())
    }
}

/// Prints text that the build prepared, with the `count` values for its holes.
#[unsafe(no_mangle)]
pub(crate) unsafe extern "C" fn __rockernel_print_text(
    text: *const u8,
    len: usize,
    values: *const u64,
    count: usize,
    purpose: u32,
) {
    // SAFETY: the build passes `count` values and `len` bytes.
    let (values, text) = unsafe {
        (
            core::slice::from_raw_parts(values, count),
            core::slice::from_raw_parts(text, len),
        )
    };
    let mut line = Line::new(values);
    line.push(text);
    line.finish(purpose);
}

/// Prints anything, by running its `fmt` methods.
#[unsafe(no_mangle)]
pub(crate) unsafe extern "C" fn __rockernel_print_formatted(
    template: *const u8,
    arguments: *const u8,
    purpose: u32,
) {
    let mut line = Line::new(&[]);
    // SAFETY: the words come from `send`.
    let outcome = fmt::write(&mut line, unsafe {
        RawArguments(template, arguments).get()
    });
    line.finish(purpose);
    assert!(
        outcome.is_ok(),
        "a formatting trait implementation returned an error"
    );
}

/// Prints to the host's standard output.
#[macro_export]
macro_rules! print {
    ($($message:tt)*) => {
        $crate::services::print::send($crate::services::print::Purpose::Stdout, ::core::format_args!($($message)*))
    };
}

/// Prints to the host's standard error.
#[macro_export]
macro_rules! eprint {
    ($($message:tt)*) => {
        $crate::services::print::send($crate::services::print::Purpose::Stderr, ::core::format_args!($($message)*))
    };
}

/// Prints a line to the host's standard output.
#[macro_export]
#[allow_internal_unstable(format_args_nl)]
macro_rules! println {
    () => { $crate::print!("\n") };
    ($($message:tt)*) => {
        $crate::services::print::send($crate::services::print::Purpose::Stdout, ::core::format_args_nl!($($message)*))
    };
}

/// Prints a line to the host's standard error.
#[macro_export]
#[allow_internal_unstable(format_args_nl)]
macro_rules! eprintln {
    () => { $crate::eprint!("\n") };
    ($($message:tt)*) => {
        $crate::services::print::send($crate::services::print::Purpose::Stderr, ::core::format_args_nl!($($message)*))
    };
}

/// Prints an expression and its value to the host's standard error, and evaluates to the value.
#[macro_export]
macro_rules! dbg {
    () => {
        $crate::eprintln!("[{}:{}:{}]", ::core::file!(), ::core::line!(), ::core::column!())
    };
    ($value:expr $(,)?) => {
        match $value {
            value => {
                $crate::eprintln!(
                    "[{}:{}:{}] {} = {:#?}",
                    ::core::file!(),
                    ::core::line!(),
                    ::core::column!(),
                    ::core::stringify!($value),
                    &value,
                );
                value
            }
        }
    };
    ($($value:expr),+ $(,)?) => { ($($crate::dbg!($value)),+,) };
}
