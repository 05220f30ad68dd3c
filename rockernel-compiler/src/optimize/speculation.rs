//! Which instructions may run where the kernel would not have run them.

use crate::analysis::ranges::launch::argument_offset;
use crate::llvm::{Attribute, Opcode, Value};

/// The intrinsics that are one or two instructions, and only compute.
const CHEAP_INTRINSICS: [&str; 7] = [
    "llvm.umin.",
    "llvm.umax.",
    "llvm.smin.",
    "llvm.smax.",
    "llvm.usub.sat.",
    "llvm.uadd.sat.",
    "llvm.abs.",
];

/// Whether it is cheap, has no effect and cannot fault, whatever its operands are. It may give poison.
pub(super) fn is_speculatable(instruction: Value<'_>) -> bool {
    let is_of_kernel = || instruction.function().is_some_and(Value::is_kernel);
    is_arithmetic(instruction) || (argument_offset(instruction).is_some() && is_of_kernel())
}

/// The same, for an instruction that reads no memory.
pub(super) fn is_arithmetic(instruction: Value<'_>) -> bool {
    instruction.is_any_of(&[
        Opcode::Add,
        Opcode::Sub,
        Opcode::Mul,
        Opcode::Shl,
        Opcode::LShr,
        Opcode::AShr,
        Opcode::And,
        Opcode::Or,
        Opcode::Xor,
        Opcode::ICmp,
        Opcode::Select,
        Opcode::ZExt,
        Opcode::SExt,
        Opcode::Trunc,
        Opcode::BitCast,
        Opcode::Freeze,
        Opcode::GetElementPtr,
        Opcode::AddrSpaceCast,
    ]) || instruction.calls_intrinsic(&CHEAP_INTRINSICS)
}

/// Whether it only tells LLVM something, and becomes no code.
pub(super) fn is_only_a_hint(instruction: Value<'_>) -> bool {
    instruction.calls_intrinsic(&[
        "llvm.assume",
        "llvm.lifetime.",
        "llvm.experimental.noalias.scope.decl",
    ])
}

/// Whether nobody can tell that it has run, except by its result. The next instruction then runs too.
pub(super) fn has_no_effect(instruction: Value<'_>) -> bool {
    match instruction.opcode() {
        Some(Opcode::Load) => !instruction.is_volatile() && instruction.ordering().is_none(),
        Some(Opcode::Call) => {
            let callee = instruction.callee();
            is_only_a_hint(instruction)
                || instruction.calls_intrinsic(&[super::roots::ROOT])
                || callee.is_some_and(|callee| callee.has_attribute(Attribute::Speculatable))
        }
        Some(Opcode::Store | Opcode::Fence | Opcode::AtomicRMW | Opcode::AtomicCmpXchg) => false,
        _ => !instruction.is_terminator(),
    }
}
