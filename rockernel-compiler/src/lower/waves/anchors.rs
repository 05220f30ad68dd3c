//! Anchors: calls that do nothing, at which lanes must meet.
//!
//! LLVM never copies a convergent call into the branches before it, and never removes a block that holds one.
//! So no jump is threaded past an anchor, and a loop with one at its end keeps a single latch. With two latches,
//! AMD's back end may make an inner loop of one, and lanes of different iterations would meet.
//!
//! [`iterations`](super::iterations) places anchors wherever the source may need them. [`resolve`] needs the kernels
//! inlined. It drops the anchors in loops that a wave's lanes go through together, and gives the rest a body:
//!
//! ```text
//! loop { if uniform { operation(); } anchor(); .. }    →    loop { if uniform { operation(); } .. }
//! loop { if mine { operation(); } anchor(); .. }       →    loop { if mine { operation(); } wave_barrier(); .. }
//! ```
//!
//! It also adds those that only inlining shows to be needed. A function without wave operations keeps none.

use super::operations::Operations;
use super::{Analysis, CANONICAL, PLAIN_CALL, kernel_of};
use crate::analysis::cfg::Cfg;
use crate::analysis::loops::Loop;
use crate::error::Result;
use crate::kernel::Kernel;
use crate::llvm::{Attribute, Builder, Module, Value};
use crate::marker::Marker;
use crate::vendor::Vendor;

/// The intrinsic becomes no instruction, but its block stays until the control flow is structured.
const ON_AMD: &str = "
define void @__rockernel_anchor(i32 %purpose) alwaysinline convergent nounwind {
  call void @llvm.amdgcn.wave.barrier() memory(inaccessiblemem: readwrite)
  ret void
}";

/// NVIDIA's lanes meet only at an instruction that names them.
const ON_NVIDIA: &str = "
declare i64 @__rockernel_wave_active()
define void @__rockernel_anchor(i32 %purpose) alwaysinline convergent nounwind {
  %lanes = call i64 @__rockernel_wave_active()
  %narrow = trunc i64 %lanes to i32
  call void @llvm.nvvm.bar.warp.sync(i32 %narrow)
  ret void
}";

/// What an anchor keeps right. It is the call's argument.
#[derive(Clone, Copy)]
pub(super) enum Purpose {
    /// Which lanes take part in an operation.
    Lanes,
    /// Also the order of the iterations' accesses to memory, so it stays even if the loop is unrolled.
    Memory,
}

pub(super) fn insert<'ctx>(module: &Module<'ctx>, before: Value<'ctx>, purpose: Purpose) {
    let marker = module
        .marker(Marker::Anchor)
        .unwrap_or_else(|| declare(module));
    let builder = Builder::before(before);
    builder.call(marker, &[builder.constant(4, purpose as u64)]);
}

fn declare<'ctx>(module: &Module<'ctx>) -> Value<'ctx> {
    let context = module.context;
    let signature = context.void_type().function(&[context.integer_type(32)]);
    let marker = module.add_function(Marker::Anchor.symbol(), signature);
    marker.add_attribute(Attribute::OnlyHiddenMemory);
    marker.add_attribute(Attribute::Convergent);
    for attribute in PLAIN_CALL {
        marker.add_attribute(attribute);
    }
    marker
}

pub(super) fn is_anchor(instruction: Value<'_>) -> bool {
    instruction.called_marker() == Some(Marker::Anchor)
}

fn is_in(cfg: &Cfg<'_>, block: usize) -> bool {
    let block = cfg.blocks[block].terminator.block();
    block.instructions().into_iter().any(is_anchor)
}

/// Whether a loop has a single latch, with an anchor in it.
pub(super) fn is_at_end_of(cfg: &Cfg<'_>, cycle: &Loop) -> bool {
    matches!(cycle.latches[..], [latch] if is_in(cfg, latch))
}

/// Leaves no call of the marker in the module.
pub(crate) fn resolve(module: &Module<'_>, kernels: &[Kernel]) -> Result<()> {
    let operations = Operations::all(module);
    let holders = operations.holders(module);
    for anchor in module.marker_calls(Marker::Anchor) {
        if !holders.contains(&anchor.block().function()) {
            anchor.erase();
        }
    }
    for function in holders {
        let has_loops = !Loop::all(&Cfg::of(function)).is_empty();
        if has_loops {
            module.run_on(function, CANONICAL)?;
        }
        settle(module, function, kernel_of(function, kernels), &operations);
    }
    inline_the_rest(module)
}

fn inline_the_rest(module: &Module<'_>) -> Result<()> {
    if module.marker_calls(Marker::Anchor).is_empty() {
        return Ok(());
    }
    module.link(match module.vendor {
        Vendor::Amd => ON_AMD.as_bytes(),
        Vendor::Nvidia => ON_NVIDIA.as_bytes(),
    })?;
    let marker = module.expect_function(Marker::Anchor.symbol())?;
    marker.set_exported(false);
    module.run("always-inline")
}

