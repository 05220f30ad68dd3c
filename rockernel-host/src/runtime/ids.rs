//! The numbers by which the runtime tells commands, streams and threads apart.

use std::fmt;
use std::sync::atomic::Ordering::{AcqRel, Acquire, Relaxed, Release};

use crate::sync::atomic::AtomicU64;
use crate::sync::per_process;

/// A command's place on its stream. The first command has ticket 1.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) struct Ticket(u64);

impl Ticket {
    /// Before any command, and so always reached.
    pub const NONE: Self = Self(0);
    /// After every command.
    pub const ALL: Self = Self(u64::MAX);

    #[inline]
    pub fn next(self) -> Self {
        Self(self.0 + 1)
    }

    #[inline]
    pub fn previous(self) -> Self {
        Self(self.0.saturating_sub(1))
    }
}

impl fmt::Display for Ticket {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.0.fmt(f)
    }
}

/// How far a stream's commands have got in one respect. It never goes back.
#[derive(Debug, Default)]
pub(super) struct Progress(AtomicU64);

impl Progress {
    #[inline]
    pub fn get(&self) -> Ticket {
        Ticket(self.0.load(Acquire))
    }

    pub fn advance(&self, ticket: Ticket) {
        self.0.fetch_max(ticket.0, AcqRel);
    }

    /// As [`Progress::advance`], but cheaper, for a caller whose lock keeps all other writers out.
    #[inline]
    pub fn set(&self, ticket: Ticket) {
        self.0.store(ticket.0, Release);
    }
}

/// A place in program order: that in which commands were submitted, on all streams and threads.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) struct Sequence(pub(super) u64);

/// A launch's place among those of its stream, or among those of all replays of its graph.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) struct LaunchNumber(pub u64);

macro_rules! unique {
    ($($(#[$doc:meta])* $name:ident),*) => {$(
        $(#[$doc])*
        #[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
        pub(crate) struct $name(u64);

        impl $name {
            /// One that is greater than all before it.
            pub(super) fn new() -> Self {
                per_process! {
                    static NEXT: AtomicU64 = AtomicU64::new(0);
                }
                Self(NEXT.fetch_add(1, Relaxed))
            }
        }

        impl fmt::Display for $name {
            fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
                self.0.fmt(f)
            }
        }
    )*};
}

unique! {
    /// Names a stream.
    QueueId,
    /// Names a thread. Unlike the standard library's, it is cheap to get, and there while the thread ends.
    ThreadId,
    /// Counts failures as they are found.
    Discovery
}

/// Names a failure. The older of two has the lesser name, though it may have been found later.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) struct FailureId {
    command: Sequence,
    /// The launches of a replay are one command, and are reviewed in their order.
    discovery: Discovery,
}

impl FailureId {
    pub(super) fn new(command: Sequence) -> Self {
        let discovery = Discovery::new();
        Self { command, discovery }
    }
}
