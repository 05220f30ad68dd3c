//! Expressions in a launch's arguments and sizes, which the host can evaluate to intervals.
//!
//! A *term* is one [`Step`] of such an expression, whose operands are earlier terms. It has two meanings. In one launch
//! it is the interval that the host computes. At build time it has [bounds](Terms::bounds), which hold that interval
//! in every launch that meets the requirements.

use std::collections::{BTreeSet, HashMap};

use rockernel_code_object::{Conditions, Interval, Operation, Step};

use super::facts::FactMask;

/// The values that an integer may have, as a term.
///
/// Only the term bears on soundness. The other fields judge whether a requirement on it would hold for the launches
/// that do not panic, since one that fails sends the whole launch to the general entry.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Range {
    term: u16,
    /// Whether a launch is likely to come near the bounds. Those of a value from memory are only those of its type.
    pub is_tight: bool,
    /// What makes the value vary within a launch.
    pub sources: Sources,
    /// The facts that have narrowed it, or what it is made of.
    pub used_facts: FactMask,
}

impl Range {
    /// Whether it is one number in each launch, which the host can compute.
    pub(crate) fn is_launch_constant(self) -> bool {
        self.is_tight && self.sources.is_empty()
    }

    /// The same values, without the promise that a launch comes near the bounds.
    pub(super) fn loosened(self) -> Self {
        Self {
            is_tight: false,
            ..self
        }
    }
}

/// A set of the things that vary within a launch: the six positions, the phis of each block, and memory.
#[derive(Clone, Copy, Debug, Default)]
pub(crate) struct Sources(u64);

impl Sources {
    /// Whatever is read from memory, or is otherwise unknown.
    pub(super) const MEMORY: Self = Self(1 << 63);

    /// The positions have the bits below this one.
    const FIRST_PHI_BIT: usize = 6;

    pub(super) fn local(axis: usize) -> Self {
        Self(1 << axis)
    }

    pub(super) fn group(axis: usize) -> Self {
        Self(1 << (3 + axis))
    }

    /// Blocks may share a bit, which can only cost speed.
    pub(super) fn phis_of(block: usize) -> Self {
        Self(1 << (Self::FIRST_PHI_BIT + block % (63 - Self::FIRST_PHI_BIT)))
    }

    pub(crate) fn is_empty(self) -> bool {
        self.0 == 0
    }

    pub(crate) fn is_subset(self, other: Self) -> bool {
        self.without(other).is_empty()
    }

    pub(super) fn overlaps(self, other: Self) -> bool {
        self.0 & other.0 != 0
    }

    pub(super) fn union(self, other: Self) -> Self {
        Self(self.0 | other.0)
    }

    pub(super) fn without(self, other: Self) -> Self {
        Self(self.0 & !other.0)
    }
}

struct Term {
    step: Step,
    /// What holds its value in every launch that meets the requirements.
    bounds: Interval,
}

/// Every term of one kernel, each once, and those that a launch must make true.
#[derive(Default)]
pub(crate) struct Terms {
    /// A term's number is its place here, so it is greater than those of its operands.
    terms: Vec<Term>,
    numbers: HashMap<Step, u16>,
    /// The truth values that a launch must make 1.
    required: BTreeSet<u16>,
    /// Those, and all that they are made of.
    needed: BTreeSet<u16>,
    has_overflowed: bool,
}

impl Terms {
    /// Whether there were more terms than numbers. Nothing that was found since then holds.
    pub(crate) fn has_overflowed(&self) -> bool {
        self.has_overflowed
    }

    /// What holds a range's value in every launch that meets the requirements.
    pub(crate) fn bounds(&self, range: Range) -> Interval {
        self.terms[usize::from(range.term)].bounds
    }

    pub(super) fn constant(&mut self, value: u64) -> Range {
        self.intern(Step::Constant(value), Interval::point(value))
    }

    pub(super) fn argument(&mut self, offset: u16, bytes: u8) -> Range {
        self.intern(Step::Argument { offset, bytes }, Interval::all(8 * bytes))
    }

    /// Any value of a width.
    pub(super) fn unknown(&mut self, bits: u8) -> Range {
        let zero = self.constant(0);
        let greatest = self.constant(Interval::all(bits).high);
        Range {
            is_tight: false,
            sources: Sources::MEMORY,
            ..self.apply(Operation::Between, bits, zero, greatest)
        }
    }

    /// The range of an operation that wraps at `bits` bits.
    pub(crate) fn apply(
        &mut self,
        operation: Operation,
        bits: u8,
        mut a: Range,
        mut b: Range,
    ) -> Range {
        let is_tight = self.is_result_tight(operation, a, b);
        // With its operands in order, a sum or a product is one term however the kernel writes it.
        if matches!(operation, Operation::Add | Operation::Multiply) && b.term < a.term {
            std::mem::swap(&mut a, &mut b);
        }
        let bounds = operation.apply(bits, self.bounds(a), self.bounds(b));
        let term = match bounds.single() {
            Some(value) => self.constant(value).term,
            None if self.narrows_nothing(operation, a, b) => a.term,
            None => {
                let operands = [a.term, b.term];
                self.intern(
                    Step::Apply {
                        operation,
                        bits,
                        operands,
                    },
                    bounds,
                )
                .term
            }
        };
        let sources = match operation {
            // The value is still `a`. Only more is known of it.
            Operation::Below | Operation::AtMost | Operation::Above | Operation::AtLeast => {
                a.sources
            }
            _ => a.sources.union(b.sources),
        };
        Range {
            term,
            is_tight,
            sources,
            used_facts: a.used_facts.union(b.used_facts),
        }
    }

