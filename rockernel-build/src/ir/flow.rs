//! A function's blocks, and which of them must run before which.

use std::collections::{BTreeSet, HashMap, HashSet};

use llvm_sys::core::*;
use llvm_sys::prelude::LLVMBasicBlockRef;

use super::Value;

/// The blocks that can be reached, numbered in reverse postorder. It holds until a branch is added or moved.
pub(crate) struct Flow<'ctx> {
    pub blocks: Vec<Block<'ctx>>,
    numbers: HashMap<LLVMBasicBlockRef, usize>,
}

pub(crate) struct Block<'ctx> {
    pub terminator: Value<'ctx>,
    /// One for each edge. A conditional branch's first is where it goes if its condition is true.
    pub successors: Vec<usize>,
    pub predecessors: Vec<usize>,
    /// The nearest other block that every path to this one passes. The entry has itself.
    pub dominator: usize,
}

/// # Safety
///
/// `block` must be a live block of a well-formed function.
unsafe fn successors(block: LLVMBasicBlockRef) -> Vec<LLVMBasicBlockRef> {
    // SAFETY: such a block has a terminator, and the indices are below its number of successors.
    unsafe {
        let last = LLVMGetBasicBlockTerminator(block);
        let all = 0..LLVMGetNumSuccessors(last);
        all.map(|index| LLVMGetSuccessor(last, index)).collect()
    }
}

impl<'ctx> Flow<'ctx> {
    pub(crate) fn of(function: Value<'ctx>) -> Self {
        assert!(function.is_function() && !function.is_declaration());
        // SAFETY: a definition, whose blocks nothing changes meanwhile.
        let mut flow = unsafe {
            let entry = LLVMGetEntryBasicBlock(function.raw());
            let (mut seen, mut order) = (HashSet::from([entry]), Vec::new());
            let mut path = vec![(entry, successors(entry))];
            while let Some((block, rest)) = path.last_mut() {
                match rest.pop() {
                    Some(next) if seen.insert(next) => path.push((next, successors(next))),
                    Some(_) => {}
                    None => {
                        order.push(*block);
                        path.pop();
                    }
                }
            }
            order.reverse();
            let numbers: HashMap<_, _> = order.iter().copied().zip(0..).collect();
            let block = |&block| Block {
                terminator: Value::from_raw(LLVMGetBasicBlockTerminator(block))
                    .expect("a block has a terminator"),
                successors: successors(block).iter().map(|to| numbers[to]).collect(),
                predecessors: Vec::new(),
                dominator: usize::MAX,
            };
            let blocks = order.iter().map(block).collect();
            Self { blocks, numbers }
        };
        for from in 0..flow.blocks.len() {
            for to in flow.blocks[from].successors.clone() {
                flow.blocks[to].predecessors.push(from);
            }
        }
        flow.find_dominators();
        flow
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
        // SAFETY: only called once `is_instruction` holds.
        let parent = || unsafe { LLVMGetInstructionParent(value.raw()) };
        let block = value.is_instruction().then(parent)?;
        self.numbers.get(&block).copied()
    }

    /// A phi's values, each with the block that it comes from.
    pub(crate) fn incoming(&self, phi: Value<'ctx>) -> Vec<(Value<'ctx>, usize)> {
        // SAFETY: the test takes any value; then a phi, and indices below its number of values.
        unsafe {
            assert!(!LLVMIsAPHINode(phi.raw()).is_null());
            let from = |index| self.numbers.get(&LLVMGetIncomingBlock(phi.raw(), index));
            let values = phi.operands().into_iter().zip(0..);
            values
                .filter_map(|(value, index)| Some((value, *from(index)?)))
                .collect()
        }
    }

    /// The condition of a block that ends in a choice between two others.
    pub(crate) fn condition(&self, block: usize) -> Option<Value<'ctx>> {
        let block = &self.blocks[block];
        let is_choice = matches!(block.successors[..], [a, b] if a != b);
        // SAFETY: the test takes any value; a branch with two successors has a condition.
        unsafe {
            let branch = LLVMIsABranchInst(block.terminator.raw());
            (is_choice && !branch.is_null()).then(|| Value::from_raw(LLVMGetCondition(branch)))?
        }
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
    pub(crate) fn doomed(&self) -> Vec<bool> {
        let mut doomed = vec![false; self.blocks.len()];
        for (index, block) in self.blocks.iter().enumerate().rev() {
            // SAFETY: takes any live value.
            let returns = !unsafe { LLVMIsAReturnInst(block.terminator.raw()) }.is_null();
            doomed[index] = !returns && block.successors.iter().all(|&next| doomed[next]);
        }
        doomed
    }
}
