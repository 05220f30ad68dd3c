//! Gives each `#[shared]` parameter its LDS.

use inkwell::AddressSpace;
use inkwell::module::Linkage;
use inkwell::values::GlobalValue;
use rockernel_device::abi::{LAUNCH_SIZED, uses};

use super::Kernel;
use crate::error::{Error, Result};
use crate::ir::{Builder, LDS, Unit, Value};
use crate::vendor::Vendor;

/// The alignment of the widest access.
const WIDE: u64 = 16;

/// The most alignment that NVIDIA's shared memory is sure to have: the driver may keep this much before it.
const NVIDIA_ALIGN: u64 = 1024;

/// The one array that stands for the launch-sized LDS of every kernel.
pub(super) const LAUNCH_SIZED_SYMBOL: &str = "__rockernel_launch_sized_lds";

pub(super) fn allocate(unit: &Unit<'_>, kernels: &mut [Kernel]) -> Result<()> {
    let marker = unit.function("__rockernel_shared");
    for kernel in kernels {
        let instructions = unit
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
                return Err(Error::llvm("reading the size of a `#[shared]` parameter")(
                    &kernel.listing.name,
                ));
            };
            let declared_align = match unit.vendor {
                Vendor::Amd => align,
                Vendor::Nvidia => align.min(NVIDIA_ALIGN),
            };
            let spare = align - declared_align;
            let memory = if bytes != LAUNCH_SIZED as u64 {
                fixed(unit, kernel, bytes + spare)
            } else if spare == 0 {
                launch_sized(unit, kernel)?
            } else {
                return Err(Error::Kernel(format!(
                    "kernel `{}` has a `SharedSlice` whose elements are aligned to {align} bytes, and \
                     NVIDIA allows {NVIDIA_ALIGN}: lower their alignment, or use a `Shared<T, N>`",
                    kernel.listing.name
                )));
            };
            // The device library's accesses in chunks rely on this.
            let wanted = bytes.min(WIDE).next_power_of_two().max(declared_align);
            memory.set_alignment(memory.get_alignment().max(wanted as u32));
            let generic = unit.context.ptr_type(AddressSpace::default());
            let start = Value::of(memory.as_pointer_value().const_address_space_cast(generic));
            call.replace_with(match spare {
                0 => start,
                _ => Builder::before(unit, call).round_up(start, align),
            });
        }
    }
    Ok(())
}

fn fixed<'ctx>(unit: &Unit<'ctx>, kernel: &mut Kernel, bytes: u64) -> GlobalValue<'ctx> {
    kernel.shared_bytes = kernel.shared_bytes.saturating_add(bytes);
    // A size that does not fit is refused for each arch, by its true figure.
    let ty = unit
        .context
        .i8_type()
        .array_type(bytes.clamp(1, 1 << 20) as u32);
    let memory = unit.module.add_global(
        ty,
        Some(AddressSpace::from(LDS)),
        &format!("{}_lds", kernel.listing.symbol),
    );
    memory.set_initializer(&ty.get_undef());
    memory.set_linkage(Linkage::Internal);
    memory
}

fn launch_sized<'ctx>(unit: &Unit<'ctx>, kernel: &mut Kernel) -> Result<GlobalValue<'ctx>> {
    if kernel.listing.uses & uses::LAUNCH_SIZED_SHARED != 0 {
        return Err(Error::Kernel(format!(
            "kernel `{}` has two `SharedSlice` parameters, and a launch sizes only one: make the other a \
             `Shared<T, N>`, or keep both arrays in one",
            kernel.listing.name
        )));
    }
    kernel.listing.uses |= uses::LAUNCH_SIZED_SHARED;
    let (ty, space) = (
        unit.context.i8_type().array_type(0),
        Some(AddressSpace::from(LDS)),
    );
    let declared = unit.module.get_global(LAUNCH_SIZED_SYMBOL);
    Ok(declared.unwrap_or_else(|| unit.module.add_global(ty, space, LAUNCH_SIZED_SYMBOL)))
}
