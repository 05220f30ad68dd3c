//! One test suite for every device. `ROCKERNEL_DEVICE` chooses which; the arguments are those of any Rust
//! test binary.

mod basics;
mod entries;
mod host;
mod language;
mod math;
mod services;
mod support;
mod waves;

use std::process::ExitCode;

use rockernel::Error;
use test_harness::{Outcome, Test};

use crate::services::alone;

fn main() -> ExitCode {
    let gpu = match support::open() {
        Ok(gpu) => gpu,
        Err(error) => {
            eprintln!("error: {error}");
            return ExitCode::FAILURE;
        }
    };
    if let Some(test) = alone::requested() {
        return alone::run_part_of(&test, &tests());
    }
    eprintln!(
        "rockernel {} conformance on {gpu}",
        env!("CARGO_PKG_VERSION")
    );
    // The tests share the device's default stream, its statics and its pool.
    test_harness::run_serially_through(tests(), leaving_no_failure)
}

fn tests() -> Vec<Test> {
    let mut tests = Vec::new();
    tests.extend(basics::tests());
    tests.extend(language::tests());
    tests.extend(services::tests());
    tests.extend(math::tests());
    tests.extend(waves::tests());
    tests.extend(host::tests());
    tests.extend(entries::tests());
    tests
}

/// Runs a test, and fails it if it leaves a failure that the next test's wait would get.
fn leaving_no_failure(test: fn() -> Outcome) -> Outcome {
    let outcome = std::panic::catch_unwind(test);
    let left = take_failures();
    outcome.unwrap_or_else(|panic| std::panic::resume_unwind(panic))?;
    match left.first() {
        Some(first) => Err(format!("{} failures were left, first: {first}", left.len()).into()),
        None => Ok(()),
    }
}

/// The failures that nothing has returned yet.
fn take_failures() -> Vec<Error> {
    // A device that is lost fails every wait.
    const MOST: usize = 1000;
    let failures = std::iter::from_fn(|| support::gpu().synchronize().err());
    failures.take(MOST).collect()
}
