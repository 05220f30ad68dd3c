//! Keeps a load that follows an acquire out of the scalar cache.
//!
//! A uniform load is made scalar if nothing in the kernel can have written its memory. LLVM forgets that an acquire
//! brings in what other workgroups wrote, and no fence clears the scalar cache. So each acquire that reaches beyond the
//! workgroup is followed by something that may write any memory:
//!
//! ```text
//! fence syncscope("agent") acquire         fence syncscope("agent") acquire
//! %v = load i32, ptr @DATA            →    call void asm sideeffect "", "~{memory}"()
//!                                          %v = load i32, ptr @DATA
//! ```
//!
//! The emulator has no caches, so only the machine code shows this fault.

use llvm_sys::LLVMAtomicOrdering::{LLVMAtomicOrderingMonotonic, LLVMAtomicOrderingRelease};
use rockernel_code_object::Extent;

use crate::ir::atomics::{ordering, scope};
use crate::ir::{Builder, Unit, Value};

pub(super) fn apply(unit: &Unit<'_>) {
    for instruction in unit.functions().into_iter().flat_map(Value::instructions) {
        let acquires = !matches!(
            ordering(instruction),
            None | Some(LLVMAtomicOrderingMonotonic | LLVMAtomicOrderingRelease)
        );
        if acquires && scope(unit, instruction) == Extent::Device {
            Builder::after(unit, instruction)
                .assembly("")
                .add_attribute("nounwind");
        }
    }
}
