//! Keeps the absolute difference of two bytes or 16-bit numbers in 32 bits on NVIDIA.
//!
//! The back end would narrow it to a maximum less a minimum of 16 bits. The GPU has no registers of that size, so
//! each step is then masked again, and a sum of absolute differences takes half as long again.
//!
//! ```text
//! %d = sub (zext i8 %a), (zext i8 %b)
//! %r = call @llvm.abs.i32(%d)             =>    %r = call asm "abs.s32 $0, $1;" (%d)
//! ```

use crate::analysis::expr::Expr;
use crate::llvm::{Builder, Module, Opcode, Value};

pub(crate) fn keep_wide(module: &Module<'_>) {
    for call in module.instructions() {
        if call.calls_intrinsic(&["llvm.abs.i32"]) && is_narrow_difference(call.operand(0)) {
            let builder = Builder::before(call);
            call.replace_with(builder.pure_assembly("abs.s32 $0, $1;", "=r,r", call.operand(0)));
        }
    }
}

fn is_narrow_difference(value: Value<'_>) -> bool {
    let is_narrow =
        |operand: Value<'_>| matches!(operand.expr(), Expr::Extend(_) | Expr::SignExtend(_));
    value.is(Opcode::Sub) && value.operands().into_iter().all(is_narrow)
}
