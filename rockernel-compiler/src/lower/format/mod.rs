//! Reads `core::fmt`'s messages at build time, and keeps small the formatting code that remains.
//!
//! - [`numbers`] replaces `core`'s number formatting with a note for the host.
//! - [`size`] compiles what is left for size.
//! - [`message`] works out what a `fmt::Arguments` will print, from its [`template`] and the [`debug_text`] of errors.
//! - [`print`](mod@print) uses that to lower each `print!`.
//!
//! They know functions by their [`paths`].

pub(crate) mod debug_text;
pub(crate) mod message;
pub(crate) mod numbers;
mod paths;
pub(crate) mod print;
pub(crate) mod size;
mod template;
