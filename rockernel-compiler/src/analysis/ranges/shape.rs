//! Whether a launch reaches the bounds that its terms give.
//!
//! Nothing here bears on soundness. But a requirement that fails sends the whole launch to the general entry, so only
//! those are made that every launch meets which does not panic.
//!
//! Intervals forget what their values have in common: they take `x - x` to run from the least `x` less the greatest.
//! So a [`Shape`] lists the variables that a value rises or falls with, and its bounds are exact only if each variable
//! can be at the end that suits them, whatever the others are.

use rockernel_code_object::Operation;

use super::facts::FactId;
use crate::llvm::Value;

/// How near a launch comes to a range's bounds.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) enum Precision {
    /// They may be only those of the type, as for a value from memory.
    Unknown,
    /// They come from the launch, and so are about as large as the values are.
    Near,
    /// Some work-item has each, unless a branch that has not narrowed the range keeps it away.
    Exact,
}

/// A set of the things that vary independently within a launch.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub(super) struct Roots(u128);

impl Roots {
    /// Whatever is read from memory, or is otherwise unknown.
    pub(super) const MEMORY: Self = Self(1);
    /// The low digit of a work-item's position on x, such as its lane. It is independent of the high one.
    pub(super) const LOW_DIGIT: Self = Self(1 << 1);

    /// Memory and the positions have the bits below this one.
    const FIRST_LOOP_BIT: usize = 8;

    pub(super) fn local(axis: usize) -> Self {
        match axis {
            0 => Self(1 << 2).union(Self::LOW_DIGIT),
            _ => Self(1 << (2 + axis)),
        }
    }

    pub(super) fn group(axis: usize) -> Self {
        Self(1 << (5 + axis))
    }

    /// The iteration of the loop with this header. Loops may share a bit, for which a check can only stay.
    pub(super) fn iteration(header: usize) -> Self {
        Self(1 << (Self::FIRST_LOOP_BIT + header % (128 - Self::FIRST_LOOP_BIT)))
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

/// Something that varies, and that a value follows in one direction.
#[derive(Clone, Copy, PartialEq, Eq)]
struct Variable<'ctx> {
    /// The value that it is, unless it is just one root.
    value: Option<Value<'ctx>>,
    roots: Roots,
    is_rising: bool,
}

/// How far apart a value's possible numbers lie.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Spacing {
    /// It takes every number between its bounds.
    Dense,
    /// It moves in steps of a size that the launch gives, such as that of a workgroup.
    Rows,
    /// It may skip numbers, and its runs start this far apart.
    Gaps(u64),
}

/// What a test has left of a value with gaps: it may stay short of the test's limit.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
enum Slack {
    None,
    /// It has been multiplied since, as a row's number is. A position within the row may be added.
    InRows,
    /// The test vouches for each number below its limit, but adding to the value may lead past all that it has.
    Direct,
    /// Such a sum, whose upper bound is not exact until it is limited again.
    Past,
}

/// How a value varies within a launch.
#[derive(Clone)]
pub(crate) struct Shape<'ctx> {
    pub precision: Precision,
    variables: Vec<Variable<'ctx>>,
    pub(super) spacing: Spacing,
    slack: Slack,
    /// Whether its bounds may cross zero, although the value does not.
    pub(super) may_seem_negative: bool,
    /// Whether such bounds have been taken for unsigned, and so may be far from the value.
    pub may_seem_huge: bool,
    /// The kernel's own tests that have narrowed it, or what it is made of.
    pub(super) tests: Vec<FactId>,
}

impl<'ctx> Shape<'ctx> {
    /// That of one number in each launch, which the host can compute.
    pub(super) fn launch_constant() -> Self {
        Self {
            precision: Precision::Exact,
            variables: Vec::new(),
            spacing: Spacing::Dense,
            slack: Slack::None,
            may_seem_negative: false,
            may_seem_huge: false,
            tests: Vec::new(),
        }
    }

    /// That of a position or a counter, which takes each number between its bounds.
    pub(super) fn of_root(roots: Roots) -> Self {
        Self::launch_constant().into_variable(None, roots)
    }

    pub(super) fn unknown() -> Self {
        Self::of_root(Roots::MEMORY).at_best(Precision::Unknown)
    }

    pub(crate) fn is_launch_constant(&self) -> bool {
        self.precision == Precision::Exact && self.variables.is_empty()
    }

    pub(crate) fn is_exact(&self) -> bool {
        self.precision == Precision::Exact && self.slack != Slack::Past
    }

    pub(super) fn roots(&self) -> Roots {
        let roots = self.variables.iter().map(|variable| variable.roots);
        roots.fold(Roots::default(), Roots::union)
    }

    pub(super) fn at_best(mut self, precision: Precision) -> Self {
        self.precision = self.precision.min(precision);
        self
    }

