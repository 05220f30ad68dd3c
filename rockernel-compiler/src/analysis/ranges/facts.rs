//! What the branches that lead to a place say about the values there.
//!
//! A fact comes from an edge that every path to the place takes. The values in it are then still the ones that were
//! tested: a path that computed one anew, and came on without the edge, would avoid the edge.

use std::collections::HashMap;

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
    /// The claim that a condition is true.
    pub(crate) fn that(condition: Value<'ctx>) -> Self {
        Self {
            condition,
            truth: true,
        }
    }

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
    /// The kernel would have panicked otherwise, or else would have come here later, as at the end of a loop.
    Certain,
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
    /// How many facts are earlier.
    depth: usize,
    /// An earlier set, by way of which any other is reached in few steps.
    shortcut: FactSet,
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

/// The facts of one function.
#[derive(Default)]
pub(crate) struct Facts<'ctx> {
    all: Vec<Fact<'ctx>>,
    /// The limits on each value, or on it plus a constant, in the order of their facts.
    limits: HashMap<Value<'ctx>, Vec<(FactId, Limit<'ctx>)>>,
    /// The facts that say whether each condition holds.
    conditions: HashMap<Value<'ctx>, Vec<FactId>>,
}

impl<'ctx> Facts<'ctx> {
    /// The facts of a set, the latest first.
    pub(crate) fn of(&self, set: FactSet) -> impl Iterator<Item = (FactId, &Fact<'ctx>)> {
        std::iter::successors(set.0, |&id| self.get(id).earlier.0).map(|id| (id, self.get(id)))
    }

    /// The facts of a set that were not known yet in `earlier`.
    pub(super) fn since(&self, earlier: FactSet, set: FactSet) -> Vec<(FactId, Fact<'ctx>)> {
        let new = self
            .of(set)
            .take_while(|&(id, _)| !self.contains(earlier, id));
        Vec::from_iter(new.map(|(id, fact)| (id, *fact)))
    }

    pub(super) fn get(&self, FactId(number): FactId) -> &Fact<'ctx> {
        &self.all[number]
    }

    /// The set that has all of `set`, and a claim besides.
    pub(super) fn add(&mut self, mut set: FactSet, claim: Claim<'ctx>, origin: Origin) -> FactSet {
        for claim in claim.conjuncts() {
            let id = FactId(self.all.len());
            self.conditions.entry(claim.condition).or_default().push(id);
            let relation = Relation::of(claim.condition, claim.truth);
            for limit in relation
                .into_iter()
                .flat_map(Limit::on_both_sides)
                .flatten()
            {
                for value in [Some(limit.subject), limit.sum.map(|sum| sum.base)]
                    .into_iter()
                    .flatten()
                {
                    self.limits.entry(value).or_default().push((id, limit));
                }
            }
            self.all.push(Fact {
                claim,
                origin,
                earlier: set,
                relation,
                depth: self.len(set),
                shortcut: self.shortcut_after(set),
            });
            set = FactSet(Some(id));
        }
        set
    }

    /// The limits that a set puts on a value, or on it plus a constant, each with its fact. The earliest is first.
    pub(super) fn limits_on(&self, value: Value<'ctx>, set: FactSet) -> Vec<(FactId, Limit<'ctx>)> {
        let all = self.limits.get(&value).into_iter().flatten();
        Vec::from_iter(all.filter(|(id, _)| self.contains(set, *id)).copied())
    }

    /// Whether a condition holds, if it is itself a fact of a set.
    pub(super) fn truth_of(&self, condition: Value<'ctx>, set: FactSet) -> Option<bool> {
        let mut all = self.conditions.get(&condition)?.iter();
        all.find(|&&id| self.contains(set, id))
            .map(|&id| self.get(id).claim.truth)
    }

    fn len(&self, set: FactSet) -> usize {
        set.0.map_or(0, |id| self.get(id).depth + 1)
    }

    /// Two shortcuts of one length make one of twice that. A search then takes logarithmic time.
    fn shortcut_after(&self, set: FactSet) -> FactSet {
        let once = set.0.map_or(set, |id| self.get(id).shortcut);
        let twice = once.0.map_or(once, |id| self.get(id).shortcut);
        let is_even = self.len(set) - self.len(once) == self.len(once) - self.len(twice);
        if is_even { twice } else { set }
    }

    fn contains(&self, mut set: FactSet, wanted: FactId) -> bool {
        let len = self.get(wanted).depth + 1;
        while let Some(fact) = set
            .0
            .map(|id| self.get(id))
            .filter(|fact| fact.depth >= len)
        {
            set = if self.len(fact.shortcut) >= len {
                fact.shortcut
            } else {
                fact.earlier
            };
        }
        set.0 == Some(wanted)
    }
}

/// What a comparison says of one of its sides: `subject` is below `bound`, at most `bound`, and so on.
#[derive(Clone, Copy)]
pub(super) struct Limit<'ctx> {
    pub subject: Value<'ctx>,
    /// The parts of `subject`, if it is such a sum. LLVM tests `a <= x && x < b` as `x - a < b - a`.
    pub sum: Option<ConstantSum<'ctx>>,
    /// `Below`, `AtMost`, `Above`, `AtLeast`, `Within` or `Unequal`.
    pub operation: Operation,
    /// Whether that is as signed numbers, of the bound's width.
    pub is_signed: bool,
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
    fn new(
        subject: Value<'ctx>,
        operation: Operation,
        is_signed: bool,
        bound: Value<'ctx>,
    ) -> Option<Self> {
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
            is_signed,
            bound,
        })
    }

    /// The limits on the left and on the right side.
    fn on_both_sides(relation: Relation<'ctx>) -> [Option<Self>; 2] {
        let Relation {
            left,
            right,
            signed,
            ..
        } = relation;
        let (on_left, on_right) = match (relation.operation, relation.holds) {
            (Operation::Less, true) => (Operation::Below, Operation::Above),
            (Operation::Less, false) => (Operation::AtLeast, Operation::AtMost),
            (_, true) => (Operation::Within, Operation::Within),
            (_, false) if right.integer() == Some(0) => (Operation::Above, Operation::Below),
            (_, false) => (Operation::Unequal, Operation::Unequal),
        };
        [
            Self::new(left, on_left, signed, right),
            Self::new(right, on_right, signed, left),
        ]
    }
}

/// The same number, before any `zext`.
pub(crate) fn unextended(value: Value<'_>) -> Value<'_> {
    match value.expr() {
        Expr::Extend(inner) => unextended(inner),
        _ => value,
    }
}
