//! Keeps a square root behind the branch that guards it.
//!
//! LLVM takes one for a single instruction, and computes it whether or not it is wanted. But a correctly rounded root
//! is a dozen, and on NVIDIA that of a negative number is a call.
//!
//! ```text
//! declare float @llvm.sqrt.f32(float) speculatable    =>    declare float @llvm.sqrt.f32(float)
//! ```
//!
//! LLVM gives the attribute back whenever it reads a module, so each stage takes it away for itself.

use crate::llvm::{Attribute, Module};

/// What the name of each such intrinsic starts with.
pub(super) const ROOT: &str = "llvm.sqrt.";

pub(crate) fn keep_guarded(module: &Module<'_>) {
    for function in module.functions() {
        if function.name().starts_with(ROOT) {
            function.remove_attribute(Attribute::Speculatable);
        }
    }
}
