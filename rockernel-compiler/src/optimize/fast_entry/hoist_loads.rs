//! Starts loads from read-only buffers before the divisions and roots that come first in their block.
//!
//! NVIDIA's assembler makes each of those a branch and moves no load across it, so the loads would wait
//! for memory one after another.

use crate::llvm::{Attribute, Builder, Opcode, Value};
use crate::optimize::read_only;

/// How many loads may pass one division. Each holds a register meanwhile.
const MOST_LOADS: usize = 8;

pub(super) fn hoist(kernel: Value<'_>) {
    // The first division of a run of instructions that all execute if it does, and the rest so far.
    let (mut passed, mut moved) = (Vec::new(), 0);
    for instruction in kernel.instructions() {
        let callee = instruction.callee();
        let is_root = callee.is_some_and(|callee| callee.name().starts_with("llvm.sqrt."));
        let goes_on = match instruction.opcode() {
            Some(Opcode::Call) => {
                callee.is_some_and(|callee| callee.has_attribute(Attribute::Speculatable))
            }
            Some(Opcode::Br | Opcode::Switch | Opcode::Ret | Opcode::Unreachable) => false,
            _ => true,
        };
        if !goes_on {
            (passed, moved) = (Vec::new(), 0);
        } else if !passed.is_empty() || is_root || instruction.is(Opcode::FDiv) {
            passed.push(instruction);
        }
        let mut chain = Vec::new();
        if moved < MOST_LOADS
            && read_only::is_marked(instruction)
            && gather(instruction, &passed, &mut chain)
        {
            moved += 1;
            passed.retain(|other| !chain.contains(other));
            for each in chain {
                let builder = Builder::before(passed[0]);
                builder.set_location(each.location());
                builder.move_here(each);
            }
        }
    }
}

/// Lists `value` after what it needs of `passed`, unless that is more than address arithmetic.
fn gather<'ctx>(value: Value<'ctx>, passed: &[Value<'ctx>], chain: &mut Vec<Value<'ctx>>) -> bool {
    let can_move = |operand: Value<'ctx>| {
        let is_arithmetic = matches!(
            operand.opcode(),
            Some(
                Opcode::GetElementPtr
                    | Opcode::AddrSpaceCast
                    | Opcode::ZExt
                    | Opcode::Trunc
                    | Opcode::Add
                    | Opcode::Mul
                    | Opcode::Shl
                    | Opcode::Or
            )
        );
        !passed.contains(&operand)
            || chain.contains(&operand)
            || is_arithmetic && gather(operand, passed, chain)
    };
    let moves = value.operands().into_iter().all(can_move) && passed.contains(&value);
    chain.push(value);
    moves
}
