//! `bench gpu`: times the twelve kernels on both sides.

use anyhow::{Result, ensure};
use rockernel::{Device, DeviceKind, Stream};

use crate::reference::{Reference, TWELVE};
use crate::suite::{self, SIDES, Sizes, Start};
use crate::table::{Table, geometric_mean};
use crate::timing;

#[derive(clap::Args)]
pub struct Options {
    /// The kernels to time [default: all]
    kernels: Vec<String>,
    /// How often each side runs
    #[arg(long, default_value_t = 31)]
    rounds: usize,
    /// Use the small sizes of `bench amd`, which the emulator can run too
    #[arg(long)]
    small: bool,
}

impl Options {
    pub fn run(self) -> Result<()> {
        let gpu = Device::auto()?;
        ensure!(
            self.small || gpu.properties().kind != DeviceKind::Emulator,
            "there is no GPU to time: `cargo xtask bench amd` compares the two sides without one"
        );
        let (reference, stream) = (Reference::build(&gpu, TWELVE)?, gpu.default_stream()?);
        let sizes = if self.small {
            Sizes::SMALL
        } else {
            Sizes::FULL
        };
        let mut rows = Vec::new();
        suite::run(
            &gpu,
            &reference,
            sizes,
            &self.kernels,
            &mut |name, start| {
                rows.push((name, Times::of(&stream, self.rounds, start)?));
                Ok(())
            },
        )?;
        let ratios = Vec::from_iter(rows.iter().map(|(_, times)| times.ratio()));
        println!(
            "{gpu}, beside {}\n\n{}",
            reference.compiler,
            Times::table(rows)
        );
        println!("Geometric mean: {:.3}", geometric_mean(&ratios));
        Ok(())
    }
}

/// The median times of both sides of one kernel.
#[derive(Clone, Copy, serde::Serialize)]
pub struct Times {
    rust_ms: f64,
    cpp_ms: f64,
    /// C++ runs twice. This is the difference between its two medians, as a part of the first.
    noise: f64,
}

impl Times {
    pub fn of(stream: &Stream, rounds: usize, start: Start<'_>) -> Result<Self> {
        let times = timing::interleave::<3>(rounds, |side| {
            let side = SIDES[side.min(1)];
            // An untimed run keeps the device busy while the host submits the timed one.
            start(side)?;
            timing::on_device(stream, || start(side))
        })?;
        let [rust_ms, cpp_ms, again] = times.map(|samples| 1e3 * samples.median());
        Ok(Self {
            rust_ms,
            cpp_ms,
            noise: (again / cpp_ms - 1.0).abs(),
        })
    }

    pub fn ratio(self) -> f64 {
        self.rust_ms / self.cpp_ms
    }

    pub fn table(rows: impl IntoIterator<Item = (&'static str, Self)>) -> Table {
        let mut table = Table::new(["kernel", "Rust ms", "C++ ms", "ratio", "noise"]);
        for (kernel, times) in rows {
            table.row([
                kernel.into(),
                format!("{:.4}", times.rust_ms),
                format!("{:.4}", times.cpp_ms),
                format!("{:.3}", times.ratio()),
                format!("{:.3}", times.noise),
            ]);
        }
        table
    }
}
