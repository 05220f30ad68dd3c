//! The model's memory, in which each element simply holds its value and the failures that mark it.
//!
//! A download has two places in a program: where it starts, and where it is waited for. A read must clear the
//! failure that it returns from all that came into the buffer before it. But the rules do not say exactly how much
//! further it clears that one, or others that a download of the same buffer has held. Such marks become uncertain:
//! a later read may return that failure, and need not. All other marks are exact.

use std::collections::{BTreeMap, BTreeSet};

use host_kernels::steps::stepped;

use super::program::{Command, Kind, Region};
use super::run::Seen;
use crate::host::failures::{GOOD, Job};
use crate::host::support::ramp;

/// Failures, from the oldest to the newest.
pub type Failures = BTreeSet<Job>;

#[derive(Clone, Copy)]
struct Mark {
    is_certain: bool,
    /// The place in the program at which it last came into the buffer.
    entered: usize,
}

#[derive(Clone, Default)]
struct Marks(BTreeMap<Job, Mark>);

impl Marks {
    fn of<'a>(elements: impl IntoIterator<Item = &'a Element>) -> Self {
        let mut all = Self::default();
        for (&job, &mark) in elements.into_iter().flat_map(|element| &element.marks.0) {
            all.add(job, mark);
        }
        all
    }

    fn add(&mut self, job: Job, mark: Mark) {
        let known = self.0.entry(job).or_insert(mark);
        known.is_certain |= mark.is_certain;
        known.entered = known.entered.max(mark.entered);
    }

    fn certain(&self) -> Failures {
        let certain = self.0.iter().filter(|(_, mark)| mark.is_certain);
        certain.map(|(&job, _)| job).collect()
    }
}

#[derive(Clone, Default)]
struct Element {
    value: u32,
    marks: Marks,
    /// The place in the program of the last command that wrote it.
    written: usize,
}

struct Allocation {
    elements: Vec<Element>,
    /// The failures that its downloads have held.
    downloaded: Failures,
}

/// Every buffer that there has been: graphs and downloads can outlive the program's handle to one.
#[derive(Default)]
pub struct Memory(Vec<Allocation>);

/// A read that has its place in the program, and has not returned yet.
pub struct Reading {
    place: usize,
    buffer: usize,
    /// The elements as they were there, by their index in the buffer.
    elements: BTreeMap<usize, Element>,
    /// What earlier downloads of the same buffer had held.
    downloaded_before: Failures,
}

impl Reading {
    pub fn certain_failures(&self) -> Failures {
        Marks::of(self.elements.values()).certain()
    }

    /// It gives its oldest failure, but may leave one to an earlier download. Without any, it gives the data.
    pub fn legal_outcomes(&self) -> Vec<Seen> {
        let mut legal = Vec::new();
        for (&job, mark) in &Marks::of(self.elements.values()).0 {
            legal.push(Seen::Failure(job));
            if mark.is_certain && !self.downloaded_before.contains(&job) {
                break;
            }
        }
        if self.certain_failures().is_empty() {
            let values = self.elements.values().map(|element| element.value);
            legal.push(Seen::Data(values.collect()));
        }
        legal
    }
}

impl Memory {
    /// Makes a buffer that counts up from one, and gives its number.
    pub fn allocate(&mut self, len: usize) -> usize {
        let elements = ramp(len).into_iter().map(|value| Element {
            value,
            ..Element::default()
        });
        self.0.push(Allocation {
            elements: elements.collect(),
            downloaded: Failures::new(),
        });
        self.0.len() - 1
    }

    fn elements(&self, region: Region) -> Vec<Element> {
        let elements = &self.0[region.buffer].elements;
        region.elements().map(|i| elements[i].clone()).collect()
    }

    /// Runs a command, and gives the failures that certainly mark what it writes.
    pub fn execute(&mut self, place: usize, command: &Command, job: Job) -> Failures {
        let mut inputs = self.elements(command.from);
        match command.kind {
            Kind::Step | Kind::StepRows | Kind::Fill | Kind::Upload => inputs.clear(),
            Kind::StepByTemporary => inputs.truncate(inputs.len() / 2),
            _ => {}
        }
        let mut marks = match command.kind {
            Kind::Copy | Kind::Fill | Kind::Upload => Marks::default(),
            // A kernel can read what it can write.
            _ => Marks::of(&self.elements(command.to)),
        };
        for (job, mark) in Marks::of(&inputs).0 {
            marks.add(
                job,
                Mark {
                    entered: place,
                    ..mark
                },
            );
        }
        if job != GOOD {
            marks.add(
                job,
                Mark {
                    is_certain: true,
                    entered: place,
                },
            );
        }
        let inputs = Vec::from_iter(inputs.iter().map(|input| input.value));
        for (nth, i) in command.to.elements().enumerate() {
            let element = &mut self.0[command.to.buffer].elements[i];
            element.value = match command.kind {
                Kind::Step | Kind::StepRows => stepped(element.value, command.value),
                Kind::StepBy => stepped(element.value, inputs[nth]),
                Kind::StepByTemporary => stepped(element.value, *inputs.get(nth).unwrap_or(&0)),
                Kind::StepStatic | Kind::StepByStatic => {
                    inputs.iter().copied().fold(element.value, stepped)
                }
                Kind::Copy => inputs[nth],
                Kind::Fill | Kind::Upload => command.value,
            };
            element.marks = marks.clone();
            element.written = place;
        }
        marks.certain()
    }

    pub fn read(&self, place: usize, region: Region) -> Reading {
        let elements = self.elements(region);
        Reading {
            place,
            buffer: region.buffer,
            elements: region.elements().zip(elements).collect(),
            downloaded_before: self.0[region.buffer].downloaded.clone(),
        }
    }

    pub fn download(&mut self, place: usize, region: Region) -> Reading {
        let reading = self.read(place, region);
        let held = Marks::of(reading.elements.values()).0.into_keys();
        self.0[region.buffer].downloaded.extend(held);
        reading
    }

    /// Clears what a read that has `returned` a failure clears: in its buffer, and in later downloads of that.
    pub fn clear_after<'a>(
        &mut self,
        reading: &Reading,
        returned: Job,
        downloads: impl Iterator<Item = &'a mut Reading>,
    ) {
        let held = Marks::of(reading.elements.values()).0;
        let Allocation {
            elements,
            downloaded,
        } = &mut self.0[reading.buffer];
        let clear = |i: usize, element: &mut Element| {
            let was_read = reading.elements.contains_key(&i) && element.written < reading.place;
            element.marks.0.retain(|job, mark| {
                if !held.contains_key(job) {
                    return true;
                }
                mark.is_certain &= !downloaded.contains(job) && *job != returned;
                let is_returned = *job == returned && mark.entered < reading.place;
                !(was_read || is_returned)
            });
        };
        for (i, element) in elements.iter_mut().enumerate() {
            clear(i, element);
        }
        for later in
            downloads.filter(|other| other.buffer == reading.buffer && other.place > reading.place)
        {
            for (&i, element) in &mut later.elements {
                clear(i, element);
            }
        }
    }

    pub fn clear_everywhere<'a>(
        &'a mut self,
        job: Job,
        downloads: impl Iterator<Item = &'a mut Reading>,
    ) {
        let stored = self.0.iter_mut().flat_map(|buffer| &mut buffer.elements);
        let downloaded = downloads.flat_map(|download| download.elements.values_mut());
        for element in stored.chain(downloaded) {
            element.marks.0.remove(&job);
        }
    }
}
