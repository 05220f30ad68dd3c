//! The primitives of the unit tests: `shuttle`'s, at each of which it may switch to another thread.

use std::cell::Cell;
use std::time::Duration;

pub(crate) use shuttle::sync::{Condvar, Mutex, MutexGuard, atomic};
use shuttle::thread::{AccessError, LocalKey};

/// No time passes. Yielding keeps a scheduler with priorities from running a polling thread for ever.
pub(crate) fn sleep(_: Duration) {
    shuttle::thread::yield_now();
}

macro_rules! per_process {
    ($($(#[$doc:meta])* static $name:ident: $type:ty = $value:expr;)*) => {
        shuttle::lazy_static! { $($(#[$doc])* static ref $name: $type = $value;)* }
    };
}

macro_rules! per_thread {
    ($($(#[$doc:meta])* static $name:ident: $type:ty = $value:expr;)*) => {$(
        $(#[$doc])*
        static $name: $crate::sync::Local<$type> = {
            shuttle::thread_local!(static KEY: $type = $value);
            $crate::sync::Local(&KEY)
        };
    )*};
}

pub(crate) use {per_process, per_thread};

/// Gives `shuttle`'s thread-locals the methods that the standard library's have.
pub(crate) struct Local<T: 'static>(pub &'static LocalKey<T>);

impl<T> Local<T> {
    pub fn try_with<R>(&self, work: impl FnOnce(&T) -> R) -> Result<R, AccessError> {
        self.0.try_with(work)
    }
}

impl<T: Copy> Local<Cell<T>> {
    pub fn get(&self) -> T {
        self.0.with(Cell::get)
    }

    pub fn set(&self, value: T) {
        self.replace(value);
    }

    pub fn replace(&self, value: T) -> T {
        self.0.with(|cell| cell.replace(value))
    }
}
