//! The range that follows from how a value is computed, given the ranges of its operands.

use rockernel_code_object::{Interval, Operation};

use super::facts::{Claim, FactSet, Origin};
use super::launch::Leaf;
use super::shape::{Precision, Roots, Shape, Spacing};
use super::terms::{Term, sign_bit};
use super::{Range, Ranges};
use crate::analysis::expr::{Expr, Relation};
use crate::llvm::Value;

impl<'ctx> Ranges<'_, 'ctx> {
    /// The range of a value of `bits` bits. The facts narrow its operands, but not yet the value itself.
    pub(super) fn of_definition(
        &mut self,
        value: Value<'ctx>,
        bits: u8,
        facts: FactSet,
    ) -> Range<'ctx> {
        if let Some(leaf) = Leaf::of(value) {
            return self.launch.range(self.terms, leaf);
        }
        let mut range = match value.expr() {
            Expr::Binary(operation, a, b) => self.of_binary(value, operation, [a, b], facts),
            Expr::Signed(operation, a, b) => self.of_signed(value, operation, [a, b], facts),
            Expr::SaturatingAdd(a, b) => self.of_saturating_sum(value, [a, b], facts),
            Expr::SaturatingSubtract(a, b) => {
                let [a, b] = [a, b].map(|operand| self.range(operand, facts));
                let larger = self.terms.apply(Operation::Max, bits, a.term, b.term);
                let difference = self.terms.apply(Operation::Subtract, bits, larger, b.term);
                Range {
                    term: self
                        .terms
                        .apply(Operation::AtMost, bits, difference, a.term),
                    shape: a.shape.joined(&b.shape.reversed()).taken_as_unsigned(),
                }
            }
            Expr::Compare(..) => match Relation::of(value, true) {
                Some(relation) => self.of_relation(relation, facts),
                None => self.unknown(bits),
            },
            Expr::Extend(inner) => {
                let Range { term, shape } = self.range(inner, facts);
                Range {
                    term: self.terms.extended(term, inner.bits().unwrap_or(64)),
                    shape: shape.taken_as_unsigned(),
                }
            }
            Expr::SignExtend(inner) => {
                let Range { term, shape } = self.range(inner, facts);
                let term = self.sign_extended(term, inner.bits().unwrap_or(64), bits);
                Range { term, shape }
            }
            Expr::Truncate(inner) => {
                let Range { term, mut shape } = self.range(inner, facts);
                // A cast to fewer bits than an index has is there to wrap.
                if bits < 32
                    && !shape.is_launch_constant()
                    && !self.terms.bounds(term).is_at_most(Interval::all(bits).high)
                {
                    shape = shape.at_best(Precision::Near);
                }
                let term = self.truncated(term, bits);
                Range { term, shape }
            }
            // `core` makes a subslice's length with a select, whose other arm is undefined.
            Expr::Select(condition, if_true, if_false) => {
                match self.facts.truth_of(condition, facts) {
                    Some(truth) => self.range(if truth { if_true } else { if_false }, facts),
                    None => self.of_select(value, condition, [if_true, if_false], facts),
                }
            }
            // A phi's operands get the facts of their own edges, so one answer serves for all sets of facts.
            Expr::Phi if facts != FactSet::EMPTY => self.range(value, FactSet::EMPTY),
            Expr::Phi => self.of_phi(value, bits),
            _ => self.unknown(bits),
        };
        if range.shape.is_launch_constant() || self.terms.is_never_negative(range.term, bits) {
            range.shape.may_seem_negative = false;
        }
        range
    }

    /// The range of a truth value that is 1 where a relation is as stated.
    pub(super) fn of_relation(&mut self, relation: Relation<'ctx>, facts: FactSet) -> Range<'ctx> {
        let bits = relation.left.bits().unwrap_or(64);
        let [left, right] = [relation.left, relation.right].map(|side| self.range(side, facts));
        let [a, b] = [left.term, right.term].map(|side| match relation.signed {
            true => self.terms.biased(side, bits),
            false => side,
        });
        let truth = self.terms.apply(relation.operation, 1, a, b);
        let is_dense = [&left, &right]
            .iter()
            .all(|side| side.shape.spacing == Spacing::Dense);
        let mut shape = left.shape.joined(&right.shape.reversed());
        // A value may skip a number that lies between its bounds.
        if relation.operation == Operation::Equal && !relation.holds && !is_dense {
            shape = shape.at_best(Precision::Near);
        }
        let term = if relation.holds {
            truth
        } else {
            self.terms.not(truth)
        };
        Range { term, shape }
    }

    fn of_binary(
        &mut self,
        value: Value<'ctx>,
        operation: Operation,
        operands: [Value<'ctx>; 2],
        facts: FactSet,
    ) -> Range<'ctx> {
        let bits = value.bits().unwrap_or(64);
        let [a, b] = operands.map(|operand| self.range(operand, facts));
        let right = match operation {
            // A division by zero is never executed.
            Operation::Divide | Operation::Remainder => self.terms.at_least_one(b.term, bits),
            _ => b.term,
        };
        let mut term = self.terms.apply(operation, bits, a.term, right);
        let mut shape = self.shape_of(value, operation, operands[1], &a, &b);
        if operation == Operation::Subtract
            && (value.is_difference() || self.is_in_order([operands[1], operands[0]], facts))
        {
            // A subtraction that cannot wrap gives at most `a`, however little is known of `b`.
            term = self.terms.apply(Operation::AtMost, bits, term, a.term);
            shape.may_seem_negative = false;
        }
        Range { term, shape }
    }

    fn of_signed(
        &mut self,
        value: Value<'ctx>,
        operation: Operation,
        operands: [Value<'ctx>; 2],
        facts: FactSet,
    ) -> Range<'ctx> {
        let bits = value.bits().unwrap_or(64);
        let [a, b] = operands.map(|operand| self.range(operand, facts));
        let is_unsigned = [a.term, b.term]
            .iter()
            .all(|&term| self.terms.is_never_negative(term, bits));
        let term = match operation {
            _ if is_unsigned => self.terms.apply(operation, bits, a.term, b.term),
            Operation::Divide => self
                .terms
                .apply(Operation::SignedDivide, bits, a.term, b.term),
            Operation::Remainder => {
                self.terms
                    .apply(Operation::SignedRemainder, bits, a.term, b.term)
            }
            Operation::ShiftRight => {
                let biased = self.terms.biased(a.term, bits);
                let bias = self.terms.constant(sign_bit(bits));
                let [shifted, bias] =
                    [biased, bias].map(|term| self.terms.apply(operation, bits, term, b.term));
                self.terms.apply(Operation::Subtract, bits, shifted, bias)
            }
            _ => self.apply_signed(operation, bits, a.term, b.term),
        };
        let mut shape = self.shape_of(value, operation, operands[1], &a, &b);
        shape.may_seem_negative = a.shape.may_seem_negative || b.shape.may_seem_negative;
        shape.may_seem_huge = a.shape.may_seem_huge || b.shape.may_seem_huge;
        Range { term, shape }
    }

    fn of_saturating_sum(
        &mut self,
        value: Value<'ctx>,
        operands: [Value<'ctx>; 2],
        facts: FactSet,
    ) -> Range<'ctx> {
        let bits = value.bits().unwrap_or(64);
        let [a, b] = operands.map(|operand| self.range(operand, facts));
        // It is the sum of `b` and of as much of `a` as there is room for.
        let room = self
            .terms
            .with_constant(Operation::Xor, bits, b.term, Interval::all(bits).high);
        let fitting = self.terms.apply(Operation::Min, bits, a.term, room);
        Range {
            term: self.terms.apply(Operation::Add, bits, fitting, b.term),
            shape: self
                .shape_of(value, Operation::Add, operands[1], &a, &b)
                .taken_as_unsigned(),
        }
    }

    /// The shape of an operation's result. `right` is the operand whose range is `b`.
    fn shape_of(
        &self,
        value: Value<'ctx>,
        operation: Operation,
        right: Value<'ctx>,
        a: &Range<'ctx>,
        b: &Range<'ctx>,
    ) -> Shape<'ctx> {
        let spans = [a.term, b.term].map(|term| self.terms.bounds(term).span());
        let (a, b) = (&a.shape, &b.shape);
        if a.is_launch_constant() && b.is_launch_constant() {
            return Shape::launch_constant();
        }
        let constant = right.signed_integer();
        let is_negative = constant.is_some_and(|constant| constant < 0);
        let mut shape = match operation {
            Operation::Add => Shape::of_sum(a, b, spans),
            Operation::Subtract => Shape::of_sum(a, &b.clone().reversed(), spans),
            Operation::Xor if constant == Some(-1) => a.clone().reversed(),
            Operation::Multiply if is_negative => a
                .clone()
                .reversed()
                .times(b, constant.map(i64::unsigned_abs)),
            Operation::Multiply => a.clone().times(b, right.integer()),
            Operation::ShiftLeft => a.clone().times(b, right.integer().map(|by| 1 << (by % 64))),
            Operation::Divide | Operation::ShiftRight => quotient(value, a, b).taken_as_unsigned(),
            Operation::Remainder | Operation::And => remainder(value, a, b),
            Operation::Min if a.is_launch_constant() || b.is_launch_constant() => {
                (if a.is_launch_constant() {
                    clamped(b, a)
                } else {
                    clamped(a, b)
                })
                .capped()
            }
            Operation::Min => clamped(a, b),
            Operation::Max => a.clone().joined(b).taken_as_unsigned(),
            _ => a
                .clone()
                .joined(b)
                .at_best(Precision::Near)
                .taken_as_unsigned(),
        };
        shape.may_seem_negative |= operation == Operation::Subtract || is_negative;
        shape
    }

    fn of_select(
        &mut self,
        value: Value<'ctx>,
        condition: Value<'ctx>,
        arms: [Value<'ctx>; 2],
        facts: FactSet,
    ) -> Range<'ctx> {
        let bits = value.bits().unwrap_or(64);
        let test = self.range(condition, facts);
        let claim = Claim::that(condition);
        let if_true = self.of_arm(arms[0], claim, &test.shape, facts);
        let if_false = self.of_arm(arms[1], claim.negated(), &test.shape, facts);
        let mut term = self
            .terms
            .apply(Operation::Either, bits, if_true.term, if_false.term);
        if test.shape.is_launch_constant() {
            // A whole launch takes one arm, and its buffers need not have room for the other.
            let is_true = self.terms.extended(test.term, 1);
            let is_false = self.terms.not(test.term);
            let one = self
                .terms
                .apply(Operation::Multiply, bits, if_true.term, is_true);
            let other = self
                .terms
                .apply(Operation::Multiply, bits, if_false.term, is_false);
            let chosen = self.terms.apply(Operation::Add, bits, one, other);
            term = self.terms.apply(Operation::Within, bits, chosen, term);
        }

        let mut precision = if_true.shape.precision.min(if_false.shape.precision);
        if test.shape.roots().overlaps(Roots::MEMORY) {
            precision = precision.min(Precision::Near);
        }
        let is_dense = if_true.shape.spacing == if_false.shape.spacing;
        let mut shape = if_true.shape.joined(&if_false.shape);
        let roots = shape.roots().union(test.shape.roots());
        shape.precision = precision;
        if !is_dense {
            shape.spacing = Spacing::Rows;
        }
        Range {
            term,
            shape: shape.into_variable(Some(value), roots),
        }
    }

    /// The range of an arm of a `select`, which matters only where the claim that chooses it holds.
    fn of_arm(
        &mut self,
        arm: Value<'ctx>,
        chosen: Claim<'ctx>,
        test: &Shape<'ctx>,
        facts: FactSet,
    ) -> Range<'ctx> {
        let in_arm = self.facts.add(facts, chosen, Origin::Choice);
        let mut range = self.range(arm, in_arm);
        let parts = self.facts.since(facts, in_arm);
        let has_followed = parts.iter().all(|(id, _)| range.shape.tests.contains(id));
        if !has_followed && range.shape.roots().overlaps(test.roots()) {
            range.shape = range.shape.at_best(Precision::Near);
        }
        range
    }

    /// Applies an operation that orders its operands, to signed numbers.
    pub(super) fn apply_signed(
        &mut self,
        operation: Operation,
        bits: u8,
        a: Term,
        b: Term,
    ) -> Term {
        let [a, b] = [a, b].map(|term| self.terms.biased(term, bits));
        let result = self.terms.apply(operation, bits, a, b);
        self.terms.biased(result, bits)
    }

    pub(super) fn truncated(&mut self, term: Term, bits: u8) -> Term {
        match self.terms.is_never_negative(term, bits) {
            true => term,
            // A sum wraps at its own width, so adding nothing truncates.
            false => self.terms.with_constant(Operation::Add, bits, term, 0),
        }
    }

    fn sign_extended(&mut self, term: Term, from: u8, to: u8) -> Term {
        if self.terms.is_never_negative(term, from) {
            return term;
        }
        let biased = self.terms.biased(term, from);
        let biased = self.terms.extended(biased, from);
        self.terms
            .with_constant(Operation::Subtract, to, biased, sign_bit(from))
    }
}

