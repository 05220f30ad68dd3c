//! The memory from which kernels allocate.

use std::collections::HashMap;
use std::mem::offset_of;
use std::sync::{Arc, Mutex};

use rockernel_device::services::wire::{self, GRANULE};

use super::fill;
use crate::backend::without_init_check;
use crate::gpu::Gpu;
use crate::order::Queue;
use crate::resource::Resource;
use crate::{Device, Error, MemoryKind, Result, lock};

const DEFAULT_BYTES: usize = 32 << 20;
/// What one word of the bitmap covers.
const WORD_BYTES: usize = 64 * GRANULE;

/// What a device knows of heaps. It lives as long as the process.
#[derive(Debug, Default)]
pub(crate) struct Heaps {
    /// The sizes that were set, by opening of the device.
    sizes: Mutex<HashMap<u64, usize>>,
    /// The heaps whose blocks may outlive a launch, and which are therefore never freed. The last is
    /// the largest, and the one in use.
    lasting: Mutex<Vec<Heap>>,
}

impl Heaps {
    fn size(&self, client: u64) -> usize {
        lock(&self.sizes)
            .get(&client)
            .copied()
            .unwrap_or(DEFAULT_BYTES)
    }

    /// The heap for a launch on `queue`, unless that is `present`.
    pub(super) fn other_heap(
        &self,
        queue: &Queue,
        lasting: bool,
        present: Option<&Heap>,
    ) -> Result<Option<Heap>> {
        let bytes = self.size(queue.client);
        if !lasting {
            let outdated = present.is_none_or(|heap| heap.bytes != bytes);
            return outdated.then(|| Heap::new(queue.gpu, bytes)).transpose();
        }
        let mut heaps = lock(&self.lasting);
        if heaps.last().is_none_or(|heap| heap.bytes < bytes) {
            heaps.push(Heap::new(queue.gpu, bytes)?);
        }
        Ok(heaps
            .last()
            .filter(|heap| present.map(Heap::address) != Some(heap.address()))
            .cloned())
    }
}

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
    fn new(gpu: &'static Gpu, bytes: usize) -> Result<Self> {
        let memory = without_init_check(|| {
            gpu.allocate_idle(MemoryKind::Device, header_bytes(bytes) + bytes)
        })?;
        let start = memory.block.device;
        gpu.zero_now(start, header_bytes(bytes))?;
        let set =
            |offset: usize, value: u64| gpu.write_now(start + offset as u64, &value.to_le_bytes());
        set(
            offset_of!(wire::Heap, memory),
            start + header_bytes(bytes) as u64,
        )?;
        set(offset_of!(wire::Heap, granules), (bytes / GRANULE) as u64)?;
        Ok(Self { memory, bytes })
    }

    pub fn address(&self) -> u64 {
        self.memory.block.device
    }

    /// Frees every block, between the stream's commands.
    pub fn clear(&self, queue: &Queue) -> Result<()> {
        let cursor = offset_of!(wire::Heap, cursor);
        fill(
            queue,
            self.address() + cursor as u64,
            0,
            header_bytes(self.bytes) - cursor,
        )
    }
}

impl Device {
    /// The size of the heap from which kernels allocate, in bytes: 32 MiB unless it was set.
    pub fn heap_size(&self) -> usize {
        self.gpu().heaps.size(self.clients()[0])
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
        let bytes = bytes.max(1).next_multiple_of(WORD_BYTES);
        lock(&gpu.heaps.sizes).extend(self.clients().map(|client| (client, bytes)));
        Ok(())
    }
}
