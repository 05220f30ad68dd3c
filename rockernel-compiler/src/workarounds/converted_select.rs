//! Keeps LLVM's optimiser from moving a conversion of floats out of a select.
//!
//! It takes `if x < 0.0 { 0.0 } else { x as f64 }` for a maximum, and writes that again as
//! `(if x > 0.0 { x } else { 0.0 }) as f64`, which gives the other zero. It does so only where an arm is a conversion.
//! So while the optimiser runs, each conversion is behind a cover, an operation that changes no value and that folds
//! on constants:
//!
//! ```text
//! %y = fpext float %x to double              %y = call double @llvm.canonicalize(fpext %x)
//! %r = select %less, double 0.0, %y     →    %r = select %less, double 0.0, %y
//! ```
//!
//! Once functions are inlined, arithmetic gets the conversion without its cover, so that it can be narrowed.
//! Conversions from and to integers are left alone.

use crate::llvm::{Builder, Module, Opcode, Value};

const COVER: &str = "llvm.canonicalize";

/// Runs before any optimisation.
pub(crate) fn cover(module: &Module<'_>) {
    for conversion in module.instructions() {
        if !conversion.is_any_of(&[Opcode::FPExt, Opcode::FPTrunc]) {
            continue;
        }
        let users = conversion.users();
        let covered = Builder::after(conversion).intrinsic(COVER, Some(conversion), &[conversion]);
        conversion.redirect(&users, covered);
    }
}

/// Runs after inlining.
pub(crate) fn uncover_for_arithmetic(module: &Module<'_>) {
    for cover in covers(module) {
        let (arithmetic, others): (Vec<_>, Vec<_>) =
            cover.users().into_iter().partition(|user| computes(*user));
        cover.redirect(&arithmetic, cover.operand(0));
        if others.is_empty() {
            cover.erase();
        }
    }
}

/// Runs after all optimisation.
pub(crate) fn uncover(module: &Module<'_>) {
    for cover in covers(module) {
        cover.replace_with(cover.operand(0));
    }
}

/// Every call of the cover, for any type.
fn covers<'ctx>(module: &Module<'ctx>) -> Vec<Value<'ctx>> {
    let mut functions = module.functions();
    functions.retain(|function| function.name().starts_with(COVER));
    functions.into_iter().flat_map(Value::calls).collect()
}

/// Whether it makes a new value, so that its operand cannot become a select's arm through it.
fn computes(user: Value<'_>) -> bool {
    user.is_any_of(&[
        Opcode::FAdd,
        Opcode::FSub,
        Opcode::FMul,
        Opcode::FDiv,
        Opcode::FCmp,
        Opcode::FPToSI,
        Opcode::FPToUI,
        Opcode::FPExt,
        Opcode::FPTrunc,
    ]) || user.callee().is_some_and(Value::is_intrinsic) && !user.calls_intrinsic(&[COVER])
}
