//! Gets the process safely past the drivers' own exit handlers.
//!
//! Those free what a driver has, whoever is using it. With a thread in HIP or work on its GPU they can crash, and
//! with a callback that blocks they hang. So the drivers are brought to rest first, and if they do not come to
//! rest, the process ends without the exit handlers that are left.

use std::ffi::c_int;
use std::sync::mpsc;
use std::time::Duration;

use crate::backend::gate;
use crate::runtime::{open, thread};

/// An exit handler. It gets the exit status, where the C library tells that.
pub(super) type Handler = fn(Option<c_int>);

/// Returns whether the drivers have come to rest within `limit`. No thread can call them afterwards.
pub(super) fn bring_drivers_to_rest(limit: Duration) -> bool {
    if !gate::has_driver() {
        return true;
    }
    gate::shut();
    // A driver cannot come to rest while it waits for this thread.
    if thread::is_waited_for() {
        return false;
    }
    let (sender, is_at_rest) = mpsc::channel();
    let waiter = std::thread::Builder::new().name("rockernel-exit".into());
    _ = waiter.spawn(move || {
        gate::take_over();
        let outcome = open::all().iter().try_for_each(|gpu| gpu.backend.settle());
        _ = sender.send(outcome.is_ok());
    });
    is_at_rest.recv_timeout(limit) == Ok(true)
}

#[cfg(all(target_os = "linux", target_env = "gnu"))]
mod library {
    use std::ffi::{c_int, c_void};
    use std::mem::MaybeUninit;

    use super::Handler;

    unsafe extern "C" {
        fn on_exit(handler: unsafe extern "C" fn(c_int, *mut c_void), data: *mut c_void) -> c_int;
        fn fcloseall() -> c_int;
    }

    unsafe extern "C" fn run(status: c_int, handler: *mut c_void) {
        // SAFETY: `register` has made the pointer from such a function.
        let handler = unsafe { std::mem::transmute::<*mut c_void, Handler>(handler) };
        handler(Some(status));
    }

    /// Has `exit` call `handler`, before the handlers that are registered already.
    pub fn register(handler: Handler) {
        let mut object = MaybeUninit::<libc::Dl_info>::uninit();
        let flags = libc::RTLD_LAZY | libc::RTLD_NOLOAD | libc::RTLD_NODELETE;
        // SAFETY: `dladdr` fills the structure if it succeeds, and `dlopen` loads nothing. If this code is in a
        // shared library, that keeps it from being unloaded, so both functions last as long as the process.
        unsafe {
            if libc::dladdr(run as *const c_void, object.as_mut_ptr()) != 0 {
                libc::dlopen(object.assume_init().dli_fname, flags);
            }
            on_exit(run, handler as *mut c_void);
        }
    }

    /// Ends the process without the exit handlers that are left.
    pub fn end_now(status: c_int) {
        // SAFETY: the first writes out what C's streams hold, as `exit` would, and nothing runs after the second.
        unsafe {
            fcloseall();
            libc::_exit(status);
        }
    }
}

/// Neither vendor has a driver for another C library.
#[cfg(not(all(target_os = "linux", target_env = "gnu")))]
mod library {
    use std::sync::OnceLock;

    use super::Handler;

    static HANDLER: OnceLock<Handler> = OnceLock::new();

    extern "C" fn run() {
        HANDLER.wait()(None);
    }

    pub fn register(handler: Handler) {
        HANDLER.get_or_init(|| handler);
        // SAFETY: it is a function of this program that takes no arguments.
        unsafe { libc::atexit(run) };
    }

    pub fn end_now(status: std::ffi::c_int) {
        // SAFETY: it takes no pointer.
        unsafe { libc::_exit(status) }
    }
}

pub(super) use library::{end_now, register};
