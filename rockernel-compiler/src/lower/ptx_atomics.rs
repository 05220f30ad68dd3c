//! Makes every atomic operation that safe Rust can write mean on NVIDIA what it means elsewhere.
//!
//! `core::sync::atomic` reaches LLVM as ordered instructions, and an atomic of any kind can be a local
//! variable. AMD's back end handles both. NVIDIA's drops the ordering of a read-modify-write on LLVM 22, so that
//! becomes fences, which mean the same on every version:
//!
//! ```text
//!                                          fence release
//! atomicrmw add ptr %p, 1 acq_rel    →     atomicrmw add ptr %p, 1 monotonic
//!                                          fence acquire
//! ```
//!
//! PTX also has no atomic operations on the stack: one there ends the context. So an address that may be there is
//! tested first:
//!
//! ```text
//! atomicrmw add ptr %p, 1    →    if isspacep.local(%p) { load, add, store } else { atomicrmw add ptr %p, 1 }
//! ```
//!
//! The pass comes after optimisation, when few kernels still have a stack. It leaves the orderings of loads, stores
//! and compare-and-swaps alone, and tests no address in a function that never runs beside a stack slot.

use std::collections::HashSet;

use crate::analysis::call_graph::CallGraph;
use crate::error::Result;
use crate::llvm::{Builder, Module, Opcode, Ordering, Value, address_space};

pub(crate) fn repair(module: &Module<'_>) -> Result<()> {
    let may_see_a_slot = may_see_a_slot(module);
    let mut has_added_calls = false;
    for function in module.definitions() {
        for atomic in function.instructions() {
            let Some(pointer) = pointer_operand(atomic) else {
                continue;
            };
            if atomic.is(Opcode::AtomicRMW) {
                order_with_fences(atomic);
            }
            let space = atomic.operand(pointer).ty().address_space();
            if space == Some(address_space::GENERIC) && may_see_a_slot.contains(&function) {
                make_plain_if_local(module, atomic, pointer)?;
                has_added_calls = true;
            }
        }
    }
    if has_added_calls {
        module.run("always-inline,globaldce")?;
    }
    Ok(())
}

/// The functions that have a stack slot, and all that those may call.
fn may_see_a_slot<'ctx>(module: &Module<'ctx>) -> HashSet<Value<'ctx>> {
    let graph = CallGraph::of(module);
    let mut functions = HashSet::new();
    for function in module.definitions() {
        if !module.stack_slots(function).is_empty() {
            functions.insert(function);
            functions.extend(graph.below(function));
        }
    }
    functions
}

/// Which operand of an atomic access is its address. `None` for any other instruction.
fn pointer_operand(instruction: Value<'_>) -> Option<usize> {
    instruction.ordering()?;
    match instruction.opcode()? {
        Opcode::AtomicRMW | Opcode::AtomicCmpXchg | Opcode::Load => Some(0),
        Opcode::Store => Some(1),
        _ => None,
    }
}

/// Turns an ordered read-modify-write into a relaxed one between fences.
fn order_with_fences(atomic: Value<'_>) {
    use Ordering::{Acquire, AcquireRelease, Monotonic, Release, SequentiallyConsistent};
    let (before, after) = match atomic.ordering() {
        Some(Acquire) => (None, Some(Acquire)),
        Some(Release) => (Some(Release), None),
        Some(AcquireRelease) => (Some(Release), Some(Acquire)),
        Some(SequentiallyConsistent) => (Some(SequentiallyConsistent), Some(Acquire)),
        _ => return,
    };
    atomic.set_ordering(Monotonic);
    if let Some(ordering) = before {
        Builder::before(atomic).fence(ordering, atomic);
    }
    if let Some(ordering) = after {
        let next = atomic.next().expect("a block has a terminator");
        Builder::before(next).fence(ordering, atomic);
    }
}

/// Makes an atomic access a plain one where its address is on the stack, which no other work-item reaches.
/// The back end folds the test wherever it knows the address space.
fn make_plain_if_local<'ctx>(
    module: &Module<'ctx>,
    atomic: Value<'ctx>,
    pointer: usize,
) -> Result<()> {
    // LLVM's pass that makes atomics plain takes a whole function, so each form of the access gets one.
    let plain = outline(module, atomic);
    let unchanged = outline(module, atomic);
    module.run_on(plain, "lower-atomic")?;

    let either = stand_in(module, atomic);
    let operands = either.parameters();
    let builder = Builder::in_new_block(either);
    let if_local = either.new_block();
    let otherwise = either.new_block();
    let is_local = builder.intrinsic("llvm.nvvm.isspacep.local", None, &[operands[pointer]]);
    builder.branch(is_local, if_local, otherwise);
    builder.move_to_end(if_local);
    builder.ret(builder.call(plain, &operands));
    builder.move_to_end(otherwise);
    builder.ret(builder.call(unchanged, &operands));
    atomic.replace_with(Builder::before(atomic).call(either, &atomic.operands()));
    Ok(())
}

/// A new function that does what an instruction does.
fn outline<'ctx>(module: &Module<'ctx>, instruction: Value<'ctx>) -> Value<'ctx> {
    let function = stand_in(module, instruction);
    let builder = Builder::in_new_block(function);
    let copy = builder.copy(instruction);
    for (index, parameter) in function.parameters().into_iter().enumerate() {
        copy.set_operand(index, parameter);
    }
    copy.set_location(None);
    builder.ret(copy);
    function
}

/// A new function from an instruction's operands to its result, which will be inlined. It has no body yet.
fn stand_in<'ctx>(module: &Module<'ctx>, instruction: Value<'ctx>) -> Value<'ctx> {
    let parameters = Vec::from_iter(instruction.operands().into_iter().map(Value::ty));
    let function = module.add_function("atomic", instruction.ty().function(&parameters));
    function.set_exported(false);
    function.force_inline();
    function
}
