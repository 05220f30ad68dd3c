//! What a process that runs LLVM needs of the C library.

/// Runs before `main` in every program that holds the compiler, so that [`Child`](crate::Child) can start that
/// program again as a compiler without running any of its own code.
#[cfg(target_os = "linux")]
#[used]
#[unsafe(link_section = ".init_array")]
static BEFORE_MAIN: extern "C" fn() = crate::child::serve_if_asked;

/// Ends the process. `std::process::exit` would run LLVM's destructors, even in the middle of its work.
pub(crate) fn exit_at_once(status: i32) -> ! {
    // SAFETY: it has no precondition.
    unsafe { libc::_exit(status) }
}

/// LLVM makes and frees many small things, and glibc would grow and trim its heap a few pages at a time.
pub(super) fn tune_allocator() {
    #[cfg(target_env = "gnu")]
    // SAFETY: sets two of the allocator's thresholds.
    unsafe {
        libc::mallopt(libc::M_TOP_PAD, 16 << 20);
        libc::mallopt(libc::M_MMAP_THRESHOLD, 16 << 20);
    }
}

/// Where `needle` first comes in `bytes`. Unlike a crate's search, libc's is optimised even in a build script.
pub(crate) fn find_bytes(bytes: &[u8], needle: &[u8]) -> Option<usize> {
    let start = bytes.as_ptr();
    // SAFETY: two slices with their lengths.
    let found = unsafe {
        libc::memmem(
            start.cast(),
            bytes.len(),
            needle.as_ptr().cast(),
            needle.len(),
        )
    };
    (!found.is_null()).then(|| found.addr() - start.addr())
}
