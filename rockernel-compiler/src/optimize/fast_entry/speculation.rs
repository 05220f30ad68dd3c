//! Which instructions may run where the kernel would not have run them.

use crate::analysis::ranges::launch::argument_offset;
use crate::llvm::{Opcode, Value};

/// Whether it is cheap, has no effect and cannot fault, whatever its operands are. It may give poison.
pub(super) fn is_speculatable(instruction: Value<'_>) -> bool {
    is_arithmetic(instruction) || argument_offset(instruction).is_some()
}

/// The same, for an instruction that reads no memory.
pub(super) fn is_arithmetic(instruction: Value<'_>) -> bool {
    instruction.is_any_of(&[
        Opcode::Add,
        Opcode::Sub,
        Opcode::Mul,
        Opcode::Shl,
        Opcode::LShr,
        Opcode::And,
        Opcode::Or,
        Opcode::Xor,
        Opcode::ICmp,
        Opcode::Select,
        Opcode::ZExt,
        Opcode::Trunc,
        Opcode::GetElementPtr,
        Opcode::AddrSpaceCast,
    ])
}
