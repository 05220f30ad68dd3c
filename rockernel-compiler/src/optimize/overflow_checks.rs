//! Drops the overflow checks that a loop's bounds make needless, before LLVM unrolls the loop.
//!
//! ```text
//! for k in 0..16 {                      for k in 0..16 {
//!     check(k * 68 fits);       →           use(k * 68);
//!     use(k * 68);                      }
//! }
//! ```
//!
//! LLVM's own pipeline proves the same, but leaves each branch with a constant condition, and unrolling then copies
//! those hundreds of times. Its GVN takes quadratic time to remove them, longer than all the rest of a build.
//!
//! A module without overflow checks, as in a release build, is left alone.

use crate::analysis::reach::demangle;
use crate::error::Result;
use crate::llvm::{Module, Value};

/// The functions of `core` that only a failed check of `+`, `-` or `*` calls.
const PANICS: [&str; 3] = [
    "panic_const_add_overflow",
    "panic_const_sub_overflow",
    "panic_const_mul_overflow",
];

pub(crate) fn fold(module: &Module<'_>) -> Result<()> {
    if module.functions().into_iter().any(reports_overflow) {
        module.run("function(loop(indvars),simplifycfg)")?;
    }
    Ok(())
}

fn reports_overflow(function: Value<'_>) -> bool {
    let symbol = function.name();
    PANICS.iter().any(|name| symbol.ends_with(name)) && demangle(&symbol).starts_with("core::")
}
