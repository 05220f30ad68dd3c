//! Anchors: calls that do nothing, at which lanes must meet.
//!
//! LLVM never copies a convergent call into the branches before it, and never removes a block that holds one.
//! So no jump is threaded past an anchor, and a loop with one at its end keeps a single way back to its header.
//! With two ways back, AMD's back end may make an inner loop of one, and lanes of different iterations would meet.
//!
//! [`iterations`](super::iterations) places anchors wherever the source may need them. Once the kernels are
//! inlined, this drops those in loops that a wave's lanes go through together, and gives the rest a body.

use super::Analysis;
use super::operations::Operations;
use crate::analysis::cfg::Cfg;
use crate::analysis::loops::Loop;
use crate::error::Result;
use crate::kernel::Kernel;
use crate::llvm::{Attribute, Builder, MetadataKind, Module, Opcode, Value};
use crate::marker::Marker;
use crate::vendor::Vendor;

/// No instruction, but the block stays until the control flow is structured.
const ON_AMD: &str = "
define void @__rockernel_anchor(i32 %purpose) alwaysinline convergent nounwind {
  call void @llvm.amdgcn.wave.barrier() memory(inaccessiblemem: readwrite)
  ret void
}";

const ON_NVIDIA: &str = "
declare i64 @__rockernel_wave_active()
define void @__rockernel_anchor(i32 %purpose) alwaysinline convergent nounwind {
  %lanes = call i64 @__rockernel_wave_active()
  %narrow = trunc i64 %lanes to i32
  call void @llvm.nvvm.bar.warp.sync(i32 %narrow)
  ret void
}";

/// More iterations than LLVM peels off one loop.
const ALL_PEELED: u64 = 1000;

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
    let ty = module
        .context
        .void_type()
        .function(&[module.context.integer_type(32)]);
    let marker = module.add_function(Marker::Anchor.symbol(), ty);
    marker.add_attribute(Attribute::OnlyHiddenMemory);
    for attribute in [
        Attribute::Convergent,
        Attribute::NoUnwind,
        Attribute::WillReturn,
        Attribute::NoFree,
        Attribute::NoCallback,
    ] {
        marker.add_attribute(attribute);
    }
    marker
}

/// The calls in one block.
fn calls_in<'ctx>(cfg: &Cfg<'ctx>, block: usize) -> impl Iterator<Item = Value<'ctx>> {
    let backwards =
        std::iter::successors(Some(cfg.blocks[block].terminator), |later| later.previous());
    backwards.filter(|instruction| instruction.is(Opcode::Call))
}

fn is_anchor(call: Value<'_>) -> bool {
    call.called_marker() == Some(Marker::Anchor)
}

/// Whether a loop has one way back to its header, with an anchor on it.
pub(super) fn ends(cfg: &Cfg<'_>, cycle: &Loop) -> bool {
    matches!(cycle.latches[..], [latch] if calls_in(cfg, latch).any(is_anchor))
}

fn holds_an_operation<'ctx>(cfg: &Cfg<'ctx>, cycle: &Loop, operations: &Operations<'ctx>) -> bool {
    let mut calls = cycle.blocks.iter().flat_map(|&block| calls_in(cfg, block));
    calls.any(|call| operations.include(call))
}

/// Keeps LLVM from peeling loops that hold wave operations. If it moved the last iteration behind a loop, all
/// lanes would run theirs together, however many each had run before.
pub(crate) fn forbid_peeling(module: &Module<'_>) {
    let operations = Operations::all(module);
    for function in operations.holders(module) {
        let cfg = Cfg::of(function);
        for cycle in Loop::all(&cfg) {
            if holds_an_operation(&cfg, &cycle, &operations) {
                mark_as_peeled(module, &cfg, &cycle);
            }
        }
    }
}

fn mark_as_peeled<'ctx>(module: &Module<'ctx>, cfg: &Cfg<'ctx>, cycle: &Loop) {
    let hint = module
        .context
        .loop_hint("llvm.loop.peeled.count", Some(ALL_PEELED));
    for &latch in &cycle.latches {
        let branch = cfg.blocks[latch].terminator;
        if !branch.has_metadata(MetadataKind::Loop) {
            branch.set_metadata(MetadataKind::Loop, hint);
        }
    }
}

