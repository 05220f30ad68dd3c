//! Shows that real HIP works on the stand-in, and that the pair refuses what hardware would.

mod exit;
mod raw;
mod strictness;
mod working;

use std::process::{Command, ExitCode, Output};

use test_harness::Outcome;

fn main() -> ExitCode {
    if let Some(status) = exit::run_program() {
        return status;
    }
    test_harness::run([working::tests(), strictness::tests(), exit::tests()].concat())
}

/// Runs a test again in a process of its own, for one that ends it or needs another machine.
/// In that process it gives `None`.
fn rerun(test: &str, environment: &[(&str, &str)]) -> Outcome<Option<Output>> {
    const MARK: &str = "ROCKERNEL_RIG_CHILD";
    if std::env::var_os(MARK).is_some() {
        return Ok(None);
    }
    let mut child = Command::new(std::env::current_exe()?);
    let output = child
        .arg(test)
        .env(MARK, "1")
        .envs(environment.iter().copied())
        .output()?;
    let ran = String::from_utf8_lossy(&output.stdout).contains("running 1 test\n");
    assert!(ran, "`{test}` does not name one test");
    Ok(Some(output))
}

/// Runs the body of a test on the machine that `environment` describes.
fn on_machine(test: &str, environment: &[(&str, &str)], body: fn() -> Outcome) -> Outcome {
    let Some(output) = rerun(test, environment)? else {
        return body();
    };
    let printed = [output.stdout, output.stderr].concat();
    assert!(
        output.status.success(),
        "{}",
        String::from_utf8_lossy(&printed)
    );
    Ok(())
}
