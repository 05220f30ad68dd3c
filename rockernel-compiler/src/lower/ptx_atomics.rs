//! Makes every atomic operation that safe Rust can write mean on NVIDIA what it means elsewhere.
//!
//! `core::sync::atomic` reaches LLVM as ordered instructions, and an atomic of any kind can be a local
//! variable. AMD's back end handles both. NVIDIA's drops the ordering of a read-modify-write, and PTX has no
//! atomic operations on the stack: one there ends the context.

use crate::analysis::call_graph::CallGraph;
use crate::error::Result;
use crate::llvm::{Builder, Module, Opcode, Ordering, Value, address_space};

/// Runs after optimisation, when few kernels still have a stack.
pub(crate) fn repair(module: &Module<'_>) -> Result<()> {
    let graph = CallGraph::of(module);
    let mut sees_a_stack = std::collections::HashSet::new();
    for function in module.functions() {
        if !module.stack_slots(function).is_empty() {
            sees_a_stack.extend(graph.below(function).into_iter().chain([function]));
        }
    }
    let mut guarded = false;
    for function in module.functions() {
        for atomic in function.instructions() {
            let Some(pointer) = pointer_operand(atomic) else {
                continue;
            };
            fence(atomic);
            let space = atomic.operand(pointer).ty().address_space();
            if space == Some(address_space::GENERIC) && sees_a_stack.contains(&function) {
                guard(module, atomic, pointer)?;
                guarded = true;
            }
        }
    }
    if guarded {
        module.run("always-inline,globaldce")?;
    }
    Ok(())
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
fn fence(atomic: Value<'_>) {
    use Ordering::{Acquire, AcquireRelease, Monotonic, Release, SequentiallyConsistent};
    let (before, after) = match atomic.ordering().filter(|_| atomic.is(Opcode::AtomicRMW)) {
        Some(Acquire) => (None, Some(Acquire)),
        Some(Release) => (Some(Release), None),
        Some(AcquireRelease) => (Some(Release), Some(Acquire)),
        Some(SequentiallyConsistent) => (Some(SequentiallyConsistent), Some(Acquire)),
        _ => return,
    };
    atomic.set_ordering(Monotonic);
    let next = atomic.next().expect("a block has a terminator");
    for (ordering, place) in [(before, atomic), (after, next)] {
        if let Some(ordering) = ordering {
            Builder::before(place).fence(ordering, atomic);
        }
    }
}

/// Makes an atomic access a plain one where its address is on the stack, which no other work-item reaches.
/// The back end folds the test wherever it knows the address space.
fn guard<'ctx>(module: &Module<'ctx>, atomic: Value<'ctx>, pointer: usize) -> Result<()> {
    let plain = outline(module, atomic);
    let shared = outline(module, atomic);
    module.run_on(plain, "lower-atomic")?;

    let either = stand_in(module, atomic);
    let operands = either.parameters();
    let builder = Builder::in_new_block(either);
    let arms = [either.new_block(), either.new_block()];
    let is_local = builder.intrinsic("llvm.nvvm.isspacep.local", None, &[operands[pointer]]);
    builder.branch(is_local, arms[0], arms[1]);
    for (arm, callee) in arms.into_iter().zip([plain, shared]) {
        builder.move_to_end(arm);
        builder.ret(builder.call(callee, &operands));
    }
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
