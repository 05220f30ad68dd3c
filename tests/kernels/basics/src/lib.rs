//! Conformance kernels for parameters, launches, barriers and atomics.

#![no_std]
#![allow(missing_docs, reason = "the tests say what each kernel is for")]

rockernel::module!();

pub mod atomics;
pub mod barriers;
pub mod expressions;
pub mod forms;
pub mod geometry;
pub mod parameters;
pub mod traps;
pub mod uniformity;
