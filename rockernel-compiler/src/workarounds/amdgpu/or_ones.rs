//! Keeps LLVM's AMD back end from folding `x | !0` to `x`.
//!
//! It does so where it finds the constant only after instruction selection. That happens when it splits a wide value or
//! a vector into words, and one of them is all ones. So each operand that could hold such a word is hidden:
//!
//! ```text
//! %m = select i1 %c, i64 -2, i64 -16        %m = select i1 %c, i64 -2, i64 -16
//! %y = or i64 %x, %m                   →    %y = or i64 copy(%x), copy(%m)
//! ```
//!
//! An `or` of flags or of one word is never split. But an operand from another block may turn out to be constant only
//! there, since the back end knows more of its own intrinsics than the optimiser does. Such operands are hidden too.

use std::collections::HashSet;

use crate::llvm::{Element, Module, Opcode, Value, address_space};

/// How many operations deep an operand is examined. Anything deeper is hidden.
const DEPTH: u32 = 4;

pub(crate) fn apply(module: &Module<'_>) {
    hide_in_wide_ors(module);
    hide_from_other_blocks(module);
}

fn hide_from_other_blocks(module: &Module<'_>) {
    for value in module.instructions() {
        let is_flag = value.integer_bits() == Some(1);
        // The back end may make an `or` of any logic on flags.
        let is_logic = |user: &Value<'_>| match is_flag {
            true => user.integer_bits() == Some(1) && !user.is(Opcode::Phi),
            false => user.is(Opcode::Or),
        };
        let mut users = value.users();
        users.retain(|user| is_logic(user) && user.block() != value.block());
        if !users.is_empty()
            && matches!(value.integer_bits(), Some(..=32))
            && follows_an_intrinsic(value)
        {
            value.hide_from(&users);
        }
    }
}

/// Whether a value is computed from one of AMD's intrinsics. Of a position the optimiser knows as much as the back end.
fn follows_an_intrinsic(value: Value<'_>) -> bool {
    let mut pending = vec![value];
    let mut seen = HashSet::from([value]);
    while let Some(value) = pending.pop() {
        if value.calls_intrinsic(&["llvm.amdgcn."]) {
            if !value.calls_intrinsic(&["llvm.amdgcn.workitem.id.", "llvm.amdgcn.workgroup.id."]) {
                return true;
            }
        } else if value.is_instruction() && !value.is(Opcode::Load) {
            pending.extend(
                value
                    .arguments()
                    .into_iter()
                    .filter(|&operand| seen.insert(operand)),
            );
        }
    }
    false
}

fn hide_in_wide_ors(module: &Module<'_>) {
    let instructions = module.instructions().into_iter();
    for or in instructions.filter(|each| is_a_wide_or(*each)) {
        let operands = or.operands();
        // With such a constant it is one operation on the lower word, in which two constants are folded rightly.
        if operands[1]
            .signed_integer()
            .is_some_and(|bits| bits >> 32 == 0)
        {
            continue;
        }
        for (index, operand) in operands.into_iter().enumerate() {
            // A scalar constant is split, rightly, before instruction selection.
            let is_scalar_constant = operand.integer_bits().is_some() && operand.is_integer();
            if !is_scalar_constant && may_hold_a_word_of_ones(operand, DEPTH) {
                or.hide_operand(index);
            }
        }
    }
}

/// Whether it is an `or` that the back end splits into words. A vector of flags is a set of lane masks instead.
fn is_a_wide_or(instruction: Value<'_>) -> bool {
    let least_bits = if instruction.vector_len().is_some() {
        2
    } else {
        33
    };
    instruction.is(Opcode::Or) && instruction.element().bits() >= Some(least_bits)
}

/// Whether the back end may know that all bits of one of its words are set.
fn may_hold_a_word_of_ones(value: Value<'_>, depth: u32) -> bool {
    match value.opcode() {
        // The optimiser would have folded a known operand of up to a word.
        Some(Opcode::ZExt) => {
            value.operand(0).element().bits() > Some(32) && operand_may(value, 0, depth)
        }
        // The back end forwards the constants that were stored on the stack.
        Some(Opcode::Load) => matches!(
            value.operand(0).element(),
            Element::Pointer(address_space::STACK)
        ),
        Some(Opcode::Shl | Opcode::LShr | Opcode::Freeze) => operand_may(value, 0, depth),
        Some(Opcode::And) => operand_may(value, 0, depth) && operand_may(value, 1, depth),
        _ => true,
    }
}

/// The same of one operand, while the depth lasts.
fn operand_may(value: Value<'_>, index: usize, depth: u32) -> bool {
    depth == 0 || may_hold_a_word_of_ones(value.operand(index), depth - 1)
}
