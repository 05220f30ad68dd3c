//! Makes `-x` and `x.abs()` change only the sign of a NaN, wherever its bits can be seen.
//!
//! PTX's `neg` and `abs` may give any NaN, and an H100 leaves the sign of an `f64` one as it was. LLVM relies on the
//! sign, and drops the bounds check of `table[x.abs().to_bits() >> 52]`. It would turn integer operations back into
//! these, so the bit is changed in assembly:
//!
//! ```text
//! %y = fneg float %x                    →    %y = call float asm "xor.b32 $0, $1, 0x80000000;"(float %x)
//! %bits = bitcast float %y to i32            %bits = bitcast float %y to i32
//! ```
//!
//! One that only feeds arithmetic is left alone. It costs nothing there, and the result's NaN is unspecified.

use std::collections::HashSet;

use crate::llvm::{Builder, Module, Opcode, Value};

const ABS: &[&str] = &["llvm.fabs."];

pub(crate) fn apply(module: &Module<'_>) {
    for change in module.instructions() {
        let is_negation = change.is(Opcode::FNeg);
        if !(is_negation || change.calls_intrinsic(ABS)) || !shows_its_bits(change) {
            continue;
        }
        let Some(bits) = change.element().bits() else {
            continue;
        };
        let sign = 1u64 << (bits - 1);
        let text = match is_negation {
            true => format!("xor.b{bits} $0, $1, {sign:#x};"),
            false => format!("and.b{bits} $0, $1, {:#x};", sign - 1),
        };
        let constraints = match bits {
            16 => "=h,h",
            32 => "=r,r",
            _ => "=l,l",
        };
        let builder = Builder::before(change);
        let before = builder.bits_of(change.operand(0));
        let after = builder.collect(before, |index| {
            builder.pure_assembly(&text, constraints, builder.element(before, index))
        });
        change.replace_with(builder.with_bits(change, after));
    }
}

/// Whether a float reaches anything but arithmetic, through instructions that pass it on.
fn shows_its_bits(value: Value<'_>) -> bool {
    let mut seen = HashSet::new();
    let mut pending = value.users();
    while let Some(user) = pending.pop() {
        if passes_on(user) {
            if seen.insert(user) {
                pending.extend(user.users());
            }
        } else if !is_arithmetic(user) {
            return true;
        }
    }
    false
}

fn passes_on(user: Value<'_>) -> bool {
    user.calls_intrinsic(ABS)
        || user.is_any_of(&[
            Opcode::FNeg,
            Opcode::Select,
            Opcode::Phi,
            Opcode::Freeze,
            Opcode::InsertElement,
            Opcode::ExtractElement,
            Opcode::ShuffleVector,
        ])
}

fn is_arithmetic(user: Value<'_>) -> bool {
    match user.opcode() {
        Some(Opcode::FAdd | Opcode::FSub | Opcode::FMul | Opcode::FDiv | Opcode::FCmp) => true,
        Some(Opcode::FPExt | Opcode::FPTrunc | Opcode::FPToSI | Opcode::FPToUI) => true,
        _ => {
            user.calls_intrinsic(&["llvm."])
                && !user.calls_intrinsic(&["llvm.copysign.", "llvm.nvvm.shfl."])
        }
    }
}
