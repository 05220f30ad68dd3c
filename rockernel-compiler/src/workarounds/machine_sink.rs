//! Keeps LLVM's back ends from moving a load below a fence that releases.
//!
//! Machine sinking moves a load to the later block that uses it, unless a store follows it in its own block.
//! A fence or a barrier does not count as one. So a work-item could read LDS after the barrier that lets the
//! others overwrite it.
//!
//! This runs after optimisation, and puts before each such fence assembly that is empty, but counts as a store.

use crate::llvm::{Attribute, Builder, Module, Opcode, Ordering, Value};

pub(crate) fn apply(module: &Module<'_>) {
    let instructions = module.instructions().into_iter();
    for fence in instructions.filter(|each| releases(*each)) {
        let stop = Builder::before(fence).assembly("");
        // Were it a store to the passes on IR too, AMD would lose scalar loads.
        stop.add_attribute(Attribute::OnlyHiddenMemory);
        stop.add_attribute(Attribute::NoUnwind);
    }
}

fn releases(instruction: Value<'_>) -> bool {
    instruction.is(Opcode::Fence) && instruction.ordering() != Some(Ordering::Acquire)
}
