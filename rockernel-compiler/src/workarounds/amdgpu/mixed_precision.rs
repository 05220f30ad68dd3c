//! Keeps LLVM's AMD back end from merging a product with its rounding to `f16`.
//!
//! It selects a multiply-add of mixed precision, with `+0.0` as the addend. A product of `-0.0` then becomes `+0.0`.
//! The feature cannot be switched off on RDNA 3, and the back end makes products of other operations too, so whatever
//! is rounded to `f16` is hidden:
//!
//! ```text
//! %p = fmul float %a, %b                 %p = fmul float %a, %b
//! %h = fptrunc float %p to half     →    %h = fptrunc float copy(%p) to half
//! ```
//!
//! A loaded value is left alone, and so is one for which the sign of zero does not matter.

use crate::llvm::{Element, Module, Opcode};

pub(crate) fn apply(module: &Module<'_>) {
    let instructions = module.instructions().into_iter();
    for rounding in instructions.filter(|each| each.is(Opcode::FPTrunc)) {
        let source = rounding.operand(0);
        let is_exempt = source.is(Opcode::Load) || source.ignores_the_sign_of_zero();
        if rounding.element() == Element::Half && source.element() == Element::Float && !is_exempt {
            rounding.hide_operand(0);
        }
    }
}
