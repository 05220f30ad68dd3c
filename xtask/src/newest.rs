//! `cargo xtask test-newest`: the compiler's tests and the conformance suite, on the newest LLVM that we know.

use std::path::{Path, PathBuf};
use std::process::Command;

use anyhow::{Context, Result};
use cargo_rockernel::run;
use rockernel_settings::{self as settings, internal::LLVM_LIBRARY};
use rockernel_toolchain::archs::EMULATED;
use rockernel_toolchain::{LLVM_MAJORS, NEWEST_RUST};

use crate::{conda, workspace};

/// The release of LLVM to take from conda-forge. A later one may mend a fault, and its reproducer would then fail.
const CONDA_VERSION: &str = "23.1.3";

#[derive(clap::Args)]
pub struct TestNewest {
    /// Use conda-forge's libLLVM on the pinned Rust's bitcode, as where rustup does not serve the newest Rust
    #[arg(long)]
    library_only: bool,
    /// Build and run the conformance suite for the first emulated arch alone
    #[arg(long)]
    one_arch: bool,
}

/// Where the newest LLVM comes from.
enum Source {
    /// The newest Rust, which also brings its own `core` and cargo.
    Rust,
    /// This library, which reads the bitcode of the pinned Rust.
    Library(PathBuf),
}

impl TestNewest {
    pub fn run(self) -> Result<()> {
        // Another toolchain in the usual folder would have the next command build everything again.
        let target_dir = workspace::target_dir()?.join("newest");
        let major = LLVM_MAJORS.end();
        let (source, described) = if !self.library_only && install_rust() {
            (
                Source::Rust,
                format!("Rust {NEWEST_RUST} and its LLVM {major}"),
            )
        } else {
            let described = format!(
                "conda-forge's libllvm{major} on the pinned Rust's bitcode, and NOT Rust {NEWEST_RUST}"
            );
            (Source::Library(install_library(&target_dir)?), described)
        };
        println!("Testing {described}");

        let archs = if self.one_arch {
            &EMULATED[..1]
        } else {
            &EMULATED[..]
        };
        let cargo_test = || {
            let mut cargo = source.cargo();
            cargo
                .current_dir(workspace::root())
                .env("CARGO_TARGET_DIR", &target_dir)
                .env(settings::ARCHS, archs.join(","))
                .args([
                    "test",
                    "--no-fail-fast",
                    "--package=rockernel-compiler",
                    "--package=conformance",
                ]);
            cargo
        };
        run(cargo_test().env(settings::DEVICE, format!("emu:{}", archs[0])))?;
        for arch in &archs[1..] {
            run(cargo_test()
                .args(["--bin", "conformance"])
                .env(settings::DEVICE, format!("emu:{arch}")))?;
        }
        println!("All passed with {described}.");
        Ok(())
    }
}

impl Source {
    fn cargo(&self) -> Command {
        match self {
            Self::Rust => {
                let mut rustup = Command::new("rustup");
                rustup.args(["run", NEWEST_RUST, "cargo"]);
                // These name the tools of the toolchain that runs this program.
                for variable in ["CARGO", "RUSTC", "RUSTDOC", "LD_LIBRARY_PATH"] {
                    rustup.env_remove(variable);
                }
                rustup
            }
            Self::Library(path) => {
                let mut cargo = cargo_rockernel::cargo();
                cargo.env(LLVM_LIBRARY, path);
                cargo
            }
        }
    }
}

/// Whether rustup has the newest Rust with its source, or can get it.
fn install_rust() -> bool {
    let rustup = |arguments: &[&str]| run(Command::new("rustup").args(arguments)).is_ok();
    let add_source = ["component", "add", "rust-src", "--toolchain", NEWEST_RUST];
    let install = [
        "toolchain",
        "install",
        NEWEST_RUST,
        "--profile=minimal",
        "--no-self-update",
    ];
    let listed = Command::new("rustup").args(["toolchain", "list"]).output();
    let is_installed =
        listed.is_ok_and(|listed| String::from_utf8_lossy(&listed.stdout).contains(NEWEST_RUST));
    (is_installed || rustup(&install)) && rustup(&add_source)
}

fn install_library(target_dir: &Path) -> Result<PathBuf> {
    let major = LLVM_MAJORS.end();
    let prefix = target_dir.join(format!("libllvm{major}"));
    let library = prefix.join(format!("lib/libLLVM-{major}.so"));
    if !library.exists() {
        conda::install(&format!("libllvm{major}={CONDA_VERSION}"), &prefix).with_context(|| {
            format!(
                "cannot get LLVM {major}: install Rust {NEWEST_RUST} with rustup, or micromamba"
            )
        })?;
    }
    Ok(library)
}
