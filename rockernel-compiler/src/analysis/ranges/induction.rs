//! The ranges of phis, and so of the variables that loops step.

use rockernel_code_object::Interval;
use rockernel_code_object::Operation::*;

use super::Ranges;
use super::facts::Context;
use super::launch::PLACES;
use super::terms::Range;
use crate::analysis::expr::{Expr, Relation};
use crate::llvm::Value;

/// A phi that starts at `first`, and is `next` after each turn: itself plus `step`, which never changes.
#[derive(Clone, Copy)]
struct Counter<'ctx> {
    phi: Value<'ctx>,
    first: Value<'ctx>,
    next: Value<'ctx>,
    step: Value<'ctx>,
    header: usize,
    /// What is known on entering the loop, and on going round again.
    entry: Context,
    again: Context,
}

impl<'ctx> Ranges<'_, 'ctx> {
    pub(crate) fn phi(&mut self, phi: Value<'ctx>, bits: u8) -> Range {
        let Some(block) = self.cfg.block_of(phi) else {
            return self.terms.unknown(bits);
        };
        let counter = self.counter(phi);
        let counted = counter.and_then(|counter| self.counted(counter, bits));
        let mut range = counted.unwrap_or_else(|| {
            let mut all = None;
            for (value, from) in self.cfg.incoming(phi) {
                let context = self.on_edge(from, block);
                let one = self.range(value, context);
                all = Some(all.map_or(one, |all| self.apply(Between, bits, all, one)));
            }
            all.unwrap_or_else(|| self.terms.unknown(bits))
        });
        if let (None, Some(counter)) = (counted, counter) {
            range = self.stepped(counter, bits, range);
        }
        // Elsewhere nothing says which values a launch comes to.
        range.known &= counter.is_some();
        range.varies = range.varies & !Range::DATA | 1 << (PLACES + block % (63 - PLACES));
        range
    }

    fn counter(&mut self, phi: Value<'ctx>) -> Option<Counter<'ctx>> {
        let header = self.cfg.block_of(phi)?;
        let mut incoming = <[_; 2]>::try_from(self.cfg.incoming(phi)).ok()?;
        incoming.sort_by_key(|&(_, from)| from);
        let [(first, before), (next, latch)] = incoming;
        let step = match next.expr() {
            Expr::Binary(Add, a, step) | Expr::Binary(Add, step, a) if a == phi => step,
            _ => return None,
        };
        let is_loop = before < header && self.cfg.dominates(header, latch);
        (is_loop && self.is_fixed(step, header)).then(|| Counter {
            phi,
            first,
            next,
            step,
            header,
            entry: self.on_edge(before, header),
            again: self.on_edge(latch, header),
        })
    }

    /// Whether a value is made before a loop.
    fn is_fixed(&self, value: Value<'ctx>, header: usize) -> bool {
        let is_before = |block| block != header && self.cfg.dominates(block, header);
        !value.is_instruction() || self.cfg.block_of(value).is_some_and(is_before)
    }

    /// Sharpens a counter's range by where it starts and how it steps.
    fn stepped(&mut self, counter: Counter<'ctx>, bits: u8, mut range: Range) -> Range {
        if counter.next.is_sum() {
            let first = self.range(counter.first, counter.entry);
            range = self.apply(AtLeast, bits, range, first);
        }
        // Low bits that are zero in the start and the step stay zero.
        match Option::zip(counter.first.integer(), counter.step.integer()) {
            Some((first, step)) if (first | step) % 2 == 0 && step != 0 => {
                let mask = Interval::all(bits).high << (first | step).trailing_zeros();
                let mask = mask & Interval::all(bits).high;
                self.terms.with_constant(And, bits, range, mask)
            }
            _ => range,
        }
    }

    /// The range of a counter in a loop that ends when it, or another, comes to a limit by steps of one.
    fn counted(&mut self, counter: Counter<'ctx>, bits: u8) -> Option<Range> {
        let unequal = |relation: &Relation<'_>| relation.operation == Equal && !relation.holds;
        let relations = self.facts.of(counter.again);
        let relations = relations.filter_map(|(_, fact)| fact.relation.filter(|_| !fact.is_check));
        let sides = |r: Relation<'ctx>| [(r.left, r.right), (r.right, r.left)];
        let tests: Vec<_> = relations.filter(unequal).flat_map(sides).collect();
        let (leader, tested, limit) = tests.into_iter().find_map(|(tested, limit)| {
            let phi = match tested.expr() {
                Expr::Binary(Add, phi, _) => phi,
                _ => tested,
            };
            let leader = matches!(phi.expr(), Expr::Phi).then(|| self.counter(phi))??;
            let is_unit = [1, Interval::all(phi.bits()?).high].contains(&leader.step.integer()?);
            let fits = leader.header == counter.header && [phi, leader.next].contains(&tested);
            (fits && is_unit && self.is_fixed(limit, leader.header))
                .then_some((leader, tested, limit))
        })?;

        let (wide, is_up) = (leader.phi.bits()?, leader.step.integer() == Some(1));
        let [start, end] = [leader.first, limit].map(|value| self.range(value, counter.entry));
        let is_ordered = |relation: Relation<'ctx>| {
            let stated = (relation.operation, relation.left, relation.right);
            relation.holds && !relation.signed && stated == (Less, leader.first, limit)
        };
        let mut entry = self.facts.of(counter.entry);
        if leader.phi == counter.phi
            && is_up
            && tested == leader.next
            && entry.any(|(_, fact)| fact.relation.is_some_and(is_ordered))
        {
            drop(entry);
            let any = self.terms.unknown(bits);
            let below = self.apply(Below, bits, any, end);
            return Some(self.apply(AtLeast, bits, below, start));
        }
        drop(entry);

        // The turns before the last. If that wraps, so does the counter.
        let mut turns = match is_up {
            true => self.apply(Subtract, wide, end, start),
            false => self.apply(Subtract, wide, start, end),
        };
        if tested == leader.next {
            turns = self.terms.with_constant(Subtract, wide, turns, 1);
        }
        let turn = self.terms.with_constant(Between, wide, turns, 0);
        let first = self.range(counter.first, counter.entry);
        let mut range = match counter.step.integer() {
            Some(step) if step >> (bits - 1) == 1 => {
                let back = step.wrapping_neg() & Interval::all(bits).high;
                let gone = self.terms.with_constant(Multiply, bits, turn, back);
                self.apply(Subtract, bits, first, gone)
            }
            _ => {
                let step = self.range(counter.step, counter.entry);
                let gone = self.apply(Multiply, bits, turn, step);
                self.apply(Add, bits, first, gone)
            }
        };
        // A later start then means fewer turns, and the bounds would be too wide to pass a check.
        range.known &= first.varies & turns.varies == 0;
        Some(range)
    }
}
