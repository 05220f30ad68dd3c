//! Random programs on several streams and threads, against the same programs run in sequence.
//!
//! A thread submits its next step as soon as the earlier steps on the same buffers have been
//! submitted, so a seed fixes every result and leaves the timing free. `ROCKERNEL_FUZZ_SEED` gives the
//! first seed, and `ROCKERNEL_FUZZ_SECONDS` turns the quick run into a long one.

use std::ops::Range;
use std::sync::{Mutex, OnceLock};
use std::thread;
use std::time::{Duration, Instant};

use host_kernels::steps::{step, step_by, stepped};
use rockernel::{Buffer, DefaultStreamMode, MemoryKind, Stream, launch};
use test_harness::{Outcome, Test, tests};

use super::support::{KINDS, buffer_in, in_mode, ramp};
use crate::support::{gpu, on_hardware, random};

const LEN: usize = 48;
const BUFFERS: usize = 5;
const THREADS: usize = 3;
/// Besides the default one.
const STREAMS: usize = 3;
const STEPS: usize = 150;

pub fn tests() -> Vec<Test> {
    tests![random_programs_match_a_sequential_model]
}

#[derive(Clone, Copy, Debug)]
enum Action {
    Step,
    StepBy,
    Copy,
    Fill,
    Upload,
    /// Captures `StepBy`, replays it on two streams, and drops the graph.
    Replay,
    /// Steps by a buffer that is allocated, filled from the source and dropped on the stream.
    Temporary,
    WriteOnHost,
    Read,
    Download,
    /// Moves the target into a new buffer, and drops the old one.
    Move(MemoryKind),
    ReplaceStream,
    Synchronize,
}

const ACTIONS: [Action; 18] = {
    use Action::*;
    [
        Step,
        Step,
        StepBy,
        StepBy,
        Copy,
        Copy,
        Fill,
        Upload,
        Replay,
        Temporary,
        WriteOnHost,
        Read,
        Download,
        Move(KINDS[0]),
        Move(KINDS[1]),
        Move(KINDS[2]),
        ReplaceStream,
        Synchronize,
    ]
};

#[derive(Debug)]
struct Step {
    action: Action,
    thread: usize,
    /// `STREAMS` is the default stream.
    stream: usize,
    /// Whether the stream is held up first.
    slow: bool,
    target: usize,
    to: Range<usize>,
    /// Never the target.
    source: usize,
    from: Range<usize>,
    value: u32,
}

/// What a step read, if anything.
type Seen = Vec<u32>;

fn program(seed: u64) -> Vec<Step> {
    let mut bits = random(seed);
    let mut below = |limit: usize| bits.next().expect("it is endless") as usize % limit;
    let step = |_| {
        let (target, len) = (below(BUFFERS), LEN.min(below(LEN * 3 / 2)));
        let [to, from] = [(); 2]
            .map(|()| below(LEN - len + 1))
            .map(|start| start..start + len);
        Step {
            action: ACTIONS[below(ACTIONS.len())],
            thread: below(THREADS),
            stream: below(STREAMS + 1),
            slow: below(5) == 0,
            target,
            to,
            source: (target + 1 + below(BUFFERS - 1)) % BUFFERS,
            from,
            value: below(1 << 32) as u32,
        }
    };
    (0..STEPS).map(step).collect()
}

impl Step {
    fn model(&self, buffers: &mut [Vec<u32>]) -> Seen {
        let from = buffers[self.source][self.from.clone()].to_vec();
        let to = &mut buffers[self.target][self.to.clone()];
        for (to, from) in to.iter_mut().zip(from) {
            *to = match self.action {
                Action::Step => stepped(*to, self.value),
                Action::StepBy | Action::Temporary => stepped(*to, from),
                Action::Replay => stepped(stepped(*to, from), from),
                Action::Copy => from,
                Action::Fill | Action::Upload | Action::WriteOnHost => self.value,
                _ => *to,
            };
        }
        match self.action {
            Action::Read | Action::Download => to.to_vec(),
            _ => Seen::new(),
        }
    }

