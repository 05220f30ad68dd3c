//! Makes panics and printing cost no more than each message needs.
//!
//! `core` hands every message to the device library as a `fmt::Arguments`, and running that takes indirect
//! calls, a stack and thousands of instructions. These passes read the message at build time instead:
//!
//! 1. [`sites`] turns each message of constant text and a few scalars into a table entry and those scalars.
//! 2. Once an arch's code is optimised, [`panic_flag`] sees to it that a lane which waits does not keep another from
//!    its panic.
//! 3. [`merge_panic_exits`] then gives the panics of a function one exit between them.

pub(crate) mod merge_panic_exits;
pub(crate) mod panic_flag;
pub(crate) mod sites;
pub(crate) mod tables;

pub(crate) use sites::{lower as lower_messages, replace_traps};
