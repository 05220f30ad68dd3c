//! Keeps LLVM's back ends from moving a load below a fence that releases.
//!
//! Machine sinking moves a load to the later block that uses it, unless a store follows it in its own block.
//! A fence or a barrier does not count as one. So a work-item could read LDS after the barrier that lets the
//! others overwrite it.
//!
//! This runs after optimisation, and puts before each such fence assembly that is empty, but counts as a store.

use llvm_sys::LLVMAtomicOrdering::LLVMAtomicOrderingAcquire;
use llvm_sys::LLVMInlineAsmDialect::LLVMInlineAsmDialectATT;
use llvm_sys::LLVMOpcode::LLVMFence;
use llvm_sys::core::*;
use llvm_sys::prelude::LLVMValueRef;

use crate::ir::{Builder, Unit, Value};

const CLOBBERS: &str = "~{memory}";

/// `memory(inaccessiblemem: readwrite)`. Were it a store to the passes on IR too, AMD would lose scalar loads.
const ONLY_HIDDEN_MEMORY: &str = "memory=12";

pub(crate) fn protect(unit: &Unit<'_>) {
    let instructions = unit.functions().into_iter().flat_map(Value::instructions);
    for fence in instructions.filter(|each| releases(*each)) {
        let (builder, stop) = (Builder::before(unit, fence), stop(unit));
        // SAFETY: a positioned builder, and assembly without operands.
        let call = unsafe {
            let (ty, none) = (LLVMGetInlineAsmFunctionType(stop), std::ptr::null_mut());
            Value::from_raw(LLVMBuildCall2(
                builder.raw(),
                ty,
                stop,
                none,
                0,
                c"".as_ptr(),
            ))
        };
        for attribute in [ONLY_HIDDEN_MEMORY, "nounwind"] {
            call.inspect(|call| call.add_attribute(attribute));
        }
    }
}

fn releases(instruction: Value<'_>) -> bool {
    instruction.opcode() == Some(LLVMFence)
        // SAFETY: a fence.
        && unsafe { LLVMGetOrdering(instruction.raw()) } != LLVMAtomicOrderingAcquire
}

fn stop(unit: &Unit<'_>) -> LLVMValueRef {
    // SAFETY: a live context, and the strings come with their lengths.
    unsafe {
        let void = LLVMVoidTypeInContext(unit.context.raw());
        let ty = LLVMFunctionType(void, std::ptr::null_mut(), 0, 0);
        let (clobbers, len) = (CLOBBERS.as_ptr().cast(), CLOBBERS.len());
        LLVMGetInlineAsm(
            ty,
            c"".as_ptr(),
            0,
            clobbers,
            len,
            1,
            0,
            LLVMInlineAsmDialectATT,
            0,
        )
    }
}
