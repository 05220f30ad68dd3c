//! The primitives of a program: the standard library's.

pub(crate) use std::sync::{Condvar, Mutex, MutexGuard, atomic};
pub(crate) use std::thread::sleep;
pub(crate) use std::thread_local as per_thread;

/// Declares ordinary statics. A unit test gets new ones for each order of its threads.
macro_rules! per_process {
    ($($statics:item)*) => { $($statics)* };
}

pub(crate) use per_process;
