//! Refuses a kernel that reaches an undefined symbol or a huge local variable, and names the calls that lead there.
//!
//! It runs after optimisation, when the branches for other archs are gone.

use rockernel_code_object::Target;
use rockernel_device::abi::MAX_STACK_BYTES;

use crate::analysis::reach::{Reach, demangle};
use crate::error::{Error, Result};
use crate::kernel::Kernel;
use crate::llvm::Module;
use crate::lower::lds::LAUNCH_SIZED_SYMBOL;

pub(crate) fn apply(module: &Module<'_>, kernels: &[Kernel], target: Target) -> Result<()> {
    for Kernel { listing, .. } in kernels {
        let Some(reach) = module.function(&listing.symbol).map(Reach::from) else {
            continue;
        };
        if target.amd().is_none() {
            super::lds::shared_memory_in_all(module, &reach, &listing.name, target)?;
        }
        for global in reach.globals() {
            let name = global.name();
            if global.is_declaration() && !global.is_intrinsic() && name != LAUNCH_SIZED_SYMBOL {
                return Err(Error::Kernel(format!(
                    "kernel `{}` uses `{}`, which nothing defines for {target}. A GPU has no C library or \
                     operating system: define it in Rust, or keep it out of the kernel{}",
                    listing.name,
                    demangle(&name),
                    reach.chain(global)
                )));
            }
            let slots = module
                .stack_slots(global)
                .into_iter()
                .map(|slot| slot.bytes);
            if let Some(bytes) = slots.max().filter(|&bytes| bytes > MAX_STACK_BYTES.into()) {
                return Err(Error::Kernel(format!(
                    "kernel `{}` has a local variable of {bytes} bytes, and a work-item's whole stack is at \
                     most {MAX_STACK_BYTES}: keep large arrays in a buffer or a `static`{}",
                    listing.name,
                    reach.chain(global)
                )));
            }
        }
    }
    Ok(())
}
