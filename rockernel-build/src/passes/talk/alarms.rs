//! Keeps a kernel that waits from hanging on a lane that has yet to report its panic.
//!
//! An AMD wave runs one side of a branch at a time, and may put off the side that panics until its other
//! lanes have ended. If they wait for the failed lane, they never do. So in a kernel that waits, each
//! failed check first raises a flag, in a detour that rejoins at once. The lanes that see the flag return
//! from the kernel, and that brings the wave to the panic.

use std::collections::HashSet;

use inkwell::basic_block::BasicBlock;
use inkwell::values::FunctionValue;
use llvm_sys::core::LLVMBasicBlockAsValue;

use crate::error::Result;
use crate::ir::{Builder, Reach, Unit, Value};

/// What a work-item calls that stops waiting.
const LEAVE: &str = "__rockernel_leave_wave";
const ALARM: &str = "__rockernel_leave_alarm";

/// Whether a routine must last until this pass, as it is.
pub(super) fn needs(routine: Value<'_>) -> bool {
    [LEAVE, ALARM].contains(&routine.name().as_str())
}

/// Returns the routines that are left to be inlined.
pub(super) fn insert<'ctx>(unit: &Unit<'ctx>) -> Result<Vec<Value<'ctx>>> {
    let (Some(leave), Some(alarm)) = (unit.function(LEAVE), unit.function(ALARM)) else {
        return Ok(Vec::new());
    };
    let waits = |function: &FunctionValue<'ctx>| {
        Value::of(*function).is_amd_kernel() && Reach::from(Value::of(*function)).contains(leave)
    };
    let kernels = Vec::from_iter(unit.module.get_functions().filter(waits));
    if !kernels.is_empty() {
        // The back end would do so anyway. It leaves only two-way branches.
        unit.run("function(lower-switch)")?;
    }
    for kernel in kernels {
        raise_alarms(unit, kernel, alarm);
        // Each call is followed by `unreachable`.
        for &[call, unreachable] in Value::of(kernel).instructions().array_windows() {
            if call.callee() == Some(leave) {
                Builder::before(unit, call).ret_void();
                call.erase();
                unreachable.erase();
            }
        }
    }
    Ok(vec![leave, alarm])
}

fn raise_alarms<'ctx>(unit: &Unit<'ctx>, kernel: FunctionValue<'ctx>, alarm: Value<'ctx>) {
    let Some(arguments) = kernel.get_first_param().map(Value::of) else {
        return;
    };
    let ends = kernel
        .get_basic_block_iter()
        .filter_map(|block| Some((block, Value::of(block.get_terminator()?))));
    let ends = Vec::from_iter(ends);
    let doomed = doomed(&ends);
    for &(block, end) in &ends {
        let (&[condition, ..], &[if_true, if_false]) = (&end.operands()[..], &successors(end)[..])
        else {
            continue;
        };
        let panics_if = doomed.contains(&if_true);
        if panics_if != doomed.contains(&if_false) && !doomed.contains(&as_value(block)) {
            let builder = Builder::before(unit, end);
            let panics_if = Value::of(unit.context.bool_type().const_int(panics_if.into(), false));
            builder.call(alarm, &[builder.generic(arguments), condition, panics_if]);
        }
    }
}

/// The blocks from which every path leads to a panic.
fn doomed<'ctx>(ends: &[(BasicBlock<'ctx>, Value<'ctx>)]) -> HashSet<Value<'ctx>> {
    let panics = |block: BasicBlock<'ctx>| {
        let mut callees = block
            .get_instructions()
            .map(Value::of)
            .filter_map(Value::callee);
        callees.any(|callee| callee.name().starts_with("__rockernel_panic_"))
    };
    let panicking = ends.iter().filter(|(block, _)| panics(*block));
    let mut doomed = HashSet::from_iter(panicking.map(|(block, _)| as_value(*block)));
    loop {
        let known = doomed.len();
        for &(block, end) in ends.iter().rev() {
            let next = successors(end);
            if !next.is_empty() && next.iter().all(|next| doomed.contains(next)) {
                doomed.insert(as_value(block));
            }
        }
        if doomed.len() == known {
            return doomed;
        }
    }
}

fn as_value(block: BasicBlock<'_>) -> Value<'_> {
    // SAFETY: a live block.
    unsafe { Value::from_raw(LLVMBasicBlockAsValue(block.as_mut_ptr())) }
        .expect("a block is a value")
}

/// Where a branch leads: if it has a condition, first where that holds. Nowhere for other instructions.
fn successors(end: Value<'_>) -> Vec<Value<'_>> {
    let is_branch = super::known::opcode(end) == Some(llvm_sys::LLVMOpcode::LLVMBr);
    match end.operands()[..] {
        // LLVM keeps them in reverse.
        [_, if_false, if_true] if is_branch => vec![if_true, if_false],
        [next] if is_branch => vec![next],
        _ => Vec::new(),
    }
}
