//! Makes one check of several that no effect lies between, so that their loads can start together.
//!
//! ```text
//! call @check(%i < %len, 1, %i)               call @check(umax(%i, %j) < %len,
//! %a = load data[%i]                    =>                %i < %len ? 2 : 1, %i < %len ? %j : %i)
//! call @check(%j < %len, 2, %j)               %a = load data[%i]
//! %b = load data[%j]                          %b = load data[%j]
//! ```
//!
//! It reports what the first of them to fail would have. A check of what was loaded after another check stays behind
//! that one.

use std::collections::HashSet;

use super::FlatCheck;
use super::conjunction::Conjunction;
use super::flatten::select_report;
use crate::analysis::ranges::facts::Claim;
use crate::error::Result;
use crate::llvm::{Block, Builder, Module, Value};
use crate::optimize::fast_entry::Finished;
use crate::optimize::speculation::{has_no_effect, is_speculatable};

/// The most checks that become one. Each may hold a register until its access.
const MOST_CHECKS: usize = 32;

pub(crate) fn merge(module: &Module<'_>, entries: &[Finished]) -> Result<()> {
    for function in module.definitions() {
        if FlatCheck::all(module, function).len() < 2 {
            continue;
        }
        let name = function.name();
        let entry = entries.iter().find(|entry| entry.listing.symbol == name);
        let small_arguments = entry.map_or(&[][..], |entry| &entry.small_arguments);
        for block in function.blocks() {
            for group in groups_in(block) {
                if group.len() > 1 {
                    merge_group(module, &group, small_arguments);
                }
            }
        }
        module.run_on(function, "early-cse,adce,loop-mssa(licm)")?;
    }
    Ok(())
}

/// Divides a block's checks into groups, and moves what each check needs to before the first of its group.
fn groups_in(block: Block<'_>) -> Vec<Vec<FlatCheck<'_>>> {
    let mut groups = Vec::new();
    let mut group = Vec::<FlatCheck<'_>>::new();
    // These are the instructions since the group's first check.
    let mut later = HashSet::new();
    for instruction in block.instructions() {
        if let Some(check) = FlatCheck::of(instruction) {
            let may_join = (1..MOST_CHECKS).contains(&group.len());
            if !(may_join && hoist_operands(instruction, group[0].0, &mut later)) {
                groups.push(std::mem::take(&mut group));
                later.clear();
            }
            group.push(check);
        } else if has_no_effect(instruction) {
            later.insert(instruction);
        } else {
            groups.push(std::mem::take(&mut group));
        }
    }
    groups
}

/// Moves what a check needs from `later` to before `first`, if all of that can move. Returns whether it could.
fn hoist_operands<'ctx>(
    check: Value<'ctx>,
    first: Value<'ctx>,
    later: &mut HashSet<Value<'ctx>>,
) -> bool {
    let mut moving = Vec::new();
    if !gather(check, later, &mut moving) {
        return false;
    }
    let builder = Builder::before(first);
    for instruction in moving {
        builder.set_location(instruction.location());
        builder.move_here(instruction);
        later.remove(&instruction);
    }
    true
}

/// Adds to `moving` what `user` needs from `later`, each after its own operands. Returns whether all can move.
fn gather<'ctx>(
    user: Value<'ctx>,
    later: &HashSet<Value<'ctx>>,
    moving: &mut Vec<Value<'ctx>>,
) -> bool {
    for operand in user.operands() {
        if later.contains(&operand) && !moving.contains(&operand) {
            if !is_speculatable(operand) || !gather(operand, later, moving) {
                return false;
            }
            moving.push(operand);
        }
    }
    true
}

fn merge_group<'ctx>(module: &Module<'ctx>, group: &[FlatCheck<'ctx>], small_arguments: &[u64]) {
    let builder = Builder::before(group[0].0);
    let mut all = Conjunction::new(small_arguments);
    for check in group {
        all.add(Claim::that(check.passes()));
    }
    let (last, earlier) = group.split_last().expect("a group has checks");
    let mut report = last.report();
    for check in earlier.iter().rev() {
        report = select_report(&builder, check.passes(), &report, &check.report());
    }
    FlatCheck::write(module, &builder, all.write(&builder), &report);
    for check in group {
        check.0.erase();
    }
}
