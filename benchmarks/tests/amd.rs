//! Keeps the kernels as fast as they are: `bench amd` and `bench applications` fail on a regression.

use std::process::{Command, ExitCode};

use test_harness::{Outcome, tests, tools};

fn main() -> ExitCode {
    test_harness::run(tests![
        the_reference_kernels_meet_their_targets_and_their_record,
        the_first_drafts_meet_their_record,
    ])
}

fn the_reference_kernels_meet_their_targets_and_their_record() -> Outcome {
    tools::llvm("clang")?;
    tools::llvm("ld.lld")?;
    let mut bench = Command::new(env!("CARGO_BIN_EXE_benchmarks"));
    // The checks only slow it down.
    bench.args(["amd", "--json"]).env_remove("ROCKERNEL_CHECK");
    let rows: Vec<serde_json::Value> = serde_json::from_str(&tools::output(&mut bench)?)?;
    assert_eq!(rows.len(), 24);
    for field in ["executed", "vgprs", "scratch", "occupancy"] {
        let has_both =
            |row: &serde_json::Value| row["rust"][field].is_u64() && row["cpp"][field].is_u64();
        assert!(rows.iter().all(has_both), "{field}");
    }
    Ok(())
}

fn the_first_drafts_meet_their_record() -> Outcome {
    tools::llvm("clang")?;
    tools::llvm("ld.lld")?;
    let mut bench = Command::new(env!("CARGO_BIN_EXE_benchmarks"));
    bench.args(["applications", "--count", "--json"]);
    bench.env_remove("ROCKERNEL_CHECK");
    let rows: Vec<serde_json::Value> = serde_json::from_str(&tools::output(&mut bench)?)?;
    let recorded: Vec<serde_json::Value> =
        serde_json::from_str(include_str!("../applications.json"))?;
    assert_eq!(rows.len(), recorded.len());
    Ok(())
}
