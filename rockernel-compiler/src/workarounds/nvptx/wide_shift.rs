//! NVPTX makes a signed multiplication of a shift into the sign bit, if that is marked as not wrapping and is then
//! extended. The result has the wrong sign. This takes the mark away:
//!
//! ```text
//! %y = shl nsw i32 %x, 31        →    %y = shl i32 %x, 31
//! ```

use crate::llvm::{Module, Opcode};

pub(crate) fn apply(module: &Module<'_>) {
    let instructions = module.instructions().into_iter();
    for shift in instructions.filter(|each| each.is(Opcode::Shl)) {
        let top_bit = shift.element().bits().map(|bits| u64::from(bits) - 1);
        if shift.operand(1).integer() == top_bit {
            shift.clear_nsw();
        }
    }
}
