//! Where things are in the repository.

use std::path::{Path, PathBuf};
use std::process::Command;

use anyhow::{Context, Result};
use rockernel_settings as settings;
use rockernel_toolchain::archs;

pub fn root() -> &'static Path {
    Path::new(env!("CARGO_MANIFEST_DIR"))
        .parent()
        .expect("xtask is in the repository")
}

/// The target directory: this program is `debug/xtask` in it.
pub fn target_dir() -> Result<PathBuf> {
    let program = std::env::current_exe()?;
    Ok(program
        .ancestors()
        .nth(2)
        .context("xtask is not in a target directory")?
        .to_owned())
}

/// A cargo subcommand on the workspace, from whichever folder the user is in.
pub fn cargo(subcommand: &str) -> Command {
    let mut cargo = cargo_rockernel::cargo();
    cargo
        .arg(subcommand)
        .arg("--manifest-path")
        .arg(root().join("Cargo.toml"));
    cargo
}

/// The archs for work on this machine: the user's list, else those of a dev build and `more`.
pub fn local_archs(more: &[&str]) -> Result<String> {
    let setting = |name| settings::value(name).unwrap_or_default();
    let chosen = setting(settings::ARCHS);
    let own = archs::list(&archs::dev(&setting(settings::DEVICE)));
    let names = if chosen.is_empty() {
        [&[own.as_str()], more].concat()
    } else {
        vec![chosen.as_str()]
    };
    Ok(archs::list(&archs::parse(names, settings::ARCHS)?))
}

/// The names of the examples.
pub fn examples() -> Result<Vec<String>> {
    let sources = root().join("examples/src/bin").read_dir()?.flatten();
    let mut names: Vec<String> = sources
        .filter_map(|source| Some(source.path().file_stem()?.to_str()?.to_owned()))
        .collect();
    names.sort();
    Ok(names)
}
