//! Which reads of a resource have returned which failure.
//!
//! A read that returns a failure clears it from the whole resource, as of its place in program order. A command
//! that writes other elements is not ordered with the read, so either may be [reviewed](super::review) first.
//! So the read changes no [mark](super::marks). It notes its place here, and each mark compares that with the
//! place at which it came into the resource.

use std::collections::BTreeMap;
use std::sync::{Arc, Weak};

use super::Failure;
use super::ids::{FailureId, Sequence};
use crate::sync::{Mutex, Rank};

/// How many returns of one failure a resource keeps. A later read clears all that an earlier one has, so the
/// loss of the earliest shows only to what lies between the two and is still outstanding. That fails once more.
const MAX_KEPT: usize = 64;

/// The [`Returns`] of each failure that has marked one resource.
///
/// They outlive the marks, since a command that awaits review may bring the same failure.
#[derive(Debug, Default)]
pub(super) struct ReturnsByFailure {
    known: BTreeMap<FailureId, (Weak<Failure>, Arc<Returns>)>,
    /// How many were left when the failures that no longer exist were last removed.
    survivors: usize,
}

impl ReturnsByFailure {
    pub fn of(&mut self, failure: &Arc<Failure>) -> Arc<Returns> {
        if self.known.len() > 2 * self.survivors {
            self.known.retain(|_, (known, _)| known.strong_count() > 0);
            self.survivors = self.known.len();
        }
        let new = || (Arc::downgrade(failure), Arc::default());
        let (_, returns) = self.known.entry(failure.id).or_insert_with(new);
        returns.clone()
    }
}

/// The reads of one resource that have returned one failure.
#[derive(Debug)]
pub(super) struct Returns(Mutex<State>);

#[derive(Debug, Default)]
struct State {
    /// For the place of each read, the place at which it returned. A download does so much later.
    returned_at: BTreeMap<Sequence, Sequence>,
    /// The read that was last found to be the one to return it.
    expected: Option<Sequence>,
}

impl Default for Returns {
    fn default() -> Self {
        Self(Mutex::new(Rank::Returns, State::default()))
    }
}

impl Returns {
    /// Notes that `read` is to return the failure.
    pub fn expect(&self, read: Sequence) {
        self.0.lock().expected = Some(read);
    }

    /// Notes that `read` returns the failure `now`.
    pub fn add(&self, read: Sequence, now: Sequence) {
        let returned_at = &mut self.0.lock().returned_at;
        returned_at.entry(read).or_insert(now);
        if returned_at.len() > MAX_KEPT {
            returned_at.pop_first();
        }
    }

    /// Whether a read between these two places is to return it.
    pub fn is_expected_between(&self, entered: Sequence, read: Sequence) -> bool {
        let expected = self.0.lock().expected;
        expected.is_some_and(|other| (entered..read).contains(&other))
    }

    /// Whether a mark that `entered` the resource there is cleared for `read`: a read between them has returned it.
    pub fn clears_for_read(&self, entered: Sequence, read: Sequence) -> bool {
        let returned_at = &self.0.lock().returned_at;
        let mut later = returned_at.range(entered..);
        later.next().is_some_and(|(&other, _)| other < read)
    }

    /// The same for a `command`, which must have been submitted after that read returned.
    pub fn clears_for_command(&self, entered: Sequence, command: Sequence) -> bool {
        let returned_at = &self.0.lock().returned_at;
        returned_at.range(entered..).any(|(_, &at)| at < command)
    }
}
