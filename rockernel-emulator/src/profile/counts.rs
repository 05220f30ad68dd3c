//! What a profile holds.

use std::ops::AddAssign;

use super::json::{Json, object};

/// What one launch executed on the emulator. These are counts: the emulator models no timing.
///
/// `Display` prints it as tables.
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
pub struct Profile {
    /// The kernel's path, or a foreign kernel's symbol.
    pub kernel: String,
    /// The symbol of the entry that ran. That of a fast entry ends in `$estimated`, `$fast` or `$wide`.
    pub symbol: String,
    /// `general` if that is the kernel's general entry, and `fast` if it is one of the others.
    pub entry: &'static str,
    /// Why it was the general entry, such as "src/lib.rs:12: the index can reach 1023, and the length is 1000".
    /// The words are for people, and may change.
    pub reason: Option<String>,
    /// The emulated GPU, such as `gfx1100`.
    pub arch: &'static str,
    /// The workgroups on each axis.
    pub grid: [u32; 3],
    /// The work-items of a workgroup on each axis.
    pub block: [u32; 3],
    /// The lanes in a wave.
    pub wave_size: u32,
    /// The waves that ran.
    pub waves: u64,
    /// The whole launch.
    pub total: Counts,
    /// Each source line that ran, by falling number of instructions. It is empty if the code object
    /// has no line tables.
    pub lines: Vec<Line>,
}

/// The part of a [`Profile`] that one source line executed, with the library code that it calls.
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
pub struct Line {
    /// The file, as the compiler was given it.
    pub file: String,
    /// The line, from 1.
    pub line: u32,
    /// What it executed.
    pub counts: Counts,
}

/// Defines a struct of counts that can be added, and written as JSON.
macro_rules! counts {
    ($(#[$doc:meta])* $name:ident { $($(#[$field_doc:meta])* $field:ident: $ty:ty,)* }) => {
        $(#[$doc])*
        #[derive(Clone, Copy, Debug, Default, Eq, PartialEq)]
        #[non_exhaustive]
        pub struct $name {
            $($(#[$field_doc])* pub $field: $ty,)*
        }

        impl Json for $name {
            fn json(&self) -> String {
                object!(self: $($field)*)
            }
        }

        impl AddAssign for $name {
            fn add_assign(&mut self, other: Self) {
                $(self.$field += other.$field;)*
            }
        }
    };
}

counts! {
    /// What a launch or a source line executed.
    Counts {
        /// Instructions, each counted once for a whole wave.
        instructions: Instructions,
        /// The lanes that vector, matrix, vector memory and LDS instructions had.
        lanes: u64,
        /// Those of them that were active.
        active_lanes: u64,
        /// Vector loads from global memory.
        loads: Traffic,
        /// Stores to global memory.
        stores: Traffic,
        /// Atomic updates of global memory.
        atomics: Traffic,
        /// Loads of one value for a whole wave, such as an argument.
        scalar_loads: Traffic,
        /// Accesses to work-items' stacks: register spills, and arrays indexed at run time.
        scratch: Traffic,
        /// Accesses to LDS.
        lds: LdsTraffic,
    }
}

counts! {
    /// Executed instructions, by class.
    Instructions {
        /// Vector arithmetic. A dual-issue pair is one.
        vector: u64,
        /// WMMA and MFMA.
        matrix: u64,
        /// Scalar arithmetic.
        scalar: u64,
        /// Global, flat, buffer and scratch accesses.
        vector_memory: u64,
        /// Scalar loads.
        scalar_memory: u64,
        /// LDS accesses, and the permutes that use its hardware.
        lds: u64,
        /// Branches, calls, returns and a wave's end.
        branch: u64,
        /// Workgroup barriers.
        barrier: u64,
        /// Waits, fences, sleeps and scheduling hints.
        other: u64,
    }
}

counts! {
    /// Accesses of one kind to memory behind the caches.
    Traffic {
        /// One for each instruction of a wave.
        requests: u64,
        /// The sum over the active lanes.
        bytes: u64,
        /// The 128-byte cache lines that each request touched, summed.
        cache_lines: u64,
        /// How many would have held the requests' bytes, had they been adjacent and aligned.
        least_cache_lines: u64,
    }
}

counts! {
    /// Accesses to LDS, which has 32 banks of 4 bytes.
    LdsTraffic {
        /// One for each address operand of an instruction of a wave.
        requests: u64,
        /// The sum over the active lanes.
        bytes: u64,
        /// The passes over the banks that the requests took.
        passes: u64,
        /// Those of them that only lanes wanting different words of one bank made necessary.
        bank_conflicts: u64,
    }
}

fn share(part: u64, whole: u64) -> Option<f64> {
    (whole != 0).then(|| part as f64 / whole as f64)
}

impl Counts {
    /// The share of lanes that were active, from 0 to 1. `None` without vector instructions.
    pub fn lane_utilisation(&self) -> Option<f64> {
        share(self.active_lanes, self.lanes)
    }

    /// Vector loads, stores and atomic updates of global memory together.
    pub fn global(&self) -> Traffic {
        let mut all = self.loads;
        all += self.stores;
        all += self.atomics;
        all
    }
}

impl Instructions {
    /// Each class's name and count.
    pub(super) fn classes(&self) -> [(&'static str, u64); 9] {
        [
            ("vector", self.vector),
            ("matrix", self.matrix),
            ("scalar", self.scalar),
            ("vector memory", self.vector_memory),
            ("scalar memory", self.scalar_memory),
            ("LDS", self.lds),
            ("branch", self.branch),
            ("barrier", self.barrier),
            ("other", self.other),
        ]
    }

    /// All classes together.
    pub fn total(&self) -> u64 {
        self.classes().iter().map(|(_, count)| count).sum()
    }
}

impl Traffic {
    /// The cache lines that were needed, as a share of those touched. `None` without requests.
    pub fn coalescing(&self) -> Option<f64> {
        share(self.least_cache_lines, self.cache_lines)
    }
}

impl Profile {
    /// One line of JSON, with the names of these fields.
    pub fn to_json(&self) -> String {
        object!(self: kernel symbol entry reason arch grid block wave_size waves total lines)
    }
}

impl Json for Line {
    fn json(&self) -> String {
        object!(self: file line counts)
    }
}
