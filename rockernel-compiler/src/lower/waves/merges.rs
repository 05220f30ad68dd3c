//! Gives each block whose lanes NVIDIA must know a single branch that leads to it.
//!
//! A vote at that branch then names them. There is no such branch where paths merge without being nested, nor
//! behind a loop that has another exit. So all lanes that could have come there first meet in a
//! [funnel](super::funnel):
//!
//! ```text
//! if a || b { operation() }    →    let chosen = if a { true } else { b };
//!                                   if chosen { operation() }
//! ```
//!
//! AMD's back end does the same by itself. An irreducible loop, which has several entries, is left alone.

use std::collections::HashSet;

use super::funnel::{self, Edge};
use super::{Analysis, CANONICAL};
use crate::analysis::cfg::Cfg;
use crate::analysis::loops::{self, Loop};
use crate::error::Result;
use crate::kernel::Kernel;
use crate::llvm::{Module, Value};
use crate::marker::Marker;

pub(super) fn nest<'ctx>(
    module: &Module<'ctx>,
    function: Value<'ctx>,
    kernel: Option<&Kernel>,
) -> Result<()> {
    // Each round mends one block. The limit makes sure of an end, and the hardware is asked in any that is left.
    for _ in 0..Cfg::of(function).blocks.len() {
        let analysis = Analysis::of(function, kernel);
        let loops = Loop::all(&analysis.cfg);
        let calls = module.marker_calls_in(function, Marker::WaveActive);
        let wanted = calls.iter().filter_map(|&call| analysis.cfg.block_of(call));
        let mut merges = merges(&analysis, &loops, wanted.collect()).into_iter();
        let Some(edges) = merges.find_map(|merge| edges_to_join(&analysis, &loops, merge)) else {
            break;
        };
        funnel::join(&edges);
        module.run_on(function, CANONICAL)?;
    }
    Ok(())
}

/// The blocks that no single branch leads to, among those that the lanes of `pending` are worked out from.
fn merges(analysis: &Analysis<'_>, loops: &[Loop], mut pending: Vec<usize>) -> Vec<usize> {
    let mut seen = HashSet::new();
    let mut merges = Vec::new();
    while let Some(block) = pending.pop() {
        let needs_a_vote = analysis.control.returns[block] && analysis.uniformity.is_partial(block);
        let leader = analysis.control.leaders[block];
        if !needs_a_vote || !seen.insert(leader) {
            continue;
        }
        let mut predecessors = analysis.cfg.blocks[leader].predecessors.clone();
        predecessors.dedup();
        let is_header = loops.iter().any(|cycle| cycle.header == leader);
        let is_nested =
            matches!(predecessors[..], [from] if exited_loop(loops, from, leader).is_none());
        if is_header || is_nested {
            pending.extend(predecessors);
        } else {
            merges.push(leader);
        }
    }
    merges.sort_unstable();
    merges
}

/// The outermost loop that lanes leave between one block and another.
fn exited_loop(loops: &[Loop], from: usize, to: usize) -> Option<&Loop> {
    loops
        .iter()
        .rfind(|cycle| cycle.contains(from) && !cycle.contains(to))
}

/// The edges into `merge`, and then those on which lanes that could have come there pass it by. There are none
/// if no lane can pass it by, or if it is in an irreducible loop.
fn edges_to_join<'ctx>(
    analysis: &Analysis<'ctx>,
    loops: &[Loop],
    merge: usize,
) -> Option<Vec<Edge<'ctx>>> {
    let cfg = &analysis.cfg;
    // The lanes were last all together at the nearest dominator that is not in a loop which they leave.
    let mut start = cfg.blocks[merge].dominator;
    while let Some(cycle) = exited_loop(loops, start, merge) {
        start = cfg.blocks[cycle.header].dominator;
    }
    let region = loops::between(cfg, start, &cfg.blocks[merge].predecessors);
    if region.contains(&merge) {
        return None;
    }
    let mut arriving = Vec::new();
    let mut passing = Vec::new();
    for &block in &region {
        arriving.extend(Edge::all_from(cfg, block, |to| to == merge));
        passing.extend(Edge::all_from(cfg, block, |to| {
            to != merge && !region.contains(&to) && analysis.control.returns[to]
        }));
    }
    (!passing.is_empty()).then(|| [arriving, passing].concat())
}
