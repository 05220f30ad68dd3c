//! Keeps LLVM's AMD back end from taking "neither less nor greater" for "equal".
//!
//! Where a select gives the constant that `x` was compared with, the back end gives `x` instead, to save a literal. For
//! these two comparisons `x` may be NaN there. So the compared constant is hidden:
//!
//! ```text
//! %c = fcmp one float %x, 10.0                  %c = fcmp one float %x, copy(10.0)
//! %r = select i1 %c, float %y, float 10.0  →    %r = select i1 %c, float %y, float 10.0
//! ```
//!
//! A comparison with a scalar variable, a zero or an infinity is left alone.

use crate::llvm::{FloatPredicate, Module, Opcode};

pub(crate) fn apply(module: &Module<'_>) {
    let instructions = module.instructions().into_iter();
    for comparison in instructions.filter(|each| each.is(Opcode::FCmp)) {
        let predicate = comparison.float_predicate().expect("a comparison");
        let other = comparison.operand(1);
        // The back end leaves zeros and infinities alone, so `is_finite` stays cheap.
        let is_exempt = match other.float() {
            Some(constant) => constant == 0.0 || constant.is_infinite(),
            None => !other.is_constant() && other.vector_len().is_none(),
        };
        if matches!(predicate, FloatPredicate::One | FloatPredicate::Ueq) && !is_exempt {
            comparison.hide_operand(1);
        }
    }
}
