//! Streams, events and graphs.

mod event;
mod future;
mod graph;
mod raw;

use std::fmt;
use std::panic::{AssertUnwindSafe, catch_unwind};
use std::sync::Arc;
use std::sync::atomic::Ordering::Release;
use std::time::{Duration, Instant};

pub use event::Event;
pub use future::Completion;
pub use graph::Graph;
pub use raw::External;

use crate::faults::panic_message;
use crate::gpu::{Gpu, in_callback};
use crate::order::{Access, Mode, Queue};
use crate::{Device, Error, Priority, Result};

/// A sequence of work on a device. Work on different streams can overlap.
///
/// Work that shares memory needs no events: whichever streams it is on, it runs in the order in
/// which the program submitted it. Dropping a stream does not stop its work.
///
/// ```
/// let gpu = rockernel::Device::auto()?;
/// let (first, second) = (gpu.stream()?, gpu.stream()?);
/// let (mut a, mut b) = (gpu.zeros::<u32>(4)?, gpu.zeros::<u32>(4)?);
/// first.fill(&mut a, 7)?;
/// second.copy(&mut b, &a)?; // runs after the fill
/// assert_eq!(b.to_vec()?, [7; 4]);
/// # Ok::<(), rockernel::Error>(())
/// ```
#[derive(Clone)]
#[doc(alias = "hipStream_t")]
pub struct Stream {
    device: Device,
    handle: Arc<Handle>,
}

/// Keeps a queue open for new commands.
pub(crate) struct Handle {
    pub queue: Arc<Queue>,
}

impl Handle {
    pub fn new(gpu: &'static Gpu, client: u64, mode: Mode) -> Result<Arc<Self>> {
        gpu.collect()?;
        let queue = Queue::new(gpu, client, mode)?;
        Ok(Arc::new(Self { queue }))
    }
}

impl Drop for Handle {
    fn drop(&mut self) {
        if let Mode::Foreign(_) = self.queue.mode {
            // Its owner may destroy it next, so nothing may be left to ask it about.
            _ = self.queue.drain(self.queue.submitted());
        }
        self.queue.closed.store(true, Release);
    }
}

impl Device {
    /// Makes a stream.
    ///
    /// # Errors
    ///
    /// If the driver fails.
    #[doc(alias = "hipStreamCreate")]
    pub fn stream(&self) -> Result<Stream> {
        self.stream_with_priority(Priority::Normal)
    }

    /// Makes a stream with a priority.
    ///
    /// # Errors
    ///
    /// If the driver fails.
    pub fn stream_with_priority(&self, priority: Priority) -> Result<Stream> {
        Stream::new(self, Mode::Own(priority))
    }
}

impl Stream {
    fn new(device: &Device, mode: Mode) -> Result<Self> {
        Ok(Self::of(
            device.clone(),
            Handle::new(device.gpu(), device.client(), mode)?,
        ))
    }

    pub(crate) fn of(device: Device, handle: Arc<Handle>) -> Self {
        Self { device, handle }
    }

    #[inline]
    pub(crate) fn queue(&self) -> &Arc<Queue> {
        &self.handle.queue
    }

    /// The device that it runs on.
    pub fn device(&self) -> &Device {
        &self.device
    }

    /// The priority that it was made with.
    pub fn priority(&self) -> Priority {
        match self.queue().mode {
            Mode::Own(priority) => priority,
            _ => Priority::Normal,
        }
    }

    /// Waits for its work. `stream.clone().await` and `(&stream).await` do so without blocking.
    ///
    /// # Errors
    ///
    /// A panic or fault, which no wait has returned yet, in that work or in work that it followed.
    #[doc(alias = "hipStreamSynchronize")]
    pub fn synchronize(&self) -> Result<()> {
        self.wait(None)
    }

    /// As [`Stream::synchronize`], for at most `limit`.
    ///
    /// # Errors
    ///
    /// Also [`Error::Timeout`], after which the work goes on.
    pub fn synchronize_timeout(&self, limit: Duration) -> Result<()> {
        self.wait(Some((Instant::now(), limit)))
    }

    fn wait(&self, limit: Option<(Instant, Duration)>) -> Result<()> {
        let (queue, ticket) = (self.queue(), self.queue().submitted());
        queue.require_live("a wait")?;
        queue.synchronize(ticket, limit)?;
        queue.report(ticket)
    }

    /// Whether all of its work has ended. Failures are left for the next wait.
    ///
    /// # Errors
    ///
    /// If the driver fails.
    #[doc(alias = "hipStreamQuery")]
    pub fn is_idle(&self) -> Result<bool> {
        self.queue().require_live("a query")?;
        self.queue().is_idle()
    }

    /// Runs `callback` on another thread, after the stream's earlier work and before its later work.
    ///
    /// The callback may drop buffers and streams. Any other use of a device gives it
    /// [`Error::WouldDeadlock`]. If it panics, the next wait returns [`Error::Callback`].
    ///
    /// ```
    /// let gpu = rockernel::Device::auto()?;
    /// let (stream, (sender, receiver)) = (gpu.stream()?, std::sync::mpsc::channel());
    /// stream.callback(move || sender.send("reached").unwrap())?;
    /// assert_eq!(receiver.recv(), Ok("reached"));
    /// # Ok::<(), rockernel::Error>(())
    /// ```
    ///
    /// # Errors
    ///
    /// If the stream is capturing a graph, or the driver fails.
    #[doc(alias = "hipLaunchHostFunc", alias = "hipStreamAddCallback")]
    pub fn callback(&self, callback: impl FnOnce() + Send + 'static) -> Result<()> {
        let queue = self.queue();
        queue.require_live("a callback")?;
        let faults = queue.ledger.faults.clone();
        let guarded = move || {
            if let Err(panic) = catch_unwind(AssertUnwindSafe(callback)) {
                let message = panic_message(&*panic).into();
                faults.push(Error::Callback { message });
            }
        };
        let _turn = queue.begin(std::iter::empty::<Access<'_>>())?;
        // SAFETY: the stream lives as long as its queue.
        unsafe {
            queue
                .gpu
                .backend
                .call(queue.raw, Box::new(|| in_callback(guarded)))
        }
    }
}

/// Streams are equal if they are the same sequence of work.
impl PartialEq for Stream {
    fn eq(&self, other: &Self) -> bool {
        Arc::ptr_eq(&self.handle, &other.handle)
    }
}

impl Eq for Stream {}

impl fmt::Debug for Stream {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "Stream({} on {})", self.queue().id, self.device.name())
    }
}
