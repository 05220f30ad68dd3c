//! `bench jobs`: whether the time for one job grows with the number of streams or graphs.

use std::sync::Arc;
use std::sync::atomic::{AtomicUsize, Ordering};
use std::sync::mpsc::{self, RecvTimeoutError};
use std::time::{Duration, Instant};

use anyhow::{Result, anyhow, bail, ensure};
use reference_kernels::saxpy;
use rockernel::{Buffer, Device, DeviceKind, Stream, launch};

use crate::reference::{Kernel, Reference, TWELVE, Word};
use crate::table::Table;
use crate::timing;

#[derive(clap::Args)]
pub struct Options {
    /// The cases to time [default: all]
    #[arg(value_parser = CASES.map(|(name, _)| name))]
    cases: Vec<String>,
    /// Four numbers of jobs
    #[arg(long, value_delimiter = ',', default_value = "200,800,2000,8000")]
    jobs: Vec<std::num::NonZeroUsize>,
    /// How often each is timed
    #[arg(long, default_value_t = 3)]
    rounds: usize,
}

/// Runs this many jobs, checks their result, and gives their seconds in all.
type Case = fn(&mut Bench, usize) -> Result<f64>;

/// The case that calls a driver directly, and so cannot run on the emulator.
const BARE: &str = "bare-launches";

const CASES: [(&str, Case); 7] = [
    ("new-streams", Bench::new_streams),
    ("live-streams", Bench::live_streams),
    ("allocations", Bench::allocations),
    ("synchronize", Bench::synchronize),
    ("new-graphs", Bench::new_graphs),
    ("live-graphs", Bench::live_graphs),
    (BARE, Bench::bare_launches),
];

impl Options {
    pub fn run(self) -> Result<()> {
        let counts = <[_; 4]>::try_from(self.jobs)
            .map_err(|given| anyhow!("--jobs takes four numbers, and not {}", given.len()))?
            .map(usize::from);
        let gpu = Device::auto()?;
        let has_driver = gpu.properties().kind != DeviceKind::Emulator;
        let mut bench = Bench {
            reference: has_driver
                .then(|| Reference::build(&gpu, TWELVE))
                .transpose()?,
            ones: gpu.upload(&[1.0])?,
            gpu,
            was_blocked: false,
        };
        let [a, b, c, d] = counts.map(|count| format!("{count} jobs"));
        let mut table = Table::new(["µs a job", &a, &b, &c, &d, "last / first"]);
        let mut any_was_blocked = false;
        for (name, case) in CASES {
            let is_usual = self.cases.is_empty() && (has_driver || name != BARE);
            if !is_usual && !self.cases.iter().any(|chosen| chosen == name) {
                continue;
            }
            let samples = timing::interleave::<4>(self.rounds, |size| {
                // Every run starts with an empty pool, whatever ran before it.
                bench.gpu.trim()?;
                Ok(case(&mut bench, counts[size])? / counts[size] as f64)
            })?;
            let times = samples.map(|samples| 1e6 * samples.median());
            let [a, b, c, d] = times.map(|time| format!("{time:.1}"));
            let was_blocked = std::mem::take(&mut bench.was_blocked);
            any_was_blocked |= was_blocked;
            let name = format!("{name}{}", if was_blocked { " *" } else { "" });
            table.row([name, a, b, c, d, format!("{:.2}", times[3] / times[0])]);
        }
        println!("{}\n\n{table}", bench.gpu);
        if any_was_blocked {
            println!("* The driver made the host wait for the busy device, which was then let go.");
        }
        Ok(())
    }
}

/// Holds a stream until `release` hangs up. A driver may wait for the device in any call, so the hold also
/// ends if `progress` stands still. Then it gives the time for which the host was seen to stand.
fn hold(release: &mpsc::Receiver<()>, progress: &AtomicUsize) -> Option<Duration> {
    const PATIENCE: Duration = Duration::from_millis(500);
    let mut last = progress.load(Ordering::Relaxed);
    let mut since = Instant::now();
    while release.recv_timeout(Duration::from_millis(1)) == Err(RecvTimeoutError::Timeout) {
        let now = progress.load(Ordering::Relaxed);
        if now != last {
            last = now;
            since = Instant::now();
        } else if since.elapsed() > PATIENCE {
            return Some(since.elapsed());
        }
    }
    None
}

struct Bench {
    gpu: Device,
    /// The C++ kernels, if the device has a driver.
    reference: Option<Reference>,
    /// The input of every job, each of which adds it to a sum.
    ones: Buffer<f32>,
    /// Whether a driver has made the host wait for a stream that was being held.
    was_blocked: bool,
}

fn ensure_all(sums: &Buffer<f32>, expected: usize) -> Result<()> {
    let right = sums.to_vec()?.iter().all(|&sum| sum == expected as f32);
    ensure!(right, "the jobs gave a wrong answer");
    Ok(())
}

impl Bench {
    /// The seconds to submit the jobs while the device cannot write their input yet, and to run them.
    fn while_busy(
        &mut self,
        jobs: usize,
        mut submit: impl FnMut(&Buffer<f32>, usize) -> rockernel::Result<()>,
    ) -> Result<f64> {
        let held = self.gpu.stream()?;
        let (release, released) = mpsc::channel();
        let (report, reports) = mpsc::channel();
        let progress = Arc::new(AtomicUsize::new(0));
        let watched = progress.clone();
        held.callback(move || _ = report.send(hold(&released, &watched)))?;
        let seconds = timing::on_host(|| {
            held.fill(&mut self.ones, 1.0)?;
            for job in 0..jobs {
                submit(&self.ones, job)?;
                progress.fetch_add(1, Ordering::Relaxed);
            }
            drop(release);
            Ok(self.gpu.synchronize()?)
        })?;
        let stood = reports.recv()?;
        self.was_blocked |= stood.is_some();
        Ok(seconds - stood.unwrap_or_default().as_secs_f64())
    }

