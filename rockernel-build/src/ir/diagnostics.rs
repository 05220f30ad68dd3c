//! Turns LLVM's errors and crashes into ours.

use std::cell::RefCell;
use std::ffi::{CStr, c_char, c_int, c_void};

use inkwell::context::Context;
use llvm_sys::LLVMDiagnosticSeverity;
use llvm_sys::core::*;
use llvm_sys::prelude::LLVMDiagnosticInfoRef;

use crate::error::{Error, Result};

/// How the reason for a crash starts.
pub(crate) const CRASHED: &str = "the back end crashed";

/// Turns LLVM's reason for giving up into an error.
type Explain = Box<dyn Fn(&str) -> Error>;

thread_local! {
    /// The errors that LLVM has reported on this thread and then gone on from.
    static REPORTED: RefCell<Vec<String>> = const { RefCell::new(Vec::new()) };
    static EXPLAIN: RefCell<Option<Explain>> = const { RefCell::new(None) };
}

/// Sets how this thread explains an error of LLVM's, which for some errors has to end the process.
pub(crate) fn on_fatal_error(explain: impl Fn(&str) -> Error + 'static) {
    EXPLAIN.set(Some(Box::new(explain)));
}

fn explain(reason: &str) -> Error {
    EXPLAIN.with_borrow(|explain| match explain {
        Some(explain) => explain(reason),
        None => Error::llvm("optimising the kernels")(reason),
    })
}

extern "C" fn fatal(reason: *const c_char) {
    // SAFETY: LLVM passes a C string.
    explain(&unsafe { CStr::from_ptr(reason) }.to_string_lossy()).exit();
}

/// A release build of LLVM has no assertions, and crashes on some input that it cannot compile.
extern "C" fn crashed(signal: c_int) {
    // SAFETY: sets a timer. It ends the process if the crash left a lock taken that explaining needs.
    unsafe { libc::alarm(5) };
    explain(&format!("{CRASHED} with signal {signal}")).exit();
}

extern "C" fn report(diagnostic: LLVMDiagnosticInfoRef, _: *mut c_void) {
    // SAFETY: LLVM passes a live diagnostic, and its description is a C string for us to free.
    unsafe {
        if LLVMGetDiagInfoSeverity(diagnostic) != LLVMDiagnosticSeverity::LLVMDSError {
            return;
        }
        let description = LLVMGetDiagInfoDescription(diagnostic);
        REPORTED.with_borrow_mut(|all| {
            all.push(CStr::from_ptr(description).to_string_lossy().into_owned())
        });
        LLVMDisposeMessage(description);
    }
}

/// Catches what ends the process. No other thread may be in LLVM meanwhile.
pub(super) fn catch_fatal_errors() {
    // SAFETY: the handler never returns.
    unsafe { llvm_sys::error_handling::LLVMInstallFatalErrorHandler(Some(fatal)) };
    for signal in [libc::SIGSEGV, libc::SIGILL, libc::SIGTRAP, libc::SIGABRT] {
        // SAFETY: zeros are an action with no flags and an empty mask, and the handler never returns.
        unsafe {
            let mut action: libc::sigaction = std::mem::zeroed();
            action.sa_sigaction = crashed as extern "C" fn(c_int) as usize;
            action.sa_flags = libc::SA_RESETHAND;
            libc::sigaction(signal, &raw const action, std::ptr::null_mut());
        }
    }
}

/// Collects what LLVM reports and then goes on from.
pub(super) fn listen(context: &Context) {
    // SAFETY: a live context, and the handler uses no data pointer.
    unsafe { LLVMContextSetDiagnosticHandler(context.raw(), Some(report), std::ptr::null_mut()) };
}

/// The first error since the last call.
pub(super) fn reported() -> Result<()> {
    REPORTED
        .take()
        .first()
        .map_or(Ok(()), |reason| Err(explain(reason)))
}
