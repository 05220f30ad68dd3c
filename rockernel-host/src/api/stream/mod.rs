//! Streams, events and graphs.

mod event;
mod future;
mod graph;
mod handle;
mod raw;

use std::fmt;
use std::panic::{AssertUnwindSafe, catch_unwind};
use std::sync::Arc;
use std::time::Duration;

pub use event::Event;
pub use future::Completion;
pub use graph::Graph;
pub(crate) use handle::Handle;
pub use raw::External;

use crate::panic::message_of;
use crate::runtime::{Deadline, Queue, QueueKind, thread};
use crate::services::{self, spool};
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
        Stream::new(self, QueueKind::Own(priority))
    }
}

impl Stream {
    fn new(device: &Device, kind: QueueKind) -> Result<Self> {
        Ok(Self::of(
            device.clone(),
            Handle::new(device.gpu(), device.client(), kind)?,
        ))
    }

    pub(crate) fn of(device: Device, handle: Arc<Handle>) -> Self {
        Self { device, handle }
    }

    #[inline]
    pub(crate) fn queue(&self) -> &Arc<Queue> {
        &self.handle.queue
    }

    #[inline]
    pub(crate) fn handle(&self) -> &Handle {
        &self.handle
    }

    /// Ends a wait for some of its work that has had this outcome so far.
    pub(crate) fn finish_wait(&self, outcome: Result<()>) -> Result<()> {
        services::finish_wait(&[&self.handle.client, self.device.client()], outcome)
    }

    /// The device that it runs on.
    pub fn device(&self) -> &Device {
        &self.device
    }

    /// The priority that it was made with.
    pub fn priority(&self) -> Priority {
        match self.queue().kind {
            QueueKind::Own(priority) => priority,
            _ => Priority::Normal,
        }
    }

    /// Waits for its work. `stream.clone().await` and `(&stream).await` do so without blocking.
    ///
    /// # Errors
    ///
    /// One failure which no call has returned yet, of that work or of work that it followed: the calling
    /// thread's own first, and else the oldest. If this thread made the launch, the data that it has spoilt can
    /// be read from then on. Awaiting leaves that data marked.
    ///
    /// Else [`Error::Output`], if what kernels have printed could not be written.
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
        self.wait(Some(Deadline::after(limit)))
    }

    fn wait(&self, deadline: Option<Deadline>) -> Result<()> {
        let queue = self.queue();
        queue.require_live("a wait")?;
        let ticket = queue.submitted();
        let outcome = queue.synchronize(ticket, deadline).and_then(|()| {
            let failure = queue.inbox.take(ticket);
            failure.map_or(Ok(()), |failure| Err(failure.handled()))
        });
        self.finish_wait(outcome)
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
    /// [`Error::WouldDeadlock`]. If it panics, `synchronize` returns [`Error::Callback`]. It runs even if the
    /// earlier work has failed.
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
        let guard = queue.begin(&[])?;
        let ticket = guard.ticket;
        let own = queue.clone();
        let run = move || {
            // What the callback prints comes after what kernels have printed before it.
            own.review_before(ticket);
            spool::await_all();
            if let Err(panic) = catch_unwind(AssertUnwindSafe(callback)) {
                let message = message_of(&*panic).into();
                own.add_fault(ticket, Error::Callback { message });
            }
        };
        // SAFETY: the stream lives as long as its queue.
        unsafe {
            queue
                .gpu
                .backend
                .call(queue.raw, Box::new(|| thread::in_callback(run)))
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
