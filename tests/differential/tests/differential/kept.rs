//! Findings that need a large kernel, and so are kept as the generator wrote them and not in the conformance suite.

use anyhow::Result;
use differential_tests::engine::{Module, Tallies};
use rockernel_settings::internal::{SKIP_PASSES, SKIP_WORKAROUNDS};

use crate::with_worker;

/// Whether registers are spilled in the faulty way depends on every detail, so this also checks that they still are.
#[test]
fn spilled_scalar_registers_survive_a_loop() -> Result<()> {
    let modules = [Module {
        name: "spilling".into(),
        source: include_str!("spilling.rs.in").into(),
    }];
    with_worker(|mut worker| {
        // It is the masks of divergent checks that fill the scalar registers.
        worker.set(SKIP_PASSES, "flatten-checks");
        for (skipped, is_right) in [("", true), ("spill-lanes", false)] {
            worker.set(SKIP_WORKAROUNDS, skipped);
            let verdicts = worker.judge(&modules, "emu:gfx942", &mut Tallies::default())?;
            assert_eq!(
                verdicts[0].is_ok(),
                is_right,
                "with {SKIP_WORKAROUNDS}={skipped}"
            );
        }
        Ok(())
    })
}

#[test]
fn a_workaround_may_hide_a_phi() -> Result<()> {
    let modules = [Module {
        name: "hidden_phi".into(),
        source: include_str!("hidden_phi.rs.in").into(),
    }];
    with_worker(|worker| {
        let verdicts = worker.judge(&modules, "emu:gfx1100", &mut Tallies::default())?;
        assert!(verdicts[0].is_ok(), "{verdicts:?}");
        Ok(())
    })
}
