//! Makes the few checks that are left in an AMD kernel cost two instructions each.
//!
//! A branch that only some lanes take, and that never comes back, makes the back end track those lanes in
//! masks through every enclosing loop and branch. But a panic ends the whole wave. So the wave can vote, and
//! take a detour that seems to come back, and in fact ends it.

use std::collections::{BTreeMap, HashMap};

use crate::analysis::cfg::Cfg;
use crate::llvm::{Attribute, Branch, Builder, Opcode, Predicate, Value};
use crate::lower::panic::merge_panic_exits;

/// Each detour has its own copy of the code that reports a panic.
const MOST_CHECKS: usize = 4;

/// Gives each check one exit of its own, if the checks are few.
pub(super) fn prepare(kernel: Value<'_>) {
    let cfg = Cfg::of(kernel);
    let (no_return, mut checks) = (cfg.no_return(), BTreeMap::<_, Vec<_>>::new());
    for &[call, unreachable] in kernel.instructions().array_windows() {
        let routine = call
            .callee()
            .filter(|callee| merge_panic_exits::is_merged(*callee));
        let Some((routine, mut first)) = routine.zip(cfg.block_of(call)) else {
            continue;
        };
        while first != 0 && no_return[cfg.blocks[first].dominator] {
            first = cfg.blocks[first].dominator;
        }
        checks
            .entry((first, routine.name()))
            .or_default()
            .push([call, unreachable]);
    }
    if checks.len() <= MOST_CHECKS {
        kernel.add_attribute(Attribute::SeparatePanicExits);
        for calls in checks.values().filter(|calls| calls.len() > 1) {
            let routine = calls[0][0].callee().expect("it is a call");
            merge_panic_exits::join(routine, &Vec::from_iter(calls));
        }
    }
}

pub(super) fn apply(kernel: Value<'_>, wave_size: u32) {
    while kernel.has_attribute(Attribute::SeparatePanicExits) {
        let cfg = Cfg::of(kernel);
        let ways = (0..cfg.blocks.len()).flat_map(|block| [(block, 0), (block, 1)]);
        let mut checks = ways.filter_map(|(block, way)| Check::at(&cfg, block, way));
        match checks.next_back() {
            Some(check) => check.divert(kernel, wave_size),
            None => kernel.remove_attribute(Attribute::SeparatePanicExits),
        }
    }
}

struct Check<'ctx> {
    branch: Branch<'ctx>,
    /// The value of the condition for which it panics.
    panics_if: bool,
    /// Each `s_endpgm` down that way, and the `unreachable` after it.
    ends: Vec<[Value<'ctx>; 2]>,
}

impl<'ctx> Check<'ctx> {
    /// The check at the end of a block, if that way is the only one into code that never leaves.
    fn at(cfg: &Cfg<'ctx>, block: usize, way: usize) -> Option<Self> {
        let branch = cfg.branch(block)?;
        let successors = &cfg.blocks[block].successors;
        // Inside the report itself both ways end the wave.
        let ends =
            ends(cfg, successors[way]).filter(|_| ends(cfg, successors[1 - way]).is_none())?;
        Some(Self {
            branch,
            panics_if: way == 0,
            ends,
        })
    }

    fn divert(self, kernel: Value<'ctx>, wave_size: u32) {
        let builder = Builder::before(self.branch.instruction());
        let from = builder.block();
        let split = kernel.new_block();
        let end = kernel.new_block();
        let report = self.branch.successor(self.panics_if);
        let next = self.branch.successor(!self.panics_if);
        let fails = match self.panics_if {
            true => self.branch.condition(),
            false => builder.not(self.branch.condition()),
        };
        let none = builder.constant(wave_size / 8, 0);
        let votes = builder.intrinsic("llvm.amdgcn.ballot", Some(none), &[fails]);
        let any = builder.compare(Predicate::Ne, votes, none);
        builder.branch(any, split, next).set_weights(1, 1 << 20);
        self.branch.instruction().erase();

        // The report has no other predecessor, and so no phis.
        builder.move_to_end(split);
        builder.branch(fails, report, end);
        for [call, unreachable] in self.ends {
            builder.move_before(call);
            builder.jump(end);
            call.erase();
            unreachable.erase();
        }
        // The intrinsic is known not to return.
        builder.move_to_end(end);
        builder.assembly("s_endpgm");
        builder.jump(next);
        super::copies::add_edge(next, [from, end], &HashMap::new());
    }
}

/// The ends of the wave in the blocks that `first` dominates, if nothing else leads into or out of those.
fn ends<'ctx>(cfg: &Cfg<'ctx>, first: usize) -> Option<Vec<[Value<'ctx>; 2]>> {
    let has_phi = cfg.blocks[first].terminator.block().first().is(Opcode::Phi);
    if has_phi || cfg.blocks[first].predecessors.len() != 1 {
        return None;
    }
    let mut ends = Vec::new();
    let blocks = cfg.blocks.iter().enumerate().skip(first);
    for (_, block) in blocks.filter(|(index, _)| cfg.dominates(first, *index)) {
        if !block
            .successors
            .iter()
            .all(|&next| cfg.dominates(first, next))
        {
            return None;
        } else if block.successors.is_empty() {
            let last = block.terminator;
            let call = last.previous()?;
            let is_end = call.callee()?.name() == "llvm.amdgcn.endpgm";
            ends.push((is_end && last.is(Opcode::Unreachable)).then_some([call, last])?);
        }
    }
    Some(ends).filter(|ends| !ends.is_empty())
}
