//! The manual's rules for data and failures, applied to one step after another.
//!
//! Where the rules leave the runtime a choice, the model checks that the choice was a legal one, and goes
//! on from there.

use std::collections::BTreeMap;

use rockernel::DefaultStreamMode;

use super::memory::{Failures, Memory, Reading};
use super::program::*;
use super::run::{Record, Seen};
use crate::host::failures::{GOOD, Job};

/// Why an outcome is wrong.
type Verdict = Result<(), String>;

#[derive(Default)]
struct Model {
    memory: Memory,
    /// Where in `memory` each of the program's buffers and statics is.
    current: Vec<usize>,
    graphs: [Vec<Command>; GRAPHS],
    downloads: [Option<Reading>; DOWNLOADS],
    /// The thread that launched each job that has failed.
    launchers: BTreeMap<Job, usize>,
    /// The failures that any read or wait has returned, and those that a wait has.
    returned: Failures,
    waited_for: Failures,
    /// For each stream, failures that it certainly follows. It may follow more, since a stream that
    /// waits for another waits for all that the other has been given.
    followed: BTreeMap<usize, Failures>,
}

/// Gives the first step whose outcome breaks the rules, and why.
pub fn judge(program: &Program, record: &Record) -> Result<(), (usize, String)> {
    let mut model = Model::new();
    for (place, (step, seen)) in program.steps.iter().zip(&record.steps).enumerate() {
        let verdict = model.take(program.mode, place, step, seen);
        verdict.map_err(|reason| (place, reason))?;
    }
    let left = Vec::from_iter(model.unreturned().into_iter().map(Seen::Failure));
    if record.left != left {
        let reason = format!("the device had {:?} left, and not {left:?}", record.left);
        return Err((program.steps.len(), reason));
    }
    Ok(())
}

fn expect_one_of(seen: &Seen, legal: &[Seen]) -> Verdict {
    if legal.contains(seen) {
        return Ok(());
    }
    Err(format!("the last step should have given one of {legal:?}"))
}

const NOTHING: Seen = Seen::Data(Vec::new());

/// A number for the stream that a thread means by `stream`.
fn stream_of(mode: DefaultStreamMode, thread: usize, stream: usize) -> usize {
    match mode {
        DefaultStreamMode::PerThread if stream == STREAMS => STREAMS + thread,
        _ => stream,
    }
}

impl Model {
    fn new() -> Self {
        let mut model = Self::default();
        for buffer in 0..BUFFERS + STATICS {
            let len = Region::whole(buffer).width;
            model.current.push(model.memory.allocate(len));
        }
        model
    }

    fn take(&mut self, mode: DefaultStreamMode, place: usize, step: &Step, seen: &Seen) -> Verdict {
        let stream = stream_of(mode, step.thread, step.stream);
        let mut met = Failures::new();
        match step.action {
            Action::Submit(ref command, job) => {
                met = self.execute(place, &self.bind(command), job, step.thread);
            }
            Action::Capture(graph, ref commands) => {
                self.graphs[graph] = commands.iter().map(|command| self.bind(command)).collect();
            }
            Action::Replay(graph, jobs) => {
                for (command, job) in self.graphs[graph].clone().iter().zip(jobs) {
                    let job = if command.kind == Kind::Step {
                        job
                    } else {
                        GOOD
                    };
                    met.extend(self.execute(place, command, job, step.thread));
                }
            }
            Action::Read(region) => return self.read(place, region, seen),
            Action::WriteOnHost(region, value) => {
                self.read(place, region, seen)?;
                if let Seen::Data(_) = seen {
                    let fill = Command {
                        kind: Kind::Fill,
                        to: region,
                        from: region,
                        value,
                    };
                    self.execute(place, &self.bind(&fill), GOOD, step.thread);
                }
                return Ok(());
            }
            Action::Download(number, region) => {
                let download = self.memory.download(place, self.locate(region));
                met = download.certain_failures();
                self.downloads[number] = Some(download);
            }
            Action::FinishDownload(number, _) => {
                if let Some(download) = self.downloads[number].take() {
                    return self.finish_reading(&download, seen);
                }
            }
            Action::DropDownload(number) => self.downloads[number] = None,
            Action::Move(buffer, _) => {
                let from = self.locate(Region::whole(buffer));
                self.current[buffer] = self.memory.allocate(LEN);
                let copy = Command {
                    kind: Kind::Copy,
                    to: self.locate(Region::whole(buffer)),
                    from,
                    value: 0,
                };
                met = self.execute(place, &copy, GOOD, step.thread);
            }
            Action::ReplaceStream => _ = self.followed.remove(&stream),
            Action::Follow(other) => {
                let other = stream_of(mode, step.thread, other);
                met = self.followed.get(&other).cloned().unwrap_or_default();
            }
            Action::Wait(..) if !step.alone => return self.wait_in_a_race(seen),
            Action::Wait(scope, manner) => {
                return self.wait(step.thread, stream, scope, manner, seen);
            }
        }
        self.followed.entry(stream).or_default().extend(met);
        expect_one_of(seen, &[NOTHING])
    }

