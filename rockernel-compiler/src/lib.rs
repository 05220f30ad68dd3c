//! Compiles rustc's bitcode to code for AMD and NVIDIA GPUs.
//!
//! There are two steps. [`Compiler::prepare`] does the work that all of a vendor's archs share, and cuts the result
//! into [`Part`]s. [`Compiler::compile`] makes one arch's code of one part. `pipeline.rs` lists the passes of both.
//!
//! LLVM ends its process on some errors, and its options hold for the whole process. So a program that must live on
//! gives the same two steps to a [`Child`].
//!
//! The compiler loads the libLLVM that [`Options`] names, and reads no environment variable.
//!
//! This crate is internal to rockernel and has no stable API: depend on `rockernel`.

#![deny(unsafe_code)]

mod analysis;
mod check;
mod child;
mod compiler;
mod error;
pub mod isolated;
mod kernel;
mod listing;
mod llvm;
mod lower;
mod marker;
mod optimize;
mod options;
mod pipeline;
mod program;
mod split;
#[cfg(test)]
mod testing;
mod vendor;
mod workarounds;

pub use child::Child;
pub use compiler::Compiler;
pub use error::{Error, Result};
pub use listing::{Cause, Check, Frequency, Listing, Remarks, Scratch};
pub use llvm::Version;
pub use options::Options;
pub use pipeline::pass_names;
pub use program::{Bitcode, Code, Crate, Crates, Optimized, Part, Program};
pub use vendor::Vendor;
pub use workarounds::{Remedy, Report, Workaround};
