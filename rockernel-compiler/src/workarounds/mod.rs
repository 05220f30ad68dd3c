//! Keeps LLVM's back ends from code that is wrong, or that the hardware runs wrongly.
//!
//! [`Workaround`] lists them all. Where LLVM has a switch for the faulty transformation and it costs little, the
//! transformation is off. Otherwise a pass rewrites the optimised IR so that the back end cannot apply it.

pub(crate) mod amdgpu;
pub(crate) mod float_conversions;
pub(crate) mod inferred_nsz;
pub(crate) mod machine_sink;
pub(crate) mod min_max_zero;
pub(crate) mod mixed_strides;
pub(crate) mod narrow_index;
pub(crate) mod nvptx;
mod opaque;
pub(crate) mod remedy;
pub(crate) mod select_nan;
pub(crate) mod select_zero;
mod table;
pub(crate) mod zero_quotient;

use std::ffi::CStr;

pub(crate) use amdgpu::{allow_combining, spill_lanes};
pub use remedy::Remedy;
use rockernel_code_object::Target;
pub(crate) use table::skip;
pub use table::{Report, Workaround};

use crate::error::Result;
use crate::llvm::{Module, Version};

/// The options that switch a transformation off for the whole process.
pub(crate) fn llvm_options(version: Version) -> Vec<&'static CStr> {
    let options = amdgpu::OPTIONS.into_iter();
    Vec::from_iter(
        options.filter_map(|(workaround, option)| workaround.is_on_for(version).then_some(option)),
    )
}

/// The target's features, without those that LLVM or the hardware gets wrong.
pub(crate) fn features(target: Target) -> String {
    match target {
        Target::Amd(target) => amdgpu::features(target),
        // The oldest PTX that can take the address of a kernel's parameter and knows sm_90: CUDA 11.8.
        Target::Nvidia(..=90) => "+ptx78".to_owned(),
        Target::Nvidia(_) => target.llvm_features(),
    }
}

/// Generates an object file for AMD, and PTX for NVIDIA.
pub(crate) fn emit(module: &Module<'_>, target: Target) -> Result<Vec<u8>> {
    match target {
        Target::Amd(target) => amdgpu::emit(module, target),
        Target::Nvidia(_) => nvptx::emit(module),
    }
}

/// Makes the changes to a listing that [`emit`] makes to the code.
pub(crate) fn mend_assembly(text: &str, target: Target) -> Result<String> {
    match target {
        Target::Amd(target) => amdgpu::mend_assembly(text, target),
        Target::Nvidia(_) => Ok(nvptx::mend_assembly(text)),
    }
}
