//! Finds data races, reads of uninitialised memory and barriers in divergent code.
//!
//! | File | Job |
//! |---|---|
//! | `group` | follows one workgroup's instructions |
//! | `spans` | cuts a wave's access into runs of bytes |
//! | `page`, `shadow` | who has accessed each byte |
//! | `order`, `clock` | which of those accesses have happened before |
//! | `findings`, `report` | which finding is reported, and in what words |

mod clock;
mod findings;
mod group;
mod kinds;
mod order;
mod page;
mod report;
mod shadow;
mod spans;

use std::collections::HashMap;
use std::hash::{BuildHasherDefault, Hasher};
use std::sync::Mutex;

use findings::{Finding, Findings};
pub use kinds::{Checks, UnknownCheck};

use crate::dispatch::Launch;
use crate::observe::{Observer, Workgroup, WorkgroupObserver};
use crate::{Error, Fault, FaultKind, Result};

/// How many locks the pages of global memory are spread over.
const SHARDS: usize = 64;

/// A map from addresses, which a kernel has no reason to choose badly.
type Map<V> = HashMap<u64, V, BuildHasherDefault<AddressHasher>>;

#[derive(Default)]
struct AddressHasher(u64);

impl Hasher for AddressHasher {
    fn write(&mut self, bytes: &[u8]) {
        bytes.iter().for_each(|&byte| self.write_u64(byte.into()));
    }

    fn write_u64(&mut self, value: u64) {
        self.0 = (self.0 ^ value).wrapping_mul(0x9e37_79b9_7f4a_7c15);
    }

    fn finish(&self) -> u64 {
        self.0 ^ self.0 >> 32
    }
}

/// Has a cache line to itself.
#[derive(Default)]
#[repr(align(64))]
struct Shard(Mutex<Map<page::Page>>);

/// The checks of one dispatch. Its memory follows what the kernel touches, and not the grid.
pub(crate) struct Checker<'a> {
    launch: &'a Launch<'a>,
    checks: Checks,
    findings: Findings,
    pages: [Shard; SHARDS],
    released: Mutex<order::Released>,
    /// What workgroups that have ended leave to later ones.
    spare: Mutex<Vec<group::State>>,
}

impl<'a> Checker<'a> {
    pub fn new(launch: &'a Launch<'a>) -> Self {
        Self {
            launch,
            checks: launch.control.checks,
            findings: Findings::new(),
            pages: std::array::from_fn(|_| Shard::default()),
            released: Mutex::default(),
            spare: Mutex::default(),
        }
    }

    /// A race inside the hardware, which the emulator cannot show since it models no timing.
    ///
    /// Released versions of clang make such instructions in almost every kernel, so a report would hide
    /// those that a foreign kernel's author can act on. Only rockernel's own code gets one.
    fn hazard(&self) -> Option<Finding> {
        let program = self.launch.program;
        let instruction = *program.hazard.get()?;
        let is_wanted = self.checks.contains(Checks::RACE)
            && !self.findings.panicked()
            && program
                .lines
                .is_rockernel_entry(program.entry - program.base);
        is_wanted.then(|| Finding {
            message: format!(
                "the dual-issue pair at {:#x} reads two registers of one parity through one port, so a gfx11 \
                 GPU may read one before it is written: build the kernels with this version of rockernel",
                instruction.pc
            ),
            instruction,
            group: 0,
            item: 0,
            wave: 0,
            exec: 0,
        })
    }

    /// The dispatch's outcome. A finding came before any fault, and so is the likelier cause.
    pub fn conclude(&self, outcome: Result<()>) -> Result<()> {
        if self.findings.panicked() {
            // The report of a later kernel that reads what this one left out would hide the panic.
            self.launch.memory.forget_unwritten();
        }
        let hazard = || self.hazard().filter(|_| outcome.is_ok());
        let Some(finding) = self.findings.take().or_else(hazard) else {
            return outcome;
        };
        let (program, info) = (self.launch.program, self.launch.workgroup(finding.group));
        Err(Error::Fault(Box::new(Fault {
            kind: FaultKind::Check(finding.message),
            kernel: program.name.clone(),
            pc: finding.instruction.pc,
            place: program.lines.describe(finding.instruction.pc, &[]),
            instruction: finding.instruction.name,
            workgroup: info.id,
            workitem: info.workitem(0, finding.item as usize),
        })))
    }
}

impl Observer for Checker<'_> {
    fn workgroup(&self, workgroup: &Workgroup) -> Box<dyn WorkgroupObserver + '_> {
        Box::new(group::Group::new(self, workgroup))
    }
}
