//! Makes one branch of a chain of cheap tests that all skip to the same place, as `a || b || c` gives.
//!
//! On AMD each branch narrows the mask of lanes, and waits for the arguments that its test loads.

use crate::analysis::cfg::Cfg;
use crate::analysis::ranges::launch::Leaf;
use crate::llvm::{Builder, Opcode, Value};

/// The most instructions that the lanes which have failed one test run for the next.
const MOST_INSTRUCTIONS: usize = 12;

/// Returns whether any branch became constant.
pub(super) fn merge(kernel: Value<'_>) -> bool {
    let cfg = Cfg::of(kernel);
    let no_return = cfg.no_return();
    let mut merged = false;
    // Later tests first, so that a whole chain moves up to its first.
    for (second, block) in cfg.blocks.iter().enumerate().rev() {
        let &[first] = &block.predecessors[..] else {
            continue;
        };
        let (Some(outer), Some(inner)) = (cfg.branch(first), cfg.branch(second)) else {
            continue;
        };
        let enters = cfg.blocks[first].successors[0] == second;
        let skip = cfg.blocks[first].successors[usize::from(enters)];
        let Some(way) = block.successors.iter().position(|&next| next == skip) else {
            continue;
        };
        let body = before(block.terminator);
        let has_phis = before(cfg.blocks[skip].terminator)
            .iter()
            .any(|each| each.is(Opcode::Phi));
        let is_short = body.iter().filter(|each| !is_free(**each)).count() <= MOST_INSTRUCTIONS;
        if no_return[skip] || has_phis || !is_short || !body.iter().all(|each| is_harmless(*each)) {
            continue;
        }
        // The instructions have no effects. Where they now give poison, the `select` does not take it.
        let builder = Builder::before(outer.instruction());
        for instruction in body {
            builder.move_here(instruction);
        }
        let goes_on = way == 1;
        let test = match goes_on == enters {
            true => inner.condition(),
            false => builder.not(inner.condition()),
        };
        let skips = builder.context.truth(!enters);
        let [yes, no] = if enters { [test, skips] } else { [skips, test] };
        outer.set_condition(builder.select(outer.condition(), yes, no));
        inner.set_condition(builder.context.truth(goes_on));
        merged = true;
    }
    merged
}

/// The other instructions of a terminator's block, in order.
fn before(terminator: Value<'_>) -> Vec<Value<'_>> {
    let mut instructions = terminator.block().instructions();
    instructions.pop();
    instructions
}

/// What the back end moves to where it is used.
fn is_free(instruction: Value<'_>) -> bool {
    matches!(
        instruction.opcode(),
        Some(
            Opcode::ZExt
                | Opcode::Trunc
                | Opcode::GetElementPtr
                | Opcode::AddrSpaceCast
                | Opcode::Load
        )
    )
}

pub(super) fn is_harmless(instruction: Value<'_>) -> bool {
    match instruction.opcode() {
        Some(Opcode::Load) => Leaf::is_argument(instruction),
        Some(
            Opcode::ICmp
            | Opcode::Add
            | Opcode::Sub
            | Opcode::Mul
            | Opcode::Shl
            | Opcode::LShr
            | Opcode::And
            | Opcode::Or
            | Opcode::Xor
            | Opcode::Select,
        ) => true,
        _ => is_free(instruction),
    }
}
