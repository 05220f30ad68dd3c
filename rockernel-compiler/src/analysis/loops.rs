//! The loops of a function's control flow.

use std::collections::BTreeSet;

use crate::analysis::cfg::Cfg;

/// A natural loop: the blocks from which its header comes round again.
pub(crate) struct Loop {
    pub header: usize,
    /// The blocks that branch back to the header.
    pub latches: Vec<usize>,
    pub blocks: BTreeSet<usize>,
}

impl Loop {
    /// All of a function's loops. Each comes before those that contain it.
    pub(crate) fn all(cfg: &Cfg<'_>) -> Vec<Self> {
        let headers = (0..cfg.blocks.len()).rev();
        headers.filter_map(|block| Self::at(cfg, block)).collect()
    }

    fn at(cfg: &Cfg<'_>, header: usize) -> Option<Self> {
        let mut latches = cfg.blocks[header].predecessors.clone();
        latches.retain(|&from| cfg.dominates(header, from));
        latches.dedup();
        (!latches.is_empty()).then(|| Self {
            header,
            blocks: between(cfg, header, &latches),
            latches,
        })
    }

    pub(crate) fn contains(&self, block: usize) -> bool {
        self.blocks.contains(&block)
    }

    /// Whether a block runs in every iteration that is followed by another.
    pub(crate) fn always_runs(&self, cfg: &Cfg<'_>, block: usize) -> bool {
        let mut latches = self.latches.iter();
        latches.all(|&latch| cfg.dominates(block, latch))
    }
}

/// The blocks on the paths from `start` to `ends`, which it dominates, without coming back to `start`.
pub(crate) fn between(cfg: &Cfg<'_>, start: usize, ends: &[usize]) -> BTreeSet<usize> {
    let mut blocks = BTreeSet::from([start]);
    let mut pending = ends.to_vec();
    while let Some(block) = pending.pop() {
        if blocks.insert(block) {
            pending.extend(&cfg.blocks[block].predecessors);
        }
    }
    blocks
}
