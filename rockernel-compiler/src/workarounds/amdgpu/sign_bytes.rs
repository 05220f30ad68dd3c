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

use crate::llvm::{Module, Opcode, Value};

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

pub(crate) fn apply(module: &Module<'_>) {
    for function in module.definitions() {
        let code = function.instructions();
        let packed = packed_values(&code);
        for source in code {
            if copies_a_sign(source) && (packed.contains(&source) || shares_registers(source)) {
                source.hide_from(&source.users());
            }
        }
    }
}

/// Whether the back end may compute it with an arithmetic shift.
pub(super) fn copies_a_sign(instruction: Value<'_>) -> bool {
    match instruction.opcode() {
        // The back end selects between two constants for a flag.
        Some(Opcode::SExt) => instruction.operand(0).element().bits() > Some(1),
        Some(Opcode::AShr) => true,
        // A division by a power of two ends in such a shift.
        Some(Opcode::SDiv) => instruction.operand(1).is_constant(),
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
pub(super) fn packed_values<'ctx>(code: &[Value<'ctx>]) -> HashSet<Value<'ctx>> {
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
        Some(Opcode::Or) => {}
        Some(Opcode::Call) if instruction.calls_intrinsic(&PACKING_INTRINSICS) => {}
        // These become `or` once their operands are known to share no bit. The back end also negates a sum as a
        // whole again, where the optimiser has negated each term.
        Some(Opcode::Add | Opcode::Sub | Opcode::Xor) => {
            operands.retain(|operand| may_clear_bytes(*operand))
        }
        // Neighbouring stores are merged, and a vector's elements share registers.
        Some(Opcode::Store | Opcode::InsertElement | Opcode::ShuffleVector) => {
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
        Some(Opcode::Shl | Opcode::LShr) => value.operand(1).integer().is_none_or(|by| by >= 8),
        Some(Opcode::And | Opcode::ZExt | Opcode::Trunc | Opcode::Freeze | Opcode::BitCast) => true,
        _ => false,
    }
}

/// Whether the bytes of its result can be bytes of its operands, unchanged.
fn moves_bytes(value: Value<'_>) -> bool {
    value.is_any_of(&[
        Opcode::Trunc,
        Opcode::ZExt,
        Opcode::And,
        Opcode::Xor,
        Opcode::Shl,
        Opcode::LShr,
        Opcode::BitCast,
        Opcode::Freeze,
        Opcode::FNeg,
        Opcode::Select,
        Opcode::Phi,
        Opcode::ExtractElement,
        Opcode::InsertElement,
        Opcode::ShuffleVector,
    ])
}
