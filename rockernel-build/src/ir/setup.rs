//! LLVM's settings for the whole process.

use std::ffi::CStr;
use std::sync::{Once, PoisonError, RwLock};

use inkwell::targets::{InitializationConfig, Target};

use super::diagnostics;
use crate::workarounds;

pub(super) fn once() {
    static INITIALISE: Once = Once::new();
    INITIALISE.call_once(initialise);
}

fn initialise() {
    // LLVM makes and frees many small things, and glibc would grow and trim its heap a few pages at a time.
    #[cfg(target_env = "gnu")]
    // SAFETY: sets two of the allocator's thresholds.
    unsafe {
        libc::mallopt(libc::M_TOP_PAD, 16 << 20);
        libc::mallopt(libc::M_MMAP_THRESHOLD, 16 << 20);
    }
    Target::initialize_amd_gpu(&InitializationConfig::default());
    Target::initialize_nvptx(&InitializationConfig::default());
    // Otherwise LLVM takes up to 32 KB of LDS for stack slots, out of what a launch may ask for.
    let no_lds = c"-disable-promote-alloca-to-lds";
    // Otherwise an instruction that LLVM makes of two has no line.
    let keep_lines = c"-pick-merged-source-locations";
    // Otherwise reading a module verifies it, and ends the process before a pass can name the kernel.
    let no_check = c"-disable-auto-upgrade-debug-info";
    // Otherwise what only a panic needs is computed before the loop that may panic.
    let stay_cold = c"-disable-hoisting-to-hotter-blocks=all";
    // Packing floats in pairs must see through the cast and the `freeze` of each racy load.
    let look_ahead = c"-slp-max-look-ahead-depth=3";
    let ours = [no_lds, keep_lines, no_check, stay_cold, look_ahead];
    let options = ours.into_iter().chain(workarounds::llvm_options());
    // SAFETY: `Once` keeps other threads out of LLVM meanwhile.
    unsafe { set_options(options) };
    diagnostics::catch_fatal_errors();
}

/// # Safety
///
/// No other thread may be using LLVM.
unsafe fn set_options(options: impl IntoIterator<Item = &'static CStr>) {
    let words = [c"rockernel"].into_iter().chain(options);
    let words = Vec::from_iter(words.map(CStr::as_ptr));
    // SAFETY: C strings that are never freed, with their number. The caller keeps other threads out.
    unsafe {
        llvm_sys::support::LLVMParseCommandLineOptions(
            words.len() as i32,
            words.as_ptr(),
            c"".as_ptr(),
        )
    };
}

/// LLVM's options are the process's. Threads that compile side by side each hold this for reading.
static OPTIONS: RwLock<()> = RwLock::new(());

/// Runs `work` while no thread has changed an option.
pub(crate) fn with_usual_options<T>(work: impl FnOnce() -> T) -> T {
    let _shared = OPTIONS.read().unwrap_or_else(PoisonError::into_inner);
    work()
}

/// Runs `work` alone, after one option and before another that undoes it. Every other thread that uses LLVM meanwhile
/// must do so in [`with_usual_options`].
pub(crate) fn with_option<T>([set, undo]: [&'static CStr; 2], work: impl FnOnce() -> T) -> T {
    once();
    let _alone = OPTIONS.write().unwrap_or_else(PoisonError::into_inner);
    // SAFETY: the lock keeps the other threads out of LLVM.
    unsafe { set_options([set]) };
    let result = work();
    // SAFETY: as above.
    unsafe { set_options([undo]) };
    result
}
