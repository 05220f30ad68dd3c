//! The memory that variables take on the stack and in LDS.

use llvm_sys::core::*;
use llvm_sys::target::{LLVMABISizeOfType, LLVMGetModuleDataLayout};

use super::{Unit, Value};

/// A variable that is kept in memory.
pub(crate) struct Slot {
    pub bytes: u64,
    pub align: u64,
}

/// The address space of LDS on AMD, and of shared memory on NVIDIA.
pub(crate) const LDS: u16 = 3;

impl<'ctx> Unit<'ctx> {
    pub(crate) fn lds_variable(&self, global: Value<'ctx>) -> Option<Slot> {
        // SAFETY: a variable of this module, which is a pointer.
        unsafe {
            let is_lds = global.is_variable()
                && LLVMGetPointerAddressSpace(LLVMTypeOf(global.raw())) == u32::from(LDS);
            let layout = LLVMGetModuleDataLayout(self.module.as_mut_ptr());
            is_lds.then(|| Slot {
                bytes: LLVMABISizeOfType(layout, LLVMGlobalGetValueType(global.raw())),
                align: LLVMGetAlignment(global.raw()).max(1).into(),
            })
        }
    }

    pub(crate) fn stack_slots(&self, function: Value<'ctx>) -> Vec<Slot> {
        let slot = |slot: Value<'ctx>| {
            // Rust has no slots whose number of elements is known only at run time.
            let count = slot.operands()[0].integer().unwrap_or(1);
            // SAFETY: an `alloca` of this module.
            unsafe {
                let layout = LLVMGetModuleDataLayout(self.module.as_mut_ptr());
                Slot {
                    bytes: count * LLVMABISizeOfType(layout, LLVMGetAllocatedType(slot.raw())),
                    align: LLVMGetAlignment(slot.raw()).into(),
                }
            }
        };
        let instructions = function.instructions().into_iter();
        instructions
            .filter(|each| each.is_stack_slot())
            .map(slot)
            .collect()
    }
}