/// Leaves no anchor in the module.
pub(crate) fn resolve(module: &Module<'_>, kernels: &[Kernel]) -> Result<()> {
    let operations = Operations::all(module);
    let holders = operations.holders(module);
    for anchor in module.marker_calls(Marker::Anchor) {
        if anchor.function().is_some_and(|at| !holders.contains(&at)) {
            anchor.erase();
        }
    }
    for function in holders {
        let has_loops = !Loop::all(&Cfg::of(function)).is_empty();
        if has_loops {
            module.run_on(function, super::CANONICAL)?;
        }
        let kernel = super::kernel_of(function, kernels);
        settle(module, function, kernel, &operations);
    }
    if module.marker_calls(Marker::Anchor).is_empty() {
        return Ok(());
    }
    module.link(match module.vendor {
        Vendor::Amd => ON_AMD.as_bytes(),
        Vendor::Nvidia => ON_NVIDIA.as_bytes(),
    })?;
    if let Some(marker) = module.marker(Marker::Anchor) {
        marker.set_exported(false);
    }
    module.run("always-inline")
}

/// Drops the anchors that a function does not need, and adds those that only now can be seen to be needed.
fn settle<'ctx>(
    module: &Module<'ctx>,
    function: Value<'ctx>,
    kernel: Option<&Kernel>,
    operations: &Operations<'ctx>,
) {
    let analysis = Analysis::of(function, kernel);
    let cfg = &analysis.cfg;
    let loops = Loop::all(cfg);
    let mut busy = Vec::from_iter(&loops);
    busy.retain(|cycle| holds_an_operation(cfg, cycle, operations));
    let divergent = Vec::from_iter(busy.iter().filter(|cycle| diverges(&analysis, cycle)));

    // On NVIDIA an operation names its lanes, except in a function that stays a call and asks the hardware.
    let mut calls = function.instructions();
    calls.retain(|&call| operations.include(call));
    calls.retain(|call| call.callee().is_some_and(|callee| !callee.is_declaration()));
    let is_exposed = module.vendor == Vendor::Amd || !calls.is_empty();
    // LLVM may yet inline a function into a loop, or make a loop of its recursion.
    let may_move = kernel.is_none();
    for anchor in function.instructions() {
        let Some(block) = cfg.block_of(anchor).filter(|_| is_anchor(anchor)) else {
            continue;
        };
        let is_needed = (may_move || divergent.iter().any(|cycle| cycle.contains(block)))
            && !has_a_later_one(&analysis, &loops, block);
        let orders_memory = anchor.operand(0).integer() == Some(Purpose::Memory as u64);
        if !(orders_memory || is_needed && is_exposed) {
            anchor.erase();
        }
    }
    if module.vendor == Vendor::Nvidia {
        for call in calls {
            insert(module, call, Purpose::Lanes);
        }
    }
    if !is_exposed {
        return;
    }
    for cycle in divergent.into_iter().filter(|cycle| !ends(cfg, cycle)) {
        for &latch in &cycle.latches {
            insert(module, cfg.blocks[latch].terminator, Purpose::Lanes);
        }
    }
    for cycle in busy {
        if loops.iter().any(|inner| may_merge(&analysis, cycle, inner)) {
            insert(module, cfg.blocks[cycle.header].terminator, Purpose::Lanes);
        }
    }
}

/// Whether all lanes go on from a block to an anchor at the end of its loop. Unrolling an inner loop leaves
/// many such anchors, and each would keep the back end from moving instructions past it.
fn has_a_later_one(analysis: &Analysis<'_>, loops: &[Loop], block: usize) -> bool {
    let Some(cycle) = loops.iter().find(|cycle| cycle.contains(block)) else {
        return false;
    };
    let is_an_end = |block: usize| block == cycle.header || cycle.latches.contains(&block);
    let leaves = |&from: &usize| {
        let mut successors = analysis.cfg.blocks[from].successors.iter();
        successors.any(|&to| !cycle.contains(to) && analysis.control.returns[to])
    };
    let mut exits = cycle.blocks.iter().copied().filter(leaves);
    !is_an_end(block) && ends(&analysis.cfg, cycle) && exits.all(is_an_end)
}

/// Whether lanes may go different ways within an iteration of a loop, and leave it at different times.
fn diverges(analysis: &Analysis<'_>, cycle: &Loop) -> bool {
    let splits = |&block: &usize| {
        let block = &analysis.cfg.blocks[block];
        let ways = block.successors.iter().filter(|&&to| cycle.contains(to));
        ways.count() > 1 && analysis.uniformity.varies(block.terminator)
    };
    analysis.uniformity.is_partial(cycle.header) && cycle.blocks.iter().any(splits)
}

/// Whether `outer` starts with a divergent loop. LLVM makes one loop of the two if nothing is between their
/// headers, or only a test that turns out to be constant.
fn may_merge(analysis: &Analysis<'_>, outer: &Loop, inner: &Loop) -> bool {
    let cfg = &analysis.cfg;
    let preheader = cfg.blocks[inner.header].dominator;
    let is_first = [preheader, cfg.blocks[preheader].dominator].contains(&outer.header);
    is_first
        && outer.contains(inner.header)
        && analysis.uniformity.is_partial(inner.header)
        && !calls_in(cfg, outer.header).any(is_anchor)
}
