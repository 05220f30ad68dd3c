//! Which values may differ between the lanes of a wave, and which blocks only some lanes may run.

use std::collections::HashSet;

use crate::analysis::cfg::Cfg;
use crate::analysis::control_dependence::Control;
use crate::llvm::{Opcode, Value};
use crate::marker::{Behaviour, Marker};

/// The starts of the names of intrinsics that compute on their operands alone.
const ARITHMETIC: [&str; 14] = [
    "llvm.umin.",
    "llvm.umax.",
    "llvm.smin.",
    "llvm.smax.",
    "llvm.uadd.",
    "llvm.usub.",
    "llvm.umul.",
    "llvm.sadd.",
    "llvm.ssub.",
    "llvm.smul.",
    "llvm.ctpop.",
    "llvm.ctlz.",
    "llvm.cttz.",
    "llvm.expect.",
];

pub(crate) struct Uniformity<'ctx> {
    /// A kernel's argument block.
    arguments: Option<Value<'ctx>>,
    varying: HashSet<Value<'ctx>>,
    partial: Vec<bool>,
}

impl<'ctx> Uniformity<'ctx> {
    /// Starts from nothing varying, and spreads what does until nothing changes.
    pub(crate) fn of(
        cfg: &Cfg<'ctx>,
        control: &Control,
        instructions: &[Value<'ctx>],
        arguments: Option<Value<'ctx>>,
    ) -> Self {
        let mut found = Self {
            arguments,
            varying: HashSet::new(),
            partial: vec![false; cfg.blocks.len()],
        };
        let mut open = Vec::from_iter(instructions.iter().filter_map(|&instruction| {
            let block = cfg.block_of(instruction)?;
            control.returns[block].then_some((instruction, block))
        }));
        let mut changed = true;
        while std::mem::take(&mut changed) {
            open.retain(|&(instruction, block)| {
                let varies = found.gives_varying(cfg, instruction, block);
                changed |= varies && found.varying.insert(instruction);
                !varies
            });
            for (block, edges) in control.edges.iter().enumerate() {
                let splits = |&(from, _): &(usize, usize)| {
                    found.partial[from] || found.varies(cfg.blocks[from].terminator)
                };
                if !found.partial[block] && edges.iter().any(splits) {
                    (found.partial[block], changed) = (true, true);
                }
            }
        }
        found
    }

    pub(crate) fn varies(&self, value: Value<'ctx>) -> bool {
        if value.is_instruction() {
            self.varying.contains(&value)
        } else {
            value.is_parameter() && Some(value) != self.arguments
        }
    }

    pub(crate) fn is_partial(&self, block: usize) -> bool {
        self.partial[block]
    }

    fn gives_varying(&self, cfg: &Cfg<'ctx>, instruction: Value<'ctx>, block: usize) -> bool {
        let operands = instruction.operands();
        let by_itself = match instruction.opcode() {
            // Lanes may come from different blocks, or from different rounds of a loop.
            Some(Opcode::Phi) => {
                (cfg.blocks[block].predecessors.iter()).any(|&from| self.partial[from])
            }
            // Any other memory may be written between one lane's load and another's.
            Some(Opcode::Load) => !self.is_in_arguments(operands[0]),
            Some(Opcode::Call) => match instruction.called_marker() {
                Some(Marker::WaveActive) => self.partial[block],
                Some(marker) => marker.behaviour() != Behaviour::Uniform,
                None => !instruction.calls_intrinsic(&ARITHMETIC),
            },
            Some(Opcode::Alloca | Opcode::AtomicRMW | Opcode::AtomicCmpXchg | Opcode::VAArg) => {
                true
            }
            _ => false,
        };
        by_itself || operands.into_iter().any(|operand| self.varies(operand))
    }

    fn is_in_arguments(&self, pointer: Value<'ctx>) -> bool {
        match pointer.opcode() {
            Some(Opcode::GetElementPtr | Opcode::AddrSpaceCast) => {
                self.is_in_arguments(pointer.operand(0))
            }
            Some(Opcode::Call) => pointer.called_marker() == Some(Marker::Header),
            _ => Some(pointer) == self.arguments,
        }
    }
}
