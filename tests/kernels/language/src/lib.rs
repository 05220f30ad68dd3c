//! Conformance kernels for 2D and chunked buffers, ordinary Rust, the stack and other crates.

#![no_std]
#![allow(missing_docs, reason = "the tests say what each kernel is for")]

rockernel::module!();

pub mod aligned;
pub mod chunks;
pub mod crates;
pub mod formatting;
pub mod guards;
pub mod ordinary;
pub mod planes;
pub mod stack;
pub mod statics;
pub mod tuning;
