//! Makes panics and printing cost no more than each message needs.
//!
//! `core` hands every message to the device library as a `fmt::Arguments`, and running that takes indirect
//! calls, a stack and thousands of instructions. These passes read the message at build time instead:
//!
//! 1. [`numbers`] replaces `core`'s number formatting with a note for the host.
//! 2. [`sites`] turns each message of constant text and a few scalars into a table entry and those scalars.
//! 3. [`exits`] gives the panics of a function one exit between them, once each arch is optimised.
//!    Before that, [`alarms`] sees to it that a lane which waits does not keep another from that exit.
//!
//! [`size`] keeps the formatting code that remains small, and [`services`] records what each kernel still needs
//! from the host.

mod alarms;
pub(crate) mod exits;
mod known;
mod message;
pub(super) mod numbers;
pub(super) mod services;
pub(super) mod sites;
pub(crate) mod size;
pub(super) mod tables;
mod template;

use rockernel_device::talk::text::Style;

use crate::ir::{Value, demangle};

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
