//! Keeps LLVM's AMD back end from taking `0.0 - x` for `-x`. They differ where `x` is `0.0`.
//!
//! It does so when it folds the difference into the instruction that uses it. It also makes such a difference of
//! `-x + 0.0`, `x * -2.0 + 0.0` and `x.mul_add(-1.0, 0.0)`. So every sum with `+0.0` is hidden from its users:
//!
//! ```text
//! %d = fsub float 0.0, %x            %d = fsub float 0.0, %x
//! %q = fdiv float %y, %d        →    %q = fdiv float %y, copy(%d)
//! ```
//!
//! A sum for which the sign of zero does not matter is left alone.

use crate::llvm::{Element, Module, Opcode, Value};

pub(crate) fn apply(module: &Module<'_>) {
    for sum in module.instructions() {
        let terms = match sum.opcode() {
            Some(Opcode::FAdd | Opcode::FSub) => 0..2,
            Some(Opcode::Call) if sum.calls_intrinsic(&["llvm.fma.", "llvm.fmuladd."]) => 2..3,
            _ => continue,
        };
        let operands = sum.operands();
        let zeros = Vec::from_iter(terms.filter(|&index| may_become_zero(operands[index], DEPTH)));
        if zeros.is_empty() || sum.ignores_the_sign_of_zero() {
            continue;
        }
        if sum.element() == Element::BFloat {
            // The back end computes it in `f32`, and its own conversion is then the user. So the zero is hidden.
            zeros.into_iter().for_each(|index| sum.hide_operand(index));
        } else {
            sum.hide_from(&sum.users());
        }
    }
}

/// How many operations deep a zero is looked for. Anything deeper is taken to hold one.
const DEPTH: u32 = 16;

/// Whether the back end may find a constant zero in it: by taking a vector apart, or by resolving a select.
fn may_become_zero(value: Value<'_>, depth: u32) -> bool {
    let parts = match value.opcode() {
        Some(Opcode::InsertElement | Opcode::ShuffleVector) => 0..2,
        Some(Opcode::ExtractElement | Opcode::Freeze) => 0..1,
        Some(Opcode::Select) => 1..3,
        Some(_) => return may_become_constant(value, DEPTH),
        None => return value.holds_float(|float| float.to_bits() == 0),
    };
    let operands = value.operands();
    // Two operands of each would take exponential time, so the budget is shared between them.
    let depth_of_part = match value.opcode() {
        Some(Opcode::ShuffleVector | Opcode::Select) => depth / 2,
        _ => depth.saturating_sub(1),
    };
    depth == 0
        || operands[parts]
            .iter()
            .any(|part| may_become_zero(*part, depth_of_part))
}

/// Whether an element may be computed from constants alone. The optimiser makes such vectors of covered constants.
fn may_become_constant(value: Value<'_>, depth: u32) -> bool {
    use Opcode::{Call, ExtractElement, InsertElement, Load, Phi, ShuffleVector};
    let Some(opcode) = value.opcode() else {
        let mut elements = value.constant_elements().into_iter();
        return elements.any(|each| each.is_integer() || each.float().is_some());
    };
    let sources = match opcode {
        ExtractElement => vec![value.operand(0)],
        InsertElement | ShuffleVector => value.operands()[..2].to_vec(),
        Call if value.vector_len().is_some() => value.arguments(),
        Call | Load | Phi => return false,
        _ => value.operands(),
    };
    if depth == 0 || sources.is_empty() {
        return false;
    }
    let depth_of_source = (depth - 1) / sources.len() as u32;
    let mut sources = sources.into_iter();
    match opcode {
        InsertElement | ShuffleVector => {
            sources.any(|each| may_become_constant(each, depth_of_source))
        }
        _ => sources.all(|each| may_become_constant(each, depth_of_source)),
    }
}
