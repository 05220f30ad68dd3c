//! `cargo xtask soak`: every fuzzer on fresh seeds.

use std::hash::{BuildHasher, RandomState};
use std::process::Command;
use std::time::{Duration, Instant};

use anyhow::{Context, Result, ensure};
use cargo_rockernel::run;
use rockernel_settings as settings;
use rockernel_toolchain::archs::EMULATED;

use crate::workspace;

/// The part of the time that each of [`TESTS`] gets. The generators of kernels get the rest.
const SHARE: f64 = 0.03;

/// Seeds stay below this, so that they are short enough to type and a range of them never overflows.
const SEEDS: u64 = 1_000_000_000_000;

/// The emulator's fuzzer runs clang's code, which has none of our workarounds. This keeps clang from merging loads
/// whose indices have different strides (llvm-project#186671), which would be blamed on the emulator.
const CLANG_OPTIONS: &str = "# +-mllvm +-amdgpu-load-store-vectorizer=0";

/// A fuzzer that is one of the tests.
struct Test {
    name: &'static str,
    /// What tells `cargo test` its program.
    target: [&'static str; 4],
    filter: &'static str,
    /// Whether it stops by itself after a given time. Otherwise it is started for one seed after another.
    is_timed: bool,
}

const TESTS: [Test; 3] = [
    Test {
        name: "readers",
        target: ["--package", "rockernel-code-object", "--test", "readers"],
        filter: "fuzz::",
        is_timed: true,
    },
    Test {
        name: "host model",
        target: ["--package", "conformance", "--bin", "conformance"],
        filter: "host::model",
        is_timed: true,
    },
    Test {
        name: "emulator",
        target: ["--package", "rockernel-emulator", "--test", "emulator"],
        filter: "differential::",
        is_timed: false,
    },
];

#[derive(clap::Args)]
pub struct Soak {
    /// About how long to search, without the time to build the fuzzers and to shrink what they find
    #[arg(value_parser = minutes)]
    minutes: Duration,
    /// The first seed of every fuzzer [default: a random one]
    #[arg(long, value_parser = clap::value_parser!(u64).range(..SEEDS))]
    seed: Option<u64>,
}

fn minutes(text: &str) -> Result<Duration> {
    let minutes = text.parse::<f64>().ok().filter(|minutes| *minutes > 0.0);
    let time = minutes.and_then(|minutes| Duration::try_from_secs_f64(minutes * 60.0).ok());
    time.context("write a number of minutes above zero, such as 10 or 0.5")
}

impl Soak {
    pub fn run(self) -> Result<()> {
        let seed = self
            .seed
            .unwrap_or_else(|| RandomState::new().hash_one(0) % SEEDS);
        let programs = TESTS.iter().map(Test::build).collect::<Result<Vec<_>>>()?;
        let minutes = self.minutes.as_secs_f64() / 60.0;
        println!("Soaking for {minutes} minutes from seed {seed}");

        let start = Instant::now();
        let mut failed = Vec::new();
        for (test, program) in TESTS.iter().zip(&programs) {
            if !test.soak(program, seed, self.minutes.mul_f64(SHARE))? {
                failed.push(test.name);
            }
        }
        let seconds = self
            .minutes
            .saturating_sub(start.elapsed())
            .as_secs()
            .max(1);
        let mut generators = workspace::cargo("run");
        generators
            .args(["--quiet", "--package", "differential-tests", "--", "run"])
            .args([format!("--seeds={seed}.."), format!("--seconds={seconds}")]);
        if run(&mut generators).is_err() {
            failed.push("kernels");
        }
        ensure!(
            failed.is_empty(),
            "these fuzzers failed, as shown above: {}. `--seed {seed}` runs the same seeds again",
            failed.join(", ")
        );
        println!("No fuzzer found anything.");
        Ok(())
    }
}

impl Test {
    /// Gives the path of its program. Running that without cargo does not wait for another soak's builds.
    fn build(&self) -> Result<String> {
        eprintln!("Building the fuzzer: {}", self.name);
        let output = workspace::cargo("test")
            .args([
                "--quiet",
                "--no-run",
                "--message-format=json-render-diagnostics",
            ])
            .args(self.target)
            .env(settings::ARCHS, workspace::local_archs(&EMULATED)?)
            .stderr(std::process::Stdio::inherit())
            .output()?;
        ensure!(
            output.status.success(),
            "the fuzzer `{}` does not build",
            self.name
        );
        let messages = cargo_metadata::Message::parse_stream(&output.stdout[..]).flatten();
        let mut programs = messages.filter_map(|message| match message {
            cargo_metadata::Message::CompilerArtifact(built) if built.profile.test => {
                built.executable
            }
            _ => None,
        });
        Ok(programs
            .next()
            .context("cargo named no test program")?
            .into())
    }

    /// Runs it and prints what ran. Returns whether it found nothing.
    fn soak(&self, program: &str, first: u64, time: Duration) -> Result<bool> {
        let start = Instant::now();
        let mut unbuilt = 0;
        let mut seed = first;
        let printed = loop {
            let output = Command::new(program)
                .args([self.filter, "--color=never"])
                .env("ROCKERNEL_FUZZ_SEED", seed.to_string())
                .env("ROCKERNEL_FUZZ_SEEDS", format!("{seed}..{}", seed + 1))
                .env("ROCKERNEL_FUZZ_SECONDS", time.as_secs().max(1).to_string())
                .env("CCC_OVERRIDE_OPTIONS", CLANG_OPTIONS)
                .output()
                .with_context(|| format!("cannot start {program}"))?;
            let printed = String::from_utf8_lossy(&output.stdout).into_owned();
            let all = format!("{printed}{}", String::from_utf8_lossy(&output.stderr));
            if let Some((_, reason)) = all.split_once("not run: ") {
                let reason = reason.lines().next().unwrap_or_default();
                println!("{}: did not run: {reason}", self.name);
                return Ok(true);
            }
            if clang_crashed(&all, seed) {
                unbuilt += 1;
            } else if !output.status.success() || printed.contains(" 0 passed") {
                println!("\nFINDING: {} seed {seed}\n{all}", self.name);
                return Ok(false);
            }
            seed += 1;
            if self.is_timed || start.elapsed() >= time {
                break printed;
            }
        };
        let name = self.name;
        let seconds = start.elapsed().as_secs();
        if self.is_timed {
            println!("{name}: from seed {first}, 0 findings, in {seconds} s");
            counts(&printed).for_each(|line| println!("    {line}"));
        } else {
            println!("{name}: seeds {first}..{seed}, 0 findings, in {seconds} s");
            println!("    {unbuilt} of them did not run, because clang crashed");
        }
        Ok(true)
    }
}

/// Whether the emulator's fuzzer got no code to run. LLVM's 16-bit registers, which our build leaves off, often crash it.
fn clang_crashed(output: &str, seed: u64) -> bool {
    output.contains(&format!("seed {seed}: ")) && output.contains("clang frontend command failed")
}

/// The lines that a test printed itself, without those of its harness.
fn counts(printed: &str) -> impl Iterator<Item = &str> {
    let lines = printed
        .lines()
        .map(|line| line.rsplit(" ... ").next().unwrap_or(line).trim());
    lines.filter(|line| {
        !matches!(*line, "" | "ok")
            && !line.starts_with("running ")
            && !line.starts_with("test result")
    })
}
