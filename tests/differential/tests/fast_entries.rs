//! The generator `indices` tests fast entries only for as long as its launches take them.

use std::process::Command;

use anyhow::{Context, Result, anyhow};
use differential_tests::GENERATORS;
use differential_tests::engine::Worker;

/// Reads the launches that took the fast entry, and all that ended, from a line that a check printed.
fn counts(line: &str) -> Option<[u64; 2]> {
    let (fast, rest) = line.strip_prefix("fast entry: ")?.split_once(" of ")?;
    let (ended, _) = rest.split_once(' ')?;
    Some([fast.parse().ok()?, ended.parse().ok()?])
}

#[test]
fn launches_take_both_entries_and_many_the_fast_one() -> Result<()> {
    let generator = GENERATORS.iter().find(|each| each.name == "indices");
    let generator = generator.context("no generator is called `indices`")?;
    let modules = Vec::from_iter((0..8).map(|seed| generator.module(seed)));
    let worker = Worker::claim()?;
    let program = worker.build(&modules, Some("gfx1100"))?;
    let output = Command::new(program.map_err(|errors| anyhow!(errors))?)
        .arg("emu:gfx1100")
        .env_remove(rockernel_settings::FAST_ENTRIES)
        .output()?;
    assert!(output.status.success(), "{output:?}");

    let counts = Vec::from_iter(String::from_utf8(output.stderr)?.lines().filter_map(counts));
    let fast: u64 = counts.iter().map(|[fast, _]| fast).sum();
    let ended: u64 = counts.iter().map(|[_, ended]| ended).sum();
    let summary = format!("{fast} of {ended} launches that did not panic took the fast entry");
    println!("{summary}");
    assert!((ended / 3 + 1..ended).contains(&fast), "{summary}");
    Ok(())
}
