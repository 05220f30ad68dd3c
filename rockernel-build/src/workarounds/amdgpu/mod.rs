//! The workarounds for LLVM's AMD back end, and for AMD's hardware.

mod add_carry;
mod clamps;
mod count_zeros;
mod division;
mod dot_operands;
mod dot_products;
mod dpp_combine;
mod exit_atomics;
mod fence_waits;
mod float_atomics;
mod frame_index;
mod mfma_exec;
mod mixed_precision;
mod narrow_leading_zeros;
mod negative_half_zero;
mod or_ones;
mod ordered_select;
mod packed_negation;
mod reassembly;
mod scalar_loads;
mod scc_select;
mod sdwa;
mod sign_bytes;
pub(super) mod spill_lanes;
mod structurizer_phi;
mod subnormal_atomics;
mod subtract_from_zero;
mod uniform_mask;
mod vopd_parity;

use std::ffi::CStr;

pub(crate) use float_atomics::allow_combining;
use rockernel_code_object::{AmdTarget, Target};

use super::Workaround::{self, *};
use crate::error::Result;
use crate::ir::Unit;

type Pass<'a> = &'a dyn Fn(&Unit<'_>);

/// The transformations that are off altogether.
pub(super) const OPTIONS: [(Workaround, &CStr); 5] = [
    (LongBranches, c"-amdgpu-long-branch-factor=0"),
    // That pass deletes the phis at a loop's exits, which alone say that each lane brings its own value.
    (LoopExitPhis, c"-opt-disable=opt-phis"),
    (MergeM0, c"-amdgpu-enable-merge-m0=0"),
    (Mul24, c"-amdgpu-codegenprepare-mul24=0"),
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

fn features_with_dot_products(target: AmdTarget) -> String {
    let generation = target.arch.generation();
    let may_be_gfx950 = matches!(target.arch.name(), "gfx950" | "gfx9-4-generic");
    let switches = [
        (True16, generation >= 11, ",-real-true16"),
        (Bitop3, generation < 11, ",-bitop3-insts"),
        (PackedFloats, may_be_gfx950, ",-packed-fp32-ops"),
    ];
    let mut features = Target::Amd(target).llvm_features();
    for (workaround, applies, switch) in switches {
        if applies && workaround.is_on() {
            features += switch;
        }
    }
    features
}

pub(super) fn apply(unit: &Unit<'_>, target: AmdTarget) -> Result<()> {
    let features = features_with_dot_products(target);
    let passes: [(Workaround, Pass<'_>); _] = [
        (AddCarry, &add_carry::apply),
        (DotProducts, &|unit| dot_products::apply(unit, &features)),
        (DotOperands, &dot_operands::apply),
        (Division, &division::apply),
        // It follows the divisions' rewrite, which makes shifts and extensions of its own.
        (SignBytes, &sign_bytes::apply),
        (Sdwa, &|unit| sdwa::apply(unit, target.arch)),
        (DppCombine, &dpp_combine::apply),
        (SubtractFromZero, &subtract_from_zero::apply),
        (MixedPrecision, &mixed_precision::apply),
        (NarrowLeadingZeros, &narrow_leading_zeros::apply),
        (NegativeHalfZero, &negative_half_zero::apply),
        (OrOnes, &or_ones::apply),
        (OrderedSelect, &ordered_select::apply),
        (Clamps, &clamps::apply),
        (PackedNegation, &|unit| {
            packed_negation::apply(unit, target.arch)
        }),
        (FenceWaits, &|unit| fence_waits::apply(unit, target.arch)),
        (ScalarLoads, &scalar_loads::apply),
        (SubnormalAtomics, &|unit| {
            subnormal_atomics::apply(unit, target.arch)
        }),
        (ExitAtomics, &exit_atomics::apply),
        (FloatAtomics, &float_atomics::apply),
        (CountZeros, &|unit| count_zeros::apply(unit, target.arch)),
        (UniformMask, &uniform_mask::apply),
        (FrameIndex, &frame_index::apply),
        (MfmaExec, &|unit| mfma_exec::apply(unit, target.wave_size())),
    ];
    for (workaround, pass) in passes {
        if workaround.is_on() {
            pass(unit);
        }
    }
    // These two need the control flow as it will stay.
    if StructurizerPhi.is_on() {
        structurizer_phi::apply(unit)?;
    }
    if SccSelect.is_on() {
        scc_select::apply(unit);
    }
    Ok(())
}

/// Only RDNA 3's waves of 32 have dual issue with this fault.
fn has_vopd_hazard(target: AmdTarget) -> bool {
    target.arch.generation() == 11 && target.wave_size() == 32 && VopdParity.is_on()
}

pub(super) fn emit(unit: &Unit<'_>, target: AmdTarget) -> Result<Vec<u8>> {
    if !has_vopd_hazard(target) {
        return unit.emit();
    }
    let text = vopd_parity::mend(&unit.emit_assembly()?)?;
    unit.assemble(
        &reassembly::prepare(&text),
        &features_with_dot_products(target),
    )
}

pub(super) fn mend_assembly(text: &str, target: AmdTarget) -> Result<String> {
    match has_vopd_hazard(target) {
        true => vopd_parity::mend(text),
        false => Ok(text.to_owned()),
    }
}
