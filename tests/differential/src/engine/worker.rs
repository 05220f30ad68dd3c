//! Builds a batch with cargo and runs it, in a folder that no other fuzzer uses meanwhile.

use std::cell::Cell;
use std::fmt::Write;
use std::fs::{self, File, TryLockError};
use std::path::{Path, PathBuf};
use std::process::Command;

use anyhow::{Context, Result, bail};
use rockernel_settings as settings;

use super::Module;
use super::verdict::{self, Failure, Kind, Tallies, Verdict};

/// The devices that every machine has.
pub const EMULATED: &str = "emu:gfx1100,emu:gfx942";

/// `batch/build.rs` reads this.
const BATCH_FILE: &str = "FUZZ_BATCH_FILE";

/// The seconds after which a launch in the emulator counts as hung.
const LAUNCH_SECONDS: &str = "20";

/// How much of a compiler's or a crashed program's output a failure keeps.
const MOST_LINES: usize = 60;

/// The holder of a folder `target/fuzz/N`.
#[derive(Debug)]
pub struct Worker {
    folder: PathBuf,
    /// Cargo locks its target folder for a whole build. So only the first worker uses the
    /// workspace's, where most dependencies are built already, and each other has its own.
    target: PathBuf,
    /// Settings for the kernel build, beside those of this process.
    settings: Vec<(String, String)>,
    /// Whether builds are optimised, which gives each kernel every kind of fast entry.
    is_optimized: Cell<bool>,
    _lock: File,
}

impl Worker {
    /// Takes the first folder that is free.
    ///
    /// # Errors
    ///
    /// If the target folder cannot be found or written to.
    pub fn claim() -> Result<Self> {
        let shared = target_folder()?;
        let mut number = 0;
        loop {
            let folder = shared.join("fuzz").join(number.to_string());
            fs::create_dir_all(&folder)
                .with_context(|| format!("cannot make {}", folder.display()))?;
            let lock = File::create(folder.join("lock"))?;
            match lock.try_lock() {
                Ok(()) => {
                    return Ok(Self {
                        target: if number == 0 {
                            shared
                        } else {
                            folder.join("target")
                        },
                        folder,
                        settings: Vec::new(),
                        is_optimized: Cell::new(false),
                        _lock: lock,
                    });
                }
                Err(TryLockError::WouldBlock) => number += 1,
                Err(TryLockError::Error(error)) => return Err(error.into()),
            }
        }
    }

    /// The workspace's target folder.
    pub fn shared_target(&self) -> &Path {
        self.folder.ancestors().nth(2).unwrap_or(&self.folder)
    }

    /// Gives later builds an environment variable.
    pub fn set(&mut self, name: &str, value: &str) {
        self.settings.retain(|(known, _)| known != name);
        self.settings.push((name.to_owned(), value.to_owned()));
    }

    /// Says whether later builds are optimised. Only those have the estimated and the wide entry, and take twice as long.
    pub fn optimize(&self, is_optimized: bool) {
        self.is_optimized.set(is_optimized);
    }

    /// Builds and runs an empty batch, so that a later failure is that of a program.
    ///
    /// # Errors
    ///
    /// If that fails.
    pub fn prepare(&self, devices: &str) -> Result<()> {
        let program = match self.build(&[], archs(devices).as_deref())? {
            Ok(program) => program,
            Err(errors) => bail!("a batch does not build even without programs:\n{errors}"),
        };
        let output = Command::new(program).arg(devices).output()?;
        if !output.status.success() {
            let errors = String::from_utf8_lossy(&output.stderr);
            bail!("a batch does not run on {devices} even without programs:\n{errors}");
        }
        Ok(())
    }

    /// Gives a verdict for each module. A batch that does not build is halved until its culprits are alone.
    ///
    /// # Errors
    ///
    /// If a command does not start, or no single module is to blame for a failed build.
    pub fn judge(
        &self,
        modules: &[Module],
        devices: &str,
        tallies: &mut Tallies,
    ) -> Result<Vec<Verdict>> {
        let failure = match self.build_for(modules, devices)? {
            Ok(program) => return run(&program, modules.len(), devices, tallies),
            Err(failure) => failure,
        };
        if modules.len() <= 1 {
            return Ok(vec![Err(failure)]);
        }
        let (left, right) = modules.split_at(modules.len() / 2);
        let mut verdicts = self.judge(left, devices, tallies)?;
        verdicts.extend(self.judge(right, devices, tallies)?);
        let is_unbuilt = |verdict: &Verdict| {
            matches!(
                verdict,
                Err(Failure {
                    kind: Kind::Build | Kind::Invalid,
                    ..
                })
            )
        };
        if !verdicts.iter().any(is_unbuilt) {
            let first = &modules[0].name;
            let count = modules.len();
            bail!(
                "the {count} programs from {first} build in halves, but not together:\n{}",
                failure.text
            );
        }
        Ok(verdicts)
    }

