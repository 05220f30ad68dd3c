//! Keeps a wave operation in the iteration that the source puts it in.
//!
//! To LLVM and to the GPU, a branch that leaves a loop comes after the loop: lanes that took it in different
//! iterations run it together. So this moves such a branch into the loop, and lets every lane come to the end
//! of its iteration before it leaves:
//!
//! ```text
//! loop {                         loop {
//!     if mine {                      let mut leaves = false;
//!         operation();               if mine { operation(); leaves = true; }
//!         break;           →         anchor();
//!     }                              if leaves { break; }
//! }                              }
//! ```
//!
//! The [anchor](super::anchors) keeps LLVM from turning that back, and from making a `break` of a flag.
//! [`returns`] does the same for a loop in a caller, and [`inclusive_ranges`] for the loops of `0..=n`.
//!
//! It needs rustc's unoptimised output, with a debug scope for each expression, and the source files. It leaves
//! alone a loop that has no wave operation, or that runs each of them in every iteration.
//!
//! Where a macro has written a loop, it may be *in doubt* whether an operation is inside. The pass then fails with
//! [`Error::LoopInDoubt`], and the build compiles the crate again with all its jumps, which settle the matter.

use std::collections::BTreeSet;

use super::anchors::{self, Purpose};
use super::funnel::{self, Edge};
use super::operations::Operations;
use super::outline::{Extent, Outline, Step};
use super::scopes::{Position, Scope};
use super::source::Sources;
use super::{inclusive_ranges, returns};
use crate::Crates;
use crate::analysis::cfg::Cfg;
use crate::analysis::loops::{self, Loop};
use crate::error::{Error, Result};
use crate::llvm::{Module, Opcode, Value};

pub(crate) fn keep(module: &Module<'_>, crates: &Crates) -> Result<()> {
    let operations = Operations::all(module);
    let holders = operations.holders(module);
    let mut pass = Pass {
        module,
        operations: &operations,
        barriers: Operations::barriers(module),
        sources: Sources::new(&crates.sources),
        has_all_jumps: crates.has_all_jumps,
    };
    for &function in &holders {
        inclusive_ranges::merge_last_call(function, &operations);
        if Loop::all(&Cfg::of(function)).is_empty() {
            continue;
        }
        // Each change adds blocks, so the function is read anew after it.
        while pass.change_a_loop(function)? {}
    }
    returns::anchor(module, &operations, &holders);
    Ok(())
}

struct Pass<'a, 'ctx> {
    module: &'a Module<'ctx>,
    operations: &'a Operations<'ctx>,
    barriers: Operations<'ctx>,
    sources: Sources<'a>,
    /// Whether rustc has left the control flow as it is written. No two loops then share a header.
    has_all_jumps: bool,
}

/// A loop of the control flow, with the loop of the source that it comes from.
struct Matched {
    header: usize,
    expression: Scope,
}

/// A latch, with the loop of the source that it closes.
struct Latch {
    block: usize,
    extent: Extent,
}

