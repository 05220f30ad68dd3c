//! Keeps LLVM's AMD back end from two wrong rewrites of additions with a carry.
//!
//! - It turns `(x + y) + 0 + carry` into `x + y + carry`, and likewise a subtraction, although the
//!   carry out differs. Then `a.wrapping_mul(b).checked_add(c as u64)` sees an overflow that is not.
//! - It takes a uniform carry in from a lane mask without looking at EXEC. After an exclusive or,
//!   the lanes that do not run can have their bits set.
//!
//! This runs after optimisation, and puts an operand behind a copy that the back end does not see through.

use crate::llvm::{Module, Opcode, Value};

/// How many logical operations deep an exclusive or is looked for.
const DEPTH: u32 = 8;

const WITH_CARRY_OUT: [&str; 4] = [
    "llvm.uadd.with.overflow",
    "llvm.usub.with.overflow",
    "llvm.uadd.sat",
    "llvm.usub.sat",
];

pub(crate) fn apply(module: &Module<'_>) {
    for instruction in module.instructions() {
        let (operands, carries_out) = (instruction.operands(), carries_out(instruction));
        if !carries_out && !instruction.is_any_of(&[Opcode::Add, Opcode::Sub]) {
            continue;
        }
        let (Some(bits), &[left, right, ..]) = (operands[0].integer_bits(), &operands[..]) else {
            continue;
        };
        let flags = [left, right].map(extended_flag);
        // Up to a word, the zero comes only from an addition of a lone carry.
        let has_carry_in = bits > 32 || flags.iter().any(Option::is_some);
        let mut hidden = [0, 1].map(|side| flags[side].is_some_and(|flag| has_xor(flag, DEPTH)));
        if carries_out && has_carry_in && !hidden.contains(&true) {
            // The rewrite needs a sum on one side and a zero on the other, so either side will do.
            if let Some(side) = [left, right].into_iter().position(may_hold_a_sum) {
                hidden[side] = true;
            }
        }
        for side in (0..2).filter(|&side| hidden[side]) {
            instruction.hide_operand(side);
        }
    }
}

/// The `i1` of which this is an extension.
fn extended_flag(value: Value<'_>) -> Option<Value<'_>> {
    let source = value
        .is_any_of(&[Opcode::ZExt, Opcode::SExt])
        .then(|| value.operand(0))?;
    (source.integer_bits() == Some(1)).then_some(source)
}

fn has_xor(flag: Value<'_>, depth: u32) -> bool {
    let is_logic = flag.integer_bits() == Some(1) && depth > 0;
    let combines_flags = || flag.operand(0).integer_bits() == Some(1);
    match flag.opcode() {
        Some(Opcode::Xor) => is_logic,
        Some(Opcode::ICmp) => combines_flags(),
        Some(Opcode::And | Opcode::Or | Opcode::Select | Opcode::Freeze) if is_logic => flag
            .operands()
            .into_iter()
            .any(|operand| has_xor(operand, depth - 1)),
        _ => false,
    }
}

/// Whether a word of it could be the result of an addition once it is lowered.
fn may_hold_a_sum(value: Value<'_>) -> bool {
    value.is_instruction()
        && extended_flag(value).is_none()
        && !value.is_any_of(&[Opcode::Load, Opcode::Phi])
}

/// Whether it adds or subtracts, and the back end may use the carry out of a word above the lowest.
fn carries_out<'ctx>(instruction: Value<'ctx>) -> bool {
    let operands = instruction.operands();
    match instruction.opcode() {
        Some(Opcode::Call) => instruction.calls_intrinsic(&WITH_CARRY_OUT),
        Some(Opcode::Add | Opcode::Sub) if instruction.integer_bits() > Some(64) => true,
        // These become one of the intrinsics later: `a + b < a`, and `a + 1` beside a test for the wrap.
        Some(Opcode::Add | Opcode::Sub) => {
            let compared_with = |value: Value<'ctx>, wanted: &dyn Fn(Value<'ctx>) -> bool| {
                let mut comparisons = value
                    .users()
                    .into_iter()
                    .filter(|user| user.is_any_of(&[Opcode::ICmp]));
                comparisons.any(|comparison| comparison.operands().into_iter().any(wanted))
            };
            let is_step = matches!(operands[1].signed_integer(), Some(1 | -1));
            let is_edge = |value: Value<'ctx>| matches!(value.signed_integer(), Some(0 | -1));
            compared_with(instruction, &|other| operands.contains(&other))
                || is_step
                    && (compared_with(instruction, &is_edge)
                        || compared_with(operands[0], &is_edge))
        }
        // So does `!a < b`.
        Some(Opcode::Xor) => {
            operands[1].signed_integer() == Some(-1)
                && instruction
                    .users()
                    .into_iter()
                    .any(|user| user.is_any_of(&[Opcode::ICmp]))
        }
        _ => false,
    }
}
