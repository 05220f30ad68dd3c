//! Goes through commands that have ended, to find the failures and to mark the data that they have spoilt.
//!
//! Nobody knows at submission whether a command will fail, so that only writes to the stream's
//! [journal](super::journal). The review takes a stream's commands in order. Where one follows another stream,
//! that stream is reviewed first, up to there. Any two commands that conflict are ordered by such steps, so
//! the marks come out as if each command had run, and been looked at, in program order.

use std::sync::Arc;

use super::journal::{Entry, Follow, Touch};
use super::{Command, Failure, LaunchNumber, Queue, Reading, Replay, Reporter, Ticket, marks};
use crate::Error;
use crate::sync::{Mutex, Rank, per_process};

per_process! {
    /// One thread reviews at a time. It neither waits for a device nor writes to a file meanwhile.
    static REVIEW: Mutex<()> = Mutex::new(Rank::Review, ());
}

/// How far to review one stream.
struct Goal {
    queue: Arc<Queue>,
    /// The commands up to here have ended.
    ended: Ticket,
    /// What the commands up to here follow has ended.
    started: Ticket,
}

/// The next piece of a journal.
enum Step {
    /// A stream that must be reviewed first.
    Descend(Goal),
    Follow(Follow),
    Command(Entry, Option<Error>),
    Done,
}

impl Queue {
    /// Reviews the commands up to `ticket`, which have ended, and those that they follow.
    pub fn review(self: &Arc<Self>, ticket: Ticket) {
        if self.reviewed.get() < ticket {
            self.review_towards(ticket, ticket);
        }
    }

    /// Reviews all that comes before the command `ticket`, which has started.
    pub fn review_before(self: &Arc<Self>, ticket: Ticket) {
        self.review_towards(ticket.previous(), ticket);
    }

    fn review_towards(self: &Arc<Self>, ended: Ticket, started: Ticket) {
        let _alone = REVIEW.lock();
        // A chain of streams can be longer than the thread's stack allows a recursion to be.
        let mut goals = vec![Goal::new(self.clone(), ended, started)];
        while let Some(goal) = goals.last() {
            let reporter = goal.queue.journal.lock().reporter.clone();
            let leader = loop {
                match goal.next_step() {
                    Step::Descend(leader) => break Some(leader),
                    Step::Follow(follow) => goal.queue.inherit(&follow),
                    Step::Command(entry, fault) => {
                        let review = Review {
                            queue: &goal.queue,
                            entry: &entry,
                        };
                        review.command(reporter.as_deref(), fault);
                        goal.queue.reviewed.set(entry.ticket);
                    }
                    Step::Done => break None,
                }
            };
            goal.queue.settle();
            match leader {
                Some(leader) => goals.push(leader),
                None => drop(goals.pop()),
            }
        }
    }

    /// Lets a wait for this stream return the failures of one that it follows.
    fn inherit(&self, follow: &Follow) {
        if follow.shares_failures {
            for failure in follow.leader.queue.inbox.up_to(follow.leader.ticket) {
                self.deliver(follow.since, &failure);
            }
        }
    }
}

impl Goal {
    fn new(queue: Arc<Queue>, ended: Ticket, started: Ticket) -> Self {
        queue.retire(ended);
        Self {
            queue,
            ended,
            started,
        }
    }

    fn next_step(&self) -> Step {
        let mut journal = self.queue.journal.lock();
        let next = self.queue.reviewed.get().next();
        if let Some(Follow { since, leader, .. }) = journal.follows.front()
            && *since <= next.min(self.started)
        {
            if leader.queue.reviewed.get() < leader.ticket {
                let queue = leader.queue.clone();
                return Step::Descend(Self::new(queue, leader.ticket, leader.ticket));
            }
            return journal.follows.pop_front().map_or(Step::Done, Step::Follow);
        }
        match journal.take_entry(self.ended) {
            Some(entry) => {
                let fault = journal.take_fault(entry.ticket);
                Step::Command(entry, fault)
            }
            None => Step::Done,
        }
    }
}

/// The review of one command.
struct Review<'a> {
    queue: &'a Queue,
    entry: &'a Entry,
}

impl Review<'_> {
    fn command(&self, reporter: Option<&dyn Reporter>, fault: Option<Error>) {
        let touches = &self.entry.touches;
        let fault = fault.map(|error| self.fail(error));
        match &self.entry.command {
            Command::Replay(replay) => self.replay(replay, fault.as_ref()),
            Command::Read(receipt) => {
                let reading = Reading::new(&touches[0], self.entry.sequence, fault.as_ref());
                reading.failures().for_each(|failure| self.deliver(failure));
                _ = receipt.set(reading);
            }
            Command::Plain | Command::Launch { .. } => {
                let panic = self.panic_of(self.entry, reporter, LaunchNumber(0), fault.is_some());
                self.spread(touches, fault.or(panic).as_ref());
            }
        }
    }

    /// A back end does not say which of a graph's commands has had the `fault`, so it counts for all.
    fn replay(&self, replay: &Replay, fault: Option<&Arc<Failure>>) {
        let reporter = replay.recording.reporter.as_deref();
        for step in replay.recording.steps() {
            let first = replay.first_launch;
            let panic = self.panic_of(step, reporter, first, fault.is_some());
            self.spread(&step.touches, fault.or(panic.as_ref()));
        }
    }

    /// The panic of a launch whose number counts from `first`. One that came with a fault adds nothing to it.
    fn panic_of(
        &self,
        entry: &Entry,
        reporter: Option<&dyn Reporter>,
        first: LaunchNumber,
        has_fault: bool,
    ) -> Option<Arc<Failure>> {
        let (kernel, number) = entry.launch(first)?;
        let panic = reporter?.conclude(number, kernel, has_fault)?;
        (!has_fault).then(|| self.fail(panic))
    }

    fn fail(&self, error: Error) -> Arc<Failure> {
        let failure = Failure::new(error, self.entry.sequence, self.entry.thread);
        self.deliver(&failure);
        failure
    }

    fn spread(&self, touches: &[Touch], own: Option<&Arc<Failure>>) {
        for failure in marks::spread(touches, self.entry.sequence, own) {
            self.deliver(&failure);
        }
    }

    fn deliver(&self, failure: &Arc<Failure>) {
        self.queue.deliver(self.entry.ticket, failure);
    }
}
