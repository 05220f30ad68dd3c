//! Does in 32 bits the `usize` arithmetic that fits. A GPU takes two to four instructions for 64.

use rockernel_code_object::{Interval, Operation};

use crate::analysis::expr::Expr;
use crate::analysis::ranges::Ranges;
use crate::llvm::{Builder, Opcode, Phi, Predicate, Value};

/// An instruction that gives the same on the low halves of its operands.
struct Narrow<'ctx> {
    instruction: Value<'ctx>,
    /// Whether it does not wrap there.
    exact: bool,
}

pub(super) fn apply<'ctx>(kernel: Value<'ctx>, ranges: &mut Ranges<'_, 'ctx>) {
    let instructions = kernel.instructions().into_iter();
    let found: Vec<_> = instructions
        .filter_map(|each| judge(ranges, each))
        .collect();
    if !ranges.terms.overflowed {
        found.into_iter().for_each(rewrite);
    }
}

fn judge<'ctx>(ranges: &mut Ranges<'_, 'ctx>, instruction: Value<'ctx>) -> Option<Narrow<'ctx>> {
    let (shape, block) = (instruction.expr(), ranges.cfg.block_of(instruction)?);
    let context = ranges.in_block(block);
    let mut bounds = |value: Value<'ctx>| {
        let range = (value.bits() == Some(64)).then(|| ranges.ask(value, context))?;
        Some(ranges.terms.bounds(range)).filter(|bounds| bounds.high >> 32 == 0)
    };
    let mut exact = false;
    match shape {
        Expr::Compare(Predicate::Slt | Predicate::Sle | Predicate::Sgt | Predicate::Sge, ..) => {
            return None;
        }
        Expr::Compare(_, a, b) => drop((bounds(a)?, bounds(b)?)),
        Expr::Phi | Expr::Select(..) => drop(bounds(instruction)?),
        Expr::Binary(operation, a, b) => {
            use Operation::*;
            let (_, a, b) = (bounds(instruction)?, bounds(a), bounds(b));
            let is_shift = matches!(operation, ShiftLeft | ShiftRight);
            if is_shift && b?.high >= 32 {
                return None;
            }
            // The low half of these depends on the high halves.
            if matches!(operation, Divide | Remainder | ShiftRight | Min | Max) {
                a.and(b)?;
            }
            let fits = |(a, b): (Interval, Interval)| operation.apply(64, a, b).high >> 32 == 0;
            exact = matches!(operation, Add | Subtract | Multiply | ShiftLeft)
                && a.zip(b).is_some_and(fits);
        }
        _ => return None,
    }
    Some(Narrow { instruction, exact })
}

/// Truncates the operands and extends the result. `instsimplify` must then remove each pair of those that
/// meet, before `instcombine` takes one for a reason to widen again.
fn rewrite(Narrow { instruction, exact }: Narrow<'_>) {
    let builder = Builder::before(instruction);
    let low = |index: usize| builder.resize(instruction.operand(index), 32, false);
    let new = match (instruction.expr(), instruction.as_phi()) {
        (_, Some(phi)) => narrow_phi(&builder, phi),
        (Expr::Compare(predicate, ..), _) => builder.compare(predicate, low(0), low(1)),
        (Expr::Select(condition, ..), _) => builder.select(condition, low(1), low(2)),
        (Expr::Binary(operation, ..), _) if instruction.is_call() => {
            let order = match operation {
                Operation::Min => Predicate::Ult,
                _ => Predicate::Ugt,
            };
            let a = low(0);
            let b = low(1);
            builder.select(builder.compare(order, a, b), a, b)
        }
        (Expr::Binary(operation, ..), _) => {
            let opcode = match operation {
                // An `or` that stands for a sum was judged as one.
                Operation::Add => Opcode::Add,
                _ => instruction.opcode().expect("an instruction"),
            };
            let new = builder.binary(opcode, low(0), low(1));
            if exact {
                new.set_nuw();
            }
            new
        }
        _ => unreachable!("`judge` passes no other"),
    };
    instruction.replace_with(match instruction.bits() {
        Some(64) => builder.resize(new, 64, false),
        _ => new,
    });
}

/// Writes a phi of the low halves, and leaves the builder after the block's phis.
fn narrow_phi<'ctx>(builder: &Builder<'ctx>, old: Phi<'ctx>) -> Value<'ctx> {
    let new = builder.empty_phi(builder.context.integer_type(32));
    // A block that comes twice must give one value.
    let mut given = std::collections::HashMap::new();
    for (value, from) in old.incoming() {
        builder.move_before(from.terminator());
        let low = given
            .entry(from)
            .or_insert_with(|| builder.resize(value, 32, false));
        new.add_incoming(*low, from);
    }
    builder.move_before(old.value().block().first_after_phis());
    new.value()
}
