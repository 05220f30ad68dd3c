//! Printed text on its way to the process's standard streams.
//!
//! The thread that serves a ring does not write it. A program may hold the lock on `stdout` while it waits for a
//! kernel, and that kernel may be waiting for room in the ring.

use std::cell::Cell;
use std::collections::VecDeque;
use std::fmt;
use std::io::{self, Write};
use std::sync::Arc;
use std::sync::atomic::AtomicBool;
use std::sync::atomic::Ordering::{Acquire, Release};
use std::time::Duration;

use crate::runtime::Failure;
use crate::sync::{Condvar, Mutex, Rank};
use crate::{Error, Result};

/// How much text may wait. Beyond that the kernel is held up.
const MAX_BYTES: u64 = 64 << 20;
/// How long text is gathered, so that a flood of lines takes few system calls.
const GATHER: Duration = Duration::from_millis(1);
/// After waiting this long for the lock on a stream, a spool takes it that the holder is waiting for a kernel.
const PATIENCE: Duration = Duration::from_millis(250);

/// The spools that have a thread, or text that is waiting for one.
static BUSY: Mutex<Vec<Arc<Spool>>> = Mutex::new(Rank::Registry, Vec::new());
/// Whether there are any. Each hostcall and each wait asks.
static IS_ANY_BUSY: AtomicBool = AtomicBool::new(false);

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum StandardStream {
    Output,
    Error,
}

#[derive(Debug)]
pub(super) struct Spool {
    state: Mutex<State>,
    changed: Condvar,
}

#[derive(Debug, Default)]
struct State {
    /// Runs of text. One that is being written stays here, empty.
    runs: VecDeque<(StandardStream, String)>,
    /// How many bytes have been pushed, and how many of those have been written.
    pushed: u64,
    written: u64,
    is_listed: bool,
    has_thread: bool,
    /// Somebody is waiting for the text, so the thread is to gather no more.
    is_urgent: bool,
    /// How many threads are waiting for the lock on a stream, to write.
    locking: usize,
    is_writing: bool,
    /// They have waited for longer than [`PATIENCE`].
    is_stalled: bool,
    /// Why text was lost, until a wait returns that.
    error: Option<Arc<Failure>>,
}

impl Default for Spool {
    fn default() -> Self {
        Self {
            state: Mutex::new(Rank::Spool, State::default()),
            changed: Condvar::default(),
        }
    }
}

impl Spool {
    /// It never waits. It returns whether there is too much text, or no thread to write it.
    pub fn push(self: &Arc<Self>, stream: StandardStream, text: &str) -> bool {
        if text.is_empty() {
            return false;
        }
        let mut state = self.state.lock();
        match state.runs.back_mut() {
            Some((last, run)) if *last == stream && !run.is_empty() => run.push_str(text),
            _ => state.runs.push_back((stream, text.to_owned())),
        }
        state.pushed += text.len() as u64;
        self.set_listed(&mut state, true);
        if !state.has_thread {
            let spool = self.clone();
            let thread = std::thread::Builder::new().name("rockernel-print".into());
            state.has_thread = thread.spawn(move || spool.run()).is_ok();
        }
        !state.has_thread || state.pushed - state.written > MAX_BYTES
    }

    fn set_listed(self: &Arc<Self>, state: &mut State, is_listed: bool) {
        if std::mem::replace(&mut state.is_listed, is_listed) != is_listed {
            let mut busy = BUSY.lock();
            busy.retain(|other| !Arc::ptr_eq(other, self));
            busy.extend(is_listed.then(|| self.clone()));
            IS_ANY_BUSY.store(!busy.is_empty(), Release);
        }
    }

    fn run(self: Arc<Self>) {
        loop {
            let is_calm = |state: &mut State| !state.is_urgent;
            let mut state = self
                .changed
                .wait_timeout_while(self.state.lock(), GATHER, is_calm);
            // After urgent text, more is likely to come soon.
            if !std::mem::take(&mut state.is_urgent) && state.runs.is_empty() {
                state.has_thread = false;
                return self.set_listed(&mut state, false);
            }
            drop(state);
            self.flush();
        }
    }

