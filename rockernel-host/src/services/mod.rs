//! What a running kernel asks of the host. `rockernel_device::services::wire` describes the memory.
//!
//! Each stream and each graph has a [`Channel`]. It costs two small allocations. A ring with its thread, and a
//! heap, are added only when a kernel that uses them is launched.

mod channel;
mod client;
pub(crate) mod exit;
mod heap;
pub(crate) mod hostcall;
mod mailbox;
mod outcomes;
pub(crate) mod print;
mod ring;
pub(crate) mod spool;
mod teardown;
mod text;
mod words;
mod worker;

pub(crate) use channel::{Channel, Prepared};
pub(crate) use client::{Client, finish_wait, print_abandoned_failures};
