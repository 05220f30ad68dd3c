//! A function's blocks, and which of them must run before which.

use std::collections::{BTreeSet, HashMap, HashSet};

use crate::llvm::{Block, Branch, Opcode, Value};

/// The dominator of a block that has not been visited yet.
const UNKNOWN: usize = usize::MAX;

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
        let mut blocks = Vec::from_iter(order.iter().map(|block| Node {
            terminator: block.terminator(),
            successors: block.successors().iter().map(|to| numbers[to]).collect(),
            predecessors: Vec::new(),
            dominator: UNKNOWN,
        }));
        for from in 0..blocks.len() {
            for edge in 0..blocks[from].successors.len() {
                let to = blocks[from].successors[edge];
                blocks[to].predecessors.push(from);
            }
        }
        let mut cfg = Self { blocks, numbers };
        cfg.find_dominators();
        cfg
    }

    /// Gives each block the common dominator of its predecessors, until nothing changes.
    fn find_dominators(&mut self) {
        self.blocks[0].dominator = 0;
        let mut changed = true;
        while std::mem::take(&mut changed) {
            for block in 1..self.blocks.len() {
                let predecessors = self.blocks[block].predecessors.iter().copied();
                let dominator = predecessors
                    .filter(|&from| self.blocks[from].dominator != UNKNOWN)
                    .reduce(|a, b| self.common_dominator(a, b))
                    .expect("a predecessor comes earlier in reverse postorder");
                changed |= self.blocks[block].dominator != dominator;
                self.blocks[block].dominator = dominator;
            }
        }
    }

    /// The nearest block that dominates both. A dominator has the lower number, so the higher one moves up.
    fn common_dominator(&self, mut a: usize, mut b: usize) -> usize {
        while a != b {
            if a > b {
                a = self.blocks[a].dominator;
            } else {
                b = self.blocks[b].dominator;
            }
        }
        a
    }

    /// Whether every path to `later` passes `earlier`, or the two are one.
    pub(crate) fn dominates(&self, earlier: usize, mut later: usize) -> bool {
        while later > earlier {
            later = self.blocks[later].dominator;
        }
        later == earlier
    }

    /// For each block, whether some path to it takes a loop's back edge.
    pub(crate) fn in_or_after_a_loop(&self) -> Vec<bool> {
        let mut is_late = vec![false; self.blocks.len()];
        let mut pending: Vec<usize> = Vec::new();
        for (index, block) in self.blocks.iter().enumerate() {
            pending.extend(block.successors.iter().filter(|&&next| next <= index));
        }
        while let Some(block) = pending.pop() {
            if !std::mem::replace(&mut is_late[block], true) {
                pending.extend(self.blocks[block].successors.iter().copied());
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

    /// The blocks of the loop with this header, itself included. There are none if it is no loop's header.
    pub(crate) fn loop_at(&self, header: usize) -> BTreeSet<usize> {
        let mut blocks = BTreeSet::new();
        let mut pending = vec![header];
        while let Some(block) = pending.pop() {
            let predecessors = self.blocks[block].predecessors.iter().copied();
            pending.extend(predecessors.filter(|&from| from >= header && blocks.insert(from)));
        }
        blocks
    }

    /// For each block, whether every path from it ends without returning, as a panic does. A path that loops may return.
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
    // The blocks from the entry to the current one, each with the successors that are still to be visited.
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

#[cfg(test)]
mod tests {
    use super::*;
    use crate::error::Result;
    use crate::testing::with_module;

    /// A loop with a choice in it and a panic, and a block that nothing reaches. The blocks are in reverse postorder.
    const LOOP: &str = "
        define void @f(i1 %choice) {
        entry:
          br label %header
        header:
          %count = phi i32 [ 0, %entry ], [ 1, %latch ], [ 2, %dead ]
          br i1 %choice, label %left, label %right
        left:
          br i1 %choice, label %latch, label %latch
        right:
          br i1 %choice, label %panic, label %latch
        panic:
          unreachable
        latch:
          br i1 %choice, label %header, label %exit
        exit:
          ret void
        dead:
          br label %header
        }";
    const ENTRY: usize = 0;
    const HEADER: usize = 1;
    const LEFT: usize = 2;
    const RIGHT: usize = 3;
    const PANIC: usize = 4;
    const LATCH: usize = 5;
    const EXIT: usize = 6;

    fn with_cfg(ir: &str, test: impl for<'ctx> FnOnce(Value<'ctx>, Cfg<'ctx>)) -> Result<()> {
        with_module(ir, "gfx942", |module| {
            let function = module.expect_function("f")?;
            test(function, Cfg::of(function));
            Ok(())
        })
    }

    fn blocks_where(flags: &[bool]) -> Vec<usize> {
        Vec::from_iter((0..flags.len()).filter(|&block| flags[block]))
    }

    #[test]
    fn blocks_that_can_be_reached_are_numbered_in_reverse_postorder() -> Result<()> {
        with_cfg(LOOP, |function, cfg| {
            let blocks = function.blocks();
            for (number, block) in blocks.iter().enumerate() {
                let expected = (number <= EXIT).then_some(number);
                assert_eq!(cfg.block_of(block.terminator()), expected);
            }
            assert_eq!(cfg.blocks[LATCH].predecessors, [LEFT, LEFT, RIGHT]);
            let incoming = cfg.incoming(blocks[HEADER].first()).into_iter();
            let incoming = Vec::from_iter(incoming.map(|(value, from)| (value.integer(), from)));
            assert_eq!(incoming, [(Some(0), ENTRY), (Some(1), LATCH)]);
        })
    }

    #[test]
    fn neither_side_of_a_choice_dominates_where_they_meet() -> Result<()> {
        with_cfg(LOOP, |_, cfg| {
            let dominators = Vec::from_iter(cfg.blocks.iter().map(|block| block.dominator));
            assert_eq!(
                dominators,
                [ENTRY, ENTRY, HEADER, HEADER, RIGHT, HEADER, LATCH]
            );
            assert!(cfg.dominates(HEADER, EXIT));
            assert!(cfg.dominates(LEFT, LEFT));
            assert!(!cfg.dominates(RIGHT, LATCH));
            assert!(!cfg.dominates(EXIT, HEADER));
        })
    }

    #[test]
    fn neither_entry_of_an_irreducible_loop_dominates_the_other() -> Result<()> {
        let ir = "
            define void @f(i1 %choice) {
            entry:
              br i1 %choice, label %before, label %second
            before:
              br label %first
            first:
              br label %second
            second:
              br label %first
            }";
        with_cfg(ir, |_, cfg| {
            assert!(cfg.blocks.iter().all(|block| block.dominator == ENTRY));
        })
    }

    #[test]
    fn a_loop_has_the_blocks_that_lead_back_to_its_header() -> Result<()> {
        with_cfg(LOOP, |_, cfg| {
            assert_eq!(cfg.loop_at(HEADER), [HEADER, LEFT, RIGHT, LATCH].into());
            assert!(cfg.loop_at(LATCH).is_empty());
            let late = blocks_where(&cfg.in_or_after_a_loop());
            assert_eq!(late, Vec::from_iter(HEADER..=EXIT));
            assert_eq!(blocks_where(&cfg.no_return()), [PANIC]);
        })
    }

    #[test]
    fn only_a_branch_to_two_blocks_has_a_condition() -> Result<()> {
        with_cfg(LOOP, |function, cfg| {
            assert!(cfg.condition(HEADER) == function.first_parameter());
            assert_eq!(cfg.blocks[RIGHT].successors, [PANIC, LATCH]);
            for block in [ENTRY, LEFT, EXIT] {
                assert!(cfg.condition(block).is_none());
            }
        })
    }
}