/// Whether `a` takes every number up to a multiple of `b`, as a position does that no test has limited. Its quotient
/// and its remainder are then independent.
fn has_digits(a: &Shape<'_>, b: &Shape<'_>) -> bool {
    a.spacing == Spacing::Dense
        && a.tests.is_empty()
        && a.roots().overlaps(Roots::LOW_DIGIT)
        && a.roots() != Roots::LOW_DIGIT
        && b.is_launch_constant()
}

fn quotient<'ctx>(value: Value<'ctx>, a: &Shape<'ctx>, b: &Shape<'ctx>) -> Shape<'ctx> {
    match has_digits(a, b) {
        true => a
            .clone()
            .into_variable(Some(value), a.roots().without(Roots::LOW_DIGIT)),
        false => a.clone().joined(&b.clone().reversed()),
    }
}

/// A mask is taken for a remainder.
fn remainder<'ctx>(value: Value<'ctx>, a: &Shape<'ctx>, b: &Shape<'ctx>) -> Shape<'ctx> {
    if has_digits(a, b) {
        return a
            .clone()
            .taken_as_unsigned()
            .into_variable(Some(value), Roots::LOW_DIGIT);
    }
    let mut shape = clamped(a, b);
    if a.spacing != Spacing::Dense || !b.is_launch_constant() {
        shape = shape.at_best(Precision::Near);
    }
    let roots = shape.roots();
    shape.into_variable(Some(value), roots)
}

/// The shape of a value that is at most either operand. Data need not come near the other.
fn clamped<'ctx>(a: &Shape<'ctx>, b: &Shape<'ctx>) -> Shape<'ctx> {
    let mut shape = a.clone().joined(b);
    if a.precision.max(b.precision) != Precision::Unknown {
        shape.precision = shape.precision.max(Precision::Near);
    }
    if a.may_seem_negative || b.may_seem_negative {
        shape.may_seem_negative = false;
        shape.may_seem_huge |= a.may_seem_negative && b.may_seem_negative;
    }
    shape
}
