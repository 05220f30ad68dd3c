//! Keeps LLVM's AMD back end from deleting the instruction that sets SCC for a uniform select.
//!
//! Floats and 64-bit integers are compared by the vector unit, even where all lanes agree. A select and a branch
//! on one such comparison then share an `s_and`, which is later deleted because the branch does not need it. So the
//! branch gets a condition of its own:
//!
//! ```text
//! %below = fcmp olt float %x, %y             %below = fcmp olt float %x, %y
//! %v = select i1 %below, i32 %a, ..     →    %v = select i1 %below, i32 %a, ..
//! br i1 %below, ..                           br i1 copy(%below), ..
//! ```
//!
//! It needs the control flow as it will stay. A comparison that only branches use is left alone, and so is one that the
//! scalar unit makes. Turning off machine CSE would also do, but then LLVM 22 writes `s_mov_b64` with constants that it
//! cannot encode.

use crate::llvm::{Builder, Module, Opcode, Predicate, Value};

pub(crate) fn apply(module: &Module<'_>) {
    for instruction in module.instructions() {
        let Some(branch) = instruction.as_branch() else {
            continue;
        };
        let condition = branch.condition();
        if needs_the_vector_unit(condition) && may_be_shared(condition) {
            branch.set_condition(Builder::before(instruction).opaque_copy(condition));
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

/// Whether anything but a branch may use the result of a comparison.
fn may_be_shared(comparison: Value<'_>) -> bool {
    if comparison
        .users()
        .iter()
        .any(|user| user.as_branch().is_none())
    {
        return true;
    }
    let operands = comparison.operands();
    let mut neighbours = operands.iter().flat_map(|operand| operand.users());
    neighbours.any(|other| other != comparison && may_compare(other, &operands))
}

/// Whether an instruction may compare these values. The back end makes comparisons of its own, as for a minimum.
fn may_compare<'ctx>(instruction: Value<'ctx>, values: &[Value<'ctx>]) -> bool {
    let is_candidate = instruction.is_any_of(&[Opcode::ICmp, Opcode::FCmp])
        || instruction.callee().is_some_and(Value::is_intrinsic);
    if !is_candidate {
        return false;
    }
    let operands = instruction.operands();
    values.iter().all(|value| operands.contains(value))
}
