//! Watching a dispatch, instruction by instruction: the base of the checker and the profiler.
//!
//! Without an observer, the hooks cost one predictable branch for each instruction.

use crate::{AccessKind, Space};

/// Stops the dispatch. The observer gives the reason once every thread has stopped.
pub struct Halt;

pub type Verdict = Result<(), Halt>;

/// Watches a dispatch.
pub trait Observer: Sync {
    /// Called as each workgroup starts, on the thread that will run it.
    fn workgroup(&self, workgroup: &Workgroup) -> Box<dyn WorkgroupObserver + '_>;
}

/// Watches one workgroup. Its waves take turns on one thread. It is dropped when they have ended.
pub trait WorkgroupObserver {
    /// Whether to hear of every instruction, and not only of fences and the last of each block,
    /// which includes barriers.
    fn wants_every_instruction(&self) -> bool;

    /// A wave is about to execute an instruction.
    fn instruction(&mut self, step: &Step<'_>) -> Verdict;

    /// The instruction is about to store or update memory. Its addresses are not yet checked.
    fn will_write(&mut self, _: &Step<'_>, _: &Access<'_>) {}

    /// The instruction has accessed memory. A flat or two-address instruction reports each part.
    fn access(&mut self, step: &Step<'_>, access: &Access<'_>);

    /// Every wave that has not ended has reached a barrier, and they now go on.
    fn barrier_released(&mut self) {}
}

impl Observer for [&dyn Observer; 2] {
    fn workgroup(&self, workgroup: &Workgroup) -> Box<dyn WorkgroupObserver + '_> {
        Box::new(self.map(|observer| observer.workgroup(workgroup)))
    }
}

impl WorkgroupObserver for [Box<dyn WorkgroupObserver + '_>; 2] {
    fn wants_every_instruction(&self) -> bool {
        self.iter().any(|one| one.wants_every_instruction())
    }

    fn instruction(&mut self, step: &Step<'_>) -> Verdict {
        self.iter_mut().try_for_each(|one| one.instruction(step))
    }

    fn will_write(&mut self, step: &Step<'_>, access: &Access<'_>) {
        self.iter_mut().for_each(|one| one.will_write(step, access));
    }

    fn access(&mut self, step: &Step<'_>, access: &Access<'_>) {
        self.iter_mut().for_each(|one| one.access(step, access));
    }

    fn barrier_released(&mut self) {
        self.iter_mut().for_each(|one| one.barrier_released());
    }
}

/// A workgroup of a dispatch.
#[derive(Clone, Debug)]
pub struct Workgroup {
    /// Its index on each axis.
    pub id: [u32; 3],
    /// Its index over all axes, x fastest.
    pub index: u64,
    /// Its work-items on each axis. One at the grid's edge may have fewer than the others.
    pub size: [u32; 3],
    /// The lanes in a wave.
    pub wave_size: u32,
    /// Its LDS, static and dynamic.
    pub lds_bytes: u32,
    /// Each work-item's stack.
    pub scratch_bytes: u32,
}

impl Workgroup {
    /// How many work-items it has.
    pub fn workitems(&self) -> u32 {
        self.size.iter().product()
    }

    /// How many waves it has.
    pub fn waves(&self) -> u32 {
        self.workitems().div_ceil(self.wave_size)
    }

    /// A bit for each lane of a wave that is a work-item.
    pub fn lanes(&self, wave: usize) -> u64 {
        let count = (self.workitems() - wave as u32 * self.wave_size).min(self.wave_size);
        u64::MAX >> (64 - count)
    }

    /// The index on each axis of the work-item in a lane of a wave.
    pub fn workitem(&self, wave: usize, lane: usize) -> [u32; 3] {
        let (index, [x, y, _]) = (wave as u32 * self.wave_size + lane as u32, self.size);
        [index % x, index / x % y, index / (x * y)]
    }
}

