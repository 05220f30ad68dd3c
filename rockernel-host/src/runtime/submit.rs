//! Gives a stream a command, behind all that the command conflicts with.

use std::collections::VecDeque;
use std::sync::{Arc, Weak};

use super::capture::{self, Recorded};
use super::hazards::{self, Dependency, Entrant};
use super::ids::{QueueId, Sequence};
use super::journal::{Entry, Follow, Touch};
use super::{Access, Command, Queue, QueueKind, Ticket, pointers, thread};
use crate::backend::RawEvent;
use crate::sync::{Guard, smaller_in_tests};
use crate::{Error, Result};

/// How many other streams a queue remembers following.
const MAX_FOLLOWED: usize = 32;
/// After this many commands without a wait, a stream finds out how far it has got. So its journal stays short.
const CHECKPOINT_COMMANDS: usize = smaller_in_tests(512, 2);

/// What only the thread that is submitting to a stream may use.
pub(super) struct Submitter {
    followed: Vec<Followed>,
    /// While a graph is captured, what its commands access.
    pub recorded: Option<Vec<Recorded>>,
    /// What the raw pointers of the command that is being submitted point to.
    pointees: Vec<Touch>,
    pub checkpoints: VecDeque<Checkpoint>,
    /// The commands since the last checkpoint, or since all were reviewed. A replay counts for its graph's.
    backlog: usize,
}

/// Another stream, and the last of its commands that this one follows.
struct Followed {
    leader: QueueId,
    last: Ticket,
    shares_failures: bool,
}

/// An event that is done once the command `ticket` has ended.
pub(super) struct Checkpoint {
    ticket: Ticket,
    pub event: RawEvent,
}

impl Submitter {
    pub fn new(kind: QueueKind) -> Self {
        Self {
            followed: Vec::new(),
            recorded: (kind == QueueKind::Capture).then(Vec::new),
            pointees: Vec::new(),
            checkpoints: VecDeque::new(),
            backlog: 0,
        }
    }
}

/// The right to give the driver one command. If it is dropped without a [commit](Self::commit), the command
/// still orders others, and counts as having touched no data.
pub(crate) struct SubmitGuard<'a> {
    pub ticket: Ticket,
    pub queue: &'a Arc<Queue>,
    sequence: Sequence,
    is_committed: bool,
    submitter: Guard<'a, Submitter>,
}

impl Queue {
    /// Starts a command, once the stream follows everything that conflicts with `accesses`.
    #[inline(always)]
    pub fn begin<'a>(self: &'a Arc<Self>, accesses: &[Access<'_>]) -> Result<SubmitGuard<'a>> {
        self.gpu.enter()?;
        for access in accesses {
            if access.resource.is_partly_blank() {
                access.initialise_for(self)?;
            }
        }
        let mut guard = self.lock_for_command();
        guard.enter(accesses, false)?;
        Ok(guard)
    }

    /// As [`Queue::begin`], for a graph's replay. The host may hold references to its memory, which is an error.
    pub fn begin_replay<'a>(
        self: &'a Arc<Self>,
        accesses: &[Access<'_>],
    ) -> Result<SubmitGuard<'a>> {
        self.gpu.enter()?;
        let mut guard = self.lock_for_command();
        guard.enter(accesses, true)?;
        Ok(guard)
    }

