//! Keeps LLVM's AMD back end from taking "neither less nor greater" for "equal".
//!
//! Where a select gives the constant that `x` was compared with, the back end gives `x` instead, to save a literal. For
//! these two comparisons `x` may be NaN there. So the compared constant is hidden:
//!
//! ```text
//! %c = fcmp one float %x, 10.0                  %c = fcmp one float %x, copy(10.0)
//! %r = select i1 %c, float %y, float 10.0  →    %r = select i1 %c, float %y, float 10.0
//! ```

use llvm_sys::LLVMOpcode::LLVMFCmp;
use llvm_sys::LLVMRealPredicate::{LLVMRealONE, LLVMRealUEQ};
use llvm_sys::core::LLVMGetFCmpPredicate;

use crate::ir::{Unit, Value};

pub(super) fn apply(unit: &Unit<'_>) {
    let instructions = unit.functions().into_iter().flat_map(Value::instructions);
    for comparison in instructions.filter(|each| each.opcode() == Some(LLVMFCmp)) {
        // SAFETY: a comparison of floats.
        let predicate = unsafe { LLVMGetFCmpPredicate(comparison.raw()) };
        let other = comparison.operands()[1];
        // The back end leaves zeros and infinities alone, so `is_finite` stays cheap.
        let is_exempt = match other.float() {
            Some(constant) => constant == 0.0 || constant.is_infinite(),
            None => !other.is_constant() && other.vector_len().is_none(),
        };
        if matches!(predicate, LLVMRealONE | LLVMRealUEQ) && !is_exempt {
            comparison.hide_operand(unit, 1);
        }
    }
}
