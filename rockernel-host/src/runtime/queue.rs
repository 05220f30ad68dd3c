//! A stream: how far its commands have got, and the ways to wait for them.

use std::sync::atomic::Ordering::{Acquire, Relaxed, Release};
use std::sync::{Arc, Weak};
use std::time::{Duration, Instant};

use super::ids::{Progress, QueueId};
use super::journal::Journal;
use super::submit::Submitter;
use super::{Failure, Gpu, Held, Inbox, Reporter, Ticket};
use crate::backend::RawStream;
use crate::sync::atomic::{AtomicBool, AtomicUsize};
use crate::sync::{Mutex, Rank, sleep};
use crate::{Error, Priority, Result};

/// What a queue's stream is.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum QueueKind {
    Own(Priority),
    /// The user's, who destroys it.
    Foreign(RawStream),
    /// One that records a graph.
    Capture,
}

/// A stream, for as long as a handle or a resource's history names it.
///
/// Its commands pass four stages in order, and a [`Progress`] says how many have reached each.
pub(crate) struct Queue {
    pub gpu: &'static Gpu,
    pub raw: RawStream,
    pub id: QueueId,
    pub kind: QueueKind,
    /// The driver has them.
    pub(super) submitted: Progress,
    /// They have ended.
    retired: Progress,
    /// Their failures have been found, and have left their marks.
    pub(super) reviewed: Progress,
    /// A command that conflicts with them need not follow them, not even to learn of a failure.
    settled: Progress,
    pub(super) submitter: Mutex<Submitter>,
    pub(super) journal: Mutex<Journal>,
    /// The failures that a wait for this stream can return.
    pub inbox: Inbox,
    /// Those that a wait for the device can return, through the opening of it that made this stream.
    pub(super) client_inbox: Weak<Inbox>,
    /// How many of its events are alive. Each may be waited for to learn of a failure.
    pub events: AtomicUsize,
    /// No handle is left, so nothing more is submitted.
    is_closed: AtomicBool,
    /// Another library has the raw stream, so it may have work that no ticket stands for.
    pub(super) is_exposed: AtomicBool,
}

/// When a wait is to give up.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Deadline {
    start: Instant,
    limit: Duration,
}

impl Deadline {
    pub fn after(limit: Duration) -> Self {
        let start = Instant::now();
        Self { start, limit }
    }

    pub fn left(self) -> Duration {
        self.limit.saturating_sub(self.start.elapsed())
    }
}

/// Polls until `is_done`, more and more slowly, or until the deadline.
pub(crate) fn poll_until(
    deadline: Option<Deadline>,
    mut is_done: impl FnMut() -> Result<bool>,
) -> Result<()> {
    let start = Instant::now();
    while !is_done()? {
        if let Some(deadline) = deadline
            && deadline.left().is_zero()
        {
            let limit = deadline.limit;
            return Err(Error::Timeout { limit });
        }
        sleep((start.elapsed() / 8).min(Duration::from_millis(1)));
    }
    Ok(())
}

impl Queue {
    pub fn new(gpu: &'static Gpu, client_inbox: &Arc<Inbox>, kind: QueueKind) -> Result<Arc<Self>> {
        gpu.enter()?;
        let raw = match kind {
            QueueKind::Own(priority) => gpu.backend.create_stream(priority)?,
            QueueKind::Capture => gpu.backend.create_stream(Priority::Normal)?,
            QueueKind::Foreign(raw) => raw,
        };
        let queue = Arc::new(Self {
            gpu,
            raw,
            id: QueueId::new(),
            kind,
            submitted: Progress::default(),
            retired: Progress::default(),
            reviewed: Progress::default(),
            settled: Progress::default(),
            submitter: Mutex::new(Rank::Submit, Submitter::new(kind)),
            journal: Mutex::new(Rank::Journal, Journal::default()),
            inbox: Inbox::default(),
            client_inbox: Arc::downgrade(client_inbox),
            events: AtomicUsize::new(0),
            is_closed: AtomicBool::new(false),
            is_exposed: AtomicBool::new(false),
        });
        if let QueueKind::Foreign(_) = kind {
            queue.expose();
        }
        Ok(queue)
    }

    #[inline]
    pub fn is_capturing(&self) -> bool {
        self.kind == QueueKind::Capture
    }

    /// Refuses `what` on a stream that captures.
    pub fn require_live(&self, what: &str) -> Result<()> {
        if self.is_capturing() {
            let remedy = "do it on another stream, before or after launching the graph";
            return Err(Error::unsupported(
                format_args!("a graph cannot capture {what}"),
                remedy,
            ));
        }
        self.gpu.enter()
    }

    /// Notes that another library may submit to the raw stream, so that a wait for the device always asks about it.
    pub fn expose(self: &Arc<Self>) {
        if !self.is_exposed.swap(true, Relaxed) {
            self.enlist(&mut self.journal.lock());
        }
    }

    /// Names who knows the outcomes of its launches. This comes before the first of them.
    pub fn set_reporter(&self, reporter: Arc<dyn Reporter>) {
        let replaced = self.journal.lock().reporter.replace(reporter);
        drop(replaced);
    }

    /// Says that the last handle is gone. The stream's work goes on.
    pub fn close(self: &Arc<Self>) {
        let submitter = self.submitter.lock();
        self.is_closed.store(true, Release);
        drop(submitter);
        if let QueueKind::Foreign(_) = self.kind {
            // Its owner may destroy it next, so nothing may be left to ask it about.
            _ = self.drain(self.submitted());
        }
        if !self.is_capturing() {
            self.gpu.add_closed(self.clone());
        }
    }