    fn run(
        &self,
        buffers: &[Mutex<Buffer<u32>>],
        streams: &[Mutex<Stream>],
    ) -> rockernel::Result<Seen> {
        let pick = |index: usize| match streams.get(index) {
            Some(stream) => Ok(stream.lock().expect("no step panics").clone()),
            None => gpu().default_stream(),
        };
        let [mut target, source] = [self.target, self.source]
            .map(|index| buffers[index].try_lock().expect("it is this step's turn"));
        let (stream, value) = (&pick(self.stream)?, self.value);
        let (mut to, from) = (
            target.view_mut(self.to.clone())?,
            source.view(self.from.clone())?,
        );
        if self.slow {
            stream.callback(|| thread::sleep(Duration::from_micros(500)))?;
        }
        match self.action {
            Action::Step => launch!(step<<<1, 64, stream = stream>>>(value, &mut to))?,
            Action::StepBy => launch!(step_by<<<2, 16, stream = stream>>>(&from, &mut to))?,
            Action::Copy => stream.copy(&mut to, &from)?,
            Action::Fill => stream.fill(&mut to, value)?,
            Action::WriteOnHost if to.memory_kind() != MemoryKind::Device => {
                to.host_mut()?.fill(value)
            }
            Action::Upload | Action::WriteOnHost => {
                stream.upload(&mut to, &vec![value; from.len()])?
            }
            Action::Replay => {
                let graph = gpu().capture(
                    |stream| launch!(step_by<<<1, 64, stream = stream>>>(&from, &mut to)),
                )?;
                graph.launch_on(stream)?;
                graph.launch_on(&pick(value as usize % (STREAMS + 1))?)?;
            }
            Action::Temporary => {
                let mut by = stream.alloc(LEN)?;
                stream.copy(&mut by.view_mut(..from.len())?, &from)?;
                launch!(step_by<<<1, 64, stream = stream>>>(&by, &mut to))?;
            }
            Action::Read => return to.to_vec(),
            Action::Download => return stream.download(&to)?.wait(),
            Action::Move(kind) => {
                let mut new = buffer_in(kind, &[value; LEN])?;
                stream.copy(&mut new, &*target)?;
                *target = new;
            }
            Action::ReplaceStream => {
                *streams[self.stream % STREAMS]
                    .lock()
                    .expect("no step panics") = gpu().stream()?
            }
            Action::Synchronize => stream.synchronize()?,
        }
        Ok(Seen::new())
    }
}

fn check(seed: u64) -> Outcome {
    let (steps, mut model) = (program(seed), vec![ramp(LEN); BUFFERS]);
    let buffers = model
        .iter()
        .map(|values| gpu().upload(values).map(Mutex::new));
    let buffers = buffers.collect::<Result<Vec<_>, _>>()?;
    let streams = (0..STREAMS)
        .map(|_| gpu().stream().map(Mutex::new))
        .collect::<Result<Vec<_>, _>>()?;
    let seen: Vec<_> = steps.iter().map(|_| OnceLock::new()).collect();
    let run_thread = |thread| {
        for (at, step) in steps
            .iter()
            .enumerate()
            .filter(|(_, step)| step.thread == thread)
        {
            for buffer in [step.target, step.source] {
                let uses = |earlier: &Step| [earlier.target, earlier.source].contains(&buffer);
                steps[..at]
                    .iter()
                    .rposition(uses)
                    .map(|earlier| seen[earlier].wait());
            }
            // A thread that ended early would leave the others waiting.
            let run = std::panic::AssertUnwindSafe(|| {
                step.run(&buffers, &streams)
                    .map_err(|error| error.to_string())
            });
            seen[at].get_or_init(|| std::panic::catch_unwind(run).unwrap_or(Err("a panic".into())));
        }
    };
    thread::scope(|scope| {
        (0..THREADS).for_each(|thread| drop(scope.spawn(move || run_thread(thread))))
    });

    for (at, (step, seen)) in steps.iter().zip(&seen).enumerate() {
        assert_eq!(
            seen.wait(),
            &Ok(step.model(&mut model)),
            "seed {seed}, step {at}: {step:?}"
        );
    }
    for (buffer, expected) in buffers.into_iter().zip(model) {
        assert_eq!(
            buffer.into_inner().expect("no step panics").to_vec()?,
            expected,
            "seed {seed}"
        );
    }
    Ok(gpu().synchronize()?)
}

fn random_programs_match_a_sequential_model() -> Outcome {
    let setting = |name| {
        std::env::var(name)
            .ok()
            .map(|text| text.parse::<u64>())
            .transpose()
    };
    let (first, seconds) = (
        setting("ROCKERNEL_FUZZ_SEED")?.unwrap_or(0),
        setting("ROCKERNEL_FUZZ_SECONDS")?,
    );
    let (quick, start, mut count) = (if on_hardware() { 40 } else { 16 }, Instant::now(), 0);
    while seconds.map_or(count < quick, |seconds| start.elapsed().as_secs() < seconds) {
        let seed = first.wrapping_add(count);
        let mode = [DefaultStreamMode::Shared, DefaultStreamMode::PerThread][seed as usize % 2];
        in_mode(mode, || check(seed))?;
        count += 1;
    }
    if seconds.is_some() {
        println!("{count} programs of {STEPS} steps");
    }
    Ok(())
}
