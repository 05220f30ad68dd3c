//! Expressions in a launch's arguments and sizes, which the host can evaluate to intervals.
//!
//! A *term* is one [`Step`] of such an expression, whose operands are earlier terms. It stands for a set of numbers in
//! each launch. The interval that the host computes holds that set. So do the term's [bounds](Terms::bounds), in every
//! launch that meets the requirements.

use std::collections::{BTreeMap, BTreeSet, HashMap};
use std::hash::{DefaultHasher, Hash, Hasher};

use rockernel_code_object::{Conditions, Interval, Operation, Reason, Step};
use rockernel_device::abi::Header;

/// How many launches are made up to tell whether a requirement [is plausible](Terms::is_plausible).
const SAMPLES: u64 = 96;

/// What their arguments are: a radius, a tile, an extent and a buffer's length.
const SAMPLE_VALUES: [u64; 4] = [3, 32, 1 << 11, 1 << 29];

/// A term's place among the others, which is greater than those of its operands.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub(crate) struct Term(usize);

/// How a term is made.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
enum Form {
    /// A step that has no operands.
    Leaf(Step),
    Apply(Operation, u8, [Term; 2]),
}

/// Every term of one kernel, each once, and those that a launch must make true.
#[derive(Default)]
pub(crate) struct Terms {
    forms: Vec<Form>,
    bounds: Vec<Interval>,
    numbers: HashMap<Form, Term>,
    /// The truth values that a launch must make 1, each with the first reason that it was required for.
    required: BTreeMap<Term, Reason>,
    /// Those, and all that they are made of.
    needed: BTreeSet<Term>,
}

impl Terms {
    /// What holds a term's values in every launch that meets the requirements.
    pub(crate) fn bounds(&self, term: Term) -> Interval {
        self.bounds[term.0]
    }

    pub(crate) fn constant(&mut self, value: u64) -> Term {
        self.intern(Form::Leaf(Step::Constant(value)), Interval::point(value))
    }

    pub(super) fn argument(&mut self, offset: u16, bytes: u8) -> Term {
        self.intern(
            Form::Leaf(Step::Argument { offset, bytes }),
            Interval::all(8 * bytes),
        )
    }

    pub(super) fn wave_size(&mut self) -> Term {
        self.intern(Form::Leaf(Step::WaveSize), Step::WAVE_SIZES)
    }

    /// Any number from zero to `most`.
    pub(super) fn up_to(&mut self, most: u64) -> Term {
        let zero = self.constant(0);
        self.with_constant(Operation::Between, 64, zero, most)
    }

    /// The result of an operation that wraps at `bits` bits.
    pub(crate) fn apply(
        &mut self,
        operation: Operation,
        bits: u8,
        mut a: Term,
        mut b: Term,
    ) -> Term {
        // With its operands in order, a sum or a product is one term however the kernel writes it.
        if matches!(operation, Operation::Add | Operation::Multiply) && b < a {
            std::mem::swap(&mut a, &mut b);
        }
        let bounds = operation.apply(bits, self.bounds(a), self.bounds(b));
        match bounds.single() {
            Some(value) => self.constant(value),
            None if self.narrows_nothing(operation, a, b) => a,
            None => self.intern(Form::Apply(operation, bits, [a, b]), bounds),
        }
    }

    /// The same, where the right operand is a number.
    pub(crate) fn with_constant(
        &mut self,
        operation: Operation,
        bits: u8,
        a: Term,
        b: u64,
    ) -> Term {
        let b = self.constant(b);
        self.apply(operation, bits, a, b)
    }

    /// The opposite of a truth value.
    pub(super) fn not(&mut self, truth: Term) -> Term {
        self.with_constant(Operation::Xor, 1, truth, 1)
    }

    /// The same numbers of `bits` bits, as the operand of a wider operation. An interval that crosses zero is not one.
    pub(super) fn extended(&mut self, term: Term, bits: u8) -> Term {
        match matches!(self.forms[term.0], Form::Leaf(_)) || self.is_never_negative(term, bits) {
            true => term,
            false => self.with_constant(Operation::Max, bits, term, 0),
        }
    }

    /// The same numbers, with one in place of zero.
    pub(super) fn at_least_one(&mut self, term: Term, bits: u8) -> Term {
        match self.bounds(term).unsigned(bits).low {
            0 => self.with_constant(Operation::Max, bits, term, 1),
            _ => term,
        }
    }

