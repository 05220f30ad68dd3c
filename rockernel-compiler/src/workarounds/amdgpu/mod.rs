//! The workarounds for LLVM's AMD back end, and for AMD's hardware.

pub(crate) mod add_carry;
pub(crate) mod borrow_chain;
pub(crate) mod clamps;
pub(crate) mod count_zeros;
pub(crate) mod division;
pub(crate) mod dot_operands;
pub(crate) mod dot_products;
pub(crate) mod dpp_combine;
pub(crate) mod dpp_scalar;
pub(crate) mod exit_atomics;
pub(crate) mod fence_waits;
mod finished_code;
pub(crate) mod float_atomics;
pub(crate) mod frame_index;
pub(crate) mod frame_scavenging;
pub(crate) mod mfma_exec;
pub(crate) mod mixed_precision;
pub(crate) mod narrow_leading_zeros;
pub(crate) mod negative_half_zero;
pub(crate) mod or_ones;
pub(crate) mod ordered_select;
pub(crate) mod packed_negation;
pub(crate) mod partial_spills;
mod reassembly;
pub(crate) mod register_index;
pub(crate) mod saturating_cast;
pub(crate) mod scalar_loads;
pub(crate) mod scc_select;
pub(crate) mod sdwa;
pub(crate) mod sign_bytes;
pub(crate) mod spill_lanes;
pub(crate) mod structurizer_phi;
pub(crate) mod subnormal_atomics;
pub(crate) mod subtract_from_zero;
pub(crate) mod uniform_mask;
mod vopd_parity;
pub(crate) mod zero_bytes;

use std::ffi::CStr;

pub(crate) use float_atomics::allow_combining;
use rockernel_code_object::{AmdTarget, Target};

use super::Workaround::{self, *};
use crate::error::Result;
use crate::llvm::Module;
use crate::optimize::dual_issue;

/// The transformations that are off altogether.
pub(super) const OPTIONS: [(Workaround, &CStr); 6] = [
    // No pair of registers is reserved for long branches, so each finds one that is free where it stands.
    (LongBranches, c"-amdgpu-long-branch-factor=0"),
    // That pass deletes the phis at a loop's exits, which alone say that each lane brings its own value.
    (LoopExitPhis, c"-opt-disable=opt-phis"),
    // The peephole pass looks through those phis, and the scalar that one stands for is then read after the loop.
    (LoopExitPhis, c"-disable-adv-copy-opt"),
    // Merging the instructions that set M0 overlooks that a call may change it.
    (MergeM0, c"-amdgpu-enable-merge-m0=0"),
    // A 24-bit product that this makes loses its factors' masks, which it needs again as part of a 64-bit multiply-add.
    (Mul24, c"-amdgpu-codegenprepare-mul24=0"),
    // That pass takes the values that it makes for uniform, even after a loop that lanes leave at different times.
    (
        UniformIntrinsics,
        c"-amdgpu-enable-uniform-intrinsic-combine=0",
    ),
];

/// The features that every function gets.
pub(super) fn features(target: AmdTarget) -> String {
    match DotProducts.is_on() {
        true => features_with_dot_products(target) + dot_products::OFF,
        false => features_with_dot_products(target),
    }
}

/// The features of a function that asks for a dot product, which include those of every other.
fn features_with_dot_products(target: AmdTarget) -> String {
    let generation = target.arch.generation();
    let may_be_gfx950 = matches!(target.arch.name(), "gfx950" | "gfx9-4-generic");
    let mut features = Target::Amd(target).llvm_features();
    if generation >= 11 && True16.is_on() {
        features += ",-real-true16";
    }
    if generation < 11 && Bitop3.is_on() {
        features += ",-bitop3-insts";
    }
    if may_be_gfx950 && PackedFloats.is_on() {
        features += ",-packed-fp32-ops";
    }
    features
}

/// Only RDNA 3's waves of 32 have dual issue with this fault.
fn has_vopd_hazard(target: AmdTarget) -> bool {
    target.arch.generation() == 11 && target.wave_size() == 32 && VopdParity.is_on()
}

/// Generates an object file. Where dual-issue pairs need mending, it is assembled from the mended text.
pub(super) fn emit(module: &Module<'_>, target: AmdTarget) -> Result<Vec<u8>> {
    if !has_vopd_hazard(target) {
        return module.emit();
    }
    let text = mend_assembly(&module.emit_assembly()?, target)?;
    module.assemble(
        &reassembly::prepare(&text),
        &features_with_dot_products(target),
    )
}

/// Makes the changes to a listing that [`emit`] makes to the code.
pub(super) fn mend_assembly(text: &str, target: AmdTarget) -> Result<String> {
    match has_vopd_hazard(target) {
        true => Ok(dual_issue::pair(&vopd_parity::mend(text)?)),
        false => Ok(text.to_owned()),
    }
}
