//! The state that one stream's or one graph's launches share with the host.

use std::mem::offset_of;
use std::sync::atomic::AtomicU64;
use std::sync::atomic::Ordering::Relaxed;
use std::sync::{Arc, OnceLock};

use rockernel_device::abi::uses;
use rockernel_device::services::wire::{self, Context, REFUSED, TAG_LASTING_HEAP};

use super::Client;
use super::heap::Heap;
use super::mailbox::Mailboxes;
use super::outcomes::{BLOCK_LAUNCHES, Block, Outcomes};
use super::words::Writer;
use super::worker::{ServiceGuard, Worker};
use crate::backend::Transfer;
use crate::runtime::{Gpu, LaunchNumber, Queue, Reporter, Resource, SubmitGuard};
use crate::sync::{Mutex, Rank};
use crate::{Error, MemoryKind, Result};

/// Made at a stream's first launch, and dropped after its last has been reviewed.
///
/// Launches and replays are prepared under their stream's [`SubmitGuard`], so one at a time. Replays of one
/// graph on several streams are no exception: each follows the one before, and waits for its submission.
#[derive(Debug)]
pub(crate) struct Channel {
    context: Arc<Resource>,
    mailboxes: &'static Mailboxes,
    /// The number of the next launch. Once a graph is captured, that is how many it has.
    next_launch: AtomicU64,
    /// The address of the outcomes that the context points at, once the commands so far have run. It is zero
    /// until the context has been set up.
    installed: AtomicU64,
    outcomes: Mutex<Outcomes>,
    /// The heaps that the context points at: its own, and the device's.
    heaps: Mutex<[Option<Heap>; 2]>,
    worker: OnceLock<Worker>,
}

/// What a launch or a replay needs. Drop it once the driver has that, before the command is committed.
pub(crate) struct Prepared {
    /// That of the launch, or of the replay's first.
    pub number: LaunchNumber,
    pub tag: u32,
    /// Keeps the ring served, if the kernel uses it.
    pub service: Option<ServiceGuard>,
}

impl Channel {
    pub fn new(gpu: &'static Gpu) -> Result<Self> {
        Ok(Self {
            mailboxes: Mailboxes::of(gpu)?,
            context: gpu.allocate_idle(MemoryKind::Device, size_of::<Context>())?,
            next_launch: AtomicU64::new(0),
            installed: AtomicU64::new(0),
            outcomes: Mutex::new(Rank::Channel, Outcomes::default()),
            heaps: Mutex::new(Rank::Channel, [None, None]),
            worker: OnceLock::new(),
        })
    }

    /// The device address of its [`Context`].
    #[inline]
    pub fn context(&self) -> u64 {
        self.context.block.device
    }

    fn field(&self, offset: usize) -> u64 {
        self.context() + offset as u64
    }

    /// Sets up what a kernel with these [`uses`] needs, for the launch that is being submitted.
    #[inline(always)]
    pub fn prepare_launch(
        &self,
        guard: &mut SubmitGuard<'_>,
        uses: u32,
        client: &Client,
    ) -> Result<Prepared> {
        let number = LaunchNumber(self.next_launch.load(Relaxed));
        let is_captured = guard.queue.is_capturing();
        let outcome = if is_captured {
            number.0
        } else {
            number.0 % BLOCK_LAUNCHES
        };
        if outcome == 0 && !is_captured {
            self.install_outcomes(guard.queue, number, BLOCK_LAUNCHES)?;
        }
        self.next_launch.store(number.0 + 1, Relaxed);
        let mut tag = wire::tag(outcome as u32);
        let mut service = None;
        if uses & uses::HEAP != 0 {
            let is_lasting = uses & uses::LASTING_HEAP != 0;
            self.provide_heap(guard, client.heap_bytes(), is_lasting)?;
            tag |= if is_lasting { TAG_LASTING_HEAP } else { 0 };
        }
        if uses & uses::RING != 0 {
            service = self.provide_ring(guard, number, client)?;
        }
        Ok(Prepared {
            number,
            tag,
            service,
        })
    }

    #[cold]
    fn provide_ring(
        &self,
        guard: &SubmitGuard<'_>,
        number: LaunchNumber,
        client: &Client,
    ) -> Result<Option<ServiceGuard>> {
        let worker = self.provide_worker(guard.queue)?;
        if guard.queue.is_capturing() {
            return Ok(None);
        }
        worker.attend(guard, number, client).map(Some)
    }

