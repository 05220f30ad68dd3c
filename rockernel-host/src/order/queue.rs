//! A stream's tickets: what was submitted, what has ended, and what it follows.

use std::ops::Range;
use std::sync::atomic::Ordering::{AcqRel, Acquire, Relaxed, Release};
use std::sync::atomic::{AtomicBool, AtomicU64};
use std::sync::{Arc, Mutex, MutexGuard};
use std::time::{Duration, Instant};

use super::ledger::Covers;
use super::{Access, Ledger, Need, uses};
use crate::backend::RawStream;
use crate::gpu::Gpu;
use crate::resource::{Held, Resource};
use crate::{Error, Priority, Result, lock};

/// How many other streams a queue remembers following.
const MAX_FOLLOWED: usize = 32;

/// What a queue's stream is.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Mode {
    /// A default stream, shared or a thread's.
    Default,
    Own(Priority),
    /// The user's, who destroys it.
    Foreign(RawStream),
    /// One that records a graph.
    Capture,
}

/// An access of a captured command: resource, range, and whether it writes.
pub(crate) type Recorded = (Arc<Resource>, Range<u64>, bool);

/// A stream, for as long as a handle or a resource's history names it.
pub(crate) struct Queue {
    pub gpu: &'static Gpu,
    pub raw: RawStream,
    pub id: u64,
    /// Which opening of the device it belongs to.
    pub client: u64,
    pub mode: Mode,
    pub ledger: Arc<Ledger>,
    /// No handle is left, so nothing more is submitted.
    pub closed: AtomicBool,
    /// The driver has every command up to this ticket.
    submitted: AtomicU64,
    /// Every command up to this ticket has ended.
    retired: AtomicU64,
    state: Mutex<State>,
    covers: Mutex<Covers>,
}

#[derive(Default)]
struct State {
    /// Other queues' ids, and the ticket up to which this one follows each.
    followed: Vec<(u64, u64)>,
    /// While a graph is captured, what its commands access.
    recorded: Option<Vec<Recorded>>,
}

/// The right to give the driver one command, which counts as submitted when this is dropped.
pub(crate) struct Turn<'a> {
    pub ticket: u64,
    queue: &'a Arc<Queue>,
    state: MutexGuard<'a, State>,
}

/// Polls until `done`, more and more slowly, or until `limit` has passed since its instant.
pub(crate) fn poll_until(
    limit: Option<(Instant, Duration)>,
    mut done: impl FnMut() -> Result<bool>,
) -> Result<()> {
    let start = Instant::now();
    while !done()? {
        if let Some((since, limit)) = limit
            && since.elapsed() >= limit
        {
            return Err(Error::Timeout { limit });
        }
        std::thread::sleep((start.elapsed() / 8).min(Duration::from_millis(1)));
    }
    Ok(())
}

impl Queue {
    pub fn new(gpu: &'static Gpu, client: u64, mode: Mode) -> Result<Arc<Self>> {
        static NEXT_ID: AtomicU64 = AtomicU64::new(0);
        gpu.enter()?;
        let ledger = Arc::new(Ledger::default());
        let raw = match mode {
            Mode::Own(priority) => gpu.backend.create_stream(priority, &ledger.faults)?,
            Mode::Default | Mode::Capture => gpu
                .backend
                .create_stream(Priority::Normal, &ledger.faults)?,
            Mode::Foreign(raw) => raw,
        };
        let recorded = (mode == Mode::Capture).then(Vec::new);
        let queue = Arc::new(Self {
            gpu,
            raw,
            id: NEXT_ID.fetch_add(1, Relaxed),
            client,
            mode,
            ledger,
            closed: AtomicBool::new(false),
            submitted: AtomicU64::new(0),
            retired: AtomicU64::new(0),
            state: Mutex::new(State {
                followed: Vec::new(),
                recorded,
            }),
            covers: Mutex::default(),
        });
        if mode != Mode::Capture {
            gpu.add_queue(&queue);
        }
        Ok(queue)
    }

