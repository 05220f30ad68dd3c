//! A GPU's address space: which host memory its kernels can reach.

pub(crate) mod raw;
mod region;
mod view;
mod written;

use std::collections::{BTreeMap, VecDeque};
use std::ops::Range;
use std::sync::atomic::{AtomicU64, Ordering};
use std::sync::{Arc, PoisonError, RwLock, RwLockReadGuard, RwLockWriteGuard};

pub(crate) use region::{Origin, Region, covers, needed};
pub(crate) use view::View;
pub(crate) use written::{Written, blocks};

use crate::{AccessKind, BadAccess, Cause, Error, Result, Space};

/// How many freed allocations are remembered, to name a use after free.
const FREED_REMEMBERED: usize = 256;
/// Freed allocations up to this size are kept while remembered, so that their addresses are not
/// handed out again.
const QUARANTINED_BYTES: u64 = 64 << 10;
/// How far from an allocation an address may be for an error to mention it.
const NEAR: u64 = 1 << 20;

#[derive(Debug, Default)]
pub(crate) struct Memory {
    map: RwLock<Map>,
    /// Counts removals and changes, so that threads know when to forget the regions that they hold.
    generation: AtomicU64,
}

#[derive(Debug, Default)]
struct Map {
    live: BTreeMap<u64, Arc<Region>>,
    freed: VecDeque<(Range<u64>, Option<Arc<Region>>)>,
}

impl Map {
    fn remember_freed(&mut self, range: Range<u64>, kept: Option<Arc<Region>>) {
        if self.freed.len() == FREED_REMEMBERED {
            self.freed.pop_front();
        }
        self.freed.push_back((range, kept));
    }
}

impl Memory {
    fn map(&self) -> RwLockReadGuard<'_, Map> {
        self.map.read().unwrap_or_else(PoisonError::into_inner)
    }

    fn map_mut(&self) -> RwLockWriteGuard<'_, Map> {
        self.map.write().unwrap_or_else(PoisonError::into_inner)
    }

    /// Makes a region reachable, unless it overlaps one that is.
    pub fn insert(&self, region: Region) -> Result<Arc<Region>> {
        let Range { start, end } = region.range;
        let mut map = self.map_mut();
        let before = map.live.range(..end.max(start + 1)).next_back();
        if before
            .is_some_and(|(&other, region)| other == start || other + region.storage.bytes > start)
        {
            return Err(Error::BadMapping(start..end));
        }
        let region = Arc::new(region);
        map.live.insert(start, Arc::clone(&region));
        Ok(region)
    }

    /// Makes a region unreachable. Threads that hold it let go when they next check.
    pub fn remove(&self, start: u64, origin: Origin) -> Result<Arc<Region>> {
        let mut map = self.map_mut();
        let region = map
            .live
            .get(&start)
            .filter(|region| region.origin == origin);
        let region = Arc::clone(region.ok_or(Error::NotAllocated(start))?);
        map.live.remove(&start);
        if origin != Origin::Runtime {
            let keep = origin == Origin::Allocation && region.storage.bytes <= QUARANTINED_BYTES;
            map.remember_freed(region.range.clone(), keep.then(|| Arc::clone(&region)));
        }
        self.generation.fetch_add(1, Ordering::Release);
        Ok(region)
    }

    /// Replaces the region at or below `address` with a changed copy. What it no longer reaches counts as freed.
    pub fn change(&self, address: u64, change: impl FnOnce(&mut Region)) -> Result<()> {
        let mut map = self.map_mut();
        let below = map.live.range_mut(..=address).next_back();
        let (_, region) = below
            .filter(|(start, region)| address - **start < region.storage.bytes)
            .ok_or(Error::NotAllocated(address))?;
        let before = region.range.clone();
        let mut changed = Region::clone(region);
        change(&mut changed);
        let is_freed = changed.range.is_empty();
        *region = Arc::new(changed);
        if is_freed {
            map.remember_freed(before, None);
        }
        self.generation.fetch_add(1, Ordering::Release);
        Ok(())
    }

    /// The region that holds the whole range.
    pub fn find(
        &self,
        address: u64,
        bytes: u64,
        kind: AccessKind,
    ) -> Result<Arc<Region>, BadAccess> {
        let map = self.map();
        let below = map
            .live
            .range(..=address)
            .next_back()
            .map(|(_, region)| region);
        if let Some(region) = below.filter(|region| covers(&region.range, address, bytes)) {
            return Ok(Arc::clone(region));
        }
        // A freed range may have been given out again, with the red zone after it.
        let below = below.filter(|region| !region.range.is_empty());
        let is_reused = below.is_some_and(|region| {
            let guarded = region.origin == Origin::Allocation;
            address < region.range.end + if guarded { region::RED_ZONE as u64 } else { 0 }
        });
        let mut freed = map.freed.iter().rev().map(|(range, _)| range);
        let (cause, nearest) = match freed.find(|range| range.contains(&address)) {
            Some(range) if !is_reused => (Cause::UseAfterFree, Some(range)),
            _ => {
                let above = map.live.range(address..).next().map(|(_, region)| region);
                let above = above.filter(|region| !region.range.is_empty());
                let distance = |range: &&Range<u64>| {
                    range.start.saturating_sub(address) + address.saturating_sub(range.end)
                };
                let neighbours = below.into_iter().chain(above).map(|region| &region.range);
                let nearest = neighbours.min_by_key(distance);
                (
                    Cause::OutOfBounds,
                    nearest.filter(|range| distance(range) < NEAR),
                )
            }
        };
        let (space, nearest) = (Space::Global, nearest.cloned());
        Err(BadAccess {
            cause,
            kind,
            space,
            address,
            bytes,
            nearest,
        })
    }

    /// Takes every byte of every allocation as written.
    pub fn forget_unwritten(&self) {
        let map = self.map();
        let tracked = map.live.values().flat_map(|region| &region.written);
        tracked.for_each(|written| written.complete());
    }

    pub fn read(&self, address: u64, bytes: &mut [u8]) -> Result<(), BadAccess> {
        let _region = self.find(address, bytes.len() as u64, AccessKind::Read)?;
        // SAFETY: the region covers the range and is held.
        unsafe { raw::read(address, bytes) };
        Ok(())
    }

    /// Returns the region that it wrote.
    pub fn write(&self, address: u64, bytes: &[u8]) -> Result<Arc<Region>, BadAccess> {
        let region = self.find(address, bytes.len() as u64, AccessKind::Write)?;
        // SAFETY: the region covers the range and is held.
        unsafe { raw::write(address, bytes) };
        Ok(region)
    }
}
