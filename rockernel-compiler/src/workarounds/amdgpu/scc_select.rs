//! Keeps LLVM's AMD back end from deleting the instruction that sets SCC for a uniform select.
//!
//! Floats and 64-bit integers are compared by the vector unit, even where all lanes agree. A select and a branch
//! on one such comparison then share an `s_and`, which is later deleted because the branch does not need it.
//!
//! This runs after optimisation, and gives the branch a condition of its own. Turning off machine CSE would
//! also do, but then LLVM 22.1 writes `s_mov_b64` with constants that it cannot encode.

use crate::llvm::{Builder, Module, Opcode, Predicate, Value};

pub(crate) fn apply(module: &Module<'_>) {
    for branch in module
        .instructions()
        .into_iter()
        .filter_map(Value::as_branch)
    {
        let condition = branch.condition();
        if needs_the_vector_unit(condition) && may_be_shared(condition) {
            branch.set_condition(Builder::before(branch.instruction()).opaque_copy(condition));
        }
    }
}

fn needs_the_vector_unit(condition: Value<'_>) -> bool {
    match condition.opcode() {
        Some(Opcode::FCmp) => true,
        Some(Opcode::ICmp) => {
            let predicate = condition.predicate().expect("a comparison");
            condition.operand(0).integer_bits() != Some(32)
                && ![Predicate::Eq, Predicate::Ne].contains(&predicate)
        }
        _ => false,
    }
}

/// The back end also makes comparisons of its own, as for the minimum of the same two values.
fn may_be_shared<'ctx>(comparison: Value<'ctx>) -> bool {
    let operands = comparison.operands();
    let compares_them = |other: Value<'ctx>| {
        let may_compare = matches!(other.opcode(), Some(Opcode::ICmp | Opcode::FCmp))
            || other.callee().is_some_and(Value::is_intrinsic);
        let own = other.operands();
        other != comparison && may_compare && operands.iter().all(|each| own.contains(each))
    };
    let mut users = comparison.users().into_iter();
    users.any(|user| user.opcode() != Some(Opcode::Br))
        || (operands.iter()).any(|operand| operand.users().into_iter().any(compares_them))
}
