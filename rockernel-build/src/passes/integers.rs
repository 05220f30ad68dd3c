//! Keeps LLVM's back ends from three wrong shortcuts for narrow integers. These run after optimisation.

use llvm_sys::LLVMOpcode::*;
use llvm_sys::LLVMTypeKind::LLVMVectorTypeKind;
use llvm_sys::core::*;

use crate::ir::{Builder, Unit, Value};

/// Without these features the AMD back end forms no dot products of its own. With them it takes any
/// operation on a product of bytes for an addition, so `(a * b >> 8) + c * d` becomes `a * b + 8 + c * d`.
pub(crate) const NO_DOT_PRODUCTS: &str = ",-dot1-insts,-dot8-insts";

/// The intrinsics that need those features.
const SIGNED_DOT_PRODUCTS: [&str; 2] = ["llvm.amdgcn.sdot", "llvm.amdgcn.sudot"];

/// Gives the features back to each function that asks for a dot product, and hides its other products.
///
/// `features` are the unit's, with [`NO_DOT_PRODUCTS`].
pub(crate) fn allow_dot_products(unit: &Unit<'_>, features: &str) {
    let is_dot = |callee: Value<'_>| {
        let name = callee.name();
        SIGNED_DOT_PRODUCTS
            .iter()
            .any(|start| name.starts_with(start))
    };
    let features = features.replace(NO_DOT_PRODUCTS, "");
    for function in unit.functions() {
        let code = function.instructions();
        if !code.iter().filter_map(|call| call.callee()).any(is_dot) {
            continue;
        }
        function.add_attribute(&format!("target-features={features}"));
        for user in code
            .into_iter()
            .filter(|user| user.opcode() != Some(LLVMPHI))
        {
            for (index, operand) in user.operands().into_iter().enumerate() {
                if operand.opcode() == Some(LLVMMul) {
                    hide_operand(unit, user, index, |builder, each| {
                        builder.opaque_copy(unit, each)
                    });
                }
            }
        }
    }
}

/// The AMD back end divides through `f32` where both operands fit in 24 bits, and can then be off by one:
/// `16777214 % 3` gives 16777215. This keeps it from knowing that a dividend fits.
pub(crate) fn widen_dividends<'ctx>(unit: &Unit<'ctx>) {
    for division in unit.functions().into_iter().flat_map(Value::instructions) {
        if !matches!(
            division.opcode(),
            Some(LLVMUDiv | LLVMSDiv | LLVMURem | LLVMSRem)
        ) {
            continue;
        }
        // Up to a word, a constant divisor becomes a multiplication.
        let bits = element_bits(division);
        if bits <= 16 || bits <= 32 && division.operands()[1].is_integer() {
            continue;
        }
        let hide = |builder: &Builder<'ctx>, dividend: Value<'ctx>| {
            if bits <= 32 {
                return builder.opaque_copy(unit, dividend);
            }
            // Only one bit becomes unknown, so a wide division can still be done in 32 bits.
            let zero = builder.opaque_copy(unit, builder.constant(4, 0));
            let (raw, name) = (builder.raw(), c"".as_ptr());
            // SAFETY: a positioned builder, and integers of one width for each operation.
            let hidden = unsafe {
                let bit = LLVMBuildAnd(raw, zero.raw(), builder.constant(4, 1 << 24).raw(), name);
                let bit = LLVMBuildZExt(raw, bit, LLVMTypeOf(dividend.raw()), name);
                Value::from_raw(LLVMBuildXor(raw, dividend.raw(), bit, name))
            };
            hidden.expect("LLVM makes a value")
        };
        hide_operand(unit, division, 0, hide);
    }
}

/// NVPTX makes a signed multiplication of a shift into the sign bit, if that is marked as not wrapping and
/// is then extended. The result has the wrong sign.
pub(crate) fn unmark_shifts(unit: &Unit<'_>) {
    let instructions = unit.functions().into_iter().flat_map(Value::instructions);
    for shift in instructions.filter(|each| each.opcode() == Some(LLVMShl)) {
        if shift.operands()[1].integer() == Some(u64::from(element_bits(shift)) - 1) {
            // SAFETY: a left shift.
            unsafe { LLVMSetNSW(shift.raw(), 0) };
        }
    }
}

/// The width of an integer, or of those in a vector.
fn element_bits(value: Value<'_>) -> u32 {
    // SAFETY: only given the results of integer operations, so whatever is no integer is a vector of them.
    let of_vector = || unsafe { LLVMGetIntTypeWidth(LLVMGetElementType(LLVMTypeOf(value.raw()))) };
    value.integer_bits().unwrap_or_else(of_vector)
}

/// Replaces an integer operand with what `hide` makes of it, or of each of its elements.
fn hide_operand<'ctx>(
    unit: &Unit<'ctx>,
    user: Value<'ctx>,
    index: usize,
    hide: impl Fn(&Builder<'ctx>, Value<'ctx>) -> Value<'ctx>,
) {
    let (builder, operand) = (Builder::before(unit, user), user.operands()[index]);
    let (raw, name) = (builder.raw(), c"".as_ptr());
    // SAFETY: a positioned builder, and only a vector is asked for its elements.
    let hidden = unsafe {
        let made = |raw| Value::from_raw(raw).expect("LLVM makes a value");
        let ty = LLVMTypeOf(operand.raw());
        match LLVMGetTypeKind(ty) {
            LLVMVectorTypeKind => (0..LLVMGetVectorSize(ty)).fold(operand, |vector, place| {
                let place = builder.constant(4, place.into()).raw();
                let element = hide(
                    &builder,
                    made(LLVMBuildExtractElement(raw, operand.raw(), place, name)),
                );
                made(LLVMBuildInsertElement(
                    raw,
                    vector.raw(),
                    element.raw(),
                    place,
                    name,
                ))
            }),
            _ => hide(&builder, operand),
        }
    };
    user.set_operand(index, hidden);
}
