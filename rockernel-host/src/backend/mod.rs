//! What each back end provides: bytes, addresses and handles, with no validation.
//!
//! Every method binds the device's context itself, so any thread may call any of them. The `unsafe`
//! ones share a contract: handles are live and this device's, and memory stays valid, and free of
//! conflicting accesses, until the stream has run the command.

pub(crate) mod cuda;
mod driver;
#[cfg(feature = "emulator")]
pub(crate) mod emulator;
pub(crate) mod hip;

use std::any::Any;
use std::ffi::CStr;
use std::ops::Range;
use std::sync::Arc;
use std::time::Duration;

use rockernel_code_object::Target;

pub(crate) use self::driver::gate;
use crate::{Attributes, Error, MemoryKind, Priority, Properties, Result};

macro_rules! handles {
    ($($name:ident),*) => {$(
        /// A back end's handle, which the driver sees as a pointer.
        #[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
        #[repr(transparent)]
        pub(crate) struct $name(pub usize);
    )*};
}

handles!(RawStream, RawEvent, RawModule, RawFunction, RawGraph);

/// Every allocation starts at a multiple of this.
pub(crate) const ALLOCATION_ALIGN: usize = 256;

/// The addresses of an allocation's first byte.
#[derive(Clone, Copy, Debug, Default)]
pub(crate) struct Block {
    /// For kernels.
    pub device: u64,
    /// For the host, with exposed provenance. Zero for device memory.
    pub host: usize,
}

/// One side of a copy.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Side {
    pub address: u64,
    /// Whether `address` is the host's, pinned or not. Managed memory counts as the device's.
    pub on_host: bool,
    /// The bytes from one row to the next.
    pub pitch: usize,
}

/// A copy of `rows` rows of `width` bytes. Neither is zero.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Transfer {
    pub to: Side,
    pub from: Side,
    pub width: usize,
    pub rows: usize,
}

impl Transfer {
    /// A single row. Each side is an address, and whether that is the host's.
    pub fn row(to: (u64, bool), from: (u64, bool), width: usize) -> Self {
        let [to, from] = [to, from].map(|(address, on_host)| Side {
            address,
            on_host,
            pitch: width,
        });
        Self {
            to,
            from,
            width,
            rows: 1,
        }
    }
}

/// What a fill repeats.
#[derive(Clone, Copy, Debug)]
pub(crate) enum Pattern {
    Byte(u8),
    /// The address is a multiple of four.
    Word(u32),
}

/// One run of a kernel.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Dispatch<'a> {
    pub function: RawFunction,
    /// What a report calls the kernel.
    #[cfg_attr(not(feature = "emulator"), allow(dead_code))]
    pub name: &'a str,
    pub grid: [u32; 3],
    pub block: [u32; 3],
    pub shared_bytes: u32,
    /// The dynamic stack, for which [`Backend::reserve_stack`] was called. Zero for the default.
    #[cfg_attr(not(feature = "emulator"), allow(dead_code))]
    pub stack_bytes: u32,
    pub cooperative: bool,
    /// The explicit arguments, which the back end copies before it returns.
    pub arguments: &'a [u8],
    /// Where each of the compiled kernel's parameters starts in `arguments`.
    pub offsets: &'a [u32],
}

/// Says why a launch did not take a kernel's fast entry, from its arguments, its block and whether it is cooperative.
pub(crate) type Explain = Box<dyn Fn(&[u8], [u32; 3], bool) -> String + Send + Sync>;

/// The outcome of looking for a vendor's GPUs, where the driver does not fail.
#[derive(Clone, Debug)]
pub(crate) enum Probe {
    /// There are this many, and at least one.
    Found(u32),
    /// There is no library or no GPU, as the error explains.
    Absent(Error),
}

/// A host function that a stream runs. It does not unwind.
pub(crate) type Callback = Box<dyn FnOnce() + Send>;

/// Takes the fault of a command.
pub(crate) type FaultSink = Arc<dyn Fn(Error) + Send + Sync>;

/// How many bytes at the start of a block are in use.
#[derive(Clone, Copy, Debug)]
#[cfg_attr(not(feature = "emulator"), allow(dead_code))]
pub(crate) enum Extent {
    Exactly(usize),
    /// So many by its new owner. The commands of the previous one have not ended, and may use more.
    AtLeast(usize),
}

/// Whether a kernel may read some memory without writing it first.
#[derive(Clone, Copy, Debug)]
pub(crate) enum Contents {
    Unwritten,
    Written,
}

/// How back ends differ. The layers above ask for these, and never for the kind of a device.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Capabilities {
    /// Whether a stream goes on after a kernel's fault, which it reports to a [`FaultSink`]. Otherwise the
    /// fault is the error of later calls.
    pub survives_faults: bool,
    /// How long freed memory may take to become available again.
    pub free_delay: Duration,
    /// Whether it grants any amount of managed memory, so that a process which touches too much is killed.
    pub overcommits_managed_memory: bool,
    /// Whether it can profile a kernel.
    #[cfg_attr(not(feature = "emulator"), allow(dead_code))]
    pub counts_instructions: bool,
    /// Whether null is the handle of a stream.
    pub has_null_stream: bool,
    /// Set if code does not show a kernel's whole stack: how many bytes calls may take on top of it.
    pub hidden_stack_bytes: Option<u32>,
}

