//! NVPTX has no instruction for the fence that `core::sync::atomic::compiler_fence` becomes, and ends the build. It
//! needs none, as long as LLVM moves no access across it:
//!
//! ```text
//! fence syncscope("singlethread") seq_cst        →    call void asm sideeffect "", "~{memory}"()
//! ```

use crate::llvm::{Builder, Module, Opcode};

pub(crate) fn apply(module: &Module<'_>) {
    let instructions = module.instructions().into_iter();
    for fence in instructions.filter(|each| each.is(Opcode::Fence)) {
        if fence.is_single_threaded() {
            Builder::before(fence).assembly("");
            fence.erase();
        }
    }
}
