//! Keeps the zeros that a right shift brings in out of sight of the matcher for `v_perm_b32`.
//!
//! Where a word is put together from bytes, LLVM traces each to its source. Behind a `v_perm_b32` that it has already
//! made, it follows a logical shift to bytes beyond the source, and takes the source's first bytes for those zeros.
//! Such a `v_perm_b32` comes of a left shift, of an `or` with a constant, or of the intrinsic. So these get a copy of
//! an operand whose top bytes are zero by a shift, or by an extension that the back end may make one:
//!
//! ```text
//! %top = lshr i32 %a, 24             %top = lshr i32 %a, 24
//! %moved = shl i32 %top, 16     →    %moved = shl i32 copy(%top), 16
//! %w = or i32 %moved, %rest          %w = or i32 %moved, %rest
//! ```
//!
//! A left shift that drops all those zeros is left alone, and so is one whose bytes are never put together with others.

use super::sign_bytes::packed_values;
use crate::llvm::{Module, Opcode, Value};

pub(crate) fn apply(module: &Module<'_>) {
    for function in module.definitions() {
        let code = function.instructions();
        let packed = packed_values(&code);
        for instruction in code {
            if instruction.calls_intrinsic(&["llvm.amdgcn.perm"]) {
                hide_if_zeros_stay(instruction, 0, 0);
                hide_if_zeros_stay(instruction, 1, 0);
            } else if instruction.is(Opcode::Or) && sets_whole_bytes(instruction.operand(1)) {
                hide_if_zeros_stay(instruction, 0, 0);
            } else if instruction.is(Opcode::Shl)
                && let Some(bits) = whole_bytes(instruction.operand(1))
                && packed.contains(&instruction)
            {
                hide_if_zeros_stay(instruction, 0, bits);
            }
        }
    }
}

/// Hides an operand if, moved up by `shift` bits, it ends in the middle of a word.
fn hide_if_zeros_stay(user: Value<'_>, index: usize, shift: u64) {
    let operand = user.operand(index);
    let width = operand.element().bits().map_or(0, u64::from);
    let end = bits_below_zeros(operand).map(|bits| bits + shift);
    if end.is_some_and(|end| end < width && end % 32 != 0) {
        user.hide_operand(index);
    }
}

/// The number of low bits that are not zeros from a right shift by whole bytes or from an extension, if any are such zeros.
fn bits_below_zeros(value: Value<'_>) -> Option<u64> {
    let width = u64::from(value.element().bits()?);
    match value.opcode()? {
        Opcode::LShr => width.checked_sub(whole_bytes(value.operand(1))?),
        // The narrow value may be the top of a wider one, as after loads are merged.
        Opcode::ZExt => {
            let narrow = value.operand(0);
            let bits = bits_below_zeros(narrow).or(narrow.element().bits().map(u64::from));
            bits.filter(|bits| bits % 8 == 0)
        }
        Opcode::Trunc | Opcode::Freeze => {
            bits_below_zeros(value.operand(0)).filter(|bits| *bits < width)
        }
        _ => None,
    }
}

/// A shift amount that is a constant number of bytes, in bits. Of a vector's, the least that is one.
fn whole_bytes(amount: Value<'_>) -> Option<u64> {
    let amounts = amount
        .constant_elements()
        .into_iter()
        .filter_map(Value::integer);
    amounts.filter(|bits| *bits > 0 && bits % 8 == 0).min()
}

/// Whether it is a constant whose bytes are each all ones or all zeros.
fn sets_whole_bytes(mask: Value<'_>) -> bool {
    let mut masks = mask
        .constant_elements()
        .into_iter()
        .filter_map(Value::integer);
    masks.any(|mask| {
        mask.to_le_bytes()
            .iter()
            .all(|byte| matches!(byte, 0 | 0xff))
    })
}
