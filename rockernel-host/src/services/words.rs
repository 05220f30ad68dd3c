//! Sets up the memory that kernels and the host share, with no kernel of our own.

use std::sync::Arc;
use std::sync::atomic::AtomicU32;

use crate::backend::{Pattern, RawStream};
use crate::runtime::{Gpu, Queue, Resource};
use crate::{MemoryKind, Result};

/// Pinned memory, which the host reads and writes while kernels do.
#[derive(Debug)]
pub(super) struct PinnedWords {
    memory: Arc<Resource>,
    bytes: usize,
}

impl PinnedWords {
    pub fn zeros(gpu: &'static Gpu, bytes: usize) -> Result<Self> {
        let memory = gpu.allocate_idle(MemoryKind::Pinned, bytes)?;
        let start = std::ptr::with_exposed_provenance_mut::<u8>(memory.block.host);
        // SAFETY: the allocation has that size, and nothing else uses it.
        unsafe { start.write_bytes(0, bytes) };
        Ok(Self { memory, bytes })
    }

    /// Where kernels find it.
    pub fn address(&self) -> u64 {
        self.memory.block.device
    }

    /// Where the host finds it, with exposed provenance.
    pub fn host_address(&self) -> usize {
        self.memory.block.host
    }

    #[inline]
    pub fn word(&self, offset: usize) -> &AtomicU32 {
        assert!(offset < self.bytes && offset.is_multiple_of(4));
        let word = std::ptr::with_exposed_provenance_mut(self.host_address() + offset);
        // SAFETY: the word is aligned and lives as long as `self`, and the host accesses it only atomically.
        unsafe { AtomicU32::from_ptr(word) }
    }
}

/// Writes the services' own device memory, between a stream's commands.
#[derive(Clone, Copy)]
pub(super) struct Writer {
    pub gpu: &'static Gpu,
    pub stream: RawStream,
}

impl Writer {
    pub fn on(queue: &Queue) -> Self {
        Self {
            gpu: queue.gpu,
            stream: queue.raw,
        }
    }

    /// Sets `count` words from `address` on.
    ///
    /// # Safety
    ///
    /// The stream must be live, and the words must be its to write until the command has run.
    pub unsafe fn fill(self, address: u64, word: u32, count: usize) -> Result<()> {
        // SAFETY: the caller vouches for both.
        unsafe {
            self.gpu
                .backend
                .fill(self.stream, address, Pattern::Word(word), count)
        }
    }

    /// Sets 64 bits.
    ///
    /// # Safety
    ///
    /// As for [`Writer::fill`].
    pub unsafe fn store(self, address: u64, value: u64) -> Result<()> {
        // SAFETY: the caller vouches for both words.
        unsafe {
            self.fill(address, value as u32, 1)?;
            self.fill(address + 4, (value >> 32) as u32, 1)
        }
    }
}
