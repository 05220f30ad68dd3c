//! A few fixed seeds of each generator, and the engine on planted faults. `cargo xtask soak` runs fresh seeds.

mod planted;

use std::sync::{Mutex, PoisonError};

use anyhow::Result;
use differential_tests::GENERATORS;
use differential_tests::engine::{Campaign, Report, Worker};

/// Runs one campaign at a time, since a second worker would build every dependency again.
fn run(campaign: &Campaign<'_>) -> Result<Report> {
    static TURN: Mutex<()> = Mutex::new(());
    let _turn = TURN.lock().unwrap_or_else(PoisonError::into_inner);
    campaign.run(&Worker::claim()?)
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
