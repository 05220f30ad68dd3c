//! Gives each block whose lanes NVIDIA must know a single branch that leads to it.
//!
//! A vote at that branch then names them. There is no such branch where paths merge without being nested, nor
//! behind a loop that has another way out. So all lanes that could have come there first meet in a
//! [funnel](super::funnel):
//!
//! ```text
//! if a || b { operation() }   ──▶   let chosen = if a { true } else { b };
//!                                   if chosen { operation() }
//! ```
//!
//! AMD's back end does the same by itself. A loop with several ways in is left alone.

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
    // Each round mends one block. If any is left, the hardware is asked there.
    for _ in 0..Cfg::of(function).blocks.len() {
        let analysis = Analysis::of(function, kernel);
        let loops = Loop::all(&analysis.cfg);
        let calls = module
            .marker_calls_in(function, Marker::WaveActive)
            .into_iter();
        let wanted = calls.filter_map(|call| analysis.cfg.block_of(call));
        let mut merges = merges(&analysis, &loops, wanted.collect()).into_iter();
        let Some(edges) = merges.find_map(|block| ways_around(&analysis, &loops, block)) else {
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
        let is_open = analysis.control.returns[block] && analysis.uniformity.is_partial(block);
        let block = analysis.control.leaders[block];
        if !is_open || !seen.insert(block) {
            continue;
        }
        let mut sources = analysis.cfg.blocks[block].predecessors.clone();
        sources.dedup();
        let is_header = loops.iter().any(|cycle| cycle.header == block);
        let is_nested = matches!(sources[..], [from] if left_loop(loops, from, block).is_none());
        match is_header || is_nested {
            true => pending.extend(sources),
            false => merges.push(block),
        }
    }
    merges.sort_unstable();
    merges
}

/// The outermost loop that lanes leave on their way from one block to another.
fn left_loop(loops: &[Loop], from: usize, to: usize) -> Option<&Loop> {
    let mut left = loops.iter();
    left.rfind(|cycle| cycle.contains(from) && !cycle.contains(to))
}

/// The edges into `merge`, and then those on which lanes that could have come there turn away.
fn ways_around<'ctx>(
    analysis: &Analysis<'ctx>,
    loops: &[Loop],
    merge: usize,
) -> Option<Vec<Edge<'ctx>>> {
    let cfg = &analysis.cfg;
    let mut start = cfg.blocks[merge].dominator;
    while let Some(cycle) = left_loop(loops, start, merge) {
        start = cfg.blocks[cycle.header].dominator;
    }
    let before = loops::between(cfg, start, &cfg.blocks[merge].predecessors);
    let turns_away = |to| to != merge && !before.contains(&to) && analysis.control.returns[to];
    let mut edges = Vec::new();
    let mut others = Vec::new();
    for &block in &before {
        edges.extend(Edge::from(cfg, block, |to| to == merge));
        others.extend(Edge::from(cfg, block, turns_away));
    }
    let suits = !before.contains(&merge) && !others.is_empty();
    suits.then(|| [edges, others].concat())
}
