//! The stream-ordered pool: a dropped allocation serves the next one without a wait or a driver call.

use std::collections::{HashMap, VecDeque};
use std::sync::Arc;
use std::time::{Duration, Instant};

use super::cleanup::Effort;
use super::hazards::Dependency;
use super::{Gpu, Held, Queue, Resource};
use crate::backend::{ALLOCATION_ALIGN, Block, Extent};
use crate::sync::{sleep, smaller_in_tests};
use crate::{Error, MemoryKind, MemoryUsage, Result};

/// The most blocks that the pool keeps.
const MAX_SPARES: usize = 4096;
/// The most pinned and managed memory that it keeps. Of device memory it keeps a quarter.
const MAX_HOST_BYTES: usize = 1 << 30;
/// Once other streams hold this many blocks or bytes of one size, a request queues up behind them.
const MAX_BUSY: usize = smaller_in_tests(64, 2);
const MAX_BUSY_BYTES: usize = 256 << 20;
/// How long to wait before asking again for memory that the driver is still freeing.
const RETRY: Duration = Duration::from_millis(5);

type Class = (MemoryKind, usize);

struct Spare {
    block: Block,
    pending: Vec<Dependency>,
    age: u64,
}

/// No [`Spare`] is dropped under the pool's lock: its streams' destructors may come back here.
#[derive(Default)]
pub(super) struct Pool {
    /// Oldest first, and never empty.
    spares: HashMap<Class, VecDeque<Spare>>,
    count: usize,
    clock: u64,
    /// The bytes of the spares in device memory, and of the others.
    pooled: [usize; 2],
    /// The bytes of device memory that resources hold.
    in_use: usize,
}

fn side(kind: MemoryKind) -> usize {
    usize::from(kind != MemoryKind::Device)
}

impl Spare {
    /// Whether `queue`, or else the host, could use it with no wait.
    fn is_ready(&self, queue: Option<&Arc<Queue>>) -> bool {
        let ordered =
            |last: &Dependency| queue.is_some_and(|queue| Arc::ptr_eq(queue, &last.queue));
        self.pending
            .iter()
            .all(|last| ordered(last) || last.has_retired())
    }

    fn drain(&self) -> Result<()> {
        self.pending
            .iter()
            .try_for_each(|last| last.queue.drain(last.ticket))
    }
}

impl Pool {
    /// Takes a spare that `pick` accepts. It looks only at the oldest ones, which other streams are most likely
    /// to have finished with, and at the newest, which is most likely the caller's own.
    fn take(&mut self, class: Class, pick: impl Fn(&Spare) -> bool) -> Option<Spare> {
        let spares = self.spares.get_mut(&class)?;
        let mut places = (0..spares.len().min(MAX_BUSY)).chain([spares.len() - 1]);
        let spare = spares.remove(places.find(|&at| pick(&spares[at]))?)?;
        if spares.is_empty() {
            self.spares.remove(&class);
        }
        self.count -= 1;
        self.pooled[side(class.0)] -= class.1;
        Some(spare)
    }

    fn take_oldest(&mut self, pick: impl Fn(Class, &Spare) -> bool) -> Option<(Class, Spare)> {
        let fronts = self
            .spares
            .iter()
            .map(|(&class, spares)| (class, &spares[0]));
        let picked = fronts.filter(|&(class, spare)| pick(class, spare));
        let (class, _) = picked.min_by_key(|(_, spare)| spare.age)?;
        Some((class, self.take(class, |_| true)?))
    }
}

/// Rounds a size up by at most an eighth, and at most 2 MiB.
fn size_class(bytes: usize) -> usize {
    let step = (bytes.min(32 << 20).next_power_of_two() / 16).max(ALLOCATION_ALIGN);
    bytes.next_multiple_of(step)
}

impl Gpu {
    /// Allocates memory that no command is using. Its contents are unspecified.
    pub fn allocate_idle(&'static self, kind: MemoryKind, bytes: usize) -> Result<Arc<Resource>> {
        self.allocate(kind, bytes, None)
    }

    /// Allocates at most `isize::MAX` bytes, most likely for use on `queue`.
    pub fn allocate(
        &'static self,
        kind: MemoryKind,
        bytes: usize,
        queue: Option<&Arc<Queue>>,
    ) -> Result<Arc<Resource>> {
        self.enter()?;
        if bytes == 0 {
            return Ok(Resource::memory(
                self,
                kind,
                Block::default(),
                Held::Nothing,
                Vec::new(),
            ));
        }
        let size = size_class(bytes);
        let (block, pending) = match self.reuse((kind, size), queue)? {
            Some(spare) => (spare.block, spare.pending),
            None => (self.allocate_anew(kind, size, bytes)?, Vec::new()),
        };
        if kind == MemoryKind::Device {
            self.pool.lock().in_use += size;
        }
        let extent = if pending.iter().all(Dependency::has_retired) {
            Extent::Exactly(bytes)
        } else {
            Extent::AtLeast(bytes)
        };
        self.backend.set_extent(block, extent);
        Ok(Resource::memory(
            self,
            kind,
            block,
            Held::Memory(kind, block, size),
            pending,
        ))
    }

