//! Draws a program from a seed.

use rockernel::DefaultStreamMode;

use super::program::*;
use crate::host::failures::{GOOD, Job};
use crate::host::support::KINDS;
use crate::support::random;

/// The steps that are drawn. Reads of all the data follow them.
pub const STEPS: usize = 150;

/// Of a hundred launches, how many fail. Each program has one of these rates.
const FAILURE_RATES: [usize; 4] = [20, 5, 50, 0];

const COMMANDS: [Kind; 13] = {
    use Kind::*;
    [
        Step,
        Step,
        Step,
        StepRows,
        StepBy,
        StepBy,
        StepByTemporary,
        StepStatic,
        StepByStatic,
        Copy,
        Copy,
        Fill,
        Upload,
    ]
};

struct Generator<Bits> {
    bits: Bits,
    failure_rate: usize,
    /// Jobs are numbered in program order, so that the older failure has the lower number.
    last_job: Job,
    /// The buffers in use. The fewer they are, the more often marks and downloads meet.
    buffers: usize,
}

pub fn program(seed: u64) -> Program {
    let mut generator = Generator {
        bits: random(seed),
        failure_rate: FAILURE_RATES[seed as usize / 2 % FAILURE_RATES.len()],
        last_job: GOOD,
        buffers: BUFFERS,
    };
    generator.buffers = 2 + generator.below(BUFFERS - 1);
    let mut actions = Vec::from_iter((0..STEPS).map(|_| generator.action()));
    actions.extend((0..DOWNLOADS).map(|number| Action::FinishDownload(number, Manner::Blocking)));
    for buffer in 0..BUFFERS + STATICS {
        // The first read may return a failure, and clears all marks, so the second shows the data.
        actions.extend([(); 2].map(|()| Action::Read(Region::whole(buffer))));
    }
    let steps = actions.into_iter().map(|action| generator.step(action));
    Program {
        mode: [DefaultStreamMode::Shared, DefaultStreamMode::PerThread][seed as usize % 2],
        steps: steps.collect(),
    }
}

impl<Bits: Iterator<Item = u64>> Generator<Bits> {
    fn below(&mut self, limit: usize) -> usize {
        self.bits.next().expect("it is endless") as usize % limit
    }

    fn one_of<T: Copy>(&mut self, choices: &[T]) -> T {
        choices[self.below(choices.len())]
    }

    fn step(&mut self, action: Action) -> Step {
        // Which failure a wait returns, and so which marks it clears, is certain only if nothing runs
        // beside it. An awaited one clears none, so half of those race with the other threads.
        let alone = match action {
            _ if self.failure_rate == 0 => false,
            Action::Wait(_, Manner::Awaited) => self.below(2) == 0,
            Action::Wait(..) | Action::Follow(_) => true,
            _ => false,
        };
        let streams = match action {
            Action::ReplaceStream => STREAMS,
            _ => STREAMS + 1,
        };
        Step {
            thread: self.below(THREADS),
            stream: self.below(streams),
            slow: self.below(5) == 0,
            alone,
            action,
        }
    }

    fn action(&mut self) -> Action {
        let buffer = self.below(self.buffers);
        let download = self.below(DOWNLOADS);
        let graph = self.below(GRAPHS);
        let manner = self.one_of(&[Manner::Blocking, Manner::Awaited]);
        match self.below(100) {
            0..38 => {
                let command = self.command();
                let is_launch = !matches!(command.kind, Kind::Copy | Kind::Fill | Kind::Upload);
                Action::Submit(command, if is_launch { self.job() } else { GOOD })
            }
            38..42 => {
                let len = 1 + self.below(GRAPH_LEN);
                Action::Capture(graph, (0..len).map(|_| self.command()).collect())
            }
            42..49 => Action::Replay(graph, [(); GRAPH_LEN].map(|()| self.job())),
            49..59 => Action::Read(self.region(buffer)),
            59..61 => Action::Read(self.a_static()),
            61..63 => Action::WriteOnHost(self.line(buffer), self.value()),
            63..74 => Action::Download(download, self.region(buffer)),
            74..85 => Action::FinishDownload(download, manner),
            85..86 => Action::DropDownload(download),
            86..89 => Action::Move(buffer, self.one_of(&KINDS)),
            89..91 => Action::ReplaceStream,
            91..93 => Action::Follow(self.below(STREAMS + 1)),
            93..98 => Action::Wait(self.one_of(&[Scope::Stream, Scope::Event]), manner),
            _ => Action::Wait(Scope::Device, Manner::Blocking),
        }
    }

    fn command(&mut self) -> Command {
        let kind = self.one_of(&COMMANDS);
        let target = self.below(self.buffers);
        let source = (target + 1 + self.below(self.buffers - 1)) % self.buffers;
        let to = match kind {
            Kind::StepStatic => self.a_static(),
            Kind::StepRows => self.rows(target),
            Kind::Copy | Kind::Fill | Kind::Upload => self.region(target),
            _ => self.line(target),
        };
        let from = match kind {
            Kind::StepStatic => self.line(source),
            Kind::StepByStatic => self.a_static(),
            _ => self.place(source, to.width, to.height),
        };
        Command {
            kind,
            to,
            from,
            value: self.value(),
        }
    }

    fn job(&mut self) -> Job {
        if self.below(100) >= self.failure_rate {
            return GOOD;
        }
        self.last_job += 1;
        self.last_job
    }

    fn value(&mut self) -> u32 {
        self.below(1 << 32) as u32
    }

    fn a_static(&mut self) -> Region {
        Region::whole(BUFFERS + self.below(STATICS))
    }

    fn region(&mut self, buffer: usize) -> Region {
        match self.below(3) {
            0 => self.rows(buffer),
            _ => self.line(buffer),
        }
    }

    /// It is often short, often the whole buffer, and now and then empty.
    fn line(&mut self, buffer: usize) -> Region {
        let limit = self.one_of(&[LEN / 4, LEN * 3 / 2]);
        let len = LEN.min(self.below(limit));
        self.place(buffer, len, 1)
    }

    fn rows(&mut self, buffer: usize) -> Region {
        let width = 1 + self.below(6);
        let height = 2 + self.below(3);
        self.place(buffer, width, height)
    }

    fn place(&mut self, buffer: usize, width: usize, height: usize) -> Region {
        let gap = match height {
            1 => 0,
            _ => self.below(LEN / height - width + 1),
        };
        let pitch = width + gap;
        Region {
            buffer,
            start: self.below(LEN - height * pitch + 1),
            width,
            height,
            pitch,
        }
    }
}
