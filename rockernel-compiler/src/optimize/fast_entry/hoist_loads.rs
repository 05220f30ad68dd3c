//! Starts loads from buffers before the divisions, roots and stores that come first in their block.
//!
//! NVIDIA's assembler makes each division and root a branch and moves no load across it. Nor does it know that two
//! buffers which the kernel writes are apart. So the loads would wait for memory one after another.
//!
//! ```text
//! %q = fdiv float %a, %b                         %p = getelementptr ..
//! %p = getelementptr ..                    =>    %x = load float, %p, !invariant.load
//! %x = load float, %p, !invariant.load           %q = fdiv float %a, %b
//! ```
//!
//! A load stays if its address needs more than address arithmetic from after the division, or if it would pass a call
//! that may not return, or anything that may write what it loads.

use super::Finished;
use super::buffers::Buffer;
use crate::error::Result;
use crate::llvm::{Attribute, Builder, Module, Opcode, Value};
use crate::optimize::read_only;
use crate::optimize::separate_buffers::plain_address;
use crate::optimize::speculation::has_no_effect;

/// How many loads of either kind may move in a stretch of code. Each holds a register meanwhile.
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
                hoist_above_first(&run[division..], |load, _| read_only::is_marked(load));
            }
        }
        let instructions = entry.function(module)?.instructions();
        let is_barrier = |each: Value<'_>| {
            ends_run(each)
                || !(has_no_effect(each)
                    || is_division_or_root(each)
                    || plain_address(each).is_some())
        };
        for run in instructions.split(|&instruction| is_barrier(instruction)) {
            let is_obstacle = |each: Value<'_>| is_division_or_root(each) || each.is(Opcode::Store);
            if let Some(obstacle) = run.iter().copied().position(is_obstacle) {
                hoist_above_first(&run[obstacle..], |load, passed| {
                    may_pass(load, passed, &entry.buffers)
                });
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

/// Whether a load is from a buffer that the kernel may write, and each store among `passed` is to another.
fn may_pass(load: Value<'_>, passed: &[Value<'_>], buffers: &[Buffer]) -> bool {
    let buffer_of = |access: Value<'_>| {
        let start = start_of(plain_address(access)?);
        Buffer::starting_at(start, buffers).map(|buffer| buffer.offset)
    };
    let own = buffer_of(load);
    let mut stores = passed.iter().filter(|each| each.is(Opcode::Store));
    !read_only::is_marked(load)
        && own.is_some()
        && stores.all(|&store| buffer_of(store).is_some_and(|other| Some(other) != own))
}

/// Follows a pointer back through its casts and offsets.
fn start_of(mut pointer: Value<'_>) -> Value<'_> {
    while pointer.is_any_of(&[Opcode::GetElementPtr, Opcode::AddrSpaceCast]) {
        pointer = pointer.operand(0);
    }
    pointer
}

/// Moves loads above the first of some instructions, which all execute if it does. `may_move` gets a load and
/// those that it would pass.
fn hoist_above_first<'ctx>(
    run: &[Value<'ctx>],
    may_move: impl Fn(Value<'ctx>, &[Value<'ctx>]) -> bool,
) {
    // These are the instructions so far that have not moved.
    let mut below = Vec::new();
    let mut hoisted = 0;
    for &instruction in run {
        below.push(instruction);
        let mut moving = Vec::new();
        if !instruction.is(Opcode::Load)
            || !may_move(instruction, &below)
            || !gather(instruction, &below, &mut moving)
        {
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
