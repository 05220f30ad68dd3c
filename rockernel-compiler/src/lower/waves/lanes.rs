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

use super::Analysis;
use crate::analysis::cfg::Cfg;
use crate::analysis::control_dependence::Control;
use crate::analysis::uniformity::Uniformity;
use crate::kernel::Kernel;
use crate::llvm::{Builder, Module, Opcode, Predicate, Value};
use crate::marker::Marker;
use crate::vendor::Vendor;

/// Replaces the calls in one function, with the routines of `library::link_waves`.
pub(super) fn resolve<'ctx>(
    module: &Module<'ctx>,
    function: Value<'ctx>,
    kernel: Option<&Kernel>,
    [at_start, here, behind]: [Value<'ctx>; 3],
) {
    let instructions = function.instructions();
    let Analysis {
        cfg,
        control,
        uniformity,
    } = Analysis::of(function, kernel);

    let mut starts = HashMap::new();
    for &instruction in &instructions {
        if instruction.opcode() != Some(Opcode::Phi) {
            starts
                .entry(cfg.block_of(instruction))
                .or_insert(instruction);
        }
    }
    let size = kernel.and_then(|kernel| kernel.listing.workgroup_size);
    let items = size.map_or(1, |size| size.into_iter().map(u64::from).product());
    // Inlining the call splits the block, and stack slots have to stay in the first part.
    let is_slot = |instruction: &&Value<'_>| instruction.is(Opcode::Alloca);
    let Some(&first) = instructions
        .iter()
        .find(|instruction| !is_slot(instruction))
    else {
        return;
    };
    let builder = Builder::before(first);
    let at_start = builder.call(at_start, &[builder.constant(4, items)]);
    let mut lanes = Lanes {
        module,
        cfg: &cfg,
        control: &control,
        uniformity: &uniformity,
        starts,
        known: HashMap::new(),
        at_start,
        here,
        behind,
    };
    let calls = module
        .marker_calls_in(function, Marker::WaveActive)
        .into_iter();
    let answers = Vec::from_iter(calls.map(|call| {
        let answer = cfg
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
    module: &'a Module<'ctx>,
    cfg: &'a Cfg<'ctx>,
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
        let start = Builder::before(self.starts[&Some(block)]);
        let votes = self.module.vendor == Vendor::Nvidia && self.control.returns[block];
        let mut from = self.cfg.blocks[block].predecessors.clone();
        from.dedup();
        let lanes = match from[..] {
            [from] if votes => self.along(from, block),
            // The head of a loop, whose lanes depend on those of the round before.
            [a, b] if votes && self.cfg.dominates(block, a.max(b)) => {
                let slot = Builder::before(self.at_start)
                    .stack_slot(self.module.context.integer_type(64).array(1));
                let lanes = start.load_bits(slot, 8);
                self.known.insert(block, lanes);
                for from in [a, b] {
                    let arriving = self.along(from, block);
                    let end = self.cfg.blocks[from].terminator;
                    Builder::before(end).store(slot, arriving);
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
        let block = &self.cfg.blocks[from];
        let is_only_way = block.successors.iter().all(|&next| next == to);
        if is_only_way
            || !self.control.chooses(self.cfg, from)
            || !self.uniformity.varies(block.terminator)
        {
            return before;
        }
        let builder = Builder::before(block.terminator);
        let (condition, when) = match self.cfg.condition(from) {
            Some(condition) => (condition, block.successors[0] == to),
            None => (
                has_case(&builder, self.cfg, from, to),
                block.successors[0] != to,
            ),
        };
        let when = builder.constant(4, when.into());
        builder.call(self.behind, &[before, condition, when])
    }
}

/// Whether a `switch` takes one of its cases for `to` or, if that is its default, one of the others.
fn has_case<'ctx>(builder: &Builder<'ctx>, cfg: &Cfg<'ctx>, from: usize, to: usize) -> Value<'ctx> {
    let block = &cfg.blocks[from];
    let switch = block.terminator;
    assert_eq!(switch.opcode(), Some(Opcode::Switch));
    let is_default = block.successors[0] == to;
    let mut cases = Vec::from_iter(1..block.successors.len());
    cases.retain(|&case| (block.successors[case] == to) != is_default);
    let selector = switch.operand(0);
    let tests = cases
        .into_iter()
        .map(|case| builder.compare(Predicate::Eq, selector, switch.case(case)));
    let any = tests.reduce(|a, b| builder.binary(Opcode::Or, a, b));
    any.expect("the switch has two targets")
}
