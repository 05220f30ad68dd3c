//! Which values may differ between the lanes of a wave, and which blocks only some lanes may run.

use std::collections::HashSet;

use llvm_sys::LLVMOpcode::*;

use super::MARKER;
use super::control::Control;
use crate::ir::{Flow, Value};
use crate::library;

/// The starts of the names of intrinsics that compute on their operands alone.
const ARITHMETIC: [&str; 14] = [
    "umin.", "umax.", "smin.", "smax.", "uadd.", "usub.", "umul.", "sadd.", "ssub.", "smul.",
    "ctpop.", "ctlz.", "cttz.", "expect.",
];

pub(super) struct Uniformity<'ctx> {
    /// A kernel's argument block.
    arguments: Option<Value<'ctx>>,
    varying: HashSet<Value<'ctx>>,
    partial: Vec<bool>,
}

impl<'ctx> Uniformity<'ctx> {
    /// Starts from nothing varying, and spreads what does until nothing changes.
    pub(super) fn of(
        flow: &Flow<'ctx>,
        control: &Control,
        instructions: &[Value<'ctx>],
        arguments: Option<Value<'ctx>>,
    ) -> Self {
        let mut found = Self {
            arguments,
            varying: HashSet::new(),
            partial: vec![false; flow.blocks.len()],
        };
        let mut open = Vec::from_iter(instructions.iter().filter_map(|&instruction| {
            let block = flow.block_of(instruction)?;
            control.returns[block].then_some((instruction, block))
        }));
        let mut changed = true;
        while std::mem::take(&mut changed) {
            open.retain(|&(instruction, block)| {
                let varies = found.gives_varying(flow, instruction, block);
                changed |= varies && found.varying.insert(instruction);
                !varies
            });
            for (block, edges) in control.edges.iter().enumerate() {
                let splits = |&(from, _): &(usize, usize)| {
                    found.partial[from] || found.varies(flow.blocks[from].terminator)
                };
                if !found.partial[block] && edges.iter().any(splits) {
                    (found.partial[block], changed) = (true, true);
                }
            }
        }
        found
    }

    pub(super) fn varies(&self, value: Value<'ctx>) -> bool {
        if value.is_instruction() {
            self.varying.contains(&value)
        } else {
            value.is_parameter() && Some(value) != self.arguments
        }
    }

    pub(super) fn is_partial(&self, block: usize) -> bool {
        self.partial[block]
    }

    fn gives_varying(&self, flow: &Flow<'ctx>, instruction: Value<'ctx>, block: usize) -> bool {
        let operands = instruction.operands();
        let by_itself = match instruction.opcode() {
            // Lanes may come from different blocks, or from different rounds of a loop.
            Some(LLVMPHI) => {
                (flow.blocks[block].predecessors.iter()).any(|&from| self.partial[from])
            }
            // Any other memory may be written between one lane's load and another's.
            Some(LLVMLoad) => !self.is_in_arguments(operands[0]),
            Some(LLVMCall) => match instruction.callee().map(Value::name).unwrap_or_default() {
                name if name == MARKER => self.partial[block],
                name if library::is_constant_marker(&name) => name.contains("_local_"),
                name => !name
                    .strip_prefix("llvm.")
                    .is_some_and(|name| ARITHMETIC.iter().any(|start| name.starts_with(start))),
            },
            Some(LLVMAlloca | LLVMAtomicRMW | LLVMAtomicCmpXchg | LLVMVAArg) => true,
            _ => false,
        };
        by_itself || operands.into_iter().any(|operand| self.varies(operand))
    }

    fn is_in_arguments(&self, pointer: Value<'ctx>) -> bool {
        match pointer.opcode() {
            Some(LLVMGetElementPtr | LLVMAddrSpaceCast) => {
                self.is_in_arguments(pointer.operands()[0])
            }
            Some(LLVMCall) => {
                pointer.callee().map(Value::name).as_deref() == Some("__rockernel_header")
            }
            _ => Some(pointer) == self.arguments,
        }
    }
}