    /// Signed numbers plus the value of their sign bit. Such sums order as unsigned numbers do. This undoes itself.
    pub(super) fn biased(&mut self, term: Term, bits: u8) -> Term {
        self.with_constant(Operation::Add, bits, term, sign_bit(bits))
    }

    /// Whether no value of a term has the sign bit of `bits` bits, or a higher one.
    pub(crate) fn is_never_negative(&self, term: Term, bits: u8) -> bool {
        self.bounds(term).is_at_most(sign_bit(bits) - 1)
    }

    /// Records what the host or a requirement ensures of a term. Terms made from it afterwards gain by it.
    pub(super) fn trust(&mut self, term: Term, bounds: Interval) {
        self.bounds[term.0] = Operation::Within.apply(64, self.bounds(term), bounds);
    }

    /// Requires of each launch that a truth value is 1, if a launch can make it so and there is room.
    ///
    /// Returns whether it is then certain to be 1.
    pub(crate) fn require(&mut self, truth: Term, reason: Reason) -> bool {
        if let Some(always) = self.bounds(truth).single() {
            return always == 1;
        }
        let parts = self.parts_of(truth);
        let is_argument =
            |part: &Term| matches!(self.forms[part.0], Form::Leaf(Step::Argument { .. }));
        // Without an argument the host would find in every launch what was found here: that it may be 0.
        if !parts.iter().any(is_argument) {
            return false;
        }
        // Each requirement takes a step of its own besides.
        let new = parts.difference(&self.needed).count();
        if self.needed.len() + new + self.required.len() >= Conditions::MAX_STEPS {
            return false;
        }
        self.needed.extend(parts);
        self.required.insert(truth, reason);
        self.trust(truth, Interval::point(1));
        if let Some(divisor) = self.tested_for_zero(truth) {
            let positive = Interval {
                low: 1,
                ..self.bounds(divisor)
            };
            self.trust(divisor, positive);
        }
        true
    }

    /// The term of which a truth value says that it is not zero, if its bounds start there.
    fn tested_for_zero(&self, truth: Term) -> Option<Term> {
        let Form::Apply(Operation::Xor, 1, [is_equal, one]) = self.forms[truth.0] else {
            return None;
        };
        let Form::Apply(Operation::Equal, _, [tested, zero]) = self.forms[is_equal.0] else {
            return None;
        };
        let constants = [one, zero].map(|term| self.bounds(term).single());
        let bounds = self.bounds(tested);
        (constants == [Some(1), Some(0)] && bounds.low == 0 && bounds.high != 0).then_some(tested)
    }

    /// Whether a truth value is 1 in any of some made-up launches. If not, hardly any launch would make it 1.
    ///
    /// They have a small grid, and each argument is a small number or a huge one.
    pub(crate) fn is_plausible(&self, truth: Term) -> bool {
        let parts = self.parts_of(truth);
        (0..SAMPLES).any(|launch| {
            let mut values = HashMap::new();
            for &term in &parts {
                let value = match self.forms[term.0] {
                    Form::Leaf(Step::Argument { offset, bytes }) => sample(launch, offset, bytes),
                    Form::Leaf(_) => Interval::point(self.bounds(term).low),
                    Form::Apply(operation, bits, [a, b]) => {
                        operation.apply(bits, values[&a], values[&b])
                    }
                };
                values.insert(term, value);
            }
            values[&truth].single() == Some(1)
        })
    }

    /// Requires that a term of `bits` bits is not negative as an `i32`, or else is one, as far as that is plausible.
    pub(crate) fn estimate_word(&mut self, term: Term, bits: u8, reason: Reason) {
        let is_size = self.with_constant(Operation::Less, 1, term, sign_bit(32));
        let shifted = self.with_constant(Operation::Add, 64, term, sign_bit(32));
        let is_signed_word = self.with_constant(Operation::Less, 1, shifted, 1 << 32);
        if self.is_plausible(is_size) {
            self.require_at_most(term, i32::MAX as u64, reason);
        } else if bits == 64 && self.is_plausible(is_signed_word) {
            self.require_signed_word(term, reason);
        }
    }

