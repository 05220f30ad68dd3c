//! Runs part of a test in a process of its own, to see its real output and its exit, or to let it ruin
//! its device.

use std::fmt;
use std::process::{Command, ExitCode, Output};

use test_harness::{Outcome, Test};

use super::PATIENCE;

/// Names the test in the second process.
const ALONE: &str = "CONFORMANCE_ALONE";

/// Takes the second process from the end of its part back to `main`, past the rest of the test.
#[derive(Debug)]
struct PartPassed;

impl fmt::Display for PartPassed {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str("the part that runs alone has passed")
    }
}

impl std::error::Error for PartPassed {}

/// Starts this program again for the one test whose name holds `test`. There, the same call runs `part`,
/// and then gives an error that the test must pass on, so that `main` returns without another wait.
pub fn run(test: &str, part: impl FnOnce() -> Outcome) -> Outcome<Output> {
    if requested().is_some() {
        part()?;
        return Err(PartPassed.into());
    }
    let mut again = Command::new(std::env::current_exe()?);
    Ok(again.env(ALONE, test).output()?)
}

/// The test for which [`run`] has started this process, if it has.
pub fn requested() -> Option<String> {
    std::env::var(ALONE).ok()
}

/// The whole of the second process. It prints nothing of its own unless the part fails.
pub fn run_part_of(test: &str, tests: &[Test]) -> ExitCode {
    let named = Vec::from_iter(tests.iter().filter(|(name, _)| name.contains(test)));
    let [(_, body)] = named[..] else {
        panic!("`{test}` does not name one test");
    };
    std::thread::spawn(end_a_hang);
    match body() {
        Err(error) if error.is::<PartPassed>() => return ExitCode::SUCCESS,
        Err(error) => eprintln!("{error}"),
        Ok(()) => eprintln!("`{test}` has no part that runs alone"),
    }
    ExitCode::FAILURE
}

fn end_a_hang() {
    std::thread::sleep(2 * PATIENCE);
    eprintln!("it hangs");
    // SAFETY: it has no preconditions. Unlike `exit`, it also ends a process that hangs in its exit.
    unsafe { libc::_exit(2) }
}

/// The standard output and error of a part that must have passed.
#[track_caller]
pub fn passed(output: &Output) -> [String; 2] {
    ended_with(output, 0)
}

/// The standard output and error of a part that must have ended with this exit code.
#[track_caller]
pub fn ended_with(output: &Output, code: i32) -> [String; 2] {
    let [stdout, stderr] =
        [&output.stdout, &output.stderr].map(|bytes| String::from_utf8_lossy(bytes).into_owned());
    let status = output.status;
    assert!(status.code() == Some(code), "{status}:\n{stderr}");
    [stdout, stderr]
}
