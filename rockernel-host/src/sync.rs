//! Locks that are taken in one order, so that no two threads can wait for each other's.
//!
//! Each [`Mutex`] has a [`Rank`]. A thread may take one only if it ranks after all that the thread holds. A
//! build with debug assertions checks that at every `lock`, whether or not another thread competes.
//!
//! The runtime also takes its atomics, thread-locals, statics and sleeps from here. In this crate's unit tests all
//! of them are `shuttle`'s, which chooses the order in which threads run. So a unit test that takes a lock must run
//! under `shuttle`.

#[cfg_attr(test, path = "sync/scheduled.rs")]
mod primitives;

use std::cell::Cell;
use std::fmt;
use std::ops::{Deref, DerefMut};
use std::sync::PoisonError;
use std::time::Duration;

#[cfg(test)]
pub(crate) use primitives::Local;
pub(crate) use primitives::{atomic, per_process, per_thread, sleep};

/// A limit, with the value that it has in unit tests, whose programs are too short to reach the real one.
pub(crate) const fn smaller_in_tests(real: usize, in_tests: usize) -> usize {
    if cfg!(test) { in_tests } else { real }
}

/// Every lock of the host, in the order in which a thread may take them.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Rank {
    /// The list of open devices.
    Devices,
    /// A kernel crate that is being loaded.
    Module,
    /// A hostcall's closure, while it runs.
    Handler,
    /// The parts of an allocation that have yet to be zeroed.
    Blank,
    /// A stream that is being given a command. It is held across the driver's call.
    Submit,
    /// What a device's streams share, and is made when a kernel first needs it.
    Shared,
    /// The right to review commands that have ended.
    Review,
    /// A ring's packets.
    Ring,
    /// A stream's commands that are yet to be reviewed.
    Journal,
    /// The outcomes of a stream's or a graph's launches, or its heaps.
    Channel,
    /// The launches that a ring's thread is to serve.
    Duty,
    /// The failures that have spoilt one resource.
    Marks,
    /// The reads of one resource that have returned one failure.
    Returns,
    /// The failures that a `synchronize` can return.
    Inbox,
    /// The table of who uses which resource.
    Hazards,
    /// A device's spare memory.
    Pool,
    /// A device's lists of streams and of what was dropped.
    Lists,
    /// A device's stream for the runtime's own transfers. It is held across the driver's call.
    Transfers,
    /// Printed text on its way out.
    Spool,
    /// A table of the whole process, under which nothing else is locked but a back end's own state.
    Registry,
    /// A back end's own state.
    Backend,
}

per_thread! {
    /// A bit for the rank of each lock that this thread holds.
    static HELD: Cell<u32> = const { Cell::new(0) };
}

/// A mutex with a place in the order. No state here is left half-changed by a panic, so it ignores poison.
pub(crate) struct Mutex<T: ?Sized> {
    rank: Rank,
    inner: primitives::Mutex<T>,
}

/// Holds a [`Mutex`].
pub(crate) struct Guard<'a, T: ?Sized> {
    inner: primitives::MutexGuard<'a, T>,
    held: Held,
}

/// A rank's bit in [`HELD`].
struct Held(u32);

impl Held {
    #[inline(always)]
    #[track_caller]
    fn take(rank: Rank) -> Self {
        let bit = 1 << rank as u32;
        if cfg!(debug_assertions) {
            let held = HELD.get();
            assert!(
                held < bit,
                "rockernel takes a lock of rank {rank:?} out of order (holding {held:#b}); please report this"
            );
            HELD.set(held | bit);
        }
        Self(bit)
    }
}

impl Drop for Held {
    #[inline(always)]
    fn drop(&mut self) {
        if cfg!(debug_assertions) {
            HELD.set(HELD.get() & !self.0);
        }
    }
}

/// Runs a program's closure under a lock. It may use another device, whose locks have an order of their own.
pub(crate) fn in_a_new_order<R>(closure: impl FnOnce() -> R) -> R {
    struct Restore(u32);
    impl Drop for Restore {
        fn drop(&mut self) {
            HELD.set(self.0);
        }
    }
    let _restore = Restore(HELD.replace(0));
    closure()
}

impl<T> Mutex<T> {
    pub const fn new(rank: Rank, value: T) -> Self {
        Self {
            rank,
            inner: primitives::Mutex::new(value),
        }
    }

    pub fn get_mut(&mut self) -> &mut T {
        self.inner.get_mut().unwrap_or_else(PoisonError::into_inner)
    }
}

impl<T: ?Sized> Mutex<T> {
    #[inline(always)]
    #[track_caller]
    pub fn lock(&self) -> Guard<'_, T> {
        let held = Held::take(self.rank);
        let inner = self.inner.lock().unwrap_or_else(PoisonError::into_inner);
        Guard { inner, held }
    }
}

impl<T: ?Sized> fmt::Debug for Mutex<T> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "Mutex({:?})", self.rank)
    }
}

impl<T: ?Sized> Deref for Guard<'_, T> {
    type Target = T;

    #[inline(always)]
    fn deref(&self) -> &T {
        &self.inner
    }
}

impl<T: ?Sized> DerefMut for Guard<'_, T> {
    #[inline(always)]
    fn deref_mut(&mut self) -> &mut T {
        &mut self.inner
    }
}

/// A condition variable for a [`Mutex`].
#[derive(Debug, Default)]
pub(crate) struct Condvar(primitives::Condvar);

impl Condvar {
    pub fn notify_all(&self) {
        self.0.notify_all();
    }

    #[cfg(feature = "emulator")]
    pub fn wait_while<'a, T>(
        &self,
        guard: Guard<'a, T>,
        condition: impl FnMut(&mut T) -> bool,
    ) -> Guard<'a, T> {
        let Guard { inner, held } = guard;
        let woken = self.0.wait_while(inner, condition);
        let inner = woken.unwrap_or_else(PoisonError::into_inner);
        Guard { inner, held }
    }

    /// Waits while the condition holds, for at most `limit`.
    pub fn wait_timeout_while<'a, T>(
        &self,
        guard: Guard<'a, T>,
        limit: Duration,
        condition: impl FnMut(&mut T) -> bool,
    ) -> Guard<'a, T> {
        let Guard { inner, held } = guard;
        let woken = self.0.wait_timeout_while(inner, limit, condition);
        let (inner, _) = woken.unwrap_or_else(PoisonError::into_inner);
        Guard { inner, held }
    }
}

#[cfg(all(test, debug_assertions))]
mod tests {
    use super::*;

    #[test]
    #[should_panic(expected = "rank Submit out of order")]
    fn a_lock_that_ranks_before_a_held_one_is_refused() {
        let program = || {
            let pool = Mutex::new(Rank::Pool, ());
            let submit = Mutex::new(Rank::Submit, ());
            drop((submit.lock(), pool.lock()));
            let _pool = pool.lock();
            let _submit = submit.lock();
        };
        shuttle::check_dfs(program, None);
    }
}
