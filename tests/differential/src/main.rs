//! `fuzz`: runs the generators of random kernels. `docs/fuzzing.md` describes its commands.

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
    /// Runs a generator's programs, and shrinks those that fail
    Run(Run),
    /// Prints the program of a seed
    Show {
        #[arg(value_parser = generator)]
        generator: &'static Generator,
        seed: u64,
    },
}

#[derive(clap::Args)]
struct Run {
    #[arg(value_parser = generator)]
    generator: &'static Generator,
    /// The seeds. With no END, it runs until the time is up
    #[arg(long, value_name = "FIRST..END", value_parser = seeds)]
    seeds: Range<u64>,
    /// Start no batch after this many seconds
    #[arg(long)]
    seconds: Option<u64>,
    /// The devices to compare with the host
    #[arg(long, value_name = "A,B", default_value = EMULATED)]
    devices: String,
    /// Go on after the first finding
    #[arg(long)]
    keep_going: bool,
    /// Print each finding as it was generated
    #[arg(long)]
    no_shrink: bool,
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
        Task::Run(run) => {
            let campaign = Campaign {
                generator: run.generator,
                seeds: run.seeds,
                devices: &run.devices,
                time_limit: run.seconds.map(Duration::from_secs),
                keep_going: run.keep_going,
                shrink: !run.no_shrink,
            };
            let report = campaign.run(&Worker::claim()?)?;
            println!("{report}");
            Ok(report.findings.is_empty())
        }
        Task::Show { generator, seed } => {
            println!("{}", generator.module(seed).source);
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
