//! Makes every atomic operation that safe Rust can write mean on NVIDIA what it means elsewhere.
//!
//! `core::sync::atomic` reaches LLVM as ordered instructions, and an atomic of any kind can be a local
//! variable. AMD's back end handles both. NVIDIA's drops the ordering of a read-modify-write, and PTX has no
//! atomic operations on the stack: one there ends the context.

use inkwell::intrinsics::Intrinsic;
use llvm_sys::LLVMAtomicOrdering::*;
use llvm_sys::LLVMOpcode::{LLVMAtomicCmpXchg, LLVMAtomicRMW, LLVMLoad, LLVMStore};
use llvm_sys::LLVMTypeKind::LLVMVoidTypeKind;
use llvm_sys::core::*;
use llvm_sys::debuginfo::LLVMInstructionSetDebugLoc;
use llvm_sys::prelude::{LLVMBuilderRef, LLVMValueRef};

use crate::error::{Error, Result};
use crate::ir::{Builder, CallGraph, Unit, Value};
use crate::vendor::Vendor;

/// Runs after optimisation, when few kernels still have a stack.
pub(crate) fn repair(unit: &Unit<'_>) -> Result<()> {
    if unit.vendor != Vendor::Nvidia {
        return Ok(());
    }
    let graph = CallGraph::of(unit);
    let mut sees_a_stack = std::collections::HashSet::new();
    for function in unit.functions() {
        if !unit.stack_slots(function).is_empty() {
            sees_a_stack.extend(graph.below(function).into_iter().chain([function]));
        }
    }
    let mut guarded = false;
    for function in unit.functions() {
        for atomic in function.instructions() {
            let Some(pointer) = pointer_operand(atomic) else {
                continue;
            };
            fence(unit, atomic);
            // SAFETY: that operand is the atomic's address, so its type is a pointer.
            let space =
                unsafe { LLVMGetPointerAddressSpace(LLVMTypeOf(atomic.operands()[pointer].raw())) };
            if space == 0 && sees_a_stack.contains(&function) {
                guard(unit, atomic, pointer)?;
                guarded = true;
            }
        }
    }
    if guarded {
        unit.run("always-inline,globaldce")?;
    }
    Ok(())
}

/// Which operand of an atomic access is its address. `None` for any other instruction.
fn pointer_operand(instruction: Value<'_>) -> Option<usize> {
    // SAFETY: an instruction, and each of these has an ordering.
    unsafe {
        let is_atomic = || LLVMGetOrdering(instruction.raw()) != LLVMAtomicOrderingNotAtomic;
        match LLVMGetInstructionOpcode(instruction.raw()) {
            LLVMAtomicRMW | LLVMAtomicCmpXchg => Some(0),
            LLVMLoad if is_atomic() => Some(0),
            LLVMStore if is_atomic() => Some(1),
            _ => None,
        }
    }
}

/// Turns an ordered read-modify-write into a relaxed one between fences.
fn fence(unit: &Unit<'_>, atomic: Value<'_>) {
    let (builder, atomic) = (unit.context.create_builder(), atomic.raw());
    // SAFETY: a read-modify-write, which is never the last instruction of its block.
    unsafe {
        if LLVMGetInstructionOpcode(atomic) != LLVMAtomicRMW {
            return;
        }
        let (acquire, release) = (
            Some(LLVMAtomicOrderingAcquire),
            Some(LLVMAtomicOrderingRelease),
        );
        let (before, after) = match LLVMGetOrdering(atomic) {
            LLVMAtomicOrderingAcquire => (None, acquire),
            LLVMAtomicOrderingRelease => (release, None),
            LLVMAtomicOrderingAcquireRelease => (release, acquire),
            total @ LLVMAtomicOrderingSequentiallyConsistent => (Some(total), acquire),
            _ => return,
        };
        LLVMSetOrdering(atomic, LLVMAtomicOrderingMonotonic);
        for (ordering, place) in [(before, atomic), (after, LLVMGetNextInstruction(atomic))] {
            if let Some(ordering) = ordering {
                let (builder, scope) = (builder.as_mut_ptr(), LLVMGetAtomicSyncScopeID(atomic));
                LLVMPositionBuilderBefore(builder, place);
                LLVMBuildFenceSyncScope(builder, ordering, scope, c"".as_ptr());
            }
        }
    }
}

