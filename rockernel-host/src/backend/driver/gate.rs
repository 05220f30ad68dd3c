//! Keeps threads out of the drivers while the process ends.
//!
//! `exit` does not stop the other threads, and it runs the drivers' teardown. HIP frees its devices
//! there without a guard, so a call that another thread makes meanwhile would use freed memory.

use std::cell::Cell;
use std::sync::OnceLock;
use std::sync::atomic::Ordering::{AcqRel, Acquire, Relaxed, Release};
use std::sync::atomic::{AtomicBool, AtomicUsize};
use std::time::{Duration, Instant};

use crate::{Error, Result};

/// How long after the gate is shut a thread is held, before its call fails. The process has
/// normally ended by then, unless an exit handler is waiting for that very thread.
const HOLD: Duration = Duration::from_secs(15);
/// The bit of [`STATE`] that says that the gate is shut.
const SHUT: usize = 1 << (usize::BITS - 1);

/// How many calls of a driver are under way, and [`SHUT`].
static STATE: AtomicUsize = AtomicUsize::new(0);
static SHUT_AT: OnceLock<Instant> = OnceLock::new();
static HAS_DRIVER: AtomicBool = AtomicBool::new(false);

/// What a shut gate does with a thread.
#[derive(Clone, Copy)]
enum Treatment {
    Hold,
    /// For the thread that runs the exit handlers, which must get on.
    Refuse,
    Admit,
}

thread_local! {
    static TREATMENT: Cell<Treatment> = const { Cell::new(Treatment::Hold) };
}

/// Counts a call of a driver as under way.
pub(crate) struct Inside(());

impl Drop for Inside {
    #[inline]
    fn drop(&mut self) {
        STATE.fetch_sub(1, Release);
    }
}

/// Comes before each call of a driver.
#[inline]
pub(crate) fn enter() -> Result<Inside> {
    let is_shut = STATE.fetch_add(1, Acquire) & SHUT != 0;
    let inside = Inside(());
    if is_shut { stop(inside) } else { Ok(inside) }
}

#[cold]
fn stop(inside: Inside) -> Result<Inside> {
    match TREATMENT.get() {
        Treatment::Admit => return Ok(inside),
        Treatment::Refuse => {}
        // An error at once would make a sound program print a panic, or abort, as it ends.
        Treatment::Hold => {
            drop(inside);
            std::thread::sleep(HOLD.saturating_sub(SHUT_AT.wait().elapsed()));
        }
    }
    Err(Error::unsupported(
        "the process is ending, and the GPU's driver with it",
        "finish with the GPU before `main` returns",
    ))
}

pub(super) fn note_driver() {
    HAS_DRIVER.store(true, Relaxed);
}

/// Whether a GPU of either vendor has been opened.
pub(crate) fn has_driver() -> bool {
    HAS_DRIVER.load(Relaxed)
}

/// Lets no further call begin. The thread that is running the exit handlers calls this.
pub(crate) fn shut() {
    TREATMENT.set(Treatment::Refuse);
    SHUT_AT.get_or_init(Instant::now);
    STATE.fetch_or(SHUT, AcqRel);
}

/// Waits for the calls that are under way to return, and lets this thread alone make more.
pub(crate) fn take_over() {
    while STATE.load(Acquire) != SHUT {
        std::thread::sleep(Duration::from_micros(100));
    }
    TREATMENT.set(Treatment::Admit);
}
