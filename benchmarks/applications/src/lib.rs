//! First drafts of kernels, each with a twin in `cpp/`. They stand for what users write, so none may be changed to gain
//! speed: change the compiler or the device library.

#![no_std]
#![allow(
    missing_docs,
    missing_debug_implementations,
    clippy::complexity,
    clippy::style,
    reason = "the drafts stay as they were written"
)]

rockernel::module!();

pub mod a;
pub mod b;
pub mod c;
pub mod d;
pub mod e;
pub mod f;
pub mod g;
pub mod h;
pub mod spellings;

/// The compiled kernels, from which the benchmark reads their registers.
#[cfg(not(any(target_arch = "amdgpu", target_arch = "nvptx64")))]
pub const BUNDLE: &[u8] = include_bytes!(env!("ROCKERNEL_BUNDLE"));
