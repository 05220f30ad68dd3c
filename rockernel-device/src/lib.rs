//! What rockernel kernels call on the GPU, and the ABI they share with the host.
//!
//! The crate also builds for the host, so that kernel bodies type-check there. Whatever needs a GPU
//! panics when host code calls it.
//!
//! This crate is internal to rockernel and has no stable API: depend on `rockernel`.

#![no_std]
#![cfg_attr(gpu, allow(internal_features, unused_features))]
#![cfg_attr(abi_unadjusted, feature(abi_unadjusted))]
#![cfg_attr(gpu, feature(core_intrinsics, link_llvm_intrinsics))]
#![cfg_attr(gpu, feature(core_float_math, f16, repr_simd, simd_ffi))]
#![cfg_attr(gpu, feature(alloc_error_handler, allow_internal_unstable))]
#![cfg_attr(target_arch = "nvptx64", feature(asm_experimental_arch))]

pub mod abi;
pub mod arch;
pub mod atomic;
mod bits;
mod chunks;
pub mod clock;
mod collective;
mod disjoint;
mod float16;
mod foreign;
mod global;
pub mod grid;
mod grid_barrier;
pub mod hint;
mod indexing;
pub mod integer;
mod intrinsics;
mod marker;
pub mod math;
pub mod matrix;
#[cfg(gpu)]
mod panic;
mod plane;
mod racy;
mod scatter;
pub mod services;
mod shared;
#[cfg(gpu)]
mod stack;
mod staging;
pub mod wave;
pub mod workgroup;
pub mod workitem;
mod xyz;

pub use atomic::Atomic;
pub use bits::Bits;
pub use chunks::{Chunks, DisjointChunks};
pub use disjoint::{Disjoint, DisjointIter};
pub use float16::{bf16, f16};
pub use global::{Global, GlobalPointer};
pub use plane::{Disjoint2D, Disjoint2DIter, DisjointTiles, DisjointTilesIter, Scatter2D, Slice2D};
pub use scatter::Scatter;
pub use shared::{Shared, SharedSlice};
pub use xyz::Xyz;

#[cfg(gpu)]
#[doc(hidden)]
pub use rockernel_macros::choose_by_intrinsic as __choose_by_intrinsic;
