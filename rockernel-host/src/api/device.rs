//! The handle to a GPU, and which stream is its default.

use std::borrow::Cow;
use std::cell::RefCell;
use std::fmt;
use std::sync::atomic::AtomicBool;
use std::sync::atomic::Ordering::Relaxed;
use std::sync::{Arc, OnceLock};
use std::time::Duration;

use super::stream::Handle;
use crate::runtime::{Deadline, Gpu, QueueKind, ThreadId, Ticket, open, thread};
use crate::services::{self, Client};
use crate::{DeviceKind, Error, MemoryKind, MemoryUsage, Priority, Properties, Result, Stream};

/// A GPU, or the emulator.
///
/// There is no current device: work runs where its stream or its buffers are. Clones are cheap, and
/// any thread may use them.
///
/// A thread that opens a device itself gets a default stream of its own, and its
/// [`synchronize`](Self::synchronize) does not report the failures of other such threads. So tests
/// that run side by side do not disturb each other, while their buffers still mix freely.
///
/// ```
/// let gpu = rockernel::Device::auto()?;
/// let numbers = gpu.upload(&[1, 2, 3])?;
/// assert_eq!(numbers.to_vec()?, [1, 2, 3]);
/// # Ok::<(), rockernel::Error>(())
/// ```
#[derive(Clone)]
pub struct Device(Arc<Opening>);

/// One thread's opening of a device.
struct Opening {
    gpu: &'static Gpu,
    opener: ThreadId,
    default: Arc<Handle>,
    per_thread: AtomicBool,
}

/// Which stream takes the work that names none. Results are the same in either mode.
///
/// ```
/// let gpu = rockernel::Device::auto()?;
/// gpu.set_default_stream_mode(rockernel::DefaultStreamMode::PerThread);
/// let theirs = std::thread::scope(|scope| scope.spawn(|| gpu.default_stream()).join().unwrap())?;
/// assert_ne!(theirs, gpu.default_stream()?);
/// # Ok::<(), rockernel::Error>(())
/// ```
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub enum DefaultStreamMode {
    /// One stream for all threads that share the [`Device`].
    #[default]
    Shared,
    /// A stream for each thread, so that threads' work can overlap.
    #[doc(alias = "hipStreamPerThread")]
    PerThread,
}

thread_local! {
    /// The devices that this thread has opened.
    static OPENED: RefCell<Vec<Device>> = const { RefCell::new(Vec::new()) };
    /// This thread's streams for the openings in [`DefaultStreamMode::PerThread`] mode.
    static PER_THREAD: RefCell<Vec<Arc<Handle>>> = const { RefCell::new(Vec::new()) };
}

/// Where a launch runs that has neither stream nor buffer.
static DEFAULT: OnceLock<Device> = OnceLock::new();

/// Applies `f` to this thread's own opening of `gpu`, if it has one.
#[inline]
fn with_opened<R>(gpu: &Gpu, f: impl FnOnce(&Device) -> R) -> Option<R> {
    let own = |device: &&Device| std::ptr::eq(device.gpu(), gpu);
    OPENED
        .try_with(|opened| opened.borrow().iter().find(own).map(f))
        .ok()?
}

impl Device {
    /// Opens the device that `ROCKERNEL_DEVICE` names. If that is unset, it takes an AMD GPU, else
    /// an NVIDIA GPU, else the emulator, and then says so once on stderr.
    ///
    /// # Errors
    ///
    /// As [`Device::open`]. A driver that sees a GPU and fails is an error, never a fallback.
    pub fn auto() -> Result<Self> {
        let device = Self::on(open::auto()?)?;
        DEFAULT.get_or_init(|| device.clone());
        Ok(device)
    }

    /// Opens a device by name: `hip:N`, `cuda:N`, `emu:gfx1100` or `emu:gfx942`.
    ///
    /// Further emulated GPUs have a number, a memory size, or both: `emu:gfx1100:1:64MiB`.
    ///
    /// # Errors
    ///
    /// If the name is not understood, the vendor's library is missing, or there is no such GPU.
    pub fn open(name: &str) -> Result<Self> {
        Self::on(open::open(name)?)
    }

    /// Opens the GPU that HIP numbers `ordinal`.
    ///
    /// # Errors
    ///
    /// As [`Device::open`].
    pub fn from_hip_ordinal(ordinal: u32) -> Result<Self> {
        Self::open(&format!("hip:{ordinal}"))
    }

    /// The names of this machine's GPUs, and then of those that the emulator can be.
    ///
    /// ```
    /// let gpu = rockernel::Device::auto()?;
    /// for name in rockernel::Device::list()? {
    ///     let other = rockernel::Device::open(&name)?;
    ///     println!("{other}{}", if other == gpu { ", the default" } else { "" });
    /// }
    /// # Ok::<(), rockernel::Error>(())
    /// ```
    ///
    /// # Errors
    ///
    /// If a driver is installed and fails.
    #[doc(alias = "hipGetDeviceCount")]
    pub fn list() -> Result<Vec<String>> {
        open::list()
    }

