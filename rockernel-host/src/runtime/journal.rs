//! What a stream's commands do, kept from their submission until their [review](super::review).

use std::collections::VecDeque;
use std::ops::Range;
use std::sync::Arc;

use super::hazards::Dependency;
use super::ids::{Sequence, ThreadId};
use super::marks::Marks;
use super::{Access, LaunchNumber, Mode, Receipt, Recording, Shape, Ticket};
use crate::Error;

/// The room that a journal keeps once it is empty, in entries and in touches.
const RESTING_CAPACITY: usize = 1024;

/// Finds out how the launches of one stream or one graph have ended. No method waits, or calls the driver.
pub(crate) trait Reporter: Send + Sync {
    /// Passes on what a launch has printed, and gives its panic. It is called once for each launch, in order,
    /// after the launch has ended. `is_cut_short` says that the device has stopped it.
    fn conclude(&self, launch: LaunchNumber, kernel: &str, is_cut_short: bool) -> Option<Error>;

    /// The panic of a launch that is yet to be concluded, and may still be running.
    fn panic_so_far(&self, launch: LaunchNumber, kernel: &str) -> Option<Error>;

    /// Passes on what has been printed so far, by launches that may never end.
    fn salvage(&self);
}

/// What kind of command it is, as far as its review cares.
pub(crate) enum Command {
    /// A copy, a fill, a callback, or work of another compiler or library. It cannot panic.
    Plain,
    /// A Rust kernel, whose outcome the stream's [`Reporter`] has.
    Launch {
        kernel: &'static str,
        number: LaunchNumber,
    },
    /// A copy of the elements that it touches to the host.
    Read(Arc<Receipt>),
    Replay(Replay),
}

/// One run of a graph.
pub(crate) struct Replay {
    pub recording: Arc<Recording>,
    /// What to add to the numbers of the recording's launches.
    pub first_launch: LaunchNumber,
}

/// An [`Access`] to data that does not keep the memory alive, so that the pool can hand that out again.
#[derive(Clone)]
pub(super) struct Touch {
    pub marks: Arc<Marks>,
    pub range: Range<u64>,
    rows: Option<Box<Shape>>,
    pub mode: Mode,
}

impl Touch {
    #[inline(always)]
    pub fn new(access: &Access<'_>) -> Self {
        Self {
            marks: access.resource.marks.clone(),
            range: access.range.clone(),
            rows: access.rows.map(Box::new),
            mode: access.mode,
        }
    }

    pub fn of_range(marks: &Arc<Marks>, range: Range<u64>, mode: Mode) -> Self {
        Self {
            marks: marks.clone(),
            range,
            rows: None,
            mode,
        }
    }

    /// The ranges that its elements make up. None is empty.
    pub fn rows(&self) -> impl Iterator<Item = Range<u64>> {
        let dense = self.rows.is_none().then(|| self.range.clone());
        let rows = self.rows.iter().flat_map(|shape| shape.rows());
        dense.into_iter().chain(rows).filter(|row| !row.is_empty())
    }
}

/// One command.
pub(super) struct Entry {
    pub ticket: Ticket,
    pub sequence: Sequence,
    pub thread: ThreadId,
    pub command: Command,
    /// How many of the journal's touches are its own.
    pub touches: usize,
}

impl Entry {
    /// If it is a launch: its kernel, and its number where the graph's launches count from `first`.
    pub fn launch(&self, first: LaunchNumber) -> Option<(&'static str, LaunchNumber)> {
        match self.command {
            Command::Launch { kernel, number } => Some((kernel, LaunchNumber(first.0 + number.0))),
            _ => None,
        }
    }

    fn panic_so_far(&self, reporter: Option<&dyn Reporter>, first: LaunchNumber) -> Option<Error> {
        let (kernel, number) = self.launch(first)?;
        reporter?.panic_so_far(number, kernel)
    }
}

/// Says that a command waits for one of another stream.
pub(super) struct Follow {
    pub since: Ticket,
    pub leader: Dependency,
    /// Whether a wait for the command also returns the other stream's failures.
    pub shares_failures: bool,
}

/// Each list is in the order of the stream's tickets.
#[derive(Default)]
pub(super) struct Journal {
    pub entries: VecDeque<Entry>,
    pub touches: VecDeque<Touch>,
    pub follows: VecDeque<Follow>,
    /// The faults that a back end has reported, and the panics of callbacks.
    pub faults: VecDeque<(Ticket, Error)>,
    pub reporter: Option<Arc<dyn Reporter>>,
    /// Whether the device has the stream on its list of those with work.
    pub is_listed: bool,
}

impl Journal {
    /// Adds the accesses of the next entry, and returns how many concern data.
    #[inline(always)]
    pub fn add_touches(&mut self, accesses: &[Access<'_>]) -> usize {
        let before = self.touches.len();
        for access in accesses {
            if access.mode.concerns_data() {
                self.touches.push_back(Touch::new(access));
            }
        }
        self.touches.len() - before
    }

    /// Takes the first entry if its ticket is at most `ticket`, and moves its touches to `touches`.
    pub fn take_entry(&mut self, ticket: Ticket, touches: &mut Vec<Touch>) -> Option<Entry> {
        let entry = self.entries.pop_front_if(|entry| entry.ticket <= ticket)?;
        touches.extend(self.touches.drain(..entry.touches));
        if self.entries.is_empty() {
            self.entries.shrink_to(RESTING_CAPACITY);
            self.touches.shrink_to(RESTING_CAPACITY);
        }
        Some(entry)
    }

    /// Takes the faults of a command, and gives the first: the likely cause of the others.
    pub fn take_fault(&mut self, ticket: Ticket) -> Option<Error> {
        let (_, first) = self.faults.pop_front_if(|(of, _)| *of <= ticket)?;
        while self.faults.pop_front_if(|(of, _)| *of <= ticket).is_some() {}
        Some(first)
    }

    /// The failures that its commands have had so far.
    pub fn failures_so_far(&self) -> Vec<Error> {
        let mut failures: Vec<_> = self.faults.iter().map(|(_, fault)| fault.clone()).collect();
        for entry in &self.entries {
            match &entry.command {
                Command::Replay(replay) => {
                    let reporter = replay.recording.reporter.as_deref();
                    let steps = replay.recording.steps();
                    let panics =
                        steps.map(|(step, _)| step.panic_so_far(reporter, replay.first_launch));
                    failures.extend(panics.flatten());
                }
                _ => failures.extend(entry.panic_so_far(self.reporter.as_deref(), LaunchNumber(0))),
            }
        }
        failures
    }

    /// The reporters of the stream, and of the graphs that it is to replay.
    pub fn reporters(&self) -> Vec<Arc<dyn Reporter>> {
        let of_graphs = self
            .entries
            .iter()
            .filter_map(|entry| match &entry.command {
                Command::Replay(replay) => replay.recording.reporter.clone(),
                _ => None,
            });
        of_graphs.chain(self.reporter.clone()).collect()
    }
}
