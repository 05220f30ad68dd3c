//! Puts a copy beside a loop that leaves out the checks which each work-item can decide before it starts.
//!
//! An index that each iteration adds the same to is in bounds throughout if its first and its last value are. That
//! needs no estimate, and holds where the loop's ends come from memory or from an outer loop.
//!
//! ```text
//! for k in first..end {                     if end - 1 - first < usub.sat(len, row + first) {
//!     check(row + k < len);           =>        for k in first..end { use(a[row + k]); }
//!     use(a[row + k]);                      } else {
//! }                                             // The loop itself runs, and panics.
//! ```
//!
//! The counter must have 32 bits and step by one. Only checks that run in every iteration are left out, and only from a
//! loop that nothing but checks leaves early. So it is nearly always a panic that sends a work-item to the loop itself,
//! which is not unrolled.

use rockernel_code_object::Operation;

use super::counted_loop::CountedLoop;
use crate::analysis::expr::{Expr, Relation};
use crate::analysis::ranges::facts::Claim;
use crate::llvm::{Builder, Predicate, Value};
use crate::optimize::checks::PASSING_WEIGHT;
use crate::optimize::checks::conjunction::{Conjunction, index_and_len};
use crate::optimize::copies::Copies;

/// How many instructions deep an index is taken apart.
const DEPTH: u32 = 8;

/// An integer that is `first + slope * n` after `n` iterations.
#[derive(Clone, Copy)]
struct Line<'ctx> {
    first: Value<'ctx>,
    slope: Value<'ctx>,
}

/// A check, as what must hold before the loop.
enum Demand<'ctx> {
    Invariant(Claim<'ctx>),
    Below(Line<'ctx>, Value<'ctx>),
}

/// Gives an innermost loop such a copy, if that would lack a check that varies. Returns whether it did.
pub(super) fn insert(original: &CountedLoop<'_>) -> bool {
    let is_unit_step = match original.step.signed_integer() {
        Some(-1) => original.goes_on_while == Predicate::Ne,
        step => step == Some(1),
    };
    if !original.only_checks_leave() || !is_unit_step || original.limit.bits() != Some(32) {
        return false;
    }
    let builder = Builder::before(original.entry);
    let mut passed = Vec::new();
    let mut demands = Vec::new();
    for &exit in &original.early_exits {
        let parts = original.claim_to_stay(exit).map(Claim::conjuncts);
        let each = parts.and_then(|parts| {
            parts
                .into_iter()
                .map(|part| demand(&builder, original, part))
                .collect::<Option<Vec<_>>>()
        });
        if let Some(each) = each {
            passed.push(exit);
            demands.extend(each);
        }
    }
    if !demands
        .iter()
        .any(|demand| matches!(demand, Demand::Below(..)))
    {
        return false;
    }

    let preheader = builder.block();
    let header = original.new_block();
    let holds = write_test(&builder, original, &demands);
    builder
        .branch(holds, header, original.header())
        .set_weights(PASSING_WEIGHT, 1);
    original.entry.erase();

    builder.move_to_end(header);
    let phis = original.write_variables(&builder);
    let mut copies = original.with_variables(Copies::default(), &phis);
    original.write_body(&builder, &mut copies, &passed);
    let latch = copies.write(&builder, original.latch.instruction());
    latch.set_successor(
        usize::from(original.latch.successor(true) == original.exit),
        header,
    );
    original.close_variables(&phis, preheader, latch.block(), &copies);
    copies.add_edge(
        latch.block(),
        original.exit,
        original.latch.instruction().block(),
    );
    original
        .latch
        .instruction()
        .add_loop_hint("llvm.loop.disable_nonforced", None);
    original
        .latch
        .instruction()
        .add_loop_hint("llvm.loop.unroll.disable", None);
    true
}