impl<'ctx> Pass<'_, 'ctx> {
    /// Changes the innermost loop that needs it, and says whether there was one.
    fn change_a_loop(&mut self, function: Value<'ctx>) -> Result<bool> {
        let outline = Outline::of(function);
        let sites = outline.sites(self.operations);
        let mut matched: Vec<Matched> = Vec::new();
        for cycle in Loop::all(&outline.cfg) {
            if !may_hold_a_site(&outline, &cycle, &sites) {
                continue;
            }
            let inner_loops = matched.iter().filter(|inner| cycle.contains(inner.header));
            let taken = Vec::from_iter(inner_loops.map(|inner| inner.expression));
            let may_be_several = cycle.latches.len() > 1 && !self.has_all_jumps;
            if may_be_several && self.separate_headers(&outline, &cycle, &taken, &sites)? {
                return Ok(true);
            }
            let extent = outline.extent(&mut self.sources, cycle.header, &cycle.blocks, &taken);
            let Some(extent) = extent else {
                continue;
            };
            matched.push(Matched {
                header: cycle.header,
                expression: outline.whole(extent.least),
            });
            if anchors::is_at_end_of(&outline.cfg, &cycle) {
                continue;
            }
            if let Some(site) = sites_within(&outline, &cycle, extent, &sites)
                .find(|site| !outline.scopes.contains(extent.least, site.scope))
            {
                return Err(doubt(&outline, extent, site));
            }
            if self.end_iterations(&outline, &cycle, extent.least, &sites) {
                return Ok(true);
            }
        }
        Ok(false)
    }

    /// rustc gives a loop that starts with another loop the same header, which would make one loop of the two.
    /// This gives the outer one its own, and says whether it did.
    fn separate_headers(
        &mut self,
        outline: &Outline<'ctx>,
        cycle: &Loop,
        taken: &[Scope],
        sites: &[Step<'ctx>],
    ) -> Result<bool> {
        let Outline { cfg, scopes, .. } = outline;
        let latches = self.latches(outline, cycle, taken, sites)?;
        let expressions = latches.iter().map(|latch| latch.extent.most);
        let Some(outer) = expressions.reduce(|a, b| scopes.around(a, b)) else {
            return Ok(false);
        };
        let mut inner_latches = latches;
        inner_latches.retain(|latch| outline.whole(latch.extent.most) != outline.whole(outer));
        let holds_a_site = sites.iter().any(|site| scopes.contains(outer, site.scope));
        let is_one_loop = inner_latches.is_empty() || inner_latches.len() == cycle.latches.len();
        if !holds_a_site || is_one_loop {
            return Ok(false);
        }

        let mut outside = cfg.blocks[cycle.header].predecessors.clone();
        outside.retain(|&from| inner_latches.iter().all(|latch| latch.block != from));
        outside.dedup();
        let outer_header = funnel::join(&Edge::all_to(cfg, &outside, cycle.header));
        anchors::insert(self.module, outer_header, Purpose::Lanes);
        Ok(true)
    }

    /// Finds the loop of the source that each latch closes. Only the source can tell loops with one header
    /// apart, so any operation in a loop that is not found there is in doubt.
    fn latches(
        &mut self,
        outline: &Outline<'ctx>,
        cycle: &Loop,
        taken: &[Scope],
        sites: &[Step<'ctx>],
    ) -> Result<Vec<Latch>> {
        let mut latches = Vec::new();
        for &block in &cycle.latches {
            let blocks = loops::between(&outline.cfg, cycle.header, &[block]);
            let Some(extent) = outline.extent(&mut self.sources, cycle.header, &blocks, taken)
            else {
                continue;
            };
            if !extent.is_read
                && let Some(site) = sites_within(outline, cycle, extent, sites).next()
            {
                return Err(doubt(outline, extent, site));
            }
            latches.push(Latch { block, extent });
        }
        Ok(latches)
    }

    /// Sends what follows a conditional operation to the end of the iteration, and says whether there was any.
    /// `expression` is the loop in the source.
    fn end_iterations(
        &self,
        outline: &Outline<'ctx>,
        cycle: &Loop,
        expression: Scope,
        sites: &[Step<'ctx>],
    ) -> bool {
        let sites = written_in(outline, cycle, expression, sites);
        let mut effects = written_in(outline, cycle, expression, &outline.steps);
        effects.retain(|step| has_effect(step.instruction));

        // Between barriers, the lanes may count on the order of all their accesses to memory.
        let has_barrier = sites.iter().any(|site| self.is_barrier(site, outline));
        let purpose = if has_barrier {
            Purpose::Memory
        } else {
            Purpose::Lanes
        };
        let kept = if has_barrier { &effects } else { &sites };
        let mut conditional = Vec::from_iter(kept.iter().map(|step| step.block));
        conditional.retain(|&block| !cycle.always_runs(&outline.cfg, block));
        if conditional.is_empty() {
            return false;
        }
        let edges = edges_out_of_iteration(outline, cycle, &effects, conditional);
        anchors::insert(self.module, funnel::join(&edges), purpose);
        true
    }

    /// Whether an operation is `wave::barrier`, or a call that leads to it.
    fn is_barrier(&self, site: &Step<'ctx>, outline: &Outline<'ctx>) -> bool {
        outline.steps.iter().any(|step| {
            self.barriers.include(step.instruction)
                && outline.scopes.contains(site.scope, step.scope)
        })
    }
}

/// Rules out the loops inside the device library's operations, and those with which rustc fills arrays. Only
/// the latter have phis.
fn may_hold_a_site(outline: &Outline<'_>, cycle: &Loop, sites: &[Step<'_>]) -> bool {
    let has_phi = outline
        .steps
        .iter()
        .any(|step| step.block == cycle.header && step.instruction.is(Opcode::Phi));
    if has_phi {
        return false;
    }
    let Some(scope) = outline.around(&cycle.blocks) else {
        return false;
    };
    let body = outline.scopes.body(scope);
    sites
        .iter()
        .any(|site| site.scope != body && outline.scopes.contains(body, site.scope))
}

/// Those of `steps` that are written in an expression, and that run in or after a loop.
fn written_in<'ctx>(
    outline: &Outline<'ctx>,
    cycle: &Loop,
    expression: Scope,
    steps: &[Step<'ctx>],
) -> Vec<Step<'ctx>> {
    let inside = steps.iter().filter(|step| {
        outline.scopes.contains(expression, step.scope)
            && outline.cfg.dominates(cycle.header, step.block)
    });
    inside.copied().collect()
}

