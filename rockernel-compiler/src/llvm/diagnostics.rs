//! Turns LLVM's errors into ours.

use std::cell::RefCell;
use std::ffi::{CStr, c_char, c_void};
use std::sync::OnceLock;

use super::sys::*;
use super::{Context, exit_at_once, library};
use crate::error::{Error, Result};

/// The severity `LLVMDSError`.
const ERROR: u32 = 0;

thread_local! {
    /// The first error that LLVM has reported on this thread and then gone on from.
    static REPORTED: RefCell<Option<String>> = const { RefCell::new(None) };
}

/// Collects what LLVM reports in a context and then goes on from.
pub(super) fn listen(context: Context<'_>) {
    REPORTED.take();
    // SAFETY: a live context, and the handler uses no data pointer.
    unsafe { LLVMContextSetDiagnosticHandler(context.raw, report, std::ptr::null_mut()) };
}

extern "C" fn report(diagnostic: LLVMDiagnosticInfoRef, _: *mut c_void) {
    // SAFETY: LLVM passes a live diagnostic, and its description is a message for us to free.
    let description = unsafe {
        if LLVMGetDiagInfoSeverity(diagnostic) != ERROR {
            return;
        }
        take_message(LLVMGetDiagInfoDescription(diagnostic))
    };
    REPORTED.with_borrow_mut(|first| _ = first.get_or_insert(description));
}

/// The first error since the last call.
pub(super) fn reported() -> Result<()> {
    match REPORTED.take() {
        Some(reason) => Err(Error::GaveUp { reason }),
        None => Ok(()),
    }
}

static LAST_WORDS: OnceLock<fn(&str)> = OnceLock::new();

/// Has `last_words` called with the reason for an error from which LLVM cannot go on. The process then ends.
pub(crate) fn on_fatal_error(last_words: fn(&str)) {
    library::version();
    LAST_WORDS.get_or_init(|| {
        // SAFETY: LLVM is loaded, the handler never returns, and it is installed only once.
        unsafe { LLVMInstallFatalErrorHandler(fatal) };
        last_words
    });
}

extern "C" fn fatal(reason: *const c_char) {
    if let Some(last_words) = LAST_WORDS.get() {
        // SAFETY: LLVM passes a C string.
        last_words(&unsafe { CStr::from_ptr(reason) }.to_string_lossy());
    }
    exit_at_once(1);
}

/// Copies and frees a string that LLVM has allocated for us.
///
/// # Safety
///
/// `message` must be null, or such a C string.
pub(super) unsafe fn take_message(message: *mut c_char) -> String {
    if message.is_null() {
        return String::new();
    }
    // SAFETY: the caller's word.
    unsafe {
        let text = CStr::from_ptr(message).to_string_lossy().into_owned();
        LLVMDisposeMessage(message);
        text
    }
}

/// Copies a string that LLVM owns.
///
/// # Safety
///
/// `start` must be null, or point at `len` bytes.
pub(super) unsafe fn copy_text(start: *const c_char, len: usize) -> String {
    if start.is_null() {
        return String::new();
    }
    // SAFETY: the caller's word.
    let bytes = unsafe { std::slice::from_raw_parts(start.cast(), len) };
    // Unlike the lossy conversion, this check is fast for ASCII.
    match str::from_utf8(bytes) {
        Ok(text) => text.to_owned(),
        Err(_) => String::from_utf8_lossy(bytes).into_owned(),
    }
}
