//! Makes the few checks that are left in an AMD kernel cost two instructions each.
//!
//! A branch that only some lanes take, and that never comes back, makes the back end track those lanes in
//! masks through every enclosing loop and branch. But a panic ends the whole wave. So the wave can vote, and
//! take a detour that seems to come back, and in fact ends it.

use std::collections::{BTreeMap, HashMap};

use inkwell::values::AsValueRef;
use llvm_sys::LLVMIntPredicate::LLVMIntNE;
use llvm_sys::LLVMOpcode::{LLVMPHI, LLVMUnreachable};
use llvm_sys::core::*;

use crate::ir::{Builder, Flow, Unit, Value};
use crate::passes::talk::exits;

/// Each detour has its own copy of the code that reports a panic.
const MOST_CHECKS: usize = 4;

/// Gives each check one exit of its own, if the checks are few.
pub(super) fn prepare<'ctx>(unit: &Unit<'ctx>, kernel: Value<'ctx>) {
    let flow = Flow::of(kernel);
    let (doomed, mut checks) = (flow.doomed(), BTreeMap::<_, Vec<_>>::new());
    for &[call, unreachable] in kernel.instructions().array_windows() {
        let routine = call.callee().filter(|callee| exits::is_merged(*callee));
        let Some((routine, mut first)) = routine.zip(flow.block_of(call)) else {
            continue;
        };
        while first != 0 && doomed[flow.blocks[first].dominator] {
            first = flow.blocks[first].dominator;
        }
        checks
            .entry((first, routine.name()))
            .or_default()
            .push([call, unreachable]);
    }
    if checks.len() <= MOST_CHECKS {
        kernel.add_attribute(exits::APART);
        for calls in checks.values().filter(|calls| calls.len() > 1) {
            let routine = calls[0][0].callee().expect("it is a call");
            exits::join(unit, kernel, routine, &Vec::from_iter(calls));
        }
    }
}

pub(super) fn apply<'ctx>(unit: &Unit<'ctx>, kernel: Value<'ctx>, wave_size: u32) {
    while kernel.has_attribute(exits::APART) {
        let flow = Flow::of(kernel);
        let ways = (0..flow.blocks.len()).flat_map(|block| [(block, 0), (block, 1)]);
        let mut checks = ways.filter_map(|(block, way)| Check::at(&flow, block, way));
        match checks.next_back() {
            Some(check) => check.divert(unit, kernel, wave_size),
            None => kernel.remove_attribute(exits::APART),
        }
    }
}

struct Check<'ctx> {
    branch: Value<'ctx>,
    condition: Value<'ctx>,
    /// The number of the successor that panics.
    failing: u32,
    /// Each `s_endpgm` down that way, and the `unreachable` after it.
    ends: Vec<[Value<'ctx>; 2]>,
}

impl<'ctx> Check<'ctx> {
    /// The check at the end of a block, if that way is the only one into code that never leaves.
    fn at(flow: &Flow<'ctx>, block: usize, way: usize) -> Option<Self> {
        let condition = flow.condition(block)?;
        let successors = &flow.blocks[block].successors;
        // Inside the report itself both ways end the wave.
        let ends =
            ends(flow, successors[way]).filter(|_| ends(flow, successors[1 - way]).is_none())?;
        Some(Self {
            branch: flow.blocks[block].terminator,
            condition,
            failing: way as u32,
            ends,
        })
    }

    fn divert(self, unit: &Unit<'ctx>, kernel: Value<'ctx>, wave_size: u32) {
        let (context, name) = (unit.context, c"".as_ptr());
        let builder = Builder::before(unit, self.branch);
        // SAFETY: a conditional branch, whose failing successor has no other predecessor and so no phis.
        // Its other successor gets one more predecessor, which its block dominates, with the same values.
        unsafe {
            let (raw, branch) = (builder.raw(), self.branch.raw());
            let new_block = || LLVMAppendBasicBlockInContext(context.raw(), kernel.raw(), name);
            let (from, split, end) = (LLVMGetInstructionParent(branch), new_block(), new_block());
            let (report, next) = (
                LLVMGetSuccessor(branch, self.failing),
                LLVMGetSuccessor(branch, 1 - self.failing),
            );
            let fails = match self.failing {
                0 => self.condition.raw(),
                _ => LLVMBuildNot(raw, self.condition.raw(), name),
            };
            let none = builder.constant(wave_size / 8, 0);
            let voted = Vec::from_iter(Value::from_raw(fails));
            let votes = builder.intrinsic(unit, "llvm.amdgcn.ballot", Some(none), &voted);
            let any = LLVMBuildICmp(raw, LLVMIntNE, votes.raw(), none.raw(), name);
            let vote = LLVMBuildCondBr(raw, any, split, next);
            let rarely = [
                context.metadata_string("branch_weights").into(),
                context.i32_type().const_int(1, false).into(),
                context.i32_type().const_int(1 << 20, false).into(),
            ];
            let rarely = context.metadata_node(&rarely).as_value_ref();
            LLVMSetMetadata(vote, context.get_kind_id("prof"), rarely);
            self.branch.erase();

            LLVMPositionBuilderAtEnd(raw, split);
            LLVMBuildCondBr(raw, fails, report, end);
            for [call, unreachable] in self.ends {
                LLVMPositionBuilderBefore(raw, call.raw());
                LLVMBuildBr(raw, end);
                call.erase();
                unreachable.erase();
            }
            // The intrinsic is known not to return.
            LLVMPositionBuilderAtEnd(raw, end);
            builder.assembly("s_endpgm");
            LLVMBuildBr(raw, next);
            super::copies::add_way(next, [from, end], &HashMap::new());
        }
    }
}

/// The ends of the wave in the blocks that `first` dominates, if nothing else leads into or out of those.
fn ends<'ctx>(flow: &Flow<'ctx>, first: usize) -> Option<Vec<[Value<'ctx>; 2]>> {
    // SAFETY: a terminator, which is in a block that has a first instruction.
    let has_phi = unsafe {
        let block = LLVMGetInstructionParent(flow.blocks[first].terminator.raw());
        LLVMGetInstructionOpcode(LLVMGetFirstInstruction(block)) == LLVMPHI
    };
    if has_phi || flow.blocks[first].predecessors.len() != 1 {
        return None;
    }
    let mut ends = Vec::new();
    let blocks = flow.blocks.iter().enumerate().skip(first);
    for (_, block) in blocks.filter(|(index, _)| flow.dominates(first, *index)) {
        if !block
            .successors
            .iter()
            .all(|&next| flow.dominates(first, next))
        {
            return None;
        } else if block.successors.is_empty() {
            let last = block.terminator;
            // SAFETY: a block's terminator is an instruction.
            let call = unsafe { Value::from_raw(LLVMGetPreviousInstruction(last.raw())) }?;
            let is_end = call.callee()?.name() == "llvm.amdgcn.endpgm";
            ends.push((is_end && last.opcode() == Some(LLVMUnreachable)).then_some([call, last])?);
        }
    }
    Some(ends).filter(|ends| !ends.is_empty())
}
