//! The ordering and the scope of fences and atomic operations.

use rockernel_code_object::Extent;

use super::opcode::numbered;
use super::sys::*;
use super::{Builder, Opcode, Value};

numbered! {
    /// How a fence or an atomic operation orders other accesses.
    Ordering {
        Unordered = 1,
        /// Rust's `Relaxed`.
        Monotonic = 2,
        Acquire = 4,
        Release = 5,
        AcquireRelease = 6,
        SequentiallyConsistent = 7,
    }
}

/// The operation `fadd` of `atomicrmw`.
const FLOAT_ADDITION: u32 = 11;

impl<'ctx> Value<'ctx> {
    /// The ordering, if it is a fence or an atomic operation. A compare-and-swap counts with both its outcomes.
    pub(crate) fn ordering(self) -> Option<Ordering> {
        // SAFETY: each getter is given the kinds of instruction that it takes.
        Ordering::from_number(unsafe {
            match self.opcode()? {
                Opcode::Load | Opcode::Store | Opcode::AtomicRMW | Opcode::Fence => {
                    LLVMGetOrdering(self.raw)
                }
                Opcode::AtomicCmpXchg => {
                    match Ordering::from_number(LLVMGetCmpXchgFailureOrdering(self.raw)) {
                        Some(Ordering::Monotonic) => LLVMGetCmpXchgSuccessOrdering(self.raw),
                        _ => Ordering::AcquireRelease as u32,
                    }
                }
                _ => return None,
            }
        })
    }

    /// Changes the ordering of an `atomicrmw`.
    pub(crate) fn set_ordering(self, ordering: Ordering) {
        assert!(self.is(Opcode::AtomicRMW));
        // SAFETY: an instruction that has one ordering.
        unsafe { LLVMSetOrdering(self.raw, ordering as u32) };
    }

    /// Whether it is an `atomicrmw fadd`.
    pub(crate) fn is_atomic_float_addition(self) -> bool {
        // SAFETY: only an `atomicrmw` is asked.
        self.is(Opcode::AtomicRMW) && unsafe { LLVMGetAtomicRMWBinOp(self.raw) } == FLOAT_ADDITION
    }

    fn sync_scope(self) -> u32 {
        assert!(self.ordering().is_some());
        // SAFETY: an atomic instruction.
        unsafe { LLVMGetAtomicSyncScopeID(self.raw) }
    }

    /// Whether an atomic instruction has the scope of this name, for all address spaces or for its own.
    fn has_scope(self, name: &str) -> bool {
        [name.to_owned(), format!("{name}-one-as")]
            .iter()
            .any(|name| {
                // SAFETY: a live context, and a string with its length.
                self.sync_scope()
                    == unsafe {
                        LLVMGetSyncScopeID(self.context().raw, name.as_ptr().cast(), name.len())
                    }
            })
    }

    /// Whether a fence or an atomic operation concerns its own work-item alone, as `compiler_fence` does.
    pub(crate) fn is_single_threaded(self) -> bool {
        assert!(self.ordering().is_some());
        // SAFETY: an atomic instruction.
        unsafe { LLVMIsAtomicSingleThread(self.raw) != 0 }
    }

    /// The work-items that a fence or an atomic operation concerns on AMD. The whole system counts as the device.
    pub(crate) fn extent(self) -> Extent {
        if self.has_scope("singlethread") || self.has_scope("wavefront") {
            Extent::Wave
        } else if self.has_scope("workgroup") {
            Extent::Workgroup
        } else {
            Extent::Device
        }
    }
}

impl<'ctx> Builder<'ctx> {
    /// A fence with the scope of another atomic instruction.
    pub(crate) fn fence(&self, ordering: Ordering, like: Value<'ctx>) -> Value<'ctx> {
        // SAFETY: a positioned builder, and a scope of its context.
        unsafe {
            Value::made(LLVMBuildFenceSyncScope(
                self.raw,
                ordering as u32,
                like.sync_scope(),
                c"".as_ptr(),
            ))
        }
    }
}
