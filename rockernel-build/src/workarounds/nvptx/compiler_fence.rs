//! NVPTX has no instruction for the fence that `core::sync::atomic::compiler_fence` becomes, and ends the build. It
//! needs none, as long as LLVM moves no access across it:
//!
//! ```text
//! fence syncscope("singlethread") seq_cst        →    call void asm sideeffect "", "~{memory}"()
//! ```

use llvm_sys::LLVMOpcode::LLVMFence;
use llvm_sys::core::LLVMIsAtomicSingleThread;

use crate::ir::{Builder, Unit, Value};

pub(super) fn apply(unit: &Unit<'_>) {
    let instructions = unit.functions().into_iter().flat_map(Value::instructions);
    for fence in instructions.filter(|each| each.opcode() == Some(LLVMFence)) {
        // SAFETY: a fence.
        if unsafe { LLVMIsAtomicSingleThread(fence.raw()) } != 0 {
            Builder::before(unit, fence).assembly("");
            fence.erase();
        }
    }
}
