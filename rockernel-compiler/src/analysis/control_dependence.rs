//! Which branches decide whether each block runs, leaving out the paths that never return.
//!
//! A block is *control dependent* on an edge if it is sure to run once that edge is taken, but was not before.

use std::collections::HashMap;

use crate::analysis::cfg::Cfg;
use crate::llvm::Opcode;

pub(crate) struct ControlDependence {
    /// For each block, whether a return can be reached from it.
    pub returns: Vec<bool>,
    /// For each block, the edges that it is control dependent on.
    pub causes: Vec<Vec<Cause>>,
    /// For each block, the first of those that run exactly as often, which may be itself.
    pub leaders: Vec<usize>,
    tree: PostDominators,
}

/// What makes it sure that a block runs.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(crate) enum Cause {
    /// The function is called.
    Entry,
    /// An edge is taken.
    Edge { from: usize, to: usize },
}

impl ControlDependence {
    pub(crate) fn of(cfg: &Cfg<'_>) -> Self {
        let tree = PostDominators::of(cfg);
        let returns = Vec::from_iter(tree.parents.iter().map(Option::is_some));
        let mut causes = vec![Vec::new(); cfg.blocks.len()];
        for (from, block) in cfg.blocks.iter().enumerate() {
            for &to in &block.successors {
                // From its own post-dominator on, all was sure to run before the branch.
                let sure = tree.from(to);
                for block in sure.take_while(|&block| Some(block) != tree.parents[from]) {
                    causes[block].push(Cause::Edge { from, to });
                }
            }
        }
        for block in tree.from(0) {
            causes[block].push(Cause::Entry);
        }
        let leaders = leaders(cfg, &returns, &causes);
        Self {
            returns,
            causes,
            leaders,
            tree,
        }
    }

    /// Whether every path from `earlier` to a return passes `later`.
    pub(crate) fn post_dominates(&self, later: usize, earlier: usize) -> bool {
        self.tree.from(earlier).any(|block| block == later)
    }

    /// Whether more than one of a block's edges leads to a return.
    pub(crate) fn chooses(&self, cfg: &Cfg<'_>, block: usize) -> bool {
        let successors = cfg.blocks[block].successors.iter();
        successors.filter(|&&next| self.returns[next]).count() > 1
    }
}

/// Blocks with the same causes run equally often.
fn leaders(cfg: &Cfg<'_>, returns: &[bool], causes: &[Vec<Cause>]) -> Vec<usize> {
    let mut first_with = HashMap::new();
    let mut leaders = Vec::new();
    for (block, its_causes) in causes.iter().enumerate() {
        let first = *first_with.entry(its_causes).or_insert(block);
        // Only in an irreducible loop is the first one not always run first.
        let follows = returns[block] && cfg.dominates(first, block);
        leaders.push(if follows { first } else { block });
    }
    leaders
}

/// The post-dominator tree of the blocks that can return.
struct PostDominators {
    /// The root, which stands for having returned. Its number is one more than the last block's.
    exit: usize,
    /// For each block that can return, the nearest other one on all its paths to the exit.
    parents: Vec<Option<usize>>,
}

impl PostDominators {
    /// Meets the successors' chains of post-dominators, until nothing changes.
    fn of(cfg: &Cfg<'_>) -> Self {
        let exit = cfg.blocks.len();
        let order = postorder_from_exit(cfg);
        let mut ranks = vec![0; exit + 1];
        for (rank, &block) in order.iter().enumerate() {
            ranks[block] = rank;
        }

        let mut tree = Self {
            exit,
            parents: vec![None; exit],
        };
        let mut changed = true;
        while changed {
            changed = false;
            for &block in order.iter().rev().filter(|&&block| block != exit) {
                let successors = cfg.blocks[block].successors.iter().copied();
                let parent = successors
                    .filter(|&to| tree.parents[to].is_some())
                    .reduce(|a, b| tree.common_ancestor(&ranks, a, b))
                    .unwrap_or(exit);
                changed |= tree.parents[block].replace(parent) != Some(parent);
            }
        }
        tree
    }

    /// A block has a lower rank than its post-dominators, so the lower of the two is the one to climb.
    fn common_ancestor(&self, ranks: &[usize], mut a: usize, mut b: usize) -> usize {
        while a != b {
            let lower = if ranks[a] < ranks[b] { &mut a } else { &mut b };
            *lower = self.parents[*lower].unwrap_or(self.exit);
        }
        a
    }

    /// A block and its post-dominators, nearest first. There are none if it cannot return.
    fn from(&self, block: usize) -> impl Iterator<Item = usize> {
        let first = self.parents[block].map(|_| block);
        std::iter::successors(first, |&block| {
            self.parents[block].filter(|&parent| parent != self.exit)
        })
    }
}

/// Searches depth first against the edges, so that each block comes before its post-dominators. The exit is last.
fn postorder_from_exit(cfg: &Cfg<'_>) -> Vec<usize> {
    let exit = cfg.blocks.len();
    let returning = (0..exit).filter(|&block| cfg.blocks[block].terminator.is(Opcode::Ret));
    let mut order = Vec::new();
    let mut seen = vec![false; exit];
    let mut path = vec![(exit, Vec::from_iter(returning))];
    while let Some((block, unvisited)) = path.last_mut() {
        match unvisited.pop() {
            Some(from) if !seen[from] => {
                seen[from] = true;
                path.push((from, cfg.blocks[from].predecessors.clone()));
            }
            Some(_) => {}
            None => {
                order.push(*block);
                path.pop();
            }
        }
    }
    order
}

#[cfg(test)]
mod tests {
    use super::{Cause, ControlDependence};
    use crate::analysis::loops::tests::with_blocks;

    #[test]
    fn the_arms_of_a_branch_depend_on_it_and_their_merge_does_not() {
        let body = "
            entry: br i1 %a, label %left, label %right
            left: br label %still_left
            still_left: br label %merge
            right: br label %merge
            merge: ret void";
        with_blocks(body, |cfg, at| {
            let control = ControlDependence::of(cfg);
            let to_left = Cause::Edge {
                from: at("entry"),
                to: at("left"),
            };
            assert_eq!(control.causes[at("still_left")], [to_left]);
            assert_eq!(control.causes[at("merge")], [Cause::Entry]);
            assert_eq!(control.leaders[at("still_left")], at("left"));
            assert_eq!(control.leaders[at("right")], at("right"));
            assert_eq!(control.leaders[at("merge")], at("entry"));
            assert!(control.chooses(cfg, at("entry")));
        });
    }

    #[test]
    fn a_header_depends_on_its_back_edge_too() {
        let body = "
            entry: br label %header
            header: br label %latch
            latch: br i1 %a, label %header, label %end
            end: ret void";
        with_blocks(body, |cfg, at| {
            let control = ControlDependence::of(cfg);
            let back = Cause::Edge {
                from: at("latch"),
                to: at("header"),
            };
            assert_eq!(control.causes[at("header")], [back, Cause::Entry]);
            assert_eq!(control.leaders[at("latch")], at("header"));
            assert_eq!(control.leaders[at("end")], at("entry"));
        });
    }

    #[test]
    fn a_branch_to_a_panic_decides_nothing() {
        let body = "
            entry: br i1 %a, label %panic, label %end
            panic: unreachable
            end: ret void";
        with_blocks(body, |cfg, at| {
            let control = ControlDependence::of(cfg);
            assert!(!control.returns[at("panic")]);
            assert!(!control.chooses(cfg, at("entry")));
            assert_eq!(control.leaders[at("end")], at("entry"));
            assert_eq!(control.leaders[at("panic")], at("panic"));
        });
    }
}
