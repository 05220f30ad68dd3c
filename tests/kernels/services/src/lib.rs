//! Conformance kernels for panics, printing, hostcalls and the heap.

#![no_std]
#![allow(missing_docs, reason = "the tests say what each kernel is for")]

extern crate alloc;

rockernel::module!();

pub mod faults;
pub mod heap;
pub mod hostcalls;
pub mod order;
pub mod panics;
pub mod printing;
pub mod text;