    /// Starts a command, once the stream follows everything that conflicts with `accesses`.
    #[inline(always)]
    pub fn begin<'a, 'b>(
        self: &'a Arc<Self>,
        accesses: impl Iterator<Item: Into<Option<Access<'b>>>> + Clone,
    ) -> Result<Turn<'a>> {
        self.begin_with(accesses, false)
    }

    /// As [`Queue::begin`]. `unborrowed` says that the host may hold references to the memory.
    #[inline(always)]
    pub fn begin_with<'a, 'b>(
        self: &'a Arc<Self>,
        accesses: impl Iterator<Item: Into<Option<Access<'b>>>> + Clone,
        unborrowed: bool,
    ) -> Result<Turn<'a>> {
        self.gpu.enter()?;
        let state = lock(&self.state);
        let ticket = self.submitted.load(Relaxed) + 1;
        let mut turn = Turn {
            ticket,
            queue: self,
            state,
        };
        if self.mode == Mode::Capture {
            let ended = || {
                Error::unsupported(
                    "this stream's capture has ended",
                    "launch the graph on another stream",
                )
            };
            let recorded = turn.state.recorded.as_mut().ok_or_else(ended)?;
            recorded.extend(
                accesses
                    .filter_map(Into::into)
                    .map(|access| (access.resource.clone(), access.range, access.write)),
            );
            return Ok(turn);
        }
        let follows = |queue: &Self, ticket| turn.follows(queue, ticket);
        for need in uses::enter(self, ticket, accesses.map(Into::into), unborrowed, follows)? {
            turn.follow(&need)?;
        }
        Ok(turn)
    }

    /// Ends a capture's recording.
    pub fn take_recorded(&self) -> Vec<Recorded> {
        lock(&self.state).recorded.take().unwrap_or_default()
    }

    /// Refuses `what` on a stream that captures.
    pub fn require_live(&self, what: &str) -> Result<()> {
        if self.mode == Mode::Capture {
            let remedy = "do it on another stream, before or after launching the graph";
            return Err(Error::unsupported(
                format_args!("a graph cannot capture {what}"),
                remedy,
            ));
        }
        self.gpu.enter()
    }

    #[inline]
    pub fn is_capturing(&self) -> bool {
        self.mode == Mode::Capture
    }

    pub fn submitted(&self) -> u64 {
        self.submitted.load(Acquire)
    }

    /// What has been submitted, once that includes `ticket`, whose turn another thread may still hold.
    fn submitted_past(&self, ticket: u64) -> Result<u64> {
        poll_until(None, || Ok(self.submitted() >= ticket))?;
        Ok(self.submitted())
    }

    pub fn has_retired(&self, ticket: u64) -> bool {
        self.retired.load(Acquire) >= ticket
    }

    pub fn retire(&self, ticket: u64) {
        self.retired.fetch_max(ticket, AcqRel);
    }

    /// Whether `ticket` has ended, asking the driver if need be.
    pub fn poll(&self, ticket: u64) -> Result<bool> {
        Ok(self.has_retired(ticket) || (self.is_idle()? && self.has_retired(ticket)))
    }

    /// Asks the driver, which also knows of work that was submitted through the raw handle.
    pub fn is_idle(&self) -> Result<bool> {
        let submitted = self.submitted();
        // SAFETY: the stream lives as long as `self`, or if foreign until its last ticket retires.
        let idle = unsafe { self.gpu.backend.stream_is_idle(self.raw) }
            .inspect_err(|_| self.ledger.flush())?;
        if idle {
            self.retire(submitted);
        }
        Ok(idle)
    }

    /// Waits for `ticket` to end, and leaves its failures for a later wait.
    pub fn drain(&self, ticket: u64) -> Result<()> {
        self.gpu.enter()?;
        if self.has_retired(ticket) {
            return Ok(());
        }
        self.wait_for_driver(ticket)
    }

    fn wait_for_driver(&self, ticket: u64) -> Result<()> {
        let submitted = self.submitted_past(ticket)?;
        // SAFETY: the stream lives as long as `self`, or if foreign until its last ticket retires.
        unsafe { self.gpu.backend.wait_stream(self.raw) }.inspect_err(|_| self.ledger.flush())?;
        self.retire(submitted);
        Ok(())
    }

    /// As [`Queue::drain`], for as long as `limit` allows, and also for the work that was submitted
    /// through the raw handle, which has no tickets.
    pub fn synchronize(&self, ticket: u64, limit: Option<(Instant, Duration)>) -> Result<()> {
        self.gpu.enter()?;
        if self.closed.load(Acquire) && self.has_retired(ticket) {
            return Ok(());
        }
        if limit.is_none() {
            return self.wait_for_driver(ticket);
        }
        if self.is_idle()? {
            return Ok(());
        }
        // Other threads may keep the stream from ever being idle.
        let backend = &self.gpu.backend;
        // SAFETY: the stream lives as long as `self`, and the event until its last use.
        unsafe {
            let event = backend.record_event(self.raw, false)?;
            let done = poll_until(limit, || backend.event_is_done(event));
            done.inspect_err(|_| self.ledger.flush())
                .and(backend.destroy_event(event))?;
        }
        self.retire(ticket);
        Ok(())
    }

    /// Takes a failure of what ended with `ticket`, on this stream or on one that it followed.
    pub fn report(&self, ticket: u64) -> Result<()> {
        let covered = lock(&self.covers).at(ticket);
        covered
            .iter()
            .try_for_each(|(ledger, upto)| ledger.take(*upto))?;
        self.ledger.take(ticket)?;
        lock(&self.covers).settle(ticket);
        self.ledger.settle(ticket);
        Ok(())
    }

    /// Waits for `ticket`, and reports.
    pub fn wait(&self, ticket: u64) -> Result<()> {
        self.drain(ticket)?;
        self.report(ticket)
    }

    /// Whether it is closed and idle, with nothing left to report.
    pub fn is_finished(&self) -> bool {
        let closed = self.closed.load(Acquire);
        let ticket = self.submitted();
        let finished = closed && self.poll(ticket).unwrap_or(false) && self.ledger.is_clean(ticket);
        if finished {
            let covered = lock(&self.covers).at(ticket);
            if covered.iter().all(|(ledger, upto)| ledger.is_clean(*upto)) {
                self.ledger.settle(ticket);
            }
        }
        finished && self.ledger.settled() >= ticket
    }
}

