//! What the runtime knows of the calling thread.

use std::cell::Cell;

use super::Gpu;
use super::ids::ThreadId;
use crate::sync::{self, per_thread};

/// Who waits for the code that a thread is running. That code would hang if it waited for them in turn.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Waiter {
    Nobody,
    /// The device at this address.
    Device(usize),
    /// Whoever wants to submit to one stream of the device at this address.
    Stream(usize),
    /// A driver, or several devices.
    Any,
}

per_thread! {
    static WAITER: Cell<Waiter> = const { Cell::new(Waiter::Nobody) };
    static ID: Cell<Option<ThreadId>> = const { Cell::new(None) };
}

#[inline]
pub(crate) fn id() -> ThreadId {
    ID.get().unwrap_or_else(|| {
        let id = ThreadId::new();
        ID.set(Some(id));
        id
    })
}

#[inline]
pub(super) fn waiter() -> Waiter {
    WAITER.get()
}

/// Whether a device is waiting for this thread, which is then in a callback or a hostcall's handler.
pub(crate) fn is_waited_for() -> bool {
    waiter() != Waiter::Nobody
}

/// Whether this thread is in a program's closure that submits to a stream of `gpu`.
pub(super) fn is_submitting_to(gpu: &Gpu) -> bool {
    waiter() == Waiter::Stream(gpu.address())
}

/// Runs a program's closure, for which `waiter` waits.
pub(super) fn keeping_waiting<R>(waiter: Waiter, closure: impl FnOnce() -> R) -> R {
    // Whoever was waiting for this thread still is.
    let waiter = if is_waited_for() { Waiter::Any } else { waiter };
    with_waiter(waiter, || sync::in_a_new_order(closure))
}

/// Runs code of the runtime's own, which is known not to wait for whoever is waiting for this thread.
pub(super) fn as_if_free<R>(work: impl FnOnce() -> R) -> R {
    with_waiter(Waiter::Nobody, work)
}

fn with_waiter<R>(waiter: Waiter, work: impl FnOnce() -> R) -> R {
    struct Restore(Waiter);
    impl Drop for Restore {
        fn drop(&mut self) {
            WAITER.set(self.0);
        }
    }
    let _restore = Restore(WAITER.replace(waiter));
    work()
}

/// Runs code on a driver's thread, where no device may be used.
pub(crate) fn in_callback<R>(closure: impl FnOnce() -> R) -> R {
    keeping_waiting(Waiter::Any, closure)
}
