//! Failures, from their discovery until a call returns them or they are printed.

use std::collections::BTreeMap;
use std::sync::atomic::Ordering::Relaxed;
use std::sync::{Arc, Weak};

use super::ids::{FailureId, Sequence, ThreadId};
use super::{Ticket, thread};
use crate::Error;
use crate::sync::atomic::{AtomicBool, AtomicU64};
use crate::sync::{Mutex, Rank, per_process};

/// How many failures an [`Inbox`] keeps.
const MAX_KEPT: usize = 256;
/// How many failures that nothing has returned a process prints. The rest are counted.
const MAX_PRINTED: usize = 1000;

/// One command's panic or fault. Marks and inboxes share it. If none of them returns it, it is printed.
#[derive(Debug)]
pub(crate) struct Failure {
    pub(super) id: FailureId,
    error: Error,
    /// The thread that submitted the command.
    thread: ThreadId,
    is_returned: AtomicBool,
    /// Whether that thread has handled it, so that its marks no longer count.
    is_dismissed: AtomicBool,
    /// The [`Sequence`] at which a read first cleared one of its marks.
    pub(super) first_cleared_at: AtomicU64,
}

/// What must be printed unless a call returns it first.
struct Unreturned {
    living: BTreeMap<FailureId, Weak<Failure>>,
    /// The texts of those that nothing can return any more.
    abandoned: BTreeMap<FailureId, String>,
    /// How many have been abandoned, printed or not.
    count: usize,
}

per_process! {
    static UNRETURNED: Mutex<Unreturned> = Mutex::new(
        Rank::Registry,
        Unreturned {
            living: BTreeMap::new(),
            abandoned: BTreeMap::new(),
            count: 0,
        },
    );

    /// Whether [`take_abandoned`] has anything to give.
    static HAS_ABANDONED: AtomicBool = AtomicBool::new(false);
}

impl Failure {
    pub(super) fn new(error: Error, command: Sequence, thread: ThreadId) -> Arc<Self> {
        let failure = Arc::new(Self {
            id: FailureId::new(command),
            error,
            thread,
            is_returned: AtomicBool::new(false),
            is_dismissed: AtomicBool::new(false),
            first_cleared_at: AtomicU64::new(u64::MAX),
        });
        let living = &mut UNRETURNED.lock().living;
        living.insert(failure.id, Arc::downgrade(&failure));
        failure
    }

    /// A failure of the host's own, which belongs to no command.
    pub fn on_host(error: Error) -> Arc<Self> {
        Self::new(error, Sequence(u64::MAX), thread::id())
    }

    pub(super) fn is_returned(&self) -> bool {
        self.is_returned.load(Relaxed)
    }

    pub(super) fn is_dismissed(&self) -> bool {
        self.is_dismissed.load(Relaxed)
    }

    /// The error, for a call that is about to return it.
    pub fn returned(&self) -> Error {
        self.is_returned.store(true, Relaxed);
        self.error.clone()
    }

    /// As [`Failure::returned`], for a blocking `synchronize`. On the thread that submitted the command, that
    /// also clears the failure's marks.
    pub fn handled(&self) -> Error {
        if self.thread == thread::id() {
            self.is_dismissed.store(true, Relaxed);
        }
        self.returned()
    }

    /// Has it printed, unless a call has returned it.
    fn abandon(&self) {
        let mut unreturned = UNRETURNED.lock();
        if unreturned.living.remove(&self.id).is_none() || self.is_returned() {
            return;
        }
        unreturned.count += 1;
        if unreturned.count <= MAX_PRINTED {
            let text = format!("rockernel: no call returned this error: {}\n", self.error);
            unreturned.abandoned.insert(self.id, text);
            HAS_ABANDONED.store(true, Relaxed);
        }
    }
}

impl Drop for Failure {
    fn drop(&mut self) {
        self.abandon();
    }
}

/// What is to be printed about the failures that nothing can return any more, in program order.
#[inline]
pub(crate) fn take_abandoned() -> Option<String> {
    if !HAS_ABANDONED.load(Relaxed) {
        return None;
    }
    let mut unreturned = UNRETURNED.lock();
    HAS_ABANDONED.store(false, Relaxed);
    let texts = std::mem::take(&mut unreturned.abandoned);
    Some(texts.into_values().collect())
}

/// What is to be printed as the process ends, about all failures that nothing has returned.
pub(crate) fn take_all() -> String {
    let living: Vec<_> = UNRETURNED.lock().living.values().cloned().collect();
    for failure in living.iter().filter_map(Weak::upgrade) {
        failure.abandon();
    }
    let mut text = take_abandoned().unwrap_or_default();
    let count = std::mem::take(&mut UNRETURNED.lock().count);
    if count > MAX_PRINTED {
        let more = count - MAX_PRINTED;
        text += &format!("rockernel: no call returned {more} more errors, which are not shown\n");
    }
    text
}

/// The failures that a `synchronize` can return: of one stream, or of all streams of one opening of a device.
#[derive(Debug)]
pub(crate) struct Inbox(Mutex<BTreeMap<FailureId, Letter>>);

#[derive(Debug)]
struct Letter {
    /// The first command of the stream that a wait must cover to get the failure.
    since: Ticket,
    failure: Arc<Failure>,
}

impl Default for Inbox {
    fn default() -> Self {
        Self(Mutex::new(Rank::Inbox, BTreeMap::new()))
    }
}

impl Inbox {
    /// Adds a failure, unless [`MAX_KEPT`] and `extra_room` others are waiting.
    pub(super) fn add(&self, since: Ticket, failure: &Arc<Failure>, extra_room: usize) {
        let mut letters = self.0.lock();
        if letters.contains_key(&failure.id) {
            return;
        }
        let room = MAX_KEPT + extra_room;
        if letters.len() >= room {
            letters.retain(|_, letter| !letter.failure.is_returned());
        }
        if letters.len() < room {
            let failure = failure.clone();
            letters.insert(failure.id, Letter { since, failure });
        }
    }

    /// The failures that a wait for `ticket` could return.
    pub(super) fn up_to(&self, ticket: Ticket) -> Vec<Arc<Failure>> {
        let letters = self.0.lock();
        let covered = letters.values().filter(|letter| letter.since <= ticket);
        covered.map(|letter| letter.failure.clone()).collect()
    }

    /// Takes a failure that a wait for `ticket` covers, and that no call has returned: the oldest of the
    /// calling thread's own, or else the oldest of all.
    pub fn take(&self, ticket: Ticket) -> Option<Arc<Failure>> {
        let mut letters = self.0.lock();
        loop {
            let mut covered = letters.values().filter(|letter| letter.since <= ticket);
            let is_own = |letter: &&Letter| letter.failure.thread == thread::id();
            let chosen = covered.clone().find(is_own).or(covered.next())?.failure.id;
            let failure = letters.remove(&chosen)?.failure;
            // Another inbox or a mark may be returning it at this moment.
            if !failure.is_returned.swap(true, Relaxed) {
                return Some(failure);
            }
        }
    }

    pub(super) fn is_empty(&self) -> bool {
        let mut letters = self.0.lock();
        letters.retain(|_, letter| !letter.failure.is_returned());
        letters.is_empty()
    }
}