/// A machine instruction.
#[derive(Clone, Copy, Debug)]
pub struct Instruction {
    /// Its address in its code object, as `llvm-objdump` and DWARF give it.
    pub pc: u64,
    /// Its mnemonic, without a suffix for the encoding.
    pub name: &'static str,
    /// What sort it is.
    pub class: Class,
    /// Its size.
    pub bytes: u32,
    /// Whether it is a dual-issue pair with which the hardware can read a register too early.
    pub is_hazardous: bool,
}

/// The sorts of [`Instruction`].
#[derive(Clone, Copy, Debug, Eq, Hash, Ord, PartialEq, PartialOrd)]
pub enum Class {
    /// Scalar arithmetic.
    Scalar,
    /// Vector arithmetic.
    Vector,
    /// WMMA and MFMA.
    Matrix,
    /// Scalar loads and clocks.
    ScalarMemory,
    /// Global, flat and scratch accesses.
    VectorMemory,
    /// LDS accesses, and the permutes that use its hardware.
    Lds,
    /// Branches, calls, returns and `s_endpgm`.
    Branch,
    /// `s_barrier`.
    Barrier,
    /// Waits for stores, and cache write-backs: what a release fence is made of.
    Release,
    /// Cache invalidations: what an acquire fence is made of.
    Acquire,
    /// Other waits, hints and sleeps.
    Other,
}

/// A wave at an instruction.
#[derive(Clone, Copy, Debug)]
pub struct Step<'a> {
    /// The instruction.
    pub instruction: &'a Instruction,
    /// The `pc` of each call that the wave is in, outermost first.
    pub calls: &'a [u64],
    /// The wave's index in its workgroup.
    pub wave: usize,
    /// A bit for each active lane.
    pub exec: u64,
}

/// What the lanes of a wave did in one kind of memory.
#[derive(Clone, Debug)]
pub struct Access<'a> {
    /// The memory. Each lane has scratch of its own.
    pub space: Space,
    /// Read, write or atomic. Atomic loads and stores are encoded as reads and writes.
    pub kind: AccessKind,
    /// Whether it is a scalar load, which is reported as lane 0's.
    pub scalar: bool,
    /// A bit for each lane that took part.
    pub lanes: u64,
    /// Each lane's address, or offset in LDS or scratch.
    pub addresses: &'a [u64],
    /// How many bytes each lane accessed.
    pub bytes: u32,
    /// From bit 0: `glc`, `slc` and `dlc` on RDNA; `sc0`, `nt` and `sc1` on CDNA.
    pub cache: u8,
    /// For a write, each lane's value.
    pub stored: Option<Stored<'a>>,
}

impl Access<'_> {
    /// The address of the first lane that took part.
    pub fn first_address(&self) -> u64 {
        self.addresses[self.lanes.trailing_zeros() as usize]
    }
}

/// The registers that a store wrote to memory.
#[derive(Clone, Copy, Debug)]
pub struct Stored<'a> {
    pub rows: &'a [crate::alu::Row],
    pub shift: u8,
    pub bytes: u8,
}

impl Stored<'_> {
    /// Replaces `bytes` with those of the first `lanes` lanes, active or not.
    pub fn copy_to(&self, bytes: &mut Vec<u8>, lanes: usize) {
        bytes.resize(lanes * usize::from(self.bytes), 0);
        if self.bytes < 4 {
            for (to, word) in bytes
                .chunks_exact_mut(self.bytes.into())
                .zip(&self.rows[0].0)
            {
                (to.iter_mut().zip((word >> self.shift).to_le_bytes()))
                    .for_each(|(to, byte)| *to = byte);
            }
            return;
        }
        let words = bytes.as_chunks_mut().0;
        for (index, row) in self.rows.iter().enumerate() {
            let places = words[index..].iter_mut().step_by(self.rows.len());
            places
                .zip(&row.0)
                .for_each(|(to, word)| *to = word.to_le_bytes());
        }
    }
}
