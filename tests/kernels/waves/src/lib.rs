//! Conformance kernels for waves, workgroups, clocks and matrix cores.

#![no_std]
#![allow(missing_docs, reason = "the tests say what each kernel is for")]

rockernel::module!();

pub mod exits;
pub mod groups;
pub mod lanes;
pub mod machine;
pub mod tiles;
pub mod turns;

/// The map `x * a + b` that does one such map and then another: associative, but not commutative.
#[inline(always)]
pub fn compose([a, b]: [u32; 2], [c, d]: [u32; 2]) -> [u32; 2] {
    [a.wrapping_mul(c), b.wrapping_mul(c).wrapping_add(d)]
}
