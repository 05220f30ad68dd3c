//! The emulated GPU and its memory.

use std::ops::Range;
use std::sync::Arc;
use std::sync::atomic::{AtomicU64, Ordering::Relaxed};
use std::time::Duration;

use crate::memory::{Memory, Origin, Region, Written};
use crate::{AccessKind, Arch, Error, Result};

/// How many bytes a copy or fill moves at a time.
const CHUNK: usize = 16 << 10;

/// An emulated GPU. Clones are handles to the same one, and any thread may use them at any time.
#[derive(Clone, Debug)]
pub struct Gpu(Arc<State>);

#[derive(Debug)]
struct State {
    arch: Arch,
    capacity: u64,
    used: AtomicU64,
    memory: Memory,
}

impl Gpu {
    /// The memory of a GPU from [`Gpu::new`], in bytes. The host pays only for what is touched.
    pub const DEFAULT_CAPACITY: u64 = 8 << 30;

    /// A GPU with [`Gpu::DEFAULT_CAPACITY`] bytes of memory.
    pub fn new(arch: Arch) -> Self {
        Self::with_capacity(arch, Self::DEFAULT_CAPACITY)
    }

    /// A GPU with `capacity` bytes of memory.
    pub fn with_capacity(arch: Arch, capacity: u64) -> Self {
        let (used, memory) = Default::default();
        Self(Arc::new(State {
            arch,
            capacity,
            used,
            memory,
        }))
    }

    /// What this GPU emulates.
    pub fn arch(&self) -> Arch {
        self.0.arch
    }

    /// The size of its memory, in bytes.
    pub fn capacity(&self) -> u64 {
        self.0.capacity
    }

    /// How many bytes of its memory are not allocated.
    pub fn available(&self) -> u64 {
        self.0.capacity - self.0.used.load(Relaxed)
    }

    pub(crate) fn is(&self, other: &Self) -> bool {
        Arc::ptr_eq(&self.0, &other.0)
    }

    pub(crate) fn memory(&self) -> &Memory {
        &self.0.memory
    }

    /// Allocates zeroed memory, aligned to 256 bytes, and returns its address.
    ///
    /// The address is also a host address with exposed provenance, valid until [`Gpu::free`] or
    /// until the last handle to the GPU is dropped.
    ///
    /// # Errors
    ///
    /// [`Error::OutOfMemory`].
    pub fn allocate(&self, bytes: u64) -> Result<u64> {
        let State {
            capacity,
            used,
            memory,
            ..
        } = &*self.0;
        let exhausted = || Error::OutOfMemory {
            requested: bytes,
            available: self.available(),
        };
        let reserve = |used: u64| used.checked_add(bytes).filter(|total| total <= capacity);
        used.try_update(Relaxed, Relaxed, reserve)
            .map_err(|_| exhausted())?;
        let region = Region::allocate(bytes, Origin::Allocation);
        let Some(region) = region.and_then(|region| memory.insert(region).ok()) else {
            used.fetch_sub(bytes, Relaxed);
            return Err(exhausted());
        };
        Ok(region.range.start)
    }

    /// Frees an allocation at once. A kernel that still uses it faults, and harms nothing.
    ///
    /// # Errors
    ///
    /// [`Error::NotAllocated`] unless the address came from [`Gpu::allocate`] and is live.
    pub fn free(&self, address: u64) -> Result<()> {
        let region = self.memory().remove(address, Origin::Allocation)?;
        self.0.used.fetch_sub(region.storage.bytes, Relaxed);
        Ok(())
    }

    /// Lets kernels and copies reach only the start of the allocation or mapping at `address`, for a pool
    /// that hands out larger blocks than were asked for. `extent` turns the bytes that they reach into the new
    /// number. With none, any access is a use after free.
    ///
    /// # Errors
    ///
    /// [`Error::NotAllocated`] unless an allocation or a mapping holds the address.
    pub fn set_extent(&self, address: u64, extent: impl FnOnce(u64) -> u64) -> Result<()> {
        self.memory().change(address, |region| {
            let bytes = extent(region.len()).min(region.storage.bytes);
            region.range.end = region.range.start + bytes;
            region.writable = region.range.clone();
        })
    }

    /// Has [`Checks::UNINITIALISED`](crate::Checks::UNINITIALISED) report a kernel that reads one of these
    /// bytes of an allocation before anything has written it again.
    ///
    /// # Errors
    ///
    /// [`Error::Access`].
    pub fn mark_unwritten(&self, range: Range<u64>) -> Result<()> {
        self.check_range(range.start, range.end - range.start)?;
        self.memory().change(range.start, |region| {
            let start = range.start - region.range.start;
            let end = range.end - region.range.start;
            match &region.written {
                Some(written) if !written.is_complete() => written.remove_range(start..end),
                _ => {
                    let written = Written::new(region.storage.bytes);
                    written.add_range(0..start);
                    written.add_range(end..region.storage.bytes);
                    region.written = Some(Arc::new(written));
                }
            }
        })
    }

    /// Undoes [`Gpu::mark_unwritten`].
    ///
    /// # Errors
    ///
    /// [`Error::Access`].
    pub fn mark_written(&self, range: Range<u64>) -> Result<()> {
        let bytes = range.end - range.start;
        let region = self.memory().find(range.start, bytes, AccessKind::Write);
        region.map_err(Error::Access)?.wrote(range.start, bytes);
        Ok(())
    }

