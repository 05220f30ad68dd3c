//! Which kernel each tag stands for.

use std::collections::VecDeque;
use std::sync::Arc;
use std::sync::atomic::AtomicU64;
use std::sync::atomic::Ordering::{Acquire, Release};

use rockernel_device::services::wire::TAG_LASTING_HEAP;

use super::output::Destination;

/// The number of tags. Zero is none.
const TAGS: u64 = TAG_LASTING_HEAP as u64 - 1;
/// How many runs are remembered where nobody waits. No driver queues that many launches.
const MAX_RUNS: usize = 1 << 16;

/// The tag of a stream's `ticket`th command.
#[inline]
pub(super) fn tag(ticket: u64) -> u32 {
    (ticket % TAGS) as u32 + 1
}

/// Launches of one kernel, from `start` until the next run.
#[derive(Debug)]
struct Run {
    start: u64,
    kernel: &'static str,
    /// `None` if the kernel cannot print.
    destination: Option<Destination>,
}

/// The launches that no wait has covered yet.
#[derive(Debug, Default)]
pub(super) struct Launches {
    runs: VecDeque<Run>,
    latest: Latest,
}

/// The ticket of the last launch, which can be set without the list.
#[derive(Clone, Debug, Default)]
pub(super) struct Latest(Arc<AtomicU64>);

impl Latest {
    #[inline]
    pub fn set(&self, ticket: u64) {
        self.0.store(ticket, Release);
    }
}

impl Launches {
    pub fn latest(&self) -> Latest {
        self.latest.clone()
    }

    /// Adds a launch. `failed` gives the tag of one that must not be forgotten, or zero.
    #[inline]
    pub fn push(
        &mut self,
        ticket: u64,
        kernel: &'static str,
        destination: Option<Destination>,
        failed: impl FnOnce() -> u32,
    ) {
        self.latest.set(ticket);
        if self
            .runs
            .back()
            .is_some_and(|run| std::ptr::eq(run.kernel, kernel) && run.destination == destination)
        {
            return;
        }
        if self.runs.len() == MAX_RUNS {
            let keep_oldest = self.position(failed()) == Some(0);
            self.runs.remove(usize::from(keep_oldest));
        }
        self.runs.push_back(Run {
            start: ticket,
            kernel,
            destination,
        });
    }

    /// Forgets the launches up to `ticket`.
    pub fn forget(&mut self, ticket: u64) {
        while self
            .runs
            .get(1)
            .is_some_and(|next| next.start <= ticket.saturating_add(1))
        {
            self.runs.pop_front();
        }
    }

    /// Sends what every launch prints somewhere else.
    pub fn redirect(&mut self, destination: &Destination) {
        for old in self.runs.iter_mut().flat_map(|run| &mut run.destination) {
            old.clone_from(destination);
        }
    }

    /// The latest ticket that has this tag.
    pub fn ticket(&self, of: u32) -> u64 {
        let latest = self.latest.0.load(Acquire);
        let behind = (u64::from(tag(latest)) + TAGS - u64::from(of & !TAG_LASTING_HEAP)) % TAGS;
        latest.saturating_sub(behind)
    }

    fn position(&self, tag: u32) -> Option<usize> {
        let ticket = (tag != 0).then(|| self.ticket(tag))?;
        self.runs
            .partition_point(|run| run.start <= ticket)
            .checked_sub(1)
    }

    pub fn kernel(&self, tag: u32) -> &'static str {
        self.position(tag)
            .map_or("(unknown)", |run| self.runs[run].kernel)
    }

    pub fn destination(&self, tag: u32) -> Destination {
        self.position(tag)
            .and_then(|run| self.runs[run].destination.clone())
            .unwrap_or_default()
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_failed_launch_keeps_its_name_through_a_flood_of_others_and_a_wrap_of_tags() {
        let (mut launches, failed) = (Launches::default(), TAGS - 5);
        launches.push(failed, "culprit", None, || 0);
        let last = failed + 3 * MAX_RUNS as u64;
        for ticket in failed + 1..=last {
            launches.push(ticket, ["even", "odd"][ticket as usize % 2], None, || {
                tag(failed)
            });
        }
        assert_eq!(launches.runs.len(), MAX_RUNS);
        assert_eq!(launches.ticket(tag(failed) | TAG_LASTING_HEAP), failed);
        assert_eq!(
            [launches.kernel(tag(failed)), launches.kernel(tag(last))],
            ["culprit", "even"]
        );
        launches.forget(last);
        assert_eq!(launches.runs.len(), 1);
    }
}
