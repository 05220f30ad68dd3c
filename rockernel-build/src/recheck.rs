//! Builds the kernels again when cargo compiles the kernel crate without having run its build script.
//!
//! Cargo runs a script again only if a file or a variable has changed. But `cargo build -F dep/big`, `cargo test` and
//! `--config` can each change a dependency of the crate without that. Cargo then compiles the crate again, so
//! `module!` runs the script with the argument [`RECHECK`], and embeds the bundle that it names.
//!
//! `module!` also prints the warnings of a crate from a registry or from git, whose script cargo silences.

use std::collections::BTreeSet;
use std::fs::File;
use std::os::unix::process::CommandExt;
use std::path::{Path, PathBuf};

use rockernel_code_object::Bundle;
use rockernel_toolchain::BUNDLE_FILE;
use serde::{Deserialize, Serialize};

use crate::cache::{self, Slot};
use crate::error::{Error, Result};
use crate::outer::{Caller, Process};
use crate::package::Package;
use crate::rustc::Inputs;
use crate::sources::{self, Effect, Switch};
use crate::{script, variables};

/// The first argument from `module!`. The second is rustc's `-C extra-filename`, and then comes `--test` if rustc
/// has it.
pub(crate) const RECHECK: &str = "--rockernel-recheck";

/// The last argument, once the process has the script's environment.
const AS_SCRIPT: &str = "--as-script";

/// The variables that give `module!` the script, and the script its last [`Run`]. Cargo keeps their values, so they
/// outlast damage to OUT_DIR.
const SCRIPT: &str = "ROCKERNEL_RECHECK_SCRIPT";
const LAST_RUN: &str = "ROCKERNEL_RECHECK_RUN";

/// A run of the script under cargo.
#[derive(Deserialize, Serialize)]
struct Run {
    cargo: Option<String>,
    /// Those that the script reads and rustc may lack.
    variables: Vec<(String, String)>,
    warnings: BTreeSet<String>,
    /// Whether cargo keeps the warnings from the user.
    is_silenced: bool,
}

/// The files and variables that cargo was told to watch.
type Watched = (BTreeSet<PathBuf>, BTreeSet<String>);

fn watched(out_dir: &Path) -> Slot {
    Slot::new(out_dir.join("watched"), ())
}

/// Tells `module!` how to run this script, unless the build was skipped.
pub(crate) fn offer(package: &Package, cargo: Option<String>, inputs: &Inputs) -> Result<()> {
    if inputs.workspace.is_none() {
        // The variable may be inherited from the tests of another kernel crate.
        println!("cargo::rustc-env={SCRIPT}=");
        return Ok(());
    }
    watched(&package.out_dir).put(&(&inputs.files, &inputs.variables))?;
    let all = std::env::vars_os()
        .filter_map(|(name, value)| Some((name.into_string().ok()?, value.into_string().ok()?)));
    let run = Run {
        cargo,
        variables: all.filter(|(name, _)| is_read_by_script(name)).collect(),
        warnings: inputs.warnings.clone(),
        is_silenced: package.is_fetched(),
    };
    let script = path_of_script(&package.out_dir).map_err(Error::io(&package.out_dir))?;
    println!("cargo::rustc-env={SCRIPT}={}", script.display());
    println!("cargo::rustc-env={LAST_RUN}={}", serde_json::json!(run));
    Ok(())
}

/// The user's part of the script may have changed one of our settings, so those count too.
fn is_read_by_script(name: &str) -> bool {
    name == "CARGO_CFG_FEATURE"
        || variables::OF_SCRIPT.contains(&name)
        || variables::OF_TOOLCHAIN.contains(&name)
        || (name.starts_with("ROCKERNEL_") && !variables::describes_package(name))
}

/// The way to this program from `out_dir`. Cargo corrects a path that starts there if the target directory moves.
fn path_of_script(out_dir: &Path) -> std::io::Result<PathBuf> {
    let script = std::env::current_exe()?;
    let mut way = out_dir.to_owned();
    for folder in out_dir.canonicalize()?.ancestors() {
        if let Ok(down) = script.strip_prefix(folder) {
            return Ok(way.join(down));
        }
        way.push("..");
    }
    Ok(script)
}

