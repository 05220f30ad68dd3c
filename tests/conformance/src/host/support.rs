//! Ways to hold a stream up, and other things that these tests share.

use std::pin::pin;
use std::sync::atomic::AtomicBool;
use std::sync::atomic::Ordering::SeqCst;
use std::sync::{Arc, mpsc};
use std::task::{Context, Poll, Wake};
use std::thread::{self, Thread};
use std::time::Duration;

use host_kernels::steps::stepped;
use rockernel::{Buffer, DefaultStreamMode, Device, Error, MemoryKind, Stream};
use test_harness::{Outcome, not_run};

use crate::support::{gpu, on_emulator};

/// Long enough for work that is wrongly free to run to do so.
pub const MOMENT: Duration = Duration::from_millis(10);

/// The kinds of memory that a buffer can have.
pub const KINDS: [MemoryKind; 3] = [MemoryKind::Device, MemoryKind::Pinned, MemoryKind::Managed];

/// Asserts that a result is this variant of [`Error`], and that its message has these words.
macro_rules! assert_error {
    ($result:expr, $variant:ident $(, $words:expr)* $(,)?) => {
        match $result {
            Err(error @ rockernel::Error::$variant { .. }) => test_harness::assert_mentions(error, &[$($words),*]),
            Err(error) => panic!("expected `{}`, got: {error}", stringify!($variant)),
            Ok(_) => panic!("expected `{}`, got no error", stringify!($variant)),
        }
    };
}

pub(super) use assert_error;

/// A second device like the one under test.
pub fn peer() -> Outcome<Device> {
    let gpu = gpu();
    let (properties, other) = (gpu.properties(), gpu.properties().ordinal ^ 1);
    if on_emulator() {
        return Ok(Device::open(&format!("emu:{}:{other}", properties.arch))?);
    }
    let (driver, _) = gpu.name().split_once(':').ok_or("no colon")?;
    match Device::open(&format!("{driver}:{other}")) {
        Err(Error::NoDevice { .. }) => not_run("the machine has only one GPU"),
        peer => Ok(peer?),
    }
}

/// A buffer of `kind` that holds `values`.
pub fn buffer_in(kind: MemoryKind, values: &[u32]) -> rockernel::Result<Buffer<u32>> {
    let mut buffer = match kind {
        MemoryKind::Pinned => gpu().pinned(values.len())?,
        MemoryKind::Managed if gpu().properties().managed_memory => gpu().managed(values.len())?,
        _ => return gpu().upload(values),
    };
    buffer.host_mut()?.copy_from_slice(values);
    Ok(buffer)
}

pub fn ramp(len: usize) -> Vec<u32> {
    (1..=len as u32).collect()
}

/// What the kernel `step` makes of `values`, launched with each of `steps` in turn.
pub fn after_steps(values: &[u32], steps: &[u32]) -> Vec<u32> {
    let all = |&value| steps.iter().copied().fold(value, stepped);
    values.iter().map(all).collect()
}

/// Runs `test` with `mode` as the default stream's.
pub fn in_mode<R>(mode: DefaultStreamMode, test: impl FnOnce() -> R) -> R {
    struct Restore;
    impl Drop for Restore {
        fn drop(&mut self) {
            gpu().set_default_stream_mode(DefaultStreamMode::Shared);
        }
    }
    let _restore = Restore;
    gpu().set_default_stream_mode(mode);
    test()
}

/// Runs `work` on a new thread, and waits for it.
pub fn elsewhere<R: Send>(work: impl FnOnce() -> R + Send) -> R {
    thread::scope(|scope| scope.spawn(work).join())
        .unwrap_or_else(|panic| std::panic::resume_unwind(panic))
}

/// Holds a stream up for a moment, so that whatever fails to wait for it gets ahead.
pub fn delay(stream: &Stream) -> rockernel::Result<()> {
    stream.callback(|| thread::sleep(MOMENT))
}

/// Returns once a stream's work has ended, and leaves its failures for a wait.
pub fn await_idle(stream: &Stream) -> rockernel::Result<()> {
    while !stream.is_idle()? {
        thread::sleep(MOMENT / 100);
    }
    Ok(())
}

/// Holds a stream up until it is dropped.
///
/// A driver may wait for the whole device in any call, or run two streams on one queue. So a gate
/// also opens by itself after a while, which only on the emulator is a failure.
pub struct Gate {
    _opener: mpsc::Sender<()>,
    passed: Arc<AtomicBool>,
}

impl Gate {
    pub fn on(stream: &Stream) -> rockernel::Result<Self> {
        let patience = Duration::from_millis(if on_emulator() { 30_000 } else { 300 });
        let ((opener, opened), passed) = (mpsc::channel(), Arc::new(AtomicBool::new(false)));
        let gate = Self {
            _opener: opener,
            passed: passed.clone(),
        };
        stream.callback(move || {
            _ = opened.recv_timeout(patience);
            passed.store(true, SeqCst);
        })?;
        Ok(gate)
    }

    /// Asserts that nothing has waited for the gate, and that this was so when `fact` was found.
    #[track_caller]
    pub fn assert_while_shut(&self, fact: bool) {
        if self.passed.load(SeqCst) {
            assert!(!on_emulator(), "something waited for the gate");
            eprintln!(
                "note: the driver waited for a held stream before {}",
                std::panic::Location::caller()
            );
        } else {
            assert!(fact, "not so while the gate was shut");
        }
    }

    /// Asserts that the work on `stream` waits for the gate, and opens it.
    #[track_caller]
    pub fn assert_holds(self, stream: &Stream) {
        let waited = stream.synchronize_timeout(MOMENT);
        self.assert_while_shut(matches!(waited, Err(Error::Timeout { .. })));
    }

    /// Asserts that the host has got here without a wait, and opens the gate.
    #[track_caller]
    pub fn open(self) {
        self.assert_while_shut(true);
    }
}

/// The smallest executor: it polls again only when it is woken.
pub fn block_on<F: IntoFuture>(future: F) -> F::Output {
    struct Sleeper(Thread, AtomicBool);
    impl Wake for Sleeper {
        fn wake(self: Arc<Self>) {
            self.1.store(true, SeqCst);
            self.0.unpark();
        }
    }
    let sleeper = Arc::new(Sleeper(thread::current(), AtomicBool::new(false)));
    let (waker, mut future) = (sleeper.clone().into(), pin!(future.into_future()));
    loop {
        if let Poll::Ready(output) = future.as_mut().poll(&mut Context::from_waker(&waker)) {
            return output;
        }
        while !sleeper.1.swap(false, SeqCst) {
            thread::park();
        }
    }
}
