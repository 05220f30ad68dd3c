//! Keeps LLVM's AMD back end from dividing in too few bits.
//!
//! It divides in as many bits as the operands are known to need, and that goes wrong in two ways:
//!
//! - Up to 24 bits it divides through `f32`, which can be off by one: `16777214 % 3` gives 16777215.
//! - A signed quotient may need one bit more than its operands: `i64::from(i32::MIN) / -1` comes out negative.
//!
//! So the dividend's width is hidden, as little as will do. A signed division of more than a word becomes one of
//! magnitudes, which can still be done in 32 bits:
//!
//! ```text
//! %q = sdiv i32 %a, %b    →    %q = sdiv i32 copy(%a), %b
//! %q = udiv i64 %a, %b    →    %q = udiv i64 (%a ^ (copy(0) & 1 << 24)), %b
//! %q = sdiv i64 %a, %b    →    the same of |%a| and |%b|, with the sign of %a ^ %b
//! ```
//!
//! A division of more than 64 bits is a loop that takes no shortcut, and is left alone.

use llvm_sys::LLVMOpcode::{self, *};

use crate::ir::{Builder, Unit, Value};

pub(super) fn apply(unit: &Unit<'_>) {
    for division in unit.functions().into_iter().flat_map(Value::instructions) {
        let Some(opcode @ (LLVMUDiv | LLVMSDiv | LLVMURem | LLVMSRem)) = division.opcode() else {
            continue;
        };
        let operands = division.operands();
        let is_safe = match division.element().bits().unwrap_or(0) {
            ..=16 if !is_signed(opcode) => true,
            // Up to a word, a constant divisor becomes a multiplication.
            ..=32 => operands[1].is_integer(),
            33..=64 => false,
            _ => true,
        };
        if is_safe {
            continue;
        }
        let builder = Builder::before(unit, division);
        let result = builder.collect(division, |index| {
            let dividend = builder.element(operands[0], index);
            let divisor = builder.element(operands[1], index);
            divide(unit, &builder, opcode, dividend, divisor)
        });
        division.replace_with(result);
    }
}

fn is_signed(opcode: LLVMOpcode) -> bool {
    matches!(opcode, LLVMSDiv | LLVMSRem)
}

/// Divides two scalars of at most 64 bits.
fn divide<'ctx>(
    unit: &Unit<'ctx>,
    builder: &Builder<'ctx>,
    opcode: LLVMOpcode,
    dividend: Value<'ctx>,
    divisor: Value<'ctx>,
) -> Value<'ctx> {
    let bits = dividend.integer_bits().expect("an integer");
    // A type such as `i24` would give the width away.
    let width = if bits <= 16 {
        bits
    } else {
        bits.next_power_of_two()
    };
    let dividend = builder.resize(dividend, width, is_signed(opcode));
    let divisor = builder.resize(divisor, width, is_signed(opcode));
    let cannot_overflow = divisor.small_integer().is_some_and(|divisor| divisor != -1);
    let result = if width <= 32 {
        builder.binary(opcode, builder.opaque_copy(unit, dividend), divisor)
    } else if !is_signed(opcode) || cannot_overflow {
        builder.binary(opcode, past_24_bits(unit, builder, dividend), divisor)
    } else {
        divide_magnitudes(unit, builder, opcode, dividend, divisor)
    };
    builder.resize(result, bits, false)
}

/// The same `i64`, with only bit 24 unknown.
fn past_24_bits<'ctx>(
    unit: &Unit<'ctx>,
    builder: &Builder<'ctx>,
    value: Value<'ctx>,
) -> Value<'ctx> {
    let zero = builder.opaque_copy(unit, builder.constant(4, 0));
    let bit = builder.binary(LLVMAnd, zero, builder.constant(4, 1 << 24));
    builder.binary(LLVMXor, value, builder.resize(bit, 64, false))
}

/// A signed quotient or remainder of two `i64`, by way of an unsigned one.
fn divide_magnitudes<'ctx>(
    unit: &Unit<'ctx>,
    builder: &Builder<'ctx>,
    opcode: LLVMOpcode,
    dividend: Value<'ctx>,
    divisor: Value<'ctx>,
) -> Value<'ctx> {
    let (unsigned, signed_like) = match opcode {
        LLVMSDiv => (LLVMUDiv, builder.binary(LLVMXor, dividend, divisor)),
        _ => (LLVMURem, dividend),
    };
    let left = past_24_bits(unit, builder, magnitude(unit, builder, dividend));
    let result = builder.binary(unsigned, left, magnitude(unit, builder, divisor));
    let sign = builder.binary(LLVMAShr, signed_like, builder.constant(8, 63));
    builder.binary(LLVMSub, builder.binary(LLVMXor, result, sign), sign)
}

/// The absolute value of an `i64`, read as unsigned. That of a widened integer is taken before widening, so that the
/// back end still knows its width.
fn magnitude<'ctx>(unit: &Unit<'ctx>, builder: &Builder<'ctx>, value: Value<'ctx>) -> Value<'ctx> {
    let narrow = match value.opcode() {
        Some(LLVMSExt) => value.operands()[0],
        _ => value,
    };
    let least_is_poison = Value::of(unit.context.bool_type().const_zero());
    let absolute = builder.intrinsic(unit, "llvm.abs", Some(narrow), &[narrow, least_is_poison]);
    builder.resize(absolute, 64, false)
}
