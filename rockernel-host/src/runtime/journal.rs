//! What a stream's commands do, kept from their submission until their [review](super::review).

use std::collections::VecDeque;
use std::ops::Range;
use std::sync::Arc;

use super::hazards::Dependency;
use super::ids::{Sequence, ThreadId};
use super::marks::Marks;
use super::{Access, LaunchNumber, Mode, Receipt, Recording, Shape, Ticket};
use crate::Error;

/// The room that a journal keeps once it is empty, in entries.
const RESTING_CAPACITY: usize = 1024;
/// Among how many of the latest entries a new one looks for its own touches. Programs launch in loops.
const LOOK_BACK: usize = 8;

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

    /// Whether it is what [`Touch::new`] would make of `access`. Rows with gaps are not compared.
    #[inline(always)]
    fn is_that_of(&self, access: &Access<'_>) -> bool {
        Arc::ptr_eq(&self.marks, &access.resource.marks)
            && self.range == access.range
            && self.mode == access.mode
            && self.rows.is_none()
            && access.rows.is_none()
    }

    /// The ranges that its elements make up. None is empty.
    pub fn rows(&self) -> impl Iterator<Item = Range<u64>> {
        let dense = self.rows.is_none().then(|| self.range.clone());
        let rows = self.rows.iter().flat_map(|shape| shape.rows());
        dense.into_iter().chain(rows).filter(|row| !row.is_empty())
    }
}

/// The touches of these accesses.
fn new_touches(accesses: &[Access<'_>]) -> Arc<[Touch]> {
    if accesses.iter().all(|access| access.mode.concerns_data()) {
        // With its length known, the list is allocated once.
        return accesses.iter().map(Touch::new).collect();
    }
    of_data(accesses).map(Touch::new).collect()
}

#[inline(always)]
fn of_data<'a, 'b>(accesses: &'a [Access<'b>]) -> impl Iterator<Item = &'a Access<'b>> {
    accesses.iter().filter(|access| access.mode.concerns_data())
}

/// One command.
pub(super) struct Entry {
    pub ticket: Ticket,
    pub sequence: Sequence,
    pub thread: ThreadId,
    pub command: Command,
    pub touches: Arc<[Touch]>,
}

impl Entry {
    /// Whether its touches are those of these accesses.
    #[inline(always)]
    fn has_touches_of(&self, accesses: &[Access<'_>]) -> bool {
        let mut touches = self.touches.iter();
        let mut others = of_data(accesses);
        others.all(|access| touches.next().is_some_and(|own| own.is_that_of(access)))
            && touches.next().is_none()
    }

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
    pub follows: VecDeque<Follow>,
    /// The faults that a back end has reported, and the panics of callbacks.
    pub faults: VecDeque<(Ticket, Error)>,
    pub reporter: Option<Arc<dyn Reporter>>,
    /// Whether the device has the stream on its list of those with work.
    pub is_listed: bool,
}

impl Journal {
    /// The touches for a new entry, which it shares with a recent one if it can.
    #[inline(always)]
    pub fn touches_of(&self, accesses: &[Access<'_>]) -> Arc<[Touch]> {
        let mut recent = self.entries.iter().rev().take(LOOK_BACK);
        match recent.find(|entry| entry.has_touches_of(accesses)) {
            Some(entry) => entry.touches.clone(),
            None => new_touches(accesses),
        }
    }

    /// Takes the first entry if its ticket is at most `ticket`.
    pub fn take_entry(&mut self, ticket: Ticket) -> Option<Entry> {
        let entry = self.entries.pop_front_if(|entry| entry.ticket <= ticket)?;
        if self.entries.is_empty() {
            self.entries.shrink_to(RESTING_CAPACITY);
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
                    let panics = steps.map(|step| step.panic_so_far(reporter, replay.first_launch));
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
