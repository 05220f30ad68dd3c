//! From sm_90, NVPTX converts a signed `i1` to `bf16` as if it were unsigned, so `-i32::from(flag)` ends as 1. This
//! chooses between the two results instead:
//!
//! ```text
//! %y = sitofp i1 %flag to bfloat        →    %y = select i1 %flag, bfloat -1.0, bfloat 0.0
//! ```
//!
//! Conversions to other floats are right, and are left alone.

use crate::llvm::{Builder, Element, Module, Opcode};

pub(crate) fn apply(module: &Module<'_>) {
    for conversion in module.instructions() {
        if !conversion.is(Opcode::SIToFP) {
            continue;
        }
        let flag = conversion.operand(0);
        if flag.element() != Element::Integer(1) || conversion.element() != Element::BFloat {
            continue;
        }
        let builder = Builder::before(conversion);
        let ty = conversion.ty();
        conversion.replace_with(builder.select(flag, ty.float_constant(-1.0), ty.zero()));
    }
}
