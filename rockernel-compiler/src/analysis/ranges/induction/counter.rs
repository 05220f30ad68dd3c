//! The range of a phi that each iteration adds the same to.

use rockernel_code_object::{Interval, Operation};

use crate::analysis::expr::{Expr, Relation};
use crate::analysis::ranges::facts::{Fact, FactSet, Origin};
use crate::analysis::ranges::shape::{Precision, Roots, Shape, Spacing};
use crate::analysis::ranges::terms::Term;
use crate::analysis::ranges::{Range, Ranges};
use crate::llvm::Value;

/// A phi that starts at `first`, and is `next` after each iteration: itself plus `step`, which never changes.
#[derive(Clone, Copy)]
pub(super) struct Counter<'ctx> {
    phi: Value<'ctx>,
    first: Value<'ctx>,
    next: Value<'ctx>,
    step: Value<'ctx>,
    bits: u8,
    header: usize,
    latch: usize,
    /// What is known on entering the loop.
    on_entry: FactSet,
    /// What is known on going round again.
    on_back_edge: FactSet,
}

impl<'ctx> Counter<'ctx> {
    /// How much it falls by, if its step is a negative constant.
    fn fall(self) -> Option<u64> {
        self.step
            .signed_integer()
            .filter(|&step| step < 0)
            .map(i64::unsigned_abs)
    }

    /// Whether a value is the counter, give or take a constant or its step.
    fn is_followed_by(self, value: Value<'ctx>) -> bool {
        match value.expr() {
            _ if value == self.phi || value == self.next => true,
            Expr::Binary(Operation::Add, inner, offset) => {
                offset.is_integer() && self.is_followed_by(inner)
            }
            _ => false,
        }
    }
}

/// A test that ends a loop when a counter, which goes up or down by one, comes to a limit that never changes.
#[derive(Clone, Copy)]
struct ExitTest<'ctx> {
    counter: Counter<'ctx>,
    /// Whether it compares the counter's next value. It compares the phi otherwise.
    tests_next: bool,
    limit: Value<'ctx>,
    /// Whether the loop goes on while the two differ. Otherwise it does while the counter is below the limit.
    is_inequality: bool,
}

