//! `cargo xtask`: the repository's own commands, and those of `cargo rockernel`.

mod api;
mod bench;
mod conda;
mod example;
mod hip;
mod lint;
mod newest;
mod pack;
mod soak;
mod test;
mod workspace;

use std::process::ExitCode;

use anyhow::Result;
use clap::Parser;

/// Each command first sets up whatever is missing.
#[derive(Parser)]
#[command(bin_name = "cargo xtask")]
enum Task {
    /// Runs an example, optimised
    Run(example::Run),
    /// Runs the tests, and lists those that could not run
    Test(test::Test),
    /// Runs every fuzzer on fresh seeds, and prints what ran
    Soak(soak::Soak),
    /// Measures rockernel beside its peers
    Bench(bench::Bench),
    /// Runs the conformance suite and the examples under AMD's HIP runtime, on emulated GPUs
    TestHip(hip::TestHip),
    /// Runs the compiler's tests and the conformance suite on the newest Rust, or else on its LLVM alone
    TestNewest(newest::TestNewest),
    /// Installs the tool from git and from packages, outside the checkout, and follows the tutorial
    TestInstall,
    /// Packs the conformance suite, the examples and the benchmarks, for a machine without cargo
    Pack(pack::Pack),
    /// Checks formatting, and runs clippy for the host and for both GPU targets
    Lint,
    /// Builds the documentation, and compares the public API with its snapshot
    Api(api::Api),
    #[command(flatten)]
    Tool(cargo_rockernel::Command),
    /// `new` starts this program again as cargo starts the tool
    #[command(subcommand, hide = true)]
    Rockernel(cargo_rockernel::Command),
}

fn run(task: Task) -> Result<()> {
    use cargo_rockernel::setup;
    match task {
        Task::Run(example) => setup().and_then(|_| example.run()),
        Task::Test(test) => setup().and_then(|_| test.run()),
        Task::Soak(soak) => setup().and_then(|_| soak.run()),
        Task::Bench(bench) => setup().and_then(|_| bench.run()),
        Task::TestHip(test) => setup().and_then(|_| test.run()),
        Task::TestNewest(test) => setup().and_then(|_| test.run()),
        Task::TestInstall => setup().and_then(|_| test::install()),
        Task::Api(api) => api.run(),
        Task::Pack(pack) => setup().and_then(|_| pack.run()),
        Task::Lint => lint::run(&setup()?),
        Task::Rockernel(command) => command.run(),
        Task::Tool(mut command) => {
            if let cargo_rockernel::Command::Profile(profile) = &mut command {
                example::expand(&mut profile.command)?;
            }
            command.run()
        }
    }
}

fn main() -> ExitCode {
    cargo_rockernel::report(run(Task::parse()))
}
