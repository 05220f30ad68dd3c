//! Keeps LLVM's AMD back end from dropping the sign of `-0.0` in a pair of 16-bit floats.
//!
//! It builds the pair `(0.0, x)` by clearing the lower half, and takes `-0.0` for `0.0`. LLVM 22 does the same in the
//! upper half. Both also build pairs of neighbouring stores, and read integers as floats for this. So any constant with
//! those bits is hidden:
//!
//! ```text
//! insertelement <half poison, half -0.0>, half %x, 0    →    insertelement copy(<half poison, half -0.0>), half %x, 0
//! ```

use crate::llvm::{Module, Opcode, Value};

pub(crate) fn apply(module: &Module<'_>) {
    for user in module.instructions() {
        let parts = match user.opcode() {
            Some(Opcode::InsertElement | Opcode::ShuffleVector) => 0..2,
            Some(Opcode::Store) => 0..1,
            _ => continue,
        };
        for index in parts {
            let part = user.operand(index);
            if part.element().bits() == Some(16)
                && part.constant_elements().into_iter().any(is_only_a_sign)
            {
                user.hide_operand(index);
            }
        }
    }
}

fn is_only_a_sign(constant: Value<'_>) -> bool {
    constant.integer() == Some(0x8000)
        || constant.float().map(f64::to_bits) == Some((-0.0_f64).to_bits())
}