    pub(super) fn is_closed(&self) -> bool {
        self.is_closed.load(Acquire)
    }

    pub fn submitted(&self) -> Ticket {
        self.submitted.get()
    }

    /// What has been submitted, once that includes `ticket`, which another thread may still be submitting.
    pub(super) fn submitted_past(&self, ticket: Ticket) -> Result<Ticket> {
        poll_until(None, || Ok(self.submitted() >= ticket))?;
        Ok(self.submitted())
    }

    pub(super) fn retired(&self) -> Ticket {
        self.retired.get()
    }

    pub fn has_retired(&self, ticket: Ticket) -> bool {
        self.retired() >= ticket
    }

    pub fn retire(&self, ticket: Ticket) {
        self.retired.advance(ticket);
    }

    #[inline]
    pub(super) fn has_settled(&self, ticket: Ticket) -> bool {
        self.settled.get() >= ticket
    }

    /// Lets the reviewed commands be forgotten, unless a stream that follows them should still get a failure.
    pub(super) fn settle(&self) {
        let reviewed = self.reviewed.get();
        if self.is_closed() || self.inbox.is_empty() {
            self.settled.advance(reviewed);
        }
    }

    /// Notes that a command has failed in a way that leaves the device usable.
    pub fn add_fault(&self, ticket: Ticket, error: Error) {
        self.journal.lock().faults.push_back((ticket, error));
    }

    /// Whether the command `ticket`, which is still running, has had such a failure.
    pub fn has_fault(&self, ticket: Ticket) -> bool {
        let journal = self.journal.lock();
        journal.faults.back().is_some_and(|(of, _)| *of == ticket)
    }

    /// The failures of the commands that await review, for a process that cannot wait for them to end.
    pub fn failures_so_far(&self) -> Vec<Error> {
        self.journal.lock().failures_so_far()
    }

    /// Lets a wait that covers the command `since` return a failure.
    pub(super) fn deliver(&self, since: Ticket, failure: &Arc<Failure>) {
        if failure.is_returned() {
            return;
        }
        self.inbox.add(since, failure, self.events.load(Relaxed));
        if let Some(inbox) = self.client_inbox.upgrade() {
            inbox.add(Ticket::NONE, failure, 0);
        }
    }

    /// Takes a driver's answer about this stream. After an error its launches may never be reviewed, so
    /// what they have printed is passed on now.
    pub fn checked<T>(&self, answer: Result<T>) -> Result<T> {
        if answer.is_err() {
            let reporters = self.journal.lock().reporters();
            reporters.iter().for_each(|reporter| reporter.salvage());
        }
        answer
    }

    /// Whether `ticket` has ended, asking the driver if need be.
    pub fn poll(&self, ticket: Ticket) -> Result<bool> {
        Ok(self.has_retired(ticket) || (self.is_idle()? && self.has_retired(ticket)))
    }

    /// Asks the driver, which also knows of work that was submitted through the raw handle.
    pub fn is_idle(&self) -> Result<bool> {
        let submitted = self.submitted();
        // SAFETY: the stream lives as long as `self`, or if foreign until its last ticket retires.
        let is_idle = self.checked(unsafe { self.gpu.backend.stream_is_idle(self.raw) })?;
        if is_idle {
            self.retire(submitted);
        }
        Ok(is_idle)
    }

    /// Waits for `ticket` to end.
    pub fn drain(&self, ticket: Ticket) -> Result<()> {
        self.gpu.enter()?;
        if self.has_retired(ticket) {
            return Ok(());
        }
        self.wait_for_driver(ticket)
    }

    /// Waits for `ticket` to end, and reviews it.
    pub fn wait(self: &Arc<Self>, ticket: Ticket) -> Result<()> {
        self.drain(ticket)?;
        self.review(ticket);
        Ok(())
    }

    fn wait_for_driver(&self, ticket: Ticket) -> Result<()> {
        let submitted = self.submitted_past(ticket)?;
        // SAFETY: the stream lives as long as `self`, or if foreign until its last ticket retires.
        self.checked(unsafe { self.gpu.backend.wait_stream(self.raw) })?;
        self.retire(submitted);
        Ok(())
    }

    /// As [`Queue::wait`], until the deadline, and also for the work that was submitted through the raw handle.
    pub fn synchronize(self: &Arc<Self>, ticket: Ticket, deadline: Option<Deadline>) -> Result<()> {
        self.gpu.enter()?;
        match deadline {
            _ if self.is_closed() && self.has_retired(ticket) => {}
            None => self.wait_for_driver(ticket)?,
            Some(_) if self.is_idle()? => {}
            // Other threads may keep the stream from ever being idle, so this waits for an event.
            // SAFETY: the stream lives as long as `self`, and the event until its last use.
            Some(_) => unsafe {
                let backend = &self.gpu.backend;
                let event = backend.record_event(self.raw, false)?;
                let reached = poll_until(deadline, || self.checked(backend.event_is_done(event)));
                reached.and(backend.destroy_event(event))?;
            },
        }
        self.review(ticket);
        Ok(())
    }
}

impl Drop for Queue {
    fn drop(&mut self) {
        for checkpoint in self.submitter.get_mut().checkpoints.drain(..) {
            self.gpu.release(Held::Event(checkpoint.event), Vec::new());
        }
        if !matches!(self.kind, QueueKind::Foreign(_)) {
            self.gpu.release(Held::Stream(self.raw), Vec::new());
        }
    }
}
