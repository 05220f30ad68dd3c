//! Drops what no kernel needs.
//!
//! rustc exports nearly every function. This makes all but the wanted ones internal, so that LLVM may drop them:
//!
//! ```text
//! define void @entry() "target-cpu"="gfx900"        define void @entry()
//! define void @helper() "target-cpu"="gfx900"   →   define internal void @helper()
//! define void @unused() "target-cpu"="gfx900"
//! ```
//!
//! Declarations are left alone, unless nothing uses them.

use crate::error::Result;
use crate::llvm::{Attribute, Module};
use crate::lower::{format, math, panic, stack};

/// Keeps the `roots`, and of the device library's routines only those that later passes may call, with the saved texts.
pub(crate) fn drop_unused_routines(module: &Module<'_>, roots: &[String]) -> Result<()> {
    keep(module, |name| {
        math::is_approximation(name)
            || panic::sites::may_call(module, name)
            || format::debug_text::is_saved(name)
            || stack::checks::may_call(name)
            || roots.iter().any(|root| root == name)
    })
}

/// Keeps the definitions whose names are `wanted`, and whatever those use.
pub(crate) fn keep(module: &Module<'_>, wanted: impl Fn(&str) -> bool) -> Result<()> {
    for global in module.variables().into_iter().chain(module.functions()) {
        let name = global.name();
        if matches!(name.as_str(), "llvm.used" | "llvm.compiler.used") {
            // These lists hold every `#[used]` static. The records among them have been read by this time.
            global.erase();
        } else if !global.is_declaration() && !name.starts_with("llvm.") {
            if !wanted(&name) {
                global.set_exported(false);
            } else if global.is_function() {
                global.set_exported(true);
            }
            // These name the baseline, and without them each arch's target machine decides. LLVM 23 would also not
            // inline a function that has them into one that lacks them, even if it is `alwaysinline`.
            global.remove_attribute(Attribute::TargetCpu);
            global.remove_attribute(Attribute::TargetFeatures(""));
        }
    }
    module.run("globaldce")
}
