//! Keeps an arithmetic shift of 16 bits from being merged into an operation on 32.
//!
//! Before gfx10, `v_ashrrev_i16` clears the upper half of its register, so LLVM needs no instruction to widen its result
//! with zeros. It then merges a shift by 8 into the next instruction as "byte 1, with its sign", which fills all 32 bits.
//!
//! Switching the merging off would cost a histogram of bytes over a quarter more instructions. So each 16-bit value
//! that may end in such a shift is hidden:
//!
//! ```text
//! %s = ashr i16 %a, 8              %s = ashr i16 %a, 8
//! %w = zext i16 %s to i32     →    %w = zext i16 copy(%s) to i32
//! ```

use llvm_sys::LLVMOpcode::{LLVMPHI, LLVMTrunc};
use rockernel_code_object::Arch;

use super::sign_bytes::{copies_a_sign, moves_bytes};
use crate::ir::{Unit, Value};

pub(super) fn apply(unit: &Unit<'_>, arch: Arch) {
    // RDNA 3 has no such operands.
    if arch.generation() > 10 {
        return;
    }
    let instructions = unit.functions().into_iter().flat_map(Value::instructions);
    let results = Vec::from_iter(instructions.filter(|each| may_end_in_the_shift(*each)));
    for result in results {
        result.hide_from(unit, &result.users());
    }
}

fn may_end_in_the_shift(instruction: Value<'_>) -> bool {
    if !matches!(instruction.element().bits(), Some(9..=16)) {
        return false;
    }
    // The back end does a wider operation in 16 bits, if only those are used.
    let is_narrowed =
        instruction.opcode() == Some(LLVMTrunc) && has_a_sign_within(instruction, DEPTH);
    is_narrowed || copies_a_sign(instruction)
}

/// How many operations deep the back end looks, when it narrows one.
const DEPTH: u32 = 6;

fn has_a_sign_within(value: Value<'_>, depth: u32) -> bool {
    if copies_a_sign(value) {
        return true;
    }
    let can_see_through = depth > 0 && moves_bytes(value) && value.opcode() != Some(LLVMPHI);
    let mut operands = value.operands().into_iter();
    can_see_through && operands.any(|operand| has_a_sign_within(operand, depth - 1))
}
