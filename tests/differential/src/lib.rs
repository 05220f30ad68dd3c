//! Random Rust kernels, compared with the same Rust on the host. `docs/fuzzing.md` describes them.

pub mod engine;
mod indices;
mod values;

use engine::Generator;

/// Every generator.
pub const GENERATORS: &[Generator] = &[values::GENERATOR, indices::GENERATOR];
