//! Keeps LLVM's AMD back end from making a clamp, a median or a fraction of a float minimum or maximum.
//!
//! - It takes a clamped `max(x, |x|)` for a clamp of `x`.
//! - It moves a negation into a median, which then gives the other bound for NaN.
//! - It takes `min(x - floor(x), 0.99999994)` for `v_fract`, which gives NaN for an infinity.
//!
//! All three need a constant bound, so that is hidden:
//!
//! ```text
//! %m = maxnum(%x, 0.0)         %m = maxnum(%x, 0.0)
//! %r = minnum(%m, 1.0)    →    %r = minnum(%m, copy(1.0))
//! ```
//!
//! A lone bound is left alone, and so are the minima and maxima of integers.

use crate::llvm::{Module, Opcode, Value};

/// The starts of their names. Those of the integers' are `llvm.smin` and so on.
const EXTREMES: [&str; 2] = ["llvm.min", "llvm.max"];

pub(crate) fn apply(module: &Module<'_>) {
    // The last comes first, so that each still sees the bounds of those before it.
    for extreme in module.instructions().into_iter().rev() {
        if let Some(bound) = bound_of(extreme)
            && completes_a_pattern(extreme.operand(1 - bound))
        {
            extreme.hide_operand(bound);
        }
    }
}

/// Which operand may be a constant, if it is a minimum or a maximum. A vector can be constant in part.
fn bound_of(extreme: Value<'_>) -> Option<usize> {
    if !extreme.calls_intrinsic(&EXTREMES) {
        return None;
    }
    let operands = extreme.operands();
    let constant = operands[..2]
        .iter()
        .position(|operand| operand.is_constant());
    constant.or(extreme.vector_len().map(|_| 1))
}

/// Whether a bound on this operand may complete a clamp, a median or a fraction.
fn completes_a_pattern(operand: Value<'_>) -> bool {
    match operand.opcode() {
        Some(Opcode::FNeg | Opcode::Freeze) => completes_a_pattern(operand.operand(0)),
        Some(Opcode::FSub) => operand.operand(1).calls_intrinsic(&["llvm.floor."]),
        // The back end takes vectors apart, and then sees what made each element.
        Some(Opcode::ExtractElement | Opcode::InsertElement | Opcode::ShuffleVector) => true,
        // It makes a maximum of `if x > 0.0 { x } else { 0.0 }`.
        Some(Opcode::Select) => operand.operand(2).holds_float(|bound| bound == 0.0),
        _ => bound_of(operand).is_some(),
    }
}
