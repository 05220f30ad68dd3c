//! Keeps signed bytes and halves from being merged into an operation that then gives them the wrong upper bits.
//!
//! Before RDNA 3, an instruction can take part of a register as its operand, and LLVM merges shifts and masks into that:
//!
//! - It merges a 16-bit arithmetic shift as if it filled 32 bits with the sign. The real shift clears the upper half,
//!   and LLVM relies on that to widen the result with zeros.
//! - It merges a part of a signed part as if that were a part of the whole register.
//!
//! Switching the merging off would cost a histogram of bytes over a quarter more instructions. So a value with copies of
//! a sign is hidden if it has 16 bits, or if a part is taken from it:
//!
//! ```text
//! %s = ashr i16 %a, 8              %s = ashr i16 %a, 8
//! %w = zext i16 %s to i32     →    %w = zext i16 copy(%s) to i32
//! ```
//!
//! A wider signed value that is used whole is left alone. The signed parts that the back end makes itself cannot be
//! hidden, so the merging is off where a [`search`] finds a part taken from one.

pub(crate) mod search;

use rockernel_code_object::Arch;

use super::sign_bytes::copies_a_sign;
use crate::llvm::{Module, Opcode, Value};

pub(crate) fn apply(module: &Module<'_>, arch: Arch) {
    if arch.generation() > 10 {
        return;
    }
    let instructions = module.instructions().into_iter();
    for signed in instructions.filter(|each| copies_a_sign(*each)) {
        let users = signed.users();
        let is_narrow = signed.element().bits() <= Some(16);
        if is_narrow || users.iter().any(|user| may_take_a_part(*user)) {
            signed.hide_from(&users);
        }
    }
}

fn may_take_a_part(user: Value<'_>) -> bool {
    match user.opcode() {
        Some(
            Opcode::LShr
            | Opcode::AShr
            | Opcode::And
            | Opcode::Trunc
            | Opcode::SDiv
            | Opcode::UDiv
            | Opcode::URem,
        ) => true,
        // The back end sees through these, or moves a part's selection above them.
        Some(
            Opcode::BitCast
            | Opcode::Freeze
            | Opcode::ZExt
            | Opcode::ExtractElement
            | Opcode::InsertElement
            | Opcode::ShuffleVector,
        ) => true,
        // A wider one scales an index.
        Some(Opcode::Shl) => user.element().bits() <= Some(32),
        Some(Opcode::Call) => user.calls_intrinsic(&["llvm.fsh", "llvm.bswap."]),
        _ => false,
    }
}
