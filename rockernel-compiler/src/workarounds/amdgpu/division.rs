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

use crate::llvm::{Builder, Module, Opcode, Value};

pub(crate) fn apply(module: &Module<'_>) {
    for division in module.instructions() {
        let Some(opcode @ (Opcode::UDiv | Opcode::SDiv | Opcode::URem | Opcode::SRem)) =
            division.opcode()
        else {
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
        let builder = Builder::before(division);
        let result = builder.collect(division, |index| {
            let dividend = builder.element(operands[0], index);
            let divisor = builder.element(operands[1], index);
            divide(&builder, opcode, dividend, divisor)
        });
        division.replace_with(result);
    }
}

fn is_signed(opcode: Opcode) -> bool {
    matches!(opcode, Opcode::SDiv | Opcode::SRem)
}

/// Divides two scalars of at most 64 bits.
fn divide<'ctx>(
    builder: &Builder<'ctx>,
    opcode: Opcode,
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
    let cannot_overflow = divisor
        .signed_integer()
        .is_some_and(|divisor| divisor != -1);
    let result = if width <= 32 {
        builder.binary(opcode, builder.opaque_copy(dividend), divisor)
    } else if !is_signed(opcode) || cannot_overflow {
        builder.binary(opcode, past_24_bits(builder, dividend), divisor)
    } else {
        divide_magnitudes(builder, opcode, dividend, divisor)
    };
    builder.resize(result, bits, false)
}

/// The same `i64`, with only bit 24 unknown.
fn past_24_bits<'ctx>(builder: &Builder<'ctx>, value: Value<'ctx>) -> Value<'ctx> {
    let zero = builder.opaque_copy(builder.constant(4, 0));
    let bit = builder.binary(Opcode::And, zero, builder.constant(4, 1 << 24));
    builder.binary(Opcode::Xor, value, builder.resize(bit, 64, false))
}

/// A signed quotient or remainder of two `i64`, by way of an unsigned one.
fn divide_magnitudes<'ctx>(
    builder: &Builder<'ctx>,
    opcode: Opcode,
    dividend: Value<'ctx>,
    divisor: Value<'ctx>,
) -> Value<'ctx> {
    let (unsigned, signed_like) = match opcode {
        Opcode::SDiv => (Opcode::UDiv, builder.binary(Opcode::Xor, dividend, divisor)),
        _ => (Opcode::URem, dividend),
    };
    let left = past_24_bits(builder, magnitude(builder, dividend));
    let result = builder.binary(unsigned, left, magnitude(builder, divisor));
    let sign = builder.binary(Opcode::AShr, signed_like, builder.constant(8, 63));
    builder.binary(Opcode::Sub, builder.binary(Opcode::Xor, result, sign), sign)
}

/// The absolute value of an `i64`, read as unsigned. That of a widened integer is taken before widening, so that the
/// back end still knows its width.
fn magnitude<'ctx>(builder: &Builder<'ctx>, value: Value<'ctx>) -> Value<'ctx> {
    let narrow = match value.opcode() {
        Some(Opcode::SExt) => value.operand(0),
        _ => value,
    };
    let least_is_poison = builder.context.truth(false);
    let absolute = builder.intrinsic("llvm.abs", Some(narrow), &[narrow, least_is_poison]);
    builder.resize(absolute, 64, false)
}
