//! Makes each check a branch to its panic again.
//!
//! ```text
//! %site = select %first, 1, 2                   br %passes, %next, %failed
//! call @check(%passes, .., %site)       =>    failed:
//!                                               %site = select %first, 1, 2
//!                                               call @panic_site(.., %site)
//! ```

use super::cold::Cold;
use super::{FlatCheck, PASSING_WEIGHT, Split};
use crate::error::Result;
use crate::llvm::{Builder, Module};
use crate::marker::Routine;

pub(crate) fn branch(module: &Module<'_>) -> Result<()> {
    for function in module.definitions() {
        let checks = FlatCheck::all(module, function);
        if checks.is_empty() {
            continue;
        }
        let routine = module.expect_function(Routine::PanicSite.symbol())?;
        let cold = Cold::of(function);
        for check in checks {
            let Split { jump, failed, next } = check.split();
            let builder = Builder::before(jump);
            builder
                .branch(check.passes(), next, failed)
                .set_weights(PASSING_WEIGHT, 1);
            builder.move_to_end(failed);
            builder.call(routine, &cold.write_report(&builder, check));
            builder.unreachable();
            jump.erase();
            check.0.erase();
        }
        module.run_on(function, "adce")?;
    }
    Ok(())
}
