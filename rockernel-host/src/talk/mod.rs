//! How running kernels reach the host. `rockernel_device::services::wire` describes the memory.
//!
//! Each stream and each graph has a [`Channel`]. It costs two small allocations; a ring with its
//! thread, and a heap, are added only when a kernel that uses them is launched.

mod handler;
mod heap;
mod launches;
mod mailbox;
mod output;
mod panic;
mod replays;
mod reply;
mod ring;
mod service;
mod spool;
mod text;

use std::mem::offset_of;
use std::sync::atomic::Ordering::{Acquire, Relaxed, Release};
use std::sync::atomic::{AtomicBool, AtomicUsize};
use std::sync::{Arc, Mutex};

pub use handler::HostcallHandler;
pub(crate) use heap::Heaps;
pub use output::CapturedOutput;
pub use panic::Panic;
pub use reply::ReplySlot;
use rockernel_device::abi::uses;
use rockernel_device::services::wire::{Context, REFUSED, TAG_LASTING_HEAP};

use self::heap::Heap;
use self::launches::{Latest, Launches};
use self::mailbox::Mailbox;
use self::output::Destination;
use self::replays::Replays;
use self::service::{Attendance, Server, Service};
use crate::backend::Pattern;
use crate::gpu::Gpu;
use crate::module::Function;
use crate::order::{Mode, Queue};
use crate::resource::Resource;
use crate::{Error, MemoryKind, Result, lock};

/// Where, behind a channel's context, a word waits on its way to pinned memory.
const STAGING: usize = size_of::<Context>();

/// The state of one stream or one graph, made at its first launch and dropped after its last ends.
#[derive(Debug)]
pub(crate) struct Channel {
    context: Arc<Resource>,
    mailbox: Mailbox,
    /// The server locks this to look up a line's launch, and an allocation to look for failures. So it is
    /// unlocked while the server or the driver is used. Turns keep launches from setting up at once.
    state: Arc<Mutex<State>>,
    /// A failure was reported, and the context is not yet reset.
    failed: AtomicBool,
    /// The address of the last launch's function, if that needs no ring or heap. Only turns use it.
    plain: AtomicUsize,
    latest: Latest,
}

#[derive(Debug, Default)]
struct State {
    launches: Launches,
    /// For a graph that has run. Waits then name its replays by number, and not its launches by ticket.
    replays: Option<Replays>,
    service: Option<Service>,
    /// The heaps that the context points at: its own, and the device's.
    heaps: [Option<Heap>; 2],
    /// Heaps that launches up to these tickets may still use.
    replaced: Vec<(u64, Heap)>,
}

/// What a launch's header needs. Drop it once the driver has the launch, before the turn ends.
pub(crate) struct Prepared {
    pub context: u64,
    pub tag: u32,
    _attendance: Option<Attendance>,
}

/// A graph's replay. Drop it once the driver has that, before the turn ends.
pub(crate) struct Replay {
    pub number: u64,
    _attendance: Option<Attendance>,
}

/// Pinned memory, all zeros.
fn pinned_zeros(gpu: &'static Gpu, bytes: usize) -> Result<Arc<Resource>> {
    let memory = gpu.allocate_idle(MemoryKind::Pinned, bytes)?;
    // SAFETY: the allocation has that size, and nothing else uses it.
    unsafe { std::ptr::with_exposed_provenance_mut::<u8>(memory.block.host).write_bytes(0, bytes) };
    Ok(memory)
}

/// Sets words of the runtime's own device memory, between the stream's commands.
fn fill(queue: &Queue, address: u64, word: u32, bytes: usize) -> Result<()> {
    // SAFETY: the stream is live, and a channel keeps its memory until the stream's commands end.
    unsafe {
        queue
            .gpu
            .backend
            .fill(queue.raw, address, Pattern::Word(word), bytes / 4)
    }
}