impl Drop for Queue {
    fn drop(&mut self) {
        if !matches!(self.mode, Mode::Foreign(_)) {
            self.gpu.release(Held::Stream(self.raw), Vec::new());
        }
    }
}

impl Turn<'_> {
    #[inline]
    fn follows(&self, other: &Queue, ticket: u64) -> bool {
        self.state
            .followed
            .iter()
            .any(|&(id, upto)| id == other.id && upto >= ticket)
    }

    #[cold]
    fn follow(&mut self, need: &Need) -> Result<()> {
        let (this, other, mut upto) = (self.queue, &need.queue, need.ticket);
        if self.follows(other, upto) {
            return Ok(());
        }
        if other.gpu.kind() != this.gpu.kind() {
            other.drain(upto)?;
        } else if !other.has_retired(upto) {
            upto = other.submitted_past(upto)?;
            // SAFETY: both streams live as long as their queues, and the event until its last use.
            let by_event = || unsafe {
                let event = other.gpu.backend.record_event(other.raw, false)?;
                let followed = this.gpu.backend.follow_event(this.raw, event);
                followed.and(other.gpu.backend.destroy_event(event))
            };
            // Later commands rely on this order, so it must hold even if the driver has no event.
            by_event().or_else(|_| other.drain(upto))?;
        }
        if need.data || other.client == this.client {
            self.cover_queue(other, upto);
        }
        Ok(())
    }

    /// Notes that the stream now follows `other` up to the ticket `upto`.
    pub fn cover_queue(&mut self, other: &Queue, upto: u64) {
        let inherited = lock(&other.covers).at(upto);
        inherited
            .iter()
            .for_each(|(ledger, upto)| self.cover(ledger, *upto));
        self.cover(&other.ledger, upto);
        let followed = &mut self.state.followed;
        followed.retain(|&(id, _)| id != other.id);
        followed.truncate(MAX_FOLLOWED);
        followed.insert(0, (other.id, upto));
    }

    /// Makes a wait for this command report what `ledger` holds up to `upto`.
    pub fn cover(&self, ledger: &Arc<Ledger>, upto: u64) {
        if !Arc::ptr_eq(ledger, &self.queue.ledger) {
            lock(&self.queue.covers).add(self.ticket, ledger, upto);
        }
    }
}

impl Drop for Turn<'_> {
    #[inline(always)]
    fn drop(&mut self) {
        self.queue.submitted.store(self.ticket, Release);
    }
}
