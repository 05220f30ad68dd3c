//! Keeps LLVM's AMD back end from deleting the instruction that sets SCC for a uniform select.
//!
//! Floats and 64-bit integers are compared by the vector unit, even where all lanes agree. So is any value
//! that is in a vector register, such as a loaded byte. A select and a branch on one such comparison then share an
//! `s_and`, which is later deleted because the branch does not need it. So the branch gets a condition of its own:
//!
//! ```text
//! %below = fcmp olt float %x, %y             %below = fcmp olt float %x, %y
//! %v = select i1 %below, i32 %a, ..     →    %v = select i1 %below, i32 %a, ..
//! br i1 %below, ..                           br i1 copy(%below), ..
//! ```
//!
//! It needs the control flow as it will stay. A comparison that only branches use is left alone, and so is one of
//! words that the scalar unit surely makes, or that surely differ between lanes. Turning off machine CSE would also do, but
//! then LLVM 22 writes `s_mov_b64` with constants that it cannot encode.

use std::collections::HashSet;

use crate::llvm::{Builder, Module, Opcode, Predicate, Value};

pub(crate) fn apply(module: &Module<'_>) {
    for instruction in module.instructions() {
        let Some(branch) = instruction.as_branch() else {
            continue;
        };
        let condition = branch.condition();
        if may_need_the_vector_unit(condition) && may_be_shared(condition) {
            branch.set_condition(Builder::before(instruction).opaque_copy(condition));
        }
    }
}

fn may_need_the_vector_unit(condition: Value<'_>) -> bool {
    match condition.opcode() {
        Some(Opcode::FCmp) => true,
        Some(Opcode::ICmp) => {
            let predicate = condition.predicate().expect("a comparison");
            let has_no_scalar_form = condition.operand(0).integer_bits() != Some(32)
                && ![Predicate::Eq, Predicate::Ne].contains(&predicate);
            has_no_scalar_form
                || (may_be_in_a_vector_register(condition) && !is_surely_divergent(condition))
        }
        // These are masks that the scalar unit has made, so the branch keeps its `s_and`.
        None | Some(Opcode::And | Opcode::Or | Opcode::Phi) => false,
        // Others become comparisons, as a `trunc` or a test of a float's class does.
        Some(_) => !is_surely_divergent(condition),
    }
}

/// Whether it is computed from anything but constants, the kernel's arguments and the workgroup's index, by scalar operations.
fn may_be_in_a_vector_register(value: Value<'_>) -> bool {
    use Opcode::*;
    let mut seen = HashSet::from([value]);
    let mut pending = vec![value];
    while let Some(value) = pending.pop() {
        let sources = match value.opcode() {
            None if value.is_constant() => continue,
            Some(Load) if is_scalar_load(value) => continue,
            Some(Call) if value.calls_intrinsic(&["llvm.amdgcn.workgroup.id."]) => continue,
            // On gfx8, the upper half of a product needs the vector unit.
            Some(Mul) if value.integer_bits() <= Some(32) => value.operands(),
            Some(Add | Sub | And | Or | Xor | Shl | LShr | AShr) => value.operands(),
            Some(ZExt | SExt | Trunc | Freeze | ICmp | Select | Phi) => value.operands(),
            _ => return true,
        };
        pending.extend(sources.into_iter().filter(|source| seen.insert(*source)));
    }
    false
}

/// Whether the back end must take it to differ between lanes. A branch on it then changes EXEC, and has no `s_and` to lose.
///
/// The search stops at a right shift or a mask, which can make a work-item's index uniform.
fn is_surely_divergent(value: Value<'_>) -> bool {
    use Opcode::*;
    const PASS_IT_ON: [Opcode; 13] = [
        Add,
        Sub,
        Mul,
        Or,
        Shl,
        ZExt,
        SExt,
        Freeze,
        ICmp,
        Select,
        Phi,
        GetElementPtr,
        Load,
    ];
    let mut seen = HashSet::from([value]);
    let mut pending = vec![value];
    while let Some(value) = pending.pop() {
        if value.calls_intrinsic(&["llvm.amdgcn.workitem.id.x"]) {
            return true;
        }
        if value.is_any_of(&PASS_IT_ON) {
            let sources = value.operands().into_iter();
            pending.extend(sources.filter(|source| seen.insert(*source)));
        }
    }
    false
}

/// Whether it loads whole words of the kernel's arguments.
fn is_scalar_load(load: Value<'_>) -> bool {
    load.operand(0).ty().address_space() == Some(4) && load.alignment() >= 4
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
