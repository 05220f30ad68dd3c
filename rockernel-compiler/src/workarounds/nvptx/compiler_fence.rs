//! NVPTX has no instruction for the fence that `core::sync::atomic::compiler_fence` becomes, and ends the build. It
//! needs none, as long as LLVM moves no access across it:
//!
//! ```text
//! fence syncscope("singlethread") seq_cst        →    call void asm sideeffect "", "~{memory}"()
//! ```
//!
//! A fence of any wider scope is left alone.

use crate::llvm::{Builder, Module, Opcode};

pub(crate) fn apply(module: &Module<'_>) {
    for fence in module.instructions() {
        if fence.is(Opcode::Fence) && fence.is_single_threaded() {
            Builder::before(fence).assembly("");
            fence.erase();
        }
    }
}
