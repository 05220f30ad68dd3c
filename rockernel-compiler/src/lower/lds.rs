//! Gives each `#[shared]` parameter its LDS.

use rockernel_device::abi::{LAUNCH_SIZED, uses};

use crate::error::{Error, Result};
use crate::kernel::Kernel;
use crate::llvm::{Builder, Linkage, Module, Value, address_space};
use crate::marker::Marker;
use crate::vendor::Vendor;

/// The alignment of the widest access.
const WIDE: u64 = 16;

/// The most alignment that NVIDIA's shared memory is sure to have: the driver may keep this much before it.
const NVIDIA_ALIGN: u64 = 1024;

/// The one array that stands for the launch-sized LDS of every kernel.
pub(crate) const LAUNCH_SIZED_SYMBOL: &str = "__rockernel_launch_sized_lds";

pub(crate) fn allocate(module: &Module<'_>, kernels: &mut [Kernel]) -> Result<()> {
    let marker = module.marker(Marker::Shared);
    for kernel in kernels {
        let instructions = module
            .function(&kernel.entry())
            .map(Value::instructions)
            .unwrap_or_default();
        for call in instructions
            .into_iter()
            .filter(|call| call.is_call() && call.callee() == marker)
        {
            let arguments: Vec<u64> = call
                .operands()
                .iter()
                .filter_map(|operand| operand.integer())
                .collect();
            let [bytes, align] = arguments[..] else {
                return Err(Error::internal(
                    "reading the size of a `#[shared]` parameter",
                )(&kernel.listing.name));
            };
            let declared_align = match module.vendor {
                Vendor::Amd => align,
                Vendor::Nvidia => align.min(NVIDIA_ALIGN),
            };
            let spare = align - declared_align;
            let memory = if bytes != LAUNCH_SIZED as u64 {
                fixed(module, kernel, bytes + spare)
            } else if spare == 0 {
                launch_sized(module, kernel)?
            } else {
                return Err(Error::Kernel(format!(
                    "kernel `{}` has a `SharedSlice` whose elements are aligned to {align} bytes, and \
                     NVIDIA allows {NVIDIA_ALIGN}: lower their alignment, or use a `Shared<T, N>`",
                    kernel.listing.name
                )));
            };
            // The device library's accesses in chunks rely on this.
            let wanted = bytes.min(WIDE).next_power_of_two().max(declared_align);
            memory.set_alignment(memory.alignment().max(wanted));
            let start = memory.constant_generic();
            call.replace_with(match spare {
                0 => start,
                _ => Builder::before(call).round_up(start, align),
            });
        }
    }
    Ok(())
}

fn fixed<'ctx>(module: &Module<'ctx>, kernel: &mut Kernel, bytes: u64) -> Value<'ctx> {
    kernel.shared_bytes = kernel.shared_bytes.saturating_add(bytes);
    // A size that does not fit is refused for each arch, by its true figure.
    let ty = module
        .context
        .integer_type(8)
        .array(bytes.clamp(1, 1 << 20));
    let memory = module.add_variable(
        &format!("{}_lds", kernel.listing.symbol),
        ty.undef(),
        address_space::LDS,
    );
    memory.set_linkage(Linkage::Internal);
    memory
}

fn launch_sized<'ctx>(module: &Module<'ctx>, kernel: &mut Kernel) -> Result<Value<'ctx>> {
    if kernel.listing.uses & uses::LAUNCH_SIZED_SHARED != 0 {
        return Err(Error::Kernel(format!(
            "kernel `{}` has two `SharedSlice` parameters, and a launch sizes only one: make the other a \
             `Shared<T, N>`, or keep both arrays in one",
            kernel.listing.name
        )));
    }
    kernel.listing.uses |= uses::LAUNCH_SIZED_SHARED;
    let ty = module.context.integer_type(8).array(0);
    let declared = module.variable(LAUNCH_SIZED_SYMBOL);
    Ok(declared
        .unwrap_or_else(|| module.declare_variable(LAUNCH_SIZED_SYMBOL, ty, address_space::LDS)))
}
