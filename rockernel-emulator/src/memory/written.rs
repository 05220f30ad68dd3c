//! Which bytes of an allocation, or of LDS, hold a value.

use std::ops::Range;
use std::sync::atomic::Ordering::Relaxed;
use std::sync::atomic::{AtomicBool, AtomicU64};

use crate::alu::lanes;

/// A bit for each byte. Whatever orders two accesses to a byte orders those to its bit.
#[derive(Debug)]
pub(crate) struct Written {
    blocks: Box<[AtomicU64]>,
    /// Set once every byte counts as written, whatever the bits say.
    complete: AtomicBool,
}

impl Written {
    const BLOCK: u64 = 64;

    pub fn new(bytes: u64) -> Self {
        let blocks = Box::new_zeroed_slice(bytes.div_ceil(Self::BLOCK) as usize);
        Self {
            // SAFETY: zeros are an integer. A large block stays untouched until it is used.
            blocks: unsafe { blocks.assume_init() },
            complete: AtomicBool::new(false),
        }
    }

    pub fn clear(&mut self) {
        self.blocks.fill_with(AtomicU64::default);
    }

    #[inline]
    pub fn is_complete(&self) -> bool {
        self.complete.load(Relaxed)
    }

    pub fn complete(&self) {
        self.complete.store(true, Relaxed);
    }

    /// Which of a block's bytes in `mask` are unwritten.
    #[inline]
    fn missing(&self, block: u64, mask: u64) -> u64 {
        let bits = self.blocks.get(block as usize);
        bits.map_or(0, |bits| mask & !bits.load(Relaxed))
    }

    #[inline]
    fn add(&self, block: u64, mask: u64) {
        if self.missing(block, mask) != 0 {
            self.blocks[block as usize].fetch_or(mask, Relaxed);
        }
    }

    #[inline]
    pub fn has_all(&self, range: Range<u64>) -> bool {
        blocks(range).all(|(block, mask)| self.missing(block, mask) == 0)
    }

    /// The offsets in a range of the bytes that are unwritten.
    pub fn unwritten(&self, range: Range<u64>) -> impl Iterator<Item = u64> {
        blocks(range).flat_map(|(block, mask)| {
            lanes(self.missing(block, mask)).map(move |byte| block * Self::BLOCK + byte as u64)
        })
    }

    #[inline]
    pub fn add_range(&self, range: Range<u64>) {
        if !self.is_complete() {
            blocks(range).for_each(|(block, mask)| self.add(block, mask));
        }
    }

    pub fn remove_range(&self, range: Range<u64>) {
        for (block, mask) in blocks(range) {
            self.blocks[block as usize].fetch_and(!mask, Relaxed);
        }
    }

    /// Calls `visit` with ranges that make up the written part of `range`.
    pub fn each_written(&self, range: Range<u64>, mut visit: impl FnMut(Range<u64>)) {
        if self.is_complete() {
            return visit(range);
        }
        for (block, mask) in blocks(range) {
            let mut bits = mask & !self.missing(block, mask);
            while bits != 0 {
                let first = bits.trailing_zeros();
                let end = first + (bits >> first).trailing_ones();
                let base = block * Self::BLOCK;
                visit(base + u64::from(first)..base + u64::from(end));
                bits &= u64::MAX.unbounded_shl(end);
            }
        }
    }
}

/// The blocks of 64 that a range touches, each with a bit for its members that are in the range.
#[inline]
pub(crate) fn blocks(Range { start, end }: Range<u64>) -> impl Iterator<Item = (u64, u64)> {
    (start / Written::BLOCK..end.div_ceil(Written::BLOCK)).map(move |block| {
        let from = |at: u64| {
            let skipped = at.saturating_sub(block * Written::BLOCK).min(64);
            u64::MAX.unbounded_shl(skipped as u32)
        };
        (block, from(start) & !from(end))
    })
}
