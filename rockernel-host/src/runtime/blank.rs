//! Memory that must read as zeros, and is zeroed only where its first use does not overwrite it anyway.

use std::ops::Range;
use std::sync::atomic::Ordering::{Acquire, Release};
use std::sync::{Arc, Weak};

use rangemap::RangeSet;

use super::{Access, Gpu, Mode, Queue, Resource, thread};
use crate::Result;
use crate::backend::{Contents, Pattern, RawStream};
use crate::sync::atomic::AtomicBool;
use crate::sync::{Mutex, Rank};

/// What a new allocation's bytes are to be until something writes them.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Initial {
    pub is_zero: bool,
    /// Whether the emulator's checker is to report a kernel that reads them.
    pub is_watched: bool,
}

/// The parts of an allocation that nothing has used yet.
#[derive(Debug)]
pub(super) struct Blank {
    initial: Initial,
    /// The stream for which it was allocated. That may still be running the previous owner's commands.
    queue: Weak<Queue>,
    has_any: AtomicBool,
    ranges: Mutex<RangeSet<u64>>,
}

impl Resource {
    /// Has these bytes of a new allocation set up before their first use.
    pub fn make_blank(&self, range: Range<u64>, initial: Initial, queue: &Arc<Queue>) {
        if range.is_empty() || !(initial.is_zero || initial.is_watched) {
            return;
        }
        _ = self.blank.set(Box::new(Blank {
            initial,
            queue: Arc::downgrade(queue),
            has_any: AtomicBool::new(true),
            ranges: Mutex::new(Rank::Blank, RangeSet::from_iter([range])),
        }));
    }

    #[inline(always)]
    pub fn is_partly_blank(&self) -> bool {
        self.blank
            .get()
            .is_some_and(|blank| blank.has_any.load(Acquire))
    }
}

impl Access<'_> {
    /// Sets up the blank bytes that a command on `queue` is about to use.
    #[cold]
    pub(super) fn initialise_for(&self, queue: &Arc<Queue>) -> Result<()> {
        // A captured fill would be repeated by each replay, and would not have run before the first. A stream
        // can copy from another device's memory, but cannot fill it.
        if queue.is_capturing() || !std::ptr::eq(queue.gpu, self.resource.gpu) {
            return self.initialise_apart();
        }
        let is_overwritten = self.mode == Mode::Overwrite && self.rows.is_none();
        self.with_blank_parts(|blank, part| {
            // To the checker, a copy of unwritten bytes writes nothing.
            if !is_overwritten || blank.initial.is_watched {
                blank.initialise_on(queue, part)?;
            }
            Ok(())
        })
    }

    /// Sets up its blank bytes for work that no stream's order covers, such as that on a raw pointer.
    fn initialise_apart(&self) -> Result<()> {
        self.with_blank_parts(|blank, part| {
            let mut is_busy = false;
            for dependency in part.dependencies() {
                is_busy |= !dependency.queue.poll(dependency.ticket)?;
            }
            // Until the previous owner's commands end, only the allocating stream may be given raw work on it.
            if let Some(queue) = blank
                .queue
                .upgrade()
                .filter(|queue| is_busy && !queue.is_capturing())
                && blank.initialise_on(&queue, part)?
            {
                return Ok(());
            }
            blank.initialise_now(part)
        })
    }

    /// As [`Access::initialise_apart`], for a program that takes a pointer, and cannot be given an error. Whatever
    /// happens, the bytes stay blank until they are zeros.
    pub fn initialise_for_pointer(&self) {
        let gpu = self.resource.gpu;
        if gpu.enter().is_ok() {
            _ = self.initialise_apart();
        } else if thread::is_submitting_to(gpu) {
            // The closure of `external` may call the driver, but its stream is taken.
            _ = self
                .with_blank_parts(|blank, part| thread::as_if_free(|| blank.initialise_now(part)));
        } else {
            // A callback or a handler may do neither, so another thread does it as soon as it can.
            let resource = self.resource.clone();
            let range = self.range.clone();
            let initialise = move || Access::new(&resource, range, Mode::Update).initialise_apart();
            _ = std::thread::Builder::new()
                .name("rockernel-zero".into())
                .spawn(initialise);
        }
    }

    /// Calls `work` with each blank part of its range, which is then blank no more.
    fn with_blank_parts(&self, work: impl Fn(&Blank, &Access<'_>) -> Result<()>) -> Result<()> {
        let Some(blank) = self.resource.blank.get().filter(|_| !self.range.is_empty()) else {
            return Ok(());
        };
        // Another thread that wants to read the same bytes waits here, until it can find the fill to follow.
        let mut ranges = blank.ranges.lock();
        let parts: Vec<_> = (ranges.overlapping(&self.range))
            .map(|part| part.start.max(self.range.start)..part.end.min(self.range.end))
            .collect();
        for part in parts {
            work(
                blank,
                &Access::new(self.resource, part.clone(), Mode::Exclude),
            )?;
            ranges.remove(part);
        }
        blank.has_any.store(!ranges.is_empty(), Release);
        Ok(())
    }
}

impl Blank {
    /// Sets up a part once the previous owner's commands have ended, and waits for that.
    fn initialise_now(&self, part: &Access<'_>) -> Result<()> {
        for dependency in part.dependencies() {
            dependency.queue.drain(dependency.ticket)?;
        }
        let gpu = part.resource.gpu;
        // SAFETY: no command uses these bytes any more, and a new one would wait for the lock on them.
        gpu.now(|stream| unsafe { self.initialise(gpu, stream, part.range.clone()) })
    }

    /// Sets up a part with a command of `queue`. Returns whether it did, which it cannot on a closed stream.
    fn initialise_on(&self, queue: &Arc<Queue>, part: &Access<'_>) -> Result<bool> {
        let Some(_guard) = queue.begin_if_open(part.clone())? else {
            return Ok(false);
        };
        // SAFETY: the bytes are entered as in use until this command ends.
        unsafe { self.initialise(queue.gpu, queue.raw, part.range.clone()) }?;
        Ok(true)
    }

    /// # Safety
    ///
    /// The stream must be `gpu`'s, and the range must be its to write.
    unsafe fn initialise(&self, gpu: &Gpu, stream: RawStream, range: Range<u64>) -> Result<()> {
        let bytes = (range.end - range.start) as usize;
        // SAFETY: the caller vouches for both.
        unsafe {
            if self.initial.is_zero {
                gpu.backend
                    .fill(stream, range.start, Pattern::Byte(0), bytes)?;
            }
            if self.initial.is_watched {
                gpu.backend.annotate(stream, range, Contents::Unwritten)?;
            }
        }
        Ok(())
    }
}
