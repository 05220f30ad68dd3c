//! A reporter for launches whose endings are chosen when they are submitted.

use std::sync::Mutex;
use std::sync::atomic::Ordering::Relaxed;

use super::log::{Name, error_named};
use crate::Error;
use crate::runtime::ids::QueueId;
use crate::runtime::{LaunchNumber, Reporter};
use crate::sync::atomic::AtomicU64;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Ending {
    Success,
    /// The stream's reporter knows of it.
    Panic,
    /// The back end reports it.
    Fault,
}

/// Stands for a stream's or a graph's channel.
pub(super) struct Outcomes {
    stream: QueueId,
    /// For each launch that has been submitted, its panic if it is to have one.
    panics: Mutex<Vec<Option<Name>>>,
    /// The device counts these under its lock, where `shuttle` must not switch threads.
    ended: std::sync::atomic::AtomicU64,
    concluded: AtomicU64,
}

impl Outcomes {
    pub fn of(stream: QueueId) -> Self {
        Self {
            stream,
            panics: Mutex::default(),
            ended: 0.into(),
            concluded: AtomicU64::new(0),
        }
    }

    /// Notes that the device has run the next launch.
    pub fn end_launch(&self) {
        self.ended.fetch_add(1, Relaxed);
    }

    /// Numbers the next launch, and names the failure that it may have.
    pub fn add(&self, ending: Ending) -> (LaunchNumber, Name) {
        let thread = by_this_thread();
        let mut panics = self.panics.lock().unwrap();
        let number = panics.len() as u64;
        let name = format!("[launch {number} on stream {} {thread}", self.stream);
        panics.push((ending == Ending::Panic).then(|| name.clone()));
        (LaunchNumber(number), name)
    }
}

impl Reporter for Outcomes {
    fn conclude(&self, launch: LaunchNumber, _: &str, _: bool) -> Option<Error> {
        let next = self.concluded.fetch_add(1, Relaxed);
        assert_eq!(launch.0, next, "launches are concluded once, in order");
        let has_ended = launch.0 < self.ended.load(Relaxed);
        assert!(has_ended, "a launch is concluded before it has ended");
        let panic = self.panics.lock().unwrap()[launch.0 as usize].clone();
        panic.map(error_named)
    }

    fn panic_so_far(&self, _: LaunchNumber, _: &str) -> Option<Error> {
        unreachable!("only the end of the process asks")
    }

    fn salvage(&self) {
        unreachable!("the fake driver has no errors")
    }
}

/// How the name of a failure of the calling thread's ends.
pub(super) fn by_this_thread() -> String {
    format!(
        "of thread {}]",
        usize::from(shuttle::thread::current().id())
    )
}
