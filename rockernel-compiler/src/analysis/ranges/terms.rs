//! Expressions in a launch's arguments and sizes, which the host can evaluate to intervals.

use std::collections::{BTreeSet, HashMap};

use rockernel_code_object::{Conditions, Interval, Operation, Step};

/// The bounds of a value, as a term.
///
/// Only `term` bears on soundness. The rest judges whether a condition on it would hold for the launches
/// that do not panic: one that fails sends the whole launch to the general entry.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Range {
    term: u16,
    /// Whether the bounds come from the launch, and not only from the type of a value read from memory.
    pub known: bool,
    /// A bit for each index and loop counter that the value depends on. None if it is the same everywhere.
    pub varies: u64,
    /// A bit for each fact that narrowed the bounds, by its number modulo 64.
    pub facts: u64,
}

impl Range {
    /// The bit of `varies` for whatever is read from memory.
    pub const DATA: u64 = 1 << 63;
}

/// Every term of one kernel, each once, and those that a launch must make true.
#[derive(Default)]
pub(crate) struct Terms {
    /// With each, its bounds over all launches that meet the requirements.
    steps: Vec<(Step, Interval)>,
    numbers: HashMap<Step, u16>,
    /// In order, each after the steps that it needs.
    required: BTreeSet<u16>,
    needed: BTreeSet<u16>,
    /// Whether there were more terms than numbers. Nothing found since then holds.
    pub overflowed: bool,
}

impl Terms {
    fn intern(&mut self, step: Step, bounds: Interval) -> Range {
        let next = u16::try_from(self.steps.len());
        self.overflowed |= next.is_err();
        let term = *self.numbers.entry(step).or_insert_with(|| {
            self.steps.push((step, bounds));
            next.unwrap_or(0)
        });
        Range {
            term,
            known: true,
            varies: 0,
            facts: 0,
        }
    }

    pub fn constant(&mut self, value: u64) -> Range {
        self.intern(Step::Constant(value), Interval::point(value))
    }

    pub fn argument(&mut self, offset: u16, bytes: u8) -> Range {
        self.intern(Step::Argument { offset, bytes }, Interval::all(8 * bytes))
    }

    /// Any value of a width.
    pub fn unknown(&mut self, bits: u8) -> Range {
        let (zero, most) = (self.constant(0), self.constant(Interval::all(bits).high));
        Range {
            known: false,
            varies: Range::DATA,
            ..self.apply(Operation::Between, bits, zero, most)
        }
    }

    /// What holds a range's value in every launch that meets the requirements.
    pub fn bounds(&self, range: Range) -> Interval {
        self.steps[usize::from(range.term)].1
    }

    /// Records what the host or a requirement ensures of a value. Terms made from it afterwards gain by it.
    pub fn trust(&mut self, range: Range, low: u64, high: u64) {
        let bounds = &mut self.steps[usize::from(range.term)].1;
        (bounds.low, bounds.high) = (bounds.low.max(low), bounds.high.min(high));
    }

    pub fn apply(&mut self, operation: Operation, bits: u8, mut a: Range, mut b: Range) -> Range {
        use Operation::*;
        let known = match operation {
            Min | And => a.known && b.known || self.caps(a, b) || self.caps(b, a),
            Remainder | Below | AtMost => b.known,
            Above | AtLeast => a.known,
            _ => a.known && b.known,
        };
        if matches!(operation, Add | Multiply) && b.term < a.term {
            (a, b) = (b, a);
        }
        let bounds = operation.apply(bits, self.bounds(a), self.bounds(b));
        let operands = [a.term, b.term];
        let step = Step::Apply {
            operation,
            bits,
            operands,
        };
        let is_narrowing = matches!(operation, Below | AtMost | Above | AtLeast);
        let term = match bounds.single() {
            Some(value) => self.constant(value).term,
            None if is_narrowing && self.leaves(operation, a, b) => a.term,
            None => self.intern(step, bounds).term,
        };
        Range {
            term,
            known,
            varies: a.varies | if is_narrowing { 0 } else { b.varies },
            facts: a.facts | b.facts,
        }
    }

    /// Whether `limit` is an argument that is there to keep `value` in bounds.
    fn caps(&self, value: Range, limit: Range) -> bool {
        !value.known && limit.known && self.bounds(limit).single().is_none()
    }

    /// Whether knowing that `a` is on one side of `b` says nothing new in any launch.
    fn leaves(&self, operation: Operation, a: Range, b: Range) -> bool {
        let (a, b) = (self.bounds(a), self.bounds(b));
        match operation {
            Operation::Below => a.high < b.low,
            Operation::AtMost => a.high <= b.low,
            Operation::Above => a.low > b.high,
            _ => a.low >= b.high,
        }
    }

    pub fn with_constant(&mut self, operation: Operation, bits: u8, a: Range, b: u64) -> Range {
        let b = self.constant(b);
        self.apply(operation, bits, a, b)
    }

    /// Makes it a condition of the launch that a truth value is 1, if that can be and there is room.
    /// Returns whether it is then certain to be.
    pub fn require(&mut self, truth: Range) -> bool {
        if let Some(always) = self.bounds(truth).single() {
            return always == 1;
        }
        let (mut needed, mut pending) = (self.needed.clone(), vec![truth.term]);
        let mut has_argument = false;
        let mut seen = BTreeSet::new();
        while let Some(term) = pending.pop() {
            match self.steps[usize::from(term)].0 {
                Step::Apply { operands, .. } if seen.insert(term) => pending.extend(operands),
                Step::Argument { .. } => has_argument = true,
                _ => {}
            }
            needed.insert(term);
        }
        // Without an argument it would fail as it did here, in every launch.
        let fits = needed.len() + self.required.len() < Conditions::MAX_STEPS;
        if has_argument && fits {
            self.needed = needed;
            self.required.insert(truth.term);
        }
        has_argument && fits
    }

    /// Requires that a value of the launch is at most `most`.
    pub fn limit(&mut self, argument: Range, most: u64) -> bool {
        let within = self.with_constant(Operation::Less, 64, argument, most + 1);
        let required = self.require(within);
        if required {
            self.trust(argument, 0, most);
        }
        required
    }

    /// The requirements, with only the steps that they need.
    pub fn conditions(&self) -> Option<Conditions> {
        let (mut steps, mut places) = (Vec::new(), HashMap::new());
        for &term in &self.needed {
            let mut step = self.steps[usize::from(term)].0;
            if let Step::Apply { operands, .. } = &mut step {
                *operands = operands.map(|operand| places[&operand]);
            }
            places.insert(term, steps.len() as u16);
            steps.push(step);
            if self.required.contains(&term) {
                steps.push(Step::Require(places[&term]));
            }
        }
        Conditions::new(steps).filter(|_| !self.overflowed)
    }
}
