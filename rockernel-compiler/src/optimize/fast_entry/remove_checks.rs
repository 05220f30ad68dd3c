//! Moves checks from the kernel to its launch. A *check* is a branch with one edge that leads only to panics.
//!
//! ```text
//! %i = workitem.id.x                              ; requires {0 to block.x - 1} < len
//! %in_bounds = icmp ult %i, %len            =>
//! br %in_bounds, %access, %panic                  br true, %access, %panic
//! ```
//!
//! One condition that fails sends the whole launch to the general entry. So a check stays if launches that do not
//! panic might fail its condition: one of an index from memory, or of an index that is limited in a way which the
//! ranges do not follow.

use rockernel_code_object::Operation;

use super::{Candidate, SIMPLIFY};
use crate::analysis::cfg::Cfg;
use crate::analysis::ranges::Ranges;
use crate::analysis::ranges::facts::{Claim, Fact, FactSet, Origin};
use crate::analysis::ranges::terms::Range;
use crate::error::Result;
use crate::llvm::Module;

/// Removes each candidate's checks, and then drops each candidate that has gained nothing so far.
pub(crate) fn remove_checks(module: &Module<'_>, candidates: &mut Vec<Candidate>) -> Result<()> {
    // In a rotated loop the test is a fact on the back edge, from which the counters get their ranges.
    let passes = format!("{SIMPLIFY},loop(loop-rotate),{SIMPLIFY},loop-simplify");
    for candidate in candidates.iter_mut() {
        let function = candidate.function(module)?;
        module.run_on(function, &passes)?;
        let cfg = Cfg::of(function);
        let mut ranges = candidate.ranges(&cfg);
        let mut has_removed = false;
        // Earlier blocks come first, so a check that is gone is not taken for a fact about later ones.
        for block in 0..cfg.blocks.len() {
            has_removed |= remove_check(&mut ranges, block);
        }
        candidate.has_gained |= has_removed;
        if !candidate.has_gained {
            function.erase();
        }
    }
    candidates.retain(|candidate| candidate.has_gained);
    Ok(())
}

/// Makes a block's branch constant, if it is a check that a condition can stand for. Returns whether it did.
fn remove_check(ranges: &mut Ranges<'_, '_>, block: usize) -> bool {
    let Some(branch) = ranges.cfg.branch(block) else {
        return false;
    };
    let node = &ranges.cfg.blocks[block];
    let panics_if_true = ranges.no_return[node.successors[0]];
    let panics_if_false = ranges.no_return[node.successors[1]];
    if panics_if_true == panics_if_false {
        return false;
    }
    let passes = Claim {
        condition: branch.condition(),
        truth: panics_if_false,
    };

    let facts = ranges.facts_in(block);
    let mut requirements = Vec::new();
    for part in passes.conjuncts() {
        match requirement_for(ranges, part, facts) {
            Some(requirement) => requirements.push(requirement),
            None => return false,
        }
    }
    let is_certain = requirements
        .iter()
        .all(|&requirement| ranges.terms.require(requirement));
    if is_certain {
        branch.set_condition(passes.condition.with_value(passes.truth.into()));
    }
    is_certain
}

/// A truth value of the launch which, if it is 1, ensures that a claim holds wherever `facts` do.
///
/// It is `None` if a launch in which the claim always holds might not make it 1.
fn requirement_for<'ctx>(
    ranges: &mut Ranges<'_, 'ctx>,
    claim: Claim<'ctx>,
    facts: FactSet,
) -> Option<Range> {
    let holds = ranges.ask_whether(claim, facts);
    if ranges.terms.bounds(holds).single() == Some(1) {
        return Some(holds);
    }
    if !holds.is_tight {
        return None;
    }
    let mut requirement = holds;
    for choice in unused_choices(ranges, facts, holds) {
        let is_avoided = ranges.ask_whether(choice.claim.negated(), choice.earlier);
        if is_avoided.is_launch_constant() {
            // A launch that never comes here need not pass. In `if has_bias { bias[i] }`, `bias` may then be empty.
            requirement = ranges
                .terms
                .apply(Operation::Max, 1, requirement, is_avoided);
        } else if is_avoided.is_tight && is_avoided.sources.is_subset(holds.sources) {
            // This branch limits the same indices as the check, in a way that the ranges have not followed.
            return None;
        }
    }
    Some(requirement)
}

/// The facts that come from the kernel's own branches, and have not narrowed `range`.
fn unused_choices<'ctx>(
    ranges: &Ranges<'_, 'ctx>,
    facts: FactSet,
    range: Range,
) -> Vec<Fact<'ctx>> {
    let mut choices = Vec::new();
    for (id, fact) in ranges.facts.of(facts) {
        if fact.origin == Origin::Choice && !range.used_facts.may_contain(id) {
            choices.push(*fact);
        }
    }
    choices
}
