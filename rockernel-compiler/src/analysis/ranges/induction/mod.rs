//! The ranges of phis, and so of the variables that loops step.
//!
//! A loop that goes on while `next < limit` has that as a fact on its back edge, and its counter cannot fall below its
//! start unless it wraps. But LLVM often turns the test into `next != limit`, and a second counter has no test of its
//! own. Their ranges come from the number of iterations:
//!
//! ```text
//! %k = phi [ 0, %entry ], [ %next, %loop ]                   {0 to count - 1}
//! %index = phi [ %first, %entry ], [ %index.next, %loop ]    first + {0 to count - 1} * 3
//! %index.next = add %index, 3
//! %next = add %k, 1
//! %again = icmp ne %next, %count
//! ```
//!
//! Any other phi of a loop is tried with bounds of 32 bits, which hold if no iteration leads out of them. One that
//! alternates between two numbers is first tried with those.

mod counter;

use rockernel_code_object::{Interval, Operation};

use super::shape::{Precision, Roots, Shape};
use super::terms::Term;
use super::{Range, Ranges};
use crate::analysis::expr::Expr;
use crate::llvm::Value;

/// The greatest values that a phi of 64 bits is tried with.
const GUESSES: [u64; 2] = [i32::MAX as u64, u32::MAX as u64];

/// A phi whose range is being found, and may depend on itself.
pub(super) struct OpenPhi {
    /// What it stands for meanwhile.
    guess: Term,
    /// Whether a cycle has led back to it.
    is_in_cycle: bool,
}

impl<'ctx> Ranges<'_, 'ctx> {
    pub(super) fn of_phi(&mut self, phi: Value<'ctx>, bits: u8) -> Range<'ctx> {
        if let Some(open) = self.open_phis.get_mut(&phi) {
            open.is_in_cycle = true;
            return Range {
                term: open.guess,
                shape: Shape::unknown(),
            };
        }
        let Some(block) = self.cfg.block_of(phi) else {
            return self.unknown(bits);
        };
        let (range, is_in_cycle) = self.with_guess(phi, block, Interval::all(bits).high);
        let is_small = self.terms.bounds(range.term).is_at_most(GUESSES[0]);
        if is_in_cycle && !is_small {
            let words = GUESSES.into_iter().filter(|_| bits == 64);
            for most in alternation(phi).into_iter().chain(words) {
                let (guessed, _) = self.with_guess(phi, block, most);
                if self.terms.bounds(guessed.term).is_at_most(most) {
                    return guessed;
                }
            }
        }
        range
    }

    /// The range of a phi in one iteration, if it was at most `most` in the one before. Also whether that mattered.
    fn with_guess(&mut self, phi: Value<'ctx>, block: usize, most: u64) -> (Range<'ctx>, bool) {
        let guess = self.terms.up_to(most);
        let is_in_cycle = false;
        self.open_phis.insert(phi, OpenPhi { guess, is_in_cycle });
        let cached_before = self.history.len();
        let range = match self.as_counter(phi) {
            Some(counter) => self.of_counter(counter),
            None => {
                // Nothing says which of the edges a launch takes.
                let Range { term, shape } = self.of_incoming(phi, block);
                let roots = shape.roots().union(Roots::iteration(block));
                let shape = shape
                    .at_best(Precision::Near)
                    .into_variable(Some(phi), roots);
                Range { term, shape }
            }
        };
        let is_in_cycle = self
            .open_phis
            .remove(&phi)
            .is_some_and(|open| open.is_in_cycle);
        // What was found meanwhile rests on the guess.
        if is_in_cycle {
            self.forget_since(cached_before);
        }
        (range, is_in_cycle)
    }

    /// The range that holds each of a phi's values, as it is on its own edge.
    fn of_incoming(&mut self, phi: Value<'ctx>, block: usize) -> Range<'ctx> {
        let bits = phi.bits().unwrap_or(64);
        let mut all = None::<Range<'ctx>>;
        for (value, from) in self.cfg.incoming(phi) {
            let facts = self.facts_on_edge(from, block);
            let one = self.range(value, facts);
            all = Some(match all {
                Some(all) => Range {
                    term: self
                        .terms
                        .apply(Operation::Either, bits, all.term, one.term),
                    shape: all.shape.joined(&one.shape),
                },
                None => one,
            });
        }
        all.unwrap_or_else(|| self.unknown(bits))
    }
}

/// The constant of a phi that each iteration takes from it, or flips by it, as the half of a double buffer is.
fn alternation(phi: Value<'_>) -> Option<u64> {
    phi.operands()
        .into_iter()
        .find_map(|next| match next.expr() {
            Expr::Binary(Operation::Xor, same, constant)
            | Expr::Binary(Operation::Subtract, constant, same)
                if same == phi =>
            {
                constant.integer()
            }
            _ => None,
        })
}
