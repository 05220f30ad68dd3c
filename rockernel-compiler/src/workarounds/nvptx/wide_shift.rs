//! NVPTX makes a signed multiplication of a shift into the sign bit, if that is marked as not wrapping and is then
//! extended. The result has the wrong sign. This takes the mark away:
//!
//! ```text
//! %y = shl nsw i32 %x, 31        →    %y = shl i32 %x, 31
//! ```
//!
//! A smaller shift multiplies by a positive number, and is left alone.

use crate::llvm::{Module, Opcode};

pub(crate) fn apply(module: &Module<'_>) {
    for shift in module.instructions() {
        if !shift.is(Opcode::Shl) {
            continue;
        }
        let top_bit = shift.element().bits().map(|bits| u64::from(bits) - 1);
        if shift.operand(1).integer() == top_bit {
            shift.clear_nsw();
        }
    }
}
