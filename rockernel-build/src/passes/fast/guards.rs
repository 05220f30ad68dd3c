//! Makes one branch of a chain of cheap tests that all skip to the same place, as `a || b || c` gives.
//!
//! On AMD each branch narrows the mask of lanes, and waits for the arguments that its test loads.

use llvm_sys::LLVMOpcode::*;
use llvm_sys::core::*;

use super::launch::Leaf;
use crate::ir::{Builder, Flow, Unit, Value};

/// The most instructions that the lanes which have failed one test run for the next.
const MOST_INSTRUCTIONS: usize = 12;

/// Returns whether any branch became constant.
pub(super) fn merge<'ctx>(unit: &Unit<'ctx>, kernel: Value<'ctx>) -> bool {
    let flow = Flow::of(kernel);
    let doomed = flow.doomed();
    let mut merged = false;
    // Later tests first, so that a whole chain moves up to its first.
    for (second, block) in flow.blocks.iter().enumerate().rev() {
        let &[first] = &block.predecessors[..] else {
            continue;
        };
        let (Some(outer), Some(inner)) = (flow.condition(first), flow.condition(second)) else {
            continue;
        };
        let enters = flow.blocks[first].successors[0] == second;
        let skip = flow.blocks[first].successors[usize::from(enters)];
        let Some(way) = block.successors.iter().position(|&next| next == skip) else {
            continue;
        };
        let body = before(block.terminator);
        let has_phis = before(flow.blocks[skip].terminator)
            .iter()
            .any(|each| each.opcode() == Some(LLVMPHI));
        let is_short = body.iter().filter(|each| !is_free(**each)).count() <= MOST_INSTRUCTIONS;
        if doomed[skip] || has_phis || !is_short || !body.iter().all(|each| is_harmless(*each)) {
            continue;
        }
        let (branch, name) = (flow.blocks[first].terminator, c"".as_ptr());
        let builder = Builder::before(unit, branch);
        // SAFETY: two conditional branches, and instructions without effects that move to their block's only
        // predecessor. Where they then give poison, the `select` does not take it.
        unsafe {
            let builder = builder.raw();
            for instruction in body {
                LLVMInstructionRemoveFromParent(instruction.raw());
                LLVMInsertIntoBuilder(builder, instruction.raw());
            }
            let goes_on = way == 1;
            let inner = if goes_on == enters {
                inner.raw()
            } else {
                LLVMBuildNot(builder, inner.raw(), name)
            };
            let skips = outer.with_value((!enters).into()).raw();
            let [yes, no] = if enters {
                [inner, skips]
            } else {
                [skips, inner]
            };
            LLVMSetCondition(
                branch.raw(),
                LLVMBuildSelect(builder, outer.raw(), yes, no, name),
            );
            LLVMSetCondition(
                block.terminator.raw(),
                outer.with_value(goes_on.into()).raw(),
            );
        }
        merged = true;
    }
    merged
}

/// The other instructions of a terminator's block, in order.
fn before(terminator: Value<'_>) -> Vec<Value<'_>> {
    assert!(terminator.is_instruction());
    // SAFETY: given that instruction, and then those before it.
    let previous =
        |later: &Value<'_>| unsafe { Value::from_raw(LLVMGetPreviousInstruction(later.raw())) };
    let mut all = Vec::from_iter(std::iter::successors(previous(&terminator), previous));
    all.reverse();
    all
}

/// What the back end moves to where it is used.
fn is_free(instruction: Value<'_>) -> bool {
    matches!(
        instruction.opcode(),
        Some(LLVMZExt | LLVMTrunc | LLVMGetElementPtr | LLVMAddrSpaceCast | LLVMLoad)
    )
}

pub(super) fn is_harmless(instruction: Value<'_>) -> bool {
    match instruction.opcode() {
        Some(LLVMLoad) => Leaf::is_argument(instruction),
        Some(
            LLVMICmp | LLVMAdd | LLVMSub | LLVMMul | LLVMShl | LLVMLShr | LLVMAnd | LLVMOr
            | LLVMXor | LLVMSelect,
        ) => true,
        _ => is_free(instruction),
    }
}
