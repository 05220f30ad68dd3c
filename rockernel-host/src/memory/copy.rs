//! Copies between any two kinds of memory.

use std::alloc::{Layout, alloc_zeroed};
use std::pin::Pin;
use std::task::{Context, Poll, ready};

use super::span::{Owner, Shape, Span};
use crate::backend::{Side, Transfer};
use crate::gpu::Gpu;
use crate::order::{Mode, Queue};
use crate::{AsView, AsViewMut, Bits, Buffer, Completion, Error, MemoryKind, Result, Stream};

/// An upload of up to this many bytes to a busy stream goes through pinned memory, with no wait.
const MAX_STAGED_BYTES: usize = 16 << 20;
/// The largest pitch that drivers take.
const MAX_PITCH: usize = i32::MAX as usize;

impl Stream {
    /// Copies between buffers or views of one extent, in any memory.
    ///
    /// The source may be on another device of the same kind. A copy from
    /// [a host slice](crate::View::from_slice) behaves as [`upload`](Self::upload), and one into a
    /// host slice waits as `to_vec` does. Otherwise it returns at once, though a driver may wait where
    /// both sides are pinned.
    ///
    /// # Errors
    ///
    /// If the extents differ, or the stream is not on the device that is written.
    #[doc(
        alias = "hipMemcpyAsync",
        alias = "hipMemcpy2DAsync",
        alias = "hipMemcpy3DAsync",
        alias = "hipMemcpyPeerAsync"
    )]
    pub fn copy<T: Bits, const D: usize>(
        &self,
        to: &mut impl AsViewMut<T, D>,
        from: &impl AsView<T, D>,
    ) -> Result<()> {
        transfer(self, to.as_view_mut().span, from.as_view().span)
    }

    /// Copies a slice into as many elements, row after row. The slice is not read after it returns.
    ///
    /// It waits for the stream's earlier work only if the slice is over 16 MiB.
    ///
    /// # Errors
    ///
    /// If the lengths differ, or the buffer is another device's.
    pub fn upload<T: Bits, const D: usize>(
        &self,
        to: &mut impl AsViewMut<T, D>,
        from: &[T],
    ) -> Result<()> {
        let to = to.as_view_mut().span;
        transfer(self, to, slice_like(from.as_ptr(), from.len(), &to, true)?)
    }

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
        transfer(self, staging.span().reshape(extent, extent[0])?, from)?;
        Ok(Download {
            staging,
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
    done: Completion,
}

impl<T: Bits> Download<T> {
    /// Waits for the elements.
    ///
    /// # Errors
    ///
    /// A panic or fault, which no wait has returned yet, in the work before the copy.
    pub fn wait(self) -> Result<Vec<T>> {
        self.done.wait()?;
        self.elements()
    }

    fn elements(&self) -> Result<Vec<T>> {
        let mut elements = zeroed_vec(self.staging.len())?;
        elements.copy_from_slice(&self.staging.host()?);
        Ok(elements)
    }
}

impl<T: Bits> Unpin for Download<T> {}

impl<T: Bits> Future for Download<T> {
    type Output = Result<Vec<T>>;

    fn poll(mut self: Pin<&mut Self>, context: &mut Context<'_>) -> Poll<Self::Output> {
        ready!(Pin::new(&mut self.done).poll(context))?;
        Poll::Ready(self.elements())
    }
}

/// As `vec![0; len]`, with an error in place of an abort.
pub(super) fn zeroed_vec<T: Bits>(len: usize) -> Result<Vec<T>> {
    let requested = len * size_of::<T>();
    let start = match Layout::array::<T>(len) {
        Ok(_) if requested == 0 => std::ptr::dangling_mut(),
        // SAFETY: the size is not zero.
        Ok(layout) => unsafe { alloc_zeroed(layout) }.cast::<T>(),
        Err(_) => std::ptr::null_mut(),
    };
    if start.is_null() {
        return Err(Error::OutOfMemory {
            device: "the host".into(),
            kind: MemoryKind::Pageable,
            requested,
            free: None,
        });
    }
    // SAFETY: it is the global allocator's, or needs no memory, and zeros are valid `Bits`.
    Ok(unsafe { Vec::from_raw_parts(start, len, len) })
}

/// A host slice with the extent of `like`, to which it is copied if it is the `source`.
pub(super) fn slice_like<T>(
    start: *const T,
    len: usize,
    like: &Span<'_>,
    source: bool,
) -> Result<Span<'static>> {
    Span::pageable(start, len)?
        .shaped_like(like)
        .ok_or_else(|| {
            let (slice, other) = (vec![len], vec![like.shape.len()]);
            let (from, to) = if source {
                (slice, other)
            } else {
                (other, slice)
            };
            Error::SizeMismatch { from, to }
        })
}

