//! Reads `core::fmt`'s messages at build time, and keeps small the formatting code that remains.
//!
//! - [`numbers`] replaces `core`'s number formatting with a note for the host.
//! - [`message`] works out what a `fmt::Arguments` will print, from its [`template`].
//! - [`size`] compiles what is left for size.

pub(crate) mod message;
pub(crate) mod numbers;
pub(crate) mod size;
mod template;

use rockernel_device::talk::text::Style;

use crate::analysis::reach::demangle;
use crate::llvm::Value;

/// The three parts of a name `<TYPE as core::fmt::TRAIT>::METHOD`.
fn split(name: &str) -> Option<[&str; 3]> {
    let (head, method) = name.strip_prefix('<')?.rsplit_once(">::")?;
    let (ty, of) = head.rsplit_once(" as core::fmt::")?;
    // Linking numbers the copies of a function.
    Some([ty, of, method.split('.').next()?])
}

/// The type that a `fmt` method formats, and how.
fn formatter(function: Value<'_>) -> Option<(String, Style)> {
    match split(&demangle(&function.name()))? {
        [ty, of, "fmt"] if function.is_function() => Some((ty.to_owned(), Style::named(of)?)),
        _ => None,
    }
}
