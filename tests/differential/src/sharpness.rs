//! `fuzz sharpness`: shows that the fuzzer would find the faults that we know of.

use std::time::Duration;

use anyhow::Result;
use differential_tests::engine::{
    Campaign, EMULATED, Generator, Kind, Module, Report, Tallies, Worker,
};
use rockernel_settings::internal::SKIP_WORKAROUNDS;

/// The workarounds for wrong values that the `values` generator is expected to expose.
const EXPECTED: [&str; 8] = [
    "uniform-mask",
    "frame-index",
    "division",
    "sign-bytes",
    "sdwa",
    "subtract-from-zero",
    "mixed-precision",
    "float-atomics",
];

#[derive(clap::Args)]
pub struct Sharpness {
    /// Names from rockernel-compiler/src/workarounds/table.rs
    #[arg(default_values = EXPECTED)]
    workarounds: Vec<String>,
    /// The generator to measure
    #[arg(long, default_value = "values", value_parser = crate::generator)]
    generator: &'static Generator,
    /// The first seed of each search
    #[arg(long, default_value_t = 0)]
    seed: u64,
    /// Give up each search after this many seconds
    #[arg(long, default_value_t = 600)]
    seconds: u64,
    /// Print each finding as it was generated
    #[arg(long)]
    no_shrink: bool,
}

impl Sharpness {
    /// Returns whether every fault was found.
    pub fn run(self) -> Result<bool> {
        let mut worker = Worker::claim()?;
        let campaign = Campaign {
            time_limit: Some(Duration::from_secs(self.seconds)),
            shrink: !self.no_shrink,
            ..Campaign::new(self.generator, self.seed..u64::MAX)
        };
        let mut table = String::new();
        let mut found_all = true;
        for workaround in &self.workarounds {
            eprintln!("Searching without `{workaround}`");
            worker.set(SKIP_WORKAROUNDS, workaround);
            let report = campaign.run(&worker)?;
            worker.set(SKIP_WORKAROUNDS, "");
            let outcome = outcome(&worker, &report)?;
            found_all &= outcome.is_ok();
            table += &format!(
                "{workaround:<20} {:>5} kernels {:>4} s {:>4} s of processor time  {}\n",
                report.seeds.end - report.seeds.start,
                report.time.as_secs(),
                report.processor_time.as_secs(),
                outcome.unwrap_or_else(|miss| miss),
            );
        }
        print!("\n{table}");
        Ok(found_all)
    }
}

/// Describes a hit or a miss. A finding counts only if the workaround mends it.
fn outcome(worker: &Worker, report: &Report) -> Result<Result<String, String>> {
    let Some(finding) = report.findings.first() else {
        return Ok(Err("NOT FOUND".into()));
    };
    let seed = finding.seed;
    let module = Module {
        name: "mended".into(),
        source: finding.source.clone(),
    };
    let verdicts = worker.judge(&[module], EMULATED, &mut Tallies::default())?;
    let is_mended = verdicts.iter().all(Result::is_ok);
    Ok(match finding.failure.kind {
        _ if !is_mended => Err(format!("seed {seed} FAILS WITH THE WORKAROUND TOO")),
        Kind::Wrong => Ok(format!("found by seed {seed}")),
        _ => Ok(format!(
            "found by seed {seed}, which crashes or does not build"
        )),
    })
}
