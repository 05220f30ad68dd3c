//! Puts findings into words.

use super::Checker;
use super::findings::{Finding, Kind};
use super::group::Arrival;
use super::shadow::{Atomic, Conflict};
use super::spans::lane_that_needs;
use crate::memory::needed;
use crate::observe::{Access, Step, Workgroup};
use crate::{AccessKind, Space};

/// The workgroup in which something is found.
pub(super) struct Scene<'a> {
    pub checker: &'a Checker<'a>,
    pub info: &'a Workgroup,
}

fn verb(kind: AccessKind, atomic: Atomic) -> &'static str {
    match (kind, atomic) {
        (AccessKind::Read, Atomic::No) => "read",
        (AccessKind::Read, _) => "atomic read",
        (_, Atomic::No) => "write",
        _ => "atomic write",
    }
}

impl Scene<'_> {
    fn add(&self, kind: Kind, step: &Step<'_>, item: u32, message: String) {
        let finding = Finding {
            message,
            instruction: *step.instruction,
            group: self.info.index,
            item,
            wave: step.wave,
            exec: step.exec,
        };
        self.checker.findings.add(kind, finding);
    }

    fn item(&self, wave: usize, lane: u32) -> u32 {
        wave as u32 * self.info.wave_size + lane
    }

    fn place(&self, pc: u64, calls: &[u64]) -> String {
        let place = self.checker.launch.program.lines.describe(pc, calls);
        place.unwrap_or_else(|| format!("at {pc:#x}"))
    }

    fn who(&self, group: u64, item: u32) -> String {
        let info = self.checker.launch.workgroup(group);
        let id = info.workitem(0, item as usize);
        format!("work-item {id:?} of workgroup {:?}", info.id)
    }

    /// A line of a report for the present instruction.
    fn line(&self, verb: &str, step: &Step<'_>, item: u32) -> String {
        let place = self.place(step.instruction.pc, step.calls);
        format!("\n  {verb} by {} {place}", self.who(self.info.index, item))
    }

    fn byte(&self, space: Space, address: u64) -> String {
        if space == Space::Lds {
            return format!("byte {address} of LDS");
        }
        match self
            .checker
            .launch
            .memory
            .find(address, 1, AccessKind::Read)
        {
            Ok(region) if region.image.is_some() => format!("a static, at {address:#x}"),
            Ok(region) => {
                let (offset, size) = (address - region.range.start, region.len());
                format!("byte {offset} of a {size}-byte buffer in global memory")
            }
            Err(_) => format!("global memory at {address:#x}"),
        }
    }

    #[cold]
    pub fn race(&self, step: &Step<'_>, access: &Access<'_>, conflict: &Conflict) {
        let (earlier, later) = (conflict.earlier, conflict.later);
        let byte = (earlier.mask() & later.mask()).trailing_zeros();
        let kind = match conflict.earlier_wrote {
            true => AccessKind::Write,
            false => AccessKind::Read,
        };
        let remedy = if earlier.group() == later.group() {
            "nothing orders them: put `workgroup::barrier()` between them, or make both atomic"
        } else if earlier.atomic().min(later.atomic()) == Atomic::InWorkgroup {
            "an operation with workgroup scope is not atomic for other workgroups: use `Scope::Device`"
        } else {
            "nothing orders two workgroups but a release and an acquire with device scope: give \
             each its own elements, make both accesses atomic, or use two launches"
        };
        let message = format!(
            "data race on {}\n  {} by {} {}{}\n  {remedy}",
            self.byte(access.space, conflict.address + u64::from(byte)),
            verb(kind, earlier.atomic()),
            self.who(earlier.group().into(), earlier.item_at(byte)),
            self.place(earlier.pc(), &[]),
            self.line(verb(access.kind, later.atomic()), step, later.item_at(byte)),
        );
        self.add(Kind::Race, step, later.item_at(byte), message);
    }

    #[cold]
    pub fn clash(&self, step: &Step<'_>, access: &Access<'_>, address: u64, lanes: [u32; 2]) {
        let [first, second] = lanes.map(|lane| self.item(step.wave, lane));
        let message = format!(
            "data race on {}{}{}\n  they store different values at once: let one work-item write, \
             or use an atomic",
            self.byte(access.space, address),
            self.line("write", step, first),
            self.line("write", step, second),
        );
        self.add(Kind::Race, step, second, message);
    }

    /// `missing` are the addresses of unwritten bytes that an access covers.
    #[cold]
    pub fn unwritten(
        &self,
        step: &Step<'_>,
        access: &Access<'_>,
        mut missing: impl Iterator<Item = u64>,
    ) {
        if !self.checker.findings.wants(Kind::Uninitialised) {
            return;
        }
        let needed = |start| match access.kind {
            AccessKind::Read => needed(start, access.bytes.into(), access.scalar),
            _ => access.bytes.into(),
        };
        let found =
            missing.find_map(|address| Some((address, lane_that_needs(access, address, needed)?)));
        let Some((address, lane)) = found else {
            return;
        };
        let lane = if access.scalar {
            step.exec.trailing_zeros() % 64
        } else {
            lane
        };
        let remedy = match access.space {
            Space::Lds => "LDS starts with no value in each workgroup: write it first",
            _ => "nothing has written it since `alloc`: write it first, or allocate with `zeros`",
        };
        let verb = match access.kind {
            AccessKind::Read => "read",
            _ => "atomic update",
        };
        let item = self.item(step.wave, lane);
        let message = format!(
            "read of uninitialised memory, {}{}\n  {remedy}",
            self.byte(access.space, address),
            self.line(verb, step, item),
        );
        self.add(Kind::Uninitialised, step, item, message);
    }

    fn barrier(&self, step: &Step<'_>, other: String) {
        let item = self.item(step.wave, step.exec.trailing_zeros() % 64);
        let message = format!(
            "barrier in divergent code{}\n  {other}\n  every work-item of a workgroup must reach \
             the same barrier: take it out of the branch or loop, and do not return before it",
            self.line("reached", step, item),
        );
        self.add(Kind::Barrier, step, item, message);
    }

    #[cold]
    pub fn absent_lanes(&self, step: &Step<'_>, absent: u64) {
        let item = self.item(step.wave, absent.trailing_zeros());
        self.barrier(
            step,
            format!("not reached by {}", self.who(self.info.index, item)),
        );
    }

    /// Checks that every wave is at one barrier.
    pub fn compare_arrivals(&self, arrivals: &[Arrival]) {
        let mut steps = arrivals.iter().enumerate().map(|(wave, arrival)| {
            Some(Step {
                instruction: arrival.instruction.as_ref()?,
                calls: &arrival.calls,
                wave,
                exec: self.info.lanes(wave),
            })
        });
        let Some(first) = steps.clone().flatten().next() else {
            return;
        };
        let place = |step: &Step<'_>| self.place(step.instruction.pc, step.calls);
        // The compiler may copy a barrier where it knows that a branch is uniform.
        let is_same = |step: &Step<'_>| {
            (step.instruction.pc, step.calls) == (first.instruction.pc, first.calls)
                || place(step) == place(&first)
        };
        let Some(wave) = steps.position(|step| !step.as_ref().is_some_and(is_same)) else {
            return;
        };
        let (who, Arrival { instruction, calls }) = (
            self.who(self.info.index, self.item(wave, 0)),
            &arrivals[wave],
        );
        let other = match instruction {
            Some(other) => format!("{who} is at another, {}", self.place(other.pc, calls)),
            None => format!("not reached by {who}, which has ended"),
        };
        self.barrier(&first, other);
    }
}
