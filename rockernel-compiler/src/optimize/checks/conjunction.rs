//! Tests in few instructions whether all of several claims hold.
//!
//! | The claims | The test |
//! |---|---|
//! | `i < n`, `j < n` | `umax(i, j) < n` |
//! | `i < n`, `i < m` | `i < umin(n, m)` |
//! | `i - 1 < n`, `i < n`, `i + 1 < n` | `i - 1 < usub.sat(n, 2)`, if `n` is below half of its type's range |
//!
//! The test is exact. It is false if one claim is false, even where that makes a later one poison.

use rockernel_code_object::{Interval, Operation};

use crate::analysis::expr::{Expr, Relation};
use crate::analysis::ranges::facts::Claim;
use crate::analysis::ranges::launch::argument_offset;
use crate::llvm::{Builder, Predicate, Value};

/// The greatest constant by which indices count as neighbours. Two neighbours cannot lie on both sides of a wrap.
const NEAR: i64 = 1 << 20;

/// Claims that must all hold.
pub(crate) struct Conjunction<'a, 'ctx> {
    /// The places in the argument block of the integers that are known to be below 2³¹.
    small_arguments: &'a [u64],
    bounded: Vec<Bounded<'ctx>>,
    others: Vec<Claim<'ctx>>,
}

/// The indices that must be below one length.
struct Bounded<'ctx> {
    len: Value<'ctx>,
    families: Vec<Family<'ctx>>,
}

/// Indices that are one value plus a constant, given by the least and the greatest of those.
#[derive(Clone, Copy, PartialEq, Eq)]
struct Family<'ctx> {
    base: Value<'ctx>,
    least: i64,
    greatest: i64,
}

impl<'a, 'ctx> Conjunction<'a, 'ctx> {
    pub(crate) fn new(small_arguments: &'a [u64]) -> Self {
        Self {
            small_arguments,
            bounded: Vec::new(),
            others: Vec::new(),
        }
    }

    pub(crate) fn add(&mut self, claim: Claim<'ctx>) {
        for part in claim.conjuncts() {
            match index_and_len(part) {
                Some((index, len)) => self.add_below(index, len),
                None => self.others.push(part),
            }
        }
    }

    /// Adds the claim that `index < len`, as unsigned numbers.
    pub(crate) fn add_below(&mut self, index: Value<'ctx>, len: Value<'ctx>) {
        let (base, offset) = match self.is_below_half(len) {
            true => split_constant(index),
            false => (index, 0),
        };
        let known = self.bounded.iter().position(|each| each.len == len);
        let position = known.unwrap_or(self.bounded.len());
        if known.is_none() {
            let families = Vec::new();
            self.bounded.push(Bounded { len, families });
        }
        let families = &mut self.bounded[position].families;
        match families.iter_mut().find(|family| family.base == base) {
            Some(family) => {
                family.least = family.least.min(offset);
                family.greatest = family.greatest.max(offset);
            }
            None => families.push(Family {
                base,
                least: offset,
                greatest: offset,
            }),
        }
    }

