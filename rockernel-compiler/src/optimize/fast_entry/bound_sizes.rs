//! Requires that the `usize` arguments which are sizes fit in 31 bits, so that what is computed from them does in 32.
//!
//! ```text
//! for k in 0..depth {                     ; requires depth < 2³¹ and width < 2³¹
//!     sum += a[(k + seed) % width];   =>  ; `seed` may be any number
//! }
//! ```
//!
//! A size is what limits a loop's counter, or divides or clamps a part of an index, or is both a part of an index and
//! compared with something. An argument that is only added to an index needs no bound, since it can be added in 32 bits
//! anyway, and may be a negative number.
//!
//! The pass also brings the loops into the form that the ranges need.

use std::collections::HashSet;

use rockernel_code_object::{Operation, Purpose};

use super::remove_checks::check_in;
use super::{Candidate, SIMPLIFY};
use crate::analysis::cfg::Cfg;
use crate::analysis::expr::{Expr, Relation};
use crate::analysis::ranges::Ranges;
use crate::analysis::ranges::facts::{Claim, FactSet};
use crate::analysis::ranges::launch::Leaf;
use crate::analysis::source::reason_at;
use crate::error::Result;
use crate::llvm::{Builder, Module, Opcode, Value};

const MOST: u64 = i32::MAX as u64;

/// A longer shift to the right takes the high bits of a hash, and not a part of a size.
pub(super) const LONGEST_SHIFT: u64 = 16;

/// Bounds each candidate's sizes.
pub(crate) fn bound_sizes(module: &Module<'_>, candidates: &mut [Candidate]) -> Result<()> {
    // In a rotated loop the test is a fact on the back edge, from which the counters get their ranges.
    let passes = format!("{SIMPLIFY},loop(loop-rotate),{SIMPLIFY},loop-simplify");
    for candidate in candidates {
        let function = candidate.function(module)?;
        module.run_on(function, &passes)?;
        let cfg = Cfg::of(function);
        let mut ranges = candidate.ranges(&cfg);
        let mut seen = HashSet::new();
        for (size, user) in sizes(&ranges, function) {
            if let Some(block) = cfg.block_of(user) {
                let facts = ranges.facts_in(block);
                bound(&mut ranges, size, user, facts, &mut seen);
            }
        }

        let mut sums = function.instructions();
        sums.retain(|&sum| never_saturates(&mut ranges, sum));
        for sum in sums {
            let plain = Builder::before(sum).add(sum.operand(0), sum.operand(1));
            plain.set_nuw();
            sum.replace_with(plain);
        }
    }
    Ok(())
}

/// The values that should be small, each with the instruction that makes it a size.
fn sizes<'ctx>(
    ranges: &Ranges<'_, 'ctx>,
    function: Value<'ctx>,
) -> Vec<(Value<'ctx>, Value<'ctx>)> {
    let parts = parts_of_indices(ranges, function);
    let mut sizes = Vec::new();
    for instruction in function.instructions() {
        let is_part = parts.contains(&instruction);
        match instruction.expr() {
            Expr::Binary(Operation::Remainder, _, divisor) if is_part => {
                sizes.push((divisor, instruction))
            }
            Expr::Binary(
                Operation::Divide | Operation::ShiftRight | Operation::Min | Operation::Max,
                ..,
            )
            | Expr::SaturatingSubtract(..)
                if is_part =>
            {
                sizes.push((instruction, instruction));
            }
            Expr::Compare(..) => {
                let Some(Relation {
                    left,
                    right,
                    signed: false,
                    ..
                }) = Relation::of(instruction, true)
                else {
                    continue;
                };
                for (side, other) in [(left, right), (right, left)] {
                    if counts(other) || (parts.contains(&other) && has_argument_in(side, &parts)) {
                        sizes.extend([(side, instruction), (other, instruction)]);
                    }
                }
            }
            _ => {}
        }
    }
    sizes
}

/// The indices of all addresses and checks, and the values that grow with them.
pub(super) fn parts_of_indices<'ctx>(
    ranges: &Ranges<'_, 'ctx>,
    function: Value<'ctx>,
) -> HashSet<Value<'ctx>> {
    let mut pending = Vec::new();
    for address in function.instructions() {
        if address.is(Opcode::GetElementPtr) {
            pending.extend(&address.operands()[1..]);
        }
    }
    let checks = (0..ranges.cfg.blocks.len()).filter_map(|block| check_in(ranges, block));
    for Claim { condition, truth } in checks.flat_map(Claim::conjuncts) {
        let relation = Relation::of(condition, truth).filter(|relation| relation.is_below());
        pending.extend(relation.map(|relation| relation.left));
    }

    let mut parts = HashSet::new();
    while let Some(part) = pending.pop() {
        if parts.insert(part) {
            pending.extend(growing_operands(part));
        }
    }
    parts
}

