//! Finds out when HIP has finished with work that has ended.
//!
//! A wait or a query in HIP returns once the GPU is done. HIP tidies up later, in handlers that one
//! thread of ROCR, the HSA runtime beneath it, runs in no fixed order. HIP 6.3 and later do not wait
//! for those before they free a stream or, at exit, a device, so a handler that is late uses freed
//! memory. No call of HIP waits for them either, so this adds handlers of its own behind them.
//!
//! ROCR's thread makes passes over its handlers, runs each whose signal is ready, and takes in new
//! ones between two passes. So the pass that runs a handler also runs all that were added, and
//! ready, before it. A second handler, which the first adds, runs only once that pass is over.

use std::ffi::{c_int, c_void};
use std::ptr::null;
use std::sync::{Arc, OnceLock};

use crate::backend::driver::api::{SUCCESS, Status, Symbols};

/// `HSA_SIGNAL_CONDITION_EQ`.
const EQUALS: c_int = 0;

/// `hsa_signal_t`.
#[derive(Clone, Copy)]
#[repr(C)]
struct Signal(u64);

/// `hsa_amd_signal_handler`, which answers whether it should run again.
type Handler = unsafe extern "C" fn(i64, *mut c_void) -> bool;
type CreateSignal = unsafe extern "C" fn(i64, u32, *const c_void, *mut Signal) -> Status;
type AddHandler = unsafe extern "C" fn(Signal, c_int, i64, Handler, *mut c_void) -> Status;

/// The thread on which ROCR runs handlers.
#[derive(Clone, Copy)]
pub(super) struct HandlerThread {
    add_handler: AddHandler,
    /// A signal that stays zero, so that a handler that waits for zero is always ready.
    zero: Signal,
}

/// A point behind all the handlers that were ready when it was made.
pub(super) struct Checkpoint {
    thread: HandlerThread,
    passed: OnceLock<()>,
}

impl HandlerThread {
    /// Finds the ROCR that HIP was linked to, which HIP must have initialised. A HIP that runs on
    /// something else has none.
    pub fn find(hip: Symbols) -> Option<Self> {
        let mut zero = Signal(0);
        // SAFETY: `hsa.h` and `hsa_ext_amd.h` declare the functions so. The call writes one signal.
        unsafe {
            let create = hip.get::<CreateSignal>("hsa_signal_create").ok()?;
            let add = hip.get("hsa_amd_signal_async_handler").ok()?;
            let status = (create.function)(0, 0, null(), &raw mut zero);
            (status == SUCCESS).then_some(Self {
                add_handler: add.function,
                zero,
            })
        }
    }

    pub fn checkpoint(self) -> Arc<Checkpoint> {
        let checkpoint = Arc::new(Checkpoint {
            thread: self,
            passed: OnceLock::new(),
        });
        checkpoint.add(in_first_pass);
        checkpoint
    }
}

impl Checkpoint {
    pub fn is_passed(&self) -> bool {
        self.passed.get().is_some()
    }

    /// Streams' callbacks run on the same thread, so this lasts as long as any of them blocks.
    pub fn wait(&self) {
        self.passed.wait();
    }

    /// Gives `handler` a reference to this.
    fn add(self: &Arc<Self>, handler: Handler) {
        let HandlerThread { add_handler, zero } = self.thread;
        let reference = Arc::into_raw(self.clone()).cast_mut();
        // SAFETY: the signal is never destroyed, and both handlers expect such a reference.
        let status = unsafe { add_handler(zero, EQUALS, 0, handler, reference.cast()) };
        if status != SUCCESS {
            // ROCR has shut down or has no thread, so there is nothing to wait for.
            _ = self.passed.set(());
            // SAFETY: the handler will not run, so the reference is still ours.
            drop(unsafe { Arc::from_raw(reference) });
        }
    }
}

unsafe extern "C" fn in_first_pass(_: i64, checkpoint: *mut c_void) -> bool {
    // SAFETY: `Checkpoint::add` made this reference for this one call.
    let checkpoint = unsafe { Arc::<Checkpoint>::from_raw(checkpoint.cast()) };
    checkpoint.add(in_later_pass);
    false
}

unsafe extern "C" fn in_later_pass(_: i64, checkpoint: *mut c_void) -> bool {
    // SAFETY: `Checkpoint::add` made this reference for this one call.
    let checkpoint = unsafe { Arc::<Checkpoint>::from_raw(checkpoint.cast()) };
    _ = checkpoint.passed.set(());
    false
}
