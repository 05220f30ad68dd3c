//! Finds the buffer that a raw pointer came from, so that a kernel which was given it can mark that.

use std::collections::BTreeMap;
use std::ops::Range;
use std::sync::Arc;
use std::sync::atomic::Ordering::Relaxed;

use super::journal::Touch;
use super::marks::Marks;
use super::{Mode, Resource};
use crate::sync::{Mutex, Rank, per_process};

per_process! {
    /// The allocations to which the program has taken a pointer, by their first address.
    static EXPOSED: Mutex<BTreeMap<u64, Exposed>> = Mutex::new(Rank::Registry, BTreeMap::new());
}

struct Exposed {
    /// The end of the furthest elements to which it has taken one.
    end: u64,
    marks: Arc<Marks>,
}

impl Resource {
    /// Notes that the program has a pointer to these elements.
    pub fn expose(&self, range: Range<u64>) {
        if range.is_empty() || self.exposed_end.load(Relaxed) >= range.end {
            return;
        }
        let mut all = EXPOSED.lock();
        let exposed = Exposed {
            end: self
                .exposed_end
                .fetch_max(range.end, Relaxed)
                .max(range.end),
            marks: self.marks.clone(),
        };
        // Another library's memory may be wrapped twice. What is replaced may hold the last reference to a failure.
        let replaced = all.insert(self.block.device, exposed);
        drop((all, replaced));
    }

    /// Undoes [`Resource::expose`], as it is dropped.
    pub(super) fn forget_pointers(&mut self) {
        if *self.exposed_end.get_mut() != 0 {
            let mut all = EXPOSED.lock();
            let is_own = |exposed: &Exposed| Arc::ptr_eq(&exposed.marks, &self.marks);
            if all.get(&self.block.device).is_some_and(is_own) {
                all.remove(&self.block.device);
            }
        }
    }
}

/// What a kernel may write through a pointer to `address`, if that came from a buffer.
pub(super) fn pointee(address: u64) -> Option<Touch> {
    let all = EXPOSED.lock();
    let (_, exposed) = all.range(..=address).next_back()?;
    let range = address..exposed.end;
    (!range.is_empty()).then(|| Touch::of_range(&exposed.marks, range, Mode::Scribble))
}
