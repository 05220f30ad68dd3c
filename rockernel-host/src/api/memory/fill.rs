//! Fills with elements of any size, without a kernel of our own.

use std::sync::Arc;

use super::bytes_of;
use super::copy::{issue, transfer};
use super::span::Span;
use crate::backend::Pattern;
use crate::runtime::{Access, Command, Mode, Queue, Shape};
use crate::{AsViewMut, Bits, Error, MemoryKind, Result, Stream};

impl Stream {
    /// Sets every element of a buffer or view.
    ///
    /// # Errors
    ///
    /// If it is another device's, or a view of a host slice.
    #[doc(alias = "hipMemsetAsync")]
    pub fn fill<T: Bits, const D: usize>(
        &self,
        to: &mut impl AsViewMut<T, D>,
        value: T,
    ) -> Result<()> {
        fill(self, to.as_view_mut().span, bytes_of(&value))
    }
}

/// Zeroes a new buffer, and what lies between its rows.
pub(super) fn zero(queue: &Arc<Queue>, span: Span<'_>) -> Result<()> {
    let range = span.shape.range();
    let Some(owner) = span.owner.filter(|_| !range.is_empty()) else {
        return Ok(());
    };
    let bytes = (range.end - range.start) as usize;
    let accesses = [Access::new(&owner.resource, range, Mode::Overwrite)];
    let guard = queue.begin(&accesses)?;
    // SAFETY: the bytes are entered as in use until this command ends.
    unsafe {
        queue
            .gpu
            .backend
            .fill(queue.raw, span.shape.address, Pattern::Byte(0), bytes)
    }?;
    guard.commit(Command::Plain, &accesses);
    Ok(())
}

/// How a driver can repeat `element` from `address` on, and that pattern's size.
fn pattern(element: &[u8], address: u64) -> Option<(Pattern, usize)> {
    let (words, rest) = element.as_chunks::<4>();
    if element.iter().all(|byte| *byte == element[0]) {
        return Some((Pattern::Byte(element[0]), 1));
    }
    let repeats =
        rest.is_empty() && address.is_multiple_of(4) && words.iter().all(|word| *word == words[0]);
    repeats.then(|| (Pattern::Word(u32::from_ne_bytes(words[0])), 4))
}

/// Fills a span, which the caller has borrowed mutably, with the bytes of one element.
pub(super) fn fill(stream: &Stream, whole: Span<'_>, element: &[u8]) -> Result<()> {
    let queue = stream.queue();
    let access = whole
        .access(Mode::Overwrite)
        .ok_or_else(|| Error::WrongMemory {
            what: "what a stream fills".into(),
            kind: MemoryKind::Pageable,
            remedy: "use the slice's own `fill`".into(),
        })?;
    queue.gpu.require_same(access.resource.gpu)?;
    if access.range.is_empty() {
        return Ok(());
    }
    let mut span = whole;
    if span.shape.is_dense() {
        let len = span.shape.len();
        span.shape = Shape {
            extent: [len, 1, 1],
            pitch: [len; 2],
            ..span.shape
        };
    }
    // A corner is filled first: a row if the driver can, else an element.
    let mut done = span.part(1, 0..1).part(2, 0..1);
    let pattern = pattern(element, span.shape.address);
    if pattern.is_none() {
        done = done.part(0, 0..1);
        let shape = Shape::new(
            element.as_ptr().expose_provenance() as u64,
            element.len(),
            [1; 3],
            1,
        )?;
        transfer(stream, done, Span { owner: None, shape })?;
    }
    let accesses = [access];
    let guard = queue.begin(&accesses)?;
    if let Some((pattern, size)) = pattern {
        let count = done.shape.len() * element.len() / size;
        // SAFETY: the span is entered as in use until this command ends.
        unsafe {
            queue
                .gpu
                .backend
                .fill(queue.raw, done.shape.address, pattern, count)
        }?;
    }
    // Then the corner doubles along each axis in turn.
    for (axis, size) in span.shape.extent.into_iter().enumerate() {
        let mut filled = std::mem::replace(&mut done.shape.extent[axis], size);
        while filled < size {
            let step = filled.min(size - filled);
            // SAFETY: as above, and the two parts do not overlap.
            unsafe {
                issue(
                    queue,
                    done.part(axis, filled..filled + step),
                    done.part(axis, 0..step),
                )
            }?;
            filled += step;
        }
    }
    guard.commit(Command::Plain, &accesses);
    Ok(())
}
