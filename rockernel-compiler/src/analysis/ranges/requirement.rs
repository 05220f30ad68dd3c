//! Finds what to require of a launch so that a claim holds at a place.
//!
//! An exact requirement turns away no launch in which the claim always holds there. An estimate may.

use rockernel_code_object::Operation;

use super::Ranges;
use super::facts::{Claim, Fact, FactId, Origin};
use super::shape::{Precision, Roots, Shape};
use super::terms::Term;

impl<'ctx> Ranges<'_, 'ctx> {
    /// A truth value of the launch which, if it is 1, ensures that a claim holds in a block.
    ///
    /// It is `None` if a launch in which the claim always holds there might not make it 1. With `may_estimate` that is
    /// so only if few launches would.
    pub(crate) fn requirement_for(
        &mut self,
        claim: Claim<'ctx>,
        block: usize,
        may_estimate: bool,
    ) -> Option<Term> {
        let facts = self.facts_in(block);
        let holds = self.ask_whether(claim, facts);
        if self.terms.bounds(holds.term).single() == Some(1) {
            return Some(holds.term);
        }
        let mut is_exact = holds.shape.is_exact()
            && !self.is_behind_an_unknown_choice(0, block)
            && !self.uses_a_finished_loop(&holds.shape, block);
        let mut requirement = holds.term;
        for (id, choice) in self.choices_in(block) {
            let is_avoided = self.ask_whether(choice.claim.negated(), choice.earlier);
            let roots = is_avoided.shape.roots();
            if is_avoided.shape.is_launch_constant() {
                // A launch that never comes here need not pass. In `if has_bias { bias[i] }`, `bias` may then be empty.
                requirement = self
                    .terms
                    .apply(Operation::Max, 1, requirement, is_avoided.term);
            } else if roots.overlaps(Roots::MEMORY) {
                // The data may keep each work-item away that would fail.
                is_exact = false;
            } else if roots.overlaps(holds.shape.roots()) && !holds.shape.tests.contains(&id) {
                // So may a test of the same positions, if the ranges have not followed it.
                is_exact = false;
            }
        }
        let is_required_already = self.terms.bounds(requirement).single() == Some(1);
        let is_estimate = || {
            may_estimate
                && holds.shape.precision != Precision::Unknown
                && self.terms.is_plausible(holds.term)
        };
        (is_exact || is_required_already || is_estimate()).then_some(requirement)
    }

    fn choices_in(&mut self, block: usize) -> Vec<(FactId, Fact<'ctx>)> {
        let facts = self.facts_in(block);
        let choices = self
            .facts
            .of(facts)
            .filter(|(_, fact)| fact.origin == Origin::Choice);
        let mut choices = Vec::from_iter(choices.map(|(id, fact)| (id, *fact)));
        choices.reverse();
        choices
    }

    /// Whether a choice that gives no fact, such as `a || b` or a `match`, lies between a block and its dominator
    /// `start`.
    pub(super) fn is_behind_an_unknown_choice(&self, start: usize, mut block: usize) -> bool {
        while block > start {
            let node = &self.cfg.blocks[block];
            let gives_a_fact =
                node.predecessors.len() == 1 && self.cfg.branch(node.dominator).is_some();
            if !gives_a_fact && !self.control.post_dominates(block, node.dominator) {
                return true;
            }
            block = node.dominator;
        }
        false
    }

    /// After its loop a counter has only its last value, while its range has them all.
    fn uses_a_finished_loop(&self, shape: &Shape<'ctx>, block: usize) -> bool {
        let headers =
            (0..=block).filter(|&header| shape.roots().overlaps(Roots::iteration(header)));
        headers.into_iter().any(|header| {
            let blocks = self.cfg.loop_at(header);
            !blocks.is_empty() && !blocks.contains(&block) && self.cfg.dominates(header, block)
        })
    }
}
