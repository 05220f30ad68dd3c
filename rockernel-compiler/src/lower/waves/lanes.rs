//! Works out which lanes take part at each call of the marker `wave_active`.
//!
//! Asking the hardware at each call would be slow, since the answer decides between a whole wave's code and
//! the general code. On NVIDIA it would also be unreliable: nothing makes lanes meet again after a loop or a
//! branch, except an instruction that names them. So the answer comes from the function's structure:
//!
//! ```text
//! a = wave_active();                   a = ALL;
//! if mine { b = wave_active(); }   →   if mine { b = ballot(true); }    on AMD
//! c = wave_active();                   b = ballot(a, mine);             on NVIDIA, before the branch
//!                                      c = a;
//! ```
//!
//! - Where only uniform branches lead, the lanes are those that started the function. In a kernel whose
//!   workgroups are whole waves, that is a constant.
//! - Blocks that always run together share one answer.
//! - On NVIDIA, the lanes behind a branch are a vote among those before it. [`merges`] sees to it that there is
//!   one such branch.
//! - Where that does not reach, and on AMD, the hardware is asked.
//!
//! It needs the kernels inlined and the anchors resolved. Paths to a panic do not count: lanes that take one end,
//! and NVIDIA's instructions do not wait for them.

use std::collections::{BTreeSet, HashMap};

use super::{Analysis, CANONICAL, kernel_of, merges, operations, peeling};
use crate::analysis::cfg::Node;
use crate::error::Result;
use crate::kernel::Kernel;
use crate::llvm::{Builder, Module, Opcode, Predicate, Value};
use crate::lower::library;
use crate::marker::Marker;
use crate::vendor::Vendor;

pub(crate) fn resolve(module: &Module<'_>, kernels: &[Kernel]) -> Result<()> {
    // Inlining has made new loops, and has put operations into others.
    peeling::forbid(module);
    // Linking may replace a function, so only its name lasts.
    let calls = module.marker_calls(Marker::WaveActive);
    let names = BTreeSet::from_iter(calls.iter().map(|call| call.block().function().name()));
    if names.is_empty() {
        return Ok(());
    }
    let queries = Queries::link(module)?;
    for name in names {
        let function = module.expect_function(&name)?;
        module.run_on(function, CANONICAL)?;
        let kernel = kernel_of(function, kernels);
        if module.vendor == Vendor::Nvidia && !operations::is_routine(function) {
            merges::nest(module, function, kernel)?;
        }
        resolve_in(module, function, kernel, &queries);
    }
    for query in [queries.at_start, queries.here, queries.behind] {
        query.set_exported(false);
    }
    module.run("always-inline")
}

/// The functions that give a mask of lanes.
struct Queries<'ctx> {
    /// Takes a number that the workgroup's size is a multiple of, and gives the lanes that start a function.
    at_start: Value<'ctx>,
    /// Asks the hardware.
    here: Value<'ctx>,
    /// Takes a mask, a condition and a truth value, and gives those of the lanes whose condition has that value.
    behind: Value<'ctx>,
}

impl<'ctx> Queries<'ctx> {
    fn link(module: &Module<'ctx>) -> Result<Self> {
        library::link_waves(module)?;
        Ok(Self {
            at_start: module.expect_function(Marker::LanesAtStart.symbol())?,
            here: module.expect_function(Marker::LanesHere.symbol())?,
            behind: module.expect_function(Marker::LanesBehind.symbol())?,
        })
    }
}

fn resolve_in<'ctx>(
    module: &Module<'ctx>,
    function: Value<'ctx>,
    kernel: Option<&Kernel>,
    queries: &Queries<'ctx>,
) {
    let analysis = Analysis::of(function, kernel);
    let blocks = analysis.cfg.blocks.iter();
    let starts = Vec::from_iter(blocks.map(|node| node.terminator.block().first_after_phis()));
    let mut masks = Masks {
        module,
        analysis: &analysis,
        queries,
        starts,
        at_start: ask_at_start(function, kernel, queries),
        known: HashMap::new(),
    };
    // A call may be the start of its block, so none is erased until all masks are written.
    let mut answers = Vec::new();
    for call in module.marker_calls_in(function, Marker::WaveActive) {
        let mask = match analysis.cfg.block_of(call) {
            Some(block) => masks.in_block(block),
            None => masks.at_start,
        };
        answers.push((call, mask));
    }
    for (call, mask) in answers {
        call.replace_with(mask);
    }
}

