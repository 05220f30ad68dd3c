//! Keeps both back ends from making a minimum or maximum of a choice between a float and a constant.
//!
//! `if x < 0.0 { x } else { 0.0 }` is `0.0` for `-0.0`, but the hardware's minimum of the two is `-0.0`. With any other
//! bound, LLVM 23 gives the minimum the flag `nsz`, and then drops a `+ 0.0` from `x`. Instruction selection does not
//! recognise a choice between the bits:
//!
//! ```text
//! %less = fcmp olt float %x, 0.0                  %less = fcmp olt float %x, 0.0
//! %y = select %less, float %x, float 0.0     →    %y = bitcast (select %less, i32 (bitcast %x), i32 0)
//! ```
//!
//! `if x > 0.0 { x } else { 0.0 }` is left alone, since the maximum is right for it.

use crate::llvm::{Builder, FloatPredicate, Module, Opcode, Value};

/// These only move bits about, and the back end sees through them. A cover on one element of a vector leaves some.
const MOVES: [Opcode; 5] = [
    Opcode::InsertElement,
    Opcode::ExtractElement,
    Opcode::ShuffleVector,
    Opcode::BitCast,
    Opcode::Freeze,
];

pub(crate) fn apply(module: &Module<'_>) {
    for select in module.instructions() {
        if select.is(Opcode::Select) && may_give_the_other_zero(select) {
            select_bits(select);
        }
    }
}

fn may_give_the_other_zero(select: Value<'_>) -> bool {
    let operands = select.operands();
    let condition = operands[0];
    let arms = &operands[1..];
    if !condition.is(Opcode::FCmp) || select.ignores_the_sign_of_zero() {
        return false;
    }
    let compared = condition.operands();
    let is_greater = condition.float_predicate() == Some(FloatPredicate::Ogt);
    let is_positive_part = is_greater
        && arms == compared
        && arms[1].is_constant()
        && !arms[1].holds_float(|bound| bound.to_bits() != 0);
    let compares_with_bound = compared.iter().any(|each| each.is_constant());
    let chooses_bound = arms.iter().any(|arm| arm.is_constant());
    let may_choose_compared = arms
        .iter()
        .any(|arm| compared.iter().any(|each| may_be_merged(*arm, *each)));
    compares_with_bound && chooses_bound && may_choose_compared && !is_positive_part
}

/// Whether the back end may find that two variables are one. Behind a cover, the optimiser leaves a computation twice.
fn may_be_merged<'ctx>(one: Value<'ctx>, other: Value<'ctx>) -> bool {
    let is_alike = one.opcode().is_some() && one.opcode() == other.opcode();
    let may_be_a_copy =
        one.ty() == other.ty() && [one, other].iter().any(|each| each.is_any_of(&MOVES));
    !one.is_constant() && !other.is_constant() && (one == other || is_alike || may_be_a_copy)
}

/// Replaces a select of floats with one of their bits.
pub(crate) fn select_bits<'ctx>(select: Value<'ctx>) {
    let builder = Builder::before(select);
    let operands = select.operands();
    let then = builder.bits_of(operands[1]);
    let otherwise = builder.bits_of(operands[2]);
    let bits = builder.select(operands[0], then, otherwise);
    select.replace_with(builder.with_bits(select, bits));
}
