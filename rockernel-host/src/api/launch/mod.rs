//! From typed arguments to the driver's launch.

mod argument;
mod config;
mod kernel;
mod limits;

use std::mem::MaybeUninit;

pub use argument::{Argument, Operand};
pub use config::{Auto, Count, Dimensions, Launch};
pub use kernel::{Kernel, LiteralBlock, UnsafeKernel};
use rockernel_device::abi::{Fingerprint, Header, MAX_BLOCK_BYTES};

use self::limits::Plan;
use crate::api::module::Function;
use crate::api::stream::Handle;
use crate::backend::{Dispatch, Pattern};
use crate::runtime::{Access, Accesses, Command, Mode, Queue};
use crate::{Device, Entry, MemoryKind, Result};

/// Room for any argument block.
#[repr(C, align(16))]
struct Block([MaybeUninit<u8>; MAX_BLOCK_BYTES]);

/// Calls `work` with the launch's stream, or else `device`'s default one.
#[inline(always)]
fn on_stream<'a>(
    launch: &Launch<'_>,
    device: impl FnOnce() -> Result<&'a Device>,
    work: impl FnOnce(&Handle) -> Result<()>,
) -> Result<()> {
    let default;
    let stream = match launch.stream {
        Some(stream) => stream.handle(),
        None => {
            default = device()?.default_handle()?;
            &default
        }
    };
    if launch.cooperative {
        // HIP 6 would run it at once. What HIP cannot do, no back end allows.
        stream.queue.require_live("a cooperative launch")?;
    }
    work(stream)
}

/// Launches a Rust kernel.
///
/// # Safety
///
/// `fingerprint` must be that of the signature by which `block` and `operands` were made. `block`
/// must be initialised up to that signature's size, rounded up to its alignment.
unsafe fn embedded(
    entry: &'static Entry,
    fingerprint: Fingerprint,
    launch: &Launch<'_>,
    block: &mut Block,
    operands: &[Option<Operand<'_>>],
) -> Result<()> {
    let device = || {
        let owner = operands
            .iter()
            .flatten()
            .find_map(|operand| operand.span.owner);
        match owner {
            Some(owner) => Ok(&owner.device),
            None => Device::process_default(),
        }
    };
    on_stream(launch, device, |stream| {
        let queue = &stream.queue;
        let function = entry.on(queue.gpu, fingerprint)?;
        let Some(plan) = limits::check(function, launch, operands)? else {
            return Ok(());
        };
        let channel = stream.channel()?;
        let barrier = match launch.cooperative {
            true => Some(queue.gpu.allocate(MemoryKind::Device, 4, Some(queue))?),
            false => None,
        };
        let mut accesses = Accesses::new();
        add_accesses(&mut accesses, function, operands);
        if let Some(barrier) = &barrier {
            accesses.push(Access::whole(barrier, Mode::Exclude));
        }
        let mut guard = queue.begin(&accesses)?;
        let prepared = channel.prepare_launch(&mut guard, function.uses, &stream.client)?;
        let header = Header {
            grid: plan.grid,
            workgroup_items: plan.block.iter().product(),
            block: plan.block,
            shared_bytes: plan.shared_bytes,
            work_items: plan.work_items,
            context: channel.context(),
            tag: prepared.tag,
            stack_bytes: function.stack_limit,
            grid_barrier: barrier.as_ref().map_or(0, |barrier| barrier.block.device),
        };
        // SAFETY: the block is aligned for a header, and initialised for as far as the kernel reads:
        // loading checked that. All that the kernel uses is entered as in use until it ends.
        unsafe {
            if barrier.is_some() {
                queue
                    .gpu
                    .backend
                    .fill(queue.raw, header.grid_barrier, Pattern::Word(0), 1)?;
            }
            block.0.as_mut_ptr().cast::<Header>().write(header);
            let arguments =
                std::slice::from_raw_parts(block.0.as_ptr().cast(), function.argument_bytes);
            dispatch(queue, function, &plan, arguments)?;
        }
        let command = Command::Launch {
            kernel: &function.name,
            number: prepared.number,
        };
        drop(prepared);
        for address in operands.iter().flatten().filter_map(Operand::as_pointer) {
            guard.add_pointer(address);
        }
        guard.commit(command, &accesses);
        Ok(())
    })
}

/// Launches another compiler's kernel.
///
/// # Safety
///
/// The kernel must be sound on `arguments`, and use no buffers but `operands`, as they say.
pub(crate) unsafe fn foreign(
    device: &Device,
    function: &Function,
    launch: &Launch<'_>,
    arguments: &[u8],
    operands: &[Option<Operand<'_>>],
) -> Result<()> {
    on_stream(
        launch,
        || Ok(device),
        |stream| {
            let queue = &stream.queue;
            queue.gpu.require_same(function.gpu)?;
            let Some(plan) = limits::check(function, launch, operands)? else {
                return Ok(());
            };
            let mut accesses = Accesses::new();
            add_accesses(&mut accesses, function, operands);
            let guard = queue.begin(&accesses)?;
            // SAFETY: the module and the buffers are entered as in use until the kernel ends.
            unsafe { dispatch(queue, function, &plan, arguments) }?;
            guard.commit(Command::Plain, &accesses);
            Ok(())
        },
    )
}

/// Adds what a launch uses. Returning the list would copy it.
#[inline(always)]
fn add_accesses<'a>(
    accesses: &mut Accesses<'a>,
    function: &'a Function,
    operands: &'a [Option<Operand<'a>>],
) {
    for operand in operands.iter().flatten() {
        if let Some(access) = operand.access() {
            accesses.push(access);
        }
    }
    for (resource, mode) in &function.resources {
        accesses.push(Access::whole(resource, *mode));
    }
}

/// # Safety
///
/// As for [`Backend::launch`](crate::backend::Backend::launch).
#[inline(always)]
unsafe fn dispatch(
    queue: &Queue,
    function: &Function,
    plan: &Plan,
    arguments: &[u8],
) -> Result<()> {
    let &Plan {
        grid,
        block,
        shared_bytes,
        cooperative,
        ..
    } = plan;
    let Function {
        stack_bytes,
        offsets,
        ..
    } = function;
    let dispatch = Dispatch {
        function: function.entry(arguments, block, cooperative),
        name: &function.name,
        grid,
        block,
        shared_bytes,
        stack_bytes: *stack_bytes,
        cooperative,
        arguments,
        offsets,
    };
    // SAFETY: the caller vouches for it.
    unsafe { queue.gpu.backend.launch(queue.raw, &dispatch) }
}
