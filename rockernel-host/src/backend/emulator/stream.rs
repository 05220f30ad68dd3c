//! A stream: a thread that runs commands in order.

use std::collections::VecDeque;
use std::panic::{AssertUnwindSafe, catch_unwind};
use std::sync::{Arc, OnceLock};
use std::time::{Duration, Instant};

use super::watch::Watch;
use crate::backend::{Callback, FaultSink};
use crate::panic::message_of;
use crate::sync::{Condvar, Mutex, Rank};
use crate::{Error, Result};

/// How far the host may run ahead before it is held up, as a hardware queue would hold it.
const DEPTH: usize = 4096;
/// How long an idle stream keeps its thread. A program may have more streams than it can have threads.
const LINGER: Duration = Duration::from_millis(200);

/// Something that a graph can replay.
pub(super) type Work = Arc<dyn Fn(&Watch) -> Result<()> + Send + Sync>;
/// The time at which a stream reached a point.
pub(super) type Event = OnceLock<Instant>;

pub(super) enum Command {
    Work(Work, Watch),
    Call(Callback),
    Record(Arc<Event>),
    Follow(Arc<Event>),
}

#[derive(Default)]
struct State {
    /// Each with who hears of its fault.
    pending: VecDeque<(Command, Option<FaultSink>)>,
    /// Who hears of the faults of the next commands.
    faults: Option<FaultSink>,
    /// How many of them are events, which take no room in the queue.
    events: usize,
    submitted: u64,
    done: u64,
    has_thread: bool,
    closed: bool,
    captured: Option<Vec<Work>>,
}

impl State {
    fn is_full(&self) -> bool {
        self.pending.len() - self.events >= DEPTH
    }
}

pub(super) struct Stream {
    state: Mutex<State>,
    /// Signals the stream's thread.
    has_work: Condvar,
    /// Signals everyone else.
    progressed: Condvar,
}

impl Stream {
    pub fn new() -> Self {
        Self {
            state: Mutex::new(Rank::Backend, State::default()),
            has_work: Condvar::default(),
            progressed: Condvar::default(),
        }
    }

    pub fn route_faults(&self, report: FaultSink) {
        self.state.lock().faults = Some(report);
    }

    pub fn push(self: &Arc<Self>, command: Command) -> Result<()> {
        let mut state = self.state.lock();
        if let (Some(captured), Command::Work(work, _)) = (&mut state.captured, &command) {
            captured.push(work.clone());
            return Ok(());
        }
        let is_full = |state: &mut State| state.is_full();
        self.append(&mut self.progressed.wait_while(state, is_full), command)
    }

    /// An event at the present end. A wait with a time limit needs one, so this is never held up. The
    /// queue stays bounded since events with nothing between them are one.
    pub fn record(self: &Arc<Self>) -> Result<Arc<Event>> {
        let mut state = self.state.lock();
        if let Some((Command::Record(event), _)) = state.pending.back() {
            return Ok(event.clone());
        }
        let event = Arc::new(Event::new());
        self.append(&mut state, Command::Record(event.clone()))?;
        state.events += 1;
        Ok(event)
    }

    fn append(self: &Arc<Self>, state: &mut State, command: Command) -> Result<()> {
        if !state.has_thread {
            let stream = self.clone();
            let thread = std::thread::Builder::new().name("rockernel-stream".into());
            thread.spawn(move || stream.run()).map_err(|error| {
                Error::unsupported(
                    format_args!("cannot start a stream's thread: {error}"),
                    "use fewer streams",
                )
            })?;
            state.has_thread = true;
        }
        let faults = state.faults.clone();
        state.pending.push_back((command, faults));
        state.submitted += 1;
        self.has_work.notify_all();
        Ok(())
    }

    pub fn wait(&self) {
        let state = self.state.lock();
        let target = state.submitted;
        drop(
            self.progressed
                .wait_while(state, |state| state.done < target),
        );
    }

    pub fn is_idle(&self) -> bool {
        let state = self.state.lock();
        state.done == state.submitted
    }

    pub fn close(&self) {
        self.state.lock().closed = true;
        self.has_work.notify_all();
    }

    pub fn begin_capture(&self) {
        self.state.lock().captured = Some(Vec::new());
    }

    pub fn end_capture(&self) -> Vec<Work> {
        self.state.lock().captured.take().unwrap_or_default()
    }

    /// The next command, or `None` if the thread is to end.
    fn next(&self) -> Option<(Command, Option<FaultSink>)> {
        let is_idle = |state: &mut State| state.pending.is_empty() && !state.closed;
        let mut state = self
            .has_work
            .wait_timeout_while(self.state.lock(), LINGER, is_idle);
        state.has_thread = !state.pending.is_empty();
        // The command may not end until the host has got on, so the host must hear of the room now.
        if state.is_full() {
            self.progressed.notify_all();
        }
        let next = state.pending.pop_front()?;
        state.events -= usize::from(matches!(next.0, Command::Record(_)));
        Some(next)
    }

    fn run(&self) {
        while let Some((command, faults)) = self.next() {
            // A stream that died would leave every wait hanging.
            let outcome =
                catch_unwind(AssertUnwindSafe(|| command.run())).unwrap_or_else(|panic| {
                    let report = format!(
                        "the emulator failed: {}; please report this",
                        message_of(&*panic)
                    );
                    Err(Error::Fault { report })
                });
            if let (Err(error), Some(report)) = (outcome, faults) {
                report(error);
            }
            self.state.lock().done += 1;
            self.progressed.notify_all();
        }
    }
}

impl Command {
    fn run(self) -> Result<()> {
        match self {
            Self::Work(work, watch) => work(&watch)?,
            Self::Call(callback) => callback(),
            Self::Record(event) => _ = event.set(Instant::now()),
            Self::Follow(event) => _ = event.wait(),
        }
        Ok(())
    }
}