    /// The same, where the right operand is a number.
    pub(crate) fn with_constant(
        &mut self,
        operation: Operation,
        bits: u8,
        a: Range,
        b: u64,
    ) -> Range {
        let b = self.constant(b);
        self.apply(operation, bits, a, b)
    }

    /// The opposite of a truth value.
    pub(super) fn not(&mut self, truth: Range) -> Range {
        self.with_constant(Operation::Xor, 1, truth, 1)
    }

    /// Records what the host or a requirement ensures of a value. Terms made from it afterwards gain by it.
    pub(super) fn trust(&mut self, range: Range, low: u64, high: u64) {
        let bounds = &mut self.terms[usize::from(range.term)].bounds;
        bounds.low = bounds.low.max(low);
        bounds.high = bounds.high.min(high);
    }

    /// Requires of each launch that a truth value is 1, if a launch can make it so and there is room.
    ///
    /// Returns whether it is then certain to be 1.
    pub(crate) fn require(&mut self, truth: Range) -> bool {
        if let Some(always) = self.bounds(truth).single() {
            return always == 1;
        }
        let parts = self.parts_of(truth.term);
        let has_argument = parts
            .iter()
            .any(|&part| matches!(self.step(part), Step::Argument { .. }));
        // Without an argument the host would find in every launch what was found here: that it may be 0.
        if !has_argument {
            return false;
        }
        // Each requirement takes a step of its own besides.
        if self.needed.union(&parts).count() + self.required.len() >= Conditions::MAX_STEPS {
            return false;
        }
        self.needed.extend(parts);
        self.required.insert(truth.term);
        true
    }

    /// Requires that a value of the launch is at most `most`. Returns whether it is then certain to be.
    pub(crate) fn require_at_most(&mut self, value: Range, most: u64) -> bool {
        let is_within = self.with_constant(Operation::Less, 64, value, most + 1);
        let is_required = self.require(is_within);
        if is_required {
            self.trust(value, 0, most);
        }
        is_required
    }

    /// The requirements as the host takes them, with only the steps that they need. `None` after an overflow.
    pub(crate) fn conditions(&self) -> Option<Conditions> {
        if self.has_overflowed {
            return None;
        }
        let mut steps = Vec::new();
        let mut new_numbers = HashMap::new();
        for &term in &self.needed {
            let mut step = self.step(term);
            if let Step::Apply { operands, .. } = &mut step {
                *operands = operands.map(|operand| new_numbers[&operand]);
            }
            let number = steps.len() as u16;
            new_numbers.insert(term, number);
            steps.push(step);
            if self.required.contains(&term) {
                steps.push(Step::Require(number));
            }
        }
        Conditions::new(steps)
    }

    fn step(&self, term: u16) -> Step {
        self.terms[usize::from(term)].step
    }

    /// The term of a step, which gets `bounds` if it is new.
    fn intern(&mut self, step: Step, bounds: Interval) -> Range {
        let next = u16::try_from(self.terms.len());
        self.has_overflowed |= next.is_err();
        let term = *self.numbers.entry(step).or_insert_with(|| {
            self.terms.push(Term { step, bounds });
            next.unwrap_or(0)
        });
        Range {
            term,
            is_tight: true,
            sources: Sources::default(),
            used_facts: FactMask::default(),
        }
    }

    /// A term, and all that it is made of.
    fn parts_of(&self, term: u16) -> BTreeSet<u16> {
        let mut parts = BTreeSet::new();
        let mut pending = vec![term];
        while let Some(term) = pending.pop() {
            if parts.insert(term)
                && let Step::Apply { operands, .. } = self.step(term)
            {
                pending.extend(operands);
            }
        }
        parts
    }

    /// A result is as tight as the operands that decide its upper bound, which is the one that checks test.
    fn is_result_tight(&self, operation: Operation, a: Range, b: Range) -> bool {
        match operation {
            Operation::Min | Operation::And => {
                (a.is_tight && b.is_tight) || self.is_clamp(a, b) || self.is_clamp(b, a)
            }
            Operation::Remainder | Operation::Below | Operation::AtMost => b.is_tight,
            Operation::Above | Operation::AtLeast => a.is_tight,
            _ => a.is_tight && b.is_tight,
        }
    }

    /// Whether `limit` comes from the launch, and so is likely to be there to keep an unknown `value` in bounds.
    fn is_clamp(&self, value: Range, limit: Range) -> bool {
        !value.is_tight && limit.is_tight && self.bounds(limit).single().is_none()
    }

    /// Whether the operation says that `a` is on one side of `b`, and that is so in every launch anyway.
    fn narrows_nothing(&self, operation: Operation, a: Range, b: Range) -> bool {
        let a = self.bounds(a);
        let b = self.bounds(b);
        match operation {
            Operation::Below => a.high < b.low,
            Operation::AtMost => a.high <= b.low,
            Operation::Above => a.low > b.high,
            Operation::AtLeast => a.low >= b.high,
            _ => false,
        }
    }
}
