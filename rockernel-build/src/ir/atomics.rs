//! The ordering and the scope of fences and atomic operations.

use llvm_sys::LLVMAtomicOrdering::{self, *};
use llvm_sys::LLVMOpcode::*;
use llvm_sys::core::*;
use rockernel_code_object::Extent;

use super::{Unit, Value};

/// The ordering of a fence or an atomic operation.
pub(crate) fn ordering(instruction: Value<'_>) -> Option<LLVMAtomicOrdering> {
    let raw = instruction.raw();
    // SAFETY: each getter is given the kinds of instruction that it takes.
    let ordering = unsafe {
        match instruction.opcode()? {
            LLVMLoad | LLVMStore | LLVMAtomicRMW | LLVMFence => LLVMGetOrdering(raw),
            LLVMAtomicCmpXchg => match LLVMGetCmpXchgFailureOrdering(raw) {
                LLVMAtomicOrderingMonotonic => LLVMGetCmpXchgSuccessOrdering(raw),
                _ => LLVMAtomicOrderingAcquireRelease,
            },
            _ => LLVMAtomicOrderingNotAtomic,
        }
    };
    (ordering != LLVMAtomicOrderingNotAtomic).then_some(ordering)
}

/// The work-items that a fence or an atomic operation concerns. The whole system counts as the device.
pub(crate) fn scope(unit: &Unit<'_>, atomic: Value<'_>) -> Extent {
    assert!(ordering(atomic).is_some());
    // SAFETY: an atomic instruction, a live context, and a string with its length.
    let is = |name: &str| unsafe {
        LLVMGetAtomicSyncScopeID(atomic.raw())
            == LLVMGetSyncScopeID(unit.context.raw(), name.as_ptr().cast(), name.len())
    };
    let within = |name: &str| is(name) || is(&format!("{name}-one-as"));
    if within("singlethread") || within("wavefront") {
        Extent::Wave
    } else if within("workgroup") {
        Extent::Workgroup
    } else {
        Extent::Device
    }
}