    /// As [`Channel::prepare_launch`], for a replay of the graph whose channel this is.
    pub fn prepare_replay(&self, guard: &SubmitGuard<'_>, client: &Client) -> Result<Prepared> {
        let launches = self.next_launch.load(Relaxed).max(1);
        let mut outcomes = self.outcomes.lock();
        // A program that waits for each replay pays for no further command.
        let is_at_rest = outcomes.is_at_rest();
        if is_at_rest {
            outcomes.rewind(launches);
        }
        let number = outcomes.next_replay;
        outcomes.has_failure = false;
        drop(outcomes);
        if !is_at_rest {
            let block_launches = launches * (BLOCK_LAUNCHES / launches).max(1);
            self.install_outcomes(guard.queue, number, block_launches)?;
        }
        let next = LaunchNumber(number.0 + launches);
        self.outcomes.lock().next_replay = next;
        let last = LaunchNumber(next.0 - 1);
        let service = self
            .worker
            .get()
            .map(|worker| worker.attend(guard, last, client));
        Ok(Prepared {
            number,
            tag: 0,
            service: service.transpose()?,
        })
    }

    /// Points the context at the outcomes from `first` on, in a new block of this size if the last is used up.
    #[cold]
    fn install_outcomes(
        &self,
        queue: &Queue,
        first: LaunchNumber,
        block_launches: u64,
    ) -> Result<()> {
        let address = loop {
            if let Some(address) = self.outcomes.lock().address(first) {
                break address;
            }
            let block = Block::new(queue.gpu, first, block_launches)?;
            self.outcomes.lock().add(block);
        };
        const {
            assert!(offset_of!(Context, failed) == 0 && offset_of!(Context, outcomes) == 8);
        }
        let installed = self.installed.load(Relaxed);
        let writer = Writer::on(queue);
        // SAFETY: the stream is live, and a channel keeps its memory until its commands have been reviewed.
        unsafe {
            if installed == 0 {
                let template = (self.mailboxes.new_context(), false);
                let transfer =
                    Transfer::row((self.context(), false), template, size_of::<Context>());
                queue.gpu.backend.copy(queue.raw, &transfer)?;
            }
            // The same fill sets the two tags before the address to something that no launch has.
            writer.fill(self.context(), address as u32, 3)?;
            if address >> 32 != installed >> 32 {
                let upper_half = self.field(offset_of!(Context, outcomes) + 4);
                writer.fill(upper_half, (address >> 32) as u32, 1)?;
            }
        }
        self.installed.store(address, Relaxed);
        Ok(())
    }

    #[cold]
    fn provide_heap(
        &self,
        guard: &mut SubmitGuard<'_>,
        bytes: usize,
        is_lasting: bool,
    ) -> Result<()> {
        let index = usize::from(is_lasting);
        let present = self.heaps.lock()[index].clone();
        let heap = if is_lasting {
            Heap::lasting(guard.queue.gpu, bytes)?
        } else {
            Heap::for_launch(guard, bytes, present.as_ref())?
        };
        if present.as_ref().map(Heap::address) != Some(heap.address()) {
            let field = self.field(offset_of!(Context, heaps) + 8 * index);
            // SAFETY: the stream is live, and a channel keeps its memory until its commands have been reviewed.
            unsafe { Writer::on(guard.queue).store(field, heap.address()) }?;
            self.heaps.lock()[index] = Some(heap);
        }
        Ok(())
    }

    /// Gives the heap to the pool, which hands it out again in the order of the launches that still use it.
    pub fn close(&self) {
        let heaps = std::mem::take(&mut *self.heaps.lock());
        drop(heaps);
    }

    fn provide_worker(&self, queue: &Queue) -> Result<&Worker> {
        if let Some(worker) = self.worker.get() {
            return Ok(worker);
        }
        let worker = Worker::new(queue.gpu, self.context())?;
        let field = self.field(offset_of!(Context, ring));
        // SAFETY: the stream is live, and a channel keeps its memory until its commands have been reviewed.
        unsafe { Writer::on(queue).store(field, worker.ring_address()) }?;
        Ok(self.worker.get_or_init(|| worker))
    }
}

impl Reporter for Channel {
    fn conclude(&self, launch: LaunchNumber, kernel: &str, is_cut_short: bool) -> Option<Error> {
        let refusal = self.worker.get().and_then(|worker| worker.conclude(launch));
        let mut outcomes = self.outcomes.lock();
        outcomes.has_failure |= is_cut_short;
        let panicked = outcomes.take(launch)?;
        drop(outcomes);
        let mut panic = self.mailboxes.read(panicked, kernel);
        self.mailboxes.release(panicked);
        if let Some(reason) = refusal.filter(|_| panic.message == REFUSED) {
            panic.message = format!("{REFUSED}: {reason}");
        }
        Some(Error::Panic(Box::new(panic)))
    }

    fn panic_so_far(&self, launch: LaunchNumber, kernel: &str) -> Option<Error> {
        let panicked = self.outcomes.lock().peek(launch)?;
        Some(Error::Panic(Box::new(
            self.mailboxes.read(panicked, kernel),
        )))
    }

    fn salvage(&self) {
        if let Some(worker) = self.worker.get() {
            worker.salvage();
        }
    }
}