/// Drops the anchors that a function does not need, and adds those that it lacks.
fn settle<'ctx>(
    module: &Module<'ctx>,
    function: Value<'ctx>,
    kernel: Option<&Kernel>,
    operations: &Operations<'ctx>,
) {
    let loops = Loops::of(function, kernel, operations);
    let mut real_calls = operations.calls_in(function);
    real_calls.retain(|call| call.callee().is_some_and(|callee| !callee.is_declaration()));
    // On NVIDIA an operation names its lanes, except in a function that stays a call and asks the hardware.
    let asks_the_hardware = module.vendor == Vendor::Amd || !real_calls.is_empty();

    for anchor in module.marker_calls_in(function, Marker::Anchor) {
        let Some(block) = loops.analysis.cfg.block_of(anchor) else {
            continue;
        };
        // LLVM may yet inline a function that is no kernel into a loop, or make a loop of its recursion.
        let may_diverge = kernel.is_none() || loops.is_in_a_divergent_one(block);
        let keeps_lanes = asks_the_hardware && may_diverge && !loops.has_a_later_anchor(block);
        let orders_memory = anchor.operand(0).integer() == Some(Purpose::Memory as u64);
        if !keeps_lanes && !orders_memory {
            anchor.erase();
        }
    }
    if module.vendor == Vendor::Nvidia {
        for call in real_calls {
            insert(module, call, Purpose::Lanes);
        }
    }
    if asks_the_hardware {
        loops.anchor_latches(module);
        loops.anchor_outer_headers(module);
    }
}

/// A function's loops, and how lanes go through them.
struct Loops<'ctx> {
    analysis: Analysis<'ctx>,
    /// Each comes before those that contain it.
    all: Vec<Loop>,
    /// Those that hold a wave operation.
    with_operations: Vec<Loop>,
    /// Those of the latter whose lanes may part within an iteration, and leave at different times.
    divergent: Vec<Loop>,
}

impl<'ctx> Loops<'ctx> {
    fn of(function: Value<'ctx>, kernel: Option<&Kernel>, operations: &Operations<'ctx>) -> Self {
        let analysis = Analysis::of(function, kernel);
        let all = Loop::all(&analysis.cfg);
        let mut with_operations = all.clone();
        with_operations.retain(|cycle| operations.are_in(&analysis.cfg, cycle));
        let mut divergent = with_operations.clone();
        divergent.retain(|cycle| diverges(&analysis, cycle));
        Self {
            analysis,
            all,
            with_operations,
            divergent,
        }
    }

    fn is_in_a_divergent_one(&self, block: usize) -> bool {
        self.divergent.iter().any(|cycle| cycle.contains(block))
    }

    /// Whether all lanes go on from a block to an anchor at the end of its loop. Unrolling an inner loop leaves
    /// many anchors before that one, and each would keep the back end from moving instructions past it.
    fn has_a_later_anchor(&self, block: usize) -> bool {
        let Some(cycle) = self.all.iter().find(|cycle| cycle.contains(block)) else {
            return false;
        };
        let mut middle = cycle.blocks.clone();
        middle.retain(|each| *each != cycle.header && !cycle.latches.contains(each));
        middle.contains(&block)
            && is_at_end_of(&self.analysis.cfg, cycle)
            && !middle.iter().any(|&from| self.is_exiting(cycle, from))
    }

    /// Whether lanes can leave a loop from a block, other than to panic.
    fn is_exiting(&self, cycle: &Loop, block: usize) -> bool {
        let Analysis { cfg, control, .. } = &self.analysis;
        let mut successors = cfg.blocks[block].successors.iter();
        successors.any(|&to| !cycle.contains(to) && control.returns[to])
    }

    /// Gives each divergent loop an anchor at its end.
    fn anchor_latches(&self, module: &Module<'ctx>) {
        let cfg = &self.analysis.cfg;
        for cycle in &self.divergent {
            if is_at_end_of(cfg, cycle) {
                continue;
            }
            for &latch in &cycle.latches {
                insert(module, cfg.blocks[latch].terminator, Purpose::Lanes);
            }
        }
    }

    /// Puts an anchor between the headers of each two loops that LLVM might merge.
    fn anchor_outer_headers(&self, module: &Module<'ctx>) {
        for outer in &self.with_operations {
            if self.all.iter().any(|inner| self.may_merge(outer, inner)) {
                let header = &self.analysis.cfg.blocks[outer.header];
                insert(module, header.terminator, Purpose::Lanes);
            }
        }
    }

    /// Whether `outer` starts with a loop that only some lanes may be in. LLVM makes one loop of the two if nothing
    /// is between their headers, or only a test that turns out to be constant.
    fn may_merge(&self, outer: &Loop, inner: &Loop) -> bool {
        let cfg = &self.analysis.cfg;
        let preheader = cfg.blocks[inner.header].dominator;
        let is_first = outer.header == preheader || outer.header == cfg.blocks[preheader].dominator;
        is_first
            && outer.contains(inner.header)
            && self.analysis.uniformity.is_partial(inner.header)
            && !is_in(cfg, outer.header)
    }
}

fn diverges(analysis: &Analysis<'_>, cycle: &Loop) -> bool {
    let mut blocks = cycle.blocks.iter();
    analysis.uniformity.is_partial(cycle.header)
        && blocks.any(|&block| parts_lanes_within(analysis, cycle, block))
}

/// Whether a block ends in a divergent branch that has several successors in a loop.
fn parts_lanes_within(analysis: &Analysis<'_>, cycle: &Loop, block: usize) -> bool {
    let block = &analysis.cfg.blocks[block];
    let inside = block.successors.iter().filter(|&&to| cycle.contains(to));
    inside.count() > 1 && analysis.uniformity.is_divergent(block.terminator)
}
