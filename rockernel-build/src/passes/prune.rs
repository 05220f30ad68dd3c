//! Drops what no kernel needs.

use crate::error::Result;
use crate::ir::Unit;

/// Keeps the definitions whose names are `wanted`, and whatever those use.
pub(super) fn keep(unit: &Unit<'_>, wanted: impl Fn(&str) -> bool) -> Result<()> {
    for global in unit.variables().into_iter().chain(unit.functions()) {
        let name = global.name();
        if matches!(name.as_str(), "llvm.used" | "llvm.compiler.used") {
            global.erase();
        } else if !global.is_declaration() && !name.starts_with("llvm.") {
            if !wanted(&name) {
                global.set_exported(false);
            } else if global.is_function() {
                global.set_exported(true);
            }
            // These name the baseline. Without them each arch's target machine decides.
            global.remove_attribute("target-cpu");
            global.remove_attribute("target-features");
        }
    }
    unit.run("globaldce")
}