    /// Writes whether they all hold.
    pub(crate) fn write(&self, builder: &Builder<'ctx>) -> Value<'ctx> {
        let mut shared = Vec::<Bounded<'ctx>>::new();
        for Bounded { len, families } in &self.bounded {
            let len = frozen(builder, *len);
            let is_same = |other: &&mut Bounded<'ctx>| other.families == *families;
            match shared.iter_mut().find(is_same) {
                Some(other) => {
                    other.len = builder.intrinsic("llvm.umin", Some(len), &[other.len, len])
                }
                None => shared.push(Bounded {
                    len,
                    families: families.clone(),
                }),
            }
        }
        let mut tests = Vec::from_iter(shared.iter().flat_map(|bounded| bounded.write(builder)));
        tests.extend(self.others.iter().map(|&claim| write_claim(builder, claim)));
        let all = tests.into_iter().reduce(|a, b| builder.and(a, b));
        all.unwrap_or_else(|| builder.context.truth(true))
    }

    /// Whether an integer of at least 32 bits never has its top bit set.
    fn is_below_half(&self, len: Value<'ctx>) -> bool {
        let is_small = |argument| {
            argument_offset(argument).is_some_and(|offset| self.small_arguments.contains(&offset))
        };
        len.bits() >= Some(32)
            && match len.expr() {
                Expr::Constant(_) => len.signed_integer() >= Some(0),
                Expr::Extend(_) => true,
                Expr::Binary(Operation::And, _, mask) => mask.signed_integer() >= Some(0),
                Expr::Binary(Operation::ShiftRight, _, by) => by.integer() > Some(0),
                Expr::Truncate(argument) => is_small(argument),
                _ => is_small(len),
            }
    }
}

impl<'ctx> Bounded<'ctx> {
    /// Writes comparisons that are all true if the indices are in bounds.
    fn write(&self, builder: &Builder<'ctx>) -> Vec<Value<'ctx>> {
        let len = self.len;
        if let [only] = self.families[..]
            && only.least != only.greatest
        {
            let span = len.with_value(only.greatest.abs_diff(only.least));
            let room = builder.intrinsic("llvm.usub.sat", Some(len), &[len, span]);
            return vec![builder.compare(Predicate::Ult, only.write(builder, only.least), room)];
        }

        let mut indices = Vec::new();
        for family in &self.families {
            indices.push(family.write(builder, family.least));
            if family.greatest != family.least {
                indices.push(family.write(builder, family.greatest));
            }
        }
        // A maximum of 64 bits takes more instructions than a comparison.
        if len.bits() <= Some(32) {
            let greater = |a, b| builder.intrinsic("llvm.umax", Some(len), &[a, b]);
            indices = Vec::from_iter(indices.into_iter().reduce(greater));
        }
        Vec::from_iter(
            indices
                .into_iter()
                .map(|index| builder.compare(Predicate::Ult, index, len)),
        )
    }
}

impl<'ctx> Family<'ctx> {
    fn write(self, builder: &Builder<'ctx>, offset: i64) -> Value<'ctx> {
        let base = frozen(builder, self.base);
        match offset {
            0 => base,
            _ => builder.add(base, base.with_value(offset.cast_unsigned())),
        }
    }
}

/// Writes whether one claim holds, with no poison. AMD's back end folds a comparison into a vote, but not a `freeze`.
pub(super) fn write_claim<'ctx>(builder: &Builder<'ctx>, claim: Claim<'ctx>) -> Value<'ctx> {
    let Claim { condition, truth } = claim;
    if let Some(predicate) = condition.predicate() {
        let predicate = if truth {
            predicate
        } else {
            predicate.inverse()
        };
        let [a, b] = [0, 1].map(|index| frozen(builder, condition.operand(index)));
        return builder.compare(predicate, a, b);
    }
    if let Some(predicate) = condition.float_predicate() {
        let predicate = if truth {
            predicate
        } else {
            predicate.inverse()
        };
        let [a, b] = [0, 1].map(|index| frozen(builder, condition.operand(index)));
        return builder.compare_floats(predicate, a, b);
    }
    let condition = frozen(builder, condition);
    if truth {
        condition
    } else {
        builder.not(condition)
    }
}

fn frozen<'ctx>(builder: &Builder<'ctx>, value: Value<'ctx>) -> Value<'ctx> {
    match value.is_integer() || value.is(crate::llvm::Opcode::Freeze) {
        true => value,
        false => builder.freeze(value),
    }
}

/// The two sides of a claim that says `index < len`.
pub(crate) fn index_and_len(claim: Claim<'_>) -> Option<(Value<'_>, Value<'_>)> {
    let relation = Relation::of(claim.condition, claim.truth)?;
    let Relation { left, right, .. } = relation;
    let bits = left.bits()?;
    if relation.is_below() {
        return Some((left, right));
    }
    // LLVM writes `index >= 8` as `index > 7`.
    let is_at_most = relation.operation == Operation::Less && !relation.signed;
    let last = left
        .integer()
        .filter(|&last| is_at_most && last < Interval::all(bits).high)?;
    Some((right, left.with_value(last + 1)))
}

/// An index as a value and a small constant that is added to it.
fn split_constant(index: Value<'_>) -> (Value<'_>, i64) {
    if let Expr::Binary(Operation::Add, inner, constant) = index.expr()
        && let Some(constant) = constant.signed_integer()
    {
        let (base, offset) = split_constant(inner);
        let sum = offset.saturating_add(constant);
        if (-NEAR..=NEAR).contains(&sum) {
            return (base, sum);
        }
    }
    (index, 0)
}
