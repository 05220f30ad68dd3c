//! Starts loads from read-only buffers before the divisions and roots that come first in their block.
//!
//! NVIDIA's assembler makes each of those a branch and moves no load across it, so the loads would wait for memory one
//! after another.
//!
//! ```text
//! %q = fdiv float %a, %b                         %p = getelementptr ..
//! %p = getelementptr ..                    =>    %x = load float, %p, !invariant.load
//! %x = load float, %p, !invariant.load           %q = fdiv float %a, %b
//! ```
//!
//! A load stays if its address needs more than address arithmetic from after the division, or if it would pass a call
//! that may not return.

use super::Finished;
use crate::error::Result;
use crate::llvm::{Attribute, Builder, Module, Opcode, Value};
use crate::optimize::read_only;

/// How many loads may pass one division. Each holds a register meanwhile.
const MOST_LOADS: usize = 8;

/// What may move up with a load.
const ADDRESS_ARITHMETIC: [Opcode; 8] = [
    Opcode::GetElementPtr,
    Opcode::AddrSpaceCast,
    Opcode::ZExt,
    Opcode::Trunc,
    Opcode::Add,
    Opcode::Mul,
    Opcode::Shl,
    Opcode::Or,
];

/// Hoists the loads of each fast entry.
pub(crate) fn hoist_loads(module: &Module<'_>, entries: &[Finished]) -> Result<()> {
    for entry in entries {
        let instructions = entry.function(module)?.instructions();
        for run in instructions.split(|&instruction| ends_run(instruction)) {
            if let Some(division) = run.iter().copied().position(is_division_or_root) {
                hoist_above_first(&run[division..]);
            }
        }
    }
    Ok(())
}

/// Whether the next instruction may not execute, although this one does.
fn ends_run(instruction: Value<'_>) -> bool {
    match instruction.callee() {
        Some(callee) => {
            !callee.has_attribute(Attribute::Speculatable) && !is_division_or_root(instruction)
        }
        None => instruction.is_terminator(),
    }
}

fn is_division_or_root(instruction: Value<'_>) -> bool {
    instruction.is(Opcode::FDiv) || instruction.calls_intrinsic(&["llvm.sqrt."])
}

/// Moves loads above the first of some instructions, which all execute if it does.
fn hoist_above_first(run: &[Value<'_>]) {
    // These are the instructions so far that have not moved.
    let mut below = Vec::new();
    let mut hoisted = 0;
    for &instruction in run {
        below.push(instruction);
        let mut moving = Vec::new();
        if !read_only::is_marked(instruction) || !gather(instruction, &below, &mut moving) {
            continue;
        }
        below.retain(|other| !moving.contains(other));
        for each in moving {
            let builder = Builder::before(run[0]);
            builder.set_location(each.location());
            builder.move_here(each);
        }
        hoisted += 1;
        if hoisted == MOST_LOADS {
            break;
        }
    }
}

/// Adds `value` to `moving`, after all that it needs from `below`. Returns whether that is only address arithmetic.
fn gather<'ctx>(value: Value<'ctx>, below: &[Value<'ctx>], moving: &mut Vec<Value<'ctx>>) -> bool {
    for operand in value.operands() {
        let must_move = below.contains(&operand) && !moving.contains(&operand);
        if must_move && !(operand.is_any_of(&ADDRESS_ARITHMETIC) && gather(operand, below, moving))
        {
            return false;
        }
    }
    moving.push(value);
    true
}
