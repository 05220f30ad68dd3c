//! Allocations, pinned ranges, and which GPUs may reach each.

use std::collections::BTreeMap;
use std::ops::Range;
use std::sync::Mutex;

use rockernel_emulator::Gpu;

use crate::abi::{List, Out, Result, Status, lock, require};
use crate::machine::{Agent, MACHINE};
use crate::mapping::Mapping;
use crate::pool::{PAGE, Pool};

static ALLOCATIONS: Mutex<BTreeMap<u64, Allocation>> = Mutex::new(BTreeMap::new());
static PINS: Mutex<Vec<Pin>> = Mutex::new(Vec::new());

/// Fresh memory holds what its last user left, so nothing may rely on its being zero.
const GARBAGE: u8 = 0xa5;
/// Only so much of an allocation is filled, so that a huge one costs nothing until it is used.
const GARBAGE_BYTES: u64 = 1 << 20;

struct Allocation {
    // Declared first, so that GPUs lose the pages before the process does.
    mappings: BTreeMap<Agent, Mapping>,
    pages: Pages,
    pool: Pool,
    owner: Agent,
}

struct Pin {
    range: Range<u64>,
    pool: Pool,
    _mappings: Vec<Mapping>,
}

/// Whole pages, and after them one that no GPU is given.
struct Pages(Range<u64>);

impl Pages {
    fn new(bytes: u64) -> Result<Self> {
        let access = libc::PROT_READ | libc::PROT_WRITE;
        let flags = libc::MAP_PRIVATE | libc::MAP_ANONYMOUS | libc::MAP_NORESERVE;
        let length = (bytes + PAGE) as usize;
        // SAFETY: a new anonymous mapping disturbs no other.
        let start = unsafe { libc::mmap(std::ptr::null_mut(), length, access, flags, -1, 0) };
        require(start != libc::MAP_FAILED, Status::OUT_OF_RESOURCES)?;
        // SAFETY: that many bytes were just mapped.
        unsafe { start.write_bytes(GARBAGE, bytes.min(GARBAGE_BYTES) as usize) };
        Ok(Self(start as u64..start as u64 + bytes))
    }

    fn bytes(&self) -> u64 {
        self.0.end - self.0.start
    }
}

impl Drop for Pages {
    fn drop(&mut self) {
        // SAFETY: this is the mapping that `new` made, and its owner has freed it.
        unsafe { libc::munmap(self.0.start as *mut _, (self.bytes() + PAGE) as usize) };
    }
}

impl Allocation {
    /// Lets exactly these agents, and the owner, reach it.
    fn allow(&mut self, agents: &[Agent]) -> Result {
        for &agent in agents.iter().chain([&self.owner]) {
            if let Some(device) = agent.device()? {
                let has_atomics = agent == self.owner || MACHINE.pcie_atomics;
                // SAFETY: the mapping is dropped before the pages are.
                let map = || unsafe { device.space.map(self.pages.0.clone(), has_atomics) };
                self.mappings.entry(agent).or_insert_with(map);
            }
        }
        self.mappings
            .retain(|agent, _| *agent == self.owner || agents.contains(agent));
        Ok(())
    }
}

/// The bytes of an agent's memory that are not allocated.
pub fn available(agent: Agent) -> u64 {
    unallocated(&lock(&ALLOCATIONS), agent)
}

fn unallocated(allocations: &BTreeMap<u64, Allocation>, agent: Agent) -> u64 {
    let owned = allocations
        .values()
        .filter(|allocation| allocation.owner == agent);
    Gpu::DEFAULT_CAPACITY
        - owned
            .map(|allocation| allocation.pages.bytes())
            .sum::<u64>()
}

#[unsafe(no_mangle)]
extern "C" fn hsa_amd_memory_pool_allocate(
    pool: Pool,
    bytes: u64,
    _flags: u32,
    out: Out,
) -> Result {
    require(bytes != 0, Status::INVALID_ARGUMENT)?;
    let owner = pool.owner()?;
    require(
        !pool.is_lds() && bytes <= Gpu::DEFAULT_CAPACITY,
        Status::INVALID_ALLOCATION,
    )?;
    let mut allocations = lock(&ALLOCATIONS);
    require(
        bytes <= unallocated(&allocations, owner),
        Status::OUT_OF_RESOURCES,
    )?;
    let pages = Pages::new(bytes.next_multiple_of(PAGE))?;
    let start = pages.0.start;
    let mut allocation = Allocation {
        mappings: BTreeMap::new(),
        pages,
        pool,
        owner,
    };
    allocation.allow(&[])?;
    out.put(start)?;
    allocations.insert(start, allocation);
    Ok(())
}

