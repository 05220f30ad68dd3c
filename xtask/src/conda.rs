//! Packages from conda-forge, which only tests need.

use std::path::Path;
use std::process::Command;

use anyhow::Result;
use cargo_rockernel::run;

/// Installs `NAME=VERSION` and what it depends on in a folder of their own.
pub fn install(package: &str, prefix: &Path) -> Result<()> {
    run(Command::new("micromamba")
        .args(["create", "--yes", "--quiet", "--channel", "conda-forge"])
        .arg("--prefix")
        .arg(prefix)
        .arg(package))
}
