//! Limits the registers of a kernel that declares `waves_per_eu`, in both of its entries.
//!
//! ```text
//! define amdgpu_kernel void @blur(..)    =>    define amdgpu_kernel void @blur(..) "amdgpu-waves-per-eu"="4"
//! ```
//!
//! LLVM would ignore more waves than the arch's SIMD has slots for, so such a number becomes that of the slots. The pass
//! comes before optimisation, which hands the limit on to the functions that the kernel calls.

use rockernel_code_object::Arch;
use rockernel_device::abi::KernelRecord;

use crate::kernel::Kernel;
use crate::llvm::{Attribute, Module};
use crate::lower::entry;

pub(crate) fn apply(module: &Module<'_>, kernels: &[Kernel], arch: Arch) {
    for kernel in kernels {
        let Some(waves) = KernelRecord::waves_per_eu(kernel.options) else {
            continue;
        };
        let limit = Attribute::AmdgpuWavesPerEu(waves.min(arch.max_waves_per_simd()));
        for function in entry::all_of(module, &kernel.listing.symbol) {
            function.add_attribute(limit);
        }
    }
}
