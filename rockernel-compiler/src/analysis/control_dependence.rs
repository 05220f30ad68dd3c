//! Which branches decide whether each block runs, leaving out the paths that never return.

use std::collections::HashMap;

use crate::analysis::cfg::Cfg;
use crate::llvm::Opcode;

pub(crate) struct Control {
    /// For each block, whether a return can be reached from it.
    pub returns: Vec<bool>,
    /// For each block, the edges on taking which it is sure to run, though it was not before.
    pub edges: Vec<Vec<(usize, usize)>>,
    /// For each block, the first of those that run exactly as often, which may be itself.
    pub leaders: Vec<usize>,
}

impl Control {
    pub(crate) fn of(cfg: &Cfg<'_>) -> Self {
        let end = cfg.blocks.len();
        let next = post_dominators(cfg);
        let returns = Vec::from_iter(next[..end].iter().map(Option::is_some));
        // The call of the function counts as an edge too.
        let successors = cfg.blocks.iter().map(|block| &block.successors[..]);
        let mut edges = vec![Vec::new(); end];
        for (from, successors) in successors.chain([&[0][..]]).enumerate() {
            for &to in successors.iter().filter(|&&to| returns[to]) {
                let sure = std::iter::successors(Some(to), |&block| next[block]);
                for block in sure.take_while(|&block| Some(block) != next[from]) {
                    edges[block].push((from, to));
                }
            }
        }
        let mut first = HashMap::new();
        let leaders = Vec::from_iter((0..end).map(|block| {
            let leader = *first.entry(&edges[block]).or_insert(block);
            // Only in a loop with several ways in is the first one not always run first.
            match returns[block] && cfg.dominates(leader, block) {
                true => leader,
                false => block,
            }
        }));
        for edges in &mut edges {
            edges.retain(|&(from, _)| from != end);
        }
        Self {
            returns,
            edges,
            leaders,
        }
    }

    /// Whether a block can go on in more than one way that returns.
    pub(crate) fn chooses(&self, cfg: &Cfg<'_>, block: usize) -> bool {
        let successors = cfg.blocks[block].successors.iter();
        successors.filter(|&&next| self.returns[next]).count() > 1
    }
}

/// For each block that can return, the nearest one on all its ways there. One more block, after the last,
/// stands for having returned, and has itself.
fn post_dominators(cfg: &Cfg<'_>) -> Vec<Option<usize>> {
    let end = cfg.blocks.len();
    let is_return = |&block: &usize| cfg.blocks[block].terminator.is(Opcode::Ret);
    // Depth first against the edges, so that a block is finished before its post-dominators.
    let (mut order, mut seen) = (Vec::new(), vec![false; end]);
    let mut path = vec![(end, Vec::from_iter((0..end).filter(is_return)))];
    while let Some((block, rest)) = path.last_mut() {
        match rest.pop() {
            Some(from) if !std::mem::replace(&mut seen[from], true) => {
                path.push((from, cfg.blocks[from].predecessors.clone()));
            }
            Some(_) => {}
            None => {
                order.push(*block);
                path.pop();
            }
        }
    }
    let mut ranks = vec![0; end + 1];
    for (rank, &block) in order.iter().enumerate() {
        ranks[block] = rank;
    }

    let mut next = vec![None; end + 1];
    next[end] = Some(end);
    let mut changed = true;
    while std::mem::take(&mut changed) {
        for &block in order.iter().rev().skip(1) {
            let meet = |mut a: usize, mut b: usize| {
                while a != b {
                    let earlier = if ranks[a] < ranks[b] { &mut a } else { &mut b };
                    *earlier = next[*earlier].unwrap_or(end);
                }
                a
            };
            let successors = cfg.blocks[block].successors.iter().copied();
            let found = successors.filter(|&to| next[to].is_some()).reduce(meet);
            let found = found.or(Some(end));
            changed |= std::mem::replace(&mut next[block], found) != found;
        }
    }
    next
}
