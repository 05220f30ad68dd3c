//! Turns each `abort` into a panic, since a trap ends the process on ROCm 6, and the context on CUDA.
//!
//! ```text
//! call void @llvm.trap()     →    call void @__rockernel_abort()
//! ```
//!
//! The pass must run before unused routines are dropped. It leaves breakpoints alone.

use crate::llvm::{Builder, Module};
use crate::marker::Routine;

pub(crate) fn replace(module: &Module<'_>) {
    if let Some(trap) = module.function("llvm.trap")
        && let Some(abort) = module.routine(Routine::Abort)
    {
        for call in trap.calls() {
            Builder::before(call).call(abort, &[]);
            call.erase();
        }
    }
}
