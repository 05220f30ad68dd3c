//! LLVM's settings for the whole process.

use std::ffi::CStr;
use std::sync::Once;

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
    let ours = [
        c"rockernel",
        no_lds,
        keep_lines,
        no_check,
        stay_cold,
        look_ahead,
    ];
    let options = ours.into_iter().chain(workarounds::llvm_options());
    let options = Vec::from_iter(options.map(CStr::as_ptr));
    // SAFETY: C strings that are never freed, and `Once` keeps other threads out of LLVM meanwhile.
    unsafe {
        llvm_sys::support::LLVMParseCommandLineOptions(
            options.len() as i32,
            options.as_ptr(),
            c"".as_ptr(),
        );
    }
    diagnostics::catch_fatal_errors();
}
