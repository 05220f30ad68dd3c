//! Lets LLVM's AMD back end merge a shuffle only into an operation that treats its operands alike.
//!
//! A merged shuffle permutes the first operand. For `x - shuffle(y)` and `x << shuffle(y)`, LLVM picks an instruction
//! with reversed operands, and the hardware then permutes `x`. It also exchanges the operands of a merged instruction
//! to fold a constant into it, without moving the shuffle.
//!
//! Switching the merging off would double the instructions of a wave's sum. So the shuffle's source is always hidden,
//! and its result from every other user:
//!
//! ```text
//! %s = update.dpp(%y)           %s = update.dpp(copy(%y))
//! %a = add i32 %x, %s      →    %a = add i32 %x, %s
//! %b = sub i32 %x, %s           %b = sub i32 %x, copy(%s)
//! ```

use crate::llvm::{Module, Opcode, Value};

/// The intrinsics that shuffle, each with the index of its source.
const SHUFFLES: [(&str, usize); 2] = [("llvm.amdgcn.update.dpp", 1), ("llvm.amdgcn.mov.dpp", 0)];

const EXTREMES: [&str; 8] = [
    "llvm.smin.",
    "llvm.smax.",
    "llvm.umin.",
    "llvm.umax.",
    "llvm.minnum.",
    "llvm.maxnum.",
    "llvm.minimumnum.",
    "llvm.maximumnum.",
];

pub(crate) fn apply(module: &Module<'_>) {
    for shuffle in module.instructions() {
        let Some(source) = shuffled_operand(shuffle) else {
            continue;
        };
        shuffle.hide_operand(source);
        let mut users = shuffle.users();
        users.retain(|user| !is_symmetric(*user));
        if !users.is_empty() {
            shuffle.hide_from(&users);
        }
    }
}

/// The index of the operand that an instruction shuffles, if it is a shuffle.
pub(super) fn shuffled_operand(instruction: Value<'_>) -> Option<usize> {
    let name = instruction
        .callee()
        .filter(|callee| callee.is_intrinsic())?
        .name();
    let mut shuffles = SHUFFLES.into_iter();
    shuffles.find_map(|(start, source)| name.starts_with(start).then_some(source))
}

/// Whether it is a commutative operation on one word, or a cast that only such operations use.
pub(super) fn is_symmetric(user: Value<'_>) -> bool {
    if user.element().bits() != Some(32) || user.vector_len().is_some() {
        return false;
    }
    if user.is(Opcode::BitCast) {
        return user.users().into_iter().all(is_symmetric);
    }
    // With a constant, the back end may find a negation or a shift in it.
    let has_constant = || {
        user.operands()[..2]
            .iter()
            .any(|operand| operand.is_constant())
    };
    let is_commutative = user.is_any_of(&[
        Opcode::Add,
        Opcode::And,
        Opcode::Or,
        Opcode::Xor,
        Opcode::FAdd,
        Opcode::FMul,
    ]) || user.calls_intrinsic(&EXTREMES);
    is_commutative && !has_constant()
}