    /// As [`Queue::begin`], but leaves blank memory blank. It gives `None` if the stream has been closed.
    pub(super) fn begin_if_open<'a>(
        self: &'a Arc<Self>,
        access: Access<'_>,
    ) -> Result<Option<SubmitGuard<'a>>> {
        let submitter = self.submitter.lock();
        if self.is_closed() {
            return Ok(None);
        }
        let mut guard = self.guard(submitter);
        guard.enter(&[access], false)?;
        Ok(Some(guard))
    }

    #[inline(always)]
    fn lock_for_command(self: &Arc<Self>) -> SubmitGuard<'_> {
        self.guard(self.submitter.lock())
    }

    #[inline(always)]
    fn guard<'a>(self: &'a Arc<Self>, mut submitter: Guard<'a, Submitter>) -> SubmitGuard<'a> {
        let last = self.submitted();
        if self.reviewed.get() == last {
            submitter.backlog = 0;
        } else if submitter.backlog >= CHECKPOINT_COMMANDS {
            self.pass_checkpoint(&mut submitter);
        }
        let ticket = last.next();
        if self.gpu.capabilities.survives_faults {
            self.route_faults(ticket);
        }
        SubmitGuard {
            ticket,
            queue: self,
            sequence: Sequence(0),
            is_committed: false,
            submitter,
        }
    }

    /// Reviews the commands up to the last checkpoint that the stream has reached, and sets another.
    /// A driver's error is left for the next wait.
    #[cold]
    fn pass_checkpoint(self: &Arc<Self>, submitter: &mut Submitter) {
        submitter.backlog = 0;
        if self.is_capturing() {
            return;
        }
        let backend = &self.gpu.backend;
        let checkpoints = &mut submitter.checkpoints;
        // SAFETY: each event lives until it leaves the list, and the stream as long as `self`.
        unsafe {
            let is_reached =
                |next: &mut Checkpoint| backend.event_is_done(next.event).unwrap_or(false);
            while let Some(reached) = checkpoints.pop_front_if(is_reached) {
                self.retire(reached.ticket);
                _ = backend.destroy_event(reached.event);
            }
            if let Ok(event) = backend.record_event(self.raw, false) {
                let ticket = self.submitted();
                checkpoints.push_back(Checkpoint { ticket, event });
            }
        }
        self.review(self.retired());
    }

    /// Has the back end blame the command `ticket` for the faults of what it is given next.
    #[cold]
    fn route_faults(self: &Arc<Self>, ticket: Ticket) {
        let queue = Arc::downgrade(self);
        let report = move |error| {
            if let Some(queue) = queue.upgrade() {
                queue.add_fault(ticket, error);
            }
        };
        // SAFETY: the stream lives as long as `self`.
        unsafe { self.gpu.backend.route_faults(self.raw, Arc::new(report)) };
    }
}

