//! Keeps copies of a sign bit out of sight of the matcher for `v_perm_b32`.
//!
//! Where a word is put together from bytes, LLVM traces each to its source. It takes those that an arithmetic shift has
//! filled with the sign for zero, or for bytes beyond the source. There is no switch for the matcher, and the back end
//! makes both the shifts and the packing from other operations. So any result that has copies of a sign is hidden, if
//! its bytes can reach a place where bytes are put together:
//!
//! ```text
//! %s = ashr i32 %a, 8                %s = ashr i32 %a, 8
//! %b = and i32 %s, 0xff000000   →    %b = and i32 copy(%s), 0xff000000
//! %w = or i32 %b, %rest              %w = or i32 %b, %rest
//! ```
//!
//! A sign extension that feeds only arithmetic or an address is left alone.

use std::collections::HashSet;

use llvm_sys::LLVMOpcode::*;

use crate::ir::{Unit, Value};

/// The intrinsics that the back end lowers to shifts, masks and `or`.
const PACKING_INTRINSICS: [&str; 8] = [
    "llvm.fshl.",
    "llvm.fshr.",
    "llvm.bswap.",
    "llvm.bitreverse.",
    "llvm.copysign.",
    "llvm.fabs.",
    "llvm.vector.reduce.",
    "llvm.amdgcn.perm",
];

pub(super) fn apply(unit: &Unit<'_>) {
    for function in unit.functions() {
        let code = function.instructions();
        let packed = packed_values(&code);
        for source in code {
            if copies_a_sign(source) && (packed.contains(&source) || shares_registers(source)) {
                source.hide_from(unit, &source.users());
            }
        }
    }
}

/// Whether the back end may compute it with an arithmetic shift.
pub(super) fn copies_a_sign(instruction: Value<'_>) -> bool {
    match instruction.opcode() {
        // The back end selects between two constants for a flag.
        Some(LLVMSExt) => instruction.operands()[0].element().bits() > Some(1),
        Some(LLVMAShr) => true,
        // A division by a power of two ends in such a shift.
        Some(LLVMSDiv) => instruction.operands()[1].is_constant(),
        _ => false,
    }
}

/// Whether it is a vector of less than a word to each element, which the back end itself packs.
fn shares_registers(value: Value<'_>) -> bool {
    value.vector_len().is_some() && is_below_a_word(value)
}

fn is_below_a_word(value: Value<'_>) -> bool {
    value.element().bits().is_some_and(|bits| bits < 32)
}

/// The values whose bytes may be traced from a place where bytes are put together.
fn packed_values<'ctx>(code: &[Value<'ctx>]) -> HashSet<Value<'ctx>> {
    let mut packed = HashSet::new();
    let mut waiting = Vec::from_iter(code.iter().flat_map(|each| packs(*each)));
    while let Some(value) = waiting.pop() {
        if packed.insert(value) && moves_bytes(value) {
            waiting.extend(value.operands());
        }
    }
    packed
}

/// The operands that an instruction may put together with other bytes.
fn packs(instruction: Value<'_>) -> Vec<Value<'_>> {
    let mut operands = instruction.operands();
    match instruction.opcode() {
        Some(LLVMOr) => {}
        Some(LLVMCall) if instruction.calls_intrinsic(&PACKING_INTRINSICS) => {}
        // These become `or` once their operands are known to share no bit.
        Some(LLVMAdd | LLVMXor) => operands.retain(|operand| may_clear_bytes(*operand)),
        // Neighbouring stores are merged, and a vector's elements share registers.
        Some(LLVMStore | LLVMInsertElement | LLVMShuffleVector) => {
            operands.retain(|operand| is_below_a_word(*operand));
        }
        _ if shares_registers(instruction) => {}
        _ => operands.clear(),
    }
    operands
}

/// Whether whole bytes of it may be known to be zero.
fn may_clear_bytes(value: Value<'_>) -> bool {
    match value.opcode() {
        Some(LLVMShl | LLVMLShr) => value.operands()[1].integer().is_none_or(|by| by >= 8),
        Some(LLVMAnd | LLVMZExt | LLVMTrunc | LLVMFreeze | LLVMBitCast) => true,
        _ => false,
    }
}

/// Whether the bytes of its result can be bytes of its operands, unchanged.
fn moves_bytes(value: Value<'_>) -> bool {
    value.is_any_of(&[
        LLVMTrunc,
        LLVMZExt,
        LLVMAnd,
        LLVMXor,
        LLVMShl,
        LLVMLShr,
        LLVMBitCast,
        LLVMFreeze,
        LLVMFNeg,
        LLVMSelect,
        LLVMPHI,
        LLVMExtractElement,
        LLVMInsertElement,
        LLVMShuffleVector,
    ])
}