impl Channel {
    pub fn new(gpu: &'static Gpu) -> Result<Self> {
        let mailbox = Mailbox::new(gpu)?;
        let context = gpu.allocate_idle(MemoryKind::Device, STAGING + size_of::<u32>())?;
        let mut bytes = vec![0; size_of::<Context>()];
        bytes[offset_of!(Context, mailbox)..][..8]
            .copy_from_slice(&mailbox.address().to_le_bytes());
        gpu.write_now(context.block.device, &bytes)?;
        let state = State::default();
        Ok(Self {
            context,
            mailbox,
            latest: state.launches.latest(),
            state: Arc::new(Mutex::new(state)),
            failed: AtomicBool::new(false),
            plain: AtomicUsize::new(0),
        })
    }

    /// Sets up what a launch needs, which is the `ticket`th command of `queue`.
    ///
    /// Every launch calls this during its turn.
    #[inline(always)]
    pub fn prepare(
        &self,
        function: &'static Function,
        queue: &Arc<Queue>,
        ticket: u64,
    ) -> Result<Prepared> {
        let mut prepared = Prepared {
            context: self.context.block.device,
            tag: launches::tag(ticket),
            _attendance: None,
        };
        // Another launch of the same plain kernel only lengthens its run, and that takes no lock.
        if self.plain.load(Relaxed) == std::ptr::from_ref(function).addr()
            && !self.failed.load(Relaxed)
        {
            self.latest.set(ticket);
        } else {
            self.set_up(function, queue, ticket, &mut prepared)?;
        }
        Ok(prepared)
    }

    #[inline(never)]
    fn set_up(
        &self,
        function: &'static Function,
        queue: &Arc<Queue>,
        ticket: u64,
        prepared: &mut Prepared,
    ) -> Result<()> {
        let (mut destination, mut server) = (None, None);
        self.recover(queue)?;
        if function.uses & uses::HEAP != 0 {
            let lasting = function.uses & uses::LASTING_HEAP != 0;
            self.provide_heap(queue, ticket, lasting)?;
            prepared.tag |= if lasting { TAG_LASTING_HEAP } else { 0 };
        }
        if function.uses & uses::RING != 0 {
            destination = Some(Destination::current());
            server = Some(self.provide_service(queue)?);
        }
        let failed = || self.mailbox.described();
        lock(&self.state)
            .launches
            .push(ticket, &function.name, destination, failed);
        let is_plain = function.uses & (uses::RING | uses::HEAP) == 0;
        let address = std::ptr::from_ref(function).addr();
        self.plain
            .store(if is_plain { address } else { 0 }, Relaxed);
        if let Some(server) = server.filter(|_| queue.mode != Mode::Capture) {
            prepared._attendance = Some(server.attend(queue)?);
        }
        Ok(())
    }

    /// As [`Channel::prepare`], for a graph that is about to run on `queue`.
    pub fn replay(&self, queue: &Arc<Queue>) -> Result<Replay> {
        let number = self.provide_mailbox(queue)?;
        self.recover(queue)?;
        let server = self.server();
        if server.is_some() {
            lock(&self.state).launches.redirect(&Destination::current());
        }
        Ok(Replay {
            number,
            _attendance: server.map(|server| server.attend(queue)).transpose()?,
        })
    }

    fn with_replays<R>(&self, work: impl FnOnce(&mut Replays) -> R) -> R {
        let replays = &mut lock(&self.state).replays;
        work(replays.get_or_insert_with(|| Replays::new(&self.mailbox)))
    }

    /// Points the context at the next replay's mailbox, and gives that replay's number.
    fn provide_mailbox(&self, queue: &Queue) -> Result<u64> {
        let mut new = None;
        let (number, mailbox) = loop {
            match self.with_replays(|replays| replays.begin(new)) {
                Some(begun) => break begun,
                None => new = Some(Mailbox::new(queue.gpu)?),
            }
        };
        if self.with_replays(|replays| replays.installed != mailbox.address()) {
            // SAFETY: a channel keeps its memory until the stream's commands end.
            unsafe { mailbox.install(queue, self.field(0)) }?;
            self.with_replays(|replays| replays.installed = mailbox.address());
        }
        Ok(number)
    }

