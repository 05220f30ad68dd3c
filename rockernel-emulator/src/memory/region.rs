//! One contiguous range of memory that kernels can reach.

use std::alloc::{self, Layout};
use std::ops::Range;
use std::ptr::NonNull;
use std::sync::Arc;

use super::Written;
use crate::module::Image;

/// The alignment of `hipMalloc`.
const ALIGN: usize = 256;
/// Unreachable bytes on each side of an allocation, so that a near miss hits no neighbour.
pub(super) const RED_ZONE: usize = 1024;

/// Who made a region, which decides who may remove it.
#[derive(Clone, Copy, Debug, Eq, PartialEq)]
pub(crate) enum Origin {
    Allocation,
    Host,
    /// A module's image or a dispatch's arguments.
    Runtime,
}

/// Host memory that is valid for as long as this value lives.
#[derive(Clone, Debug)]
pub(crate) struct Region {
    pub range: Range<u64>,
    /// The part that kernels may write.
    pub writable: Range<u64>,
    pub has_atomics: bool,
    pub origin: Origin,
    /// Set if the region holds a loaded module.
    pub image: Option<Arc<Image>>,
    /// Set if reads of its unwritten bytes are to be found.
    pub written: Option<Arc<Written>>,
    /// Shared with the regions that this one has replaced, which running kernels may still hold.
    pub storage: Arc<Storage>,
}

impl Region {
    /// Allocates zeroed memory, or returns `None` if the host has too little.
    pub fn allocate(bytes: u64, origin: Origin) -> Option<Self> {
        let padded = usize::try_from(bytes)
            .ok()?
            .checked_add(2 * RED_ZONE + ALIGN)?;
        // With a small alignment this is `calloc`, which leaves large blocks untouched.
        let layout = Layout::from_size_align(padded, 1).ok()?;
        // SAFETY: the red zones make the size non-zero.
        let block = NonNull::new(unsafe { alloc::alloc_zeroed(layout) })?;
        let start = (block.as_ptr().expose_provenance() + RED_ZONE).next_multiple_of(ALIGN) as u64;
        Some(Self {
            range: start..start + bytes,
            writable: start..start + bytes,
            has_atomics: true,
            origin,
            image: None,
            written: None,
            storage: Arc::new(Storage {
                bytes,
                _block: Some(Block { block, layout }),
            }),
        })
    }

    /// Describes memory that someone else owns.
    ///
    /// # Safety
    ///
    /// The range must be valid for reads and writes until the region is dropped.
    pub unsafe fn borrow(range: Range<u64>, has_atomics: bool) -> Self {
        Self {
            storage: Arc::new(Storage {
                bytes: range.end - range.start,
                _block: None,
            }),
            writable: range.clone(),
            has_atomics,
            range,
            origin: Origin::Host,
            image: None,
            written: None,
        }
    }

    /// Notes that `bytes` bytes at `address`, which it holds, have a value.
    pub fn wrote(&self, address: u64, bytes: u64) {
        let start = address - self.range.start;
        match &self.written {
            Some(written) if bytes == self.len() => written.complete(),
            Some(written) => written.add_range(start..start + bytes),
            None => {}
        }
    }

    /// Calls `visit` with offsets from `address` that make up the written part of a range it holds.
    pub fn each_written(&self, address: u64, bytes: u64, mut visit: impl FnMut(Range<u64>)) {
        let start = address - self.range.start;
        match &self.written {
            Some(written) => written.each_written(start..start + bytes, |part| {
                visit(part.start - start..part.end - start);
            }),
            None => visit(0..bytes),
        }
    }

    pub fn len(&self) -> u64 {
        self.range.end - self.range.start
    }
}

/// Whether `bytes` bytes at `address` lie within `range`.
#[inline]
pub(crate) fn covers(range: &Range<u64>, address: u64, bytes: u64) -> bool {
    range.start <= address && address <= range.end && bytes <= range.end - address
}

/// All of a region's memory, of which kernels may reach only the start.
#[derive(Debug)]
pub(crate) struct Storage {
    pub bytes: u64,
    /// `None` if someone else owns the memory.
    _block: Option<Block>,
}

#[derive(Debug)]
struct Block {
    block: NonNull<u8>,
    layout: Layout,
}

// SAFETY: the block is owned, and its pointer is used only to free it.
unsafe impl Send for Block {}
// SAFETY: a shared reference gives no access to the block.
unsafe impl Sync for Block {}

impl Drop for Block {
    fn drop(&mut self) {
        // SAFETY: the block came from the global allocator with this layout.
        unsafe { alloc::dealloc(self.block.as_ptr(), self.layout) }
    }
}

/// How many of a load's bytes must exist. LLVM widens an aligned load of, say, three bytes to a
/// word, and a scalar load of three words to four, which is harmless on the hardware.
#[inline]
pub(crate) fn needed(address: u64, bytes: u64, scalar: bool) -> u64 {
    match bytes {
        4 if scalar => 1,
        16.. if scalar && address.is_multiple_of(bytes) => bytes / 2 + 1,
        4.. if address.is_multiple_of(4) => (bytes - 3).max(3),
        _ => bytes,
    }
}
