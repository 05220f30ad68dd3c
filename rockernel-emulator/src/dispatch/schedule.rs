//! Spreads workgroups over threads.
//!
//! Workgroups start in order and then stay resident, so one that waits for an earlier one always
//! gets its answer. A thread whose workgroups all sleep takes on another.

use std::num::NonZero;
use std::sync::atomic::{AtomicU64, Ordering::Relaxed};
use std::sync::{LazyLock, OnceLock};
use std::thread;
use std::time::{Duration, Instant};

use super::Launch;
use super::group::{Group, Progress};
use crate::exec::Worker;
use crate::memory::View;
use crate::observe::Observer;
use crate::{Checks, Error, FaultKind, Result};

/// How long the calling thread works alone. A shorter dispatch costs no thread.
const SOLO: Duration = Duration::from_micros(100);
/// The most workgroups that one thread keeps resident, unless the dispatch is cooperative.
const RESIDENT: usize = 16;
/// How many rounds a workgroup may run before it is suspected of waiting without sleeping.
const LONG: u32 = 4096;
/// How many rounds of nothing but sleep pass before the thread itself sleeps.
const IDLE: u32 = 512;

struct Queue<'a> {
    launch: &'a Launch<'a>,
    observer: Option<&'a dyn Observer>,
    next: AtomicU64,
    error: OnceLock<Error>,
    started: Instant,
}

pub(super) fn run(launch: &Launch<'_>, observer: Option<&dyn Observer>) -> Result<()> {
    static CORES: LazyLock<usize> =
        LazyLock::new(|| thread::available_parallelism().map_or(1, NonZero::get));
    let queue = Queue {
        launch,
        observer,
        next: AtomicU64::new(0),
        error: OnceLock::new(),
        started: Instant::now(),
    };
    let mut helpers = launch.control.threads.map_or(*CORES, NonZero::get) as u64 - 1;
    thread::scope(|scope| {
        queue.work(&mut || {
            if helpers != 0 && queue.started.elapsed() > SOLO {
                let unclaimed = launch.count - queue.next.load(Relaxed);
                for _ in 0..std::mem::take(&mut helpers).min(unclaimed) {
                    let builder = thread::Builder::new().name("rockernel-emulator".into());
                    // If the system refuses a thread, the others do its share.
                    let _ = builder.spawn_scoped(scope, || queue.work(&mut || {}));
                }
            }
        });
    });
    queue.error.into_inner().map_or(Ok(()), Err)
}

impl<'a> Queue<'a> {
    fn work(&self, between_rounds: &mut dyn FnMut()) {
        if let Err(error) = self.try_work(between_rounds) {
            // The first error is the one reported.
            let _ = self.error.set(error);
        }
    }

    fn try_work(&self, between_rounds: &mut dyn FnMut()) -> Result<()> {
        let launch = self.launch;
        let tracks_writes = launch.control.checks.contains(Checks::UNINITIALISED);
        let mut worker = Worker::new(View::new(launch.memory, tracks_writes));
        // The first `resident` of these are running; the rest are kept for their memory.
        let (mut groups, mut resident) = (Vec::<Group<'a>>::new(), 0);
        let (mut wanted, mut idle, mut age) = (1, 0, 0u32);
        while self.error.get().is_none() {
            for index in (0..wanted).map_while(|_| self.claim()) {
                if resident == groups.len() {
                    groups.push(Group::new(launch));
                }
                groups[resident].start(launch, self.observer, index);
                (resident, age) = (resident + 1, 0);
            }
            if resident == 0 {
                break;
            }
            let (mut asleep, mut position) = (true, 0);
            while position < resident {
                self.check(&groups[position])?;
                worker.view.refresh();
                let progress = groups[position].round(launch, &mut worker)?;
                asleep &= progress == Progress::Waiting;
                if progress == Progress::Finished {
                    resident -= 1;
                    groups.swap(position, resident);
                } else {
                    position += 1;
                }
            }
            between_rounds();
            age = age.saturating_add(1);
            wanted = match resident {
                0 => 1,
                // Doubling makes a cooperative grid whole in a few rounds, and leaves other
                // threads a share.
                _ if launch.control.cooperative => resident,
                _ => usize::from(resident < RESIDENT && (asleep || age > LONG)),
            };
            idle = if asleep { idle + 1 } else { 0 }.min(IDLE);
            match idle {
                0 => {}
                IDLE => thread::sleep(Duration::from_micros(20)),
                _ => thread::yield_now(),
            }
        }
        Ok(())
    }

    fn claim(&self) -> Option<u64> {
        let next = |index| (index < self.launch.count).then_some(index + 1);
        self.next.try_update(Relaxed, Relaxed, next).ok()
    }

    fn check(&self, group: &Group<'_>) -> Result<()> {
        let control = &self.launch.control;
        if control.cancel.is_some_and(|cancel| cancel.load(Relaxed)) {
            return Err(Error::Cancelled);
        }
        match control.time_limit {
            Some(limit) if self.started.elapsed() > limit => {
                let kind = FaultKind::TimeLimit {
                    limit,
                    at_barrier: group.waiting(),
                };
                Err(group.stopped(self.launch, kind))
            }
            _ => Ok(()),
        }
    }
}
