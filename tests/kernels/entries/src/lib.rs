//! Conformance kernels for both sides of what fast entries assume.

#![no_std]
#![allow(missing_docs, reason = "the tests say what each kernel is for")]

rockernel::module!();

pub mod indices;
pub mod loops;
pub mod shapes;

/// This crate's code, and the conditions of its fast entries.
///
/// # Errors
///
/// If the build wrote a corrupt bundle.
#[cfg(not(any(target_arch = "amdgpu", target_arch = "nvptx64")))]
pub fn bundle() -> Result<rockernel_code_object::Bundle<'static>, rockernel_code_object::Error> {
    rockernel_code_object::Bundle::parse(include_bytes!(env!("ROCKERNEL_BUNDLE")))
}