impl<'ctx> Ranges<'_, 'ctx> {
    pub(super) fn as_counter(&mut self, phi: Value<'ctx>) -> Option<Counter<'ctx>> {
        let header = self.cfg.block_of(phi)?;
        let mut incoming = <[_; 2]>::try_from(self.cfg.incoming(phi)).ok()?;
        incoming.sort_by_key(|&(_, from)| from);
        let [(first, preheader), (next, latch)] = incoming;
        let step = next.step_from(phi)?;
        let bits = phi.bits()?;
        let is_loop = preheader < header && self.cfg.dominates(header, latch);
        (is_loop && self.is_invariant(step, header)).then(|| Counter {
            phi,
            first,
            next,
            step,
            bits,
            header,
            latch,
            on_entry: self.facts_on_edge(preheader, header),
            on_back_edge: self.facts_on_edge(latch, header),
        })
    }

    pub(super) fn of_counter(&mut self, counter: Counter<'ctx>) -> Range<'ctx> {
        match self.exit_test(counter) {
            Some(test) if test.counter.phi != counter.phi => self.of_counted(counter, test),
            Some(test) if test.is_inequality => match self.stays_below_limit(test) {
                Some(is_signed) => self.of_rising(test, is_signed),
                None => self.of_counted(counter, test),
            },
            _ => self.of_tested(counter),
        }
    }

    /// Whether a value is made before the loop with this header.
    fn is_invariant(&self, value: Value<'ctx>, header: usize) -> bool {
        match self.cfg.block_of(value) {
            Some(block) => block != header && self.cfg.dominates(block, header),
            None => !value.is_instruction(),
        }
    }

    /// The tests that a loop must pass to go round again, other than its checks.
    fn tests_in_loop(&self, counter: Counter<'ctx>) -> Vec<Fact<'ctx>> {
        let facts = self
            .facts
            .since(counter.on_entry, counter.on_back_edge)
            .into_iter();
        Vec::from_iter(
            facts
                .map(|(_, fact)| fact)
                .filter(|fact| fact.origin == Origin::Choice),
        )
    }

    /// The shape of a counter that steps by one, and that no other tests than those of itself end.
    fn shape_between_limits(&mut self, counter: Counter<'ctx>) -> Shape<'ctx> {
        let first = self.range(counter.first, counter.on_entry);
        let mut shape = Shape::of_root(Roots::iteration(counter.header)).joined(&first.shape);
        let tests = self.tests_in_loop(counter);
        let mut has_limit = false;
        for relation in tests.iter().map(|test| test.relation) {
            let sides = relation.map(|relation| [relation.left, relation.right]);
            let others = sides
                .into_iter()
                .flatten()
                .filter(|&side| !counter.is_followed_by(side));
            match Vec::from_iter(others)[..] {
                // It tests for overflow.
                [] if relation.is_some() => {}
                [limit] if self.is_invariant(limit, counter.header) => {
                    shape = shape.joined(&self.range(limit, counter.on_entry).shape);
                    has_limit = true;
                }
                _ => shape = shape.at_best(Precision::Near),
            }
        }
        if self.is_behind_an_unknown_choice(counter.header, counter.latch) {
            shape = shape.at_best(Precision::Near);
        }
        shape.may_seem_negative |= counter.fall().is_some();
        if has_limit {
            shape
        } else {
            shape.joined(&Shape::unknown())
        }
    }

    /// The range of a counter whose limits are facts on its back edge.
    fn of_tested(&mut self, counter: Counter<'ctx>) -> Range<'ctx> {
        let bits = counter.bits;
        let first = self.range(counter.first, counter.on_entry);
        let step = self.range(counter.step, counter.on_entry);
        let tested = self.of_incoming(counter.phi, counter.header).term;
        let limits = [counter.phi, counter.next]
            .map(|value| self.facts.limits_on(value, counter.on_back_edge));
        let is_signed = limits.iter().flatten().any(|(_, limit)| limit.is_signed);

        let [all, start] = [tested, first.term].map(|term| self.ordered(term, bits, is_signed));
        let ones = Interval::all(bits).high;
        let wraps = match counter.fall() {
            Some(fall) => self.terms.with_constant(Operation::Less, 1, all, fall),
            None if counter.next.is_sum() && !is_signed => self.terms.constant(0),
            None => {
                let room = self
                    .terms
                    .with_constant(Operation::Xor, bits, step.term, ones);
                self.terms.apply(Operation::Less, 1, room, all)
            }
        };
        // This is zero alone if no step can wrap, and otherwise has the greatest number too.
        let doubt = self
            .terms
            .with_constant(Operation::Multiply, bits, wraps, ones);
        let doubt = self.terms.with_constant(Operation::Between, bits, doubt, 0);
        let mut term = match counter.fall() {
            Some(_) => {
                let most = self.terms.apply(Operation::Max, bits, start, doubt);
                self.terms.apply(Operation::AtMost, bits, all, most)
            }
            None => {
                let certainty = self.terms.with_constant(Operation::Xor, bits, doubt, ones);
                let least = self.terms.apply(Operation::Min, bits, start, certainty);
                self.terms.apply(Operation::AtLeast, bits, all, least)
            }
        };

        let mut shape = self.shape_between_limits(counter);
        let magnitude = counter.step.signed_integer().map(i64::unsigned_abs);
        let starts = self.terms.bounds(first.term).span();
        if first.shape.is_launch_constant()
            && step.shape.is_launch_constant()
            && magnitude != Some(1)
            && counter.fall().is_none()
        {
            let reached = self.whole_steps(term, start, step.term, bits);
            let reached = self.terms.apply(Operation::Between, bits, reached, doubt);
            term = self.terms.apply(Operation::Within, bits, term, reached);
            shape.spacing = magnitude.map_or(Spacing::Rows, |gap| Spacing::Gaps(gap.max(1)));
        } else if magnitude != Some(1) {
            // The work-items' starts must fill the gaps between one's steps.
            let is_filled = !first.shape.is_launch_constant()
                && first.shape.spacing == Spacing::Dense
                && step.shape.is_launch_constant()
                && magnitude.is_none_or(|gap| gap.saturating_sub(1) <= starts);
            if !is_filled {
                shape = shape.at_best(Precision::Near);
            }
        }
        let term = self.ordered(term, bits, is_signed);
        let term = self.with_low_zeros(term, counter);
        Range { term, shape }
    }

    /// The part of `all` that whole steps from `start` lead to. That is one number, and none of `all` is below it.
    fn whole_steps(&mut self, all: Term, start: Term, step: Term, bits: u8) -> Term {
        let distance = self.terms.apply(Operation::Subtract, bits, all, start);
        let count = self.terms.apply(Operation::Divide, bits, distance, step);
        let distance = self.terms.apply(Operation::Multiply, bits, count, step);
        self.terms.apply(Operation::Add, bits, start, distance)
    }

    /// Low bits that are zero in the start and the step stay zero, even if the counter wraps.
    fn with_low_zeros(&mut self, term: Term, counter: Counter<'ctx>) -> Term {
        match counter.first.integer().zip(counter.step.integer()) {
            Some((first, step)) if (first | step) % 2 == 0 && step != 0 => {
                let ones = Interval::all(counter.bits).high;
                let mask = (ones << (first | step).trailing_zeros()) & ones;
                let masked = self
                    .terms
                    .with_constant(Operation::And, counter.bits, term, mask);
                self.terms
                    .apply(Operation::Within, counter.bits, term, masked)
            }
            _ => term,
        }
    }

    /// Makes unsigned numbers that are in the same order as the given ones. This undoes itself.
    fn ordered(&mut self, term: Term, bits: u8, is_signed: bool) -> Term {
        if is_signed {
            self.terms.biased(term, bits)
        } else {
            term
        }
    }

    /// The test that ends a counter's loop. It may be of this counter or of another.
    fn exit_test(&mut self, counter: Counter<'ctx>) -> Option<ExitTest<'ctx>> {
        let tests = self.tests_in_loop(counter);
        let mut relations = tests.into_iter().filter_map(|test| test.relation);
        relations.find_map(|relation| {
            let Relation { left, right, .. } = relation;
            match (relation.operation, relation.holds) {
                (Operation::Less, true) => self.as_exit_test([left, right], false, counter.header),
                (Operation::Equal, false) => self
                    .as_exit_test([left, right], true, counter.header)
                    .or_else(|| self.as_exit_test([right, left], true, counter.header)),
                _ => None,
            }
        })
    }

    /// Understands `tested != limit` or `tested < limit`, which holds on the back edge to `header`.
    fn as_exit_test(
        &mut self,
        [tested, limit]: [Value<'ctx>; 2],
        is_inequality: bool,
        header: usize,
    ) -> Option<ExitTest<'ctx>> {
        let phi = match tested.expr() {
            Expr::Binary(Operation::Add, phi, _) => phi,
            _ => tested,
        };
        phi.as_phi()?;
        let counter = self.as_counter(phi)?;
        let step = counter.step.signed_integer()?;
        let is_exit_test = counter.header == header
            && counter.bits > 1
            && (tested == phi || tested == counter.next)
            && (step == 1 || (step == -1 && is_inequality))
            && self.is_invariant(limit, header);
        is_exit_test.then_some(ExitTest {
            counter,
            tests_next: tested == counter.next,
            limit,
            is_inequality,
        })
    }

    /// If the tested counter starts below its limit and goes up, so that the loop ends before it gets there: whether
    /// that is as signed numbers.
    fn stays_below_limit(&self, test: ExitTest<'ctx>) -> Option<bool> {
        let ExitTest { counter, limit, .. } = test;
        let mut relations = self
            .facts
            .of(counter.on_entry)
            .filter_map(|(_, fact)| fact.relation);
        let below = relations.find(|relation| {
            relation.operation == Operation::Less
                && relation.holds
                && relation.left == counter.first
                && relation.right == limit
        })?;
        (counter.fall().is_none() && test.tests_next).then_some(below.signed)
    }

    /// The range of a counter that [stays below its limit](Self::stays_below_limit).
    fn of_rising(&mut self, test: ExitTest<'ctx>, is_signed: bool) -> Range<'ctx> {
        let Counter {
            first,
            bits,
            on_entry,
            ..
        } = test.counter;
        let [start, limit] = [first, test.limit].map(|value| {
            let range = self.range(value, on_entry);
            self.ordered(range.term, bits, is_signed)
        });
        let any = self.unknown(bits).term;
        let below = self.terms.apply(Operation::Below, bits, any, limit);
        let between = self.terms.apply(Operation::AtLeast, bits, below, start);
        Range {
            term: self.ordered(between, bits, is_signed),
            shape: self.shape_between_limits(test.counter),
        }
    }

    /// The range of a counter in a loop that `test` ends.
    fn of_counted(&mut self, counter: Counter<'ctx>, test: ExitTest<'ctx>) -> Range<'ctx> {
        let start = self.range(test.counter.first, counter.on_entry);
        let limit = self.range(test.limit, counter.on_entry);
        let width = test.counter.bits;
        let [from, to] = match test.counter.fall() {
            None => [&start, &limit],
            Some(_) => [&limit, &start],
        };
        // This is how often the back edge is taken at most. If it wraps, then so does the tested counter.
        let mut repeats = self
            .terms
            .apply(Operation::Subtract, width, to.term, from.term);
        if test.tests_next {
            repeats = self
                .terms
                .with_constant(Operation::Subtract, width, repeats, 1);
        }
        let iteration = self
            .terms
            .with_constant(Operation::Between, width, repeats, 0);

        let first = self.range(counter.first, counter.on_entry);
        let step = self.range(counter.step, counter.on_entry);
        let distance = self
            .terms
            .apply(Operation::Multiply, counter.bits, iteration, step.term);
        let term = self
            .terms
            .apply(Operation::Add, counter.bits, first.term, distance);

        let precision = self.shape_between_limits(test.counter).precision;
        let count = to.shape.clone().joined(&from.shape.clone().reversed());
        let mut steps = Shape::of_root(Roots::iteration(counter.header))
            .joined(&count)
            .at_best(precision);
        // Where the ends vary, the least end less the greatest start may wrap.
        if !count.is_launch_constant() && !self.terms.is_never_negative(repeats, width) {
            steps = steps.at_best(Precision::Near);
            steps.may_seem_huge = true;
        }
        if counter.fall().is_some() {
            steps = steps.reversed();
            steps.may_seem_negative = true;
        }
        let steps = steps.times(
            &step.shape,
            counter.step.signed_integer().map(i64::unsigned_abs),
        );
        let spans = [first.term, distance].map(|term| self.terms.bounds(term).span());
        Range {
            term,
            shape: Shape::of_sum(&first.shape, &steps, spans),
        }
    }
}
