//! Moves checks from the kernel to its launch. A *check* is a branch with one edge that leads only to panics.
//!
//! ```text
//! %i = workitem.id.x                              ; requires {0 to block.x - 1} < len
//! %in_bounds = icmp ult %i, %len            =>
//! br %in_bounds, %access, %panic                  br true, %access, %panic
//! ```
//!
//! One condition that fails costs a launch the whole entry. So a check stays unless its condition is
//! [exact](crate::analysis::ranges::shape). It is not if the index comes from memory, if data decides whether it is
//! reached, or if the index is limited in a way that the ranges do not follow. The estimated entry has the exact one
//! behind it, so it drops the last two kinds as well.
//!
//! Of an index whose check stays, or that the kernel tests itself, only so much is required that it can be computed in
//! 32 bits.

use std::collections::HashSet;

use rockernel_code_object::{FastKind, Purpose};

use super::Candidate;
use super::bound_sizes::parts_of_indices;
use super::check_reason::reason_for;
use crate::analysis::cfg::Cfg;
use crate::analysis::expr::Expr;
use crate::analysis::ranges::facts::Claim;
use crate::analysis::ranges::{Range, Ranges};
use crate::analysis::source::reason_at;
use crate::error::Result;
use crate::llvm::{Module, Value};

/// Removes each candidate's checks.
pub(crate) fn remove_checks(module: &Module<'_>, candidates: &mut [Candidate]) -> Result<()> {
    for candidate in candidates {
        let function = candidate.function(module)?;
        let cfg = Cfg::of(function);
        let may_estimate = candidate.kind == FastKind::Estimated;
        let mut ranges = candidate.ranges(&cfg);
        let mut kept = Vec::new();
        // Earlier blocks come first, so a check that is gone is not taken for a fact about later ones.
        for block in 0..cfg.blocks.len() {
            if let Some(passes) = check_in(&ranges, block)
                && !remove(&mut ranges, block, passes, false)
            {
                kept.push((block, passes));
            }
        }
        // A later check may have required just what one of these needs.
        for (block, passes) in kept {
            remove(&mut ranges, block, passes, may_estimate);
        }

        let parts = parts_of_indices(&ranges, function);
        for test in function.instructions() {
            require_small_index(&mut ranges, test, &parts);
        }
    }
    Ok(())
}

/// What holds if the check at the end of a block passes.
pub(super) fn check_in<'ctx>(ranges: &Ranges<'_, 'ctx>, block: usize) -> Option<Claim<'ctx>> {
    let condition = ranges.cfg.condition(block)?;
    let successors = &ranges.cfg.blocks[block].successors;
    let truth = ranges.no_return[successors[1]];
    (ranges.no_return[successors[0]] != truth).then_some(Claim { condition, truth })
}

/// Makes a check's branch constant, if conditions can stand for it. Returns whether it did.
fn remove<'ctx>(
    ranges: &mut Ranges<'_, 'ctx>,
    block: usize,
    passes: Claim<'ctx>,
    may_estimate: bool,
) -> bool {
    let parts = passes.conjuncts().into_iter();
    let requirements: Option<Vec<_>> = parts
        .map(|part| Some((part, ranges.requirement_for(part, block, may_estimate)?)))
        .collect();
    let is_certain = requirements.is_some_and(|all| {
        all.iter().all(|&(part, each)| {
            ranges
                .terms
                .require(each, reason_for(ranges.cfg, block, passes, part))
        })
    });
    if is_certain && let Some(branch) = ranges.cfg.branch(block) {
        branch.set_condition(passes.condition.with_value(passes.truth.into()));
    }
    is_certain
}

/// Requires that a part of an index which is compared with a small number is an `i32`, if its bounds are exact.
fn require_small_index<'ctx>(
    ranges: &mut Ranges<'_, 'ctx>,
    test: Value<'ctx>,
    parts: &HashSet<Value<'ctx>>,
) {
    let (Expr::Compare(_, a, b), Some(block)) = (test.expr(), ranges.cfg.block_of(test)) else {
        return;
    };
    if a.bits() != Some(64) || test.users().is_empty() {
        return;
    }
    let facts = ranges.facts_in(block);
    for (index, limit) in [(a, b), (b, a)] {
        if parts.contains(&index) && ranges.bounds(limit, facts).is_at_most(i32::MAX as u64) {
            let Range { term, shape } = ranges.ask(index, facts);
            let is_small = ranges.terms.bounds(term).is_at_most(u32::MAX.into());
            if !is_small && shape.is_exact() && !shape.may_seem_huge {
                ranges
                    .terms
                    .require_signed_word(term, reason_at(Purpose::SignedIndex, test));
            }
        }
    }
}
