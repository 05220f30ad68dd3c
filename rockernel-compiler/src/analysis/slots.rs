//! The memory that variables take on the stack and in LDS.

use crate::llvm::{Module, Value, address_space};

/// A variable that is kept in memory.
pub(crate) struct Slot {
    pub bytes: u64,
    pub align: u64,
}

impl<'ctx> Module<'ctx> {
    /// The memory of a global, if that is a variable in LDS.
    pub(crate) fn lds_variable(&self, global: Value<'ctx>) -> Option<Slot> {
        let is_lds =
            global.is_variable() && global.ty().address_space() == Some(address_space::LDS);
        is_lds.then(|| Slot {
            bytes: self.size_of(global.value_type()),
            align: global.alignment().max(1),
        })
    }

    /// The memory of each of a function's stack slots.
    pub(crate) fn stack_slots(&self, function: Value<'ctx>) -> Vec<Slot> {
        let mut slots = function.instructions();
        slots.retain(|instruction| instruction.is_stack_slot());
        Vec::from_iter(slots.into_iter().map(|slot| {
            // Rust has no slots whose number of elements is known only at run time.
            let count = slot.operand(0).integer().unwrap_or(1);
            Slot {
                bytes: count * self.size_of(slot.allocated_type()),
                align: slot.alignment(),
            }
        }))
    }
}
