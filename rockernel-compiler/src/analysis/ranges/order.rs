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
use super::facts::FactSet;
use crate::analysis::expr::Expr;
use crate::llvm::Value;

/// Two values, of which the first is to be at most the second as unsigned numbers.
type Pair<'ctx> = [Value<'ctx>; 2];

impl<'ctx> Ranges<'_, 'ctx> {
    /// Whether a pair is known to be in order wherever `facts` hold.
    pub(super) fn is_in_order(&mut self, pair @ [a, b]: Pair<'ctx>, facts: FactSet) -> bool {
        let is_tested = self.facts.limits_on(a, facts).iter().any(|(_, limit)| {
            let is_upper = matches!(limit.operation, Operation::Below | Operation::AtMost);
            is_upper && !limit.is_signed && limit.subject == a && limit.bound == b
        });
        is_tested || self.are_phis_in_order(pair)
    }

    /// Whether they are phis of one loop, which start in order and stay so.
    fn are_phis_in_order(&mut self, pair @ [a, b]: Pair<'ctx>) -> bool {
        let (Some(_), Some(second), Some(header)) = (a.as_phi(), b.as_phi(), self.cfg.block_of(a)) else {
            return false;
        };
        a.block() == b.block()
            && self.cfg.incoming(a).into_iter().all(|(low, from)| {
                let from_block = self.cfg.blocks[from].terminator.block();
                let high = second.value_from(from_block).expect("a phi has every predecessor");
                match self.cfg.dominates(header, from) {
                    true => stays_in_order([low, high], pair),
                    false => low.integer() == Some(0),
                }
            })
    }
}

/// Whether `next` is in order, given that `ends` is.
fn stays_in_order<'ctx>(next @ [a, b]: Pair<'ctx>, ends: Pair<'ctx>) -> bool {
    match (a.expr(), b.expr()) {
        (Expr::Select(one, a_true, a_false), Expr::Select(other, b_true, b_false)) if one == other => {
            stays_in_order([a_true, b_true], ends) && stays_in_order([a_false, b_false], ends)
        }
        _ => next == ends || (a == ends[0] && is_between(b, ends)) || (b == ends[1] && is_between(a, ends)),
    }
}

/// Whether a value is the first of the ends, plus a part of the way to the second.
fn is_between<'ctx>(value: Value<'ctx>, [low, high]: Pair<'ctx>) -> bool {
    let Some(Expr::Binary(Operation::ShiftRight | Operation::Divide, whole, _)) = value.step_from(low).map(Value::expr) else {
        return false;
    };
    matches!(whole.expr(), Expr::Binary(Operation::Subtract, a, b) if a == high && b == low)
}
