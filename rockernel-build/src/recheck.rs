//! Builds the kernels again when cargo compiles the kernel crate without having run its build script.
//!
//! Cargo runs a script again only if a file or a variable has changed. But `cargo build -F dep/big`, `cargo test` and
//! `--config` can each change a dependency of the crate without that. Cargo then compiles the crate again, so
//! `module!` runs the script under the name [`RECHECK`], and embeds the bundle that it names.

use std::collections::BTreeSet;
use std::ffi::OsString;
use std::fs::File;
use std::os::unix::process::CommandExt;
use std::path::{Path, PathBuf};

use rockernel_toolchain::BUNDLE_FILE;
use serde::{Deserialize, Serialize};

use crate::cache::{self, Slot};
use crate::error::{Error, Result};
use crate::outer::{Caller, Process};
use crate::package::Package;
use crate::rustc::Inputs;
use crate::script;

/// The name of the script's link beside the bundle, and so of the process that `module!` starts.
pub(crate) const RECHECK: &str = "rockernel-recheck";

/// The variables that cargo sets for a build script but not for rustc, and that the script reads.
const OF_SCRIPT: [&str; 7] = [
    "CARGO_CFG_FEATURE",
    "CARGO_ENCODED_RUSTFLAGS",
    "NUM_JOBS",
    "OPT_LEVEL",
    "PROFILE",
    "RUSTC",
    "TARGET",
];

/// The script's last run under cargo.
#[derive(Deserialize, Serialize)]
struct Run {
    cargo: String,
    variables: Vec<(OsString, OsString)>,
    /// What cargo was told to watch.
    watched_files: BTreeSet<PathBuf>,
    watched_variables: BTreeSet<String>,
}

fn record(out_dir: &Path) -> Slot {
    Slot::new(out_dir.join("last-run"), ())
}

/// Takes the script away from `module!`.
pub(crate) fn withdraw(package: &Package) -> Result<()> {
    cache::set_file(&package.out_dir.join(RECHECK), None)
}

/// Leaves the script where `module!` finds it, with a record of this run.
pub(crate) fn offer(package: &Package, cargo: &Process, inputs: &Inputs) -> Result<()> {
    // The user's part of the script may have changed one of our settings.
    let is_read = |name: &OsString| {
        OF_SCRIPT.iter().any(|own| name == own)
            || name.as_encoded_bytes().starts_with(b"ROCKERNEL_")
    };
    record(&package.out_dir).put(&Run {
        cargo: cargo.id(),
        variables: Vec::from_iter(std::env::vars_os().filter(|(name, _)| is_read(name))),
        watched_files: inputs.files.clone(),
        watched_variables: inputs.variables.clone(),
    })?;
    let link = package.out_dir.join(RECHECK);
    let script = std::env::current_exe().map_err(Error::io(&link))?;
    std::fs::hard_link(&script, &link)
        .or_else(|_| std::fs::copy(&script, &link).map(drop))
        .map_err(Error::io(&link))
}

/// Prints a line for `module!` with the bundle to embed, if that is not the script's, and one for each further input.
pub(crate) fn run() -> Result<()> {
    let out_dir = std::env::var_os("OUT_DIR").ok_or(Error::NotABuildScript("OUT_DIR"))?;
    let out_dir = PathBuf::from(out_dir);
    let last: Option<Run> = record(&out_dir).get();
    let last = last.ok_or_else(|| Error::DamagedOutput(out_dir.clone()))?;
    let Some(cargo) = Process::find(&out_dir).filter(|cargo| cargo.id() != last.cargo) else {
        return Ok(());
    };
    if std::env::args_os().len() == 1 {
        // Start again with the script's environment. rustc has closed the jobserver's descriptors.
        let error = std::process::Command::new("/proc/self/exe")
            .arg0(RECHECK)
            .arg("as-script")
            .envs(last.variables)
            .env_remove("CARGO_MAKEFLAGS")
            .env_remove("MAKEFLAGS")
            .exec();
        return Err(Error::io(&out_dir.join(RECHECK))(error));
    }

    // Cargo compiles a library and its tests side by side.
    let _lock = cache::lock(&out_dir.join("in-use"))?;
    let package = Package::from_env()?;
    let mut inputs = Inputs::default();
    let bundle = script::bundle(&package, &Caller::Cargo(Some(cargo)), &mut inputs)?;
    let usual = out_dir.join(BUNDLE_FILE);
    if std::fs::read(&usual).is_ok_and(|old| old == bundle) {
        return Ok(());
    }
    // rustc's name for this compilation of the crate keeps the others' bundles apart.
    let unit = std::env::var(UNIT).unwrap_or_default();
    let path = out_dir.join(format!("kernels{unit}.bundle"));
    write_as_old_as(&path, &bundle, &usual).map_err(Error::io(&path))?;
    println!("bundle={}", path.display());
    for file in inputs.files.difference(&last.watched_files) {
        if file.is_file() {
            println!("file={}", file.display());
        }
    }
    for name in inputs.variables.difference(&last.watched_variables) {
        println!("variable={name}");
    }
    Ok(())
}

/// The variable in which `module!` passes rustc's `-C extra-filename`.
const UNIT: &str = "ROCKERNEL_UNIT";

/// Cargo would take a file that is newer than the start of rustc for one that has changed since.
fn write_as_old_as(path: &Path, bytes: &[u8], other: &Path) -> std::io::Result<()> {
    std::fs::write(path, bytes)?;
    let file = File::options().write(true).open(path)?;
    file.set_modified(other.metadata()?.modified()?)
}