    fn on(gpu: &'static Gpu) -> Result<Self> {
        if let Some(device) = with_opened(gpu, Self::clone) {
            return Ok(device);
        }
        let default = Handle::new(gpu, &Client::new(), QueueKind::Own(Priority::Normal))?;
        services::exit::watch(gpu);
        let per_thread = AtomicBool::new(false);
        let device = Self(Arc::new(Opening {
            gpu,
            opener: thread::id(),
            default,
            per_thread,
        }));
        _ = OPENED.try_with(|opened| opened.borrow_mut().push(device.clone()));
        Ok(device)
    }

    /// The process's default device: what [`Device::auto`] first opened.
    pub(crate) fn process_default() -> Result<&'static Self> {
        loop {
            match DEFAULT.get() {
                Some(device) => return Ok(device),
                None => drop(Self::auto()?),
            }
        }
    }

    #[inline]
    pub(crate) fn gpu(&self) -> &'static Gpu {
        self.0.gpu
    }

    pub(crate) fn client(&self) -> &Arc<Client> {
        &self.0.default.client
    }

    /// The opening whose default stream the calling thread uses, and this handle's. They can be one.
    pub(crate) fn clients(&self) -> [Arc<Client>; 2] {
        let own = with_opened(self.gpu(), |own| own.client().clone());
        [
            own.unwrap_or_else(|| self.client().clone()),
            self.client().clone(),
        ]
    }

    /// Ends a wait of the calling thread that has had this outcome so far.
    pub(crate) fn finish_wait(&self, outcome: Result<()>) -> Result<()> {
        let [own, this] = self.clients();
        services::finish_wait(&[&own, &this], outcome)
    }

    /// The calling thread's default stream.
    #[inline(always)]
    pub(crate) fn default_handle(&self) -> Result<Cow<'_, Arc<Handle>>> {
        if self.0.opener == thread::id() && !self.0.per_thread.load(Relaxed) {
            // Counting a reference would cost each launch two atomic operations.
            return Ok(Cow::Borrowed(&self.0.default));
        }
        self.look_default_handle_up()
    }

    fn look_default_handle_up(&self) -> Result<Cow<'_, Arc<Handle>>> {
        let of = |device: &Self| match device.0.per_thread.load(Relaxed) {
            false if Arc::ptr_eq(&device.0, &self.0) => Ok(Cow::Borrowed(&self.0.default)),
            false => Ok(Cow::Owned(device.0.default.clone())),
            true => device.per_thread_handle().map(Cow::Owned),
        };
        with_opened(self.gpu(), of).unwrap_or_else(|| of(self))
    }

    fn per_thread_handle(&self) -> Result<Arc<Handle>> {
        let own = |handle: &&Arc<Handle>| Arc::ptr_eq(&handle.client, self.client());
        match PER_THREAD.try_with(|handles| handles.borrow().iter().find(own).cloned()) {
            Ok(Some(handle)) => Ok(handle),
            Ok(None) => {
                let handle =
                    Handle::new(self.gpu(), self.client(), QueueKind::Own(Priority::Normal))?;
                PER_THREAD.with_borrow_mut(|handles| handles.push(handle.clone()));
                Ok(handle)
            }
            // The thread is ending.
            Err(_) => Ok(self.0.default.clone()),
        }
    }

    /// The name that opens it, such as `hip:0`.
    pub fn name(&self) -> &str {
        &self.gpu().name
    }

    /// What it is, and its limits.
    pub fn properties(&self) -> &Properties {
        &self.gpu().properties
    }

    /// The number by which HIP and its libraries know it, if it is a HIP device.
    pub fn hip_ordinal(&self) -> Option<u32> {
        (self.properties().kind == DeviceKind::Hip).then_some(self.properties().ordinal)
    }

    /// How its memory is used.
    ///
    /// # Errors
    ///
    /// If the driver fails.
    #[doc(alias = "hipMemGetInfo")]
    pub fn memory_usage(&self) -> Result<MemoryUsage> {
        self.gpu().memory_usage()
    }

    /// Gives the memory of dropped buffers back to the driver, after the work that still uses it.
    ///
    /// An allocation does this by itself before it fails. Call it to make room for another library.
    ///
    /// ```
    /// let gpu = rockernel::Device::auto()?;
    /// let before = gpu.memory_usage()?;
    /// drop(gpu.zeros::<u8>(1 << 20)?);
    /// gpu.trim()?;
    /// assert_eq!(gpu.memory_usage()?.in_use, before.in_use);
    /// # Ok::<(), rockernel::Error>(())
    /// ```
    ///
    /// # Errors
    ///
    /// If the driver fails.
    #[doc(alias = "hipMemPoolTrimTo")]
    pub fn trim(&self) -> Result<()> {
        self.gpu().drop_all_closures()?;
        self.gpu().trim()
    }

    /// The stream that takes this thread's work when none is named.
    ///
    /// # Errors
    ///
    /// If the driver cannot make a stream.
    pub fn default_stream(&self) -> Result<Stream> {
        Ok(Stream::of(
            self.clone(),
            self.default_handle()?.into_owned(),
        ))
    }

    /// Chooses whether the threads that use this handle and its clones share a default stream. It also
    /// holds for the calling thread, if that has opened the device itself.
    pub fn set_default_stream_mode(&self, mode: DefaultStreamMode) {
        let per_thread = mode == DefaultStreamMode::PerThread;
        let set = |device: &Self| device.0.per_thread.store(per_thread, Relaxed);
        set(self);
        with_opened(self.gpu(), set);
    }

    /// Waits for the work on all of the device's streams.
    ///
    /// # Errors
    ///
    /// One failure of that work which no call has returned yet: the calling thread's own first, and else the
    /// oldest. If this thread made the launch, the data that it has spoilt can be read from then on. The device
    /// stays usable after a panic. The failures of another thread that has opened the device itself are left alone.
    ///
    /// Else [`Error::Output`], if what kernels have printed could not be written.
    #[doc(alias = "hipDeviceSynchronize")]
    pub fn synchronize(&self) -> Result<()> {
        self.wait(None)
    }

    /// As [`Device::synchronize`], for at most `limit`.
    ///
    /// # Errors
    ///
    /// Also [`Error::Timeout`], after which the work goes on.
    pub fn synchronize_timeout(&self, limit: Duration) -> Result<()> {
        self.wait(Some(Deadline::after(limit)))
    }

    fn wait(&self, deadline: Option<Deadline>) -> Result<()> {
        self.gpu().enter()?;
        self.finish_wait(self.wait_for_failure(deadline))
    }

    fn wait_for_failure(&self, deadline: Option<Deadline>) -> Result<()> {
        let gpu = self.gpu();
        gpu.synchronize(deadline)?;
        // Freeing can wait for work that has started since.
        if deadline.is_none() {
            gpu.drop_all_closures()?;
            gpu.collect_all()?;
        }
        let failure = (self.clients().iter()).find_map(|client| client.inbox.take(Ticket::ALL));
        failure.map_or(Ok(()), |failure| Err(failure.handled()))
    }

    /// The size of the heap from which kernels allocate, in bytes: 32 MiB unless it was set.
    pub fn heap_size(&self) -> usize {
        self.clients()[0].heap_bytes()
    }

    /// Sets the size of the heap for later launches, rounded up to a whole KiB.
    ///
    /// Each stream and graph gets a heap of this size when it first launches a kernel that allocates.
    /// Kernels whose blocks can outlive a launch share one more, which only ever grows.
    ///
    /// It holds for this handle, its clones and their streams, and for the calling thread. Another thread
    /// that opens the device itself has a size of its own.
    ///
    /// ```
    /// let gpu = rockernel::Device::auto()?;
    /// gpu.set_heap_size(256 << 20)?;
    /// assert_eq!(gpu.heap_size(), 256 << 20);
    /// # Ok::<(), rockernel::Error>(())
    /// ```
    ///
    /// # Errors
    ///
    /// [`Error::OutOfMemory`] if that is more than the device has.
    #[doc(alias("hipLimitMallocHeapSize", "cudaLimitMallocHeapSize"))]
    pub fn set_heap_size(&self, bytes: usize) -> Result<()> {
        let gpu = self.gpu();
        if bytes > gpu.properties.memory_bytes {
            return Err(Error::OutOfMemory {
                device: gpu.name.clone(),
                kind: MemoryKind::Device,
                requested: bytes,
                free: None,
            });
        }
        for client in self.clients() {
            client.set_heap_bytes(bytes);
        }
        Ok(())
    }
}

/// Handles are equal if they are for the same GPU.
impl PartialEq for Device {
    fn eq(&self, other: &Self) -> bool {
        std::ptr::eq(self.gpu(), other.gpu())
    }
}

impl Eq for Device {}

impl fmt::Display for Device {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let Properties { model, arch, .. } = self.properties();
        match self.properties().kind {
            DeviceKind::Emulator => write!(f, "{} ({model})", self.name()),
            _ => write!(f, "{} ({model}, {arch})", self.name()),
        }
    }
}

impl fmt::Debug for Device {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "Device({})", self.name())
    }
}
