//! The generator `indices` tests fast entries only for as long as its launches take them.

use std::process::Command;

use anyhow::{Context, Result, anyhow};
use differential_tests::GENERATORS;
use differential_tests::engine::Worker;

/// Reads how many of some launches took the fast entry, and how many there were, from a line that a check printed.
fn counts(line: &str, launches: &str) -> Option<[u64; 2]> {
    let numbers = line.strip_prefix("fast entry: ")?.strip_suffix(launches)?;
    let (fast, all) = numbers.trim_end().split_once(" of ")?;
    Some([fast.parse().ok()?, all.parse().ok()?])
}

/// The percentage of these launches that took the fast entry.
fn percent_fast(output: &str, launches: &str) -> Result<u64> {
    let counts = Vec::from_iter(output.lines().filter_map(|line| counts(line, launches)));
    let fast: u64 = counts.iter().map(|[fast, _]| fast).sum();
    let all: u64 = counts.iter().map(|[_, all]| all).sum();
    println!("{fast} of {all} {launches} took the fast entry");
    let percent = (100 * fast).checked_div(all);
    percent.with_context(|| format!("there were no {launches}"))
}

#[test]
fn launches_take_both_entries_and_most_ordinary_ones_the_fast_one() -> Result<()> {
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

    let output = String::from_utf8(output.stderr)?;
    let of_all = percent_fast(&output, "launches that did not panic")?;
    assert!((34..100).contains(&of_all), "{of_all}%");
    // These have small arguments and a flat grid that covers the output, so only an estimate can cost them the entry.
    let of_ordinary = percent_fast(&output, "ordinary launches")?;
    assert!(of_ordinary >= 66, "{of_ordinary}%");
    Ok(())
}
