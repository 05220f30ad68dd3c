//! Keeps LLVM's back ends from moving a load below a fence that releases.
//!
//! Machine sinking moves a load to the later block that uses it, unless a store follows it in its own block.
//! A fence or a barrier does not count as one. So a work-item could read LDS after the barrier that lets the
//! others overwrite it.
//!
//! This runs after optimisation, and puts before each such fence assembly that is empty, but counts as a store.

use llvm_sys::LLVMAtomicOrdering::LLVMAtomicOrderingAcquire;
use llvm_sys::LLVMOpcode::LLVMFence;
use llvm_sys::core::LLVMGetOrdering;

use crate::ir::{Builder, ONLY_HIDDEN_MEMORY, Unit, Value};

pub(super) fn apply(unit: &Unit<'_>) {
    let instructions = unit.functions().into_iter().flat_map(Value::instructions);
    for fence in instructions.filter(|each| releases(*each)) {
        let stop = Builder::before(unit, fence).assembly("");
        // Were it a store to the passes on IR too, AMD would lose scalar loads.
        stop.add_attribute(ONLY_HIDDEN_MEMORY);
        stop.add_attribute("nounwind");
    }
}

fn releases(instruction: Value<'_>) -> bool {
    instruction.opcode() == Some(LLVMFence)
        // SAFETY: just checked to be a fence, which has an ordering.
        && unsafe { LLVMGetOrdering(instruction.raw()) } != LLVMAtomicOrderingAcquire
}
