//! Where an algorithm runs.

use rockernel::{Auto, Device, Launch, Stream};

use crate::Result;
use crate::kernels::GROUP;

pub(crate) mod sealed {
    pub(crate) trait Sealed {
        fn to_stream(&self) -> crate::Result<rockernel::Stream>;
    }
}

/// Where an algorithm runs: a [`Stream`], or a [`Device`], which stands for its default stream.
///
/// Temporary memory and new arrays come from that stream's pool.
#[diagnostic::on_unimplemented(
    message = "an algorithm cannot run on `{Self}`",
    label = "expected `&gpu` or `&stream`"
)]
#[allow(private_bounds, reason = "sealed, with its items out of reach")]
pub trait AsStream: sealed::Sealed {}

impl AsStream for Device {}
impl AsStream for Stream {}
impl<S: AsStream> AsStream for &S {}

impl sealed::Sealed for Device {
    fn to_stream(&self) -> Result<Stream> {
        Ok(self.default_stream()?)
    }
}

impl sealed::Sealed for Stream {
    fn to_stream(&self) -> Result<Stream> {
        Ok(self.clone())
    }
}

impl<S: AsStream> sealed::Sealed for &S {
    fn to_stream(&self) -> Result<Stream> {
        S::to_stream(self)
    }
}

/// A launch of at least `count` workgroups of the kernel's declared size.
///
/// An axis holds fewer than 2^32 work-items, so a long grid is folded in two dimensions, and then may
/// have a few workgroups too many. Kernels go by `workgroup::index()`.
pub(crate) fn workgroups(stream: &Stream, count: usize) -> Launch<'_> {
    let rows = count.div_ceil(1 << 21).max(1);
    Launch::new([count.div_ceil(rows), rows], Auto).stream(stream)
}

/// A launch that counts `len` values in LDS. It has few workgroups, since each adds its counters to the
/// totals, but so many that none of their 32-bit counters overflows.
pub(crate) fn counting(stream: &Stream, len: usize) -> Launch<'_> {
    let resident = 8 * stream.device().properties().compute_units as usize;
    workgroups(
        stream,
        len.div_ceil(16 * GROUP)
            .min(resident)
            .max(len.div_ceil(1 << 31)),
    )
}
