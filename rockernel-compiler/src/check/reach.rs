//! Refuses a kernel that reaches an undefined symbol or a huge local variable, and names the calls that lead there.
//!
//! ```text
//! declare void @puts(ptr)   →   kernel `greet` uses `puts`, which nothing defines for gfx1100
//!                                   in `kernels::hello` at src/lib.rs:7
//! ```
//!
//! It runs after optimisation, when the branches for other archs are gone. What no kernel reaches is left alone.

use rockernel_code_object::Target;
use rockernel_device::abi::MAX_STACK_BYTES;
use rockernel_device::abi::symbols::FOREIGN_PREFIX;

use crate::analysis::reach::{Reach, demangle};
use crate::error::{Error, Result};
use crate::kernel::Kernel;
use crate::llvm::{Module, Value};
use crate::lower::lds::LAUNCH_SIZED_SYMBOL;
use crate::vendor::Vendor;

pub(crate) fn apply(module: &Module<'_>, kernels: &[Kernel], target: Target) -> Result<()> {
    for Kernel { listing, .. } in kernels {
        let Some(reach) = module.function(&listing.symbol).map(Reach::from) else {
            continue;
        };
        if module.vendor == Vendor::Nvidia {
            super::lds::shared_memory_in_all(module, &reach, &listing.name, target)?;
        }
        for global in reach.globals() {
            if let Some(problem) = undefined(global, target).or_else(|| huge_local(module, global))
            {
                let chain = reach.chain(global);
                return Err(Error::Kernel(format!(
                    "kernel `{}` {problem}{chain}",
                    listing.name
                )));
            }
        }
    }
    Ok(())
}

/// What to say of a kernel that reaches `global`, if nothing defines it.
fn undefined(global: Value<'_>, target: Target) -> Option<String> {
    if !global.is_declaration() || global.is_intrinsic() {
        return None;
    }
    let name = global.name();
    if name == LAUNCH_SIZED_SYMBOL {
        return None;
    }
    if let Some(intrinsic) = name.strip_prefix(FOREIGN_PREFIX) {
        return Some(super::lacks_intrinsic(intrinsic, target));
    }
    Some(format!(
        "uses `{}`, which nothing defines for {target}. A GPU has no C library or operating system: \
         define it in Rust, or keep it out of the kernel",
        demangle(&name)
    ))
}

/// What to say of a kernel that reaches `global`, if that is a function with a slot which fits on no stack.
fn huge_local<'ctx>(module: &Module<'ctx>, global: Value<'ctx>) -> Option<String> {
    let slots = module.stack_slots(global);
    let bytes = slots.iter().map(|slot| slot.bytes).max()?;
    if bytes <= u64::from(MAX_STACK_BYTES) {
        return None;
    }
    Some(format!(
        "has a local variable of {bytes} bytes, and a work-item's whole stack is at most {MAX_STACK_BYTES}: \
         keep large arrays in a buffer or a `static`"
    ))
}