/// Writes the call that gives the lanes which start a function.
fn ask_at_start<'ctx>(
    function: Value<'ctx>,
    kernel: Option<&Kernel>,
    queries: &Queries<'ctx>,
) -> Value<'ctx> {
    let size = kernel.and_then(|kernel| kernel.listing.workgroup_size);
    let items = size.map_or(1, |size| size.into_iter().map(u64::from).product());
    // Inlining the call splits the block, and stack slots have to stay in the first part.
    let mut entry = function.entry_block().instructions().into_iter();
    let first = entry.find(|instruction| !instruction.is(Opcode::Alloca));
    let builder = Builder::before(first.expect("a block ends with a terminator"));
    builder.call(queries.at_start, &[builder.constant(4, items)])
}

/// Writes the instructions that give each block's lanes.
struct Masks<'a, 'ctx> {
    module: &'a Module<'ctx>,
    analysis: &'a Analysis<'ctx>,
    queries: &'a Queries<'ctx>,
    /// Each block's first instruction that is no phi, before anything was written.
    starts: Vec<Value<'ctx>>,
    /// The lanes that start the function.
    at_start: Value<'ctx>,
    /// The masks that have been written, by the first of the blocks that share each.
    known: HashMap<usize, Value<'ctx>>,
}

impl<'ctx> Masks<'_, 'ctx> {
    fn in_block(&mut self, block: usize) -> Value<'ctx> {
        if self.analysis.has_all_lanes(block) {
            return self.at_start;
        }
        let Analysis { cfg, control, .. } = self.analysis;
        let block = control.leaders[block];
        if let Some(&mask) = self.known.get(&block) {
            return mask;
        }
        let votes = self.module.vendor == Vendor::Nvidia && control.returns[block];
        let mut predecessors = cfg.blocks[block].predecessors.clone();
        predecessors.dedup();
        let mask = match predecessors[..] {
            [from] if votes => self.along(from, block),
            // Blocks are numbered in reverse postorder, so a latch comes after the preheader.
            [preheader, latch] if votes && cfg.dominates(block, latch) => {
                self.in_header(block, preheader, latch)
            }
            _ => Builder::before(self.starts[block]).call(self.queries.here, &[]),
        };
        self.known.insert(block, mask);
        mask
    }

    /// The lanes of an iteration depend on those of the one before, so they go through a stack slot.
    fn in_header(&mut self, header: usize, preheader: usize, latch: usize) -> Value<'ctx> {
        let mask_type = self.module.context.integer_type(64);
        let slot = Builder::before(self.at_start).stack_slot(mask_type.array(1));
        let mask = Builder::before(self.starts[header]).load_bits(slot, 8);
        // The latch's lanes are worked out from the header's, so those must be known first.
        self.known.insert(header, mask);
        for from in [preheader, latch] {
            let arriving = self.along(from, header);
            Builder::before(self.analysis.cfg.blocks[from].terminator).store(slot, arriving);
        }
        mask
    }

    /// The lanes that take the edge from one block to another.
    fn along(&mut self, from: usize, to: usize) -> Value<'ctx> {
        let before = self.in_block(from);
        let Analysis {
            cfg,
            control,
            uniformity,
        } = self.analysis;
        let block = &cfg.blocks[from];
        let parts_lanes = block.successors.iter().any(|&next| next != to)
            && control.chooses(cfg, from)
            && uniformity.is_divergent(block.terminator);
        if !parts_lanes {
            return before;
        }
        let builder = Builder::before(block.terminator);
        // A branch goes to its first successor if its condition is true. A switch goes there if it takes no case.
        let is_first = block.successors[0] == to;
        let (condition, wanted) = match cfg.condition(from) {
            Some(condition) => (condition, is_first),
            None => (takes_a_case(&builder, block, to), !is_first),
        };
        let wanted = builder.constant(4, wanted.into());
        builder.call(self.queries.behind, &[before, condition, wanted])
    }
}

/// Whether a `switch` takes one of its cases for `to` or, if that is its default, one of the others.
fn takes_a_case<'ctx>(builder: &Builder<'ctx>, block: &Node<'ctx>, to: usize) -> Value<'ctx> {
    let switch = block.terminator;
    assert_eq!(switch.opcode(), Some(Opcode::Switch));
    let is_default = block.successors[0] == to;
    let selector = switch.operand(0);
    (1..block.successors.len())
        .filter(|&case| (block.successors[case] == to) != is_default)
        .map(|case| builder.compare(Predicate::Eq, selector, switch.case(case)))
        .reduce(|a, b| builder.binary(Opcode::Or, a, b))
        .expect("the switch has two targets")
}
