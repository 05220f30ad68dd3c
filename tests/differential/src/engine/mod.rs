//! Builds batches of random programs, runs them against the host, and shrinks those that fail.
//!
//! The engine knows nothing of what a program computes. A [`Generator`] gives it source text, which
//! becomes a module of the `fuzz-kernels` package and goes through the same build as a user's kernels.

mod campaign;
mod shrink;
mod verdict;
mod worker;

use std::ops::Range;

pub use campaign::{Campaign, Finding, Report};
pub use verdict::{Failure, Kind, Tallies, Verdict};
pub use worker::{EMULATED, Worker};

/// A source of random programs.
#[derive(Debug)]
pub struct Generator {
    /// What commands call it.
    pub name: &'static str,
    /// How many programs go into one build.
    pub batch: usize,
    /// One batch in so many is [optimised](Worker::optimize).
    pub optimized_every: u64,
    /// The seeds that `cargo test` runs.
    pub quick: Range<u64>,
    /// Makes the program of a seed, which is the same every time.
    pub generate: fn(u64) -> Box<dyn Program>,
}

impl Generator {
    /// Whether a seed's build is optimised. All seeds between two multiples of the batch's size agree in that.
    pub fn is_optimized(&self, seed: u64) -> bool {
        (seed / self.batch as u64 + 1).is_multiple_of(self.optimized_every)
    }

    /// The program of a seed, as a module that is named after both.
    pub fn module(&self, seed: u64) -> Module {
        Module {
            name: format!("{}_{seed}", self.name),
            source: (self.generate)(seed).source(),
        }
    }
}

/// A kernel, with its twin for the host and the means to compare the two.
pub trait Program {
    /// The inside of a module, in which rockernel's prelude is in scope. For the host, it defines
    /// `pub fn check(gpus: &[fuzz_support::Gpu]) -> fuzz_support::Verdict`.
    fn source(&self) -> String;

    /// Simpler programs, the boldest first. `report` is the text of this program's failure.
    ///
    /// Only those with a shorter source are tried. Each should compile, since one that does not
    /// costs several more builds.
    fn smaller(&self, report: &str) -> Vec<Box<dyn Program>>;
}

/// A program's source, under its name in a batch.
#[derive(Clone, Debug)]
pub struct Module {
    /// An identifier that no other module of the batch has.
    pub name: String,
    /// What [`Program::source`] gave.
    pub source: String,
}
