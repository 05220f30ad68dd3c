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
//!         break;          ──▶        anchor();
//!     }                              if leaves { break; }
//! }                              }
//! ```
//!
//! The [anchor](super::anchors) keeps LLVM from turning that back, and from making a `break` of a flag. A
//! function whose result may end its caller's loop gets one before it returns.
//!
//! It runs on rustc's output, and needs its debug information. It leaves alone a loop that has no wave
//! operation, or that runs each of them in every iteration.

use std::collections::{BTreeSet, HashSet};

use super::anchors::{self, Purpose};
use super::funnel::{self, Edge};
use super::inclusive_ranges;
use super::operations::Operations;
use super::outline::{Extent, Outline, Step};
use super::scopes::{Position, Scope};
use super::source::Sources;
use crate::Crates;
use crate::analysis::call_graph::CallGraph;
use crate::analysis::cfg::Cfg;
use crate::analysis::loops::{self, Loop};
use crate::error::{Error, Result};
use crate::llvm::{Module, Opcode, Value};

/// There is no doubt if the bitcode has all its jumps.
pub(crate) fn keep(module: &Module<'_>, crates: &Crates) -> Result<()> {
    let operations = Operations::all(module);
    let holders = operations.holders(module);
    let mut pass = Pass {
        module,
        operations,
        barriers: Operations::barriers(module),
        sources: Sources::new(&crates.sources),
        has_all_jumps: crates.has_all_jumps,
    };
    for &function in &holders {
        inclusive_ranges::merge_last_call(function, &pass.operations);
        while !Loop::all(&Cfg::of(function)).is_empty() && pass.change_a_loop(function)? {}
    }
    let repeated = pass.called_repeatedly(&holders);
    for function in holders.into_iter().filter(|each| repeated.contains(each)) {
        pass.anchor_returns(function);
    }
    Ok(())
}

struct Pass<'a, 'ctx> {
    module: &'a Module<'ctx>,
    operations: Operations<'ctx>,
    barriers: Operations<'ctx>,
    sources: Sources<'a>,
    has_all_jumps: bool,
}

