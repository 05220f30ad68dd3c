//! A few fixed seeds of each generator, and the engine on planted faults. `cargo xtask soak` runs fresh seeds.

mod kept;
mod planted;

use std::sync::{Mutex, PoisonError};

use anyhow::Result;
use differential_tests::GENERATORS;
use differential_tests::engine::{Campaign, Report, Worker};

/// Runs one test's builds at a time, since a second worker would build every dependency again.
fn with_worker<T>(work: impl FnOnce(Worker) -> Result<T>) -> Result<T> {
    static TURN: Mutex<()> = Mutex::new(());
    let _turn = TURN.lock().unwrap_or_else(PoisonError::into_inner);
    work(Worker::claim()?)
}

fn run(campaign: &Campaign<'_>) -> Result<Report> {
    with_worker(|worker| campaign.run(&worker))
}

#[test]
fn random_kernels_agree_with_the_host() -> Result<()> {
    for generator in GENERATORS {
        let report = run(&Campaign::new(generator, generator.quick.clone()))?;
        println!("{report}");
        assert!(report.findings.is_empty(), "{report}");
        assert!(report.launches > 0, "{report}");
    }
    Ok(())
}
