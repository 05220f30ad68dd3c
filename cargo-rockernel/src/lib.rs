//! The commands of `cargo rockernel`, which the repository's own `cargo xtask` has too.
//!
//! Nothing here links LLVM: kernels are built by cargo, through each crate's build script, so the tool
//! outlives a change of toolchain.
//!
//! This library is internal to rockernel and has no stable API. The command line is stable.

#![forbid(unsafe_code)]

mod build_kernels;
mod doctor;
mod inspect;
mod kernel_crate;
mod new;
mod profile;
mod progress;
mod resources;
mod script;
mod table;

use std::process::ExitCode;

use anyhow::{Context, Result, ensure};
use rockernel_toolchain::{Compiler, RustSrc};

/// What the tool can do.
#[derive(Debug, clap::Subcommand)]
pub enum Command {
    /// Creates a project with a kernel, a program that launches it, and a test
    New(new::New),
    /// Checks the toolchain, the drivers, the GPUs and the settings, and says how to mend each problem
    Doctor(doctor::Doctor),
    /// Installs what building kernels needs and is missing: rust-src
    Setup,
    /// Writes target/kernels/CRATE/ARCH.hsaco (.ptx for NVIDIA) and prints each kernel's resources
    ///
    /// Where no archs are chosen, it builds those of a release build.
    BuildKernels(build_kernels::BuildKernels),
    /// Shows a kernel's resources, and its assembly or LLVM IR beside its Rust lines
    ///
    /// Where no archs are chosen, it builds for the device that a program would open.
    Inspect(inspect::Inspect),
    /// Runs a cargo command or a program on the emulator, and prints what each launch executed
    Profile(profile::Profile),
}

impl Command {
    /// Does it.
    ///
    /// # Errors
    ///
    /// What went wrong, with the remedy.
    pub fn run(self) -> Result<()> {
        match self {
            Self::New(options) => options.run(),
            Self::Doctor(options) => options.run(),
            Self::Setup => setup().map(|compiler| {
                eprintln!(
                    "rustc {} (LLVM {}) is ready to build kernels",
                    compiler.release, compiler.llvm
                );
            }),
            Self::Inspect(options) => options.run(),
            Self::BuildKernels(options) => options.run(),
            Self::Profile(options) => options.run(),
        }
    }
}

/// Makes the active toolchain ready to build kernels.
///
/// # Errors
///
/// If its LLVM is not supported, or its linker or rust-src cannot be had.
pub fn setup() -> Result<Compiler> {
    for warning in rockernel_settings::mistyped() {
        eprintln!("warning: {warning}");
    }
    let compiler = Compiler::active()?;
    compiler.linker()?;
    RustSrc::install(&compiler)?;
    Ok(compiler)
}

/// The cargo that started this program, else the one on the `PATH`.
pub fn cargo() -> std::process::Command {
    let mut cargo =
        std::process::Command::new(std::env::var_os("CARGO").unwrap_or_else(|| "cargo".into()));
    // `cargo run` describes the running package in these. Build scripts that track them would run again.
    for (name, _) in std::env::vars_os() {
        if [&b"CARGO_PKG_"[..], b"CARGO_MANIFEST_"]
            .iter()
            .any(|prefix| name.as_encoded_bytes().starts_with(prefix))
        {
            cargo.env_remove(name);
        }
    }
    cargo
}

/// Runs a command that prints for itself.
///
/// # Errors
///
/// If it does not start or does not succeed.
pub fn run(command: &mut std::process::Command) -> Result<()> {
    let words = [command.get_program()]
        .into_iter()
        .chain(command.get_args());
    let line = words
        .map(|word| word.to_string_lossy())
        .collect::<Vec<_>>()
        .join(" ");
    let status = command
        .status()
        .with_context(|| format!("cannot run `{line}`"))?;
    ensure!(status.success(), "`{line}` ended with {status}");
    Ok(())
}

/// Writes to stdout, where a reader that has left is an error and not a panic.
fn print(text: impl std::fmt::Display) -> Result<()> {
    Ok(std::io::Write::write_fmt(
        &mut std::io::stdout(),
        format_args!("{text}"),
    )?)
}

fn read(path: &std::path::Path) -> Result<Vec<u8>> {
    std::fs::read(path).with_context(|| format!("cannot read {}", path.display()))
}

fn print_json(value: &impl serde::Serialize) -> Result<()> {
    print(serde_json::to_string_pretty(value)? + "\n")
}

/// Checks that the emulator runs `arch`. This program has no emulator to ask.
fn check_emulated(arch: &str) -> Result<()> {
    let known = rockernel_toolchain::archs::EMULATED;
    ensure!(
        known.contains(&arch),
        unknown(arch, "an emulated arch", &known)
    );
    Ok(())
}

/// The error for a name that is not among the `known` ones, which are each `what`.
pub fn unknown(typed: &str, what: &str, known: &[&str]) -> anyhow::Error {
    match rockernel_settings::nearest(typed, known.iter().copied()) {
        Some(nearest) => anyhow::anyhow!("`{typed}` is not {what}: did you mean `{nearest}`?"),
        None => anyhow::anyhow!("`{typed}` is not {what}: choose from {}", known.join(", ")),
    }
}

/// Prints an error without a backtrace, and gives the exit code. A reader that left early is no error.
pub fn report(result: Result<()>) -> ExitCode {
    let is_closed_pipe = |error: &std::io::Error| error.kind() == std::io::ErrorKind::BrokenPipe;
    match result {
        Err(error) if !error.downcast_ref().is_some_and(is_closed_pipe) => {
            eprintln!("error: {error:#}");
            ExitCode::FAILURE
        }
        _ => ExitCode::SUCCESS,
    }
}
