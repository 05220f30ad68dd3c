//! A stream: a thread that runs commands in order.

use std::collections::VecDeque;
use std::panic::{AssertUnwindSafe, catch_unwind};
use std::sync::{Arc, Condvar, Mutex, MutexGuard, OnceLock, PoisonError};
use std::time::Instant;

use super::watch::Watch;
use crate::backend::Callback;
use crate::faults::{Faults, panic_message};
use crate::{Error, Result, lock};

/// How far the host may run ahead before it is held up, as a hardware queue would hold it.
const DEPTH: usize = 4096;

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
    pending: VecDeque<Command>,
    submitted: u64,
    done: u64,
    started: bool,
    closed: bool,
    captured: Option<Vec<Work>>,
}

pub(super) struct Stream {
    state: Mutex<State>,
    /// Signals the stream's thread.
    has_work: Condvar,
    /// Signals everyone else.
    progressed: Condvar,
    faults: Arc<Faults>,
}

fn wait_while<'a>(
    signal: &Condvar,
    state: MutexGuard<'a, State>,
    condition: impl FnMut(&mut State) -> bool,
) -> MutexGuard<'a, State> {
    signal
        .wait_while(state, condition)
        .unwrap_or_else(PoisonError::into_inner)
}

impl Stream {
    pub fn new(faults: Arc<Faults>) -> Self {
        let (state, has_work, progressed) = Default::default();
        Self {
            state,
            has_work,
            progressed,
            faults,
        }
    }

    pub fn push(self: &Arc<Self>, command: Command) -> Result<()> {
        let mut state = lock(&self.state);
        if let (Some(captured), Command::Work(work, _)) = (&mut state.captured, &command) {
            captured.push(work.clone());
            return Ok(());
        }
        let is_full = |state: &mut State| state.pending.len() >= DEPTH;
        self.append(&mut wait_while(&self.progressed, state, is_full), command)
    }

    /// An event at the present end. A wait with a time limit needs one, so this is never held up. The
    /// queue stays bounded since events with nothing between them are one.
    pub fn record(self: &Arc<Self>) -> Result<Arc<Event>> {
        let mut state = lock(&self.state);
        if let Some(Command::Record(event)) = state.pending.back() {
            return Ok(event.clone());
        }
        let event = Arc::new(Event::new());
        self.append(&mut state, Command::Record(event.clone()))?;
        Ok(event)
    }

    fn append(self: &Arc<Self>, state: &mut State, command: Command) -> Result<()> {
        if !state.started {
            let stream = self.clone();
            let thread = std::thread::Builder::new().name("rockernel-stream".into());
            thread.spawn(move || stream.run()).map_err(|error| {
                Error::unsupported(
                    format_args!("cannot start a stream's thread: {error}"),
                    "use fewer streams",
                )
            })?;
            state.started = true;
        }
        state.pending.push_back(command);
        state.submitted += 1;
        self.has_work.notify_one();
        Ok(())
    }

    pub fn wait(&self) {
        let state = lock(&self.state);
        let target = state.submitted;
        drop(wait_while(&self.progressed, state, |state| {
            state.done < target
        }));
    }

    pub fn is_idle(&self) -> bool {
        let state = lock(&self.state);
        state.done == state.submitted
    }

    pub fn close(&self) {
        lock(&self.state).closed = true;
        self.has_work.notify_one();
    }

    pub fn begin_capture(&self) {
        lock(&self.state).captured = Some(Vec::new());
    }

    pub fn end_capture(&self) -> Vec<Work> {
        lock(&self.state).captured.take().unwrap_or_default()
    }

    fn next(&self) -> Option<Command> {
        let idle = |state: &mut State| state.pending.is_empty() && !state.closed;
        wait_while(&self.has_work, lock(&self.state), idle)
            .pending
            .pop_front()
    }

    fn run(&self) {
        while let Some(command) = self.next() {
            // A stream that died would leave every wait hanging.
            let outcome =
                catch_unwind(AssertUnwindSafe(|| command.run())).unwrap_or_else(|panic| {
                    let report = format!(
                        "the emulator failed: {}; please report this",
                        panic_message(&*panic)
                    );
                    Err(Error::Fault { report })
                });
            if let Err(error) = outcome {
                self.faults.push(error);
            }
            lock(&self.state).done += 1;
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
