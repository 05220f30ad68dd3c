//! Random programs on several streams and threads, against a sequential model of data and failures.
//!
//! `program` draws the steps, `run` runs them on the device, and `rules` judges what each read and wait
//! gave. `ROCKERNEL_FUZZ_SEED` gives the first seed, and `ROCKERNEL_FUZZ_SECONDS` turns the quick run
//! into a long one.

mod generate;
mod memory;
mod program;
mod rules;
mod run;

use std::fmt::Write;
use std::time::Instant;

use test_harness::{Outcome, Test, tests};

use self::program::Program;
use crate::support::on_hardware;

pub fn tests() -> Vec<Test> {
    tests![random_programs_match_a_sequential_model]
}

/// Runs a program. If the model disagrees, gives the steps up to there with their outcomes, and why.
fn finding(program: &Program) -> Outcome<Option<String>> {
    let record = run::run(program)?;
    let Err((last, reason)) = rules::judge(program, &record) else {
        return Ok(None);
    };
    let mut report = String::new();
    for (step, seen) in program.steps.iter().zip(&record.steps).take(last + 1) {
        writeln!(report, "{step:?} gave {seen:?}")?;
    }
    Ok(Some(report + &reason))
}

/// Leaves out one step after another, for as long as the program still fails.
fn shrink(mut program: Program, mut report: String) -> Outcome<String> {
    for at in (0..program.steps.len()).rev() {
        let step = program.steps.remove(at);
        match finding(&program)? {
            Some(shorter) => report = shorter,
            None => program.steps.insert(at, step),
        }
    }
    Ok(report)
}

fn setting(name: &str) -> Outcome<Option<u64>> {
    let text = std::env::var(name).ok();
    Ok(text.map(|text| text.parse()).transpose()?)
}

fn random_programs_match_a_sequential_model() -> Outcome {
    let first = setting("ROCKERNEL_FUZZ_SEED")?.unwrap_or(0);
    let seconds = setting("ROCKERNEL_FUZZ_SECONDS")?;
    let quick = if on_hardware() { 40 } else { 16 };
    let start = Instant::now();
    let mut count = 0;
    while seconds.map_or(count < quick, |seconds| start.elapsed().as_secs() < seconds) {
        let seed = first.wrapping_add(count);
        let program = generate::program(seed);
        if let Some(report) = finding(&program)? {
            let mode = program.mode;
            panic!(
                "seed {seed}, in mode {mode:?}:\n{}",
                shrink(program, report)?
            );
        }
        count += 1;
    }
    if seconds.is_some() {
        println!("{count} programs of {} steps", generate::STEPS);
    }
    Ok(())
}
