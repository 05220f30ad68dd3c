//! Copies to the host that the host does not wait for.

use std::pin::Pin;
use std::sync::Arc;
use std::task::{Context, Poll, ready};

use super::copy::{self, zeroed_vec};
use crate::runtime::Receipt;
use crate::{AsView, Bits, Buffer, Completion, Event, MemoryKind, Result, Stream};

impl Stream {
    /// Starts a copy to the host, row after row. [`Download::wait`] or `.await` gives the elements.
    ///
    /// # Errors
    ///
    /// If the buffer is another device's, pinned memory is short, or the stream is capturing.
    pub fn download<T: Bits, const D: usize>(
        &self,
        from: &impl AsView<T, D>,
    ) -> Result<Download<T>> {
        self.queue().require_live("a download")?;
        let from = from.as_view().span;
        let staging = Buffer::allocate(
            self.device(),
            MemoryKind::Pinned,
            [from.shape.len(), 1, 1],
            Some(self),
        )?;
        let extent = from.shape.extent;
        let to = staging.span().reshape(extent, extent[0])?;
        copy::check(self.queue(), to, from)?;
        let receipt = Arc::default();
        copy::submit(self.queue(), to, from, Some(&receipt))?;
        Ok(Download {
            staging,
            receipt,
            done: Completion::of(self.record()),
        })
    }
}

/// A copy to the host that is under way.
///
/// ```
/// let gpu = rockernel::Device::auto()?;
/// let (stream, mut buffer) = (gpu.stream()?, gpu.upload(&[1, 2])?);
/// let download = stream.download(&buffer)?;
/// stream.fill(&mut buffer, 0)?; // runs after the copy
/// assert_eq!(download.wait()?, [1, 2]);
/// # Ok::<(), rockernel::Error>(())
/// ```
#[derive(Debug)]
#[must_use = "the elements are lost unless this is waited for"]
pub struct Download<T: Bits> {
    staging: Buffer<T>,
    receipt: Arc<Receipt>,
    done: Completion,
}

impl<T: Bits> Download<T> {
    /// Waits for the elements.
    ///
    /// # Errors
    ///
    /// As [`Buffer::to_vec`] would have failed in the place of the download, unless `synchronize` has cleared
    /// that failure since.
    pub fn wait(self) -> Result<Vec<T>> {
        self.elements(self.done.event()?)
    }

    fn elements(&self, event: &Event) -> Result<Vec<T>> {
        event.wait(|| copy::outcome(&self.receipt))?;
        let mut elements = zeroed_vec(self.staging.len())?;
        elements.copy_from_slice(&self.staging.host()?);
        Ok(elements)
    }
}

impl<T: Bits> Unpin for Download<T> {}

impl<T: Bits> Future for Download<T> {
    type Output = Result<Vec<T>>;

    fn poll(self: Pin<&mut Self>, context: &mut Context<'_>) -> Poll<Self::Output> {
        let event = ready!(self.done.poll_event(context))?;
        Poll::Ready(self.elements(event))
    }
}
