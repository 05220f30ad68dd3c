//! Runs a program on the device, and records what each step gave.

use std::panic::{AssertUnwindSafe, catch_unwind};
use std::sync::{Mutex, MutexGuard, OnceLock};
use std::thread;
use std::time::Duration;

use host_kernels::jobs::*;
use rockernel::emulator::{Checks, ignoring};
use rockernel::{
    AsView, AsViewMut, Buffer, Download, Global, Graph, MemoryKind, Result, Static, Stream, View,
    launch,
};

use super::program::*;
use crate::host::failures::{GOOD, Job, failed_job};
use crate::host::support::{block_on, buffer_in, in_mode, ramp};
use crate::support::gpu;

/// What a step gave.
#[derive(Debug, PartialEq)]
pub enum Seen {
    /// It succeeded, and read these elements, if any.
    Data(Vec<u32>),
    Failure(Job),
    /// An error that no program should get.
    Unexpected(String),
}

impl From<Result<Vec<u32>>> for Seen {
    fn from(result: Result<Vec<u32>>) -> Self {
        match result {
            Ok(data) => Self::Data(data),
            Err(error) => match failed_job(&error) {
                Some(job) => Self::Failure(job),
                None => Self::Unexpected(error.to_string()),
            },
        }
    }
}

pub struct Record {
    pub steps: Vec<Seen>,
    /// What the device's `synchronize` gave afterwards, until it succeeded.
    pub left: Vec<Seen>,
}

/// A graph, and the buffer from which its launches take their jobs.
struct Captured {
    graph: Graph,
    jobs: Buffer<u32>,
}

/// What the threads share. The program's order keeps them apart, so only the streams' locks are contended.
struct Machine {
    buffers: Vec<Mutex<Buffer<u32>>>,
    streams: Vec<Mutex<Stream>>,
    graphs: [Mutex<Option<Captured>>; GRAPHS],
    downloads: [Mutex<Option<Download<u32>>>; DOWNLOADS],
}

pub fn run(program: &Program) -> Result<Record> {
    let steps = in_mode(program.mode, || run_steps(program))?;
    let failures = std::iter::from_fn(|| gpu().synchronize().err());
    let left = failures.take(1000).map(|error| Seen::from(Err(error)));
    Ok(Record {
        steps,
        left: left.collect(),
    })
}

fn run_steps(program: &Program) -> Result<Vec<Seen>> {
    let machine = Machine::new()?;
    let predecessors = program.predecessors();
    let seen = Vec::from_iter(program.steps.iter().map(|_| OnceLock::new()));
    let run_thread = |thread| {
        let steps = program.steps.iter().enumerate();
        for (at, step) in steps.filter(|(_, step)| step.thread == thread) {
            for &earlier in &predecessors[at] {
                seen[earlier].wait();
            }
            // A thread that ended early would leave the others waiting.
            let result = catch_unwind(AssertUnwindSafe(|| machine.take(step)));
            let panicked = || Seen::Unexpected("the host panicked".into());
            seen[at].get_or_init(|| result.map_or_else(|_| panicked(), Seen::from));
        }
    };
    thread::scope(|scope| {
        for thread in 0..THREADS {
            // The programs rely on the zeros of `alloc`, which the checker would report.
            scope.spawn(move || ignoring(Checks::UNINITIALISED, || run_thread(thread)));
        }
    });
    Ok(seen.into_iter().filter_map(OnceLock::into_inner).collect())
}

fn in_turn<T>(shared: &Mutex<T>) -> MutexGuard<'_, T> {
    shared.try_lock().expect("it is this step's turn")
}

fn static_of(region: Region) -> Option<&'static Static<Global<u32>>> {
    let number = region.buffer.checked_sub(BUFFERS)?;
    Some([&FIRST, &SECOND][number])
}

fn rows(buffer: &Buffer<u32>, region: Region) -> Result<View<'_, u32, 2>> {
    let span = buffer.view(region.span())?;
    span.view_pitched(region.width, region.height, region.pitch)
}

