//! `cargo xtask test-hip`: the tests under AMD's own HIP runtime, with the emulator as its GPU.

mod install;
mod programs;

use std::fmt;
use std::fs;
use std::path::{Path, PathBuf};
use std::process::Command;
use std::time::{Duration, Instant};

use anyhow::{Result, bail, ensure};
use rockernel_settings::{self as settings, internal::NOT_RUN_LOG};

use self::install::Hip;
use self::programs::Programs;
use crate::workspace;

/// A fault in a back end is often a wait that never ends.
const TIME_LIMIT: Duration = Duration::from_secs(20 * 60);

/// The tests that cannot run under HIP. `docs/verification.md` says why.
const EXCUSED: [&str; 4] = [
    "a_wait_after_a_fault_is_an_error",
    "a_launch_queued_behind_a_fault_does_not_hang",
    "making_streams_events_and_graphs_keeps_memory_flat",
    "a_fill_reaches_past_four_gibi_elements",
];

/// A HIP release on a machine with two GPUs.
#[derive(Clone, Copy)]
struct Setup {
    release: &'static str,
    arch: &'static str,
    /// Whether the program is built with `link-hip`, and the machine has no PCIe atomics.
    austere: bool,
}

/// The first three cover each release, each GPU and each option.
const SETUPS: [Setup; 6] = [
    Setup::new("6.3.3", "gfx1100", false),
    Setup::new("6.0.2", "gfx942", false),
    Setup::new("6.3.3", "gfx942", true),
    Setup::new("6.3.3", "gfx942", false),
    Setup::new("6.0.2", "gfx1100", false),
    Setup::new("6.0.2", "gfx1100", true),
];

impl Setup {
    const fn new(release: &'static str, arch: &'static str, austere: bool) -> Self {
        Self {
            release,
            arch,
            austere,
        }
    }
}

impl fmt::Display for Setup {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let options = if self.austere {
            ", link-hip, no PCIe atomics"
        } else {
            ""
        };
        write!(f, "HIP {} on {}{options}", self.release, self.arch)
    }
}

#[derive(clap::Args)]
pub struct TestHip {
    /// Run each release on each GPU, not only once
    #[arg(long)]
    all: bool,
    /// Fail if a test could not run, unless it never can under HIP
    #[arg(long)]
    strict: bool,
    /// Run only the conformance tests whose names contain this
    filter: Option<String>,
}

impl TestHip {
    pub fn run(self) -> Result<()> {
        let folder = workspace::target_dir()?.join("test-hip");
        fs::create_dir_all(folder.join("scratch"))?;
        let programs = Programs::build()?;
        let (mut report, mut failed) = (String::new(), false);
        for &setup in &SETUPS[..if self.all { SETUPS.len() } else { 3 }] {
            let hip = Hip::install(setup.release)?;
            let rig = Rig {
                setup,
                hip,
                stand_in: programs.get("hsa_stand_in")?,
                folder: &folder,
            };
            fs::write(rig.not_run_log(), "")?;
            report += &format!("{setup}\n");
            for (name, program) in self.plan(&rig, &programs)? {
                println!("==> {setup}: {name}");
                let start = Instant::now();
                let outcome = rig.run(Command::new(program).args(&self.filter));
                failed |= outcome.is_err();
                let verdict =
                    outcome.map_or_else(|error| format!("FAILED: {error}"), |()| "ok".into());
                report += &format!("  {name} ... {verdict} ({:.1?})\n", start.elapsed());
            }
            for line in fs::read_to_string(rig.not_run_log())?.lines() {
                failed |= self.strict && !EXCUSED.iter().any(|test| line.contains(test));
                report += &format!("  not run: {line}\n");
            }
        }
        print!("\n{report}");
        ensure!(!failed, "not everything passed under HIP");
        Ok(())
    }

    /// The programs to run, each with its name.
    fn plan(&self, rig: &Rig<'_>, programs: &Programs) -> Result<Vec<(String, PathBuf)>> {
        let mut names = vec!["conformance".to_owned()];
        let linked;
        let programs = if rig.setup.austere {
            let hip_path = rig.folder.join("link");
            rig.hip.prepare_linking(&hip_path)?;
            linked = Programs::build_linked(&hip_path)?;
            &linked
        } else {
            if self.filter.is_none() {
                names.insert(0, "rig".into());
                names.extend(workspace::examples()?);
            }
            programs
        };
        let locate = |name: String| programs.get(&name).map(|path| (name, path.to_owned()));
        names.into_iter().map(locate).collect()
    }
}

struct Rig<'a> {
    setup: Setup,
    hip: Hip,
    stand_in: &'a Path,
    folder: &'a Path,
}

impl Rig<'_> {
    fn not_run_log(&self) -> PathBuf {
        self.folder.join("not-run.log")
    }

    fn run(&self, program: &mut Command) -> Result<()> {
        let (receipt, scratch) = (self.folder.join("receipt"), self.folder.join("scratch"));
        fs::write(&receipt, "")?;
        // HIP's rpath leads to the real HSA runtime, and only a preloaded library comes before it.
        program
            .env("LD_PRELOAD", self.stand_in)
            .env("ROCKERNEL_HSA_GPUS", [self.setup.arch; 2].join(","))
            .env("ROCKERNEL_HSA_RECEIPT", &receipt)
            .env(settings::DEVICE, "hip:0")
            .env(NOT_RUN_LOG, self.not_run_log())
            .env_remove("HIP_VISIBLE_DEVICES")
            .env_remove("CUDA_VISIBLE_DEVICES")
            .env("TMPDIR", &scratch)
            .current_dir(&scratch);
        if self.setup.austere {
            // Without `ROCM_PATH`, so that it is the link that finds the library.
            program
                .env("LD_LIBRARY_PATH", self.hip.root.join("lib"))
                .env_remove("ROCM_PATH");
            program.env("ROCKERNEL_HSA_PCIE_ATOMICS", "0");
        } else {
            program.env("ROCM_PATH", &self.hip.root);
        }
        finish(program)?;

        let receipt = fs::read_to_string(receipt)?;
        ensure!(!receipt.is_empty(), "no kernel ran through HIP");
        match receipt
            .lines()
            .find(|loaded| Path::new(loaded) != self.hip.library)
        {
            Some(other) => bail!("it loaded `{other}`, not {}", self.hip.library.display()),
            None => Ok(()),
        }
    }
}

fn finish(program: &mut Command) -> Result<()> {
    let (mut child, start) = (program.spawn()?, Instant::now());
    while start.elapsed() < TIME_LIMIT {
        if let Some(status) = child.try_wait()? {
            ensure!(status.success(), "{status}");
            return Ok(());
        }
        std::thread::sleep(Duration::from_millis(20));
    }
    child.kill()?;
    child.wait()?;
    bail!("it did not end in {TIME_LIMIT:?}")
}