impl<'ctx> Pass<'_, 'ctx> {
    /// Changes the innermost loop that needs it, and says whether there was one.
    fn change_a_loop(&mut self, function: Value<'ctx>) -> Result<bool> {
        let outline = Outline::of(function);
        let sites = outline.sites(&self.operations);
        let mut found: Vec<(usize, Scope)> = Vec::new();
        for cycle in Loop::all(&outline.cfg) {
            if !may_hold_a_site(&outline, &cycle, &sites) {
                continue;
            }
            let inner = found.iter().filter(|(header, _)| cycle.contains(*header));
            let taken = Vec::from_iter(inner.map(|&(_, scope)| scope));
            let may_be_several = cycle.latches.len() > 1 && !self.has_all_jumps;
            if may_be_several && self.separate_headers(&outline, &cycle, &taken, &sites)? {
                return Ok(true);
            }
            let extent = outline.extent(&mut self.sources, cycle.header, &cycle.blocks, &taken);
            let Some(extent) = extent else {
                continue;
            };
            found.push((cycle.header, outline.whole(extent.least)));
            if anchors::ends(&outline.cfg, &cycle) {
                continue;
            }
            let is_beyond = |site: &Step<'ctx>| !outline.scopes.contains(extent.least, site.scope);
            check_none(&outline, &cycle, extent, &sites, is_beyond)?;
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
        let mut latches = Vec::new();
        for &latch in &cycle.latches {
            let blocks = loops::between(cfg, cycle.header, &[latch]);
            if let Some(extent) = outline.extent(&mut self.sources, cycle.header, &blocks, taken) {
                check_none(outline, cycle, extent, sites, |_| !extent.is_read)?;
                latches.push((latch, extent));
            }
        }
        let all = latches.iter().map(|(_, extent)| extent.most);
        let Some(outer) = all.reduce(|a, b| scopes.around(a, b)) else {
            return Ok(false);
        };
        latches.retain(|(_, extent)| outline.whole(extent.most) != outline.whole(outer));
        let matters = sites.iter().any(|site| scopes.contains(outer, site.scope));
        if !matters || latches.is_empty() || latches.len() == cycle.latches.len() {
            return Ok(false);
        }
        let mut others = cfg.blocks[cycle.header].predecessors.clone();
        others.retain(|from| latches.iter().all(|(latch, _)| latch != from));
        others.dedup();
        let header = funnel::join(&edges_to(cfg, &others, cycle.header));
        anchors::insert(self.module, header, Purpose::Lanes);
        Ok(true)
    }

    /// Sends what follows a conditional operation to the end of the iteration, and says whether there was any.
    fn end_iterations(
        &self,
        outline: &Outline<'ctx>,
        cycle: &Loop,
        scope: Scope,
        sites: &[Step<'ctx>],
    ) -> bool {
        let cfg = &outline.cfg;
        let is_inside = |step: &&Step<'ctx>| {
            outline.scopes.contains(scope, step.scope) && cfg.dominates(cycle.header, step.block)
        };
        let mut effects = Vec::from_iter(outline.steps.iter().filter(is_inside));
        effects.retain(|step| has_effect(step.instruction));
        // Between barriers, the lanes may count on the order of their accesses to memory.
        let mut kept = Vec::from_iter(sites.iter().filter(is_inside));
        let mut purpose = Purpose::Lanes;
        if kept.iter().any(|site| self.is_barrier(site, outline)) {
            kept = effects.clone();
            purpose = Purpose::Memory;
        }
        kept.retain(|step| !cycle.always_runs(cfg, step.block));
        if kept.is_empty() {
            return false;
        }

        let mut ends = cycle.latches.clone();
        ends.extend(effects.iter().map(|step| step.block));
        let body = loops::between(cfg, cycle.header, &ends);
        let mut edges = edges_to(cfg, &cycle.latches, cycle.header);
        for block in following(cfg, cycle.header, &body, &kept) {
            let leaves = |to| !body.contains(&to) && !outline.no_return[to];
            let successors = &cfg.blocks[block].successors;
            let last = effects.iter().rfind(|step| step.block == block);
            match last {
                // The block may go on with what is written after the loop.
                Some(last) if !successors.iter().any(|to| body.contains(to)) => edges.push(Edge {
                    terminator: funnel::next(last.instruction).split_block(),
                    index: 0,
                }),
                _ => edges.extend(Edge::from(cfg, block, leaves)),
            }
        }
        anchors::insert(self.module, funnel::join(&edges), purpose);
        true
    }

    /// Whether an operation is `wave::barrier`, or a call that leads to it.
    fn is_barrier(&self, site: &Step<'ctx>, outline: &Outline<'ctx>) -> bool {
        let mut steps = outline.steps.iter();
        steps.any(|step| {
            self.barriers.include(step.instruction)
                && outline.scopes.contains(site.scope, step.scope)
        })
    }

    /// Those of `holders` that are called in a loop, directly or not. LLVM may make a loop of recursion.
    fn called_repeatedly(&self, holders: &[Value<'ctx>]) -> HashSet<Value<'ctx>> {
        let mut repeated = HashSet::new();
        if holders.is_empty() {
            return repeated;
        }
        let graph = CallGraph::of(self.module);
        for &function in holders {
            let cfg = Cfg::of(function);
            let loops = Loop::all(&cfg);
            let mut callees = Vec::new();
            for call in function.instructions() {
                let block = cfg.block_of(call);
                let repeats = loops
                    .iter()
                    .any(|each| block.is_some_and(|at| each.contains(at)));
                match call
                    .callee()
                    .filter(|_| repeats && self.operations.include(call))
                {
                    Some(callee) if callee.is_function() => callees.push(callee),
                    Some(_) => callees.extend(graph.callees(function)),
                    None => {}
                }
            }
            callees.extend(graph.below(function).get(&function));
            for callee in callees {
                if repeated.insert(callee) {
                    repeated.extend(graph.below(callee));
                }
            }
        }
        repeated
    }

    /// Lets all lanes meet before they return, if only some may have run an operation.
    fn anchor_returns(&self, function: Value<'ctx>) {
        let outline = Outline::of(function);
        let sites = outline.sites(&self.operations);
        let cfg = &outline.cfg;
        for (index, block) in cfg.blocks.iter().enumerate() {
            let may_skip = |site: &Step<'ctx>| !cfg.dominates(site.block, index);
            if block.terminator.is(Opcode::Ret) && sites.iter().any(may_skip) {
                anchors::insert(self.module, block.terminator, Purpose::Lanes);
            }
        }
    }
}

/// Rules out the loops inside the device library's operations, and those with which rustc fills arrays. Only
/// the latter have phis.
fn may_hold_a_site(outline: &Outline<'_>, cycle: &Loop, sites: &[Step<'_>]) -> bool {
    let mut header = (outline.steps.iter()).filter(|step| step.block == cycle.header);
    if header.any(|step| step.instruction.is(Opcode::Phi)) {
        return false;
    }
    outline.around(&cycle.blocks).is_some_and(|scope| {
        let body = outline.scopes.body(scope);
        let mut sites = sites.iter();
        sites.any(|site| site.scope != body && outline.scopes.contains(body, site.scope))
    })
}

/// Checks that no operation which may be inside a loop is in doubt.
fn check_none<'ctx>(
    outline: &Outline<'ctx>,
    cycle: &Loop,
    extent: Extent,
    sites: &[Step<'ctx>],
    is_in_doubt: impl Fn(&Step<'ctx>) -> bool,
) -> Result<()> {
    let scopes = &outline.scopes;
    let Some(site) = sites.iter().find(|site| {
        scopes.contains(extent.most, site.scope)
            && outline.cfg.dominates(cycle.header, site.block)
            && is_in_doubt(site)
    }) else {
        return Ok(());
    };
    let mut outwards = scopes.outwards(site.scope);
    let call = outwards.find(|&scope| scopes.body(scope) == scopes.body(extent.most));
    let Position { file, line, .. } = scopes.position(call.unwrap_or(extent.most));
    Err(Error::LoopInDoubt {
        place: format!("{}:{line}", file.display()),
    })
}

fn edges_to<'ctx>(cfg: &Cfg<'ctx>, sources: &[usize], target: usize) -> Vec<Edge<'ctx>> {
    let edges = sources.iter();
    Vec::from_iter(edges.flat_map(|&from| Edge::from(cfg, from, |to| to == target)))
}

