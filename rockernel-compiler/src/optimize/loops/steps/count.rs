//! Recognises the number of steps from a start to an end.
//!
//! It is `div_ceil(saturating_sub(end, start), step)`. Each of those may be a branch, and LLVM may have threaded one
//! branch through the other. So each way to the number is looked at by itself, with what holds on it.

use rockernel_code_object::Operation;

use crate::analysis::cfg::Cfg;
use crate::analysis::expr::{Expr, Relation};
use crate::analysis::ranges::facts::{Claim, unextended};
use crate::llvm::{Opcode, Value};

/// How many phis deep a value is taken apart. Each may multiply the number of cases.
const DEPTH: u32 = 4;

/// One of the values that another may be.
struct Case<'ctx> {
    value: Value<'ctx>,
    /// Whether one is added to it.
    is_incremented: bool,
    known: Vec<Relation<'ctx>>,
}

/// What a counter stays below, if `count` is the number of its steps up to there.
pub(super) fn end_of<'ctx>(
    cfg: &Cfg<'ctx>,
    count: Value<'ctx>,
    start: Value<'ctx>,
    step: Value<'ctx>,
) -> Option<Value<'ctx>> {
    // The number fits wherever the ends do, but perhaps not in fewer bits.
    let count = if count.is(Opcode::Trunc) && count.bits()? >= start.bits()? {
        count.operand(0)
    } else {
        count
    };
    let mut ends = Vec::new();
    let mut empty = Vec::new();
    for steps in cases(cfg, count, &[], DEPTH) {
        if steps.value.integer() == Some(0) && !steps.is_incremented {
            empty.push(steps);
            continue;
        }
        let distance = steps.dividend(step)?;
        if start.integer() == Some(0) {
            ends.push(unextended(distance));
            continue;
        }
        for distance in cases(cfg, distance, &steps.known, DEPTH) {
            match unextended(distance.value).expr() {
                _ if distance.is_incremented => return None,
                Expr::Constant(0) => empty.push(distance),
                Expr::SaturatingSubtract(end, from) if from == start => ends.push(end),
                Expr::Binary(Operation::Subtract, end, from)
                    if from == start && distance.has_in_order(start, end) =>
                {
                    ends.push(end)
                }
                _ => return None,
            }
        }
    }
    let end = *ends.first()?;
    let is_one_end = end.ty() == start.ty() && ends.iter().all(|&other| other == end);
    let is_there = cfg
        .block_of(end)
        .zip(cfg.block_of(count))
        .is_none_or(|(made, used)| cfg.dominates(made, used));
    (is_one_end && is_there && empty.iter().all(|case| case.has_in_order(end, start)))
        .then_some(end)
}

/// The values that one may be where `known` holds.
fn cases<'ctx>(
    cfg: &Cfg<'ctx>,
    value: Value<'ctx>,
    known: &[Relation<'ctx>],
    depth: u32,
) -> Vec<Case<'ctx>> {
    let case = |value, is_incremented, more: Option<Relation<'ctx>>| Case {
        value,
        is_incremented,
        known: known.iter().copied().chain(more).collect(),
    };
    match value.expr() {
        Expr::Phi
            if let Some(block) = cfg
                .block_of(value)
                .filter(|&block| depth > 0 && cfg.loop_at(block).is_empty()) =>
        {
            let incoming = cfg.incoming(value).into_iter();
            let each = incoming.flat_map(|(value, from)| {
                let known = [known, &on_the_way(cfg, from, block)].concat();
                cases(cfg, value, &known, depth - 1)
            });
            each.collect()
        }
        Expr::Binary(Operation::Add, base, one) if one.integer() == Some(1) => {
            vec![case(base, true, None)]
        }
        Expr::Binary(Operation::Add, a, b)
            if let Some((base, carry)) = with_carry(a, b).or(with_carry(b, a)) =>
        {
            Vec::from([true, false].map(|truth| case(base, truth, Relation::of(carry, truth))))
        }
        _ => vec![case(value, false, None)],
    }
}

fn with_carry<'ctx>(base: Value<'ctx>, carry: Value<'ctx>) -> Option<(Value<'ctx>, Value<'ctx>)> {
    let condition = unextended(carry);
    (condition.bits() == Some(1)).then_some((base, condition))
}

/// What the branches say that every path to an edge takes, since the dominator of its end.
fn on_the_way<'ctx>(cfg: &Cfg<'ctx>, mut from: usize, mut to: usize) -> Vec<Relation<'ctx>> {
    let start = cfg.blocks[to].dominator;
    let mut known = Vec::new();
    loop {
        if let Some(condition) = cfg.condition(from) {
            let truth = cfg.blocks[from].successors[0] == to;
            let parts = Claim { condition, truth }.conjuncts().into_iter();
            known.extend(parts.filter_map(|part| Relation::of(part.condition, part.truth)));
        }
        match cfg.blocks[from].predecessors[..] {
            [only] if from != start => (from, to) = (only, from),
            _ => return known,
        }
    }
}

impl<'ctx> Case<'ctx> {
    /// What it is the quotient of by `divisor`, rounded up.
    fn dividend(&self, divisor: Value<'ctx>) -> Option<Value<'ctx>> {
        let power = divisor
            .integer()
            .filter(|divisor| divisor.is_power_of_two());
        let is_divisor = |by: Value<'ctx>| {
            unextended(by) == unextended(divisor)
                || (by.is_integer() && by.integer() == divisor.integer())
        };
        let dividend = match self.value.expr() {
            Expr::Binary(Operation::Divide, dividend, by) if is_divisor(by) => dividend,
            Expr::Binary(Operation::ShiftRight, dividend, by)
                if by.integer() == Some(power?.ilog2().into()) =>
            {
                dividend
            }
            _ => return None,
        };
        let is_rest = |rest: Value<'ctx>| match rest.expr() {
            Expr::Binary(Operation::Remainder, same, by) => same == dividend && is_divisor(by),
            Expr::Binary(Operation::And, same, mask) => {
                same == dividend && power.is_some_and(|power| mask.integer() == Some(power - 1))
            }
            _ => false,
        };
        let mut tests = self
            .known
            .iter()
            .filter(|test| test.operation == Operation::Equal && test.right.integer() == Some(0));
        tests
            .any(|test| is_rest(test.left) && test.holds != self.is_incremented)
            .then_some(dividend)
    }

    /// Whether `a <= b` is known.
    fn has_in_order(&self, a: Value<'ctx>, b: Value<'ctx>) -> bool {
        self.known.iter().any(|order| {
            let sides = if order.holds { [a, b] } else { [b, a] };
            match order.operation {
                Operation::Less => !order.signed && [order.left, order.right] == sides,
                _ => order.holds && [order.left, order.right] == [a, b],
            }
        })
    }
}
