//! Keeps LLVM's optimiser from moving a conversion of floats out of a select.
//!
//! It takes `if x < 0.0 { 0.0 } else { x as f64 }` for a maximum, and writes that again as
//! `(if x > 0.0 { x } else { 0.0 }) as f64`, which gives the other zero. It does so only where an arm is a conversion.
//! So while the optimiser runs, each conversion is behind an operation that changes no value and that folds on constants:
//!
//! ```text
//! %y = fpext float %x to double              %y = call double @llvm.canonicalize(fpext %x)
//! %r = select %less, double 0.0, %y     →    %r = select %less, double 0.0, %y
//! ```
//!
//! Once functions are inlined, a conversion that only arithmetic uses is uncovered, so that the arithmetic can be narrowed.

use llvm_sys::LLVMOpcode::*;

use super::Workaround;
use crate::ir::{Builder, Unit, Value};

const COVER: &str = "llvm.canonicalize";

/// Runs before any optimisation.
pub(crate) fn cover(unit: &Unit<'_>) {
    if !Workaround::ConvertedSelect.is_on() {
        return;
    }
    let instructions = unit.functions().into_iter().flat_map(Value::instructions);
    for conversion in instructions.filter(|each| each.is_any_of(&[LLVMFPExt, LLVMFPTrunc])) {
        let users = conversion.users();
        let covered = Builder::after(unit, conversion).intrinsic(
            unit,
            COVER,
            Some(conversion),
            &[conversion],
        );
        conversion.redirect(&users, covered);
    }
}

/// Runs after inlining.
pub(crate) fn uncover_for_arithmetic(unit: &Unit<'_>) {
    for cover in covers(unit) {
        let (arithmetic, others): (Vec<_>, Vec<_>) =
            cover.users().into_iter().partition(|user| computes(*user));
        cover.redirect(&arithmetic, cover.operands()[0]);
        if others.is_empty() {
            cover.erase();
        }
    }
}

/// Runs after all optimisation.
pub(super) fn uncover(unit: &Unit<'_>) {
    for cover in covers(unit) {
        cover.replace_with(cover.operands()[0]);
    }
}

fn covers<'ctx>(unit: &Unit<'ctx>) -> Vec<Value<'ctx>> {
    let mut functions = unit.functions();
    functions.retain(|function| function.name().starts_with(COVER));
    functions.into_iter().flat_map(Value::calls).collect()
}

/// Whether it makes a new value, so that its operand cannot become a select's arm through it.
fn computes(user: Value<'_>) -> bool {
    user.is_any_of(&[
        LLVMFAdd,
        LLVMFSub,
        LLVMFMul,
        LLVMFDiv,
        LLVMFCmp,
        LLVMFPToSI,
        LLVMFPToUI,
        LLVMFPExt,
        LLVMFPTrunc,
    ]) || user.callee().is_some_and(Value::is_intrinsic) && !user.calls_intrinsic(&[COVER])
}
