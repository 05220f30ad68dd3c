//! What random kernels call, and the host code that checks them.
//!
//! It is a crate of its own so that it is compiled once, and optimised, while each batch is not.

#![cfg_attr(any(target_arch = "amdgpu", target_arch = "nvptx64"), no_std)]

pub mod indices;
#[cfg(not(any(target_arch = "amdgpu", target_arch = "nvptx64")))]
mod runner;
pub mod values;

#[cfg(not(any(target_arch = "amdgpu", target_arch = "nvptx64")))]
pub use runner::{Case, Failure, Gpu, Verdict, run};

/// Leaves these items out of the GPU build.
#[macro_export]
macro_rules! on_host {
    ($($item:item)*) => {$(
        #[cfg(not(any(target_arch = "amdgpu", target_arch = "nvptx64")))]
        $item
    )*};
}
