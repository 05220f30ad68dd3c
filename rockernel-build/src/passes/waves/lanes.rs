//! Works out which lanes take part at each call of the marker `wave_active`.
//!
//! Asking the hardware at each call would be slow, since the answer decides between a whole wave's code and
//! the general code. On NVIDIA it would also be unreliable: nothing makes lanes meet again after a loop or a
//! branch, except an instruction that names them. So the answer comes from the function's structure:
//!
//! - Where only uniform branches lead, the lanes are those that started the function. In a kernel whose
//!   workgroups are whole waves, that is a constant.
//! - Blocks that always run together share one answer.
//! - On NVIDIA, the lanes behind a branch are a vote among those before it.
//! - Where that does not reach, and on AMD, the hardware is asked.
//!
//! Paths to a panic do not count. Lanes that take one end, and NVIDIA's instructions do not wait for them.

use std::collections::HashMap;

use llvm_sys::LLVMIntPredicate::LLVMIntEQ;
use llvm_sys::LLVMOpcode;
use llvm_sys::core::{LLVMBuildICmp, LLVMBuildOr, LLVMGetSwitchCaseValue};

use super::Analysis;
use super::control::Control;
use super::uniform::Uniformity;
use crate::ir::{Builder, Flow, Unit, Value};
use crate::passes::Kernel;
use crate::vendor::Vendor;

/// Replaces the calls in one function, with the routines of `library::link_waves`.
pub(super) fn resolve<'ctx>(
    unit: &Unit<'ctx>,
    function: Value<'ctx>,
    kernel: Option<&Kernel>,
    [at_start, here, behind]: [Value<'ctx>; 3],
) {
    let instructions = function.instructions();
    let Analysis {
        flow,
        control,
        uniformity,
    } = Analysis::of(function, kernel);

    let mut starts = HashMap::new();
    for &instruction in &instructions {
        if instruction.opcode() != Some(LLVMOpcode::LLVMPHI) {
            starts
                .entry(flow.block_of(instruction))
                .or_insert(instruction);
        }
    }
    let size = kernel.and_then(|kernel| kernel.listing.workgroup_size);
    let items = size.map_or(1, |size| size.into_iter().map(u64::from).product());
    // Inlining the call splits the block, and stack slots have to stay in the first part.
    let is_slot = |instruction: &&Value<'_>| instruction.opcode() == Some(LLVMOpcode::LLVMAlloca);
    let Some(&first) = instructions
        .iter()
        .find(|instruction| !is_slot(instruction))
    else {
        return;
    };
    let builder = Builder::before(unit, first);
    let at_start = builder.call(at_start, &[builder.constant(4, items)]);
    let mut lanes = Lanes {
        unit,
        flow: &flow,
        control: &control,
        uniformity: &uniformity,
        starts,
        known: HashMap::new(),
        at_start,
        here,
        behind,
    };
    let calls = super::marker_calls_in(unit, function).into_iter();
    let answers = Vec::from_iter(calls.map(|call| {
        let answer = flow
            .block_of(call)
            .map_or(at_start, |block| lanes.in_block(block));
        (call, answer)
    }));
    for (call, answer) in answers {
        call.replace_with(answer);
    }
}

/// Writes the instructions that give each block's lanes.
struct Lanes<'a, 'ctx> {
    unit: &'a Unit<'ctx>,
    flow: &'a Flow<'ctx>,
    control: &'a Control,
    uniformity: &'a Uniformity<'ctx>,
    /// Each block's first instruction that is no phi.
    starts: HashMap<Option<usize>, Value<'ctx>>,
    known: HashMap<usize, Value<'ctx>>,
    at_start: Value<'ctx>,
    here: Value<'ctx>,
    behind: Value<'ctx>,
}

impl<'ctx> Lanes<'_, 'ctx> {
    fn in_block(&mut self, block: usize) -> Value<'ctx> {
        if self.control.returns[block] && !self.uniformity.is_partial(block) {
            return self.at_start;
        }
        let block = self.control.leaders[block];
        if let Some(&lanes) = self.known.get(&block) {
            return lanes;
        }
        let start = Builder::before(self.unit, self.starts[&Some(block)]);
        let votes = self.unit.vendor == Vendor::Nvidia && self.control.returns[block];
        let mut from = self.flow.blocks[block].predecessors.clone();
        from.dedup();
        let lanes = match from[..] {
            [from] if votes => self.along(from, block),
            // The head of a loop, whose lanes depend on those of the round before.
            [a, b] if votes && self.flow.dominates(block, a.max(b)) => {
                let slot = Builder::before(self.unit, self.at_start).stack_slot(1);
                let lanes = start.load_bits(slot, 8);
                self.known.insert(block, lanes);
                for from in [a, b] {
                    let arriving = self.along(from, block);
                    let end = self.flow.blocks[from].terminator;
                    Builder::before(self.unit, end).store(slot, arriving);
                }
                lanes
            }
            _ => start.call(self.here, &[]),
        };
        self.known.insert(block, lanes);
        lanes
    }

    /// The lanes that go from one block to the next.
    fn along(&mut self, from: usize, to: usize) -> Value<'ctx> {
        let before = self.in_block(from);
        let block = &self.flow.blocks[from];
        let is_only_way = block.successors.iter().all(|&next| next == to);
        if is_only_way
            || !self.control.chooses(self.flow, from)
            || !self.uniformity.varies(block.terminator)
        {
            return before;
        }
        let builder = Builder::before(self.unit, block.terminator);
        let (condition, when) = match self.flow.condition(from) {
            Some(condition) => (condition, block.successors[0] == to),
            None => (
                has_case(&builder, self.flow, from, to),
                block.successors[0] != to,
            ),
        };
        let when = builder.constant(4, when.into());
        builder.call(self.behind, &[before, condition, when])
    }
}

/// Whether a `switch` takes one of its cases for `to` or, if that is its default, one of the others.
fn has_case<'ctx>(
    builder: &Builder<'ctx>,
    flow: &Flow<'ctx>,
    from: usize,
    to: usize,
) -> Value<'ctx> {
    let block = &flow.blocks[from];
    let switch = block.terminator;
    assert_eq!(switch.opcode(), Some(LLVMOpcode::LLVMSwitch));
    let is_default = block.successors[0] == to;
    let mut cases = Vec::from_iter(1..block.successors.len());
    cases.retain(|&case| (block.successors[case] == to) != is_default);
    let selector = switch.operands()[0].raw();
    let name = c"".as_ptr();
    // SAFETY: a positioned builder, and a switch whose cases have the selector's type.
    let any = unsafe {
        let tests = cases.into_iter().map(|case| {
            let value = LLVMGetSwitchCaseValue(switch.raw(), case as u32);
            LLVMBuildICmp(builder.raw(), LLVMIntEQ, selector, value, name)
        });
        let any = tests.reduce(|a, b| LLVMBuildOr(builder.raw(), a, b, name));
        any.and_then(|any| Value::from_raw(any))
    };
    any.expect("the switch has two targets")
}
