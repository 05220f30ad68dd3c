//! The ranges of phis, and so of the variables that loops step.
//!
//! A loop that goes on while `next < limit` needs nothing special, since that is a fact on its back edge. But LLVM
//! often turns the test into `next != limit`, and a second counter has no test of its own. Their ranges come from the
//! number of iterations:
//!
//! ```text
//! %k = phi [ 0, %entry ], [ %next, %loop ]                   {0 to count - 1}
//! %index = phi [ %first, %entry ], [ %index.next, %loop ]    first + {0 to count - 1} * 3
//! %index.next = add %index, 3
//! %next = add %k, 1
//! %again = icmp ne %next, %count
//! ```

use rockernel_code_object::{Interval, Operation};

use super::Ranges;
use super::facts::{FactSet, Origin};
use super::terms::{Range, Sources};
use crate::analysis::expr::{Expr, Relation};
use crate::llvm::Value;

/// A phi that starts at `first`, and is `next` after each iteration: itself plus `step`, which never changes.
#[derive(Clone, Copy)]
struct Counter<'ctx> {
    phi: Value<'ctx>,
    first: Value<'ctx>,
    next: Value<'ctx>,
    step: Value<'ctx>,
    header: usize,
    /// What is known on entering the loop.
    on_entry: FactSet,
    /// What is known on going round again.
    on_back_edge: FactSet,
}

/// A test that ends a loop when a counter, which goes up or down by one, comes to a limit that never changes.
#[derive(Clone, Copy)]
struct ExitTest<'ctx> {
    counter: Counter<'ctx>,
    /// Whether it compares the counter's next value. It compares the phi otherwise.
    tests_next: bool,
    limit: Value<'ctx>,
    counts_up: bool,
    /// The counter's width.
    bits: u8,
}

