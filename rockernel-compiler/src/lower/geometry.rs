//! Answers the markers that ask about the launch.
//!
//! In a kernel's own code, a declared workgroup size is a constant and the header is in the argument block.
//! A function that was not inlined has no argument block, and finds the header through the library.

use crate::analysis::reach::Reach;
use crate::error::Result;
use crate::kernel::Kernel;
use crate::llvm::{Module, Value};
use crate::lower::library;
use crate::marker::Marker;

pub(crate) fn resolve(module: &Module<'_>, kernels: &[Kernel]) -> Result<()> {
    for kernel in kernels {
        if let Some((function, size)) = module
            .function(&kernel.listing.symbol)
            .zip(kernel.listing.workgroup_size)
        {
            specialise(function, size);
        }
    }
    library::link_geometry(module)?;
    module.run("always-inline")?;

    // Each kernel starts with `__rockernel_enter(block)`.
    let header = module.marker(Marker::Header);
    for enter in module.marker_calls(Marker::Enter) {
        let (Some(kernel), block) = (enter.function(), enter.operand(0)) else {
            continue;
        };
        for call in kernel
            .instructions()
            .into_iter()
            .filter(|call| call.is_call() && call.callee() == header)
        {
            call.replace_with(block);
        }
        if !header.is_some_and(|header| asks_elsewhere(kernel, header)) {
            enter.erase();
        }
    }
    library::link_header(module)?;
    module.run("always-inline")
}

/// Whether a function that the kernel calls may ask for the header.
fn asks_elsewhere<'ctx>(kernel: Value<'ctx>, header: Value<'ctx>) -> bool {
    let reach = Reach::from(kernel);
    let mut callees = reach
        .globals()
        .flat_map(Value::instructions)
        .filter_map(Value::callee);
    // A pointer that the host patched in can lead anywhere.
    reach.contains(header)
        || callees.any(|callee| !callee.is_function() && !callee.is_inline_assembly())
}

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
