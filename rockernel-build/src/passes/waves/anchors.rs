//! Anchors: calls that do nothing, at which lanes must meet.
//!
//! LLVM never copies a convergent call into the branches before it, and never removes a block that holds one.
//! So no jump is threaded past an anchor, and a loop with one at its end keeps a single way back to its header.
//! With two ways back, AMD's back end may make an inner loop of one, and lanes of different iterations would meet.
//!
//! [`iterations`](super::iterations) places anchors wherever the source may need them. Once the kernels are
//! inlined, this drops those in loops that a wave's lanes go through together, and gives the rest a body.

use inkwell::values::AsValueRef;
use llvm_sys::LLVMOpcode::LLVMCall;
use llvm_sys::core::*;
use llvm_sys::debuginfo::{LLVMMetadataReplaceAllUsesWith, LLVMTemporaryMDNode};

use super::Analysis;
use super::loops::Loop;
use super::operations::Operations;
use crate::error::Result;
use crate::ir::{Builder, Flow, ONLY_HIDDEN_MEMORY, Unit, Value};
use crate::passes::Kernel;
use crate::vendor::Vendor;

pub(super) const MARKER: &str = "__rockernel_anchor";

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

pub(super) fn insert<'ctx>(unit: &Unit<'ctx>, before: Value<'ctx>, purpose: Purpose) {
    let marker = unit.function(MARKER).unwrap_or_else(|| declare(unit));
    let builder = Builder::before(unit, before);
    builder.call(marker, &[builder.constant(4, purpose as u64)]);
}

fn declare<'ctx>(unit: &Unit<'ctx>) -> Value<'ctx> {
    let parameters = [unit.context.i32_type().into()];
    let ty = unit.context.void_type().fn_type(&parameters, false);
    let marker = Value::of(unit.module.add_function(MARKER, ty, None));
    marker.add_attribute(ONLY_HIDDEN_MEMORY);
    for attribute in [
        "convergent",
        "nounwind",
        "willreturn",
        "nofree",
        "nocallback",
    ] {
        marker.add_attribute(attribute);
    }
    marker
}

/// The calls in one block.
fn calls_in<'ctx>(flow: &Flow<'ctx>, block: usize) -> impl Iterator<Item = Value<'ctx>> {
    let backwards = std::iter::successors(Some(flow.blocks[block].terminator), |later| {
        // SAFETY: an instruction.
        unsafe { Value::from_raw(LLVMGetPreviousInstruction(later.raw())) }
    });
    backwards.filter(|instruction| instruction.opcode() == Some(LLVMCall))
}

fn is_anchor(call: Value<'_>) -> bool {
    call.callee().is_some_and(|callee| callee.name() == MARKER)
}

/// Whether a loop has one way back to its header, with an anchor on it.
pub(super) fn ends(flow: &Flow<'_>, cycle: &Loop) -> bool {
    matches!(cycle.latches[..], [latch] if calls_in(flow, latch).any(is_anchor))
}

fn holds_an_operation<'ctx>(
    flow: &Flow<'ctx>,
    cycle: &Loop,
    operations: &Operations<'ctx>,
) -> bool {
    let mut calls = cycle.blocks.iter().flat_map(|&block| calls_in(flow, block));
    calls.any(|call| operations.include(call))
}

/// Keeps LLVM from peeling loops that hold wave operations. If it moved the last iteration behind a loop, all
/// lanes would run theirs together, however many each had run before.
pub(in crate::passes) fn forbid_peeling(unit: &Unit<'_>) {
    let operations = Operations::all(unit);
    for function in operations.holders(unit) {
        let flow = Flow::of(function);
        for cycle in Loop::all(&flow) {
            if holds_an_operation(&flow, &cycle, &operations) {
                mark_as_peeled(unit, &flow, &cycle);
            }
        }
    }
}

fn mark_as_peeled<'ctx>(unit: &Unit<'ctx>, flow: &Flow<'ctx>, cycle: &Loop) {
    let context = unit.context;
    let hint = context.metadata_node(&[
        context.metadata_string("llvm.loop.peeled.count").into(),
        context.i32_type().const_int(ALL_PEELED, false).into(),
    ]);
    let kind = context.get_kind_id("llvm.loop");
    // SAFETY: terminators are instructions. A loop's node must start with itself, which the placeholder becomes.
    unsafe {
        let itself = LLVMTemporaryMDNode(context.raw(), std::ptr::null_mut(), 0);
        let mut parts = [itself, LLVMValueAsMetadata(hint.as_value_ref())];
        let node = LLVMMDNodeInContext2(context.raw(), parts.as_mut_ptr(), parts.len());
        LLVMMetadataReplaceAllUsesWith(itself, node);
        for &latch in &cycle.latches {
            let branch = flow.blocks[latch].terminator.raw();
            if LLVMGetMetadata(branch, kind).is_null() {
                LLVMSetMetadata(branch, kind, LLVMMetadataAsValue(context.raw(), node));
            }
        }
    }
}

