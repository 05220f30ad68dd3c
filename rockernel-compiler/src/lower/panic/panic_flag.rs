//! Keeps a kernel that waits from hanging on a lane that has yet to report its panic.
//!
//! An AMD wave runs one side of a branch at a time, and may put off the side that panics until its other
//! lanes have ended. If they wait for the failed lane, they never do. So in a kernel that waits, each
//! failed check first raises the *panic flag*, in a side branch that rejoins at once. The lanes that see the flag
//! return from the kernel, and that brings the wave to the panic:
//!
//! ```text
//!                                             call @__rockernel_raise_panic_flag(%header, %passes, false)
//!        br %passes, %wait, %panic       →    br %passes, %wait, %panic
//! leave: call @__rockernel_leave_wave()       leave: ret void
//! ```
//!
//! The pass runs once an arch's code is optimised, and before the panic exits are merged. It leaves alone the kernels
//! that never wait, functions that are not kernels, and all of NVIDIA's code.

use std::collections::HashSet;

use crate::analysis::reach::Reach;
use crate::error::Result;
use crate::llvm::{Block, Builder, Module, Value};
use crate::marker::Routine;

/// The pass's two routines. A module has both or neither.
#[derive(Clone, Copy)]
pub(super) struct Routines<'ctx> {
    /// What a work-item calls that stops waiting.
    pub leave: Value<'ctx>,
    /// What raises the flag if a condition has a given value.
    pub raise_flag: Value<'ctx>,
}

impl<'ctx> Routines<'ctx> {
    pub(super) fn of(module: &Module<'ctx>) -> Option<Self> {
        Some(Self {
            leave: module.routine(Routine::LeaveWave)?,
            raise_flag: module.routine(Routine::RaisePanicFlag)?,
        })
    }
}

/// Whether a routine must last until this pass, as it is.
pub(super) fn needs(routine: Value<'_>) -> bool {
    matches!(
        routine.as_routine(),
        Some(Routine::LeaveWave | Routine::RaisePanicFlag)
    )
}

pub(crate) fn insert(module: &Module<'_>) -> Result<()> {
    let Some(routines) = Routines::of(module) else {
        return Ok(());
    };
    let mut kernels = module.definitions();
    kernels.retain(|&function| {
        function.is_amd_kernel() && Reach::from(function).contains(routines.leave)
    });
    if kernels.is_empty() {
        return Ok(());
    }

    // The back end would do so anyway. It leaves only two-way branches.
    module.run("function(lower-switch)")?;
    let mut panic_routines = module.functions();
    panic_routines.retain(|&function| reports_a_panic(function));
    for kernel in kernels {
        let panicking = panicking_blocks(kernel, &panic_routines);
        raise_flag_on_edges_into(&panicking, kernel, routines.raise_flag);
        replace_with_returns(kernel, routines.leave);
    }
    Ok(())
}

fn reports_a_panic(function: Value<'_>) -> bool {
    // LLVM may have specialised a routine for its arguments, in a copy whose name has a suffix.
    let name = function.name();
    matches!(
        name.split('.').next().and_then(Routine::named),
        Some(Routine::PanicSite | Routine::PanicText | Routine::PanicFormatted)
    )
}

/// The blocks from which every path leads to a call of one of the `routines`.
fn panicking_blocks<'ctx>(kernel: Value<'ctx>, routines: &[Value<'ctx>]) -> HashSet<Block<'ctx>> {
    let calls = routines.iter().flat_map(|routine| routine.calls());
    let mut panicking = HashSet::from_iter(calls.map(Value::block));
    let blocks = kernel.blocks();
    let mut has_grown = true;
    while has_grown {
        has_grown = false;
        for &block in blocks.iter().rev() {
            let successors = block.successors();
            if !successors.is_empty() && successors.iter().all(|next| panicking.contains(next)) {
                has_grown |= panicking.insert(block);
            }
        }
    }
    panicking
}

fn raise_flag_on_edges_into<'ctx>(
    panicking: &HashSet<Block<'ctx>>,
    kernel: Value<'ctx>,
    raise_flag: Value<'ctx>,
) {
    let Some(header) = kernel.first_parameter() else {
        return;
    };
    for block in kernel.blocks() {
        let Some(branch) = block.terminator().as_branch() else {
            continue;
        };
        let panics_if_true = panicking.contains(&branch.successor(true));
        let panics_if_false = panicking.contains(&branch.successor(false));
        if panics_if_true != panics_if_false && !panicking.contains(&block) {
            let builder = Builder::before(branch.instruction());
            let header = builder.generic(header);
            let panics_if = builder.context.truth(panics_if_true);
            builder.call(raise_flag, &[header, branch.condition(), panics_if]);
        }
    }
}

/// Returns from the kernel in place of each call of `leave` and the `unreachable` after it.
fn replace_with_returns<'ctx>(kernel: Value<'ctx>, leave: Value<'ctx>) {
    let instructions = kernel.instructions();
    let pairs = instructions.array_windows();
    // All are found first, since an instruction that has been erased must not be looked at.
    let exits = Vec::from_iter(pairs.filter(|[call, _]| call.callee() == Some(leave)));
    for &[call, unreachable] in exits {
        Builder::before(call).ret_void();
        call.erase();
        unreachable.erase();
    }
}