pub(super) fn on_default_stream(
    span: Span<'_>,
    work: impl FnOnce(&Stream) -> Result<()>,
) -> Result<()> {
    let no_device = || Error::WrongMemory {
        what: "all that a fill or a copy uses".into(),
        kind: MemoryKind::Pageable,
        remedy: "a view of a host slice belongs to no device, so use the slice's own methods"
            .into(),
    };
    work(&span.owner.ok_or_else(no_device)?.device.default_stream()?)
}

/// Copies on the default stream of the side that is a device's memory, the target before the source.
pub(super) fn on_either_default(to: Span<'_>, from: Span<'_>) -> Result<()> {
    let rank = |span: &Span<'_>| (span.owner.is_none(), on_host(span));
    let side = if rank(&to) <= rank(&from) { to } else { from };
    on_default_stream(side, |stream| transfer(stream, to, from))
}

fn on_host(span: &Span<'_>) -> bool {
    matches!(span.kind(), MemoryKind::Pinned | MemoryKind::Pageable)
}

/// The device in whose own memory `span` is, if that is not the stream's.
fn peer(queue: &Queue, span: &Span<'_>) -> Option<&'static Gpu> {
    let gpu = span.owner?.resource.gpu;
    (!on_host(span) && !std::ptr::eq(gpu, queue.gpu)).then_some(gpu)
}

/// Copies `from`, which the caller has borrowed, to `to`, which it has borrowed mutably.
pub(crate) fn transfer(stream: &Stream, to: Span<'_>, from: Span<'_>) -> Result<()> {
    let queue = stream.queue();
    if to.shape.extent != from.shape.extent {
        let differs = |axis| [to, from].iter().any(|span| span.shape.extent[axis] != 1);
        let axes = (0..3).rposition(differs).unwrap_or(0);
        let [to, from] = [to, from].map(|span| span.shape.extent[..=axes].to_vec());
        return Err(Error::SizeMismatch { from, to });
    }
    // Pinned memory is portable, and a peer's memory can be read.
    for (span, may_be_peer) in [(to, on_host(&to)), (from, on_host(&from) || !on_host(&to))] {
        match span.owner.map(|owner| owner.resource.gpu) {
            Some(gpu) if may_be_peer && gpu.kind() == queue.gpu.kind() => gpu.enter()?,
            Some(gpu) => queue.gpu.require_same(gpu)?,
            None => {}
        }
    }
    if peer(queue, &from).is_some() {
        queue.require_live("a copy between devices")?;
    }
    if to.owner.is_none() {
        queue.require_live("a copy to a host slice")?;
        // A driver may hold its locks for as long as such a copy takes, so it should start at once.
        let ticket = queue.begin(from.access(false).into_iter())?.ticket;
        queue.wait(ticket)?;
    }
    let bytes = to.shape.len() * to.shape.element_bytes;
    if bytes == 0 {
        return Ok(());
    }
    if from.owner.is_none()
        && let Some(target) = to.access(true)
    {
        let is_busy = || Ok::<_, Error>(!target.is_clear() || !queue.poll(queue.submitted())?);
        if queue.mode == Mode::Capture || (bytes <= MAX_STAGED_BYTES && is_busy()?) {
            let (staging, shape) = stage(stream, from)?;
            return submit(
                queue,
                to,
                Span {
                    owner: Some(&staging),
                    shape,
                },
            );
        }
    }
    submit(queue, to, from)
}

/// Copies pageable memory to pinned memory, densely.
fn stage(stream: &Stream, from: Span<'_>) -> Result<(Owner, Shape)> {
    let Shape {
        element_bytes,
        extent,
        ..
    } = from.shape;
    let resource = stream
        .queue()
        .gpu
        .allocate_idle(MemoryKind::Pinned, from.shape.len() * element_bytes)?;
    let shape = Shape::new(resource.block.device, element_bytes, extent, extent[0])?;
    let owner = Owner {
        resource,
        device: stream.device().clone(),
    };
    for Transfer {
        to,
        from,
        width,
        rows,
    } in pieces(
        Span {
            owner: Some(&owner),
            shape,
        },
        from,
    ) {
        for row in 0..rows {
            let at = |side: Side| {
                std::ptr::with_exposed_provenance_mut::<u8>(
                    side.address as usize + row * side.pitch,
                )
            };
            // SAFETY: the source is borrowed, and the target is new and as large.
            unsafe { at(to).copy_from_nonoverlapping(at(from), width) };
        }
    }
    Ok((owner, shape))
}

fn submit(queue: &std::sync::Arc<Queue>, to: Span<'_>, from: Span<'_>) -> Result<()> {
    let turn = queue.begin([to.access(true), from.access(false)].into_iter().flatten())?;
    // SAFETY: each side is entered as in use until this command ends, or else waited for below.
    let issued = unsafe { issue(queue, to, from) };
    let ticket = turn.ticket;
    drop(turn);
    match (to.owner, from.owner) {
        (Some(_), Some(_)) => issued,
        _ => issued.and(queue.drain(ticket)),
    }
}

/// Hands a copy that is not empty to the driver.
///
/// # Safety
///
/// Both spans must be the command's to use until it ends.
pub(super) unsafe fn issue(queue: &Queue, to: Span<'_>, from: Span<'_>) -> Result<()> {
    let (peer, backend) = (peer(queue, &from), &queue.gpu.backend);
    // SAFETY: the stream lives as long as its queue, and the caller vouches for the memory.
    let copy = |piece: &Transfer| unsafe {
        match peer {
            Some(peer) => backend.copy_peer(queue.raw, &*peer.backend, piece),
            None => backend.copy(queue.raw, piece),
        }
    };
    pieces(to, from).try_for_each(|piece| {
        if peer.is_none() && piece.to.pitch.max(piece.from.pitch) <= MAX_PITCH {
            return copy(&piece);
        }
        (0..piece.rows).try_for_each(|row| {
            let [to, from] = [piece.to, piece.from].map(|side| Side {
                address: side.address + (row * side.pitch) as u64,
                ..side
            });
            copy(&Transfer {
                to,
                from,
                rows: 1,
                ..piece
            })
        })
    })
}

/// The fewest 2D copies that make up a copy that is not empty.
fn pieces(to: Span<'_>, from: Span<'_>) -> impl Iterator<Item = Transfer> {
    let (shapes, size) = ([to.shape, from.shape], to.shape.element_bytes);
    let [mut width, mut rows, mut planes] = to.shape.extent;
    if shapes.iter().all(Shape::is_dense) {
        [width, rows, planes] = [to.shape.len(), 1, 1];
    } else if shapes
        .iter()
        .all(|shape| shape.pitch[1] == shape.pitch[0] * rows)
    {
        [rows, planes] = [rows * planes, 1];
    }
    (0..planes).map(move |plane| {
        let [to, from] = [to, from].map(|span| {
            let on_host = on_host(&span);
            let start = if on_host {
                span.host_address() as u64
            } else {
                span.shape.address
            };
            let address = start + (plane * span.shape.pitch[1] * size) as u64;
            Side {
                address,
                on_host,
                pitch: span.shape.pitch[0] * size,
            }
        });
        Transfer {
            to,
            from,
            width: width * size,
            rows,
        }
    })
}
