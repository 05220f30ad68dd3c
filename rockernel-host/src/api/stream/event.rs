//! Points in a stream.

use std::fmt;
use std::sync::Arc;
use std::sync::atomic::Ordering::Relaxed;
use std::time::Duration;

use super::Stream;
use crate::backend::RawEvent;
use crate::runtime::{Deadline, Failure, Held, Queue, Ticket, poll_until};
use crate::services::{self, Client};
use crate::{Error, Result};

/// A point in a stream, which can be waited for, awaited and timed.
///
/// ```
/// let gpu = rockernel::Device::auto()?;
/// let (stream, mut buffer) = (gpu.stream()?, gpu.zeros::<u32>(1 << 20)?);
/// let start = stream.record()?;
/// stream.fill(&mut buffer, 1)?;
/// let time = stream.record()?.elapsed_since(&start)?;
/// println!("the fill took {time:?}");
/// # Ok::<(), rockernel::Error>(())
/// ```
#[derive(Clone)]
#[doc(alias = "hipEvent_t")]
pub struct Event(Arc<Point>);

struct Point {
    queue: Arc<Queue>,
    /// The last command before it.
    ticket: Ticket,
    raw: RawEvent,
    client: Arc<Client>,
}

impl Drop for Point {
    fn drop(&mut self) {
        self.queue.events.fetch_sub(1, Relaxed);
        let gpu = self.queue.gpu;
        let event = Held::Event(self.raw);
        match gpu.enter() {
            // SAFETY: this was the last handle. Drivers keep a pending event for as long as needed.
            Ok(()) => drop(unsafe { event.destroy(gpu) }),
            Err(_) => gpu.release(event, Vec::new()),
        }
    }
}

impl Stream {
    /// Marks the end of the work submitted so far.
    ///
    /// # Errors
    ///
    /// If the stream is capturing a graph, or the driver fails.
    #[doc(alias = "hipEventRecord")]
    pub fn record(&self) -> Result<Event> {
        let queue = self.queue().clone();
        queue.require_live("an event")?;
        let ticket = queue.submitted();
        // SAFETY: the stream lives as long as its queue.
        let raw = unsafe { queue.gpu.backend.record_event(queue.raw, true) }?;
        queue.events.fetch_add(1, Relaxed);
        let client = self.handle().client.clone();
        Ok(Event(Arc::new(Point {
            queue,
            ticket,
            raw,
            client,
        })))
    }

    /// Holds the stream's later work until `event`, which may be on another device of the same kind.
    ///
    /// Only work that is linked by raw pointers or by timing needs this.
    ///
    /// # Errors
    ///
    /// If the devices are of different kinds, the stream is capturing a graph, or the driver fails.
    #[doc(alias = "hipStreamWaitEvent")]
    pub fn wait_for(&self, event: &Event) -> Result<()> {
        let queue = self.queue();
        let point = &*event.0;
        queue.require_live("a wait for an event")?;
        if !queue.gpu.shares_driver_with(point.queue.gpu) {
            return Err(queue.gpu.mixed_with(point.queue.gpu));
        }
        point.queue.gpu.enter()?;
        let mut guard = queue.begin(&[])?;
        // SAFETY: both handles are live, and of one driver.
        unsafe { queue.gpu.backend.follow_event(queue.raw, point.raw) }?;
        guard.note_wait_for(&point.queue, point.ticket);
        Ok(())
    }
}

impl Event {
    /// Whether the stream has reached it. Failures are left for the next wait.
    ///
    /// # Errors
    ///
    /// If the driver fails.
    #[doc(alias = "hipEventQuery")]
    pub fn is_done(&self) -> Result<bool> {
        let Point {
            queue, ticket, raw, ..
        } = &*self.0;
        queue.gpu.enter()?;
        // SAFETY: the event lives as long as `self`.
        let done = queue.checked(unsafe { queue.gpu.backend.event_is_done(*raw) })?;
        if done {
            queue.retire(*ticket);
        }
        Ok(done)
    }

    /// Waits for the stream to reach it. `event.await` does so without blocking.
    ///
    /// # Errors
    ///
    /// As [`Stream::synchronize`], for the work before it.
    #[doc(alias = "hipEventSynchronize")]
    pub fn synchronize(&self) -> Result<()> {
        self.wait(|| self.take_failure(Failure::handled))
    }

    /// Waits for the stream to reach it, and then has `outcome` say whether the work has failed.
    pub(crate) fn wait(&self, outcome: impl FnOnce() -> Result<()>) -> Result<()> {
        let Point {
            queue,
            ticket,
            raw,
            client,
        } = &*self.0;
        queue.gpu.enter()?;
        // SAFETY: the event lives as long as `self`.
        let reached = queue.checked(unsafe { queue.gpu.backend.wait_event(*raw) });
        let outcome = reached.and_then(|()| {
            queue.review(*ticket);
            outcome()
        });
        services::finish_wait(&[client], outcome)
    }

    /// Takes a failure of the work before it, which has been reviewed, and makes it an error with `report`.
    pub(super) fn take_failure(&self, report: fn(&Failure) -> Error) -> Result<()> {
        let failure = self.0.queue.inbox.take(self.0.ticket);
        failure.map_or(Ok(()), |failure| Err(report(&failure)))
    }

    /// As [`Event::synchronize`], for at most `limit`.
    ///
    /// # Errors
    ///
    /// Also [`Error::Timeout`], after which the work goes on.
    pub fn synchronize_timeout(&self, limit: Duration) -> Result<()> {
        self.0.queue.gpu.enter()?;
        match poll_until(Some(Deadline::after(limit)), || self.is_done()) {
            Ok(()) => self.synchronize(),
            unreached => services::finish_wait(&[&self.0.client], unreached),
        }
    }

    /// Waits for both events, and gives the device's time between them: zero if `start` came later.
    ///
    /// # Errors
    ///
    /// As [`Event::synchronize`], and if the events are on different devices.
    #[doc(alias = "hipEventElapsedTime")]
    pub fn elapsed_since(&self, start: &Self) -> Result<Duration> {
        let gpu = self.0.queue.gpu;
        gpu.require_same(start.0.queue.gpu)?;
        start.synchronize()?;
        self.synchronize()?;
        // SAFETY: both events are live, timed and done.
        unsafe { gpu.backend.elapsed(start.0.raw, self.0.raw) }
    }
}

impl fmt::Debug for Event {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let Point { queue, ticket, .. } = &*self.0;
        write!(
            f,
            "Event(after command {ticket} of stream {} on {:?})",
            queue.id, queue.gpu
        )
    }
}
