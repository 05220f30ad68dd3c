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

mod control;
mod uniform;

use std::collections::HashMap;

use control::Control;
use llvm_sys::LLVMOpcode;
use uniform::Uniformity;

use super::Kernel;
use crate::error::{Error, Result};
use crate::ir::{Builder, Flow, NO_MEMORY, ONLY_HIDDEN_MEMORY, Unit, Value};
use crate::library;
use crate::vendor::Vendor;

const MARKER: &str = "__rockernel_wave_active";

/// Prepares for the optimisation that runs while the markers for waves and tiles are opaque.
pub(super) fn before_simplifying(unit: &Unit<'_>) {
    // The first may access memory that the program cannot, which keeps calls in place and in order.
    for (marker, memory) in [
        (MARKER, ONLY_HIDDEN_MEMORY),
        ("__rockernel_matrix_f16", NO_MEMORY),
        ("__rockernel_matrix_bf16", NO_MEMORY),
    ] {
        if let Some(marker) = unit.function(marker) {
            for attribute in [memory, "nounwind", "willreturn", "nofree", "nocallback"] {
                marker.add_attribute(attribute);
            }
        }
    }
    // A function of its own would start from the hardware's answer.
    let mut callees = Vec::from_iter(unit.function(MARKER));
    let mut next = 0;
    while let Some(&callee) = callees.get(next).filter(|_| unit.vendor == Vendor::Nvidia) {
        next += 1;
        for caller in callee.calls().into_iter().filter_map(Value::function) {
            if !caller.has_attribute("noinline") && !callees.contains(&caller) {
                caller.add_attribute("alwaysinline");
                callees.push(caller);
            }
        }
    }
}

pub(super) fn resolve(unit: &Unit<'_>, kernels: &[Kernel]) -> Result<()> {
    let mut names: Vec<String> = (unit.marker_calls("wave_active").into_iter())
        .filter_map(|call| Some(call.function()?.name()))
        .collect();
    if names.is_empty() {
        return Ok(());
    }
    names.sort();
    names.dedup();
    library::link_waves(unit)?;
    let find = |name: &str| {
        unit.function(name)
            .ok_or_else(|| Error::llvm("looking for a function")(name))
    };
    let [at_start, here, behind] =
        ["at_start", "here", "behind"].map(|name| find(&format!("__rockernel_lanes_{name}")));
    let routines = [at_start?, here?, behind?];
    for name in names {
        let function = find(&name)?;
        // Arguments become values, and each loop gets one way in and one way back.
        unit.run_on(function, "sroa,loop-simplify")?;
        let kernel = kernels.iter().find(|kernel| kernel.listing.symbol == name);
        resolve_in(unit, function, kernel, routines);
    }
    routines
        .iter()
        .for_each(|routine| routine.set_exported(false));
    unit.run("always-inline")
}

fn resolve_in<'ctx>(
    unit: &Unit<'ctx>,
    function: Value<'ctx>,
    kernel: Option<&Kernel>,
    [at_start, here, behind]: [Value<'ctx>; 3],
) {
    let (flow, instructions) = (Flow::of(function), function.instructions());
    let control = Control::of(&flow);
    let marker = unit.function(MARKER);
    let arguments = kernel.and(function.first_parameter());
    let uniformity = Uniformity::of(&flow, &control, &instructions, arguments);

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
    let calls = instructions
        .iter()
        .filter(|call| call.is_call() && call.callee() == marker);
    let answers = Vec::from_iter(calls.map(|&call| {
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
        let is_plain = |from: usize| {
            self.flow.condition(from).is_some() || self.flow.blocks[from].successors.len() == 1
        };
        let from = &self.flow.blocks[block].predecessors;
        let votes = votes && from.iter().all(|&from| is_plain(from));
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
        let (before, block) = (self.in_block(from), &self.flow.blocks[from]);
        let splits = |condition: &Value<'ctx>| {
            self.control.chooses(self.flow, from) && self.uniformity.varies(*condition)
        };
        let Some(condition) = self.flow.condition(from).filter(splits) else {
            return before;
        };
        let builder = Builder::before(self.unit, block.terminator);
        let when = builder.constant(4, u64::from(block.successors[0] == to));
        builder.call(self.behind, &[before, condition, when])
    }
}