    /// As [`build`](Self::build), for the archs of these devices.
    pub(super) fn build_for(
        &self,
        modules: &[Module],
        devices: &str,
    ) -> Result<Result<PathBuf, Failure>> {
        let built = self.build(modules, archs(devices).as_deref())?;
        Ok(built.map_err(|text| Failure {
            kind: if text.contains("error[E") {
                Kind::Invalid
            } else {
                Kind::Build
            },
            devices: devices.to_owned(),
            text,
        }))
    }

    /// Builds the program that checks these modules. Gives its path, or what the compiler said.
    ///
    /// # Errors
    ///
    /// If cargo does not start, or a file cannot be written.
    pub fn build(
        &self,
        modules: &[Module],
        archs: Option<&str>,
    ) -> Result<Result<PathBuf, String>> {
        let file = self.folder.join("programs.rs");
        fs::write(&file, batch_source(modules)?)?;

        let mut cargo = Command::new(env!("CARGO"));
        // What an outer cargo says about the running package would make this one build anew.
        for (name, _) in std::env::vars_os() {
            let text = name.to_string_lossy();
            if text.starts_with("CARGO_PKG_") || text.starts_with("CARGO_MANIFEST_") {
                cargo.env_remove(name);
            }
        }
        cargo
            .current_dir(env!("CARGO_MANIFEST_DIR"))
            .args([
                "build",
                "--quiet",
                "--color=never",
                "--package",
                "fuzz-kernels",
            ])
            .arg("--target-dir")
            .arg(&self.target)
            .env(BATCH_FILE, &file)
            .env_remove(settings::SKIP_BUILD)
            .envs(archs.map(|archs| (settings::ARCHS, archs)))
            .envs(self.settings.iter().cloned());
        if self.is_optimized.get() {
            cargo.arg("--config=profile.dev.package.fuzz-kernels.opt-level=1");
        }
        let output = cargo.output().context("cannot start cargo")?;
        if !output.status.success() {
            return Ok(Err(excerpt(&output.stderr)));
        }
        // Any other build of the workspace would replace the original.
        let program = self.folder.join("fuzz-batch");
        fs::copy(self.target.join("debug/fuzz-batch"), &program)?;
        Ok(Ok(program))
    }
}

/// Runs a built batch. If it dies, the program that was running is blamed and the rest run in a new process.
fn run(program: &Path, count: usize, devices: &str, tallies: &mut Tallies) -> Result<Vec<Verdict>> {
    let mut verdicts = Vec::new();
    while verdicts.len() < count {
        let output = Command::new(program)
            .args([devices, &verdicts.len().to_string()])
            .env(settings::TIME_LIMIT, LAUNCH_SECONDS)
            .output()
            .with_context(|| format!("cannot start {}", program.display()))?;
        verdicts.extend(verdict::parse(&String::from_utf8_lossy(&output.stdout)));
        tallies.add(&String::from_utf8_lossy(&output.stderr));
        if verdicts.len() < count {
            verdicts.push(Err(Failure {
                kind: Kind::Crash,
                devices: devices.to_owned(),
                text: format!(
                    "it ended with {}\n{}",
                    output.status,
                    excerpt(&output.stderr)
                ),
            }));
        }
    }
    Ok(verdicts)
}

fn batch_source(modules: &[Module]) -> Result<String> {
    let mut text = String::new();
    let mut cases = String::new();
    for Module { name, source } in modules {
        writeln!(
            text,
            "pub mod {name} {{\nuse rockernel::prelude::*;\n{source}\n}}"
        )?;
        writeln!(cases, "(\"{name}\", {name}::check),")?;
    }
    writeln!(
        text,
        "fuzz_support::on_host! {{ pub static CASES: &[fuzz_support::Case] = &[\n{cases}]; }}"
    )?;
    Ok(text)
}

/// The archs of emulated devices. With a real GPU among them, the build chooses as it does for a user.
fn archs(devices: &str) -> Option<String> {
    let archs = devices.split(',').map(|name| name.strip_prefix("emu:"));
    Some(archs.collect::<Option<Vec<_>>>()?.join(","))
}

/// The start of an error output, without a build script's instructions to cargo.
fn excerpt(output: &[u8]) -> String {
    let text = String::from_utf8_lossy(output);
    let lines = text
        .lines()
        .filter(|line| !line.trim_start().starts_with("cargo::"));
    lines.take(MOST_LINES).collect::<Vec<_>>().join("\n")
}

/// The target folder that holds the running program, which cargo marks.
fn target_folder() -> Result<PathBuf> {
    let program = std::env::current_exe()?;
    let is_marked = |folder: &&Path| {
        folder.join("CACHEDIR.TAG").exists() || folder.join(".rustc_info.json").exists()
    };
    let folder = program.ancestors().find(is_marked);
    Ok(folder
        .context("the fuzzer is not in a target folder: start it with `cargo run`")?
        .to_owned())
}
