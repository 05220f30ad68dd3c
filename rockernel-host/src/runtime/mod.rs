//! Keeps work in program order wherever it shares memory, frees memory after its last use, and tracks which
//! data a failure has spoilt.
//!
//! A command's life:
//!
//! 1. It is [submitted](submit) to a [`Queue`], and gets that stream's next [`Ticket`]. The table of
//!    [hazards] says which commands of other streams it conflicts with, and its stream is made to follow those.
//! 2. What it reads and writes is noted in the stream's [journal].
//! 3. It *retires* when a wait or a poll shows that it has ended. Its memory can then be used again.
//! 4. It is [reviewed](review): if it failed, or read what a failure has spoilt, it leaves [marks] on what it wrote.

mod access;
mod blank;
mod capture;
mod cleanup;
pub(crate) mod failure;
mod gpu;
mod hazards;
mod ids;
mod journal;
mod marks;
pub(crate) mod open;
mod pointers;
mod pool;
mod queue;
mod resource;
mod returns;
mod review;
mod shape;
mod submit;
#[cfg(test)]
mod tests;
pub(crate) mod thread;

pub(crate) use access::{Access, Accesses, Mode};
pub(crate) use blank::Initial;
pub(crate) use capture::{Capture, Captured, Recording};
pub(crate) use failure::{Failure, Inbox};
pub(crate) use gpu::{Gpu, PerGpu};
pub(crate) use ids::{LaunchNumber, ThreadId, Ticket};
pub(crate) use journal::{Command, Replay, Reporter};
pub(crate) use marks::{Reading, Receipt};
pub(crate) use queue::{Deadline, Queue, QueueKind, poll_until};
pub(crate) use resource::{Held, Resource};
pub(crate) use shape::Shape;
pub(crate) use submit::SubmitGuard;
