//! Which requirement a launch fails, and with what values.

use super::{Conditions, Interval, Operation, Step};

/// The first requirement that a launch does not meet.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Unmet {
    /// How many [`Step::Require`] come before it, which is the index of its [`Reason`](crate::Reason).
    pub index: usize,
    /// What it asks for, if that is one comparison.
    pub comparison: Option<Comparison>,
}

/// A comparison that was required, with the values that its sides have in one launch.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Comparison {
    /// [`Operation::Less`] or [`Operation::Equal`].
    pub operation: Operation,
    /// Whether the operation had to give true, or else false.
    pub must_hold: bool,
    /// Its left operand.
    pub left: Interval,
    /// Its right operand.
    pub right: Interval,
}

impl Conditions {
    /// Why they do not [hold](Self::hold). It is `None` if they do, or if the block is too short.
    pub fn first_unmet(&self, block: &[u8]) -> Option<Unmet> {
        let mut results = vec![Interval::default(); self.0.len()];
        let failed = self.evaluate(block, &mut results).err()?;
        let Step::Require(truth) = self.0[failed] else {
            return None;
        };
        let earlier = self.0[..failed].iter();
        Some(Unmet {
            index: earlier
                .filter(|step| matches!(step, Step::Require(_)))
                .count(),
            comparison: self.comparison_in(truth, &results),
        })
    }

    fn comparison_in(&self, mut truth: u16, results: &[Interval]) -> Option<Comparison> {
        let mut must_hold = true;
        loop {
            let Step::Apply {
                operation,
                bits,
                operands,
            } = self.0[usize::from(truth)]
            else {
                return None;
            };
            let [left, right] = operands.map(|operand| results[usize::from(operand)]);
            match operation {
                Operation::Less | Operation::Equal => {
                    return Some(Comparison {
                        operation,
                        must_hold,
                        left,
                        right,
                    });
                }
                Operation::Xor if bits == 1 && right == Interval::point(1) => {
                    must_hold = !must_hold
                }
                // The build writes "the check passes, or the launch never reaches it" as a maximum, in that order.
                Operation::Max if bits == 1 && must_hold => {}
                _ => return None,
            }
            truth = operands[0];
        }
    }
}