    /// Streams that have each run a job, and are idle.
    fn idle_streams(&self, count: usize) -> Result<Vec<Stream>> {
        let mut sum = self.gpu.zeros::<f32>(1)?;
        let mut streams = Vec::new();
        for _ in 0..count {
            let stream = self.gpu.stream()?;
            launch!(saxpy<<<1, 256, stream = &stream>>>(1.0, &self.ones, &mut sum))?;
            stream.synchronize()?;
            streams.push(stream);
        }
        self.gpu.synchronize()?;
        Ok(streams)
    }

    /// Each job makes a stream, adds to the one sum on it, and drops it.
    fn new_streams(&mut self, jobs: usize) -> Result<f64> {
        let gpu = self.gpu.clone();
        let mut sum = gpu.zeros::<f32>(1)?;
        let seconds = self.while_busy(
            jobs,
            |ones, _| launch!(saxpy<<<1, 256, stream = &gpu.stream()?>>>(1.0, ones, &mut sum)),
        )?;
        ensure_all(&sum, jobs)?;
        Ok(seconds)
    }

    /// Each job has a stream that stays, reads the one input, and writes its own view of one output.
    fn live_streams(&mut self, jobs: usize) -> Result<f64> {
        let streams = self.idle_streams(jobs)?;
        let mut sums = self.gpu.zeros::<f32>(jobs)?;
        let seconds = self.while_busy(jobs, |ones, job| {
            let mut sum = sums.view_mut(job..=job)?;
            launch!(saxpy<<<1, 256, stream = &streams[job]>>>(1.0, ones, &mut sum))
        })?;
        ensure_all(&sums, 1)?;
        Ok(seconds)
    }

    /// Beside as many idle streams, each job allocates a buffer that the pool does not have.
    fn allocations(&mut self, jobs: usize) -> Result<f64> {
        let _idle = self.idle_streams(jobs)?;
        let mut buffers = Vec::with_capacity(jobs);
        let seconds = timing::on_host(|| {
            for _ in 0..jobs {
                buffers.push(self.gpu.zeros::<f32>(1)?);
            }
            Ok(())
        })?;
        ensure_all(&buffers[jobs - 1], 0)?;
        Ok(seconds)
    }

    /// Beside as many idle streams, each job launches on one of them and waits for the whole device.
    fn synchronize(&mut self, jobs: usize) -> Result<f64> {
        let streams = self.idle_streams(jobs)?;
        let mut sum = self.gpu.zeros::<f32>(1)?;
        let seconds = timing::on_host(|| {
            for stream in &streams {
                launch!(saxpy<<<1, 256, stream = stream>>>(1.0, &self.ones, &mut sum))?;
                self.gpu.synchronize()?;
            }
            Ok(())
        })?;
        ensure_all(&sum, jobs)?;
        Ok(seconds)
    }

    /// The peer of `synchronize`: the driver launches a C++ kernel on each stream, and only that call is timed.
    fn bare_launches(&mut self, jobs: usize) -> Result<f64> {
        let triad = self.reference.as_ref().map(|all| all.kernel("triad"));
        let Some(Kernel::Bare(_, triad)) = triad.transpose()? else {
            bail!("{} has no driver: run `{BARE}` on a GPU", self.gpu);
        };
        let streams = self.idle_streams(jobs)?;
        let input = self.gpu.upload(&[1.0f64])?;
        let output = self.gpu.zeros::<f64>(1)?;
        self.gpu.synchronize()?;
        let words: [Word; 5] = [
            3.0f64.into(),
            (&input).into(),
            (&input).into(),
            (&output).into(),
            1usize.into(),
        ];
        let places = words.each_ref().map(Word::place);
        let mut seconds = 0.0;
        for stream in &streams {
            seconds += stream.external().run(|raw| {
                // SAFETY: the buffers have one element, and outlive the wait below.
                timing::on_host(|| unsafe { triad.launch(raw, [1, 1, 1], [256, 1, 1], &places) })
            })??;
            stream.synchronize()?;
        }
        ensure!(output.to_vec()? == [4.0], "the jobs gave a wrong answer");
        Ok(seconds)
    }

    /// Each job captures a graph that adds to the one sum, replays it, and drops it.
    fn new_graphs(&mut self, jobs: usize) -> Result<f64> {
        let gpu = self.gpu.clone();
        let mut sum = gpu.zeros::<f32>(1)?;
        let seconds = self.while_busy(jobs, |ones, _| {
            gpu.capture(|stream| launch!(saxpy<<<1, 256, stream = stream>>>(1.0, ones, &mut sum)))?
                .launch()
        })?;
        ensure_all(&sum, jobs)?;
        Ok(seconds)
    }

    /// Each job captures a graph that stays and that writes its own view of one output, and replays it.
    fn live_graphs(&mut self, jobs: usize) -> Result<f64> {
        let gpu = self.gpu.clone();
        let mut sums = gpu.zeros::<f32>(jobs)?;
        let mut graphs = Vec::with_capacity(jobs);
        let seconds = self.while_busy(jobs, |ones, job| {
            let mut sum = sums.view_mut(job..=job)?;
            let graph = gpu.capture(
                |stream| launch!(saxpy<<<1, 256, stream = stream>>>(1.0, ones, &mut sum)),
            )?;
            graph.launch()?;
            graphs.push(graph);
            Ok(())
        })?;
        ensure_all(&sums, 1)?;
        Ok(seconds)
    }
}
