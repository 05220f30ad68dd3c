//! Makes the last element of an inclusive range an iteration like the others.
//!
//! `(0..=n).for_each(f)` and its kin call `f` in a loop, and once more after it for `n` itself. All lanes would
//! make that call together, whatever their `n`. So if `f` holds a wave operation, the two calls become one:
//!
//! ```text
//! while i < n { f(i); i += 1; }   ──▶   loop { let is_last = i == n; f(i); if is_last { break; } i += 1; }
//! f(n);
//! ```

use super::funnel::{self, Edge};
use super::operations::Operations;
use crate::analysis::reach::demangle;
use crate::llvm::{Builder, Value};

/// Changes `function` if it is one of those in `core` that all these adaptors go through.
pub(super) fn merge_last_call<'ctx>(function: Value<'ctx>, operations: &Operations<'ctx>) {
    let name = demangle(&function.name());
    if !name.starts_with("<core::ops::range::RangeInclusive<") || !name.contains("fold::<") {
        return;
    }
    let mut calls = function.instructions();
    calls.retain(|&call| operations.include(call));
    if let [first, second] = calls[..]
        && first.callee() == second.callee()
    {
        merge(function, [first, second]);
    }
}

fn merge<'ctx>(function: Value<'ctx>, calls: [Value<'ctx>; 2]) {
    let mut arguments = calls[0].operands();
    // The last operand is the callee.
    arguments.pop();
    let slots = arguments.iter();
    let slots = Vec::from_iter(slots.map(|&like| funnel::slot_for(function, like)));
    let edges = calls.map(|call| {
        for (&slot, argument) in slots.iter().zip(call.operands()) {
            Builder::before(call).store(slot, argument);
        }
        Edge {
            terminator: call.split_block(),
            index: 0,
        }
    });
    let end = funnel::join(&edges);
    let loaded = Vec::from_iter(
        slots
            .iter()
            .zip(&arguments)
            .map(|(&slot, &like)| funnel::load(end, slot, like)),
    );
    let merged = Builder::before(end).copy(calls[0]);
    for (index, argument) in loaded.into_iter().enumerate() {
        merged.set_operand(index, argument);
    }
    for call in calls {
        call.replace_with(merged);
    }
}
