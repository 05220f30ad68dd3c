//! Finds that one value is at most another, where their ranges overlap.
//!
//! Their difference then does not wrap. That is so where a test has said it, and for the ends of a binary search:
//!
//! ```text
//! %low = phi [ 0, .. ], [ select(%c, %low, %middle), .. ]
//! %high = phi [ %last, .. ], [ select(%c, %middle, %high), .. ]
//! %middle = %low + (%high - %low) / 2
//! ```

use rockernel_code_object::Operation;

use super::Ranges;
use super::facts::{FactSet, unextended};
use crate::analysis::expr::Expr;
use crate::llvm::Value;

/// Two values, of which the first is to be at most the second as unsigned numbers.
type Pair<'ctx> = [Value<'ctx>; 2];

impl<'ctx> Ranges<'_, 'ctx> {
    /// Whether a pair is known to be in order wherever `facts` hold.
    pub(super) fn is_in_order(&mut self, pair: Pair<'ctx>, facts: FactSet) -> bool {
        let [a, b] = pair.map(unextended);
        let is_tested = self.facts.limits_on(a, facts).iter().any(|(_, limit)| {
            let is_upper = matches!(limit.operation, Operation::Below | Operation::AtMost);
            is_upper && !limit.is_signed && limit.subject == a && unextended(limit.bound) == b
        });
        is_tested
            || is_part_of(pair)
            || self.are_phis_in_order(pair)
            || self.are_next_in_order(pair)
    }

    /// Whether they are what such phis get next, as a rotated loop subtracts them.
    fn are_next_in_order(&self, pair: Pair<'ctx>) -> bool {
        let [lows, highs] = pair.map(|next| {
            if next.is_instruction() {
                next.users()
            } else {
                Vec::new()
            }
        });
        let mut phis = lows
            .iter()
            .flat_map(|&low| highs.iter().map(move |&high| [low, high]));
        phis.any(|phis| edges(phis).contains(&pair) && self.are_phis_in_order(phis))
    }

    /// Whether they are phis of one loop, which start in order and stay so.
    fn are_phis_in_order(&self, pair: Pair<'ctx>) -> bool {
        let edges = edges(pair);
        let is_kept =
            |&next: &Pair<'ctx>| next[0].integer() == Some(0) || stays_in_order(next, pair);
        !edges.is_empty() && edges.iter().all(is_kept)
    }
}

/// Whether the first is made from the second in a way that can only make it less.
fn is_part_of([part, whole]: Pair<'_>) -> bool {
    match part.expr() {
        Expr::Binary(Operation::ShiftRight | Operation::Divide | Operation::Remainder, a, _) => {
            a == whole
        }
        Expr::Binary(Operation::Min | Operation::And, a, b) => a == whole || b == whole,
        _ => false,
    }
}

/// The values that some phis of one block get on each edge. There are none unless they are such phis.
fn edges<const N: usize>(phis: [Value<'_>; N]) -> Vec<[Value<'_>; N]> {
    let mut edges = Vec::new();
    if let Some(first) = phis[0].as_phi()
        && phis
            .iter()
            .all(|each| each.as_phi().is_some() && each.block() == phis[0].block())
    {
        for (_, from) in first.incoming() {
            edges.push(phis.map(|phi| {
                phi.as_phi()
                    .and_then(|phi| phi.value_from(from))
                    .expect("a phi has every predecessor")
            }));
        }
    }
    edges
}

/// Whether `next` is in order, given that `ends` is.
fn stays_in_order<'ctx>(next @ [a, b]: Pair<'ctx>, ends: Pair<'ctx>) -> bool {
    match (a.expr(), b.expr()) {
        (Expr::Select(one, a_true, a_false), Expr::Select(other, b_true, b_false))
            if one == other =>
        {
            stays_in_order([a_true, b_true], ends) && stays_in_order([a_false, b_false], ends)
        }
        _ => {
            next == ends
                || (a == ends[0] && is_between(b, ends))
                || (b == ends[1] && is_between(a, ends))
        }
    }
}

/// Whether a value is the first of the ends, plus a part of the way to the second.
fn is_between<'ctx>(value: Value<'ctx>, [low, high]: Pair<'ctx>) -> bool {
    let Some(Expr::Binary(Operation::ShiftRight | Operation::Divide, whole, _)) =
        value.step_from(low).map(Value::expr)
    else {
        return false;
    };
    let edges = edges([whole, low, high]);
    let is_difference_on =
        |&[whole, low, high]: &[Value<'ctx>; 3]| is_difference(whole, [low, high]);
    is_difference(whole, [low, high]) || (!edges.is_empty() && edges.iter().all(is_difference_on))
}

fn is_difference<'ctx>(value: Value<'ctx>, [low, high]: Pair<'ctx>) -> bool {
    (value == high && low.integer() == Some(0))
        || matches!(value.expr(), Expr::Binary(Operation::Subtract, a, b) if a == high && b == low)
}