#[unsafe(no_mangle)]
extern "C" fn hsa_amd_memory_pool_free(address: u64) -> Result {
    let allocation = lock(&ALLOCATIONS).remove(&address);
    require(
        allocation.is_some() || address == 0,
        Status::INVALID_ALLOCATION,
    )
}

#[unsafe(no_mangle)]
extern "C" fn hsa_amd_agents_allow_access(
    count: u32,
    agents: List<Agent>,
    flags: usize,
    address: u64,
) -> Result {
    require(
        count != 0 && flags == 0 && address != 0,
        Status::INVALID_ARGUMENT,
    )?;
    let mut allocations = lock(&ALLOCATIONS);
    let allocation = allocations
        .get_mut(&address)
        .ok_or(Status::INVALID_ALLOCATION)?;
    allocation.allow(&agents.read(count as usize)?)
}

#[unsafe(no_mangle)]
extern "C" fn hsa_amd_memory_lock_to_pool(
    address: u64,
    bytes: u64,
    agents: List<Agent>,
    count: u32,
    pool: Pool,
    flags: u32,
    device_address: Out,
) -> Result {
    require(
        address != 0 && bytes != 0 && flags == 0,
        Status::INVALID_ARGUMENT,
    )?;
    require(pool.owner()? == Agent::CPU, Status::INVALID_MEMORY_POOL)?;
    let agents = agents.read(count as usize)?;
    agents
        .iter()
        .try_for_each(|agent| agent.device().map(drop))?;
    let range = address..address.checked_add(bytes).ok_or(Status::ERROR)?;
    let pages = address / PAGE * PAGE..range.end.next_multiple_of(PAGE);
    let length = (pages.end - pages.start) as usize;
    // SAFETY: this only asks whether the pages exist.
    let exist = unsafe { libc::msync(pages.start as *mut _, length, libc::MS_ASYNC) } == 0;
    require(exist, Status::ERROR)?;
    let chosen = MACHINE
        .devices
        .iter()
        .filter(|gpu| count == 0 || agents.contains(&gpu.agent));
    // SAFETY: the caller keeps pinned memory alive while GPUs use it.
    let _mappings = chosen
        .map(|device| unsafe { device.space.map(pages.clone(), MACHINE.pcie_atomics) })
        .collect();
    device_address.put(address)?;
    lock(&PINS).push(Pin {
        range,
        pool,
        _mappings,
    });
    Ok(())
}

#[unsafe(no_mangle)]
extern "C" fn hsa_amd_memory_unlock(address: u64) -> Result {
    let mut pins = lock(&PINS);
    // Pins of one address cannot be told apart, so the longest stays until the last is gone.
    let same = pins
        .iter()
        .enumerate()
        .filter(|(_, pin)| pin.range.start == address);
    if let Some((position, _)) = same.min_by_key(|(_, pin)| pin.range.end) {
        pins.swap_remove(position);
    }
    Ok(())
}

/// `hsa_amd_pointer_info_t`.
#[derive(Default)]
#[repr(C)]
struct PointerInfo {
    size: u32,
    kind: u32,
    agent_base: u64,
    host_base: u64,
    bytes: u64,
    user_data: u64,
    owner: u64,
    flags: u32,
}

#[unsafe(no_mangle)]
extern "C" fn hsa_amd_pointer_info(
    address: u64,
    info: Option<&mut PointerInfo>,
    allocator: usize,
    _: Out,
    _: Out,
) -> Result {
    const ALLOCATED: u32 = 1;
    const PINNED: u32 = 2;
    let info = info.ok_or(Status::INVALID_ARGUMENT)?;
    require(address != 0 && allocator == 0, Status::INVALID_ARGUMENT)?;
    let allocated = || {
        let allocations = lock(&ALLOCATIONS);
        let (_, found) = allocations.range(..=address).next_back()?;
        found
            .pages
            .0
            .contains(&address)
            .then(|| (ALLOCATED, found.pages.0.clone(), found.pool))
    };
    let pinned = || {
        let pins = lock(&PINS);
        let pin = pins.iter().find(|pin| pin.range.contains(&address))?;
        Some((PINNED, pin.range.clone(), pin.pool))
    };
    *info = PointerInfo {
        size: info.size,
        ..PointerInfo::default()
    };
    if let Some((kind, range, pool)) = allocated().or_else(pinned) {
        (info.kind, info.owner, info.flags) = (kind, pool.owner()?.0, pool.flags);
        (info.agent_base, info.host_base) = (range.start, range.start);
        info.bytes = range.end - range.start;
    }
    Ok(())
}