/// Prints lines for `module!`: the bundle to embed if that is not the script's, each further input, and each warning.
pub(crate) fn run() -> Result<()> {
    let arguments = Vec::from_iter(std::env::args().skip(1));
    let out_dir = std::env::var_os("OUT_DIR").ok_or(Error::NotABuildScript("OUT_DIR"))?;
    let last = std::env::var(LAST_RUN).unwrap_or_default();
    let last: Run = serde_json::from_str(&last).map_err(|_| Error::NotABuildScript(LAST_RUN))?;
    let cargo = Process::find(out_dir.as_ref()).filter(|cargo| Some(cargo.id()) != last.cargo);
    let is_test = arguments.iter().any(|word| word == "--test");
    if cargo.is_none() && !is_test {
        last.print_unseen(&last.warnings);
        return Ok(());
    }
    if !arguments.iter().any(|word| word == AS_SCRIPT) {
        // Start again with the script's environment. rustc has closed the jobserver's descriptors.
        let script = std::env::current_exe().map_err(Error::io(out_dir.as_ref()))?;
        let error = std::process::Command::new(&script)
            .args(&arguments)
            .arg(AS_SCRIPT)
            .envs(last.variables)
            .env_remove("CARGO_MAKEFLAGS")
            .env_remove("MAKEFLAGS")
            .exec();
        return Err(Error::io(&script)(error));
    }

    let package = Package::from_env()?;
    let bundle = if is_test && let Some(reason) = why_tests_differ(&package) {
        Bundle::skipped(&package.crate_name, &reason).to_bytes()?
    } else if let Some(cargo) = cargo {
        build(&package, cargo, &last)?
    } else {
        return Ok(());
    };
    if !std::fs::read(package.out_dir.join(BUNDLE_FILE)).is_ok_and(|usual| usual == bundle) {
        // rustc's name for this compilation of the crate keeps the others' bundles apart.
        let path = package
            .out_dir
            .join(format!("kernels{}.bundle", arguments[1]));
        write_as_old_as_the_script(&path, &bundle).map_err(Error::io(&path))?;
        println!("bundle={}", path.display());
    }
    Ok(())
}

/// The GPU build has no `cfg(test)`, so the crate's unit tests get no kernels if that changes its other code.
fn why_tests_differ(package: &Package) -> Option<String> {
    let features = BTreeSet::from_iter(package.features.iter().cloned());
    let switch = Switch {
        feature: None,
        host_features: &features,
        gpu_features: &features,
    };
    let file = sources::find(&package.dir, &switch, Effect::AddsItems)?;
    Some(format!(
        "only a test in `tests/` can launch them, since {} changes their crate's code under `cfg(test)`",
        file.display()
    ))
}

fn build(package: &Package, cargo: Process, last: &Run) -> Result<Vec<u8>> {
    // Cargo compiles a library and its tests side by side.
    let _lock = cache::lock(&package.out_dir.join("in-use"))?;
    let mut inputs = Inputs::default();
    let bundle = script::bundle(package, &Caller::Cargo(Some(cargo)), &mut inputs);
    last.print_unseen(&inputs.warnings);
    let (files, variables): Watched = watched(&package.out_dir).get().unwrap_or_default();
    for path in inputs.files.difference(&files) {
        // rustc can depend on files, but not on a folder.
        let within = sources::files(path);
        for file in within.iter().chain([path]).filter(|file| file.is_file()) {
            println!("file={}", file.display());
        }
    }
    for name in inputs.variables.difference(&variables) {
        println!("variable={name}");
    }
    bundle
}

impl Run {
    /// Prints those of the warnings that cargo does not show for this run.
    fn print_unseen(&self, warnings: &BTreeSet<String>) {
        for warning in warnings {
            if self.is_silenced || !self.warnings.contains(warning) {
                println!("warning={warning}");
            }
        }
    }
}

/// Cargo would take a file that is newer than the start of rustc for one that has changed since.
fn write_as_old_as_the_script(path: &Path, bytes: &[u8]) -> std::io::Result<()> {
    std::fs::write(path, bytes)?;
    let file = File::options().write(true).open(path)?;
    file.set_modified(std::env::current_exe()?.metadata()?.modified()?)
}