/// Leaves no anchor in the module.
pub(super) fn resolve(unit: &Unit<'_>, kernels: &[Kernel]) -> Result<()> {
    let operations = Operations::all(unit);
    let holders = operations.holders(unit);
    for anchor in unit.marker_calls("anchor") {
        if anchor.function().is_some_and(|at| !holders.contains(&at)) {
            anchor.erase();
        }
    }
    for function in holders {
        let has_loops = !Loop::all(&Flow::of(function)).is_empty();
        if has_loops {
            unit.run_on(function, super::CANONICAL)?;
        }
        let kernel = super::kernel_of(function, kernels);
        settle(unit, function, kernel, &operations);
    }
    if unit.marker_calls("anchor").is_empty() {
        return Ok(());
    }
    unit.link(match unit.vendor {
        Vendor::Amd => ON_AMD.as_bytes(),
        Vendor::Nvidia => ON_NVIDIA.as_bytes(),
    })?;
    if let Some(marker) = unit.function(MARKER) {
        marker.set_exported(false);
    }
    unit.run("always-inline")
}

/// Drops the anchors that a function does not need, and adds those that only now can be seen to be needed.
fn settle<'ctx>(
    unit: &Unit<'ctx>,
    function: Value<'ctx>,
    kernel: Option<&Kernel>,
    operations: &Operations<'ctx>,
) {
    let analysis = Analysis::of(function, kernel);
    let flow = &analysis.flow;
    let loops = Loop::all(flow);
    let mut busy = Vec::from_iter(&loops);
    busy.retain(|cycle| holds_an_operation(flow, cycle, operations));
    let divergent = Vec::from_iter(busy.iter().filter(|cycle| diverges(&analysis, cycle)));

    // On NVIDIA an operation names its lanes, except in a function that stays a call and asks the hardware.
    let mut calls = function.instructions();
    calls.retain(|&call| operations.include(call));
    calls.retain(|call| call.callee().is_some_and(|callee| !callee.is_declaration()));
    let is_exposed = unit.vendor == Vendor::Amd || !calls.is_empty();
    // LLVM may yet inline a function into a loop, or make a loop of its recursion.
    let may_move = kernel.is_none();
    for anchor in function.instructions() {
        let Some(block) = flow.block_of(anchor).filter(|_| is_anchor(anchor)) else {
            continue;
        };
        let is_needed = (may_move || divergent.iter().any(|cycle| cycle.contains(block)))
            && !has_a_later_one(&analysis, &loops, block);
        let orders_memory = anchor.operands()[0].integer() == Some(Purpose::Memory as u64);
        if !(orders_memory || is_needed && is_exposed) {
            anchor.erase();
        }
    }
    if unit.vendor == Vendor::Nvidia {
        for call in calls {
            insert(unit, call, Purpose::Lanes);
        }
    }
    if !is_exposed {
        return;
    }
    for cycle in divergent.into_iter().filter(|cycle| !ends(flow, cycle)) {
        for &latch in &cycle.latches {
            insert(unit, flow.blocks[latch].terminator, Purpose::Lanes);
        }
    }
    for cycle in busy {
        if loops.iter().any(|inner| may_merge(&analysis, cycle, inner)) {
            insert(unit, flow.blocks[cycle.header].terminator, Purpose::Lanes);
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
        let mut successors = analysis.flow.blocks[from].successors.iter();
        successors.any(|&to| !cycle.contains(to) && analysis.control.returns[to])
    };
    let mut exits = cycle.blocks.iter().copied().filter(leaves);
    !is_an_end(block) && ends(&analysis.flow, cycle) && exits.all(is_an_end)
}

/// Whether lanes may go different ways within an iteration of a loop, and leave it at different times.
fn diverges(analysis: &Analysis<'_>, cycle: &Loop) -> bool {
    let splits = |&block: &usize| {
        let block = &analysis.flow.blocks[block];
        let ways = block.successors.iter().filter(|&&to| cycle.contains(to));
        ways.count() > 1 && analysis.uniformity.varies(block.terminator)
    };
    analysis.uniformity.is_partial(cycle.header) && cycle.blocks.iter().any(splits)
}

/// Whether `outer` starts with a divergent loop. LLVM makes one loop of the two if nothing is between their
/// headers, or only a test that turns out to be constant.
fn may_merge(analysis: &Analysis<'_>, outer: &Loop, inner: &Loop) -> bool {
    let flow = &analysis.flow;
    let preheader = flow.blocks[inner.header].dominator;
    let is_first = [preheader, flow.blocks[preheader].dominator].contains(&outer.header);
    is_first
        && outer.contains(inner.header)
        && analysis.uniformity.is_partial(inner.header)
        && !calls_in(flow, outer.header).any(is_anchor)
}
