//! What the branches on the way to a place say about the values there.

use rockernel_code_object::Operation;

use crate::analysis::cfg::Cfg;
use crate::analysis::expr::{Expr, Relation};
use crate::llvm::Value;

/// All that is known at a place: the number of the last fact, which leads to those before it.
pub(crate) type Context = Option<usize>;

/// A truth value that is known, and is not made of simpler ones.
#[derive(Clone, Copy)]
pub(crate) struct Fact<'ctx> {
    pub before: Context,
    pub condition: Value<'ctx>,
    pub truth: bool,
    pub relation: Option<Relation<'ctx>>,
    /// What it says of its left and of its right side.
    pub limits: [Option<Limit<'ctx>>; 2],
    /// Whether it holds because the other way leads to a panic.
    pub is_check: bool,
}

/// `side` is `operation` of `other`: below it, at most it, and so on.
#[derive(Clone, Copy)]
pub(crate) struct Limit<'ctx> {
    pub side: Value<'ctx>,
    /// Where `side` is a value plus a constant, those two and the width of the sum.
    pub sum: Option<(Value<'ctx>, u64, u8)>,
    pub operation: Operation,
    pub other: Value<'ctx>,
}

/// The same number, before any widening.
pub(crate) fn unextended(value: Value<'_>) -> Value<'_> {
    match value.expr() {
        Expr::Extend(inner) => unextended(inner),
        _ => value,
    }
}

impl<'ctx> Limit<'ctx> {
    fn new(side: Value<'ctx>, operation: Operation, other: Value<'ctx>) -> Option<Self> {
        let side = unextended(side);
        let sum = match side.expr() {
            Expr::Constant(_) => return None,
            Expr::Binary(Operation::Add, value, offset) => {
                Option::zip(offset.integer(), side.bits())
                    .map(|(offset, bits)| (unextended(value), offset, bits))
            }
            _ => None,
        };
        Some(Self {
            side,
            sum,
            operation,
            other,
        })
    }

    fn both(relation: Relation<'ctx>) -> [Option<Self>; 2] {
        use Operation::*;
        let Relation { left, right, .. } = relation;
        let (of_left, of_right) = match (relation.operation, relation.holds) {
            _ if relation.signed => return [None; 2],
            (Less, true) => (Below, Above),
            (Less, false) => (AtLeast, AtMost),
            (_, true) => (AtMost, AtMost),
            _ if right.integer() == Some(0) => (Above, Below),
            _ => return [None; 2],
        };
        [
            Self::new(left, of_left, right),
            Self::new(right, of_right, left),
        ]
    }
}

/// The facts of one function.
///
/// A fact comes from an edge that every path to the place takes. The values in it are then still the ones
/// that were tested: a path that computed one anew, and came on without the edge, would avoid the edge.
#[derive(Default)]
pub(crate) struct Facts<'ctx>(Vec<Fact<'ctx>>);

/// How many conditions deep an `&&` is taken apart.
const DEPTH: usize = 16;

impl<'ctx> Facts<'ctx> {
    /// The facts of a context with their numbers, the latest first.
    pub fn of(&self, context: Context) -> impl Iterator<Item = (usize, &Fact<'ctx>)> {
        std::iter::successors(context, |&number| self.0[number].before)
            .map(|number| (number, &self.0[number]))
    }

    /// `before`, and that `condition` is `truth`.
    pub fn and(
        &mut self,
        mut before: Context,
        condition: Value<'ctx>,
        truth: bool,
        is_check: bool,
    ) -> Context {
        for (condition, truth) in conjuncts(condition, truth) {
            let relation = Relation::of(condition, truth);
            self.0.push(Fact {
                before,
                condition,
                truth,
                relation,
                limits: relation.map_or([None; 2], Limit::both),
                is_check,
            });
            before = Some(self.0.len() - 1);
        }
        before
    }

    /// What is known on the edge between two blocks, given what is known in the first.
    pub fn on_edge(
        &mut self,
        cfg: &Cfg<'ctx>,
        no_return: &[bool],
        before: Context,
        [from, to]: [usize; 2],
    ) -> Context {
        let Some(condition) = cfg.condition(from) else {
            return before;
        };
        let successors = &cfg.blocks[from].successors;
        let truth = successors[0] == to;
        let is_check = no_return[successors[usize::from(truth)]];
        self.and(before, condition, truth, is_check)
    }
}

/// The simplest conditions that all have their truth values exactly when `condition` has `truth`.
pub(crate) fn conjuncts(condition: Value<'_>, truth: bool) -> Vec<(Value<'_>, bool)> {
    let (mut found, mut pending) = (Vec::new(), vec![(condition, truth)]);
    while let Some((condition, truth)) = pending.pop() {
        match (condition.expr(), truth) {
            (Expr::Constant(value), _) if value == u64::from(truth) => {}
            _ if found.len() + pending.len() >= DEPTH => found.push((condition, truth)),
            (Expr::Binary(Operation::And, a, b), true)
            | (Expr::Binary(Operation::Or, a, b), false) => {
                pending.extend([(b, truth), (a, truth)])
            }
            (Expr::Binary(Operation::Xor, a, b), _) if b.integer() == Some(1) => {
                pending.push((a, !truth));
            }
            _ => found.push((condition, truth)),
        }
    }
    found
}
