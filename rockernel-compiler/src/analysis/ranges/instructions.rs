//! The range that follows from how a value is computed, given the ranges of its operands.

use rockernel_code_object::Operation;

use super::Ranges;
use super::facts::{Claim, FactSet, Origin};
use super::launch::Leaf;
use super::terms::Range;
use crate::analysis::expr::{Expr, Relation};
use crate::llvm::Value;

impl<'ctx> Ranges<'_, 'ctx> {
    /// The range of a value of `bits` bits. The facts narrow its operands, but not yet the value itself.
    pub(super) fn of_definition(&mut self, value: Value<'ctx>, bits: u8, facts: FactSet) -> Range {
        if let Some(leaf) = Leaf::of(value) {
            return self.launch.range(self.terms, leaf);
        }
        match value.expr() {
            Expr::Binary(operation, a, b) => {
                let a = self.range(a, facts);
                let b = self.range(b, facts);
                let range = self.terms.apply(operation, bits, a, b);
                // A subtraction that cannot wrap gives at most `a`, however little is known of `b`.
                if value.is_difference() && !range.is_tight {
                    return self
                        .terms
                        .apply(Operation::AtMost, bits, range, a)
                        .loosened();
                }
                range
            }
            Expr::SaturatingSubtract(a, b) => {
                let a = self.range(a, facts);
                let b = self.range(b, facts);
                let larger = self.terms.apply(Operation::Max, bits, a, b);
                let difference = self.terms.apply(Operation::Subtract, bits, larger, b);
                self.terms.apply(Operation::AtMost, bits, difference, a)
            }
            Expr::Compare(..) => match Relation::of(value, true) {
                Some(relation) => self.of_relation(relation, facts),
                None => self.terms.unknown(bits),
            },
            Expr::Extend(inner) => self.range(inner, facts),
            Expr::Truncate(inner) => {
                let inner = self.range(inner, facts);
                match self.terms.bounds(inner).high >> bits {
                    0 => inner,
                    // A sum wraps at its own width, so adding nothing truncates.
                    _ => self.terms.with_constant(Operation::Add, bits, inner, 0),
                }
            }
            Expr::SignExtend(inner) => {
                let biased = self.biased(inner, facts);
                self.terms
                    .with_constant(Operation::Subtract, bits, biased, sign_bit(inner))
            }
            Expr::Select(condition, if_true, if_false) => {
                self.of_select(condition, if_true, if_false, bits, facts)
            }
            // A phi's operands get the facts of their own edges, so one answer serves for all sets of facts.
            Expr::Phi if facts != FactSet::EMPTY => self.range(value, FactSet::EMPTY),
            Expr::Phi => self.of_phi_in_cycle(value, bits),
            _ => self.terms.unknown(bits),
        }
    }

    /// The range of a truth value that is 1 where a relation is as stated.
    pub(super) fn of_relation(&mut self, relation: Relation<'ctx>, facts: FactSet) -> Range {
        let [left, right] = [relation.left, relation.right].map(|side| match relation.signed {
            true => self.biased(side, facts),
            false => self.range(side, facts),
        });
        let truth = self.terms.apply(relation.operation, 1, left, right);
        match relation.holds {
            true => truth,
            false => self.terms.not(truth),
        }
    }

    fn of_select(
        &mut self,
        condition: Value<'ctx>,
        if_true: Value<'ctx>,
        if_false: Value<'ctx>,
        bits: u8,
        facts: FactSet,
    ) -> Range {
        let chosen = Claim {
            condition,
            truth: true,
        };
        let if_true = self.of_arm(if_true, chosen, facts);
        let if_false = self.of_arm(if_false, chosen.negated(), facts);
        let mut either = self
            .terms
            .apply(Operation::Between, bits, if_true, if_false);
        let sources = self.range(condition, facts).sources;
        // If a whole launch takes one arm, its buffers need not have room for the other.
        either.is_tight &= !sources.is_empty();
        either.sources = either.sources.union(sources);
        either
    }

    /// The range of an arm of a `select`, which matters only where the claim that chooses it holds.
    fn of_arm(&mut self, arm: Value<'ctx>, chosen: Claim<'ctx>, facts: FactSet) -> Range {
        let facts = self.facts.add(facts, chosen, Origin::Choice);
        self.range(arm, facts)
    }

    /// The range of a signed number plus the value of its sign bit. Such sums order as unsigned numbers do.
    fn biased(&mut self, value: Value<'ctx>, facts: FactSet) -> Range {
        let bits = value.bits().unwrap_or(64);
        let range = self.range(value, facts);
        self.terms
            .with_constant(Operation::Add, bits, range, sign_bit(value))
    }
}

/// The value that an integer's top bit has in an unsigned number.
fn sign_bit(value: Value<'_>) -> u64 {
    1 << (value.bits().unwrap_or(64) - 1)
}
