//! Kernels for the tests of the checker and the profiler.
//!
//! Those that are checked take `data` and `cells` of 4,096 zeros each, and run in workgroups of 256.
//! A report must name exactly those lines of its kernel that end in `// fault`.

#![no_std]
#![allow(missing_docs, reason = "each name says what is wrong, or right")]

rockernel::module!();

pub mod addresses;
pub mod barriers;
pub mod correct;
pub mod profiled;
pub mod races;
pub mod uninitialised;
