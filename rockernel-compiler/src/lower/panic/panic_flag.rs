//! Keeps a kernel that waits from hanging on a lane that has yet to report its panic.
//!
//! An AMD wave runs one side of a branch at a time, and may put off the side that panics until its other
//! lanes have ended. If they wait for the failed lane, they never do. So in a kernel that waits, each
//! failed check first raises a flag, in a detour that rejoins at once. The lanes that see the flag return
//! from the kernel, and that brings the wave to the panic.

use std::collections::HashSet;

use crate::analysis::reach::Reach;
use crate::error::Result;
use crate::llvm::{Block, Builder, Module, Value};
use crate::marker::Routine;

/// Whether a routine must last until this pass, as it is.
pub(crate) fn needs(routine: Value<'_>) -> bool {
    matches!(
        routine.as_routine(),
        Some(Routine::LeaveWave | Routine::LeaveAlarm)
    )
}

/// What a work-item calls that stops waiting, and what raises the flag. A module has both or neither.
pub(crate) fn routines<'ctx>(module: &Module<'ctx>) -> Option<[Value<'ctx>; 2]> {
    Some([
        module.routine(Routine::LeaveWave)?,
        module.routine(Routine::LeaveAlarm)?,
    ])
}

pub(crate) fn insert(module: &Module<'_>) -> Result<()> {
    let Some([leave, alarm]) = routines(module) else {
        return Ok(());
    };
    let mut kernels = module.functions();
    kernels.retain(|&function| function.is_amd_kernel() && Reach::from(function).contains(leave));
    if !kernels.is_empty() {
        // The back end would do so anyway. It leaves only two-way branches.
        module.run("function(lower-switch)")?;
    }
    for kernel in kernels {
        raise_flags(kernel, alarm);
        // Each call is followed by `unreachable`.
        for &[call, unreachable] in kernel.instructions().array_windows() {
            if call.callee() == Some(leave) {
                Builder::before(call).ret_void();
                call.erase();
                unreachable.erase();
            }
        }
    }
    Ok(())
}

fn raise_flags<'ctx>(kernel: Value<'ctx>, alarm: Value<'ctx>) {
    let Some(arguments) = kernel.first_parameter() else {
        return;
    };
    let blocks = kernel.blocks();
    let panicking = panicking(&blocks);
    for block in blocks {
        let Some(branch) = block.terminator().as_branch() else {
            continue;
        };
        let panics_if = panicking.contains(&branch.successor(true));
        if panics_if != panicking.contains(&branch.successor(false)) && !panicking.contains(&block)
        {
            let builder = Builder::before(branch.instruction());
            let panics_if = builder.context.truth(panics_if);
            builder.call(
                alarm,
                &[builder.generic(arguments), branch.condition(), panics_if],
            );
        }
    }
}

/// The blocks from which every path leads to a panic.
fn panicking<'ctx>(blocks: &[Block<'ctx>]) -> HashSet<Block<'ctx>> {
    let panics = |block: &Block<'ctx>| {
        let mut callees = block.instructions().into_iter().filter_map(Value::callee);
        callees.any(|callee| callee.name().starts_with("__rockernel_panic_"))
    };
    let mut found = HashSet::from_iter(blocks.iter().copied().filter(panics));
    loop {
        let known = found.len();
        for &block in blocks.iter().rev() {
            let next = block.successors();
            if !next.is_empty() && next.iter().all(|next| found.contains(next)) {
                found.insert(block);
            }
        }
        if found.len() == known {
            return found;
        }
    }
}
