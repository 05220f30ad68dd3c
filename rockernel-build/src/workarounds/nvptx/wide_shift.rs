//! NVPTX makes a signed multiplication of a shift into the sign bit, if that is marked as not wrapping and is then
//! extended. The result has the wrong sign. This takes the mark away:
//!
//! ```text
//! %y = shl nsw i32 %x, 31        →    %y = shl i32 %x, 31
//! ```

use llvm_sys::LLVMOpcode::LLVMShl;
use llvm_sys::core::LLVMSetNSW;

use crate::ir::{Unit, Value};

pub(super) fn apply(unit: &Unit<'_>) {
    let instructions = unit.functions().into_iter().flat_map(Value::instructions);
    for shift in instructions.filter(|each| each.opcode() == Some(LLVMShl)) {
        let top_bit = shift.element().bits().map(|bits| u64::from(bits) - 1);
        if shift.operands()[1].integer() == top_bit {
            // SAFETY: a left shift.
            unsafe { LLVMSetNSW(shift.raw(), 0) };
        }
    }
}