    /// Lets kernels reach host memory, or another GPU's, at its own address.
    ///
    /// # Errors
    ///
    /// [`Error::BadMapping`] if the range is empty or overlaps memory that this GPU reaches.
    ///
    /// # Safety
    ///
    /// The range must be valid for reads and writes until [`Gpu::unmap_host`] returns or the GPU
    /// is gone. While a kernel or a copy uses a part of it, the host may touch that part only
    /// through atomics.
    pub unsafe fn map_host(&self, pointer: *mut u8, bytes: usize) -> Result<()> {
        // SAFETY: the caller's promise.
        unsafe { self.map(pointer, bytes, true) }
    }

    /// As [`Gpu::map_host`] on a machine without PCIe atomics: a read-modify-write there faults.
    ///
    /// # Errors
    ///
    /// As [`Gpu::map_host`].
    ///
    /// # Safety
    ///
    /// As [`Gpu::map_host`].
    pub unsafe fn map_host_without_atomics(&self, pointer: *mut u8, bytes: usize) -> Result<()> {
        // SAFETY: the caller's promise.
        unsafe { self.map(pointer, bytes, false) }
    }

    unsafe fn map(&self, pointer: *mut u8, bytes: usize, has_atomics: bool) -> Result<()> {
        let start = pointer.expose_provenance() as u64;
        let range = start..start.wrapping_add(bytes as u64);
        if range.is_empty() {
            return Err(Error::BadMapping(range));
        }
        // SAFETY: `unmap_host` does not return until it has dropped the region.
        self.memory()
            .insert(unsafe { Region::borrow(range, has_atomics) })
            .map(drop)
    }

    /// Undoes [`Gpu::map_host`]. Once it returns, no kernel touches the range again, even one that
    /// is still running.
    ///
    /// # Errors
    ///
    /// [`Error::NotAllocated`] unless a mapping starts at the address.
    pub fn unmap_host(&self, address: u64) -> Result<()> {
        let mut storage = Arc::clone(&self.memory().remove(address, Origin::Host)?.storage);
        // Running kernels let go of it at the end of their time slices.
        while let Err(shared) = Arc::try_unwrap(storage) {
            storage = shared;
            std::thread::sleep(Duration::from_micros(20));
        }
        Ok(())
    }

    /// Checks that a range lies within one allocation, mapping or module, and returns that whole.
    ///
    /// # Errors
    ///
    /// [`Error::Access`].
    pub fn check_range(&self, address: u64, bytes: u64) -> Result<Range<u64>> {
        let region = self.memory().find(address, bytes, AccessKind::Read);
        Ok(region.map_err(Error::Access)?.range.clone())
    }

    /// Copies device memory to the host.
    ///
    /// # Errors
    ///
    /// [`Error::Access`].
    pub fn read(&self, address: u64, bytes: &mut [u8]) -> Result<()> {
        self.memory().read(address, bytes).map_err(Error::Access)
    }

    /// Copies host memory to the device. Unlike a kernel, the host may write a module's constants.
    ///
    /// # Errors
    ///
    /// [`Error::Access`].
    pub fn write(&self, address: u64, bytes: &[u8]) -> Result<()> {
        let region = self.memory().write(address, bytes).map_err(Error::Access)?;
        region.wrote(address, bytes.len() as u64);
        Ok(())
    }

    /// Copies within the device. The ranges may overlap.
    ///
    /// # Errors
    ///
    /// [`Error::Access`].
    pub fn copy(&self, to: u64, from: u64, bytes: u64) -> Result<()> {
        let find = |address, kind| self.memory().find(address, bytes, kind);
        let source = find(from, AccessKind::Read).map_err(Error::Access)?;
        let target = find(to, AccessKind::Write).map_err(Error::Access)?;
        source.each_written(from, bytes, |part| {
            target.wrote(to + part.start, part.end - part.start);
        });
        let mut buffer = [0; CHUNK];
        for done in (0..bytes).step_by(CHUNK) {
            let length = (bytes - done).min(CHUNK as u64);
            let offset = if to <= from {
                done
            } else {
                bytes - done - length
            };
            let chunk = &mut buffer[..length as usize];
            self.read(from + offset, chunk)?;
            self.memory()
                .write(to + offset, chunk)
                .map_err(Error::Access)?;
        }
        Ok(())
    }

    /// Writes `count` copies of `pattern`, one after the other.
    ///
    /// # Errors
    ///
    /// [`Error::Access`].
    pub fn fill(&self, address: u64, pattern: &[u8], count: u64) -> Result<()> {
        let bytes = count.saturating_mul(pattern.len() as u64);
        self.memory()
            .find(address, bytes, AccessKind::Write)
            .map_err(Error::Access)?
            .wrote(address, bytes);
        if bytes == 0 {
            return Ok(());
        }
        let chunk = pattern.repeat(CHUNK.div_ceil(pattern.len()).min(count as usize));
        for done in (0..bytes).step_by(chunk.len()) {
            let length = chunk.len().min((bytes - done) as usize);
            self.write(address + done, &chunk[..length])?;
        }
        Ok(())
    }
}
