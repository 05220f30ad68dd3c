//! Keeps both back ends from dropping a choice between a constant NaN and a square root.
//!
//! They take `if x < 0.0 { NAN } else { x.sqrt() }` for `x.sqrt()`, whose NaN may have another sign and payload than the
//! constant. The optimiser writes a test of the root for NaN in the same way. A choice between the bits stays:
//!
//! ```text
//! %y = select %less, float NaN, float %root    →    %y = bitcast (select %less, i32 0x7fc00000, i32 (bitcast %root))
//! ```
//!
//! A NaN beside any other value is left alone.

use super::select_zero::select_bits;
use crate::llvm::{Module, Opcode};

pub(crate) fn apply(module: &Module<'_>) {
    for select in module.instructions() {
        if !select.is(Opcode::Select) {
            continue;
        }
        let arms = &select.operands()[1..];
        if arms.iter().any(|arm| arm.holds_float(f64::is_nan))
            && arms.iter().any(|arm| arm.calls_intrinsic(&["llvm.sqrt."]))
        {
            select_bits(select);
        }
    }
}
