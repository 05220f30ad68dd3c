//! Follows one workgroup.

use std::ops::Range;
use std::sync::Arc;

use rockernel_code_object::{Annotation, Atomicity, Extent};

use super::findings::Kind;
use super::order::Order;
use super::page::{Deed, PAGE_BYTES, Page};
use super::report::Scene;
use super::shadow::{Atomic, Stamp};
use super::spans::{Span, Spans};
use super::{Checker, Checks, SHARDS};
use crate::alu::lanes;
use crate::memory::{Memory, Origin, Written, needed};
use crate::observe::{Access, Class, Instruction, Step, Verdict, Workgroup, WorkgroupObserver};
use crate::{AccessKind, Arch, Space, lock};

/// How many regions a workgroup keeps at hand.
const REGIONS: usize = 32;
/// The one cell that stands for all in host memory, since the host can pass on what it learns from
/// one through another. No offset in LDS and no address is this.
const HOST_CELL: u64 = u64::MAX;

/// What the checks need of a region of global memory, without keeping it alive.
struct Region {
    range: Range<u64>,
    /// The part that is checked. Constants and arguments cannot race.
    writable: Range<u64>,
    on_host: bool,
    written: Option<Arc<Written>>,
}

#[derive(Default)]
struct Regions(Vec<Region>);

impl Regions {
    /// The region that holds `address`, if that is checked.
    #[inline]
    fn find(&mut self, memory: &Memory, address: u64) -> Option<&Region> {
        let holds = |region: &Region| region.range.contains(&address);
        let at = (self.0.iter().position(holds)).or_else(|| self.add(memory, address))?;
        Some(&self.0[at]).filter(|region| region.writable.contains(&address))
    }

    #[cold]
    fn add(&mut self, memory: &Memory, address: u64) -> Option<usize> {
        let region = memory.find(address, 1, AccessKind::Read).ok()?;
        let is_arguments = region.origin == Origin::Runtime && region.image.is_none();
        let region = Region {
            range: region.range.clone(),
            writable: if is_arguments {
                0..0
            } else {
                region.writable.clone()
            },
            on_host: region.origin == Origin::Host,
            written: region.written.clone(),
        };
        self.0.truncate(REGIONS - 1);
        self.0.insert(0, region);
        Some(0)
    }
}

/// A wave at a barrier.
#[derive(Clone, Default)]
pub(super) struct Arrival {
    pub instruction: Option<Instruction>,
    pub calls: Vec<u64>,
}

/// A workgroup's memory, which the next one reuses.
#[derive(Default)]
pub(super) struct State {
    order: Order,
    lds: Vec<Page>,
    lds_written: Option<Written>,
    regions: Regions,
    spans: Spans,
    cells: Vec<u64>,
    arrivals: Vec<Arrival>,
}

pub(super) struct Group<'a> {
    checker: &'a Checker<'a>,
    info: Workgroup,
    state: State,
}

impl Drop for Group<'_> {
    fn drop(&mut self) {
        self.checker.findings.workgroup_ended(self.info.index);
        lock(&self.checker.spare).push(std::mem::take(&mut self.state));
    }
}

impl<'a> Group<'a> {
    pub fn new(checker: &'a Checker<'a>, info: &Workgroup) -> Self {
        let mut state = lock(&checker.spare).pop().unwrap_or_default();
        let (waves, lds) = (info.waves() as usize, u64::from(info.lds_bytes));
        state.order.restart(info.index as u32, waves);
        state.arrivals.clear();
        state.arrivals.resize(waves, Arrival::default());
        state.lds.iter_mut().for_each(Page::clear);
        (state.lds).resize_with(lds.div_ceil(PAGE_BYTES) as usize, Page::default);
        if checker.checks.contains(Checks::UNINITIALISED) {
            let written = state.lds_written.get_or_insert_with(|| Written::new(lds));
            written.clear();
        }
        let info = info.clone();
        Self {
            checker,
            info,
            state,
        }
    }