/// One GPU.
pub(crate) trait Backend: Any + Send + Sync {
    fn properties(&self) -> &Properties;
    fn capabilities(&self) -> Capabilities;
    fn target(&self) -> Target;
    /// Makes this the calling thread's current device, for a foreign library.
    fn bind(&self) -> Result<()>;
    /// Waits until the driver can be torn down, as the process ends. No other thread calls it any more.
    fn settle(&self) -> Result<()> {
        Ok(())
    }

    fn free_bytes(&self) -> Result<usize>;
    /// Allocates at least one byte, or gives `None` if memory is short. Pinned memory is mapped and
    /// coherent: the host and a running kernel see each other's writes.
    fn allocate(&self, kind: MemoryKind, bytes: usize) -> Result<Option<Block>>;
    /// May wait for every stream of the device.
    unsafe fn free(&self, kind: MemoryKind, block: Block, bytes: usize) -> Result<()>;
    /// Pins and maps host memory.
    unsafe fn register(&self, host: usize, bytes: usize) -> Result<Block>;
    unsafe fn unregister(&self, block: Block) -> Result<()>;
    unsafe fn copy(&self, stream: RawStream, transfer: &Transfer) -> Result<()>;
    /// Copies one row from the memory of `peer`, a device of the same kind, to this one's.
    unsafe fn copy_peer(
        &self,
        stream: RawStream,
        peer: &dyn Backend,
        transfer: &Transfer,
    ) -> Result<()>;
    unsafe fn fill(&self, stream: RawStream, at: u64, pattern: Pattern, count: usize)
    -> Result<()>;

    /// Says how much of a block is handed out, to a back end that reports accesses beyond that.
    fn set_extent(&self, _block: Block, _extent: Extent) {}
    /// Whether a kernel's read of memory that the calling thread allocates now, and does not write, is reported.
    fn finds_unwritten_reads(&self) -> bool {
        false
    }
    /// Tells such a back end what device memory holds from here on in the stream.
    unsafe fn annotate(&self, _stream: RawStream, _range: Range<u64>, _: Contents) -> Result<()> {
        Ok(())
    }

    /// A stream that is ordered with no other.
    fn create_stream(&self, priority: Priority) -> Result<RawStream>;
    /// Names who hears of the faults of the stream's later commands, if it [survives](Capabilities) them.
    unsafe fn route_faults(&self, _stream: RawStream, _report: FaultSink) {}
    /// The stream is idle.
    unsafe fn destroy_stream(&self, stream: RawStream) -> Result<()>;
    unsafe fn wait_stream(&self, stream: RawStream) -> Result<()>;
    unsafe fn stream_is_idle(&self, stream: RawStream) -> Result<bool>;
    /// Holds the stream until the event, which may be a peer's and may be destroyed at once.
    unsafe fn follow_event(&self, stream: RawStream, event: RawEvent) -> Result<()>;
    /// Runs `callback` after the stream's earlier work and before its later work.
    unsafe fn call(&self, stream: RawStream, callback: Callback) -> Result<()>;

    /// A new event that marks the stream's present end.
    unsafe fn record_event(&self, stream: RawStream, timed: bool) -> Result<RawEvent>;
    unsafe fn destroy_event(&self, event: RawEvent) -> Result<()>;
    unsafe fn wait_event(&self, event: RawEvent) -> Result<()>;
    unsafe fn event_is_done(&self, event: RawEvent) -> Result<bool>;
    /// The time between two timed events that are done, or zero if `end` came first.
    unsafe fn elapsed(&self, start: RawEvent, end: RawEvent) -> Result<Duration>;

    /// Makes the stream record its commands instead of running them.
    unsafe fn begin_capture(&self, stream: RawStream) -> Result<()>;
    unsafe fn end_capture(&self, stream: RawStream) -> Result<RawGraph>;
    unsafe fn launch_graph(&self, stream: RawStream, graph: RawGraph) -> Result<()>;
    unsafe fn destroy_graph(&self, graph: RawGraph) -> Result<()>;

    /// Loads a code object or PTX that has been parsed, and that outlives the module.
    unsafe fn load_module(&self, image: &[u8]) -> Result<RawModule>;
    unsafe fn unload_module(&self, module: RawModule) -> Result<()>;
    /// A kernel, which lives as long as its module.
    unsafe fn function(&self, module: RawModule, name: &CStr) -> Result<(RawFunction, Attributes)>;
    /// Gives a back end that makes profiles the means to say why this general entry ran.
    unsafe fn set_explanation(&self, _function: RawFunction, _explain: Explain) {}
    /// The device addresses of a global variable.
    unsafe fn global(&self, module: RawModule, name: &CStr) -> Result<Range<u64>>;
    /// How many such workgroups a compute unit holds at once.
    unsafe fn occupancy(&self, function: RawFunction, items: u32, shared_bytes: u32)
    -> Result<u32>;
    /// Gives every later launch at least this much stack for each work-item.
    fn reserve_stack(&self, bytes: u32) -> Result<()>;
    unsafe fn launch(&self, stream: RawStream, dispatch: &Dispatch<'_>) -> Result<()>;
}
