//! Makes a counted loop of one over an inclusive range.
//!
//! `a..=b` steps only while it is below `b`, so that it cannot overflow, and goes round again only then. So on the back
//! edge the step is known to be taken:
//!
//! ```text
//! %has_more = icmp ult %i, %last                         %has_more = icmp ult %i, %last
//! %next = add %i, (zext %has_more)                 =>    %next = add %i, 1
//! br (%has_more && %next <= %last), %header, %exit       br %has_more, %header, %exit
//! ```
//!
//! The loop must have been rotated, so that its test is at its end.

use rockernel_code_object::Operation;

use crate::analysis::cfg::Cfg;
use crate::analysis::expr::{Expr, Relation};
use crate::analysis::loops::Loop;
use crate::analysis::ranges::facts::Claim;
use crate::error::Result;
use crate::llvm::{Builder, Module, Opcode, Value};

/// How many instructions lie between the test and the counter's next value, or the second test, at most.
const DEPTH: u32 = 3;

pub(crate) fn straighten(module: &Module<'_>) -> Result<()> {
    for function in module.definitions() {
        let cfg = Cfg::of(function);
        let mut has_changed = false;
        for cycle in Loop::all(&cfg) {
            has_changed |= straighten_loop(&cfg, &cycle).is_some();
        }
        if has_changed {
            let tidy = "instcombine<no-verify-fixpoint>,correlated-propagation,simplifycfg";
            module.run_on(
                function,
                &format!("{tidy},loop(indvars,loop-unroll-full),sroa<modify-cfg>,{tidy}"),
            )?;
        }
    }
    Ok(())
}

/// `None` if it changes nothing.
fn straighten_loop(cfg: &Cfg<'_>, cycle: &Loop) -> Option<()> {
    let &[latch] = &cycle.latches[..] else {
        return None;
    };
    let branch = cfg.branch(latch)?;
    let truth = cfg.blocks[latch].successors[0] == cycle.header;
    let condition = branch.condition();
    let builder = Builder::before(branch.instruction());
    let phis = branch.successor(truth).phis();
    let parts = Claim { condition, truth }.conjuncts();

    for (index, &known) in parts.iter().enumerate() {
        let mut has_changed = false;
        for phi in &phis {
            for (place, (next, from)) in phi.incoming().into_iter().enumerate() {
                if from == builder.block() && next.bits() > Some(1) {
                    let simpler = given(&builder, known, next, DEPTH);
                    phi.value().set_operand(place, simpler);
                    has_changed |= simpler != next;
                }
            }
        }
        if !has_changed {
            continue;
        }
        // The known part moves to the front, so it must not be poison where one before it fails.
        let first = if index == 0 {
            known.condition
        } else {
            builder.freeze(without_flags(&builder, known.condition))
        };
        let mut goes_on = if known.truth {
            first
        } else {
            builder.not(first)
        };
        for part in parts[..index].iter().chain(&parts[index + 1..]) {
            let condition = given(&builder, known, part.condition, DEPTH);
            let holds = if part.truth {
                condition
            } else {
                builder.not(condition)
            };
            goes_on = builder.select(goes_on, holds, builder.context.truth(false));
        }
        branch.set_condition(if truth { goes_on } else { builder.not(goes_on) });
        return Some(());
    }
    None
}

/// The same test, poison only where an operand is. A comparison with `samesign` could be poison by itself.
fn without_flags<'ctx>(builder: &Builder<'ctx>, test: Value<'ctx>) -> Value<'ctx> {
    match test.predicate() {
        Some(predicate) => builder.compare(predicate, test.operand(0), test.operand(1)),
        None => test,
    }
}

/// A value as it is where a claim holds.
fn given<'ctx>(
    builder: &Builder<'ctx>,
    known: Claim<'ctx>,
    value: Value<'ctx>,
    depth: u32,
) -> Value<'ctx> {
    if let Some(truth) = decide(known, value) {
        return builder.context.truth(truth);
    }
    let opcodes = [
        Opcode::Select,
        Opcode::ZExt,
        Opcode::SExt,
        Opcode::Add,
        Opcode::Sub,
        Opcode::ICmp,
    ];
    if depth == 0 || value.bits().is_none() || !value.is_any_of(&opcodes) {
        return value;
    }
    let old = value.operands();
    let new = Vec::from_iter(
        old.iter()
            .map(|&operand| given(builder, known, operand, depth - 1)),
    );
    match (value.opcode(), new[0].integer()) {
        _ if new == old => value,
        (Some(Opcode::Select), Some(condition)) => new[if condition == 1 { 1 } else { 2 }],
        (Some(cast), _) if cast.is_cast() => builder.cast(cast, new[0], value.ty()),
        _ => {
            let copy = builder.copy(value);
            for (index, operand) in new.into_iter().enumerate() {
                copy.set_operand(index, operand);
            }
            decide(known, copy).map_or(copy, |truth| builder.context.truth(truth))
        }
    }
}

/// What a claim says of a truth value.
fn decide<'ctx>(known: Claim<'ctx>, value: Value<'ctx>) -> Option<bool> {
    if value == known.condition {
        return Some(known.truth);
    }
    let fact = Relation::of(known.condition, known.truth)?;
    let asked = Relation::of(value, true)?;
    if (fact.operation, fact.signed) != (asked.operation, asked.signed) {
        return None;
    }
    if (fact.left, fact.right) == (asked.left, asked.right) {
        return Some(fact.holds == asked.holds);
    }
    // Where `a < b`, neither `b < a + 1` nor `b - 1 < a`.
    let is_passed = (asked.left == fact.right && is_offset(asked.right, fact.left, 1))
        || (asked.right == fact.left && is_offset(asked.left, fact.right, -1));
    (fact.operation == Operation::Less && fact.holds && is_passed).then_some(!asked.holds)
}

fn is_offset<'ctx>(value: Value<'ctx>, base: Value<'ctx>, offset: i64) -> bool {
    match value.expr() {
        Expr::Binary(Operation::Subtract, inner, by) => {
            inner == base && by.signed_integer() == Some(-offset)
        }
        _ => value.step_from(base).and_then(Value::signed_integer) == Some(offset),
    }
}
