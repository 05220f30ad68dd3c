//! What the branches that lead to a place say about the values there.
//!
//! A fact comes from an edge that every path to the place takes. The values in it are then still the ones that were
//! tested: a path that computed one anew, and came on without the edge, would avoid the edge.

use rockernel_code_object::Operation;

use crate::analysis::expr::{Expr, Relation};
use crate::llvm::Value;

/// The most parts into which an `&&` is taken apart.
const MOST_CONJUNCTS: usize = 16;

/// The statement that an `i1` has a certain value.
#[derive(Clone, Copy)]
pub(crate) struct Claim<'ctx> {
    pub condition: Value<'ctx>,
    pub truth: bool,
}

impl<'ctx> Claim<'ctx> {
    pub(crate) fn negated(self) -> Self {
        Self {
            truth: !self.truth,
            ..self
        }
    }

    /// The simplest claims that all hold exactly when this one does, from left to right.
    pub(crate) fn conjuncts(self) -> Vec<Self> {
        let mut found = Vec::new();
        let mut pending = vec![self];
        while let Some(claim) = pending.pop() {
            let truth = claim.truth;
            match (claim.condition.expr(), truth) {
                (Expr::Constant(value), _) if value == u64::from(truth) => {}
                _ if found.len() + pending.len() >= MOST_CONJUNCTS => found.push(claim),
                (Expr::Binary(Operation::And, a, b), true)
                | (Expr::Binary(Operation::Or, a, b), false) => {
                    pending.extend([b, a].map(|condition| Self { condition, truth }));
                }
                (Expr::Binary(Operation::Xor, condition, one), _) if one.integer() == Some(1) => {
                    pending.push(Self { condition, truth }.negated());
                }
                _ => found.push(claim),
            }
        }
        found
    }
}

/// Why a fact holds.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Origin {
    /// The kernel would have panicked otherwise.
    Check,
    /// The kernel would have gone on elsewhere.
    Choice,
}

/// A claim that is known to hold, and is not made of simpler ones.
#[derive(Clone, Copy)]
pub(crate) struct Fact<'ctx> {
    pub claim: Claim<'ctx>,
    pub origin: Origin,
    /// What was known already when this became known.
    pub earlier: FactSet,
    /// The claim as a relation, if its condition is a comparison.
    pub(super) relation: Option<Relation<'ctx>>,
    /// What the relation says of its left and of its right side.
    limits: [Option<Limit<'ctx>>; 2],
}

/// A fact's place in [`Facts`].
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub(crate) struct FactId(usize);

/// All that is known at a place. It names the latest fact, which leads to the earlier ones.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub(crate) struct FactSet(Option<FactId>);

impl FactSet {
    pub(crate) const EMPTY: Self = Self(None);
}

/// Any facts, in one word. Facts whose numbers differ by 64 share a bit, so it may seem to hold more than it does.
#[derive(Clone, Copy, Debug, Default)]
pub(crate) struct FactMask(u64);

impl FactMask {
    pub(crate) fn may_contain(self, fact: FactId) -> bool {
        self.0 & Self::bit(fact) != 0
    }

    pub(super) fn insert(&mut self, fact: FactId) {
        self.0 |= Self::bit(fact);
    }

    pub(super) fn union(self, other: Self) -> Self {
        Self(self.0 | other.0)
    }

    fn bit(FactId(number): FactId) -> u64 {
        1 << (number % 64)
    }
}

/// The facts of one function.
#[derive(Default)]
pub(crate) struct Facts<'ctx>(Vec<Fact<'ctx>>);

impl<'ctx> Facts<'ctx> {
    /// The facts of a set, the latest first.
    pub(crate) fn of(&self, set: FactSet) -> impl Iterator<Item = (FactId, &Fact<'ctx>)> {
        std::iter::successors(set.0, |&id| self.get(id).earlier.0).map(|id| (id, self.get(id)))
    }

    pub(super) fn get(&self, FactId(number): FactId) -> &Fact<'ctx> {
        &self.0[number]
    }

    /// The set that has all of `set`, and a claim besides.
    pub(super) fn add(&mut self, mut set: FactSet, claim: Claim<'ctx>, origin: Origin) -> FactSet {
        for claim in claim.conjuncts() {
            let id = FactId(self.0.len());
            let relation = Relation::of(claim.condition, claim.truth);
            self.0.push(Fact {
                claim,
                origin,
                earlier: set,
                relation,
                limits: relation.map_or([None; 2], Limit::on_both_sides),
            });
            set = FactSet(Some(id));
        }
        set
    }

    /// The limits that a set puts on a value, or on it plus a constant, each with its fact. The earliest is first.
    pub(super) fn limits_on(&self, value: Value<'ctx>, set: FactSet) -> Vec<(FactId, Limit<'ctx>)> {
        let mut found = Vec::new();
        for (id, fact) in self.of(set) {
            for limit in fact.limits.iter().flatten() {
                if limit.subject == value || limit.sum.is_some_and(|sum| sum.base == value) {
                    found.push((id, *limit));
                }
            }
        }
        found.reverse();
        found
    }
}

/// What a comparison says of one of its sides: `subject` is below `bound`, at most `bound`, and so on.
#[derive(Clone, Copy)]
pub(super) struct Limit<'ctx> {
    subject: Value<'ctx>,
    /// The parts of `subject`, if it is such a sum. LLVM tests `a <= x && x < b` as `x - a < b - a`.
    pub sum: Option<ConstantSum<'ctx>>,
    /// `Below`, `AtMost`, `Above` or `AtLeast`.
    pub operation: Operation,
    pub bound: Value<'ctx>,
}

/// `base + offset`, which wraps at `bits` bits.
#[derive(Clone, Copy)]
pub(super) struct ConstantSum<'ctx> {
    pub base: Value<'ctx>,
    pub offset: u64,
    pub bits: u8,
}

impl<'ctx> Limit<'ctx> {
    /// `None` if the subject is a constant, of which nothing can be learnt.
    fn new(subject: Value<'ctx>, operation: Operation, bound: Value<'ctx>) -> Option<Self> {
        let subject = unextended(subject);
        let sum = match subject.expr() {
            Expr::Constant(_) => return None,
            Expr::Binary(Operation::Add, base, offset) => {
                let parts = offset.integer().zip(subject.bits());
                parts.map(|(offset, bits)| ConstantSum {
                    base: unextended(base),
                    offset,
                    bits,
                })
            }
            _ => None,
        };
        Some(Self {
            subject,
            sum,
            operation,
            bound,
        })
    }

    /// The limits on the left and on the right side. Ranges are unsigned, so a signed relation gives none.
    fn on_both_sides(relation: Relation<'ctx>) -> [Option<Self>; 2] {
        let Relation { left, right, .. } = relation;
        let (on_left, on_right) = match (relation.operation, relation.holds) {
            _ if relation.signed => return [None; 2],
            (Operation::Less, true) => (Operation::Below, Operation::Above),
            (Operation::Less, false) => (Operation::AtLeast, Operation::AtMost),
            (Operation::Equal, true) => (Operation::AtMost, Operation::AtMost),
            (Operation::Equal, false) if right.integer() == Some(0) => {
                (Operation::Above, Operation::Below)
            }
            _ => return [None; 2],
        };
        [
            Self::new(left, on_left, right),
            Self::new(right, on_right, left),
        ]
    }
}

/// The same number, before any `zext`.
pub(super) fn unextended(value: Value<'_>) -> Value<'_> {
    match value.expr() {
        Expr::Extend(inner) => unextended(inner),
        _ => value,
    }
}