impl SubmitGuard<'_> {
    #[inline(always)]
    fn enter(&mut self, accesses: &[Access<'_>], is_unborrowed: bool) -> Result<()> {
        if self.queue.is_capturing() {
            return self.record(accesses);
        }
        let entrant = Entrant {
            queue: self.queue,
            ticket: self.ticket,
            is_unborrowed,
        };
        let dependencies;
        (self.sequence, dependencies) = entrant.enter(accesses)?;
        match dependencies {
            Some(leaders) => self.follow_all(leaders),
            None => Ok(()),
        }
    }

    #[inline(never)]
    fn follow_all(&mut self, leaders: Vec<Dependency>) -> Result<()> {
        leaders.into_iter().try_for_each(|each| self.follow(each))
    }

    /// Adds an access to memory of the runtime's own, which no other stream's new commands can name.
    pub fn add(&mut self, access: Access<'_>) -> Result<()> {
        let sequence = self.sequence;
        self.enter(&[access], false)?;
        self.sequence = sequence;
        Ok(())
    }

    /// Notes that the command may write through a raw pointer. That orders nothing, but a failure leaves its mark.
    #[cold]
    pub fn add_pointer(&mut self, address: u64) {
        self.submitter.pointees.extend(pointers::pointee(address));
    }

    #[cold]
    fn record(&mut self, accesses: &[Access<'_>]) -> Result<()> {
        let recorded = self.submitter.recorded.as_mut().ok_or_else(|| {
            Error::unsupported(
                "this stream's capture has ended",
                "launch the graph on another stream",
            )
        })?;
        recorded.extend(accesses.iter().map(Recorded::from));
        self.sequence = hazards::next_sequence();
        Ok(())
    }

    #[cold]
    fn follow(&mut self, mut leader: Dependency) -> Result<()> {
        let this = self.queue;
        let other = leader.queue.clone();
        // Threads that have each opened the device hear of each other's failures only through their data.
        let is_same_opening = Weak::ptr_eq(&this.client_inbox, &other.client_inbox);
        let shares_failures = is_same_opening && !leader.is_previous_owners;
        let is_followed = self.submitter.followed.iter().any(|followed| {
            followed.leader == other.id
                && followed.last >= leader.ticket
                && (followed.shares_failures || !shares_failures)
        });
        if is_followed {
            return Ok(());
        }
        if !this.gpu.shares_driver_with(other.gpu) {
            other.drain(leader.ticket)?;
        } else if !leader.has_retired() {
            // An event can only mark the stream's present end.
            leader.ticket = other.submitted_past(leader.ticket)?;
            // Later commands rely on this order, so it must hold even if the driver has no event.
            follow_by_event(this, &other).or_else(|_| other.drain(leader.ticket))?;
        }
        self.note_follow(leader, shares_failures);
        Ok(())
    }

    /// Notes that the driver has been told to hold this stream until the command `ticket` of `queue` has ended.
    pub fn note_wait_for(&mut self, queue: &Arc<Queue>, ticket: Ticket) {
        if queue.id != self.queue.id {
            let leader = Dependency {
                queue: queue.clone(),
                ticket,
                is_previous_owners: false,
            };
            self.note_follow(leader, true);
        }
    }

    fn note_follow(&mut self, leader: Dependency, shares_failures: bool) {
        let followed = &mut self.submitter.followed;
        followed.retain(|known| known.leader != leader.queue.id);
        followed.truncate(MAX_FOLLOWED);
        let latest = Followed {
            leader: leader.queue.id,
            last: leader.ticket,
            shares_failures,
        };
        followed.insert(0, latest);
        self.queue.journal.lock().follows.push_back(Follow {
            since: self.ticket,
            leader,
            shares_failures,
        });
    }

    /// Notes that the driver has taken the command, and what it does to data. Returns its ticket.
    pub fn commit(mut self, command: Command, accesses: &[Access<'_>]) -> Ticket {
        self.commit_in_place(command, accesses);
        self.ticket
    }

    /// As [`SubmitGuard::commit`], for a caller that drops the guard next. It saves a launch a copy of the guard.
    #[inline(always)]
    pub fn commit_in_place(&mut self, command: Command, accesses: &[Access<'_>]) {
        if capture::is_under_way() && !self.queue.is_capturing() {
            capture::note_stray(&command, self.sequence, accesses);
        }
        self.write_journal(command, accesses);
    }

    #[inline(always)]
    fn write_journal(&mut self, command: Command, accesses: &[Access<'_>]) {
        self.submitter.backlog += match &command {
            Command::Replay(replay) => replay.recording.len(),
            _ => 1,
        };
        let queue = self.queue;
        let mut journal = queue.journal.lock();
        let mut touches = journal.touches_of(accesses);
        if !self.submitter.pointees.is_empty() {
            touches = self.with_pointees(&touches);
        }
        journal.entries.push_back(Entry {
            ticket: self.ticket,
            sequence: self.sequence,
            thread: thread::id(),
            command,
            touches,
        });
        if !journal.is_listed {
            self.queue.enlist(&mut journal);
        }
        self.is_committed = true;
    }

    #[cold]
    fn with_pointees(&mut self, touches: &[Touch]) -> Arc<[Touch]> {
        let pointees = self.submitter.pointees.drain(..);
        touches.iter().cloned().chain(pointees).collect()
    }

    #[inline(never)]
    fn commit_nothing(&mut self) {
        self.write_journal(Command::Plain, &[]);
    }
}

impl Drop for SubmitGuard<'_> {
    #[inline(always)]
    fn drop(&mut self) {
        if !self.is_committed {
            self.commit_nothing();
        }
        self.queue.submitted.set(self.ticket);
    }
}

/// Holds `follower` until all that `leader` has been given so far has ended.
fn follow_by_event(follower: &Queue, leader: &Queue) -> Result<()> {
    // SAFETY: both streams live as long as their queues, and the event until its last use.
    unsafe {
        let event = leader.gpu.backend.record_event(leader.raw, false)?;
        let followed = follower.gpu.backend.follow_event(follower.raw, event);
        followed.and(leader.gpu.backend.destroy_event(event))
    }
}
