//! Makes the last element of an inclusive range an iteration like the others.
//!
//! `(0..=n).for_each(f)` and its kin call `f` in a loop, and once more after it for `n` itself. All lanes would
//! make that call together, whatever their `n`. So if `f` holds a wave operation, the two calls become one:
//!
//! ```text
//! while i < n { f(i); i += 1; }   ──▶   loop { let is_last = i == n; f(i); if is_last { break; } i += 1; }
//! f(n);
//! ```

use llvm_sys::core::{LLVMInsertIntoBuilder, LLVMInstructionClone};

use super::funnel::{self, Edge};
use super::operations::Operations;
use crate::ir::{Builder, Unit, Value, demangle};

/// Changes `function` if it is one of those in `core` that all these adaptors go through.
pub(super) fn merge_last_call<'ctx>(
    unit: &Unit<'ctx>,
    function: Value<'ctx>,
    operations: &Operations<'ctx>,
) {
    let name = demangle(&function.name());
    if !name.starts_with("<core::ops::range::RangeInclusive<") || !name.contains("fold::<") {
        return;
    }
    let mut calls = function.instructions();
    calls.retain(|&call| operations.include(call));
    if let [first, second] = calls[..]
        && first.callee() == second.callee()
    {
        merge(unit, function, [first, second]);
    }
}

fn merge<'ctx>(unit: &Unit<'ctx>, function: Value<'ctx>, calls: [Value<'ctx>; 2]) {
    let mut arguments = calls[0].operands();
    // The last operand is the callee.
    arguments.pop();
    let slots = arguments.iter();
    let slots = Vec::from_iter(slots.map(|&like| funnel::slot_for(unit, function, like)));
    let edges = calls.map(|call| {
        for (&slot, argument) in slots.iter().zip(call.operands()) {
            Builder::before(unit, call).store(slot, argument);
        }
        Edge {
            terminator: call.split_block(unit),
            index: 0,
        }
    });
    let end = funnel::join(unit, &edges);
    // SAFETY: an instruction. The copy goes into a block below, before anything else can see it.
    let merged = unsafe { Value::from_raw(LLVMInstructionClone(calls[0].raw())) };
    let merged = merged.expect("LLVM makes a value");
    for (index, (&slot, &like)) in slots.iter().zip(&arguments).enumerate() {
        merged.set_operand(index, funnel::load(unit, end, slot, like));
    }
    // SAFETY: a positioned builder, and an instruction that is in no block yet.
    unsafe { LLVMInsertIntoBuilder(Builder::before(unit, end).raw(), merged.raw()) };
    for call in calls {
        call.replace_with(merged);
    }
}
