//! Refuses intrinsics that are declared or called wrongly.
//!
//! rustc takes any signature, and LLVM's optimiser assumes that it is right. So this runs before any optimisation, and
//! turns the report of LLVM's verifier into an error that names the kernel:
//!
//! ```text
//! call void @llvm.amdgcn.s.sleep(i32 %time)   →   kernel `nap` uses `llvm.amdgcn.s.sleep` wrongly: one of its
//!                                                 arguments must be a literal or a constant
//! ```
//!
//! Whether an arch has the intrinsic is left to its back end, and to [`back_end`](super::back_end).

use super::intrinsics_in;
use crate::analysis::reach::Reach;
use crate::error::{Error, Result};
use crate::kernel::Kernel;
use crate::llvm::{Module, Value};

pub(crate) fn apply(module: &Module<'_>, kernels: &[Kernel]) -> Result<()> {
    let Some(report) = module.faults() else {
        return Ok(());
    };
    let Some(intrinsic) = intrinsics_in(&report).find_map(|name| module.function(name)) else {
        return Err(Error::internal("checking rustc's output")(&report));
    };
    for kernel in kernels {
        let Some(reach) = module.function(&kernel.entry()).map(Reach::from) else {
            continue;
        };
        if reach.contains(intrinsic) {
            let user = format!("kernel `{}`", kernel.listing.name);
            return Err(misuse(&user, intrinsic, &report, &reach.chain(intrinsic)));
        }
    }
    Err(misuse("a static", intrinsic, &report, ""))
}

fn misuse(user: &str, intrinsic: Value<'_>, report: &str, chain: &str) -> Error {
    let first_line = report.lines().next().unwrap_or_default();
    // LLVM's words for the other faults are plain enough.
    let problem = match first_line.starts_with("immarg") {
        true => "one of its arguments must be a literal or a constant",
        false => first_line.trim_end_matches('!'),
    };
    Error::Kernel(format!(
        "{user} uses `{}` wrongly: {problem}. Compare its declaration and its calls with LLVM's{chain}",
        intrinsic.name()
    ))
}
