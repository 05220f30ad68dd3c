//! From typed arguments to the driver's launch.

mod argument;
mod config;
mod kernel;
mod limits;
mod operands;

use std::mem::MaybeUninit;

pub use argument::{Argument, Operand};
pub use config::{Auto, Count, Dimensions, Launch};
pub use kernel::{Kernel, LiteralBlock, UnsafeKernel};
use rockernel_device::abi::{Fingerprint, Header, MAX_BLOCK_BYTES};

use self::limits::Plan;
pub(crate) use self::operands::Operands;
use crate::api::module::Function;
use crate::api::stream::Handle;
use crate::backend::{Dispatch, Pattern};
use crate::runtime::{Access, Command, Mode, Queue};
use crate::services::Prepared;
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
    operands: &mut Operands<'_>,
) -> Result<()> {
    let device = operands.device;
    let device = || match device {
        Some(device) => Ok(device),
        None => Device::process_default(),
    };
    on_stream(launch, device, |stream| {
        let queue = &stream.queue;
        let function = entry.on(queue.gpu, fingerprint)?;
        operands.complete(function)?;
        let Some(plan) = limits::check(function, launch)? else {
            return Ok(());
        };
        let channel = stream.channel()?;
        let barrier = match launch.cooperative {
            true => Some(queue.gpu.allocate(MemoryKind::Device, 4, Some(queue))?),
            false => None,
        };
        let accesses = &operands.accesses[..];
        let mut guard = queue.begin(accesses)?;
        if let Some(barrier) = &barrier {
            guard.add(Access::whole(barrier, Mode::Exclude))?;
        }
        let Prepared {
            number,
            tag,
            service,
        } = channel.prepare_launch(&mut guard, function.uses, &stream.client)?;
        let header = Header {
            grid: plan.grid,
            workgroup_items: plan.block.iter().product(),
            block: plan.block,
            shared_bytes: plan.shared_bytes,
            work_items: plan.work_items,
            context: channel.context(),
            tag,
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
        // It must go before the commit. The test spares most launches a call of its destructor.
        if let Some(service) = service {
            drop(service);
        }
        for &address in &operands.pointers {
            guard.add_pointer(address);
        }
        let kernel = &function.name;
        guard.commit_in_place(Command::Launch { kernel, number }, accesses);
        Ok(())
    })
}

/// Launches another compiler's kernel.
///
/// # Safety
///
/// The kernel must be sound on `arguments`, and use no buffers but `operands`, as they say.
pub(crate) unsafe fn foreign<'a>(
    device: &Device,
    function: &'a Function,
    launch: &Launch<'_>,
    arguments: &[u8],
    operands: &mut Operands<'a>,
) -> Result<()> {
    on_stream(
        launch,
        || Ok(device),
        |stream| {
            let queue = &stream.queue;
            queue.gpu.require_same(function.gpu)?;
            operands.complete(function)?;
            let Some(plan) = limits::check(function, launch)? else {
                return Ok(());
            };
            let guard = queue.begin(&operands.accesses)?;
            // SAFETY: the module and the buffers are entered as in use until the kernel ends.
            unsafe { dispatch(queue, function, &plan, arguments) }?;
            guard.commit(Command::Plain, &operands.accesses);
            Ok(())
        },
    )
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
