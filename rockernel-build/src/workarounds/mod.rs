//! Keeps LLVM's back ends from code that is wrong, or that the hardware runs wrongly.
//!
//! [`Workaround`] lists them all. Where LLVM has a switch for the faulty transformation and it costs little, the
//! transformation is off. Otherwise a pass rewrites the optimised IR so that the back end cannot apply it.

mod amdgpu;
pub(crate) mod converted_select;
mod machine_sink;
mod mixed_strides;
mod narrow_index;
mod nvptx;
mod select_nan;
mod select_zero;
mod table;

use std::ffi::CStr;

pub(crate) use amdgpu::allow_combining;
use amdgpu::spill_lanes;
use rockernel_code_object::Target;
pub(crate) use table::{Workaround, skip, skipped};

use crate::error::Result;
use crate::ir::{self, Unit};

/// The options that switch a transformation off for the whole process.
pub(crate) fn llvm_options() -> impl Iterator<Item = &'static CStr> {
    let options = amdgpu::OPTIONS.into_iter();
    options.filter_map(|(workaround, option)| workaround.is_on().then_some(option))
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

/// Rewrites an optimised module. No optimisation may follow, since it would undo the rewrites.
pub(crate) fn apply(unit: &Unit<'_>, target: Target) -> Result<()> {
    converted_select::uncover(unit);
    if Workaround::MixedStrides.is_on() {
        mixed_strides::apply(unit);
    }
    if Workaround::NarrowIndex.is_on() {
        narrow_index::apply(unit);
    }
    match target {
        Target::Amd(target) => amdgpu::apply(unit, target)?,
        Target::Nvidia(_) => nvptx::apply(unit)?,
    }
    // This one hides float selects, so it follows the passes that look for them.
    if Workaround::SelectZero.is_on() {
        select_zero::apply(unit);
    }
    if Workaround::SelectNan.is_on() {
        select_nan::apply(unit);
    }
    if Workaround::MachineSink.is_on() {
        machine_sink::apply(unit);
    }
    Ok(())
}

/// Generates an object file for AMD, and PTX for NVIDIA.
pub(crate) fn emit(unit: &Unit<'_>, target: Target) -> Result<Vec<u8>> {
    match target {
        Target::Amd(target) => amdgpu::emit(unit, target),
        Target::Nvidia(_) => nvptx::emit(unit),
    }
}

/// Runs `compile`, and runs it again with other options in the rare case that its code cannot be trusted.
///
/// `object` gives the object file of a result, and `assembly` compiles the same to assembly with comments.
pub(crate) fn with_safe_spills<T>(
    target: Target,
    compile: impl Fn() -> Result<T>,
    object: impl Fn(&T) -> &[u8],
    assembly: impl FnOnce() -> Result<String>,
) -> Result<T> {
    let code = ir::with_usual_options(&compile)?;
    let is_wrong = match target.amd().filter(|_| Workaround::SpillLanes.is_on()) {
        Some(target) if spill_lanes::may_fill_a_register(object(&code), target)? => {
            spill_lanes::may_overlap(&ir::with_usual_options(assembly)?)
        }
        _ => false,
    };
    match is_wrong {
        true => ir::with_option(spill_lanes::TO_MEMORY, compile),
        false => Ok(code),
    }
}

/// Makes the changes to a listing that [`emit`] makes to the code.
pub(crate) fn mend_assembly(text: &str, target: Target) -> Result<String> {
    match target {
        Target::Amd(target) => amdgpu::mend_assembly(text, target),
        Target::Nvidia(_) => Ok(nvptx::mend_assembly(text)),
    }
}
