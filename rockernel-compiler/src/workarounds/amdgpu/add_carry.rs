//! Keeps LLVM's AMD back end from two wrong rewrites of additions with a carry.
//!
//! - It turns `(x + y) + 0 + carry` into `x + y + carry`, and likewise a subtraction, although the
//!   carry out differs. Then `a.wrapping_mul(b).checked_add(c as u64)` sees an overflow that is not.
//! - It takes a uniform carry in from a lane mask without looking at EXEC. After an exclusive or,
//!   the lanes that do not run can have their bits set. The back end makes such ors itself, as for a signed overflow.
//!
//! So an operand that may hold such a sum, or such a carry, is hidden:
//!
//! ```text
//! %p = mul i64 %a, %b                    %p = mul i64 %a, %b
//! %r = uadd.with.overflow(%p, %c)   →    %r = uadd.with.overflow(copy(%p), %c)
//!
//! %c = zext (xor i1 %f, %g) to i32       %c = zext (xor i1 %f, %g) to i32
//! %s = add i32 %n, %c               →    %s = add i32 %n, copy(%c)
//! ```
//!
//! A sum is left alone where nothing uses the carry out, and so is a carry that is a plain comparison or
//! an unsigned overflow.

use crate::llvm::{Module, Opcode, Value};

/// How many logical operations deep a flag is taken apart.
const DEPTH: u32 = 8;

const WITH_CARRY_OUT: [&str; 4] = [
    "llvm.uadd.with.overflow",
    "llvm.usub.with.overflow",
    "llvm.uadd.sat",
    "llvm.usub.sat",
];

pub(crate) fn apply(module: &Module<'_>) {
    for instruction in module.instructions() {
        let carries_out = carries_out(instruction);
        if !carries_out && !instruction.is_any_of(&[Opcode::Add, Opcode::Sub]) {
            continue;
        }
        let Some(bits) = instruction.operand(0).integer_bits() else {
            continue;
        };
        let terms = [instruction.operand(0), instruction.operand(1)];
        if terms.into_iter().any(may_carry_inactive_lanes) {
            for (side, term) in terms.into_iter().enumerate() {
                if may_carry_inactive_lanes(term) {
                    instruction.hide_operand(side);
                }
            }
            continue;
        }
        // In a single word, `+ 0 + carry` comes only from an addition of a flag.
        let has_carry_in = bits > 32 || terms.into_iter().any(|term| extended_flag(term).is_some());
        // The rewrite needs a sum on one side and a zero on the other, so hiding either side will do.
        if carries_out
            && has_carry_in
            && let Some(side) = terms.into_iter().position(may_hold_a_sum)
        {
            instruction.hide_operand(side);
        }
    }
}

/// Whether it may become a carry in whose lane mask has bits of lanes that do not run.
fn may_carry_inactive_lanes(term: Value<'_>) -> bool {
    extended_flag(term).is_some_and(|flag| !is_plain(flag, DEPTH))
}

/// The `i1` of which this is an extension.
fn extended_flag(value: Value<'_>) -> Option<Value<'_>> {
    let source = value
        .is_any_of(&[Opcode::ZExt, Opcode::SExt])
        .then(|| value.operand(0))?;
    (source.integer_bits() == Some(1)).then_some(source)
}

/// Whether a flag is known to be made without an exclusive or. A comparison of two flags is one.
fn is_plain(flag: Value<'_>, depth: u32) -> bool {
    match flag.opcode() {
        None | Some(Opcode::FCmp) => true,
        Some(Opcode::ICmp) => !matches!(flag.operand(0).integer_bits(), Some(1 | 65..)),
        Some(Opcode::ExtractValue) => flag.operand(0).calls_intrinsic(&WITH_CARRY_OUT),
        Some(Opcode::And | Opcode::Or | Opcode::Select | Opcode::Freeze) if depth > 0 => flag
            .operands()
            .into_iter()
            .all(|operand| is_plain(operand, depth - 1)),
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
fn carries_out(instruction: Value<'_>) -> bool {
    match instruction.opcode() {
        Some(Opcode::Call) => instruction.calls_intrinsic(&WITH_CARRY_OUT),
        Some(Opcode::Add | Opcode::Sub) => {
            instruction.integer_bits() > Some(64) || is_tested_for_a_wrap(instruction)
        }
        // The back end makes an addition with a carry out of `!a < b`.
        Some(Opcode::Xor) => {
            instruction.operand(1).signed_integer() == Some(-1)
                && is_compared_with(instruction, |_| true)
        }
        _ => false,
    }
}

/// Whether the back end may make it one of [`WITH_CARRY_OUT`]: in `a + b < a`, or as `a + 1` beside a test for the wrap.
fn is_tested_for_a_wrap(sum: Value<'_>) -> bool {
    let terms = sum.operands();
    if is_compared_with(sum, |other| terms.contains(&other)) {
        return true;
    }
    let is_step = matches!(terms[1].signed_integer(), Some(1 | -1));
    is_step && (is_compared_with(sum, is_extreme) || is_compared_with(terms[0], is_extreme))
}

/// Whether it is the least or the greatest unsigned number.
fn is_extreme(value: Value<'_>) -> bool {
    matches!(value.signed_integer(), Some(0 | -1))
}

fn is_compared_with<'ctx>(value: Value<'ctx>, is_wanted: impl Fn(Value<'ctx>) -> bool) -> bool {
    let users = value.users().into_iter();
    let mut comparisons = users.filter(|user| user.is(Opcode::ICmp));
    comparisons.any(|comparison| comparison.operands().into_iter().any(&is_wanted))
}