impl<'ctx> Ranges<'_, 'ctx> {
    pub(super) fn of_phi(&mut self, phi: Value<'ctx>, bits: u8) -> Range {
        let Some(block) = self.cfg.block_of(phi) else {
            return self.terms.unknown(bits);
        };
        let mut range = match self.as_counter(phi) {
            Some(counter) => self.of_counter(counter, bits),
            // Nothing says which of the edges a launch takes.
            None => self.of_incoming(phi, block, bits).loosened(),
        };
        range.sources = range
            .sources
            .without(Sources::MEMORY)
            .union(Sources::phis_of(block));
        range
    }

    fn of_counter(&mut self, counter: Counter<'ctx>, bits: u8) -> Range {
        if let Some(test) = self.exit_test(counter) {
            return self.of_counted(counter, test, bits);
        }
        let range = self.of_incoming(counter.phi, counter.header, bits);
        self.narrowed_by_steps(counter, bits, range)
    }

    /// The range that holds each of a phi's values, as it is on its own edge.
    fn of_incoming(&mut self, phi: Value<'ctx>, block: usize, bits: u8) -> Range {
        let mut all = None;
        for (value, from) in self.cfg.incoming(phi) {
            let facts = self.facts_on_edge(from, block);
            let one = self.range(value, facts);
            all = Some(match all {
                Some(all) => self.terms.apply(Operation::Between, bits, all, one),
                None => one,
            });
        }
        all.unwrap_or_else(|| self.terms.unknown(bits))
    }

    fn as_counter(&mut self, phi: Value<'ctx>) -> Option<Counter<'ctx>> {
        let header = self.cfg.block_of(phi)?;
        let mut incoming = <[_; 2]>::try_from(self.cfg.incoming(phi)).ok()?;
        incoming.sort_by_key(|&(_, from)| from);
        let [(first, preheader), (next, latch)] = incoming;
        let step = next.step_from(phi)?;
        let is_loop = preheader < header && self.cfg.dominates(header, latch);
        (is_loop && self.is_invariant(step, header)).then(|| Counter {
            phi,
            first,
            next,
            step,
            header,
            on_entry: self.facts_on_edge(preheader, header),
            on_back_edge: self.facts_on_edge(latch, header),
        })
    }

    /// Whether a value is made before the loop with this header.
    fn is_invariant(&self, value: Value<'ctx>, header: usize) -> bool {
        match self.cfg.block_of(value) {
            Some(block) => block != header && self.cfg.dominates(block, header),
            None => !value.is_instruction(),
        }
    }

    /// Narrows a counter's range by where it starts and how it steps.
    fn narrowed_by_steps(&mut self, counter: Counter<'ctx>, bits: u8, mut range: Range) -> Range {
        // A counter that cannot wrap never falls below its start.
        if counter.next.is_sum() {
            let first = self.range(counter.first, counter.on_entry);
            range = self.terms.apply(Operation::AtLeast, bits, range, first);
        }
        // Low bits that are zero in the start and the step stay zero.
        match counter.first.integer().zip(counter.step.integer()) {
            Some((first, step)) if (first | step) % 2 == 0 && step != 0 => {
                let ones = Interval::all(bits).high;
                let mask = (ones << (first | step).trailing_zeros()) & ones;
                self.terms.with_constant(Operation::And, bits, range, mask)
            }
            _ => range,
        }
    }

    /// The test that ends a counter's loop. It may be of this counter or of another.
    fn exit_test(&mut self, counter: Counter<'ctx>) -> Option<ExitTest<'ctx>> {
        let mut inequalities = Vec::new();
        for (_, fact) in self.facts.of(counter.on_back_edge) {
            if let Some(relation) = fact.relation
                && fact.origin == Origin::Choice
                && relation.is_unequal()
            {
                inequalities.push(relation);
            }
        }
        inequalities
            .into_iter()
            .find_map(|Relation { left, right, .. }| {
                self.as_exit_test(left, right, counter.header)
                    .or_else(|| self.as_exit_test(right, left, counter.header))
            })
    }

    /// Understands `tested != limit`, which holds on the back edge to `header`.
    fn as_exit_test(
        &mut self,
        tested: Value<'ctx>,
        limit: Value<'ctx>,
        header: usize,
    ) -> Option<ExitTest<'ctx>> {
        let phi = match tested.expr() {
            Expr::Binary(Operation::Add, phi, _) => phi,
            _ => tested,
        };
        if !matches!(phi.expr(), Expr::Phi) {
            return None;
        }
        let counter = self.as_counter(phi)?;
        let bits = phi.bits()?;
        let step = counter.step.integer()?;
        let minus_one = Interval::all(bits).high;
        let is_exit_test = counter.header == header
            && (tested == phi || tested == counter.next)
            && (step == 1 || step == minus_one)
            && self.is_invariant(limit, header);
        is_exit_test.then_some(ExitTest {
            counter,
            tests_next: tested == counter.next,
            limit,
            counts_up: step == 1,
            bits,
        })
    }

    /// The range of a counter in a loop that `test` ends.
    fn of_counted(&mut self, counter: Counter<'ctx>, test: ExitTest<'ctx>, bits: u8) -> Range {
        let start = self.range(test.counter.first, counter.on_entry);
        let limit = self.range(test.limit, counter.on_entry);
        if test.counter.phi == counter.phi && self.stays_below_limit(test) {
            let any = self.terms.unknown(bits);
            let below = self.terms.apply(Operation::Below, bits, any, limit);
            return self.terms.apply(Operation::AtLeast, bits, below, start);
        }

        // This is how often the back edge is taken. If it wraps, then so does the tested counter.
        let mut repeats = match test.counts_up {
            true => self
                .terms
                .apply(Operation::Subtract, test.bits, limit, start),
            false => self
                .terms
                .apply(Operation::Subtract, test.bits, start, limit),
        };
        if test.tests_next {
            repeats = self
                .terms
                .with_constant(Operation::Subtract, test.bits, repeats, 1);
        }
        let iteration = self
            .terms
            .with_constant(Operation::Between, test.bits, repeats, 0);
        let first = self.range(counter.first, counter.on_entry);
        let mut range = self.after_steps(counter, bits, first, iteration);
        // Where a later start means fewer iterations, the latest start and the most iterations never come together.
        range.is_tight &= !first.sources.overlaps(repeats.sources);
        range
    }

    /// Whether the tested counter starts below its limit and goes up, so that the loop ends before it gets there.
    fn stays_below_limit(&self, test: ExitTest<'ctx>) -> bool {
        let on_entry = self.facts.of(test.counter.on_entry);
        let mut relations = on_entry.filter_map(|(_, fact)| fact.relation);
        test.counts_up
            && test.tests_next
            && relations.any(|relation| {
                relation.is_below()
                    && relation.left == test.counter.first
                    && relation.right == test.limit
            })
    }

    /// The range of a counter that has taken `count` steps from `first`.
    fn after_steps(
        &mut self,
        counter: Counter<'ctx>,
        bits: u8,
        first: Range,
        count: Range,
    ) -> Range {
        match counter.step.integer() {
            // As an unsigned number a negative step is huge, and its multiples would wrap.
            Some(step) if step >> (bits - 1) == 1 => {
                let magnitude = step.wrapping_neg() & Interval::all(bits).high;
                let distance =
                    self.terms
                        .with_constant(Operation::Multiply, bits, count, magnitude);
                self.terms.apply(Operation::Subtract, bits, first, distance)
            }
            _ => {
                let step = self.range(counter.step, counter.on_entry);
                let distance = self.terms.apply(Operation::Multiply, bits, count, step);
                self.terms.apply(Operation::Add, bits, first, distance)
            }
        }
    }
}
