//! Counts what a dispatch executes, for each instruction, and sums that by source line.

mod counts;
mod json;
mod memory;
mod tables;

use std::collections::BTreeMap;
use std::ops::Range;
use std::sync::Mutex;

use rockernel_code_object::FastKind;

pub use counts::{Counts, Instructions, LdsTraffic, Line, Profile, Traffic};

use crate::dispatch::Launch;
use crate::observe::{Access, Class, Observer, Step, Verdict, Workgroup, WorkgroupObserver};
use crate::program::Program;
use crate::{AccessKind, Space, lock};

/// The counts of workgroups that ran one after another.
#[derive(Default)]
struct Tally {
    /// For each word of the code, one more than its position in `counts`, or zero.
    positions: Vec<u32>,
    counts: Vec<(u64, Counts)>,
    waves: u64,
    ranges: Vec<Range<u64>>,
    words: Vec<u64>,
}

pub(crate) struct Profiler<'a> {
    launch: &'a Launch<'a>,
    /// Those that no workgroup is using.
    tallies: Mutex<Vec<Tally>>,
}

impl<'a> Profiler<'a> {
    pub fn new(launch: &'a Launch<'a>) -> Self {
        let tallies = Mutex::default();
        Self { launch, tallies }
    }

    pub fn conclude(&self) -> Profile {
        let (program, tallies) = (self.launch.program, lock(&self.tallies));
        let mut instructions = BTreeMap::<u64, Counts>::new();
        for &(pc, counts) in tallies.iter().flat_map(|tally| &tally.counts) {
            *instructions.entry(pc).or_default() += counts;
        }
        let (mut total, mut lines) = (Counts::default(), BTreeMap::<_, Counts>::new());
        for (pc, counts) in instructions {
            total += counts;
            if let Some(frame) = program.lines.line(pc) {
                *lines.entry((frame.file, frame.line)).or_default() += counts;
            }
        }
        let line = |((file, line), counts)| Line { file, line, counts };
        let mut lines: Vec<_> = lines.into_iter().map(line).collect();
        lines.sort_by_key(|line| std::cmp::Reverse(line.counts.instructions.total()));
        let is_fast = FastKind::of_symbol(&program.name).is_some();
        Profile {
            kernel: program.name.clone(),
            symbol: program.name.clone(),
            entry: if is_fast { "fast" } else { "general" },
            // Only the host knows of a better reason.
            reason: (!is_fast).then(|| "the kernel has no fast entry".into()),
            arch: program.target.arch.name(),
            grid: self.launch.groups,
            block: self.launch.block(),
            wave_size: program.target.wave_size,
            waves: tallies.iter().map(|tally| tally.waves).sum(),
            total,
            lines,
        }
    }
}

impl Observer for Profiler<'_> {
    fn workgroup(&self, workgroup: &Workgroup) -> Box<dyn WorkgroupObserver + '_> {
        let program = self.launch.program;
        let spare = lock(&self.tallies).pop();
        let mut tally = spare.unwrap_or_else(|| Tally {
            positions: vec![0; program.words()],
            ..Tally::default()
        });
        tally.waves += u64::from(workgroup.waves());
        Box::new(Group {
            program,
            tally,
            tallies: &self.tallies,
        })
    }
}

struct Group<'a> {
    program: &'a Program,
    tally: Tally,
    tallies: &'a Mutex<Vec<Tally>>,
}

impl Drop for Group<'_> {
    fn drop(&mut self) {
        lock(self.tallies).push(std::mem::take(&mut self.tally));
    }
}

impl Group<'_> {
    #[inline]
    fn counts(&mut self, step: &Step<'_>) -> &mut Counts {
        let pc = self.program.lines.blame(step.instruction.pc, step.calls);
        let Tally {
            positions, counts, ..
        } = &mut self.tally;
        let position = &mut positions[self.program.word(pc)];
        if *position == 0 {
            counts.push((pc, Counts::default()));
            *position = counts.len() as u32;
        }
        &mut counts[*position as usize - 1].1
    }
}

impl WorkgroupObserver for Group<'_> {
    fn wants_every_instruction(&self) -> bool {
        true
    }

    fn instruction(&mut self, step: &Step<'_>) -> Verdict {
        let wave_size = self.program.target.wave_size;
        let counts = self.counts(step);
        let executed = &mut counts.instructions;
        let (count, has_lanes) = match step.instruction.class {
            Class::Vector => (&mut executed.vector, true),
            Class::Matrix => (&mut executed.matrix, true),
            Class::VectorMemory => (&mut executed.vector_memory, true),
            Class::Lds => (&mut executed.lds, true),
            Class::Scalar => (&mut executed.scalar, false),
            Class::ScalarMemory => (&mut executed.scalar_memory, false),
            Class::Branch => (&mut executed.branch, false),
            Class::Barrier => (&mut executed.barrier, false),
            Class::Release | Class::Acquire | Class::Other => (&mut executed.other, false),
        };
        *count += 1;
        if has_lanes {
            counts.lanes += u64::from(wave_size);
            counts.active_lanes += u64::from(step.exec.count_ones());
        }
        Ok(())
    }

    fn access(&mut self, step: &Step<'_>, access: &Access<'_>) {
        if access.space == Space::Lds {
            let traffic = memory::lds(access, &mut self.tally.words);
            self.counts(step).lds += traffic;
            return;
        }
        let wave_size = self.program.target.wave_size;
        let traffic = memory::traffic(access, wave_size, &mut self.tally.ranges);
        let counts = self.counts(step);
        *match access.kind {
            _ if access.space == Space::Scratch => &mut counts.scratch,
            _ if access.scalar => &mut counts.scalar_loads,
            AccessKind::Write => &mut counts.stores,
            AccessKind::Atomic => &mut counts.atomics,
            _ => &mut counts.loads,
        } += traffic;
    }
}
