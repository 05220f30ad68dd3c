//! A function's blocks, and which of them must run before which.

use std::collections::{BTreeSet, HashMap, HashSet};

use crate::llvm::{Block, Branch, Opcode, Value};

/// The blocks that can be reached, numbered in reverse postorder. It holds until a branch is added or moved.
pub(crate) struct Cfg<'ctx> {
    pub blocks: Vec<Node<'ctx>>,
    numbers: HashMap<Block<'ctx>, usize>,
}

/// A block, with its neighbours' numbers.
pub(crate) struct Node<'ctx> {
    pub terminator: Value<'ctx>,
    /// One for each edge. A conditional branch's first is where it goes if its condition is true.
    pub successors: Vec<usize>,
    pub predecessors: Vec<usize>,
    /// The nearest other block that every path to this one passes. The entry has itself.
    pub dominator: usize,
}

impl<'ctx> Cfg<'ctx> {
    pub(crate) fn of(function: Value<'ctx>) -> Self {
        assert!(function.is_function() && !function.is_declaration());
        let order = reverse_postorder(function.entry_block());
        let numbers: HashMap<_, _> = order.iter().copied().zip(0..).collect();
        let blocks = Vec::from_iter(order.iter().map(|block| Node {
            terminator: block.terminator(),
            successors: block.successors().iter().map(|to| numbers[to]).collect(),
            predecessors: Vec::new(),
            dominator: usize::MAX,
        }));
        let mut cfg = Self { blocks, numbers };
        for from in 0..cfg.blocks.len() {
            for to in cfg.blocks[from].successors.clone() {
                cfg.blocks[to].predecessors.push(from);
            }
        }
        cfg.find_dominators();
        cfg
    }

    /// Meets the predecessors' chains of dominators, until nothing changes.
    fn find_dominators(&mut self) {
        self.blocks[0].dominator = 0;
        let mut changed = true;
        while std::mem::take(&mut changed) {
            for block in 1..self.blocks.len() {
                let up = |block: usize| self.blocks[block].dominator;
                let meet = |mut a: usize, mut b: usize| {
                    while a != b {
                        (a, b) = (up(a.max(b)), a.min(b));
                    }
                    a
                };
                let from = self.blocks[block].predecessors.iter().copied();
                let found = from.filter(|&from| up(from) != usize::MAX).reduce(meet);
                let found = found.expect("a predecessor comes earlier in reverse postorder");
                changed |= std::mem::replace(&mut self.blocks[block].dominator, found) != found;
            }
        }
    }

    /// Whether every path to `later` passes `earlier`, or the two are one.
    pub(crate) fn dominates(&self, earlier: usize, mut later: usize) -> bool {
        while later > earlier {
            later = self.blocks[later].dominator;
        }
        later == earlier
    }

    /// For each block, whether a way to it passes the edge that closes a loop.
    pub(crate) fn in_or_after_a_loop(&self) -> Vec<bool> {
        let mut is_late = vec![false; self.blocks.len()];
        let mut waiting: Vec<usize> = Vec::new();
        for (index, block) in self.blocks.iter().enumerate() {
            waiting.extend(block.successors.iter().filter(|&&next| next <= index));
        }
        while let Some(block) = waiting.pop() {
            if !std::mem::replace(&mut is_late[block], true) {
                waiting.extend(self.blocks[block].successors.iter().copied());
            }
        }
        is_late
    }

    /// The block of an instruction that can be reached.
    pub(crate) fn block_of(&self, value: Value<'ctx>) -> Option<usize> {
        let block = value.is_instruction().then(|| value.block())?;
        self.numbers.get(&block).copied()
    }

    /// A phi's values, each with the block that it comes from.
    pub(crate) fn incoming(&self, phi: Value<'ctx>) -> Vec<(Value<'ctx>, usize)> {
        let incoming = phi.as_phi().expect("a phi").incoming().into_iter();
        Vec::from_iter(
            incoming.filter_map(|(value, from)| Some((value, *self.numbers.get(&from)?))),
        )
    }

    /// The condition of a block that ends in a choice between two others.
    pub(crate) fn condition(&self, block: usize) -> Option<Value<'ctx>> {
        self.branch(block).map(Branch::condition)
    }

    /// The terminator of such a block.
    pub(crate) fn branch(&self, block: usize) -> Option<Branch<'ctx>> {
        let block = &self.blocks[block];
        let is_choice = matches!(block.successors[..], [a, b] if a != b);
        block.terminator.as_branch().filter(|_| is_choice)
    }

    /// The blocks from which `header` comes round again. There are none unless it starts a loop.
    pub(crate) fn loop_at(&self, header: usize) -> BTreeSet<usize> {
        let mut blocks = BTreeSet::new();
        let mut pending = vec![header];
        while let Some(block) = pending.pop() {
            let before = self.blocks[block].predecessors.iter().copied();
            pending.extend(before.filter(|&from| from >= header && blocks.insert(from)));
        }
        blocks
    }

    /// For each block, whether every path from it ends without returning, as a panic does.
    pub(crate) fn no_return(&self) -> Vec<bool> {
        let mut no_return = vec![false; self.blocks.len()];
        for (index, block) in self.blocks.iter().enumerate().rev() {
            let returns = block.terminator.is(Opcode::Ret);
            no_return[index] = !returns && block.successors.iter().all(|&next| no_return[next]);
        }
        no_return
    }
}

fn reverse_postorder(entry: Block<'_>) -> Vec<Block<'_>> {
    let mut seen = HashSet::from([entry]);
    let mut order = Vec::new();
    let mut path = vec![(entry, entry.successors())];
    while let Some((block, rest)) = path.last_mut() {
        match rest.pop() {
            Some(next) if seen.insert(next) => path.push((next, next.successors())),
            Some(_) => {}
            None => {
                order.push(*block);
                path.pop();
            }
        }
    }
    order.reverse();
    order
}
