//! Copies between any two kinds of memory.

use std::alloc::{Layout, alloc_zeroed};
use std::sync::Arc;

use super::span::{Owner, Span};
use crate::backend::{Side, Transfer};
use crate::runtime::{
    Access, Accesses, Command, Gpu, Mode, Queue, Reading, Receipt, Shape, Ticket,
};
use crate::{AsView, AsViewMut, Bits, Error, MemoryKind, Result, Stream};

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

/// Refuses a copy that `queue` cannot make.
pub(super) fn check(queue: &Queue, to: Span<'_>, from: Span<'_>) -> Result<()> {
    if to.shape.extent != from.shape.extent {
        let differs = |axis| [to, from].iter().any(|span| span.shape.extent[axis] != 1);
        let axes = (0..3).rposition(differs).unwrap_or(0);
        let [to, from] = [to, from].map(|span| span.shape.extent[..=axes].to_vec());
        return Err(Error::SizeMismatch { from, to });
    }
    // Pinned memory is portable, and a peer's memory can be read.
    for (span, may_be_peer) in [(to, on_host(&to)), (from, on_host(&from) || !on_host(&to))] {
        match span.owner.map(|owner| owner.resource.gpu) {
            Some(gpu) if may_be_peer && gpu.shares_driver_with(queue.gpu) => gpu.enter()?,
            Some(gpu) => queue.gpu.require_same(gpu)?,
            None => {}
        }
    }
    if peer(queue, &from).is_some() {
        queue.require_live("a copy between devices")?;
    }
    Ok(())
}

/// Copies `from`, which the caller has borrowed, to `to`, which it has borrowed mutably.
pub(crate) fn transfer(stream: &Stream, to: Span<'_>, from: Span<'_>) -> Result<()> {
    let queue = stream.queue();
    check(queue, to, from)?;
    match (to.owner, from.owner) {
        (None, _) => {
            queue.require_live("a copy to a host slice")?;
            stream.finish_wait(read(queue, to, from))
        }
        (Some(_), None) => upload(stream, to, from),
        (Some(_), Some(_)) => submit(queue, to, from, None).map(drop),
    }
}

/// Copies to pageable memory, and gives the failure that has spoilt the elements.
fn read(queue: &Arc<Queue>, to: Span<'_>, from: Span<'_>) -> Result<()> {
    // A driver may hold its locks for as long as such a copy takes, so it should start at once.
    let before = queue.begin(from.access(Mode::Read).as_slice())?.ticket;
    queue.wait(before)?;
    let receipt = Arc::default();
    let ticket = submit(queue, to, from, Some(&receipt))?;
    queue.wait(ticket)?;
    outcome(&receipt)
}

/// Whether a copy to the host, which has been reviewed, has met a failure. An empty one has no reading.
pub(super) fn outcome(receipt: &Receipt) -> Result<()> {
    receipt.get().map_or(Ok(()), Reading::outcome)
}

/// Copies from pageable memory, which is not read after this returns.
fn upload(stream: &Stream, to: Span<'_>, from: Span<'_>) -> Result<()> {
    let queue = stream.queue();
    let bytes = to.shape.len() * to.shape.element_bytes;
    let Some(target) = to.access(Mode::Overwrite).filter(|_| bytes != 0) else {
        return Ok(());
    };
    let is_busy = || Ok::<_, Error>(!target.is_clear() || !queue.poll(queue.submitted())?);
    if !(queue.is_capturing() || (bytes <= MAX_STAGED_BYTES && is_busy()?)) {
        return queue.drain(submit(queue, to, from, None)?);
    }
    let (staging, shape) = stage(stream, from)?;
    let from = Span {
        owner: Some(&staging),
        shape,
    };
    let guard = queue.begin(&[
        target.clone(),
        Access::whole(&staging.resource, Mode::Share),
    ])?;
    // SAFETY: each side is entered as in use until this command ends.
    unsafe { issue(queue, to, from) }?;
    guard.commit(Command::Plain, &[target]);
    Ok(())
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
    let owner = Owner::new(stream.device(), resource);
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

/// Submits a copy, and gives its ticket. If a side is pageable, the caller must wait for that.
///
/// With a `receipt` the host is to read the copy, so the source's marks go there and not to the target.
pub(super) fn submit(
    queue: &Arc<Queue>,
    to: Span<'_>,
    from: Span<'_>,
    receipt: Option<&Arc<Receipt>>,
) -> Result<Ticket> {
    if to.shape.len() * to.shape.element_bytes == 0 {
        return Ok(Ticket::NONE);
    }
    let source = from.access(Mode::Read);
    let accesses: Accesses<'_> = to
        .access(Mode::Overwrite)
        .into_iter()
        .chain(source.clone())
        .collect();
    let guard = queue.begin(&accesses)?;
    // SAFETY: each side is entered as in use until this command ends, or else waited for.
    if let Err(error) = unsafe { issue(queue, to, from) } {
        let ticket = guard.ticket;
        drop(guard);
        if to.owner.is_none() || from.owner.is_none() {
            // The driver may have taken a part of the copy.
            _ = queue.drain(ticket);
        }
        return Err(error);
    }
    Ok(match receipt {
        Some(receipt) if source.is_some() => {
            guard.commit(Command::Read(receipt.clone()), source.as_slice())
        }
        _ => guard.commit(Command::Plain, &accesses),
    })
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