/// The blocks of a loop's `body` that may run after one of `steps`, in the same iteration.
fn following(
    cfg: &Cfg<'_>,
    header: usize,
    body: &BTreeSet<usize>,
    steps: &[&Step<'_>],
) -> BTreeSet<usize> {
    let mut blocks = BTreeSet::new();
    let mut pending = Vec::from_iter(steps.iter().map(|step| step.block));
    while let Some(block) = pending.pop() {
        if block != header && body.contains(&block) && blocks.insert(block) {
            pending.extend(&cfg.blocks[block].successors);
        }
    }
    blocks
}

/// Whether another lane may see an instruction, or it may see another lane.
fn has_effect(instruction: Value<'_>) -> bool {
    let pointer = match instruction.opcode() {
        Some(Opcode::Call | Opcode::AtomicRMW | Opcode::AtomicCmpXchg | Opcode::Fence) => {
            return true;
        }
        Some(Opcode::Load) => instruction.operand(0),
        Some(Opcode::Store) => instruction.operand(1),
        _ => return false,
    };
    let mut sources = std::iter::successors(Some(pointer), |pointer| {
        let is_derived = matches!(
            pointer.opcode(),
            Some(Opcode::GetElementPtr | Opcode::AddrSpaceCast)
        );
        is_derived.then(|| pointer.operand(0))
    });
    !sources.any(Value::is_stack_slot)
}
