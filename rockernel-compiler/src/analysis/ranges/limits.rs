//! Narrows a range by what the facts say of its value.

use rockernel_code_object::Operation;

use super::facts::{FactSet, Limit, Origin, unextended};
use super::shape::Precision;
use super::terms::Term;
use super::{Range, Ranges};
use crate::llvm::Value;

impl<'ctx> Ranges<'_, 'ctx> {
    /// Narrows a value's range by each fact about it, or about it plus a constant, the earliest first.
    pub(super) fn narrowed_by_facts(
        &mut self,
        value: Value<'ctx>,
        bits: u8,
        mut range: Range<'ctx>,
        facts: FactSet,
    ) -> Range<'ctx> {
        for (id, limit) in self.facts.limits_on(value, facts) {
            // An argument is one number in each launch. Only its bounds over all launches can gain.
            if range.shape.is_launch_constant() && !unextended(limit.bound).is_constant() {
                continue;
            }
            let fact = *self.facts.get(id);
            let bound = self.range(limit.bound, fact.earlier);
            if bound.shape.precision == Precision::Unknown
                && range.shape.precision != Precision::Unknown
            {
                continue;
            }
            range.term = self.narrowed_by_limit(value, bits, range.term, limit, bound.term);
            // A launch that does not panic has no value that a check would have cut off.
            if fact.origin == Origin::Choice && !range.shape.is_launch_constant() {
                let shape = range.shape.limited(value, limit.operation, &bound.shape);
                range.shape = shape.with_tests(&[id]);
            }
        }
        range
    }

    fn narrowed_by_limit(
        &mut self,
        value: Value<'ctx>,
        bits: u8,
        term: Term,
        limit: Limit<'ctx>,
        bound: Term,
    ) -> Term {
        let Some(sum) = limit.sum.filter(|sum| sum.base == value) else {
            return self.limited(term, bits, limit, bound);
        };
        // The limit is on `value + offset`. That sum is narrowed, and the offset is taken off again.
        let term = self.widened(term, bits, sum.bits);
        let shifted = self
            .terms
            .with_constant(Operation::Add, sum.bits, term, sum.offset);
        let narrowed = self.limited(shifted, sum.bits, limit, bound);
        let unshifted =
            self.terms
                .with_constant(Operation::Subtract, sum.bits, narrowed, sum.offset);
        // The subtraction may wrap, and so be wider than `term`.
        let both = self
            .terms
            .apply(Operation::Within, sum.bits, term, unshifted);
        self.narrowed_back(both, bits, sum.bits)
    }

    /// Applies a limit to a term of `bits` bits. The comparison may have been made of its extension.
    fn limited(&mut self, term: Term, bits: u8, limit: Limit<'ctx>, bound: Term) -> Term {
        let width = limit.bound.bits().unwrap_or(64);
        let wide = self.widened(term, bits, width);
        let is_unsigned = !limit.is_signed
            || (self.terms.is_never_negative(wide, width)
                && self.terms.is_never_negative(bound, width));
        let narrowed = match is_unsigned {
            true => self.terms.apply(limit.operation, width, wide, bound),
            false => {
                let narrowed = self.apply_signed(limit.operation, width, wide, bound);
                self.terms.apply(Operation::Within, width, wide, narrowed)
            }
        };
        self.narrowed_back(narrowed, bits, width)
    }

    fn widened(&mut self, term: Term, bits: u8, width: u8) -> Term {
        if width > bits {
            self.terms.extended(term, bits)
        } else {
            term
        }
    }

    /// Undoes [`Self::widened`].
    fn narrowed_back(&mut self, term: Term, bits: u8, width: u8) -> Term {
        if width > bits {
            self.truncated(term, bits)
        } else {
            term
        }
    }
}
