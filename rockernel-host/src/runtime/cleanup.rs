//! Lets go of dropped streams, modules and the like, once their work has ended.
//!
//! There is no thread for it. Each new stream and each allocation from the driver looks at a few of those that
//! wait, in rotation, so that its cost does not grow with their number.

use std::collections::{BTreeMap, VecDeque};
use std::sync::Arc;
use std::sync::atomic::Ordering::Relaxed;

use super::hazards::Dependency;
use super::ids::QueueId;
use super::journal::Journal;
use super::{Deadline, Gpu, Held, Queue};
use crate::Result;
use crate::sync::{Mutex, Rank};

/// How many members of each list [`Effort::Some`] looks at. A job adds fewer, so the lists shrink.
const BATCH: usize = 8;

/// How much one round of cleaning does.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Effort {
    Some,
    /// It looks at everything once.
    All,
    /// It also waits for the work that is in the way.
    Wait,
}

/// Something that was dropped, with the commands that must end before it is destroyed.
struct Garbage {
    held: Held,
    pending: Vec<Dependency>,
}

/// A device's streams that have work, and what waits to be let go of.
pub(super) struct Lists {
    busy: Mutex<BTreeMap<QueueId, Arc<Queue>>>,
    closed: Rota<Arc<Queue>>,
    garbage: Rota<Garbage>,
    /// The garbage whose destructors are the user's.
    closures: Rota<Garbage>,
}

/// A list whose members are looked at in turn.
struct Rota<T>(Mutex<VecDeque<T>>);

impl<T> Rota<T> {
    fn new() -> Self {
        Self(Mutex::new(Rank::Lists, VecDeque::new()))
    }

    fn push(&self, member: T) {
        self.0.lock().push_back(member);
    }

    /// Takes out those members that it looks at and finds ready. `is_ready` runs under no lock.
    fn take_ready(&self, effort: Effort, is_ready: impl Fn(&T) -> bool) -> Vec<T> {
        let mut members = self.0.lock();
        let count = match effort {
            Effort::Some => members.len().min(BATCH),
            Effort::All | Effort::Wait => members.len(),
        };
        let taken: Vec<_> = members.drain(..count).collect();
        drop(members);
        let (ready, busy): (Vec<_>, Vec<_>) = taken.into_iter().partition(is_ready);
        if !busy.is_empty() {
            self.0.lock().extend(busy);
        }
        ready
    }
}

impl Lists {
    pub fn new() -> Self {
        Self {
            busy: Mutex::new(Rank::Lists, BTreeMap::new()),
            closed: Rota::new(),
            garbage: Rota::new(),
            closures: Rota::new(),
        }
    }
}

impl Effort {
    /// Whether a command has ended. A driver's error is left for the next wait.
    fn finds_ended(self, queue: &Queue, ticket: super::Ticket) -> bool {
        match self {
            Self::Wait => queue.drain(ticket).is_ok(),
            Self::Some | Self::All => queue.poll(ticket).unwrap_or(false),
        }
    }
}

impl Queue {
    /// Puts it on the list of streams that a wait for the device asks about. `journal` is its own.
    #[cold]
    pub(super) fn enlist(self: &Arc<Self>, journal: &mut Journal) {
        if !journal.is_listed && !self.is_capturing() {
            self.gpu.lists.busy.lock().insert(self.id, self.clone());
        }
        journal.is_listed = true;
    }

    /// Undoes [`Queue::enlist`], if it has nothing to wait for or to review.
    fn delist(&self) {
        let mut journal = self.journal.lock();
        let may_have_raw_work = self.is_exposed.load(Relaxed) && !self.is_closed();
        // A review takes a command out of the journal before it delivers that command's failure.
        let is_reviewed = journal.entries.is_empty() && self.reviewed.get() == self.submitted();
        if is_reviewed && !may_have_raw_work {
            journal.is_listed = false;
            self.gpu.lists.busy.lock().remove(&self.id);
        }
    }

    /// Frees what a closed stream has used, now that its work has ended. Its failures stay in their inboxes.
    fn finish(self: &Arc<Self>) {
        self.review(self.submitted());
        self.settle();
        self.delist();
        let journal = std::mem::take(&mut *self.journal.lock());
        drop(journal);
    }
}

impl Gpu {
    pub(super) fn add_closed(&self, queue: Arc<Queue>) {
        self.lists.closed.push(queue);
    }

    /// The streams that may have work, or failures that are yet to be found.
    pub fn busy_queues(&self) -> Vec<Arc<Queue>> {
        self.lists.busy.lock().values().cloned().collect()
    }

    /// Waits for the work that has been submitted so far, on all streams, and reviews it.
    pub fn synchronize(&self, deadline: Option<Deadline>) -> Result<()> {
        self.enter()?;
        let queues = self.busy_queues();
        let tickets: Vec<_> = queues.iter().map(|queue| queue.submitted()).collect();
        for (queue, ticket) in queues.iter().zip(tickets) {
            queue.synchronize(ticket, deadline)?;
            queue.delist();
        }
        Ok(())
    }

    /// Takes over something that was dropped. It never waits.
    pub fn release(&self, held: Held, pending: Vec<Dependency>) {
        match held {
            Held::Nothing => {}
            Held::Memory(kind, block, bytes) => self.recycle(kind, block, bytes, pending),
            // Dropping a closure needs no driver, and what it holds should not linger.
            Held::Closure(_) if pending.iter().all(Dependency::has_retired) => {}
            Held::Closure(_) => self.lists.closures.push(Garbage { held, pending }),
            held => self.lists.garbage.push(Garbage { held, pending }),
        }
    }

    /// Gives the driver back some of what was dropped and is no longer in use.
    pub fn collect_some(&self) -> Result<()> {
        self.collect(Effort::Some)
    }

    /// Gives the driver back all that was dropped and is no longer in use, but for the pool's spares.
    pub fn collect_all(&self) -> Result<()> {
        self.collect(Effort::All)
    }

    pub(super) fn collect(&self, effort: Effort) -> Result<()> {
        self.enter()?;
        let has_ended = |queue: &Arc<Queue>| effort.finds_ended(queue, queue.submitted());
        for queue in self.lists.closed.take_ready(effort, has_ended) {
            queue.finish();
        }
        let destroyed = self.destroy_ended(&self.lists.garbage, effort);
        destroyed.and(self.shrink_pool())
    }

    /// Drops some of the closures that no kernel can call any more.
    ///
    /// Their destructors may use the device, so the caller must hold no lock.
    pub fn drop_some_closures(&self) -> Result<()> {
        self.enter()?;
        self.destroy_ended(&self.lists.closures, Effort::Some)
    }

    /// As [`Gpu::drop_some_closures`], for all of them.
    pub fn drop_all_closures(&self) -> Result<()> {
        self.enter()?;
        self.destroy_ended(&self.lists.closures, Effort::All)
    }

    fn destroy_ended(&self, list: &Rota<Garbage>, effort: Effort) -> Result<()> {
        let ended = list.take_ready(effort, |garbage| {
            let mut pending = garbage.pending.iter();
            pending.all(|last| effort.finds_ended(&last.queue, last.ticket))
        });
        // SAFETY: each was this device's, and its commands have ended.
        let outcomes = (ended.into_iter()).map(|garbage| unsafe { garbage.held.destroy(self) });
        outcomes.fold(Ok(()), Result::and)
    }
}
