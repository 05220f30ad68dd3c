//! The code that runs on the GPU. The macros reach parts of it through `__private`.

#![allow(missing_docs, missing_debug_implementations)]

pub(crate) mod compact;
pub(crate) mod divisor;
pub(crate) mod fold;
pub(crate) mod gemm;
pub(crate) mod gemv;
pub(crate) mod histogram;
pub(crate) mod lookback;
pub mod map;
pub(crate) mod memory;
pub(crate) mod moves;
pub(crate) mod order;
pub(crate) mod random;
pub mod reduce;
pub(crate) mod scalar;
pub mod scan;
pub(crate) mod sort;
pub(crate) mod unroll;
pub(crate) mod widening;

/// The work-items in a workgroup, wherever nothing else is said.
pub const GROUP: usize = 256;

/// The most waves in such a workgroup.
pub const WAVES: usize = GROUP / 32;
