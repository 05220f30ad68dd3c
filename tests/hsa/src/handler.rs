//! Handlers that run when a signal meets a condition.
//!
//! As in ROCR, one thread runs them all, in passes over a list. A handler joins the list between
//! two passes, and the last in the list takes the place of one that has run, so they do not run in
//! the order in which they came. The thread goes on while the process exits: only destroying a
//! queue and shutting the runtime down wait for it.

use std::sync::atomic::Ordering::SeqCst;
use std::sync::{Arc, Condvar, Mutex, MutexGuard, PoisonError};
use std::thread::JoinHandle;
use std::time::Instant;

use crate::abi::{Result, Status, fatal, lock, require, spawn};
use crate::machine::MACHINE;
use crate::signal::{Condition, Handle, Signal};

static STATE: Mutex<State> = Mutex::new(State {
    thread: None,
    arrived: Vec::new(),
    last_arrival: None,
    woken: false,
    awaited_handshakes: 0,
    stopping: false,
});
static CHANGED: Condvar = Condvar::new();

struct State {
    thread: Option<JoinHandle<()>>,
    /// What joins the list after this pass.
    arrived: Vec<Entry>,
    last_arrival: Option<Instant>,
    /// Whether another pass may find something to do.
    woken: bool,
    awaited_handshakes: usize,
    stopping: bool,
}

enum Entry {
    Handler(Handler),
    Handshake(Handshake),
}

/// Answers whether it should run again.
type Function = extern "C" fn(i64, usize) -> bool;

struct Handler {
    signal: Arc<Signal>,
    condition: Condition,
    other: i64,
    function: Function,
    data: usize,
}

/// A place in the list, where one of ROCR's own handlers for a queue would be.
#[derive(Clone)]
pub struct Handshake(Arc<Mutex<Stage>>);

#[derive(PartialEq)]
enum Stage {
    Listed,
    Awaited,
    Done,
}

impl Handshake {
    pub fn register() -> Self {
        let handshake = Self(Arc::new(Mutex::new(Stage::Listed)));
        add(Entry::Handshake(handshake.clone()));
        handshake
    }

    /// Waits until the thread next comes to this place. Handlers further on may not have run by then.
    pub fn complete(&self) {
        let mut state = lock(&STATE);
        *lock(&self.0) = Stage::Awaited;
        state.awaited_handshakes += 1;
        state.woken = true;
        CHANGED.notify_all();
        drop(wait_while(state, |_| *lock(&self.0) != Stage::Done));
    }

    /// Returns whether it stays in the list.
    fn visit(&self) -> bool {
        let mut state = lock(&STATE);
        let mut stage = lock(&self.0);
        if *stage != Stage::Awaited {
            return true;
        }
        *stage = Stage::Done;
        state.awaited_handshakes -= 1;
        CHANGED.notify_all();
        drop(stage);
        drop(state);
        hold_back();
        false
    }
}

impl Handler {
    /// Returns whether it stays in the list.
    fn visit(&self) -> bool {
        let value = self.signal.load();
        if !self.condition.holds(value, self.other) {
            return true;
        }
        hold_back();
        let stays = (self.function)(value, self.data);
        if stays {
            wake();
        }
        stays
    }
}

pub fn wake() {
    lock(&STATE).woken = true;
    CHANGED.notify_all();
}

/// Lets the thread finish its pass, and ends it. The handlers that are left never run.
pub fn stop() {
    let mut state = lock(&STATE);
    let Some(thread) = state.thread.take() else {
        return;
    };
    state.stopping = true;
    CHANGED.notify_all();
    drop(state);
    thread
        .join()
        .unwrap_or_else(|_| fatal("the handlers' thread panicked"));
    let mut state = lock(&STATE);
    state.arrived.clear();
    state.stopping = false;
}

fn add(entry: Entry) {
    let mut state = lock(&STATE);
    if state.thread.is_none() && !state.stopping {
        state.thread = Some(spawn("hsa-handlers", serve));
    }
    state.arrived.push(entry);
    state.last_arrival = Some(Instant::now());
    state.woken = true;
    CHANGED.notify_all();
}

fn serve() {
    let mut list = Vec::new();
    loop {
        let mut state = wait_while(lock(&STATE), |state| !state.woken && !state.stopping);
        if state.stopping {
            return;
        }
        state.woken = false;
        list.append(&mut state.arrived);
        drop(state);
        run_pass(&mut list);
    }
}

fn run_pass(list: &mut Vec<Entry>) {
    let mut position = 0;
    while let Some(entry) = list.get(position) {
        let stays = match entry {
            Entry::Handler(handler) => handler.visit(),
            Entry::Handshake(handshake) => handshake.visit(),
        };
        if stays {
            position += 1;
        } else {
            list.swap_remove(position);
        }
    }
}

/// Plays a thread that a busy machine hardly schedules. It stalls until no handler has been added
/// for the machine's delay, and then takes a hundredth of that for each step. It hurries only
/// while the runtime itself waits for it.
fn hold_back() {
    let delay = MACHINE.handler_delay;
    let end_of_step = Instant::now() + delay / 100;
    let mut state = lock(&STATE);
    while state.awaited_handshakes == 0 && !state.stopping {
        let end = state
            .last_arrival
            .map_or(end_of_step, |arrival| end_of_step.max(arrival + delay));
        let left = end.saturating_duration_since(Instant::now());
        if left.is_zero() {
            return;
        }
        let waited = CHANGED.wait_timeout(state, left);
        state = waited.unwrap_or_else(PoisonError::into_inner).0;
    }
}

fn wait_while(
    state: MutexGuard<'static, State>,
    condition: impl FnMut(&mut State) -> bool,
) -> MutexGuard<'static, State> {
    CHANGED
        .wait_while(state, condition)
        .unwrap_or_else(PoisonError::into_inner)
}

#[unsafe(no_mangle)]
extern "C" fn hsa_amd_signal_async_handler(
    signal: Handle,
    condition: Condition,
    other: i64,
    function: Option<Function>,
    data: usize,
) -> Result {
    let function = function.ok_or(Status::INVALID_ARGUMENT)?;
    let signal = signal.find()?;
    require(signal.interrupts, Status::INVALID_SIGNAL)?;
    signal.has_handler.store(true, SeqCst);
    add(Entry::Handler(Handler {
        signal,
        condition,
        other,
        function,
        data,
    }));
    Ok(())
}
