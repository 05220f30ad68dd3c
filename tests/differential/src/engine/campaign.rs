//! Runs one generator over a range of seeds, and reports what it found.

use std::fmt;
use std::ops::Range;
use std::time::{Duration, Instant};

use anyhow::Result;

use super::shrink::shrink;
use super::{EMULATED, Failure, Generator, Kind, Tallies, Worker};

/// What to run.
#[derive(Debug)]
pub struct Campaign<'a> {
    /// Where the programs come from.
    pub generator: &'a Generator,
    /// The seeds, which are taken in order.
    pub seeds: Range<u64>,
    /// The devices to compare with the host, between commas.
    pub devices: &'a str,
    /// No batch starts after this time.
    pub time_limit: Option<Duration>,
    /// Whether to go on after the first finding.
    pub keep_going: bool,
    /// Whether to shrink the findings.
    pub shrink: bool,
}

/// A program that failed.
#[derive(Debug)]
pub struct Finding {
    /// The name of its generator.
    pub generator: &'static str,
    /// The seed of the program before it was shrunk.
    pub seed: u64,
    /// The source, after shrinking.
    pub source: String,
    /// How that source fails.
    pub failure: Failure,
}

/// What a campaign ran and found.
#[derive(Debug)]
pub struct Report {
    /// The name of the generator.
    pub generator: &'static str,
    /// The seeds that ran.
    pub seeds: Range<u64>,
    /// The launches of the programs that agreed with the host.
    pub launches: u64,
    /// The programs that did not.
    pub findings: Vec<Finding>,
    /// What the programs' checks counted.
    pub tallies: Tallies,
    /// The time spent searching, without building dependencies and without shrinking.
    pub time: Duration,
    /// The processor time of the same, on all cores.
    pub processor_time: Duration,
}

impl<'a> Campaign<'a> {
    /// All of these seeds on the emulated GPUs, up to the first finding, which is shrunk.
    pub fn new(generator: &'a Generator, seeds: Range<u64>) -> Self {
        Self {
            generator,
            seeds,
            devices: EMULATED,
            time_limit: None,
            keep_going: false,
            shrink: true,
        }
    }

    /// Runs it, and prints each finding as soon as it is shrunk.
    ///
    /// # Errors
    ///
    /// If batches cannot be built or run at all. A program that fails is no error.
    pub fn run(&self, worker: &Worker) -> Result<Report> {
        worker.prepare(self.devices)?;
        let mut report = Report {
            generator: self.generator.name,
            seeds: self.seeds.start..self.seeds.start,
            launches: 0,
            findings: Vec::new(),
            tallies: Tallies::default(),
            time: Duration::ZERO,
            processor_time: Duration::ZERO,
        };
        while report.seeds.end < self.seeds.end
            && self.time_limit.is_none_or(|limit| report.time < limit)
        {
            for (seed, failure) in self.run_batch(worker, &mut report)? {
                let finding = self.finding(worker, seed, failure)?;
                println!("{finding}");
                report.findings.push(finding);
                if !self.keep_going {
                    return Ok(report);
                }
            }
        }
        Ok(report)
    }

    /// Runs the seeds that follow those of `report`, adds them to it, and gives those that failed.
    fn run_batch(&self, worker: &Worker, report: &mut Report) -> Result<Vec<(u64, Failure)>> {
        let start = Instant::now();
        let processor_start = processor_time();
        let first = report.seeds.end;
        let batch = self.generator.batch;
        let seeds = (first..self.seeds.end).take(batch - (first % batch as u64) as usize);
        worker.optimize(self.generator.is_optimized(first));
        let modules = Vec::from_iter(seeds.clone().map(|seed| self.generator.module(seed)));
        let mut failures = Vec::new();
        for (seed, verdict) in
            seeds.zip(worker.judge(&modules, self.devices, &mut report.tallies)?)
        {
            match verdict {
                Ok(launches) => report.launches += launches,
                Err(failure) => failures.push((seed, failure)),
            }
        }
        report.seeds.end += modules.len() as u64;
        report.time += start.elapsed();
        report.processor_time += processor_time().saturating_sub(processor_start);
        Ok(failures)
    }

    fn finding(&self, worker: &Worker, seed: u64, failure: Failure) -> Result<Finding> {
        let generator = self.generator.name;
        let program = (self.generator.generate)(seed);
        let (source, failure) = if self.shrink && failure.kind != Kind::Invalid {
            eprintln!(
                "{generator}: shrinking seed {seed}, which fails on {}",
                failure.devices
            );
            shrink(worker, program, failure)?
        } else {
            (program.source(), failure)
        };
        Ok(Finding {
            generator,
            seed,
            source,
            failure,
        })
    }
}

/// The processor time of this process and of its finished children, or zero where there is no `/proc`.
fn processor_time() -> Duration {
    /// Linux counts in these, whatever its own clock.
    const TICK: Duration = Duration::from_millis(10);
    let status = std::fs::read_to_string("/proc/self/stat").unwrap_or_default();
    // The four times are the 12th to 15th fields after the program's name, which is in brackets.
    let fields = status
        .rsplit(')')
        .next()
        .unwrap_or_default()
        .split_whitespace();
    let ticks = fields.skip(11).take(4).flat_map(str::parse::<u32>);
    TICK * ticks.sum()
}

impl fmt::Display for Finding {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let Self {
            generator,
            seed,
            source,
            failure,
        } = self;
        let what = match failure.kind {
            Kind::Wrong => "disagrees with the host on",
            Kind::Crash => "crashes or hangs on",
            Kind::Build => "does not build for",
            Kind::Invalid => "is not valid Rust, and was meant for",
        };
        writeln!(
            f,
            "\nFINDING: {generator} seed {seed} {what} {}\n",
            failure.devices
        )?;
        writeln!(f, "{}\n\n{}\n", source.trim_end(), failure.text.trim_end())?;
        writeln!(
            f,
            "To repeat it: cargo run -p differential-tests -- run {generator} --seeds {seed}..{}",
            seed + 1
        )
    }
}

impl fmt::Display for Report {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(
            f,
            "{}: seeds {:?}, {} kernels, {} launches, {} findings, in {} s ({} s of processor time){}",
            self.generator,
            self.seeds,
            self.seeds.end - self.seeds.start,
            self.launches,
            self.findings.len(),
            self.time.as_secs(),
            self.processor_time.as_secs(),
            self.tallies,
        )
    }
}
