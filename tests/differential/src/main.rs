//! `fuzz`: runs the generators of random kernels. `docs/fuzzing.md` describes its commands.

mod pack;
mod sharpness;

use std::io::Write;
use std::ops::Range;
use std::process::ExitCode;
use std::time::Duration;

use anyhow::{Context, Result};
use clap::Parser;
use differential_tests::GENERATORS;
use differential_tests::engine::{Campaign, EMULATED, Generator, Worker};

/// Compares random kernels with the same Rust on the host.
#[derive(Parser)]
enum Task {
    /// Runs the generators' programs, and shrinks those that fail
    Run(Run),
    /// Switches off one workaround at a time, and measures how soon a kernel shows its fault
    Sharpness(sharpness::Sharpness),
    /// Packs the programs of some seeds, for a machine with a GPU and without cargo
    Pack(pack::Pack),
    /// Prints the program of a seed
    Show {
        #[arg(value_parser = generator)]
        generator: &'static Generator,
        seed: u64,
    },
}

#[derive(clap::Args)]
struct Run {
    /// The generators [default: all]
    #[arg(value_parser = generator)]
    generators: Vec<&'static Generator>,
    /// The seeds. With no END, it runs until the time is up
    #[arg(long, value_name = "FIRST..END", value_parser = seeds)]
    seeds: Range<u64>,
    /// Search for about this many seconds, which the generators share
    #[arg(long)]
    seconds: Option<u64>,
    /// The devices to compare with the host
    #[arg(long, value_name = "A,B", default_value = EMULATED)]
    devices: String,
    /// Go on after a generator's first finding
    #[arg(long)]
    keep_going: bool,
    /// Print each finding as it was generated
    #[arg(long)]
    no_shrink: bool,
}

impl Run {
    /// Returns whether nothing was found.
    fn run(mut self) -> Result<bool> {
        if self.generators.is_empty() {
            self.generators.extend(GENERATORS);
        }
        let worker = Worker::claim()?;
        let count = self.generators.len() as u32;
        let mut is_clean = true;
        for generator in self.generators {
            let campaign = Campaign {
                generator,
                seeds: self.seeds.clone(),
                devices: &self.devices,
                time_limit: self
                    .seconds
                    .map(|seconds| Duration::from_secs(seconds) / count),
                keep_going: self.keep_going,
                shrink: !self.no_shrink,
            };
            let report = campaign.run(&worker)?;
            println!("{report}");
            is_clean &= report.findings.is_empty();
        }
        Ok(is_clean)
    }
}

fn generator(name: &str) -> Result<&'static Generator> {
    let names = Vec::from_iter(GENERATORS.iter().map(|generator| generator.name));
    let found = GENERATORS.iter().find(|generator| generator.name == name);
    found.with_context(|| format!("the generators are {}", names.join(" and ")))
}

fn seeds(text: &str) -> Result<Range<u64>> {
    const USAGE: &str = "write FIRST..END, such as 100..200, with at least one seed";
    let (first, end) = text.split_once("..").context(USAGE)?;
    let end = if end.is_empty() {
        u64::MAX
    } else {
        end.parse().context(USAGE)?
    };
    let seeds = first.parse().context(USAGE)?..end;
    Some(seeds).filter(|seeds| !seeds.is_empty()).context(USAGE)
}

/// Returns whether all went well.
fn run(task: Task) -> Result<bool> {
    match task {
        Task::Run(run) => run.run(),
        Task::Sharpness(sharpness) => sharpness.run(),
        Task::Pack(pack) => pack.run().map(|()| true),
        Task::Show { generator, seed } => {
            writeln!(std::io::stdout(), "{}", generator.module(seed).source)?;
            Ok(true)
        }
    }
}

fn main() -> ExitCode {
    match run(Task::parse()) {
        Ok(true) => ExitCode::SUCCESS,
        Ok(false) => ExitCode::FAILURE,
        Err(error) => {
            eprintln!("error: {error:#}");
            ExitCode::from(2)
        }
    }
}
