//! What the runtime knows of the calling thread.

use std::cell::Cell;

use super::ids::ThreadId;
use crate::sync::{self, per_thread};

/// Who waits for the code that a thread is running. That code would hang if it waited for them in turn.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Waiter {
    Nobody,
    /// The device at this address.
    Device(usize),
    /// A driver, or several devices.
    Any,
}

per_thread! {
    static WAITER: Cell<Waiter> = const { Cell::new(Waiter::Nobody) };
    static ID: Cell<Option<ThreadId>> = const { Cell::new(None) };
}

#[inline]
pub(super) fn id() -> ThreadId {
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

/// Runs a program's closure, for which `waiter` waits.
pub(super) fn keeping_waiting<R>(waiter: Waiter, closure: impl FnOnce() -> R) -> R {
    struct Restore(Waiter);
    impl Drop for Restore {
        fn drop(&mut self) {
            WAITER.set(self.0);
        }
    }
    // Whoever was waiting for this thread still is.
    let waiter = if is_waited_for() { Waiter::Any } else { waiter };
    let _restore = Restore(WAITER.replace(waiter));
    sync::in_a_new_order(closure)
}

/// Runs code on a driver's thread, where no device may be used.
pub(crate) fn in_callback<R>(closure: impl FnOnce() -> R) -> R {
    keeping_waiting(Waiter::Any, closure)
}
