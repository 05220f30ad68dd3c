//! Makes the few checks that are left in an AMD kernel cost two instructions each.
//!
//! A branch that only some lanes take, and that never comes back, makes the back end track those lanes in masks through
//! every enclosing loop and branch. But a panic ends the whole wave. So the wave can vote, and take a uniform branch to
//! code that seems to come back, and in fact ends it.
//!
//! ```text
//!   br %fails, %report, %next                 %any = icmp ne (ballot %fails), 0
//!                                             br %any, %some_fail, %next
//!                                           some_fail:
//!                                     =>      br %fails, %report, %end
//! report:                                   report:
//!   ..                                        ..
//!   call @llvm.amdgcn.endpgm()                br %end
//!   unreachable                             end:
//!                                             call asm "s_endpgm"
//!                                             br %next
//! ```
//!
//! The entry must have [`Attribute::SeparatePanicExits`], which this pass takes off, and its reports must be inlined.
//! A report that several branches lead to is left alone.

use rockernel_code_object::Target;

use super::Finished;
use super::copies::Copies;
use crate::analysis::cfg::Cfg;
use crate::error::Result;
use crate::llvm::{Attribute, Branch, Builder, Module, Opcode, Predicate, Value};

/// How many times likelier it is that all lanes pass, which keeps the report out of the kernel's straight path.
const PASSING_WEIGHT: u32 = 1 << 20;

/// Rewrites the checks of each fast entry whose exits are separate.
pub(crate) fn uniform_panic_branch(
    module: &Module<'_>,
    entries: &[Finished],
    target: Target,
) -> Result<()> {
    for entry in entries {
        let function = entry.function(module)?;
        if !function.has_attribute(Attribute::SeparatePanicExits) {
            continue;
        }
        // Each rewrite changes the control flow, so the next check is looked for anew.
        while let Some(check) = Check::last_in(function) {
            check.make_uniform(function, target.wave_size());
        }
        function.remove_attribute(Attribute::SeparatePanicExits);
    }
    Ok(())
}

/// A branch with one edge that is the only one into code which ends the wave.
struct Check<'ctx> {
    branch: Branch<'ctx>,
    /// The value of the condition for which it takes that edge.
    panics_if: bool,
    ends: Vec<WaveEnd<'ctx>>,
}

/// A call of `llvm.amdgcn.endpgm`, and the terminator after it.
struct WaveEnd<'ctx> {
    call: Value<'ctx>,
    unreachable: Value<'ctx>,
}

impl<'ctx> Check<'ctx> {
    fn last_in(function: Value<'ctx>) -> Option<Self> {
        let cfg = Cfg::of(function);
        (0..cfg.blocks.len())
            .rev()
            .find_map(|block| Self::at(&cfg, block))
    }

    /// The check at the end of a block.
    fn at(cfg: &Cfg<'ctx>, block: usize) -> Option<Self> {
        let branch = cfg.branch(block)?;
        let if_true = wave_ends(cfg, cfg.blocks[block].successors[0]);
        let if_false = wave_ends(cfg, cfg.blocks[block].successors[1]);
        let panics_if = if_true.is_some();
        // Inside the report itself both edges end the wave.
        let ends = if_true.xor(if_false)?;
        Some(Self {
            branch,
            panics_if,
            ends,
        })
    }

    fn make_uniform(self, function: Value<'ctx>, wave_size: u32) {
        let builder = Builder::before(self.branch.instruction());
        let check = builder.block();
        let some_fail = function.new_block();
        let end = function.new_block();
        let report = self.branch.successor(self.panics_if);
        let next = self.branch.successor(!self.panics_if);

        let fails = match self.panics_if {
            true => self.branch.condition(),
            false => builder.not(self.branch.condition()),
        };
        let no_lanes = builder.constant(wave_size / 8, 0);
        let failing_lanes = builder.intrinsic("llvm.amdgcn.ballot", Some(no_lanes), &[fails]);
        let any_fails = builder.compare(Predicate::Ne, failing_lanes, no_lanes);
        builder
            .branch(any_fails, some_fail, next)
            .set_weights(1, PASSING_WEIGHT);
        self.branch.instruction().erase();

        // The report has no phis that would have to learn of its new predecessor.
        builder.move_to_end(some_fail);
        builder.branch(fails, report, end);
        for WaveEnd { call, unreachable } in self.ends {
            builder.move_before(call);
            builder.jump(end);
            call.erase();
            unreachable.erase();
        }

        // LLVM knows that the intrinsic does not return, but cannot tell that of assembly.
        builder.move_to_end(end);
        builder.assembly("s_endpgm");
        builder.jump(next);
        Copies::default().add_edge(end, next, check);
    }
}

/// The ends of the wave in the blocks that `first` dominates, if one edge leads into those and none leads out.
fn wave_ends<'ctx>(cfg: &Cfg<'ctx>, first: usize) -> Option<Vec<WaveEnd<'ctx>>> {
    let has_phis = cfg.blocks[first].terminator.block().first().is(Opcode::Phi);
    if has_phis || cfg.blocks[first].predecessors.len() != 1 {
        return None;
    }
    let mut ends = Vec::new();
    for block in (first..cfg.blocks.len()).filter(|&block| cfg.dominates(first, block)) {
        let node = &cfg.blocks[block];
        if node
            .successors
            .iter()
            .any(|&next| !cfg.dominates(first, next))
        {
            return None;
        }
        if node.successors.is_empty() {
            ends.push(WaveEnd::at(node.terminator)?);
        }
    }
    (!ends.is_empty()).then_some(ends)
}

impl<'ctx> WaveEnd<'ctx> {
    fn at(terminator: Value<'ctx>) -> Option<Self> {
        let call = terminator.previous()?;
        let is_end =
            terminator.is(Opcode::Unreachable) && call.calls_intrinsic(&["llvm.amdgcn.endpgm"]);
        is_end.then_some(Self {
            call,
            unreachable: terminator,
        })
    }
}