    /// Requires that a term is at most `most`. Returns whether it is then certain to be.
    pub(crate) fn require_at_most(&mut self, term: Term, most: u64, reason: Reason) -> bool {
        let is_within = self.with_constant(Operation::Less, 1, term, most + 1);
        let is_required = self.require(is_within, reason);
        if is_required {
            self.trust(term, Interval { low: 0, high: most });
        }
        is_required
    }

    /// Requires that the values of a term of 64 bits are those of an `i32`.
    pub(crate) fn require_signed_word(&mut self, term: Term, reason: Reason) {
        let shifted = self.with_constant(Operation::Add, 64, term, sign_bit(32));
        if self.require_at_most(shifted, u32::MAX.into(), reason) {
            self.trust(
                term,
                Interval::wrapped(64, i32::MIN.into(), i32::MAX.into()),
            );
        }
    }

    /// The requirements as the host takes them, with only the steps that they need.
    pub(crate) fn conditions(&self) -> Conditions {
        let mut steps = Vec::new();
        let mut numbers = HashMap::new();
        for &term in &self.needed {
            let number = steps.len() as u16;
            numbers.insert(term, number);
            steps.push(match self.forms[term.0] {
                Form::Leaf(step) => step,
                Form::Apply(operation, bits, operands) => Step::Apply {
                    operation,
                    bits,
                    operands: operands.map(|operand| numbers[&operand]),
                },
            });
            if self.required.contains_key(&term) {
                steps.push(Step::Require(number));
            }
        }
        Conditions::new(steps).expect("there is room for the steps, and each follows its operands")
    }

    /// The reason for each requirement, in the order that they have in the [conditions](Self::conditions).
    pub(crate) fn reasons(&self) -> Vec<Reason> {
        self.required.values().cloned().collect()
    }

    /// The places in the argument block of the integers that the requirements keep below 2³¹.
    pub(crate) fn small_arguments(&self) -> Vec<u64> {
        let mut offsets = Vec::new();
        for (number, form) in self.forms.iter().enumerate() {
            if let Form::Leaf(Step::Argument { offset, bytes: 8 }) = *form
                && self.is_never_negative(Term(number), 32)
            {
                offsets.push(offset.into());
            }
        }
        offsets
    }

    /// The term of a form. If it is not new, requirements since then may have given it narrower bounds.
    fn intern(&mut self, form: Form, bounds: Interval) -> Term {
        let term = *self.numbers.entry(form).or_insert(Term(self.forms.len()));
        if term.0 == self.forms.len() {
            self.forms.push(form);
            self.bounds.push(bounds);
        } else if bounds.span() < self.bounds(term).span() {
            self.bounds[term.0] = bounds;
        }
        term
    }

    /// A term, and all that it is made of.
    fn parts_of(&self, term: Term) -> BTreeSet<Term> {
        let mut parts = BTreeSet::new();
        let mut pending = vec![term];
        while let Some(term) = pending.pop() {
            if parts.insert(term)
                && let Form::Apply(_, _, operands) = self.forms[term.0]
            {
                pending.extend(operands);
            }
        }
        parts
    }

    /// Whether the operation says that `a` is on one side of `b`, and that is so in every launch anyway.
    fn narrows_nothing(&self, operation: Operation, a: Term, b: Term) -> bool {
        let is_same = a == b;
        let a = self.bounds(a).unsigned(64);
        let b = self.bounds(b).unsigned(64);
        match operation {
            Operation::Below => a.high < b.low,
            Operation::AtMost => a.high <= b.low,
            Operation::Above => a.low > b.high,
            Operation::AtLeast => a.low >= b.high,
            Operation::Unequal => a.high < b.low || b.high < a.low,
            Operation::Within | Operation::Either => is_same,
            _ => false,
        }
    }
}

/// What an integer in the argument block is in a made-up launch. It is the same in every build.
fn sample(launch: u64, offset: u16, bytes: u8) -> Interval {
    if usize::from(offset) < size_of::<Header>() {
        return Interval::point(8);
    }
    let mut hasher = DefaultHasher::new();
    (launch, offset).hash(&mut hasher);
    let value = SAMPLE_VALUES[hasher.finish() as usize % SAMPLE_VALUES.len()];
    Interval::point(value.min(sign_bit(8 * bytes) - 1))
}

/// The value that an integer's top bit has in an unsigned number.
pub(super) fn sign_bit(bits: u8) -> u64 {
    1 << (bits - 1)
}
