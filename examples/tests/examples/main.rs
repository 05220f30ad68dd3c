//! Runs the examples as a user would.

#[cfg(feature = "algorithms")]
mod algorithms;
mod blur;
mod language;
mod matmul;
mod services;

use std::path::Path;
use std::process::Command;

use test_harness::{Outcome, tools};

/// Each example checks its own result.
#[test]
fn every_example_runs_without_arguments() -> Outcome {
    let programs = Path::new(env!("CARGO_BIN_EXE_saxpy"))
        .parent()
        .ok_or("no folder")?;
    for source in Path::new(env!("CARGO_MANIFEST_DIR"))
        .join("src/bin")
        .read_dir()?
    {
        let program = programs.join(source?.path().file_stem().ok_or("no name")?);
        // It needs a C++ compiler, so it has a test that can say so.
        if program.ends_with("foreign") {
            continue;
        }
        let folder = tempfile::tempdir()?;
        let printed = tools::output(
            Command::new(&program)
                .current_dir(&folder)
                .env("TMPDIR", folder.path()),
        )?;
        assert!(!printed.is_empty(), "{} printed nothing", program.display());
    }
    Ok(())
}