    fn scene(&self) -> Scene<'_> {
        Scene {
            checker: self.checker,
            info: &self.info,
        }
    }

    fn looks_for(&self, check: Checks, kind: Kind) -> bool {
        self.checker.checks.contains(check) && self.checker.findings.wants(kind)
    }

    /// How an access is atomic, if it is. `None` for one that is not checked.
    fn classify(&mut self, step: &Step<'_>, access: &Access<'_>) -> Option<Option<Atomicity>> {
        let Checker {
            launch, findings, ..
        } = self.checker;
        if access.space == Space::Scratch
            || (access.scalar
                && (self.state.regions.find(launch.memory, access.addresses[0])).is_none())
        {
            return None;
        }
        let site = launch.program.lines.site(step.instruction.pc);
        // Without an annotation, an access that goes past the caches is atomic or volatile.
        let is_coherent = match launch.program.target.arch {
            Arch::Gfx1100 => access.kind == AccessKind::Read && access.cache & 3 == 1,
            Arch::Gfx942 => access.cache & 5 != 0,
        };
        let atomicity = match site.annotation() {
            Some(Annotation::Speculative) if access.kind == AccessKind::Read => return None,
            Some(Annotation::Atomic(atomicity)) => atomicity,
            _ if is_coherent || access.kind == AccessKind::Atomic => Atomicity {
                scope: Extent::Device,
                release: Extent::Device,
                acquire: Extent::Device,
            },
            _ => return Some(None),
        };
        if site.is_panic() && access.kind != AccessKind::Read {
            findings.panic(self.info.index, step.wave, step.exec);
        }
        let widest = match access.space {
            Space::Lds => Extent::Workgroup,
            _ => Extent::Device,
        };
        Some(Some(Atomicity {
            release: atomicity.release.min(widest),
            acquire: atomicity.acquire.min(widest),
            ..atomicity
        }))
    }

    fn list_cells(&mut self, access: &Access<'_>) {
        let State { cells, regions, .. } = &mut self.state;
        let memory = self.checker.launch.memory;
        cells.clear();
        cells.extend(lanes(access.lanes).map(|lane| {
            let address = access.addresses[lane];
            let on_host = access.space == Space::Global
                && (regions.find(memory, address)).is_some_and(|region| region.on_host);
            if on_host { HOST_CELL } else { address }
        }));
        cells.dedup();
    }

    fn acquire(&mut self, step: &Step<'_>, access: &Access<'_>, atomicity: Option<Atomicity>) {
        let extent = atomicity.map_or(Extent::Wave, |atomicity| atomicity.acquire);
        if extent > Extent::Wave && self.checker.checks.contains(Checks::RACE) {
            self.list_cells(access);
            let State { order, cells, .. } = &mut self.state;
            order.acquire(step.wave, extent, cells, &self.checker.released);
        }
    }

    /// Checks an access, which has this time, and enters it.
    fn visit(
        &mut self,
        step: &Step<'_>,
        access: &Access<'_>,
        atomicity: Option<Atomicity>,
        time: u32,
    ) {
        let (checker, info) = (self.checker, &self.info);
        let launch = checker.launch;
        let mut races = self.looks_for(Checks::RACE, Kind::Race);
        let atomic = match atomicity.map(|atomicity| atomicity.scope) {
            None => Atomic::No,
            Some(Extent::Device) => Atomic::InDevice,
            Some(_) => Atomic::InWorkgroup,
        };
        let pc = launch.program.lines.blame(step.instruction.pc, step.calls);
        let first_item = step.wave as u32 * info.wave_size;
        let stamp = Stamp::new(info.index as u32, first_item, time, pc, atomic);
        let (scene, state) = (Scene { checker, info }, &mut self.state);

        let (address, bytes) = (access.first_address(), u64::from(access.bytes));
        let bytes = if access.scalar {
            needed(address, bytes, true)
        } else {
            bytes
        };
        let spans = &mut state.spans;
        spans.split(access, bytes);
        if races
            && atomic == Atomic::No
            && access.kind == AccessKind::Write
            && let Some((address, lanes)) = spans.clash()
        {
            scene.clash(step, access, address, lanes);
            races = false;
        }

        let view = (state.order).viewpoint(step.wave, info.wave_size, atomic != Atomic::No);
        let enter = |page: &mut Page, run: &[Span]| {
            run.iter().find_map(|span| {
                let deed = match access.kind {
                    AccessKind::Read => Deed::Read,
                    _ => Deed::Write(access.stored.map(|_| spans.stored(span))),
                };
                page.enter(*span, stamp, deed, &view)
            })
        };
        let page_of = |span: &Span| span.address / PAGE_BYTES;
        for run in spans.list.chunk_by(|a, b| page_of(a) == page_of(b)) {
            // A write is checked before its address is, so that may be anything.
            let number = page_of(&run[0]);
            let (conflict, written, base) = if access.space == Space::Lds {
                let page = state.lds.get_mut(number as usize).filter(|_| races);
                let conflict = page.and_then(|page| enter(page, run));
                (conflict, state.lds_written.as_ref(), 0)
            } else {
                let Some(region) = state.regions.find(launch.memory, run[0].address) else {
                    continue;
                };
                let shard = &checker.pages[number as usize % SHARDS].0;
                let conflict = races.then(|| enter(lock(shard).entry(number).or_default(), run));
                let written = region.written.as_deref();
                (conflict.flatten(), written, region.range.start)
            };
            if let Some(conflict) = conflict {
                scene.race(step, access, &conflict);
                races = false;
            }
            let Some(written) = written.filter(|written| !written.is_complete()) else {
                continue;
            };
            for Range { start, end } in run.iter().map(Span::range) {
                let offsets = start.saturating_sub(base)..end.saturating_sub(base);
                if access.kind != AccessKind::Write && !written.has_all(offsets.clone()) {
                    let missing = written.unwritten(offsets.clone());
                    scene.unwritten(step, access, missing.map(|offset| base + offset));
                }
                if access.kind != AccessKind::Read {
                    written.add_range(offsets);
                }
            }
        }
    }
}

