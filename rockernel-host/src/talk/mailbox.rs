//! The pinned memory in which kernels leave their panics.

use std::mem::offset_of;
use std::sync::Arc;
use std::sync::atomic::{AtomicU32, Ordering};

use rockernel_device::services::wire::{self, Context};

use super::Panic;
use super::launches::Launches;
use crate::Result;
use crate::backend::Transfer;
use crate::gpu::Gpu;
use crate::order::Queue;
use crate::resource::Resource;

const FIRST: usize = offset_of!(wire::Mailbox, first);
const LAST: usize = offset_of!(wire::Mailbox, last);
const END: usize = size_of::<wire::Mailbox>();
/// The start of a context: its two tags, and its mailbox's address.
const HEAD_BYTES: usize = offset_of!(Context, mailbox) + size_of::<u64>();

/// A [`wire::Mailbox`], and behind it the start of a context that reports to it and has not failed.
#[derive(Clone, Debug)]
pub(super) struct Mailbox(Arc<Resource>);

impl Mailbox {
    pub fn new(gpu: &'static Gpu) -> Result<Self> {
        let memory = super::pinned_zeros(gpu, END + HEAD_BYTES)?;
        let field = memory.block.host + END + offset_of!(Context, mailbox);
        // SAFETY: the field is inside the memory and as aligned as a mailbox, and nothing else uses it.
        unsafe { std::ptr::with_exposed_provenance_mut::<u64>(field).write(memory.block.device) };
        Ok(Self(memory))
    }

    pub fn address(&self) -> u64 {
        self.0.block.device
    }

    /// Has the stream's later launches with this context report here, as if none had failed before.
    ///
    /// # Safety
    ///
    /// The context and `self` must live until the stream's commands end.
    pub unsafe fn install(&self, queue: &Queue, context: u64) -> Result<()> {
        let head = (self.0.block.host + END) as u64;
        let transfer = Transfer::row((context, false), (head, true), HEAD_BYTES);
        // SAFETY: the stream lives as long as its queue, and the head never changes.
        unsafe { queue.gpu.backend.copy(queue.raw, &transfer) }
    }

    fn word(&self, offset: usize) -> &AtomicU32 {
        assert!(offset < END && offset.is_multiple_of(4));
        let word = std::ptr::with_exposed_provenance_mut(self.0.block.host + offset);
        // SAFETY: the word is aligned and lives as long as `self`, and the host accesses it only here.
        unsafe { AtomicU32::from_ptr(word) }
    }

    /// The tag of the launch that it describes, or zero.
    pub fn described(&self) -> u32 {
        self.word(FIRST).load(Ordering::Acquire)
    }

    /// The tags of the first and of the last launch that panicked, each if its ticket is at most `upto`.
    fn tags(&self, launches: &Launches, upto: u64) -> [Option<u32>; 2] {
        [FIRST, LAST].map(|offset| {
            let tag = self.word(offset).load(Ordering::Acquire);
            (tag != 0 && launches.ticket(tag) <= upto).then_some(tag)
        })
    }

    /// Whether no launch up to the ticket `upto` has left a panic here.
    pub fn is_clean(&self, launches: &Launches, upto: u64) -> bool {
        self.tags(launches, upto) == [None; 2]
    }

    /// Takes the panic of a launch up to the ticket `upto`.
    pub fn take(&self, launches: &Launches, upto: u64) -> Option<Panic> {
        let [described, latest] = self.tags(launches, upto);
        let kernel = launches.kernel(described.or(latest)?);
        if let Some(latest) = latest {
            // A later launch may fail meanwhile, and then its tag must stay.
            _ = self
                .word(LAST)
                .compare_exchange(latest, 0, Ordering::AcqRel, Ordering::Acquire);
        }
        Some(match described {
            Some(_) => Panic::read(kernel, &self.take_description()),
            None => Panic::undescribed(kernel),
        })
    }

    /// Takes all but `last`, word by word: where replays share the mailbox, one may still be writing it.
    pub fn take_description(&self) -> wire::Mailbox {
        let mut words = [0; END / 4];
        for (index, word) in words.iter_mut().enumerate().skip(FIRST / 4) {
            *word = self.word(4 * index).swap(0, Ordering::Relaxed);
        }
        // SAFETY: any bytes are a mailbox.
        unsafe { std::mem::transmute::<[u32; END / 4], wire::Mailbox>(words) }
    }
}
