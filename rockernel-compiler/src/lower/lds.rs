//! Gives each `#[shared]` parameter its LDS.
//!
//! A kernel's entry asks for it by a marker, with the size and the alignment as constants:
//!
//! ```text
//! %tile = call ptr @__rockernel_shared(i64 1024, i64 4)   →   @fill_lds = addrspace(3) global [1024 x i8] undef, align 16
//! ```
//!
//! A `SharedSlice` gets an external array of no size, to which each launch gives one. It runs before anything is
//! inlined, and looks only at the entries. Whether the memory fits is left to `check-lds`, which knows the arch.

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

/// More than any arch has. A larger parameter gets a variable of this size, and `check-lds` refuses it by its true one.
const MOST_BYTES: u64 = 1 << 20;

pub(crate) fn allocate(module: &Module<'_>, kernels: &mut [Kernel]) -> Result<()> {
    for kernel in kernels {
        let Some(entry) = module.function(&kernel.entry()) else {
            continue;
        };
        for call in module.marker_calls_in(entry, Marker::Shared) {
            allocate_parameter(module, kernel, call)?;
        }
    }
    Ok(())
}

/// Replaces one call of the marker with the address of its memory.
fn allocate_parameter<'ctx>(
    module: &Module<'ctx>,
    kernel: &mut Kernel,
    call: Value<'ctx>,
) -> Result<()> {
    let arguments = Vec::from_iter(call.arguments().into_iter().map(Value::integer));
    let [Some(bytes), Some(align)] = arguments[..] else {
        let doing = "reading the size of a `#[shared]` parameter";
        return Err(Error::internal(doing)(&kernel.listing.name));
    };
    // Beyond the alignment that a variable can have, it gets bytes to spare, and the code rounds its address up.
    let variable_align = match module.vendor {
        Vendor::Amd => align,
        Vendor::Nvidia => align.min(NVIDIA_ALIGN),
    };
    let spare = align - variable_align;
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

    // The device library accesses the memory in the widest chunks that fit, and relies on their being aligned.
    let chunk_align = bytes.min(WIDE).next_power_of_two();
    memory.set_alignment(memory.alignment().max(chunk_align).max(variable_align));

    let start = memory.constant_generic();
    call.replace_with(match spare {
        0 => start,
        _ => Builder::before(call).round_up(start, align),
    });
    Ok(())
}

/// A new variable for a `Shared` parameter.
fn fixed<'ctx>(module: &Module<'ctx>, kernel: &mut Kernel, bytes: u64) -> Value<'ctx> {
    kernel.shared_bytes = kernel.shared_bytes.saturating_add(bytes);
    let name = format!("{}_lds", kernel.listing.symbol);
    let byte = module.context.integer_type(8);
    let contents = byte.array(bytes.clamp(1, MOST_BYTES)).undef();
    let memory = module.add_variable(&name, contents, address_space::LDS);
    memory.set_linkage(Linkage::Internal);
    memory
}

/// The array for a `SharedSlice` parameter.
fn launch_sized<'ctx>(module: &Module<'ctx>, kernel: &mut Kernel) -> Result<Value<'ctx>> {
    if kernel.listing.uses & uses::LAUNCH_SIZED_SHARED != 0 {
        return Err(Error::Kernel(format!(
            "kernel `{}` has two `SharedSlice` parameters, and a launch sizes only one: make the other a \
             `Shared<T, N>`, or keep both arrays in one",
            kernel.listing.name
        )));
    }
    kernel.listing.uses |= uses::LAUNCH_SIZED_SHARED;
    if let Some(declared) = module.variable(LAUNCH_SIZED_SYMBOL) {
        return Ok(declared);
    }
    let ty = module.context.integer_type(8).array(0);
    Ok(module.declare_variable(LAUNCH_SIZED_SYMBOL, ty, address_space::LDS))
}