impl WorkgroupObserver for Group<'_> {
    fn wants_every_instruction(&self) -> bool {
        false
    }

    fn instruction(&mut self, step: &Step<'_>) -> Verdict {
        let Instruction { class, name, .. } = *step.instruction;
        match class {
            // CDNA's waits are for loads as much as for stores: its release is a write-back.
            Class::Release if matches!(name, "s_waitcnt_vscnt" | "buffer_wbl2") => {
                self.state.order.release_fence(step.wave);
            }
            Class::Acquire if matches!(name, "buffer_gl1_inv" | "buffer_inv") => {
                self.state.order.acquire_fence(step.wave);
            }
            Class::Barrier if self.looks_for(Checks::BARRIER, Kind::Barrier) => {
                let absent = self.info.lanes(step.wave) & !step.exec;
                if absent != 0 {
                    self.scene().absent_lanes(step, absent);
                }
                let arrival = &mut self.state.arrivals[step.wave];
                arrival.instruction = Some(*step.instruction);
                step.calls.clone_into(&mut arrival.calls);
            }
            Class::Branch => return self.checker.findings.step(),
            _ => {}
        }
        Ok(())
    }

    /// All of this comes before the write, after which another thread may act on it.
    fn will_write(&mut self, step: &Step<'_>, access: &Access<'_>) {
        let Some(atomicity) = self.classify(step, access) else {
            return;
        };
        if access.kind == AccessKind::Atomic {
            self.acquire(step, access, atomicity);
        } else if atomicity.is_none() && access.space == Space::Global {
            self.state.order.store(step.wave);
        }
        let extent = atomicity.map_or(Extent::Wave, |atomicity| atomicity.release);
        let time = if extent > Extent::Wave && self.checker.checks.contains(Checks::RACE) {
            self.list_cells(access);
            let State { order, cells, .. } = &mut self.state;
            order.release(step.wave, extent, cells, &self.checker.released)
        } else {
            self.state.order.time(step.wave)
        };
        self.visit(step, access, atomicity, time);
    }

    fn access(&mut self, step: &Step<'_>, access: &Access<'_>) {
        if access.kind != AccessKind::Write
            && let Some(atomicity) = self.classify(step, access)
        {
            self.acquire(step, access, atomicity);
            if access.kind == AccessKind::Read {
                let time = self.state.order.time(step.wave);
                self.visit(step, access, atomicity, time);
            }
        }
    }

    fn barrier_released(&mut self) {
        self.state.order.barrier();
        self.state.lds.iter_mut().for_each(Page::clear);
        if self.looks_for(Checks::BARRIER, Kind::Barrier) {
            self.scene().compare_arrivals(&self.state.arrivals);
            (self.state.arrivals.iter_mut()).for_each(|arrival| arrival.instruction = None);
        }
    }
}
