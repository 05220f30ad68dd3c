//! Streams that are shared with other libraries.

use std::ffi::c_void;
use std::fmt;

use super::Stream;
use crate::api::memory::Span;
use crate::backend::RawStream;
use crate::runtime::{Command, Mode, QueueKind};
use crate::{AsView, AsViewMut, Bits, Device, Error, Result};

/// Another library's work on our buffers, declared so that it is ordered like a launch.
///
/// ```
/// let gpu = rockernel::Device::auto()?;
/// let (stream, x, mut y) = (gpu.stream()?, gpu.zeros::<f32>(8)?, gpu.zeros::<f32>(8)?);
/// let (x_ptr, y_ptr) = (x.as_ptr(), y.as_mut_ptr());
/// stream.external().reads(&x).writes(&mut y).run(|raw_stream| {
///     // rocblas_set_stream(handle, raw_stream);
///     // rocblas_saxpy(handle, 8, &alpha, x_ptr, 1, y_ptr, 1);
/// })?;
/// let result = y.to_vec()?; // waits for the library's work
/// # Ok::<(), rockernel::Error>(())
/// ```
#[must_use = "nothing happens until `run`"]
pub struct External<'a> {
    stream: &'a Stream,
    spans: Vec<(Span<'a>, Mode)>,
}

impl Stream {
    /// Wraps a `hipStream_t` or `CUstream`, which stays its maker's to destroy. Dropping the last
    /// clone waits for the work that was submitted through it.
    ///
    /// The emulator's only raw streams are those of [`Stream::as_raw`].
    ///
    /// # Errors
    ///
    /// For the handle of the per-thread stream, which means another stream on each thread, and for
    /// null on the emulator.
    ///
    /// # Safety
    ///
    /// `raw` must be a stream of this device. It must stay valid until the last clone has been
    /// dropped, outside any callback, and the calls in progress on the device at that time return.
    pub unsafe fn from_raw(device: &Device, raw: *mut c_void) -> Result<Self> {
        const PER_THREAD: usize = 2;
        if raw.is_null() && !device.gpu().capabilities.has_null_stream {
            return Err(Error::unsupported(
                "the emulator has no null stream",
                "use `Device::stream`",
            ));
        }
        if raw.addr() == PER_THREAD {
            return Err(Error::unsupported(
                "the per-thread stream's handle cannot be shared",
                "use `DefaultStreamMode::PerThread`",
            ));
        }
        Self::new(
            device,
            QueueKind::Foreign(RawStream(raw.expose_provenance())),
        )
    }

    /// Its `hipStream_t` or `CUstream`, valid while `self` lives.
    ///
    /// [`Stream::synchronize`] waits for whatever is submitted to it. Declare work on buffers with
    /// [`Stream::external`], so that it is also ordered, and keeps them alive.
    pub fn as_raw(&self) -> *mut c_void {
        self.queue().expose();
        std::ptr::with_exposed_provenance_mut(self.queue().raw.0)
    }

    /// Starts to declare work that another library will submit to this stream.
    pub fn external(&self) -> External<'_> {
        External {
            stream: self,
            spans: Vec::new(),
        }
    }
}

impl<'a> External<'a> {
    /// Declares that the work reads `buffer`.
    pub fn reads<T: Bits, const D: usize>(mut self, buffer: &'a impl AsView<T, D>) -> Self {
        self.spans.push((buffer.as_view().span, Mode::Read));
        self
    }

    /// Declares that the work writes `buffer`, and may read it.
    pub fn writes<T: Bits, const D: usize>(mut self, buffer: &'a mut impl AsViewMut<T, D>) -> Self {
        self.spans.push((buffer.as_view_mut().span, Mode::Update));
        self
    }

    /// Calls `submit` with the raw stream, and with the device current on this thread.
    ///
    /// `submit` cannot use the device through rockernel: that gives [`Error::WouldDeadlock`].
    ///
    /// # Errors
    ///
    /// If a buffer is another device's or a view of a host slice, or the driver fails.
    pub fn run<R>(self, submit: impl FnOnce(*mut c_void) -> R) -> Result<R> {
        let queue = self.stream.queue();
        for (span, _) in &self.spans {
            let owner = span.owner.ok_or_else(|| Error::WrongMemory {
                what: "what another library's work uses".into(),
                kind: span.kind(),
                remedy: "nothing would keep a host slice alive for it, so use `upload`, `pinned` or `register`".into(),
            })?;
            queue.gpu.require_same(owner.resource.gpu)?;
        }
        let accesses = self
            .spans
            .iter()
            .filter_map(|(span, mode)| span.access(*mode));
        let accesses: Vec<_> = accesses.collect();
        let guard = queue.begin(&accesses)?;
        queue.gpu.backend.bind()?;
        let raw = self.stream.as_raw();
        let result = queue.gpu.while_submitting(|| submit(raw));
        guard.commit(Command::Plain, &accesses);
        Ok(result)
    }
}

impl fmt::Debug for External<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(
            f,
            "External({} buffers on {:?})",
            self.spans.len(),
            self.stream
        )
    }
}
