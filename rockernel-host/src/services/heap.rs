//! The memory from which kernels allocate.

use std::mem::offset_of;
use std::sync::Arc;

use rockernel_device::services::wire::{self, GRANULE};

use super::words::Writer;
use crate::backend::Contents;
use crate::runtime::{Access, Gpu, Mode, PerGpu, Queue, Resource, SubmitGuard};
use crate::sync::{Mutex, Rank};
use crate::{MemoryKind, Result};

pub(super) const DEFAULT_BYTES: usize = 32 << 20;
/// What one word of the bitmap covers.
pub(super) const WORD_BYTES: usize = 64 * GRANULE;

/// One allocation: a [`wire::Heap`], its bitmap, and its granules.
#[derive(Clone, Debug)]
pub(super) struct Heap {
    memory: Arc<Resource>,
    /// The size of the granules together: a multiple of [`WORD_BYTES`].
    bytes: usize,
}

/// Where the granules start in a heap's allocation.
fn header_bytes(bytes: usize) -> usize {
    (size_of::<wire::Heap>() + bytes / WORD_BYTES * size_of::<u64>()).next_multiple_of(256)
}

impl Heap {
    /// An empty heap of this size for the launch that is being submitted: its stream's `present` one, if that fits.
    ///
    /// No block of such a heap outlives its launch. Emptying it each time takes back those that a panic has left.
    pub fn for_launch(
        guard: &mut SubmitGuard<'_>,
        bytes: usize,
        present: Option<&Self>,
    ) -> Result<Self> {
        let queue = guard.queue;
        let fitting = present.filter(|heap| heap.bytes == bytes);
        let heap = match fitting {
            Some(heap) => heap.clone(),
            None => Self::allocate(queue.gpu, bytes, Some(queue))?,
        };
        guard.add(Access::whole(&heap.memory, Mode::Exclude))?;
        // SAFETY: the heap is entered as in use until this command ends.
        unsafe {
            match fitting {
                Some(_) => heap.clear(Writer::on(queue))?,
                None => heap.initialise(Writer::on(queue))?,
            }
        }
        Ok(heap)
    }

    /// The device's heap for blocks that may outlive a launch. It has at least this size.
    pub fn lasting(gpu: &'static Gpu, bytes: usize) -> Result<Self> {
        // None is ever freed. The last is the largest, and the one in use.
        static ALL: PerGpu<Mutex<Vec<Heap>>> = PerGpu::new();
        let heaps = ALL.get(gpu);
        let heaps = heaps.unwrap_or_else(|| ALL.insert(gpu, Mutex::new(Rank::Shared, Vec::new())));
        let mut heaps = heaps.lock();
        if let Some(heap) = heaps.last().filter(|heap| heap.bytes >= bytes) {
            return Ok(heap.clone());
        }
        let heap = Self::allocate(gpu, bytes, None)?;
        // SAFETY: no command uses the memory, and `now` waits for these.
        gpu.now(|stream| unsafe { heap.initialise(Writer { gpu, stream }) })?;
        heaps.push(heap.clone());
        Ok(heap)
    }

    fn allocate(gpu: &'static Gpu, bytes: usize, queue: Option<&Arc<Queue>>) -> Result<Self> {
        let memory = gpu.allocate(MemoryKind::Device, header_bytes(bytes) + bytes, queue)?;
        Ok(Self { memory, bytes })
    }

    pub fn address(&self) -> u64 {
        self.memory.block.device
    }

    /// # Safety
    ///
    /// The heap must be the stream's to write until these commands have run.
    unsafe fn initialise(&self, writer: Writer) -> Result<()> {
        let field = |offset: usize| self.address() + offset as u64;
        let start = field(header_bytes(self.bytes));
        let granules = (self.bytes / GRANULE) as u64;
        // SAFETY: the caller vouches for the memory.
        unsafe {
            writer.store(field(offset_of!(wire::Heap, memory)), start)?;
            writer.store(field(offset_of!(wire::Heap, granules)), granules)?;
            // A copy of a block reads its padding and spare capacity, which the checker must not report.
            let blocks = start..start + self.bytes as u64;
            writer
                .gpu
                .backend
                .annotate(writer.stream, blocks, Contents::Written)?;
            self.clear(writer)
        }
    }

    /// Frees every block.
    ///
    /// # Safety
    ///
    /// As for [`Heap::initialise`].
    unsafe fn clear(&self, writer: Writer) -> Result<()> {
        let cursor = offset_of!(wire::Heap, cursor);
        let words = (header_bytes(self.bytes) - cursor) / 4;
        // SAFETY: the caller vouches for the memory.
        unsafe { writer.fill(self.address() + cursor as u64, 0, words) }
    }
}