    /// Returns once all that was pushed before is written. The caller may hold the lock on either stream.
    pub fn flush(&self) {
        let mut state = self.state.lock();
        let goal = state.pushed;
        while let Some(&(stream, _)) = state.runs.front().filter(|_| state.written < goal) {
            state.locking += 1;
            drop(state);
            // Only the holder of a stream's lock takes a run for it. So no thread waits for that lock with text
            // in hand that the holder is waiting for.
            let _stdout = (stream == StandardStream::Output).then(|| io::stdout().lock());
            let _stderr = (stream == StandardStream::Error).then(|| io::stderr().lock());
            state = self.state.lock();
            state.locking -= 1;
            let text = match state.runs.front_mut() {
                Some((first, run)) if *first == stream => std::mem::take(run),
                _ => continue,
            };
            state.is_writing = true;
            drop(state);
            let outcome = stream.write(&text);
            state = self.state.lock();
            state.runs.pop_front();
            state.written += text.len() as u64;
            state.is_writing = false;
            state.is_stalled = false;
            if let Err(error) = outcome {
                state.error.get_or_insert_with(|| Failure::on_host(error));
            }
            self.changed.notify_all();
        }
    }

    /// Waits for the spool's own thread to write all that was pushed before, unless it cannot get at a stream.
    fn await_written(&self) {
        let mut state = self.state.lock();
        let goal = state.pushed;
        while state.written < goal && state.has_thread && !state.is_stalled {
            state.is_urgent = true;
            self.changed.notify_all();
            let before = state.written;
            state = self
                .changed
                .wait_timeout_while(state, PATIENCE, |state| state.written == before);
            state.is_stalled = state.written == before && state.locking > 0 && !state.is_writing;
        }
    }

    /// Returns the error with which writing has failed since the last call.
    pub fn take_error(&self) -> Result<()> {
        let failure = self.state.lock().error.take();
        failure.map_or(Ok(()), |failure| Err(failure.returned()))
    }
}

/// Waits for the text of all spools but one, as long as nobody keeps the lock on a stream for it.
#[inline]
pub(super) fn await_all_but(except: Option<&Arc<Spool>>) {
    if IS_ANY_BUSY.load(Acquire) {
        let busy = BUSY.lock().clone();
        let others = busy
            .iter()
            .filter(|spool| except.is_none_or(|own| !Arc::ptr_eq(own, spool)));
        others.for_each(|spool| spool.await_written());
    }
}

/// As [`await_all_but`], with no exception.
pub(crate) fn await_all() {
    await_all_but(None);
}

/// Takes the text that nobody has begun to write.
pub(super) fn take_unwritten() -> Vec<(StandardStream, String)> {
    let mut unwritten = Vec::new();
    let busy = BUSY.lock().clone();
    for spool in busy {
        let state = &mut *spool.state.lock();
        for (stream, run) in &mut state.runs {
            state.written += run.len() as u64;
            unwritten.push((*stream, std::mem::take(run)));
        }
    }
    unwritten
}

impl StandardStream {
    fn write(self, text: &str) -> Result<()> {
        let text = Watched {
            text,
            error: Cell::new(None),
        };
        let (stream, flushed) = match self {
            Self::Output => {
                print!("{text}");
                ("standard output", io::stdout().flush())
            }
            Self::Error => {
                eprint!("{text}");
                ("standard error", Ok(()))
            }
        };
        let outcome = text.error.take().map_or(flushed, Err);
        outcome.map_err(|error| Error::Output {
            stream,
            source: Arc::new(error),
        })
    }
}

/// Text that keeps the error of writing it to itself. Only the macros reach the test runner's capture, and they
/// would panic on an error.
struct Watched<'a> {
    text: &'a str,
    error: Cell<Option<io::Error>>,
}

impl fmt::Display for Watched<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        if f.write_str(self.text).is_err() {
            self.error.set(Some(io::Error::last_os_error()));
        }
        Ok(())
    }
}
