//! The handle to a GPU, and which stream is its default.

use std::borrow::Cow;
use std::cell::RefCell;
use std::fmt;
use std::sync::atomic::Ordering::Relaxed;
use std::sync::atomic::{AtomicBool, AtomicU64};
use std::sync::{Arc, OnceLock};
use std::time::{Duration, Instant};

use crate::gpu::{self, Gpu};
use crate::order::{Mode, Queue};
use crate::stream::Handle;
use crate::{DeviceKind, MemoryUsage, Properties, Result, Stream};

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
pub struct Device(Arc<Client>);

/// One thread's opening of a device.
struct Client {
    gpu: &'static Gpu,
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
    /// This thread's streams for the clients in [`DefaultStreamMode::PerThread`] mode.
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
        let device = Self::on(gpu::auto()?)?;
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
        Self::on(gpu::open(name)?)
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
        gpu::list()
    }

    fn on(gpu: &'static Gpu) -> Result<Self> {
        static NEXT_ID: AtomicU64 = AtomicU64::new(0);
        if let Some(device) = with_opened(gpu, Self::clone) {
            return Ok(device);
        }
        let default = Handle::new(gpu, NEXT_ID.fetch_add(1, Relaxed), Mode::Default)?;
        let per_thread = AtomicBool::new(false);
        let device = Self(Arc::new(Client {
            gpu,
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

    pub(crate) fn client(&self) -> u64 {
        self.0.default.queue.client
    }

    /// The opening whose default stream the calling thread uses, and this handle's. They can be one.
    pub(crate) fn clients(&self) -> [u64; 2] {
        let own = with_opened(self.gpu(), Self::client);
        [own.unwrap_or(self.client()), self.client()]
    }

    /// The calling thread's default stream.
    #[inline]
    pub(crate) fn default_handle(&self) -> Result<Cow<'_, Arc<Handle>>> {
        let of = |device: &Self| match device.0.per_thread.load(Relaxed) {
            // Counting a reference would cost each launch two atomic operations.
            false if Arc::ptr_eq(&device.0, &self.0) => Ok(Cow::Borrowed(&self.0.default)),
            false => Ok(Cow::Owned(device.0.default.clone())),
            true => device.per_thread_handle().map(Cow::Owned),
        };
        with_opened(self.gpu(), of).unwrap_or_else(|| of(self))
    }

    fn per_thread_handle(&self) -> Result<Arc<Handle>> {
        let own = |handle: &&Arc<Handle>| handle.queue.client == self.client();
        match PER_THREAD.try_with(|handles| handles.borrow().iter().find(own).cloned()) {
            Ok(Some(handle)) => Ok(handle),
            Ok(None) => {
                let handle = Handle::new(self.gpu(), self.client(), Mode::Default)?;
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
        (self.gpu().kind() == DeviceKind::Hip).then_some(self.properties().ordinal)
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
        self.gpu().drop_closures()?;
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
    /// A kernel's panic or fault that no wait has returned yet. The device stays usable.
    #[doc(alias = "hipDeviceSynchronize")]
    pub fn synchronize(&self) -> Result<()> {
        self.wait(None)
    }

    /// As [`Device::synchronize`], for at most `limit`.
    ///
    /// # Errors
    ///
    /// Also [`Error::Timeout`](crate::Error::Timeout), after which the work goes on.
    pub fn synchronize_timeout(&self, limit: Duration) -> Result<()> {
        self.wait(Some((Instant::now(), limit)))
    }

    fn wait(&self, limit: Option<(Instant, Duration)>) -> Result<()> {
        let gpu = self.gpu();
        gpu.enter()?;
        let mark = |queue: Arc<Queue>| (queue.submitted(), queue);
        let marks: Vec<_> = gpu.queues().into_iter().map(mark).collect();
        let clients = self.clients();
        let (own, others): (Vec<_>, Vec<_>) = marks
            .into_iter()
            .partition(|(_, queue)| clients.contains(&queue.client));
        for (ticket, queue) in own.iter().chain(&others) {
            queue.synchronize(*ticket, limit)?;
        }
        own.into_iter()
            .try_for_each(|(ticket, queue)| queue.report(ticket))?;
        // Freeing can wait for work that has started since.
        if limit.is_none() {
            gpu.drop_closures()?;
            gpu.collect()
        } else {
            Ok(())
        }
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
        match self.gpu().kind() {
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