    /// The same region, with the place of its buffer in `memory`.
    fn locate(&self, region: Region) -> Region {
        Region {
            buffer: self.current[region.buffer],
            ..region
        }
    }

    fn bind(&self, command: &Command) -> Command {
        Command {
            to: self.locate(command.to),
            from: self.locate(command.from),
            ..*command
        }
    }

    /// Runs a command, and gives the failures that certainly mark what it writes.
    fn execute(&mut self, place: usize, command: &Command, job: Job, thread: usize) -> Failures {
        if job != GOOD {
            self.launchers.insert(job, thread);
        }
        self.memory.execute(place, command, job)
    }

    fn read(&mut self, place: usize, region: Region, seen: &Seen) -> Verdict {
        let reading = self.memory.read(place, self.locate(region));
        self.finish_reading(&reading, seen)
    }

    fn finish_reading(&mut self, reading: &Reading, seen: &Seen) -> Verdict {
        expect_one_of(seen, &reading.legal_outcomes())?;
        if let Seen::Failure(job) = *seen {
            self.returned.insert(job);
            self.memory
                .clear_after(reading, job, self.downloads.iter_mut().flatten());
        }
        Ok(())
    }

    fn unreturned(&self) -> Failures {
        let failed = self.launchers.keys().copied();
        failed.filter(|job| !self.returned.contains(job)).collect()
    }

    fn wait(
        &mut self,
        thread: usize,
        stream: usize,
        scope: Scope,
        manner: Manner,
        seen: &Seen,
    ) -> Verdict {
        let mut candidates = Vec::from_iter(self.unreturned());
        candidates.sort_by_key(|job| (self.launchers[job] != thread, *job));
        let followed = self.followed.entry(stream).or_default();
        let is_certain = |job: &Job| scope == Scope::Device || followed.contains(job);
        let mut legal = Vec::from_iter(candidates.iter().copied().map(Seen::Failure));
        match candidates.iter().position(is_certain) {
            Some(first) => legal.truncate(first + 1),
            None => legal.push(NOTHING),
        }
        expect_one_of(seen, &legal)?;
        if let Seen::Failure(job) = *seen {
            self.returned.insert(job);
            self.waited_for.insert(job);
            if manner == Manner::Blocking && self.launchers[&job] == thread {
                self.memory
                    .clear_everywhere(job, self.downloads.iter_mut().flatten());
            }
        }
        Ok(())
    }

    /// Other threads launch and read meanwhile, so all that is certain is that no two waits share a failure.
    fn wait_in_a_race(&mut self, seen: &Seen) -> Verdict {
        match *seen {
            Seen::Failure(job) if self.waited_for.insert(job) => {
                self.returned.insert(job);
                Ok(())
            }
            _ => expect_one_of(seen, &[NOTHING]),
        }
    }
}
