//! Puts a copy before a loop that takes several iterations at a time.
//!
//! ```text
//! preheader:  br enough iterations are left, %copy, %header
//! copy:       br no iteration leaves early, %bodies, %header      for each round of lookahead
//! bodies:     the body, `factor` times
//!             br enough iterations are left, %copy, %after
//! after:      br the last body's own test, %header, %exit
//! header:     the loop itself
//! ```

use super::counted_loop::CountedLoop;
use super::lookahead::{self, Lookahead, Round};
use crate::llvm::{Builder, Module, Predicate, Value};
use crate::optimize::copies::Copies;
use crate::optimize::fast_entry::Candidate;

/// Gives an innermost loop a copy of `factor` iterations.
///
/// If it goes on while counter and limit differ, its step must be a small constant and its counter have 32 bits or
/// more. Otherwise its counter must have 32 bits.
pub(super) fn insert<'ctx>(
    module: &Module<'ctx>,
    original: &CountedLoop<'ctx>,
    factor: u64,
    candidate: &Candidate,
) {
    let writer = Writer {
        builder: Builder::before(original.entry),
        original,
        factor,
        rounds: lookahead::plan(module, original, &candidate.buffers),
    };
    let latch = writer.write(candidate);
    // On NVIDIA this also keeps the assembler from unrolling either loop.
    original
        .latch
        .instruction()
        .add_loop_hint("llvm.loop.unroll.disable", None);
    latch.add_loop_hint("llvm.loop.unroll.disable", None);
}

struct Writer<'a, 'ctx> {
    builder: Builder<'ctx>,
    original: &'a CountedLoop<'ctx>,
    factor: u64,
    rounds: Vec<Round<'ctx>>,
}

impl<'ctx> Writer<'_, 'ctx> {
    /// Returns the copy's latch.
    fn write(&self, candidate: &Candidate) -> Value<'ctx> {
        let Self {
            builder, original, ..
        } = self;
        let preheader = builder.block();
        let header = original.new_block();
        let after = original.new_block();
        let bound = self.write_bound();
        let enters = self.write_has_enough(self.frozen(original.counter.first), bound);
        builder.branch(enters, header, original.header());
        original.entry.erase();

        builder.move_to_end(header);
        let phis = original.write_variables(builder);
        let mut values = phis.clone();
        let mut copies = Copies::default();
        let passed = Vec::from_iter(
            self.rounds
                .iter()
                .flat_map(|round| &round.exits)
                .map(|&(exit, _)| exit),
        );
        for loads in self.write_lookahead(candidate, &phis) {
            copies = original.with_variables(loads, &values);
            original.write_body(builder, &mut copies, &passed);
            values = original.next_values(&copies);
        }

        let next = match original.tests_next {
            true => copies.get(original.counter.next),
            false => self.frozen(copies.get(original.counter.next)),
        };
        let mut again = self.write_has_enough(next, bound);
        let repeats_if = original.latch.successor(true) == original.header();
        let own_test = copies.get(original.latch.condition());
        if !original.tests_next {
            let goes_on = if repeats_if {
                own_test
            } else {
                builder.not(own_test)
            };
            again = builder.select(goes_on, again, builder.context.truth(false));
        }
        let last_block = builder.block();
        let latch = builder.branch(again, header, after);
        original.close_variables(&phis, preheader, last_block, &copies);
        for (variable, value) in original.variables.iter().zip(values) {
            variable.phi.add_incoming(value, after);
        }

        builder.move_to_end(after);
        builder.branch(
            own_test,
            original.latch.successor(true),
            original.latch.successor(false),
        );
        copies.add_edge(after, original.exit, original.latch.instruction().block());
        latch.instruction()
    }

    /// How many steps past its present value the counter is last tested before the copy's last body.
    fn steps_ahead(&self) -> u64 {
        self.factor - 2 + u64::from(self.original.tests_next)
    }

    /// Writes what [`Self::write_has_enough`] compares with.
    fn write_bound(&self) -> Value<'ctx> {
        let Self {
            builder, original, ..
        } = self;
        let limit = self.frozen(original.limit);
        if original.goes_on_while == Predicate::Ne {
            return self.as_number(limit);
        }
        // In 64 bits nothing here wraps. A negative step counts as a huge one, for which there is never room.
        let is_signed = original.goes_on_while == Predicate::Slt;
        let step = builder.resize(self.frozen(original.step), 64, false);
        let limit = builder.resize(limit, 64, is_signed);
        let last = builder.sub(
            limit,
            builder.mul(step, step.with_value(self.steps_ahead())),
        );
        let least = if is_signed { i32::MIN.into() } else { 0 };
        let least = last.with_value(i64::cast_unsigned(least));
        builder.resize(
            builder.intrinsic("llvm.smax", Some(last), &[last, least]),
            32,
            false,
        )
    }

    /// Writes whether the loop has `factor` iterations left when the counter has this value, unless it is left early.
    fn write_has_enough(&self, counter: Value<'ctx>, bound: Value<'ctx>) -> Value<'ctx> {
        let Self {
            builder, original, ..
        } = self;
        if original.goes_on_while != Predicate::Ne {
            return builder.compare(original.goes_on_while, counter, bound);
        }
        let step = original
            .step
            .signed_integer()
            .expect("the step is a constant");
        let counter = self.as_number(counter);
        let distance = if step > 0 {
            builder.sub(bound, counter)
        } else {
            builder.sub(counter, bound)
        };
        builder.compare(
            Predicate::Ugt,
            distance,
            distance.with_value(step.unsigned_abs() * self.steps_ahead()),
        )
    }

    /// A value that the copy may branch on. It may be poison if the loop can end before its latch has tested it.
    fn frozen(&self, value: Value<'ctx>) -> Value<'ctx> {
        let is_tested = self.original.tests_next && self.original.early_exits.is_empty();
        match is_tested || value.is_integer() {
            true => value,
            false => self.builder.freeze(value),
        }
    }

    fn as_number(&self, value: Value<'ctx>) -> Value<'ctx> {
        match value.integer_bits() {
            Some(_) => value,
            None => self.builder.address_of(value),
        }
    }

    /// Writes the tests and loads that come before the bodies. Returns those loads for each iteration.
    fn write_lookahead(&self, candidate: &Candidate, values: &[Value<'ctx>]) -> Vec<Copies<'ctx>> {
        let Self {
            builder, original, ..
        } = self;
        let first = original.with_variables(Copies::default(), values);
        let mut lookahead =
            Lookahead::new(builder, original, candidate, first, self.factor as usize);
        for round in &self.rounds {
            let passed = original.new_block();
            builder.branch(lookahead.write_test(round), passed, original.header());
            for (variable, &value) in original.variables.iter().zip(values) {
                variable.phi.add_incoming(value, builder.block());
            }
            builder.move_to_end(passed);
            lookahead.write_loads(round);
        }
        lookahead.loads
    }
}
