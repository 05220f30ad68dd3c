//! Keeps LLVM's optimiser from taking `0.0 / x` for zero. It is NaN where `x` is zero too.
//!
//! LLVM 23 does so under a product, if it knows that `x` is no NaN, as of a converted integer. It learns that through the
//! cover of [`float_conversions`](super::float_conversions), but not through a complement of the bits. So each divisor
//! is *veiled* in both while the optimiser runs:
//!
//! ```text
//! %q = fdiv float %y, %x    →    %q = fdiv float %y, not(fence(not(%x)))
//! ```
//!
//! A division by a constant is left alone, and so is one of a constant other than zero.

use super::float_conversions::{is_cover, is_from_constant, with_cover};
use crate::llvm::{Builder, MetadataKind, Module, Opcode, Value};

/// Runs before any optimisation, when a dividend may yet become zero.
pub(crate) fn veil_divisors(module: &Module<'_>) {
    for division in divisions(module) {
        let has_other_dividend = division.operand(0).float().is_some_and(|each| each != 0.0);
        let divisor = division.operand(1);
        if !has_other_dividend && !is_from_constant(divisor) {
            division.set_operand(1, veil(&Builder::before(division), divisor));
        }
    }
}

/// Runs after inlining. A veil keeps floats from being packed, so it goes where the dividend cannot become zero.
/// Others move under a widening, so that a division of `f16` can be narrowed.
pub(crate) fn narrow_veils(module: &Module<'_>) {
    for division in divisions(module) {
        let Some(divisor) = under_veil(division.operand(1)) else {
            continue;
        };
        if is_from_constant(divisor) || stays_unknown(division.operand(0), DEPTH) {
            division.set_operand(1, divisor);
        } else if is_cover(divisor) && divisor.operand(0).is(Opcode::FPExt) {
            let builder = Builder::before(division);
            let narrow = veil(&builder, divisor.operand(0).operand(0));
            division.set_operand(1, builder.cast(Opcode::FPExt, narrow, divisor.ty()));
        }
    }
}

/// Runs after all optimisation. A veil whose form has changed loses only its cover, and the back end drops the rest.
pub(crate) fn unveil_divisors(module: &Module<'_>) {
    for division in divisions(module) {
        let mut layer = division.operand(1);
        let Some(divisor) = under_veil(layer) else {
            continue;
        };
        division.set_operand(1, divisor);
        // The back end merges a root into a division only if nothing else uses it.
        while layer.users().is_empty() {
            let inner = layer.operand(0);
            layer.erase();
            layer = inner;
        }
    }
}

/// How many operations deep a dividend is searched for an input.
const DEPTH: u32 = 4;

/// Whether it is an element of a read-only buffer, or arithmetic that passes on a NaN in one.
fn stays_unknown(value: Value<'_>, depth: u32) -> bool {
    use Opcode::{BitCast, FAdd, FDiv, FMul, FNeg, FPExt, FPTrunc, FSub, Load};
    let has_one_source = match value.opcode() {
        Some(Load) => return value.has_metadata(MetadataKind::InvariantLoad),
        Some(FAdd | FSub | FMul | FDiv) if depth > 0 => {
            let mut operands = value.operands().into_iter();
            return operands.any(|operand| stays_unknown(operand, depth - 1));
        }
        Some(BitCast | FNeg | FPExt | FPTrunc) => true,
        _ => is_cover(value),
    };
    has_one_source && stays_unknown(value.operand(0), depth)
}

/// Rust has no division of vectors, and those that the optimiser makes keep their veils.
fn divisions<'ctx>(module: &Module<'ctx>) -> Vec<Value<'ctx>> {
    let mut instructions = module.instructions();
    instructions.retain(|each| each.is(Opcode::FDiv) && each.vector_len().is_none());
    instructions
}

fn veil<'ctx>(builder: &Builder<'ctx>, float: Value<'ctx>) -> Value<'ctx> {
    complement(builder, with_cover(builder, complement(builder, float)))
}

/// The float that a veil holds, if the value is one and the optimiser has kept its form.
fn under_veil(value: Value<'_>) -> Option<Value<'_>> {
    let cover = under_complement(value).filter(|inner| is_cover(*inner))?;
    under_complement(cover.operand(0))
}

fn complement<'ctx>(builder: &Builder<'ctx>, float: Value<'ctx>) -> Value<'ctx> {
    let bits = builder.bits_of(float);
    let flipped = builder.binary(Opcode::Xor, bits, all_ones(bits));
    builder.with_bits(float, flipped)
}

fn under_complement(value: Value<'_>) -> Option<Value<'_>> {
    let flipped = operand_of(value, Opcode::BitCast)?;
    let bits = operand_of(flipped, Opcode::Xor)?;
    let float = operand_of(bits, Opcode::BitCast)?;
    (float.ty() == value.ty() && flipped.operand(1) == all_ones(bits)).then_some(float)
}

fn operand_of(value: Value<'_>, opcode: Opcode) -> Option<Value<'_>> {
    value.is(opcode).then(|| value.operand(0))
}

fn all_ones(like: Value<'_>) -> Value<'_> {
    let bits = like.element().bits().expect("an integer");
    like.with_value(u64::MAX >> 64_u32.saturating_sub(bits))
}
