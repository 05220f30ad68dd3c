//! Keeps LLVM's back ends from moving a load below a fence that releases.
//!
//! Machine sinking moves a load to the later block that uses it, unless a store follows it in its own block.
//! A fence or a barrier does not count as one. So a work-item could read LDS after the barrier that lets the
//! others overwrite it.
//!
//! This runs after optimisation, and puts before each such fence assembly that is empty, but counts as a store:
//!
//! ```text
//! %x = load i32, ptr addrspace(3) %cell             %x = load i32, ptr addrspace(3) %cell
//!                                              →    call void asm sideeffect "", "~{memory}"()
//! fence syncscope("workgroup") release              fence syncscope("workgroup") release
//! ```
//!
//! A fence that only acquires is left alone, since an earlier load may move below it.

use crate::llvm::{Attribute, Builder, Module, Opcode, Ordering, Value};

pub(crate) fn apply(module: &Module<'_>) {
    for fence in module.instructions() {
        if !releases(fence) {
            continue;
        }
        let stop = Builder::before(fence).assembly("");
        // If the passes on IR took it for a store too, AMD would lose its scalar loads.
        stop.add_attribute(Attribute::OnlyHiddenMemory);
        stop.add_attribute(Attribute::NoUnwind);
    }
}

fn releases(instruction: Value<'_>) -> bool {
    instruction.is(Opcode::Fence) && instruction.ordering() != Some(Ordering::Acquire)
}
