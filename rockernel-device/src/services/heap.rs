//! The allocator behind `Vec`, `Box` and `String`.
//!
//! A bitmap says which granules are taken. An allocation sets its bits with atomics, and takes them
//! back if another got there first; freeing clears them, so neighbours merge by themselves. Nobody
//! ever waits for anybody, which the lanes of an AMD wave could not do.
//!
//! A cursor that goes round the heap gives each allocation a place of its own to try. Only if that
//! is taken several times over does it search.

use core::alloc::{GlobalAlloc, Layout};
use core::ops::Range;
use core::ptr;

use super::wire::{GRANULE, Heap, TAG_LASTING_HEAP};
use super::{context, global, needs_heap};
use crate::abi::Header;
use crate::atomic::{Atomic, Ordering, Scope, fence};

/// How many places from the cursor an allocation tries before it searches.
const GUESSES: u32 = 8;
/// How often it searches, while others snatch what it finds.
const SEARCHES: u32 = 16;

struct Allocator;

#[global_allocator]
static ALLOCATOR: Allocator = Allocator;

#[alloc_error_handler]
fn exhausted(layout: Layout) -> ! {
    panic!(
        "memory allocation of {} bytes failed: the heap is full; enlarge it with `Device::set_heap_size`",
        layout.size()
    )
}

// SAFETY: a granule belongs to whoever set its bit, until that one clears it.
unsafe impl GlobalAlloc for Allocator {
    #[inline]
    unsafe fn alloc(&self, layout: Layout) -> *mut u8 {
        Bitmap::current().allocate(granules(layout.size()), granules(layout.align()))
    }

    #[inline]
    unsafe fn dealloc(&self, block: *mut u8, layout: Layout) {
        let bitmap = Bitmap::current();
        if let Some(start) = bitmap.granule_at(block) {
            bitmap.release(start..start + granules(layout.size()));
        }
    }

    #[inline]
    unsafe fn realloc(&self, block: *mut u8, layout: Layout, size: usize) -> *mut u8 {
        let bitmap = Bitmap::current();
        if let Some(start) = bitmap.granule_at(block) {
            let (end, new_end) = (start + granules(layout.size()), start + granules(size));
            if new_end <= end {
                bitmap.release(new_end..end);
                return block;
            }
            if bitmap.claim(end..new_end) {
                return block;
            }
        }
        let moved = bitmap.allocate(granules(size), granules(layout.align()));
        if !moved.is_null() {
            // SAFETY: the blocks are distinct, and the caller passed the old one with its layout.
            unsafe {
                moved.copy_from_nonoverlapping(block, layout.size().min(size));
                self.dealloc(block, layout);
            }
        }
        moved
    }
}

#[inline(always)]
fn granules(bytes: usize) -> usize {
    bytes.div_ceil(GRANULE)
}

/// The heap of the running launch.
#[derive(Clone, Copy)]
pub(crate) struct Bitmap(*const Heap);

impl Bitmap {
    #[inline(always)]
    fn current() -> Self {
        needs_heap();
        let lasting = Header::current().tag & TAG_LASTING_HEAP != 0;
        Self(global(context().heaps[usize::from(lasting)]))
    }

    #[inline(always)]
    fn heap(self) -> &'static Heap {
        // SAFETY: the host gives a heap to each kernel that can get here, and keeps it meanwhile.
        unsafe { &*self.0 }
    }

    #[inline(always)]
    fn len(self) -> usize {
        self.heap().granules as usize
    }

    /// The word that holds the bit of a granule, which must be in the heap.
    #[inline(always)]
    fn word(self, granule: usize) -> &'static Atomic<u64> {
        // SAFETY: the bitmap follows the heap's header, and is only accessed atomically.
        unsafe { Atomic::from_ptr(self.0.add(1).cast::<u64>().cast_mut().add(granule / 64)) }
    }

    /// The granule at which a block starts, unless it is another heap's.
    #[inline(always)]
    fn granule_at(self, block: *mut u8) -> Option<usize> {
        let granule = block.addr().wrapping_sub(self.heap().memory as usize) / GRANULE;
        (granule < self.len()).then_some(granule)
    }

    /// The first granule from `granule` on whose address is a multiple of `align` granules.
    #[inline(always)]
    fn aligned(self, granule: usize, align: usize) -> usize {
        let address = self.heap().memory as usize / GRANULE + granule;
        granule + (address.wrapping_neg() & (align - 1))
    }

    #[inline(never)]
    pub(crate) fn allocate(self, len: usize, align: usize) -> *mut u8 {
        if len > self.len() {
            return ptr::null_mut();
        }
        let block = |start: usize| (self.heap().memory as usize + start * GRANULE) as *mut u8;
        let mut guess = 0;
        for _ in 0..GUESSES {
            let cursor = self.heap().cursor.fetch_add((len + align - 1) as u64);
            // SAFETY: a heap is never empty.
            guess = unsafe { (cursor as usize).checked_rem(self.len()).unwrap_unchecked() };
            let start = self.aligned(guess, align);
            if self.claim(start..start + len) {
                return block(start);
            }
        }
        // The first search starts at the last guess, so that work-items search apart.
        for _ in 0..SEARCHES {
            let mut contended = guess != 0;
            while let Some(start) = self.find(guess, len, align) {
                if self.claim(start..start + len) {
                    return block(start);
                }
                (guess, contended) = (start + 1, true);
            }
            if !contended {
                break;
            }
            guess = 0;
        }
        ptr::null_mut()
    }

    /// The first aligned run of `len` free granules from `from` on.
    #[inline(always)]
    fn find(self, from: usize, len: usize, align: usize) -> Option<usize> {
        let mut start = self.aligned(from, align);
        // All of `start..checked` is free.
        let mut checked = start;
        while start + len <= self.len() {
            if checked == start + len {
                return Some(start);
            }
            let (mask, next) = piece(checked..start + len);
            let word = self.word(checked).load();
            if let Some(last_taken) = (word & mask).checked_ilog2() {
                let taken = (word >> last_taken).trailing_ones();
                start = self.aligned(checked / 64 * 64 + (last_taken + taken) as usize, align);
                checked = start;
            } else {
                checked = next;
            }
        }
        None
    }

    /// Takes all of the granules, or none.
    #[inline(never)]
    pub(crate) fn claim(self, range: Range<usize>) -> bool {
        if range.end > self.len() {
            return false;
        }
        let mut at = range.start;
        while at < range.end {
            let (mask, next) = piece(at..range.end);
            let before = self.word(at).fetch_or(mask);
            if before & mask != 0 {
                self.word(at).fetch_and(before | !mask);
                self.release(range.start..at);
                return false;
            }
            at = next;
        }
        // The last owner's accesses come before ours.
        fence(Ordering::Acquire, Scope::Device);
        true
    }

    #[inline(never)]
    pub(crate) fn release(self, range: Range<usize>) {
        fence(Ordering::Release, Scope::Device);
        let mut at = range.start;
        while at < range.end {
            let (mask, next) = piece(at..range.end);
            self.word(at).fetch_and(!mask);
            at = next;
        }
    }
}

/// The bits that a range, not empty, has in its first word, and the granule after those.
#[inline(always)]
fn piece(range: Range<usize>) -> (u64, usize) {
    let next = range.end.min((range.start | 63) + 1);
    (
        u64::MAX >> (64 - (next - range.start)) << (range.start % 64),
        next,
    )
}
