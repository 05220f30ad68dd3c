//! Keeps LLVM's optimiser from taking liberties with the sign of zero around a minimum or a maximum.
//!
//! From Rust 1.96 on, `min` and `max` have the flag `nsz`, since they may give either of two zeros. LLVM both relies on
//! the sign of such a result and changes it: `(x + 0.0).max(-0.5) + 0.0` loses both additions, and can be `-0.0`. It also
//! lets the flag spread to neighbouring operations. GPUs order the zeros at no cost, so the flag goes:
//!
//! ```text
//! %m = call nsz float @llvm.maximumnum(%a, %b)    →    %m = call float @llvm.maximumnum(%a, %b)
//! ```
//!
//! It runs before any optimisation. A kernel with `fast_math` gets its flags later.

use crate::llvm::{Builder, Module, Value};

const INTRINSICS: [&str; 4] = [
    "llvm.minimumnum.",
    "llvm.maximumnum.",
    "llvm.minnum.",
    "llvm.maxnum.",
];

pub(crate) fn apply(module: &Module<'_>) {
    for call in extremes(module) {
        // LLVM's C interface can add a flag, but not take one away.
        if let Some(intrinsic) = call.callee()
            && call.ignores_the_sign_of_zero()
        {
            call.replace_with(Builder::before(call).call(intrinsic, &call.arguments()));
        }
    }
}

/// Every minimum and maximum of floats.
pub(super) fn extremes<'ctx>(module: &Module<'ctx>) -> Vec<Value<'ctx>> {
    let mut intrinsics = module.functions();
    intrinsics.retain(|function| function.is_intrinsic() && is_min_or_max(*function));
    intrinsics.into_iter().flat_map(Value::calls).collect()
}

fn is_min_or_max(intrinsic: Value<'_>) -> bool {
    let name = intrinsic.name();
    INTRINSICS.iter().any(|start| name.starts_with(start))
}
