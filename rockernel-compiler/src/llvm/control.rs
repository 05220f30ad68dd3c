//! The instructions that name blocks: terminators and phis.

use super::sys::*;
use super::{Block, Opcode, Value};

impl<'ctx> Value<'ctx> {
    /// Where a terminator leads, once for each edge. Any other value leads nowhere.
    ///
    /// A branch's first is where it goes if its condition is true, and a `switch`'s first is its default.
    pub(crate) fn successors(self) -> Vec<Block<'ctx>> {
        let indices = 0..self.successor_count();
        // SAFETY: a terminator, and indices below its number of successors.
        Vec::from_iter(
            indices
                .filter_map(|index| unsafe { Block::from_raw(LLVMGetSuccessor(self.raw, index)) }),
        )
    }

    fn successor_count(self) -> u32 {
        match self.is_terminator() {
            // SAFETY: a terminator.
            true => unsafe { LLVMGetNumSuccessors(self.raw) },
            false => 0,
        }
    }

    /// Changes one of a terminator's [successors](Self::successors). The phis of both blocks stay as they are.
    pub(crate) fn set_successor(self, index: usize, block: Block<'ctx>) {
        assert!(index < self.successor_count() as usize);
        // SAFETY: a terminator that has this successor.
        unsafe { LLVMSetSuccessor(self.raw, index as u32, block.raw) };
    }

    /// The constant for which a `switch` goes to this successor, which is not its default.
    pub(crate) fn case(self, index: usize) -> Self {
        assert!(self.is(Opcode::Switch) && (1..self.successor_count() as usize).contains(&index));
        // SAFETY: a `switch` that has this case.
        unsafe { Self::made(LLVMGetSwitchCaseValue(self.raw, index as u32)) }
    }

    /// Where it goes, if it is a branch without a condition.
    pub(crate) fn jump_target(self) -> Option<Block<'ctx>> {
        let is_jump = self.is(Opcode::Br) && self.successor_count() == 1;
        is_jump.then(|| self.successors()[0])
    }

    /// The same, if it is a branch with a condition.
    pub(crate) fn as_branch(self) -> Option<Branch<'ctx>> {
        (self.is(Opcode::Br) && self.successor_count() == 2).then_some(Branch(self))
    }

    /// The same, if it is a phi.
    pub(crate) fn as_phi(self) -> Option<Phi<'ctx>> {
        self.is(Opcode::Phi).then_some(Phi(self))
    }
}

/// A branch with a condition.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) struct Branch<'ctx>(Value<'ctx>);

impl<'ctx> Branch<'ctx> {
    pub(crate) fn instruction(self) -> Value<'ctx> {
        self.0
    }

    pub(crate) fn condition(self) -> Value<'ctx> {
        self.0.operand(0)
    }

    pub(crate) fn set_condition(self, condition: Value<'ctx>) {
        self.0.set_operand(0, condition);
    }

    /// Where it goes if its condition has this value.
    pub(crate) fn successor(self, truth: bool) -> Block<'ctx> {
        self.0.successors()[usize::from(!truth)]
    }
}

/// An instruction that picks a value by the block that came before.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) struct Phi<'ctx>(Value<'ctx>);

impl<'ctx> Phi<'ctx> {
    pub(crate) fn value(self) -> Value<'ctx> {
        self.0
    }

    /// Each value with the block that it comes from, in the order of the phi's operands.
    pub(crate) fn incoming(self) -> Vec<(Value<'ctx>, Block<'ctx>)> {
        let values = self.0.operands().into_iter().zip(0..);
        Vec::from_iter(values.filter_map(|(value, index)| {
            // SAFETY: a phi, which has a block for each operand.
            let block = unsafe { Block::from_raw(LLVMGetIncomingBlock(self.0.raw, index)) };
            Some((value, block?))
        }))
    }

    /// What it gives after this block, if that is one of its predecessors.
    pub(crate) fn value_from(self, block: Block<'ctx>) -> Option<Value<'ctx>> {
        let mut incoming = self.incoming().into_iter();
        incoming.find_map(|(value, from)| (from == block).then_some(value))
    }

    pub(crate) fn add_incoming(self, value: Value<'ctx>, from: Block<'ctx>) {
        assert!(value.ty() == self.0.ty());
        // SAFETY: a phi, and one value of its type with one block.
        unsafe { LLVMAddIncoming(self.0.raw, &value.raw, &from.raw, 1) };
    }
}