/// The operations that may be inside a loop of the source.
fn sites_within<'ctx>(
    outline: &Outline<'ctx>,
    cycle: &Loop,
    extent: Extent,
    sites: &[Step<'ctx>],
) -> impl Iterator<Item = Step<'ctx>> {
    written_in(outline, cycle, extent.most, sites).into_iter()
}

/// The error for an operation that may be inside a loop or after it. It names the line, in the loop's own
/// function, that leads to the operation.
fn doubt(outline: &Outline<'_>, extent: Extent, site: Step<'_>) -> Error {
    let scopes = &outline.scopes;
    let body = scopes.body(extent.most);
    let call = scopes
        .outwards(site.scope)
        .find(|&scope| scopes.body(scope) == body);
    let Position { file, line, .. } = scopes.position(call.unwrap_or(extent.most));
    Error::LoopInDoubt {
        place: format!("{}:{line}", file.display()),
    }
}

/// The edges back to the header, and then those that leave the loop after one of the `conditional` blocks.
///
/// An iteration lasts until the last of the `effects` that are written in the loop. The block of that one may go
/// on with what is written after the loop, so it is split there.
fn edges_out_of_iteration<'ctx>(
    outline: &Outline<'ctx>,
    cycle: &Loop,
    effects: &[Step<'ctx>],
    conditional: Vec<usize>,
) -> Vec<Edge<'ctx>> {
    let cfg = &outline.cfg;
    let mut ends = cycle.latches.clone();
    ends.extend(effects.iter().map(|step| step.block));
    let body = loops::between(cfg, cycle.header, &ends);

    let mut edges = Edge::all_to(cfg, &cycle.latches, cycle.header);
    for block in following(cfg, cycle.header, &body, conditional) {
        let successors = &cfg.blocks[block].successors;
        let ends_the_body = !successors.iter().any(|to| body.contains(to));
        let last_effect = effects.iter().rfind(|step| step.block == block);
        if ends_the_body && let Some(last) = last_effect {
            edges.push(Edge::split_after(last.instruction));
        } else {
            edges.extend(Edge::all_from(cfg, block, |to| {
                !body.contains(&to) && !outline.no_return[to]
            }));
        }
    }
    edges
}

/// The blocks of a loop's `body` that may run from one of the `pending` blocks on, in the same iteration.
fn following(
    cfg: &Cfg<'_>,
    header: usize,
    body: &BTreeSet<usize>,
    mut pending: Vec<usize>,
) -> BTreeSet<usize> {
    let mut blocks = BTreeSet::new();
    while let Some(block) = pending.pop() {
        if block != header && body.contains(&block) && blocks.insert(block) {
            pending.extend(&cfg.blocks[block].successors);
        }
    }
    blocks
}

/// Whether another lane may see an instruction, or it may see another lane.
fn has_effect(instruction: Value<'_>) -> bool {
    match instruction.opcode() {
        Some(Opcode::Call | Opcode::AtomicRMW | Opcode::AtomicCmpXchg | Opcode::Fence) => true,
        Some(Opcode::Load) => !is_on_the_stack(instruction.operand(0)),
        Some(Opcode::Store) => !is_on_the_stack(instruction.operand(1)),
        _ => false,
    }
}

fn is_on_the_stack(pointer: Value<'_>) -> bool {
    match pointer.opcode() {
        Some(Opcode::GetElementPtr | Opcode::AddrSpaceCast) => is_on_the_stack(pointer.operand(0)),
        _ => pointer.is_stack_slot(),
    }
}
