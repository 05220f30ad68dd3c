//! Answers the markers that ask about the launch.
//!
//! In a kernel's own code, a declared workgroup size is a constant and the header is in the argument block.
//! A function that was not inlined has no argument block, and finds the header through the library.

use super::Kernel;
use crate::error::Result;
use crate::ir::{Reach, Unit, Value};
use crate::library;

pub(super) fn resolve(unit: &Unit<'_>, kernels: &[Kernel]) -> Result<()> {
    for kernel in kernels {
        if let Some((function, size)) = unit
            .function(&kernel.listing.symbol)
            .zip(kernel.listing.workgroup_size)
        {
            specialise(unit, function, size);
        }
    }
    library::link_geometry(unit)?;
    unit.run("always-inline")?;

    // Each kernel starts with `__rockernel_enter(block)`.
    let header = unit.function("__rockernel_header");
    for enter in unit.marker_calls("enter") {
        let (Some(kernel), block) = (enter.function(), enter.operands()[0]) else {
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
    library::link_header(unit)?;
    unit.run("always-inline")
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

fn specialise<'ctx>(unit: &Unit<'ctx>, kernel: Value<'ctx>, [x, y, z]: [u32; 3]) {
    let constant = |value: u32| Value::of(unit.context.i32_type().const_int(value.into(), false));
    for call in kernel.instructions() {
        let name = call.callee().map(Value::name).unwrap_or_default();
        let local = |size: u32| {
            if size == 1 {
                call.replace_with(constant(0))
            } else {
                call.set_limit(unit, size)
            }
        };
        match name.strip_prefix("__rockernel_").unwrap_or_default() {
            "block_x" => call.replace_with(constant(x)),
            "block_y" => call.replace_with(constant(y)),
            "block_z" => call.replace_with(constant(z)),
            "workgroup_items" => call.replace_with(constant(x * y * z)),
            "local_x" => local(x),
            "local_y" => local(y),
            "local_z" => local(z),
            _ => {}
        }
    }
}