/// Submits a copy, a fill or an upload.
fn overwrite<const D: usize>(
    command: &Command,
    stream: &Stream,
    to: &mut impl AsViewMut<u32, D>,
    from: &impl AsView<u32, D>,
) -> Result<()> {
    match command.kind {
        Kind::Copy => stream.copy(to, from),
        Kind::Fill => stream.fill(to, command.value),
        _ => stream.upload(to, &vec![command.value; from.as_view().len()]),
    }
}

impl Machine {
    fn new() -> Result<Self> {
        FIRST.write(&gpu(), 1)?;
        SECOND.write(&gpu(), 1)?;
        let buffers = (0..BUFFERS).map(|_| gpu().upload(&ramp(LEN)).map(Mutex::new));
        let streams = (0..STREAMS).map(|_| gpu().stream().map(Mutex::new));
        Ok(Self {
            buffers: buffers.collect::<Result<_>>()?,
            streams: streams.collect::<Result<_>>()?,
            graphs: Default::default(),
            downloads: Default::default(),
        })
    }

    fn stream(&self, number: usize) -> Result<Stream> {
        match self.streams.get(number) {
            Some(stream) => Ok(stream.lock().expect("its holders do not panic").clone()),
            None => gpu().default_stream(),
        }
    }

    fn buffer(&self, region: Region) -> MutexGuard<'_, Buffer<u32>> {
        in_turn(&self.buffers[region.buffer])
    }

    /// Takes a step, and gives what it read.
    fn take(&self, step: &Step) -> Result<Vec<u32>> {
        let stream = &self.stream(step.stream)?;
        if step.slow {
            stream.callback(|| thread::sleep(Duration::from_micros(500)))?;
        }
        match step.action {
            Action::Submit(ref command, job) => self.submit(command, job, stream)?,
            Action::Capture(graph, ref commands) => {
                *in_turn(&self.graphs[graph]) = Some(self.capture(commands)?);
            }
            Action::Replay(graph, jobs) => {
                if let Some(captured) = &mut *in_turn(&self.graphs[graph]) {
                    stream.upload(&mut captured.jobs, &jobs)?;
                    captured.graph.launch_on(stream)?;
                }
            }
            Action::Read(region) => return self.read(region),
            Action::WriteOnHost(region, value) => return self.write_on_host(region, value),
            Action::Download(number, region) => {
                let mut download = in_turn(&self.downloads[number]);
                *download = None;
                let buffer = self.buffer(region);
                *download = Some(match region.height {
                    1 => stream.download(&buffer.view(region.span())?)?,
                    _ => stream.download(&rows(&buffer, region)?)?,
                });
            }
            Action::FinishDownload(number, manner) => {
                match (in_turn(&self.downloads[number]).take(), manner) {
                    (Some(download), Manner::Blocking) => return download.wait(),
                    (Some(download), Manner::Awaited) => return block_on(download),
                    (None, _) => {}
                }
            }
            Action::DropDownload(number) => *in_turn(&self.downloads[number]) = None,
            Action::Move(number, kind) => {
                let mut old = in_turn(&self.buffers[number]);
                let mut new = buffer_in(kind, &[0; LEN])?;
                stream.copy(&mut new, &*old)?;
                *old = new;
            }
            Action::ReplaceStream => {
                let new = gpu().stream()?;
                *self.streams[step.stream]
                    .lock()
                    .expect("its holders do not panic") = new;
            }
            Action::Follow(other) => stream.wait_for(&self.stream(other)?.record()?)?,
            Action::Wait(Scope::Device, _) => gpu().synchronize()?,
            Action::Wait(Scope::Stream, Manner::Blocking) => stream.synchronize()?,
            Action::Wait(Scope::Stream, Manner::Awaited) => block_on(stream)?,
            Action::Wait(Scope::Event, Manner::Blocking) => stream.record()?.synchronize()?,
            Action::Wait(Scope::Event, Manner::Awaited) => block_on(&stream.record()?)?,
        }
        Ok(Vec::new())
    }

    fn read(&self, region: Region) -> Result<Vec<u32>> {
        if let Some(cell) = static_of(region) {
            return Ok(vec![cell.read(&gpu())?]);
        }
        let buffer = self.buffer(region);
        match (region.height, buffer.memory_kind()) {
            (1, MemoryKind::Device) => buffer.view(region.span())?.to_vec(),
            (1, _) => Ok(buffer.view(region.span())?.host()?.to_vec()),
            _ => rows(&buffer, region)?.to_vec(),
        }
    }

    fn write_on_host(&self, region: Region, value: u32) -> Result<Vec<u32>> {
        let mut buffer = self.buffer(region);
        let mut view = buffer.view_mut(region.span())?;
        if view.memory_kind() == MemoryKind::Device {
            let before = view.to_vec()?;
            view.copy_from_slice(&vec![value; before.len()])?;
            return Ok(before);
        }
        let mut elements = view.host_mut()?;
        let before = elements.to_vec();
        elements.fill(value);
        Ok(before)
    }

    fn capture(&self, commands: &[Command]) -> Result<Captured> {
        let jobs = gpu().zeros(GRAPH_LEN)?;
        let graph = gpu().capture(|stream| {
            for (command, job) in commands.iter().zip(jobs.chunks(1)?) {
                if command.kind == Kind::Step {
                    let mut target = self.buffer(command.to);
                    let mut to = target.view_mut(command.to.span())?;
                    launch!(job_named_by<<<1, 64, stream = stream>>>(&job, command.value, &mut to))?;
                } else {
                    self.submit(command, GOOD, stream)?;
                }
            }
            Ok(())
        })?;
        Ok(Captured { graph, jobs })
    }

    fn submit(&self, command: &Command, job: Job, stream: &Stream) -> Result<()> {
        if command.kind == Kind::StepStatic {
            let source = self.buffer(command.from);
            let by = source.view(command.from.span())?;
            return match command.to.buffer - BUFFERS {
                0 => launch!(job_on_first<<<1, 1, stream = stream>>>(job, &by)),
                _ => launch!(job_on_second<<<1, 1, stream = stream>>>(job, &by)),
            };
        }
        let mut target = self.buffer(command.to);
        let mut to = target.view_mut(command.to.span())?;
        if command.kind == Kind::StepByStatic {
            return match command.from.buffer - BUFFERS {
                0 => launch!(job_from_first<<<1, 64, stream = stream>>>(job, &mut to)),
                _ => launch!(job_from_second<<<1, 64, stream = stream>>>(job, &mut to)),
            };
        }
        let source = self.buffer(command.from);
        let from = source.view(command.from.span())?;
        let Region {
            width,
            height,
            pitch,
            ..
        } = command.to;
        match command.kind {
            Kind::Step => launch!(job_on<<<1, 64, stream = stream>>>(job, command.value, &mut to)),
            Kind::StepRows => {
                let mut to = to.view_pitched_mut(width, height, pitch)?;
                launch!(job_on_rows<<<1, [4, 4], stream = stream>>>(job, command.value, &mut to))
            }
            Kind::StepBy => launch!(job_from<<<1, 16, stream = stream>>>(job, &from, &mut to)),
            Kind::StepByTemporary => {
                let mut by = stream.alloc(LEN)?;
                stream.copy(&mut by.view_mut(..width / 2)?, &from.view(..width / 2)?)?;
                launch!(job_from<<<1, 64, stream = stream>>>(job, &by, &mut to))
            }
            _ if height == 1 => overwrite(command, stream, &mut to, &from),
            _ => {
                let mut to = to.view_pitched_mut(width, height, pitch)?;
                overwrite(command, stream, &mut to, &rows(&source, command.from)?)
            }
        }
    }
}