/// Makes an atomic access a plain one where its address is on the stack, which no other work-item reaches.
/// The back end folds the test wherever it knows the address space.
fn guard<'ctx>(unit: &Unit<'ctx>, atomic: Value<'ctx>, pointer: usize) -> Result<()> {
    let is_local = Intrinsic::find("llvm.nvvm.isspacep.local")
        .and_then(|intrinsic| intrinsic.get_declaration(&unit.module, &[]))
        .ok_or_else(|| Error::llvm("looking for an intrinsic")("isspacep.local"))?;
    let copy = |builder, _, operands: &mut [LLVMValueRef]| {
        // SAFETY: the parameters have the operands' types, and the builder is in an empty block.
        unsafe {
            let copy = LLVMInstructionClone(atomic.raw());
            for (index, operand) in (0..).zip(operands) {
                LLVMSetOperand(copy, index, *operand);
            }
            LLVMInstructionSetDebugLoc(copy, std::ptr::null_mut());
            LLVMInsertIntoBuilder(builder, copy);
            finish(builder, copy);
        }
    };
    let (plain, shared) = (stand_in(unit, atomic, copy), stand_in(unit, atomic, copy));
    unit.run_on(plain, "lower-atomic")?;
    let either = stand_in(unit, atomic, |builder, function, operands| {
        // SAFETY: each callee takes the operands that it is given, and each block gets one terminator.
        unsafe {
            let call = |callee: Value<'_>, operands: &mut [LLVMValueRef]| {
                let (ty, count) = (LLVMGlobalGetValueType(callee.raw()), operands.len() as u32);
                LLVMBuildCall2(
                    builder,
                    ty,
                    callee.raw(),
                    operands.as_mut_ptr(),
                    count,
                    c"".as_ptr(),
                )
            };
            let arms = [(); 2].map(|()| {
                LLVMAppendBasicBlockInContext(unit.context.raw(), function, c"".as_ptr())
            });
            let local = call(Value::of(is_local), &mut [operands[pointer]]);
            LLVMBuildCondBr(builder, local, arms[0], arms[1]);
            for (arm, callee) in arms.into_iter().zip([plain, shared]) {
                LLVMPositionBuilderAtEnd(builder, arm);
                finish(builder, call(callee, operands));
            }
        }
    });
    atomic.replace_with(Builder::before(unit, atomic).call(either, &atomic.operands()));
    Ok(())
}

/// A new function from an instruction's operands to its result, which will be inlined. `body` gets a builder
/// in its first block, the function and its parameters.
fn stand_in<'ctx>(
    unit: &Unit<'ctx>,
    instruction: Value<'ctx>,
    body: impl FnOnce(LLVMBuilderRef, LLVMValueRef, &mut [LLVMValueRef]),
) -> Value<'ctx> {
    let builder = unit.context.create_builder();
    // SAFETY: a live instruction and module, and the types come with their number.
    let function = unsafe {
        let operands = instruction.operands().into_iter();
        let mut types: Vec<_> = operands.map(|operand| LLVMTypeOf(operand.raw())).collect();
        let count = types.len() as u32;
        let ty = LLVMFunctionType(LLVMTypeOf(instruction.raw()), types.as_mut_ptr(), count, 0);
        let function = LLVMAddFunction(unit.module.as_mut_ptr(), c"atomic".as_ptr(), ty);
        let block = LLVMAppendBasicBlockInContext(unit.context.raw(), function, c"".as_ptr());
        LLVMPositionBuilderAtEnd(builder.as_mut_ptr(), block);
        let mut parameters: Vec<_> = (0..count)
            .map(|index| LLVMGetParam(function, index))
            .collect();
        body(builder.as_mut_ptr(), function, &mut parameters);
        Value::from_raw(function).expect("LLVM makes a function")
    };
    function.set_exported(false);
    function.force_inline();
    function
}

/// Returns what an instruction gives, which may be nothing.
///
/// # Safety
///
/// The builder must be at the end of a block, in a function that returns the instruction's type.
unsafe fn finish(builder: LLVMBuilderRef, instruction: LLVMValueRef) {
    // SAFETY: the caller's word.
    unsafe {
        match LLVMGetTypeKind(LLVMTypeOf(instruction)) {
            LLVMVoidTypeKind => LLVMBuildRetVoid(builder),
            _ => LLVMBuildRet(builder, instruction),
        }
    };
}
