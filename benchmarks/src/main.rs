//! `cargo xtask bench`: measures rockernel beside its peers.
//!
//! The program needs neither cargo nor the repository to time a GPU, so it can be copied to one.

#[cfg(feature = "algorithms")]
mod algorithms;
mod amd;
mod applications;
mod bare;
mod build;
mod chart;
mod copy;
mod counts;
mod emulator;
mod gpu;
mod hostcall;
mod jobs;
mod launch;
mod random;
mod reference;
mod suite;
mod table;
mod timing;

use std::process::ExitCode;

use anyhow::Result;
use clap::Parser;

/// Measures rockernel beside its peers.
#[derive(Parser)]
#[command(bin_name = "cargo xtask bench")]
enum Benchmark {
    /// Times rockernel-algorithms beside copies, CUB and cuBLAS
    #[cfg(feature = "algorithms")]
    Algorithms(algorithms::Options),
    /// Counts what the twelve reference kernels execute beside C++, in the emulator
    Amd(amd::Options),
    /// Compares first drafts with C++: by time on a GPU, and else by instructions in the emulator
    Applications(applications::Options),
    /// Times building the twelve reference kernels, beside clang
    Build(build::Options),
    /// Draws docs/performance.svg from the tables in docs/performance.md
    Chart,
    /// Times the twelve reference kernels beside C++, on this machine's GPU
    Gpu(gpu::Options),
    /// Times a launch beside the bare driver's
    Launch(launch::Options),
    /// Times one job among 200 to 8,000, each with a stream or a graph of its own
    Jobs(jobs::Options),
    /// Times large copies beside the bare driver's
    Copy(copy::Options),
    /// Times the emulator beside native loops, with and without its checks
    Emulator(emulator::Options),
    /// Times a hostcall beside a bare mailbox ping, and floods of calls, lines and allocations
    Hostcall(hostcall::Options),
}

fn run(benchmark: Benchmark) -> Result<()> {
    match benchmark {
        #[cfg(feature = "algorithms")]
        Benchmark::Algorithms(options) => options.run(),
        Benchmark::Amd(options) => options.run(),
        Benchmark::Applications(options) => options.run(),
        Benchmark::Build(options) => options.run(),
        Benchmark::Chart => chart::run(),
        Benchmark::Gpu(options) => options.run(),
        Benchmark::Launch(options) => options.run(),
        Benchmark::Jobs(options) => options.run(),
        Benchmark::Copy(options) => options.run(),
        Benchmark::Emulator(options) => options.run(),
        Benchmark::Hostcall(options) => options.run(),
    }
}

fn main() -> ExitCode {
    match run(Benchmark::parse()) {
        Ok(()) => ExitCode::SUCCESS,
        Err(error) => {
            eprintln!("error: {error:#}");
            ExitCode::FAILURE
        }
    }
}
