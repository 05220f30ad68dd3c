//! `cargo rockernel`.

use std::process::ExitCode;

use clap::Parser;

/// Cargo passes the subcommand's own name first.
#[derive(Parser)]
#[command(bin_name = "cargo")]
enum Cargo {
    /// Creates, builds and examines GPU kernels written in Rust
    #[command(subcommand, version, display_name = "cargo-rockernel")]
    Rockernel(cargo_rockernel::Command),
}

fn main() -> ExitCode {
    let Cargo::Rockernel(command) = Cargo::parse();
    cargo_rockernel::report(command.run())
}
