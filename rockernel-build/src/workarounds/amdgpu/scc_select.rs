//! Keeps LLVM's AMD back end from deleting the instruction that sets SCC for a uniform select.
//!
//! Floats and 64-bit integers are compared by the vector unit, even where all lanes agree. A select and a branch
//! on one such comparison then share an `s_and`, which is later deleted because the branch does not need it.
//!
//! This runs after optimisation, and gives the branch a condition of its own. Turning off machine CSE would
//! also do, but then LLVM 22.1 writes `s_mov_b64` with constants that it cannot encode.

use llvm_sys::LLVMIntPredicate::{LLVMIntEQ, LLVMIntNE};
use llvm_sys::LLVMOpcode::*;
use llvm_sys::core::*;

use crate::ir::{Builder, Unit, Value};

pub(super) fn apply(unit: &Unit<'_>) {
    let instructions = unit.functions().into_iter().flat_map(Value::instructions);
    for branch in instructions.filter(|each| each.opcode() == Some(LLVMBr)) {
        if let [condition, _, _] = branch.operands()[..]
            && needs_the_vector_unit(condition)
            && may_be_shared(condition)
        {
            let own = Builder::before(unit, branch).opaque_copy(unit, condition);
            branch.set_operand(0, own);
        }
    }
}

fn needs_the_vector_unit(condition: Value<'_>) -> bool {
    match condition.opcode() {
        Some(LLVMFCmp) => true,
        Some(LLVMICmp) => {
            // SAFETY: a comparison of integers.
            let predicate = unsafe { LLVMGetICmpPredicate(condition.raw()) };
            condition.operands()[0].integer_bits() != Some(32)
                && ![LLVMIntEQ, LLVMIntNE].contains(&predicate)
        }
        _ => false,
    }
}

/// The back end also makes comparisons of its own, as for the minimum of the same two values.
fn may_be_shared(comparison: Value<'_>) -> bool {
    let operands = comparison.operands();
    let compares_them = |other: Value<'_>| {
        let may_compare = matches!(other.opcode(), Some(LLVMICmp | LLVMFCmp))
            || other.callee().is_some_and(Value::is_intrinsic);
        let own = other.operands();
        other != comparison && may_compare && operands.iter().all(|each| own.contains(each))
    };
    let mut users = comparison.users().into_iter();
    users.any(|user| user.opcode() != Some(LLVMBr))
        || (operands.iter()).any(|operand| operand.users().into_iter().any(compares_them))
}