    /// After a failure, lets the next one be described, and takes back what the failed launch leaked.
    fn recover(&self, queue: &Queue) -> Result<()> {
        if !self.failed.load(Relaxed) || !self.failed.swap(false, Acquire) {
            return Ok(());
        }
        let heap = lock(&self.state).heaps[0].clone();
        // The two tags come first.
        fill(queue, self.field(0), 0, offset_of!(Context, mailbox))
            .and_then(|()| heap.map_or(Ok(()), |heap| heap.clear(queue)))
            .inspect_err(|_| self.note_fault())
    }

    /// Notes that the device cut a launch short, so that what it allocated is still taken.
    pub fn note_fault(&self) {
        self.failed.store(true, Release);
    }

    /// Writes out what has been printed so far.
    pub fn flush(&self) {
        self.server().inspect(|server| server.flush());
    }

    fn server(&self) -> Option<Arc<Server>> {
        lock(&self.state).service.as_ref().map(Service::server)
    }

    fn field(&self, offset: usize) -> u64 {
        self.context.block.device + offset as u64
    }

    /// Points a field of the context at something, for the stream's later commands.
    fn point(&self, queue: &Queue, offset: usize, address: u64) -> Result<()> {
        fill(queue, self.field(offset), address as u32, 4)?;
        fill(queue, self.field(offset + 4), (address >> 32) as u32, 4)
    }

    #[cold]
    fn provide_heap(&self, queue: &Queue, ticket: u64, lasting: bool) -> Result<()> {
        let index = usize::from(lasting);
        let present = lock(&self.state).heaps[index].clone();
        if let Some(heap) = queue
            .gpu
            .heaps
            .other_heap(queue, lasting, present.as_ref())?
        {
            self.point(
                queue,
                offset_of!(Context, heaps) + 8 * index,
                heap.address(),
            )?;
            let mut state = lock(&self.state);
            let old = state.heaps[index].replace(heap);
            state.replaced.extend(old.map(|old| (ticket, old)));
        }
        Ok(())
    }

    #[cold]
    fn provide_service(&self, queue: &Queue) -> Result<Arc<Server>> {
        if let Some(server) = self.server() {
            return Ok(server);
        }
        let service = Service::new(&self.context, Arc::downgrade(&self.state))?;
        self.point(queue, offset_of!(Context, ring), service.ring_address())?;
        Ok(lock(&self.state).service.insert(service).server())
    }

    /// As [`Channel::finish`], but only tells whether there is no failure, and leaves one for a wait.
    pub fn is_clean(&self, upto: u64) -> bool {
        self.flush();
        let state = lock(&self.state);
        match &state.replays {
            Some(replays) => replays.is_clean(&state.launches, upto),
            None => self.mailbox.is_clean(&state.launches, upto),
        }
    }

    /// Writes out what was printed up to a stream's ticket or a graph's replay, now that it has ended,
    /// and takes the failure.
    ///
    /// Every wait calls this for each channel that it covers, from any thread.
    pub fn finish(&self, upto: u64) -> Result<()> {
        self.flush();
        let state = &mut *lock(&self.state);
        let panic = match &mut state.replays {
            Some(replays) => replays.take(&state.launches, upto),
            None => {
                let panic = self.mailbox.take(&state.launches, upto);
                state.launches.forget(upto);
                state.replaced.retain(|&(last_use, _)| last_use > upto);
                panic
            }
        };
        let Some(mut panic) = panic else {
            return Ok(());
        };
        self.note_fault();
        let refusal = state.service.as_ref().and_then(Service::take_refusal);
        if let Some(reason) = refusal.filter(|_| panic.message == REFUSED) {
            panic.message = format!("{REFUSED}: {reason}");
        }
        Err(Error::Panic(Box::new(panic)))
    }
}
