//! Answers the markers that ask about the launch.
//!
//! In a kernel's own code, a declared workgroup size is a constant and the header is in the argument block.
//! A function that was not inlined has no argument block, and finds the header through the library.
//!
//! ```text
//! ; workgroup_size = [16, 4, 1]
//! %width = call i32 @__rockernel_block_x()        16
//! %y = call i32 @__rockernel_local_y()        →   call range(i32 0, 4) i32 @llvm.amdgcn.workitem.id.y()
//! %groups = call i32 @__rockernel_grid_x()        load i32, ptr %block
//! ```
//!
//! It needs each kernel's code inlined into the function that [`entry`](super::entry) has written. The markers that ask
//! about the arch are left alone.

use crate::analysis::reach::Reach;
use crate::error::Result;
use crate::kernel::Kernel;
use crate::llvm::{Module, Value};
use crate::lower::library;
use crate::marker::Marker;

pub(crate) fn resolve(module: &Module<'_>, kernels: &[Kernel]) -> Result<()> {
    for kernel in kernels {
        if let Some(size) = kernel.listing.workgroup_size
            && let Some(function) = module.function(&kernel.listing.symbol)
        {
            specialise(function, size);
        }
    }
    library::link_geometry(module)?;
    module.run("always-inline")?;

    for enter in module.marker_calls(Marker::Enter) {
        use_own_block(module, enter);
    }
    library::link_header(module)?;
    module.run("always-inline")
}

/// Answers a kernel's own questions for the header with its argument block, which starts with the header.
///
/// `enter` is the kernel's first call, `__rockernel_enter(block)`. It stays only if other functions need the block too.
fn use_own_block<'ctx>(module: &Module<'ctx>, enter: Value<'ctx>) {
    let kernel = enter.block().function();
    let block = enter.operand(0);
    for call in module.marker_calls_in(kernel, Marker::Header) {
        call.replace_with(block);
    }
    let header = module.marker(Marker::Header);
    if !header.is_some_and(|header| asks_elsewhere(kernel, header)) {
        enter.erase();
    }
}

/// Whether a function that the kernel calls may ask for the header.
fn asks_elsewhere<'ctx>(kernel: Value<'ctx>, header: Value<'ctx>) -> bool {
    let reach = Reach::from(kernel);
    let mut instructions = reach.globals().flat_map(Value::instructions);
    // A call through a pointer can lead anywhere, since the host or another kernel may have stored the pointer.
    reach.contains(header) || instructions.any(|call| call.indirect_call_type().is_some())
}

/// Uses a kernel's declared workgroup size in its own code.
fn specialise(kernel: Value<'_>, [x, y, z]: [u32; 3]) {
    for call in kernel.instructions() {
        match call.called_marker() {
            Some(Marker::BlockX) => answer(call, x),
            Some(Marker::BlockY) => answer(call, y),
            Some(Marker::BlockZ) => answer(call, z),
            Some(Marker::WorkgroupItems) => answer(call, x * y * z),
            Some(Marker::LocalX) => limit(call, x),
            Some(Marker::LocalY) => limit(call, y),
            Some(Marker::LocalZ) => limit(call, z),
            _ => {}
        }
    }
}

fn answer(call: Value<'_>, value: u32) {
    call.replace_with(call.with_value(value.into()));
}

/// Says that a position is on an axis of this size.
fn limit(position: Value<'_>, size: u32) {
    match size {
        1 => answer(position, 0),
        _ => position.set_limit(size),
    }
}
