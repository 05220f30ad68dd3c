//! Runs part of a test in a process of its own, to see its real output or to let it ruin its device.

use std::process::{Command, Output};

use test_harness::Outcome;

use super::PATIENCE;

/// Set in the second process.
const ALONE: &str = "CONFORMANCE_ALONE";

/// Starts this program again for the one test whose name holds `test`. There, the same call runs `part`
/// and ends the process.
pub fn run(test: &str, part: impl FnOnce() -> Outcome) -> Outcome<Output> {
    if std::env::var_os(ALONE).is_none() {
        let mut again = Command::new(std::env::current_exe()?);
        let output = again.arg(test).env(ALONE, "1").output()?;
        let ran = String::from_utf8_lossy(&output.stdout).contains("running 1 test\n");
        assert!(ran, "`{test}` does not name one test");
        return Ok(output);
    }
    std::thread::spawn(|| {
        std::thread::sleep(2 * PATIENCE);
        eprintln!("it hangs");
        std::process::exit(2);
    });
    // The test runner has begun a line.
    println!();
    let outcome = part().inspect_err(|error| eprintln!("{error}"));
    std::process::exit(outcome.is_err().into())
}

/// The standard output and error of a part that must have passed.
#[track_caller]
pub fn passed(output: &Output) -> [String; 2] {
    let [stdout, stderr] =
        [&output.stdout, &output.stderr].map(|bytes| String::from_utf8_lossy(bytes).into_owned());
    assert!(output.status.success(), "{}:\n{stderr}", output.status);
    [stdout, stderr]
}
