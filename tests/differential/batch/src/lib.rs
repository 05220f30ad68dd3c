//! One batch of random programs: a module for each, and `CASES`, which lists their checks.

#![no_std]
// Generated code may do anything that compiles.
#![allow(warnings, missing_docs, clippy::all)]
#![allow(arithmetic_overflow, overflowing_literals, unconditional_panic)]

rockernel::module!();

include!(concat!(env!("OUT_DIR"), "/programs.rs"));