fn demand<'ctx>(
    builder: &Builder<'ctx>,
    found: &CountedLoop<'ctx>,
    claim: Claim<'ctx>,
) -> Option<Demand<'ctx>> {
    if !found.defines(claim.condition) {
        return Some(Demand::Invariant(claim));
    }
    let (index, len) = match Relation::of(claim.condition, claim.truth)? {
        // LLVM tests an index that rises from zero only for being the length.
        test if test.is_unequal() && found.defines(test.left) => (test.left, test.right),
        test if test.is_unequal() => (test.right, test.left),
        _ => index_and_len(claim)?,
    };
    // A test for zero is that of a divisor, and no index is below zero.
    if found.defines(len) || len.integer() == Some(0) || index.bits() != Some(32) {
        return None;
    }
    Some(Demand::Below(
        write_line(builder, found, index, DEPTH)?,
        len,
    ))
}

/// Writes a value as a line, if it is one. What it writes in vain is dead code.
fn write_line<'ctx>(
    builder: &Builder<'ctx>,
    found: &CountedLoop<'ctx>,
    value: Value<'ctx>,
    depth: u32,
) -> Option<Line<'ctx>> {
    if !found.defines(value) {
        let slope = value.with_value(0);
        return Some(Line {
            first: value,
            slope,
        });
    }
    if let Some(variable) = found
        .variables
        .iter()
        .find(|variable| variable.phi.value() == value)
    {
        let slope = variable.step().filter(|&step| !found.defines(step))?;
        return Some(Line {
            first: variable.first,
            slope,
        });
    }
    let Expr::Binary(operation, a, b) = value.expr() else {
        return None;
    };
    let [a, b] = if found.defines(a) || operation != Operation::Multiply {
        [a, b]
    } else {
        [b, a]
    };
    let left = write_line(builder, found, a, depth.checked_sub(1)?)?;
    let right = write_line(builder, found, b, depth - 1)?;
    let scaled = |factor| Line {
        first: builder.mul(left.first, factor),
        slope: builder.mul(left.slope, factor),
    };
    match operation {
        Operation::Add => Some(Line {
            first: builder.add(left.first, right.first),
            slope: builder.add(left.slope, right.slope),
        }),
        Operation::Subtract => Some(Line {
            first: builder.sub(left.first, right.first),
            slope: builder.sub(left.slope, right.slope),
        }),
        Operation::Multiply if !found.defines(b) => Some(scaled(b)),
        Operation::ShiftLeft => Some(scaled(
            b.with_value(1 << b.integer().filter(|&by| by < 32)?),
        )),
        _ => None,
    }
}

fn write_test<'ctx>(
    builder: &Builder<'ctx>,
    found: &CountedLoop<'ctx>,
    demands: &[Demand<'ctx>],
) -> Value<'ctx> {
    // This is how often the back edge is taken at most.
    let (first, limit) = (found.counter.first, found.limit);
    let distance = if found.step.integer() == Some(1) {
        builder.sub(limit, first)
    } else {
        builder.sub(first, limit)
    };
    let repeats = builder.sub(distance, distance.with_value(found.tests_next.into()));

    let mut all = Conjunction::new(&[]);
    for demand in demands {
        match *demand {
            Demand::Invariant(claim) => all.add(claim),
            Demand::Below(Line { first, slope }, len) if slope.integer() == Some(1) => {
                all.add_below(
                    repeats,
                    builder.intrinsic("llvm.usub.sat", Some(len), &[len, first]),
                );
            }
            Demand::Below(Line { first, slope }, len) => {
                // In 64 bits nothing here wraps, and a negative number counts as a huge one.
                let [wide_first, repeats, wide_len] =
                    [first, repeats, len].map(|each| builder.resize(each, 64, false));
                let last = builder.add(
                    wide_first,
                    builder.mul(repeats, builder.resize(slope, 64, true)),
                );
                all.add_below(first, len);
                all.add(Claim::that(builder.compare(Predicate::Ult, last, wide_len)));
            }
        }
    }
    all.write(builder)
}