    /// The shape of a value that follows none of its variables in one direction, and so is a variable itself.
    pub(super) fn into_variable(mut self, value: Option<Value<'ctx>>, roots: Roots) -> Self {
        if roots != Roots::default() {
            let is_rising = true;
            self.variables = vec![Variable {
                value,
                roots,
                is_rising,
            }];
        }
        self
    }

    /// The shape of a value that falls where this one rises.
    pub(super) fn reversed(mut self) -> Self {
        for variable in &mut self.variables {
            variable.is_rising = !variable.is_rising;
        }
        self
    }

    /// The shape of a value that rises with this one and with another. It keeps this one's spacing.
    pub(super) fn joined(mut self, other: &Self) -> Self {
        self.precision = self.precision.min(other.precision);
        for variable in &other.variables {
            if !self.variables.contains(variable) {
                if self.roots().overlaps(variable.roots) {
                    self.precision = self.precision.min(Precision::Near);
                }
                self.variables.push(*variable);
            }
        }
        self.may_seem_negative |= other.may_seem_negative;
        self.may_seem_huge |= other.may_seem_huge;
        if other.slack == Slack::Past {
            self.slack = Slack::Past;
        }
        self.with_tests(&other.tests)
    }

    pub(super) fn with_tests(mut self, tests: &[FactId]) -> Self {
        for test in tests {
            if !self.tests.contains(test) {
                self.tests.push(*test);
            }
        }
        self
    }

    /// The shape of a value after one of the kernel's tests has limited it by `bound`.
    pub(super) fn limited(
        mut self,
        value: Value<'ctx>,
        operation: Operation,
        bound: &Self,
    ) -> Self {
        let is_upper = matches!(
            operation,
            Operation::Below | Operation::AtMost | Operation::Within
        );
        if self.precision == Precision::Unknown && is_upper {
            // Data need not come near the limit.
            self.precision = Precision::Near;
        }
        if is_upper {
            self = self.capped();
        }
        // The bounds of its parts no longer add up to its own.
        if self.variables.len() > 1 {
            let roots = self.roots();
            self = self.into_variable(Some(value), roots);
        }
        self.joined(bound)
    }

    /// The shape of a value that has got an upper limit.
    pub(super) fn capped(mut self) -> Self {
        self.slack = match self.spacing {
            Spacing::Dense => Slack::None,
            _ => Slack::Direct,
        };
        self
    }

    /// The shape of a sum, whose operands' bounds lie `spans` apart at most.
    pub(super) fn of_sum(a: &Self, b: &Self, spans: [u64; 2]) -> Self {
        let mut sum = a.clone().joined(b);
        sum.spacing = match (a.spacing, b.spacing) {
            _ if b.is_launch_constant() => a.spacing,
            _ if a.is_launch_constant() => b.spacing,
            (Spacing::Dense, Spacing::Gaps(gap)) if gap - 1 <= spans[0] => Spacing::Dense,
            (Spacing::Gaps(gap), Spacing::Dense) if gap - 1 <= spans[1] => Spacing::Dense,
            (Spacing::Gaps(a), Spacing::Gaps(b)) => Spacing::Gaps(a.max(b)),
            (gaps @ Spacing::Gaps(_), _) | (_, gaps @ Spacing::Gaps(_)) => gaps,
            (Spacing::Rows, Spacing::Rows) => Spacing::Rows,
            _ => Spacing::Dense,
        };
        sum.slack = a.slack.max(b.slack);
        if a.overshoots_with(b) || b.overshoots_with(a) {
            sum.slack = Slack::Past;
        }
        sum
    }

    fn overshoots_with(&self, added: &Self) -> bool {
        match self.slack {
            Slack::None | Slack::Past => false,
            Slack::InRows => added.spacing != Spacing::Dense && added.slack != Slack::Direct,
            Slack::Direct => added.spacing != Spacing::Rows,
        }
    }

    /// The shape of this value times another, which is `constant` if it is known at build time.
    pub(super) fn times(self, other: &Self, constant: Option<u64>) -> Self {
        let spacing = match (self.spacing, constant) {
            _ if self.is_launch_constant() && other.is_launch_constant() => Spacing::Dense,
            (spacing, Some(0 | 1)) => spacing,
            (Spacing::Dense, Some(factor)) => Spacing::Gaps(factor),
            (Spacing::Gaps(gap), Some(factor)) => Spacing::Gaps(gap.saturating_mul(factor)),
            _ => Spacing::Rows,
        };
        let slack = match self.slack.max(other.slack) {
            Slack::Direct => Slack::InRows,
            slack => slack,
        };
        Self {
            spacing,
            slack,
            ..self.joined(other)
        }
    }

    /// The shape of a value that is computed from this one as an unsigned number.
    pub(super) fn taken_as_unsigned(mut self) -> Self {
        self.may_seem_huge |= std::mem::take(&mut self.may_seem_negative);
        self
    }
}
