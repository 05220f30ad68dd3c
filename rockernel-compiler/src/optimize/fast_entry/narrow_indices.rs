//! Does in 32 bits the `usize` arithmetic that fits. A GPU takes two to four instructions for 64.
//!
//! ```text
//! %next = add i64 %k, 64     =>     %k.low = trunc i64 %k to i32
//!                                   %next.low = add nuw i32 %k.low, 64
//!                                   %next = zext i32 %next.low to i64
//! ```
//!
//! LLVM then removes the casts between one such instruction and the next. What fits is judged by the conditions that
//! the candidate has already, and none is added. Signed comparisons stay as they are.

use std::collections::HashMap;

use rockernel_code_object::{Interval, Operation};

use super::Candidate;
use crate::analysis::cfg::Cfg;
use crate::analysis::expr::{Expr, is_signed};
use crate::analysis::ranges::Ranges;
use crate::analysis::ranges::facts::FactSet;
use crate::error::Result;
use crate::llvm::{Builder, Module, Opcode, Phi, Predicate, Value};

/// `instsimplify` must remove each `trunc` of a `zext` before `instcombine` takes one for a reason to widen again.
const CLEAN_UP: &str = "instsimplify,instcombine<no-verify-fixpoint>,simplifycfg,loop-mssa(licm)";

/// An instruction that gives the same result on the low halves of its operands.
struct Narrowable<'ctx> {
    instruction: Value<'ctx>,
    /// Whether it can be marked `nuw` in 32 bits.
    never_wraps: bool,
}

/// Narrows each candidate's arithmetic.
pub(crate) fn narrow_indices(module: &Module<'_>, candidates: &mut [Candidate]) -> Result<()> {
    for candidate in candidates {
        let function = candidate.function(module)?;
        module.run_on(function, "simplifycfg,adce,loop-simplify")?;
        let cfg = Cfg::of(function);
        let mut ranges = candidate.ranges(&cfg);
        let mut found = Vec::new();
        for instruction in function.instructions() {
            found.extend(as_narrowable(&mut ranges, instruction));
        }
        if !candidate.terms.has_overflowed() {
            found.into_iter().for_each(narrow);
        }
        module.run_on(function, CLEAN_UP)?;
    }
    Ok(())
}

fn as_narrowable<'ctx>(
    ranges: &mut Ranges<'_, 'ctx>,
    instruction: Value<'ctx>,
) -> Option<Narrowable<'ctx>> {
    let block = ranges.cfg.block_of(instruction)?;
    let facts = ranges.facts_in(block);
    let never_wraps = match instruction.expr() {
        Expr::Compare(predicate, a, b) if !is_signed(predicate) => {
            small_bounds(ranges, a, facts)?;
            small_bounds(ranges, b, facts)?;
            false
        }
        Expr::Phi | Expr::Select(..) => {
            small_bounds(ranges, instruction, facts)?;
            false
        }
        Expr::Binary(operation, a, b) => {
            small_bounds(ranges, instruction, facts)?;
            let a = small_bounds(ranges, a, facts);
            let b = small_bounds(ranges, b, facts);
            if !needs_only_low_halves(operation, a, b) {
                return None;
            }
            a.zip(b).is_some_and(|(a, b)| never_wraps(operation, a, b))
        }
        _ => return None,
    };
    Some(Narrowable {
        instruction,
        never_wraps,
    })
}

/// The bounds of an `i64`, if they fit in 32 bits.
fn small_bounds<'ctx>(
    ranges: &mut Ranges<'_, 'ctx>,
    value: Value<'ctx>,
    facts: FactSet,
) -> Option<Interval> {
    if value.bits() != Some(64) {
        return None;
    }
    let range = ranges.ask(value, facts);
    let bounds = ranges.terms.bounds(range);
    is_small(bounds).then_some(bounds)
}

fn is_small(bounds: Interval) -> bool {
    bounds.high <= u32::MAX.into()
}

/// Whether the low half of a result follows from those of the operands, each given by its bounds if they are small.
fn needs_only_low_halves(operation: Operation, a: Option<Interval>, b: Option<Interval>) -> bool {
    let is_short_shift = b.is_some_and(|b| b.high < 32);
    match operation {
        Operation::ShiftLeft => is_short_shift,
        Operation::ShiftRight => is_short_shift && a.is_some(),
        Operation::Divide | Operation::Remainder | Operation::Min | Operation::Max => {
            a.is_some() && b.is_some()
        }
        _ => true,
    }
}

/// Whether an operation is one that could wrap at 32 bits, and on these operands does not.
fn never_wraps(operation: Operation, a: Interval, b: Interval) -> bool {
    let can_wrap = matches!(
        operation,
        Operation::Add | Operation::Subtract | Operation::Multiply | Operation::ShiftLeft
    );
    can_wrap && is_small(operation.apply(64, a, b))
}

/// Replaces an instruction by one that truncates its operands and extends its result.
fn narrow(
    Narrowable {
        instruction,
        never_wraps,
    }: Narrowable<'_>,
) {
    let builder = Builder::before(instruction);
    // The operands are read anew, since those that were narrowed first have been replaced.
    let narrowed = match instruction.expr() {
        Expr::Phi => narrow_phi(&builder, instruction.as_phi().expect("it is a phi")),
        Expr::Compare(predicate, a, b) => {
            builder.compare(predicate, low_half(&builder, a), low_half(&builder, b))
        }
        Expr::Select(condition, a, b) => {
            builder.select(condition, low_half(&builder, a), low_half(&builder, b))
        }
        Expr::Binary(operation, a, b) => {
            let a = low_half(&builder, a);
            let b = low_half(&builder, b);
            match operation {
                Operation::Min => builder.select(builder.compare(Predicate::Ult, a, b), a, b),
                Operation::Max => builder.select(builder.compare(Predicate::Ugt, a, b), a, b),
                // This may be an `or disjoint`, which was judged as a sum.
                Operation::Add => builder.binary(Opcode::Add, a, b),
                _ => builder.binary(instruction.opcode().expect("it is an instruction"), a, b),
            }
        }
        _ => unreachable!("nothing else is narrowable"),
    };
    if never_wraps {
        narrowed.set_nuw();
    }
    instruction.replace_with(match instruction.bits() {
        Some(64) => builder.resize(narrowed, 64, false),
        _ => narrowed,
    });
}

/// Writes a phi of the low halves, and leaves the builder after the block's phis.
fn narrow_phi<'ctx>(builder: &Builder<'ctx>, wide: Phi<'ctx>) -> Value<'ctx> {
    let narrowed = builder.empty_phi(builder.context.integer_type(32));
    // A block with two edges to the phi must give one value on both.
    let mut given = HashMap::new();
    for (value, from) in wide.incoming() {
        builder.move_before(from.terminator());
        let low = given
            .entry(from)
            .or_insert_with(|| low_half(builder, value));
        narrowed.add_incoming(*low, from);
    }
    builder.move_before(wide.value().block().first_after_phis());
    narrowed.value()
}

fn low_half<'ctx>(builder: &Builder<'ctx>, value: Value<'ctx>) -> Value<'ctx> {
    builder.resize(value, 32, false)
}
