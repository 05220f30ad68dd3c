//! Keeps ptxas from making one saturation of a minimum with 1 and a maximum with 0, where that differs.
//!
//! A saturation gives `0.0` for a NaN, as `x.max(0.0).min(1.0)` does. ptxas also uses it for `x.min(1.0).max(0.0)`,
//! which is `1.0` there, and for a lower bound of `-0.0`. It knows these as comparisons and selects too. So such a
//! zero comes from constant memory, which ptxas does not read:
//!
//! ```text
//! %y = call float @llvm.minnum(%x, 1.0)           %y = call float @llvm.minnum(%x, 1.0)
//! %z = call float @llvm.maxnum(%y, 0.0)      →    %z = call float @llvm.maxnum(%y, load @__rockernel_zero)
//! ```
//!
//! `f64` has no saturation, and is left alone.

use crate::llvm::{Builder, Element, Linkage, Module, Opcode, Value, address_space};

const ZERO: &str = "__rockernel_zero";

pub(crate) fn apply(module: &Module<'_>) {
    for bound in module.instructions() {
        if bound.element() == Element::Double || !is_bound(bound, |limit| limit == 0.0) {
            continue;
        }
        let follows_minimum = bound.operands().into_iter().any(is_upper_bound);
        let is_negative = is_bound(bound, f64::is_sign_negative);
        if follows_minimum || is_negative && bound.users().into_iter().any(is_upper_bound) {
            hide_zero(module, bound);
        }
    }
}

/// Whether it is a minimum, a maximum or a select, with a constant that passes `test`.
fn is_bound(value: Value<'_>, test: fn(f64) -> bool) -> bool {
    (value.is(Opcode::Select) || value.calls_intrinsic(&["llvm.min", "llvm.max"]))
        && value
            .operands()
            .iter()
            .any(|operand| operand.holds_float(test))
}

fn is_upper_bound(value: Value<'_>) -> bool {
    is_bound(value, |limit| limit == 1.0)
}

fn hide_zero<'ctx>(module: &Module<'ctx>, bound: Value<'ctx>) {
    let builder = Builder::before(bound);
    let bytes = bound.element().bits().expect("a float") / 8;
    for (index, operand) in bound.operands().into_iter().enumerate() {
        if operand.holds_float(|limit| limit == 0.0) {
            let zero = builder.resize(builder.load_bits(zero(module), bytes), 8 * bytes, false);
            let bits = builder.bits_of(operand);
            let hidden = builder.binary(Opcode::Or, bits, builder.collect(bits, |_| zero));
            bound.set_operand(index, builder.with_bits(operand, hidden));
        }
    }
}

/// A variable that holds zero, though neither LLVM nor ptxas may assume so.
fn zero<'ctx>(module: &Module<'ctx>) -> Value<'ctx> {
    if let Some(variable) = module.variable(ZERO) {
        return variable;
    }
    let variable = module.add_variable(
        ZERO,
        module.context.integer_type(32).zero(),
        address_space::CONSTANT,
    );
    variable.set_linkage(Linkage::Internal);
    variable.let_the_host_write();
    variable
}