    fn reuse(&self, class: Class, queue: Option<&Arc<Queue>>) -> Result<Option<Spare>> {
        let mut pool = self.pool.lock();
        if let Some(spare) = pool.take(class, |spare| spare.is_ready(queue)) {
            return Ok(Some(spare));
        }
        let Some(busy) = pool.spares.get(&class) else {
            return Ok(None);
        };
        let (count, oldest) = (busy.len(), busy[0].pending.clone());
        drop(pool);
        for last in oldest {
            last.queue.poll(last.ticket)?;
        }
        let crowded = count >= MAX_BUSY || (count > 1 && count * class.1 >= MAX_BUSY_BYTES);
        let spare = self
            .pool
            .lock()
            .take(class, |spare| crowded || spare.is_ready(queue));
        if let (Some(spare), None) = (&spare, queue) {
            spare.drain()?;
        }
        Ok(spare)
    }

    fn allocate_anew(&self, kind: MemoryKind, size: usize, requested: usize) -> Result<Block> {
        if kind != MemoryKind::Device || size <= self.properties.memory_bytes {
            self.collect_some()?;
            if let Some(block) = self.backend.allocate(kind, size)? {
                return Ok(block);
            }
            // A dropped stream or graph may hold memory until its work has ended.
            self.collect(Effort::Wait)?;
            self.trim()?;
            let start = Instant::now();
            loop {
                if let Some(block) = self.backend.allocate(kind, size)? {
                    return Ok(block);
                }
                if start.elapsed() >= self.capabilities.free_delay {
                    break;
                }
                sleep(RETRY);
            }
        }
        let free = self
            .backend
            .free_bytes()
            .ok()
            .filter(|_| kind == MemoryKind::Device);
        Err(Error::OutOfMemory {
            device: self.name.clone(),
            kind,
            requested,
            free,
        })
    }

    pub(super) fn recycle(
        &self,
        kind: MemoryKind,
        block: Block,
        bytes: usize,
        pending: Vec<Dependency>,
    ) {
        if pending.is_empty() {
            self.backend.set_extent(block, Extent::Exactly(0));
        }
        let mut pool = self.pool.lock();
        if kind == MemoryKind::Device {
            pool.in_use -= bytes;
        }
        pool.clock += 1;
        pool.count += 1;
        pool.pooled[side(kind)] += bytes;
        let spare = Spare {
            block,
            pending,
            age: pool.clock,
        };
        pool.spares
            .entry((kind, bytes))
            .or_default()
            .push_back(spare);
    }

    /// Frees the spares that `next` picks, each once its commands have ended.
    fn evict(&self, next: impl Fn(&mut Pool) -> Option<(Class, Spare)>) -> Result<()> {
        loop {
            let Some(((kind, bytes), spare)) = next(&mut self.pool.lock()) else {
                return Ok(());
            };
            spare.drain()?;
            // SAFETY: it came from this device, and its commands have ended.
            unsafe { self.backend.free(kind, spare.block, bytes) }?;
        }
    }

    /// Brings the pool within its limits.
    pub(super) fn shrink_pool(&self) -> Result<()> {
        let limits = [self.properties.memory_bytes / 4, MAX_HOST_BYTES];
        self.evict(|pool| {
            let over =
                [0, 1].map(|side| pool.count > MAX_SPARES || pool.pooled[side] > limits[side]);
            over.contains(&true)
                .then(|| pool.take_oldest(|(kind, _), _| over[side(kind)]))?
        })
    }

    /// Frees everything that was dropped, waiting for the commands that still use it.
    pub fn trim(&self) -> Result<()> {
        self.collect_all()?;
        let now = self.pool.lock().clock;
        self.evict(|pool| pool.take_oldest(|_, spare| spare.age <= now))
    }

    pub fn memory_usage(&self) -> Result<MemoryUsage> {
        self.enter()?;
        let (total, free) = (self.properties.memory_bytes, self.backend.free_bytes()?);
        let pool = self.pool.lock();
        Ok(MemoryUsage {
            total,
            free,
            in_use: pool.in_use,
            pooled: pool.pooled[0],
        })
    }
}
