//! Conformance kernels for the host runtime.

#![no_std]
#![allow(missing_docs, reason = "the tests say what each kernel is for")]

rockernel::module!();

pub mod cooperative;
pub mod jobs;
pub mod resources;
pub mod statics;
pub mod steps;
