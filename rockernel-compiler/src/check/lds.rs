//! Refuses a kernel that needs more LDS than its arch has.
//!
//! ```text
//! @tile = addrspace(3) global [65537 x i8]   →   kernel `large` declares 65537 bytes of `#[shared]` memory, and
//!                                                gfx1100 allows 65536
//! ```
//!
//! It needs the sizes that `allocate-lds` has recorded. What a launch adds is checked by the host.

use rockernel_code_object::Target;

use crate::analysis::reach::Reach;
use crate::error::{Error, Result};
use crate::kernel::Kernel;
use crate::llvm::Module;

/// What CUDA allows of shared memory whose size is fixed at compile time.
const NVIDIA_STATIC_SHARED_BYTES: u32 = 48 << 10;

/// Checks the bytes of each kernel's `Shared` parameters.
pub(crate) fn declared(kernels: &[Kernel], target: Target) -> Result<()> {
    let limit = match target {
        Target::Amd(target) => target.arch.lds_per_workgroup(),
        Target::Nvidia(_) => NVIDIA_STATIC_SHARED_BYTES,
    };
    for kernel in kernels {
        if kernel.shared_bytes > u64::from(limit) {
            return Err(Error::Kernel(format!(
                "kernel `{}` declares {} bytes of `#[shared]` memory, and {target} allows {limit}: \
                 use smaller tiles, or a `SharedSlice` that each launch sizes",
                kernel.listing.name, kernel.shared_bytes
            )));
        }
    }
    Ok(())
}

/// Checks all the shared memory that an NVIDIA kernel reaches, since one that makes calls keeps a few bytes of its own
/// there. AMD's back end makes this check itself, but NVIDIA's driver would refuse the whole module.
pub(super) fn shared_memory_in_all<'ctx>(
    module: &Module<'ctx>,
    reach: &Reach<'ctx>,
    kernel: &str,
    target: Target,
) -> Result<()> {
    let variables = reach
        .globals()
        .filter_map(|global| module.lds_variable(global));
    let bytes: u64 = variables
        .map(|each| each.bytes.next_multiple_of(each.align))
        .sum();
    if bytes <= NVIDIA_STATIC_SHARED_BYTES.into() {
        return Ok(());
    }
    Err(Error::Kernel(format!(
        "kernel `{kernel}` needs {bytes} bytes of shared memory, with padding and what its calls need, and \
         {target} allows {NVIDIA_STATIC_SHARED_BYTES}: use smaller tiles, or a `SharedSlice` that each launch sizes"
    )))
}
