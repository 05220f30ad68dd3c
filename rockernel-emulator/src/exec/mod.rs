//! The interpreter: runs one wave until it must give way.

mod access;
mod buffer;
mod lane;
mod lds;
mod matrix;
mod scalar_load;
mod system;
mod transfer;
mod vector;
mod wave;

use std::sync::atomic::{Ordering, fence};

use access::Addresses;
pub(crate) use system::check_mode;
pub(crate) use wave::{Scalars, State, Wave};

use crate::memory::View;
use crate::op::{EXEC, MemoryOp, Op, SINK, ScalarOp};
use crate::program::{Block, Program};
use crate::{BadAccess, FaultKind, Instruction, Space, Workgroup, WorkgroupObserver};

/// What a thread keeps from one wave to the next.
pub(crate) struct Worker<'a> {
    pub view: View<'a>,
    workspace: vector::Workspace,
}

impl<'a> Worker<'a> {
    pub fn new(view: View<'a>) -> Self {
        Self {
            view,
            workspace: vector::Workspace::default(),
        }
    }
}

/// A fault, before it is known which work-item it belongs to.
#[derive(Debug)]
pub(crate) struct Trap {
    pub kind: FaultKind,
    pub lane: Option<usize>,
    pub instruction: Option<Instruction>,
}

type Stop = Box<Trap>;

impl Trap {
    #[cold]
    fn new(kind: FaultKind, lane: Option<usize>) -> Stop {
        Box::new(Self {
            kind,
            lane,
            instruction: None,
        })
    }

    fn access(bad: BadAccess, lane: Option<usize>) -> Stop {
        Self::new(FaultKind::Access(bad), lane)
    }

    #[cold]
    fn at(mut self: Stop, instruction: Option<&Instruction>) -> Stop {
        self.instruction = instruction.copied();
        self
    }
}

/// Why a wave gave way.
#[derive(Clone, Copy, Debug, Eq, PartialEq)]
pub(crate) enum Pause {
    /// It ended, or reached a barrier: see its state.
    Blocked,
    Slept,
    OutOfTime,
}

/// Everything outside a wave that its instructions reach.
pub(crate) struct Machine<'a, 'm> {
    pub program: &'a Program,
    pub worker: &'a mut Worker<'m>,
    pub info: &'a Workgroup,
    /// At least `info.lds_bytes` bytes.
    pub lds: &'a mut [u64],
    pub observer: Option<&'a mut (dyn WorkgroupObserver + 'm)>,
    /// Set once a wave uses global memory or a clock, through which others could wake it.
    pub sees_outside: bool,
}

#[inline(always)]
fn scalar(scalars: &mut Scalars, op: &ScalarOp) -> u64 {
    let operands = [scalars.read(op.sources[0]), scalars.read(op.sources[1])];
    (op.operation.run)(operands, &mut scalars.scc)
}

impl Machine<'_, '_> {
    /// Runs a wave for about `budget` instructions at most.
    pub fn run(&mut self, wave: &mut Wave, budget: u64) -> Result<Pause, Stop> {
        // The checks of LDS and scratch addresses rest on these.
        let stack_words = self.info.scratch_bytes.div_ceil(8) as usize;
        assert!(8 * self.lds.len() >= self.info.lds_bytes as usize);
        assert!(wave.scratch.len() >= stack_words * wave.scalars.width());
        #[cfg(target_arch = "x86_64")]
        if crate::alu::host_has_vectors() {
            // SAFETY: the host has these features.
            return unsafe { self.run_with_avx2(wave, budget) };
        }
        self.interpret(wave, budget)
    }

    #[cfg(target_arch = "x86_64")]
    #[target_feature(enable = "avx2,fma")]
    fn run_with_avx2(&mut self, wave: &mut Wave, budget: u64) -> Result<Pause, Stop> {
        self.interpret(wave, budget)
    }

