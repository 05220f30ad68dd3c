//! What happens as the process ends, so that no line and no failure is lost.

use std::ffi::c_int;
use std::fs::File;
use std::io::Write;
use std::mem::ManuallyDrop;
use std::os::fd::FromRawFd;
use std::sync::atomic::Ordering::Relaxed;
use std::sync::atomic::{AtomicBool, AtomicU32};
use std::sync::mpsc;
use std::time::Duration;

use super::spool::{self, StandardStream};
use super::teardown;
use crate::Error;
use crate::runtime::{Deadline, Failure, Gpu, PerGpu, failure, open, thread};

/// How long the process waits for work that has not ended.
const PATIENCE: Duration = Duration::from_secs(10);
/// How much longer it waits for a driver's call to return, or for a reader to take the last lines.
const GRACE: Duration = Duration::from_secs(2);

/// The process that has opened a device, until its exit is dealt with. A forked child has none of its threads.
static OWNER: AtomicU32 = AtomicU32::new(0);
/// Whether a wait has returned an error of the driver, which then repeats it to every call.
static HAS_RETURNED_FAULT: AtomicBool = AtomicBool::new(false);

/// Has the process wait for this device when it ends.
///
/// Handlers run in the reverse order of their registration, so this one comes before that of the device's driver.
pub(crate) fn watch(gpu: &'static Gpu) {
    static WATCHED: PerGpu<()> = PerGpu::new();
    if WATCHED.get(gpu).is_none() {
        WATCHED.insert(gpu, ());
        OWNER.store(std::process::id(), Relaxed);
        teardown::register(at_exit);
    }
}

pub(super) fn note_returned_fault() {
    HAS_RETURNED_FAULT.store(true, Relaxed);
}

fn at_exit(status: Option<c_int>) {
    if OWNER.swap(0, Relaxed) != std::process::id() {
        return;
    }
    // A callback that ends the process holds up the very work that this would wait for.
    let patience = if thread::is_waited_for() {
        Duration::ZERO
    } else {
        PATIENCE
    };
    // The drivers' state for this thread has been destroyed, and a call of theirs may block. So another asks them.
    let deadline = Deadline::after(patience);
    let (done, is_done) = mpsc::channel();
    let waiter = std::thread::Builder::new().name("rockernel-exit".into());
    _ = waiter.spawn(move || {
        for gpu in open::all() {
            wait_for(gpu, deadline);
        }
        spool::await_all();
        _ = done.send(());
    });
    _ = is_done.recv_timeout(patience + GRACE);

    for (stream, text) in spool::take_unwritten() {
        write_unlocked(stream, &text);
    }
    write_unlocked(StandardStream::Error, &failure::take_all());

    if !teardown::bring_drivers_to_rest(deadline.left() + GRACE)
        && let Some(status) = status
    {
        teardown::end_now(status);
    }
}

/// Waits for a device's work, and so finds its failures. Each is abandoned at once, or in the end.
fn wait_for(gpu: &Gpu, deadline: Deadline) {
    let queues = gpu.busy_queues();
    let tickets: Vec<_> = queues.iter().map(|queue| queue.submitted()).collect();
    let mut first_error = None;
    for (queue, ticket) in queues.iter().zip(tickets) {
        if queue.has_retired(ticket) {
            queue.review(ticket);
        } else if let Err(error) = queue.synchronize(ticket, Some(deadline)) {
            first_error.get_or_insert(error);
            for failure in queue.failures_so_far() {
                Failure::on_host(failure);
            }
        }
    }
    match first_error {
        Some(Error::Timeout { .. }) => {
            let what =
                format_args!("the program has ended while work was still running on {gpu:?}");
            Failure::on_host(Error::unsupported(what, "wait for it with `synchronize`"));
        }
        Some(error) if !HAS_RETURNED_FAULT.load(Relaxed) => _ = Failure::on_host(error),
        _ => {}
    }
}

/// Writes to a stream whose lock some thread may hold for good.
fn write_unlocked(stream: StandardStream, text: &str) {
    let descriptor = match stream {
        StandardStream::Output => libc::STDOUT_FILENO,
        StandardStream::Error => libc::STDERR_FILENO,
    };
    // SAFETY: the standard library keeps both open for the whole process, and this does not close them.
    let mut file = ManuallyDrop::new(unsafe { File::from_raw_fd(descriptor) });
    // There is nobody left to tell of an error.
    _ = file.write_all(text.as_bytes());
}