/// The operands that are small if a value is, barring differences of large numbers.
fn growing_operands(value: Value<'_>) -> Vec<Value<'_>> {
    match value.expr() {
        Expr::Binary(Operation::Remainder, _, divisor) => vec![divisor],
        Expr::Binary(Operation::ShiftLeft, inner, _) => vec![inner],
        Expr::Binary(Operation::ShiftRight, inner, by)
            if by.integer().is_some_and(|by| by <= LONGEST_SHIFT) =>
        {
            vec![inner]
        }
        // A mask of the high bits rounds down.
        Expr::Binary(Operation::And, inner, mask)
            if mask.signed_integer().is_some_and(|mask| mask < 0) =>
        {
            vec![inner]
        }
        Expr::Binary(
            Operation::ShiftRight | Operation::And | Operation::Or | Operation::Xor,
            ..,
        ) => Vec::new(),
        Expr::Binary(_, a, b)
        | Expr::SaturatingAdd(a, b)
        | Expr::SaturatingSubtract(a, b)
        | Expr::Select(_, a, b) => vec![a, b],
        Expr::Phi => value.operands(),
        _ => Vec::new(),
    }
}

/// Whether a value is an argument among `parts`, give or take a constant.
fn has_argument_in<'ctx>(value: Value<'ctx>, parts: &HashSet<Value<'ctx>>) -> bool {
    match value.expr() {
        Expr::Binary(Operation::Add, inner, offset) if offset.is_integer() => {
            has_argument_in(inner, parts)
        }
        _ => parts.contains(&value) && Leaf::of(value).is_some(),
    }
}

/// Whether a value is a loop's counter, before or after its step. The step may be a shift.
fn counts(value: Value<'_>) -> bool {
    let phi = stepped(value).unwrap_or(value);
    phi.is(Opcode::Phi)
        && phi
            .operands()
            .into_iter()
            .any(|next| stepped(next) == Some(phi))
}

/// The phi that a value is one step from.
fn stepped(value: Value<'_>) -> Option<Value<'_>> {
    let operands = match value.expr() {
        Expr::Binary(Operation::Add, a, b) | Expr::SaturatingAdd(a, b) => [a, b],
        Expr::Binary(Operation::ShiftLeft | Operation::ShiftRight, a, by) if by.is_integer() => {
            [a, a]
        }
        _ => return None,
    };
    // A loop that shifts a word's bits out has no size.
    let is_bits = |phi: &Value<'_>| {
        value.is(Opcode::LShr)
            && phi
                .operands()
                .into_iter()
                .any(|first| Leaf::of(first).is_some())
    };
    operands
        .into_iter()
        .find(|operand| operand.is(Opcode::Phi) && !is_bits(operand))
}

/// Bounds what a value is made of, and then the value itself if the host can compute it. `user` makes it a size.
fn bound<'ctx>(
    ranges: &mut Ranges<'_, 'ctx>,
    value: Value<'ctx>,
    user: Value<'ctx>,
    facts: FactSet,
    seen: &mut HashSet<Value<'ctx>>,
) {
    if value.bits() != Some(64)
        || !seen.insert(value)
        || ranges.bounds(value, facts).is_at_most(MOST)
    {
        return;
    }
    for operand in growing_operands(value) {
        // An argument that is added to a position may be an offset of either sign.
        let may_be_negative = value.is(Opcode::Add)
            && !value.is_sum()
            && Leaf::of(operand).is_some()
            && !counts(value)
            && !ranges.ask(value, facts).shape.is_launch_constant();
        if !may_be_negative {
            bound(ranges, operand, user, facts, seen);
        }
    }
    let range = ranges.ask(value, facts);
    if range.shape.is_launch_constant()
        && !has_difference(value)
        && !ranges.terms.bounds(range.term).is_at_most(MOST)
    {
        ranges
            .terms
            .require_at_most(range.term, MOST, reason_at(Purpose::Size, user));
        ranges.forget();
    }
}

/// Whether a value that the host can compute may be negative by design. A size less a constant is not.
fn has_difference(value: Value<'_>) -> bool {
    let mut pending = vec![value];
    let mut seen = HashSet::new();
    while let Some(part) = pending.pop() {
        match part.expr() {
            Expr::Binary(Operation::Subtract | Operation::Xor | Operation::Or, ..)
            | Expr::SignExtend(_)
            | Expr::Signed(..) => return true,
            Expr::Phi => {}
            _ if seen.insert(part) => pending.extend(growing_operands(part)),
            _ => {}
        }
    }
    false
}

fn never_saturates<'ctx>(ranges: &mut Ranges<'_, 'ctx>, sum: Value<'ctx>) -> bool {
    let (Expr::SaturatingAdd(a, b), Some(block), Some(bits)) =
        (sum.expr(), ranges.cfg.block_of(sum), sum.bits())
    else {
        return false;
    };
    let facts = ranges.facts_in(block);
    [a, b].into_iter().all(|operand| {
        let range = ranges.ask(operand, facts);
        ranges.terms.is_never_negative(range.term, bits)
    })
}
