//! The failures of one run and the calls that have returned them, checked against the manual's rules in the end.

use std::ops::Range;
use std::sync::{Mutex, MutexGuard, PoisonError};

use crate::Error;
use crate::runtime::ids::QueueId;
use crate::sync::per_process;

/// Names a failure. It is also the text of its error.
pub(super) type Name = String;

per_process! {
    static LOG: Mutex<Log> = Mutex::default();
}

/// `shuttle` does not know this lock, so its holder must use nothing of the runtime's.
pub(super) fn log() -> MutexGuard<'static, Log> {
    LOG.lock().unwrap_or_else(PoisonError::into_inner)
}

pub(super) fn error_named(name: Name) -> Error {
    Error::Fault { report: name }
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Call {
    Read,
    SynchronizeDevice,
    /// A wait for this stream, or for an event at its end.
    Synchronize(QueueId),
}

struct Launch {
    name: Name,
    stream: QueueId,
    submitted_at: usize,
}

struct Outcome {
    call: Call,
    during: Range<usize>,
    returned: Option<Name>,
}

#[derive(Default)]
pub(super) struct Log {
    time: usize,
    /// Those that fail.
    launches: Vec<Launch>,
    outcomes: Vec<Outcome>,
    /// The failures whose marks a `synchronize` has begun to clear, and those for which it has done so.
    pub dismissing: Vec<Name>,
    pub dismissed: Vec<Name>,
}

impl Log {
    pub fn now(&mut self) -> usize {
        self.time += 1;
        self.time
    }

    pub fn add_launch(&mut self, name: Name, stream: QueueId) {
        let submitted_at = self.now();
        self.launches.push(Launch {
            name,
            stream,
            submitted_at,
        });
    }

    pub fn add_outcome(&mut self, call: Call, start: usize, returned: Option<Name>) {
        let during = start..self.now();
        self.outcomes.push(Outcome {
            call,
            during,
            returned,
        });
    }

    /// Takes what was printed about the failures that nothing has returned.
    pub fn check(&self, printed: &str) {
        for launch in &self.launches {
            let name = &launch.name;
            let returns: Vec<_> = (self.outcomes.iter())
                .filter(|outcome| outcome.returned.as_ref() == Some(name))
                .collect();
            assert_eq!(
                printed.matches(name).count(),
                usize::from(returns.is_empty()),
                "{name} must be printed once if no call returns it, and else never"
            );
            let mut waits = returns.iter().filter(|outcome| outcome.call != Call::Read);
            if let Some(wait) = waits.next() {
                let is_repeated =
                    (returns.iter()).any(|other| other.during.end < wait.during.start);
                assert!(
                    !is_repeated && waits.next().is_none(),
                    "`synchronize` returns {name}, which was returned before"
                );
            }
            for wait in self.outcomes.iter().filter(|wait| wait.passes(launch)) {
                assert!(
                    (returns.iter()).any(|other| other.during.start < wait.during.end),
                    "`synchronize` succeeds, though no call has returned {name}"
                );
            }
        }
    }
}

impl Outcome {
    /// Whether it has waited for that launch, and has succeeded.
    fn passes(&self, launch: &Launch) -> bool {
        let covers = [Call::SynchronizeDevice, Call::Synchronize(launch.stream)];
        covers.contains(&self.call)
            && launch.submitted_at < self.during.start
            && self.returned.is_none()
    }
}
