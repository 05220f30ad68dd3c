//! The words in which a stream's or a graph's launches say whether they have panicked.
//!
//! Each launch that awaits review has its own. They come in blocks, so there are as many as are needed.

use std::collections::VecDeque;
use std::mem::offset_of;
use std::sync::atomic::AtomicU32;
use std::sync::atomic::Ordering::{Acquire, Relaxed};

use rockernel_device::services::wire::Outcome;

use super::words::PinnedWords;
use crate::Result;
use crate::runtime::{Gpu, LaunchNumber};

/// The outcomes in a stream's block. A graph's holds as many whole replays as fit, and at least one.
pub(super) const BLOCK_LAUNCHES: u64 = 1024;

#[derive(Debug, Default)]
pub(super) struct Outcomes {
    /// Oldest first, with no launch missing between them.
    blocks: VecDeque<Block>,
    /// For a graph, the first launch of its next replay.
    pub next_replay: LaunchNumber,
    /// The launch after the last that was taken.
    next_taken: LaunchNumber,
    /// Whether a launch has failed since this was last cleared, so that its tag is still in the context.
    pub has_failure: bool,
}

#[derive(Debug)]
pub(super) struct Block {
    first: LaunchNumber,
    launches: u64,
    words: PinnedWords,
}

/// What a launch that has panicked has left.
#[derive(Clone, Copy, Debug)]
pub(super) struct Panicked {
    /// The index of the mailbox that describes it, unless none was free.
    pub mailbox: Option<usize>,
}

impl Block {
    pub fn new(gpu: &'static Gpu, first: LaunchNumber, launches: u64) -> Result<Self> {
        let words = PinnedWords::zeros(gpu, launches as usize * size_of::<Outcome>())?;
        Ok(Self {
            first,
            launches,
            words,
        })
    }

    /// Where the outcome of a launch starts, if it is in this block.
    #[inline]
    fn offset(&self, launch: LaunchNumber) -> Option<usize> {
        let index = launch.0.checked_sub(self.first.0)?;
        (index < self.launches).then_some(index as usize * size_of::<Outcome>())
    }

    #[inline]
    fn field(&self, launch: LaunchNumber, field: usize) -> Option<&AtomicU32> {
        Some(self.words.word(self.offset(launch)? + field))
    }
}

impl Outcomes {
    pub fn add(&mut self, block: Block) {
        self.blocks.push_back(block);
    }

    /// The device address of an outcome that is in the newest block.
    pub fn address(&self, launch: LaunchNumber) -> Option<u64> {
        let block = self.blocks.back()?;
        Some(block.words.address() + block.offset(launch)? as u64)
    }

    /// Whether a graph's replays have all been reviewed, and the last has left the context as it found it.
    pub fn is_at_rest(&self) -> bool {
        !self.blocks.is_empty() && self.next_taken == self.next_replay && !self.has_failure
    }

    /// Lets the next replay have the numbers and outcomes of the last, which had so many launches.
    pub fn rewind(&mut self, launches: u64) {
        self.next_replay.0 -= launches;
        self.next_taken = self.next_replay;
    }

    /// Whether a launch has panicked so far.
    #[inline]
    pub fn peek(&self, launch: LaunchNumber) -> Option<Panicked> {
        let block = self
            .blocks
            .iter()
            .find(|block| block.offset(launch).is_some())?;
        if block
            .field(launch, offset_of!(Outcome, failed))?
            .load(Acquire)
            == 0
        {
            return None;
        }
        let mailbox = block
            .field(launch, offset_of!(Outcome, mailbox))?
            .load(Relaxed);
        let mailbox = (mailbox as usize).checked_sub(1);
        Some(Panicked { mailbox })
    }

    /// As [`Outcomes::peek`], for a launch that has ended. It frees the blocks of those before it.
    #[inline]
    pub fn take(&mut self, launch: LaunchNumber) -> Option<Panicked> {
        let is_past = |block: &mut Block| block.first.0 + block.launches <= launch.0;
        while self.blocks.pop_front_if(is_past).is_some() {}
        self.next_taken = LaunchNumber(launch.0 + 1);
        let panicked = self.peek(launch);
        self.has_failure |= panicked.is_some();
        panicked
    }
}