    #[inline(always)]
    fn interpret(&mut self, wave: &mut Wave, budget: u64) -> Result<Pause, Stop> {
        let (program, memory) = (self.program, self.worker.view.memory);
        let (deadline, observed) = (wave.cycles + budget, self.observer.is_some());
        let wants_all = (self.observer.as_ref()).is_some_and(|one| one.wants_every_instruction());
        let (mut previous, mut addresses) = (None, [[0; 64]; 2]);
        while wave.cycles < deadline {
            let block = program.block(wave.scalars.pc, memory);
            let block = block.map_err(|bad| Trap::access(*bad, None).at(previous))?;
            wave.scalars.pc = block.end;
            wave.cycles += block.instructions.len() as u64;
            let mut announced = 0;
            for (op, index) in &block.ops {
                if observed
                    && (wants_all || matches!(op, Op::Release | Op::Acquire) || op.ends_block())
                {
                    let first = if wants_all { announced } else { *index };
                    self.announce(wave, &block.instructions[first..=*index])?;
                    announced = index + 1;
                }
                match self.execute(wave, op, block, *index, &mut addresses) {
                    Ok(None) => {}
                    Ok(Some(pause)) => return Ok(pause),
                    Err(trap) => return Err(trap.at(block.instructions.get(*index))),
                }
            }
            if wants_all {
                self.announce(wave, &block.instructions[announced..])?;
            }
            previous = block.instructions.last();
        }
        Ok(Pause::OutOfTime)
    }

    #[inline(always)]
    fn execute(
        &mut self,
        wave: &mut Wave,
        op: &Op,
        block: &Block,
        index: usize,
        addresses: &mut Addresses,
    ) -> Result<Option<Pause>, Stop> {
        let instruction = &block.instructions[index];
        let (scalars, workspace) = (&mut wave.scalars, &mut self.worker.workspace);
        match op {
            Op::Vector(op) if scalars.indexing => {
                workspace.execute_indexed(wave, std::slice::from_ref(op))
            }
            Op::Pair(ops) if scalars.indexing => workspace.execute_indexed(wave, &**ops),
            Op::Vector(op) => workspace.execute_one(wave, op),
            Op::Pair(ops) => workspace.execute(wave, &**ops),
            Op::Scalar(op) => {
                let result = scalar(scalars, op);
                scalars.set(op.dest, result, op.wide);
            }
            Op::SaveExec { op, keep_new } => {
                let (old, new) = (scalars.pair(EXEC), scalar(scalars, op));
                scalars.set(EXEC, new, op.wide);
                scalars.set(op.dest, if *keep_new { new } else { old }, op.wide);
            }
            Op::ScalarLoad(load) => self.scalar_load(wave, load, instruction)?,
            Op::Memory(op) => {
                if !self.short_cut(wave, op) {
                    self.access(wave, op, instruction, addresses)?;
                }
            }
            Op::Lane(op) => lane::execute(wave, op, workspace),
            Op::Matrix(op) => matrix::execute(wave, op),
            Op::System(op) => {
                self.sees_outside = true;
                system::execute(wave, op).map_err(|kind| Trap::new(kind, None))?;
            }
            Op::Buffer(op) => self.buffer_access(wave, op, instruction)?,
            Op::Nop | Op::Sequence(_) => {}
            Op::Release | Op::Acquire if std::mem::take(&mut wave.unfenced) => {
                fence(Ordering::SeqCst)
            }
            Op::Release | Op::Acquire => fence(Ordering::AcqRel),
            Op::Branch { when, target } => {
                if scalars.holds(*when) {
                    scalars.pc = *target;
                }
            }
            Op::Jump { target, link } => {
                scalars.pc = scalars.read(*target);
                scalars.set(*link, block.end, true);
                let call = (*link != SINK).then_some(instruction.pc);
                wave.jumped(call, self.program.base);
            }
            Op::Sleep { cycles } => {
                wave.cycles += u64::from(*cycles);
                return Ok(Some(Pause::Slept));
            }
            Op::Barrier | Op::End => {
                wave.state = if matches!(op, Op::End) {
                    State::Ended
                } else {
                    State::AtBarrier
                };
                return Ok(Some(Pause::Blocked));
            }
            Op::Fault(kind) => return Err(Trap::new(FaultKind::clone(kind), None)),
        }
        Ok(None)
    }

    /// Whether the access could be served without the general path.
    #[inline(always)]
    fn short_cut(&mut self, wave: &mut Wave, op: &MemoryOp) -> bool {
        op.space == Some(Space::Lds) && self.observer.is_none() && {
            let bytes = &mut bytemuck::cast_slice_mut(self.lds)[..self.info.lds_bytes as usize];
            lds::try_access(bytes, wave, op)
        }
    }

    #[inline(never)]
    fn announce(&mut self, wave: &Wave, instructions: &[Instruction]) -> Result<(), Stop> {
        let Some(observer) = &mut self.observer else {
            return Ok(());
        };
        for instruction in instructions {
            if observer.instruction(&wave.step(instruction)).is_err() {
                // The finding takes this text's place, unless a panic has erased it.
                let text = "a check stopped the launch while a work-item panicked: run it \
                    without checks to see the panic";
                return Err(Trap::new(FaultKind::Check(text.into()), None));
            }
        }
        Ok(())
    }
}
