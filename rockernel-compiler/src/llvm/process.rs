//! What a process that runs LLVM needs of the C library.

use std::io;
use std::os::fd::{AsRawFd, BorrowedFd};

/// Runs before `main` in every program that holds the compiler, so that [`Child`](crate::Child) can start that
/// program again as a compiler without running any of its own code.
#[cfg(target_os = "linux")]
#[used]
// SAFETY: the section holds functions of this type, and the C library has set up all that `std` needs by then.
#[unsafe(link_section = ".init_array")]
static BEFORE_MAIN: extern "C" fn() = crate::child::serve_if_asked;

/// Ends the process. `std::process::exit` would run LLVM's destructors, even in the middle of its work.
pub(crate) fn exit_at_once(status: i32) -> ! {
    // SAFETY: it has no precondition.
    unsafe { libc::_exit(status) }
}

/// Returns once the other end of a socket is closed, whatever is left to read.
pub(crate) fn wait_for_hangup(socket: BorrowedFd<'_>) {
    // A hangup is reported without being asked for.
    let mut watched = libc::pollfd {
        fd: socket.as_raw_fd(),
        events: 0,
        revents: 0,
    };
    // SAFETY: one live entry, with an open descriptor.
    while unsafe { libc::poll(&raw mut watched, 1, -1) } < 0
        && io::Error::last_os_error().kind() == io::ErrorKind::Interrupted
    {}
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
