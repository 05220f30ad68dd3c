//! Keeps LLVM from changing the zeros that go into a minimum or a maximum.
//!
//! LLVM 23 gives `x.max(-0.5)` the flag `nsz`, since two zeros never meet in it. It then takes the flag as leave to
//! change the sign of a zero in `x`, so that `(x + 0.0).max(-0.5)` loses its addition. The flag reaches no further than
//! the operands, so those are behind the cover of [`float_conversions`](super::float_conversions):
//!
//! ```text
//! %s = fadd float %x, 0.0             %s = fadd float %x, 0.0
//! %m = maximumnum(%s, -0.5)      →    %m = maximumnum(fence(%s), -0.5)
//! ```
//!
//! The back ends do the same, so [`min_max_zero`](super::min_max_zero) takes the flag away again when the covers go.

use super::float_conversions::{cover_narrowest, is_from_constant};
use super::min_max_zero::extremes;
use crate::llvm::{Builder, Module, Opcode, Value};

/// What the optimiser simplifies if the sign of zero does not matter, or may yet become such a thing.
const AT_RISK: [Opcode; 4] = [Opcode::FAdd, Opcode::FSub, Opcode::Select, Opcode::Phi];

/// Runs before any optimisation, when an operand may yet become anything.
pub(crate) fn cover_all(module: &Module<'_>) {
    for extreme in extremes(module) {
        cover_operands(extreme, |operand| !is_from_constant(operand));
    }
}

/// Runs once arithmetic has lost its covers. Few operands get theirs back, since a cover keeps floats from being packed.
pub(crate) fn cover_sums(module: &Module<'_>) {
    for extreme in extremes(module) {
        if !replaces_a_zero(extreme) {
            cover_operands(extreme, is_at_risk);
        }
    }
}

fn cover_operands<'ctx>(extreme: Value<'ctx>, needs_cover: fn(Value<'ctx>) -> bool) {
    for (index, operand) in extreme.arguments().into_iter().enumerate() {
        if needs_cover(operand) {
            extreme.set_operand(index, cover_narrowest(&Builder::before(extreme), operand));
        }
    }
}

/// The optimiser moves a minimum past a widening or a negation, so what is under one counts too.
fn is_at_risk(operand: Value<'_>) -> bool {
    match operand.opcode() {
        Some(Opcode::FPExt | Opcode::FNeg) => is_at_risk(operand.operand(0)),
        _ => operand.is_any_of(&AT_RISK),
    }
}

/// Whether a GPU gives the constant bound for either zero in the other operand, as in `x.max(0.0)` and `x.min(-1.0)`.
fn replaces_a_zero(extreme: Value<'_>) -> bool {
    let is_maximum = extreme.calls_intrinsic(&["llvm.max"]);
    let mut bounds = extreme.arguments().into_iter().filter_map(Value::float);
    bounds.any(|bound| bound.is_sign_positive() == is_maximum)
}
