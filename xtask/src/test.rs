//! `cargo xtask test`.

use std::process::Command;

use anyhow::{Result, ensure};
use cargo_rockernel::run;
use rockernel_settings::{self as settings, internal::NOT_RUN_LOG};
use rockernel_toolchain::archs::{self, EMULATED};

use crate::workspace;

#[derive(clap::Args)]
pub struct Test {
    /// Fail if a test could not run for want of a tool
    #[arg(long)]
    strict: bool,
}

impl Test {
    pub fn run(self) -> Result<()> {
        let log = workspace::target_dir()?.join("not-run.log");
        std::fs::write(&log, "")?;
        let archs = workspace::local_archs(&EMULATED)?;
        let cargo_test = || -> Command {
            let mut cargo = workspace::cargo("test");
            cargo
                .env(NOT_RUN_LOG, &log)
                .env(settings::ARCHS, &archs)
                .args(["--workspace", "--no-fail-fast"]);
            cargo
        };

        let mut outcome = Ok(());
        let automatic = std::env::var(settings::DEVICE).unwrap_or_default();
        let has_gpu = archs::dev("").len() > 1 || std::path::Path::new("/dev/kfd").exists();
        let covered = if automatic.is_empty() && !has_gpu {
            format!("emu:{}", EMULATED[0])
        } else {
            automatic
        };
        // No test may give a false report. `test-hip` runs the suite without checks.
        let checks = std::env::var(settings::CHECK).unwrap_or("all".into());
        for device in EMULATED
            .map(|arch| format!("emu:{arch}"))
            .into_iter()
            .filter(|device| *device != covered)
        {
            // With `--workspace` again, since any other selection has other features and builds anew.
            outcome = outcome.and(run(cargo_test()
                .args(["--bin", "conformance"])
                .env(settings::CHECK, &checks)
                // `test-hip` runs this arch's fast entries.
                .env(settings::FAST_ENTRIES, "0")
                .env(settings::DEVICE, device)));
        }
        let checks = covered
            .starts_with("emu")
            .then_some((settings::CHECK, checks));
        // Last, since the toolchain tests build the kernels for other archs.
        outcome = outcome.and(run(cargo_test().envs(checks)));

        let not_run = std::fs::read_to_string(&log)?;
        if !not_run.is_empty() {
            println!("\nThese {} tests did not run:", not_run.lines().count());
            not_run.lines().for_each(|line| println!("  {line}"));
        }
        outcome?;
        ensure!(
            !self.strict || not_run.is_empty(),
            "with --strict, every test must run"
        );
        println!("\nAll tests that ran passed.");
        println!("`cargo xtask test-hip`, `test-newest` and `test-install` run the rest.");
        Ok(())
    }
}

/// `cargo xtask test-install`.
pub fn install() -> Result<()> {
    run(workspace::cargo("test")
        .env(settings::ARCHS, workspace::local_archs(&EMULATED)?)
        .args(["--workspace", "--test", "install"]))
}
