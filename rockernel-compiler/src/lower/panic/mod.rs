//! Makes panics and printing cost no more than each message needs.
//!
//! `core` hands every message to the device library as a `fmt::Arguments`, and running that takes indirect
//! calls, a stack and thousands of instructions. These passes read the message at build time instead:
//!
//! 1. [`traps`] turns each abort into a panic.
//! 2. [`messages`] brings each message to its marker. Then [`sites`] turns each panic with constant text and a few
//!    scalars into an entry of a [table](tables) and those scalars.
//! 3. Once an arch's code is optimised, [`panic_flag`] sees to it that a lane which waits does not keep another from
//!    its panic.
//! 4. [`merge_panic_exits`] then gives the panics of a function one exit between them.

pub(crate) mod merge_panic_exits;
mod messages;
pub(crate) mod panic_flag;
pub(crate) mod read_sites;
pub(crate) mod sites;
pub(crate) mod tables;
mod traps;

pub(crate) use messages::lower as lower_messages;
pub(crate) use traps::replace as replace_traps;
