//! Refuses a kernel that needs more LDS than its arch has.

use rockernel_code_object::Target;

use crate::analysis::reach::Reach;
use crate::error::{Error, Result};
use crate::kernel::Kernel;
use crate::llvm::Module;

/// What CUDA allows of shared memory whose size is fixed at compile time.
const NVIDIA_STATIC_SHARED_BYTES: u32 = 48 << 10;

pub(crate) fn declared(kernels: &[Kernel], target: Target) -> Result<()> {
    let limit = target.amd().map_or(NVIDIA_STATIC_SHARED_BYTES, |target| {
        target.arch.lds_per_workgroup()
    });
    match kernels
        .iter()
        .find(|kernel| kernel.shared_bytes > u64::from(limit))
    {
        None => Ok(()),
        Some(Kernel {
            listing,
            shared_bytes,
            ..
        }) => Err(Error::Kernel(format!(
            "kernel `{}` declares {shared_bytes} bytes of `#[shared]` memory, and {target} allows {limit}: \
             use smaller tiles, or a `SharedSlice` that each launch sizes",
            listing.name
        ))),
    }
}

/// A kernel that makes calls keeps a few bytes of its own in shared memory. AMD's back end counts all that a
/// kernel has; NVIDIA's driver would refuse the whole module.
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
