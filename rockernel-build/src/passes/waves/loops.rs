//! The loops of a function's control flow.

use std::collections::BTreeSet;

use crate::ir::Flow;

/// A natural loop: the blocks from which its header comes round again.
pub(super) struct Loop {
    pub header: usize,
    /// The blocks that branch back to the header.
    pub latches: Vec<usize>,
    pub blocks: BTreeSet<usize>,
}

impl Loop {
    /// All of a function's loops. Each comes before those that contain it.
    pub(super) fn all(flow: &Flow<'_>) -> Vec<Self> {
        let headers = (0..flow.blocks.len()).rev();
        headers.filter_map(|block| Self::at(flow, block)).collect()
    }

    fn at(flow: &Flow<'_>, header: usize) -> Option<Self> {
        let mut latches = flow.blocks[header].predecessors.clone();
        latches.retain(|&from| flow.dominates(header, from));
        latches.dedup();
        (!latches.is_empty()).then(|| Self {
            header,
            blocks: between(flow, header, &latches),
            latches,
        })
    }

    pub(super) fn contains(&self, block: usize) -> bool {
        self.blocks.contains(&block)
    }

    /// Whether a block runs in every iteration that is followed by another.
    pub(super) fn always_runs(&self, flow: &Flow<'_>, block: usize) -> bool {
        let mut latches = self.latches.iter();
        latches.all(|&latch| flow.dominates(block, latch))
    }
}

/// The blocks on the paths from `start` to `ends`, which it dominates, without coming back to `start`.
pub(super) fn between(flow: &Flow<'_>, start: usize, ends: &[usize]) -> BTreeSet<usize> {
    let mut blocks = BTreeSet::from([start]);
    let mut pending = ends.to_vec();
    while let Some(block) = pending.pop() {
        if blocks.insert(block) {
            pending.extend(&flow.blocks[block].predecessors);
        }
    }
    blocks
}
