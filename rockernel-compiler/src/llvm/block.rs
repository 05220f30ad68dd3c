//! Basic blocks.

use std::marker::PhantomData;

use super::context::Brand;
use super::sys::*;
use super::{Builder, Opcode, Phi, Value};

/// A basic block. See the [rule for handles](super#handles).
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[repr(transparent)]
pub(crate) struct Block<'ctx> {
    pub(super) raw: LLVMBasicBlockRef,
    brand: Brand<'ctx>,
}

impl<'ctx> Block<'ctx> {
    /// # Safety
    ///
    /// `raw` must be null, or a live block of the context `'ctx`.
    pub(super) unsafe fn from_raw(raw: LLVMBasicBlockRef) -> Option<Self> {
        match raw as usize {
            0 => None,
            _ => Some(Self {
                raw,
                brand: PhantomData,
            }),
        }
    }

    fn as_value(self) -> Value<'ctx> {
        // SAFETY: a block is a value.
        unsafe { Value::made(LLVMBasicBlockAsValue(self.raw)) }
    }

    pub(crate) fn function(self) -> Value<'ctx> {
        // SAFETY: a live block, and none is ever taken out of its function.
        unsafe { Value::made(LLVMGetBasicBlockParent(self.raw)) }
    }

    pub(crate) fn set_name(self, name: &str) {
        let block = self.as_value();
        block.context().with_names(|| block.set_name(name));
    }

    /// The constant `blockaddress` for it. LLVM merges no block whose address is taken.
    pub(crate) fn address(self) -> Value<'ctx> {
        // SAFETY: a block and its function.
        unsafe { Value::made(LLVMBlockAddress(self.function().raw, self.raw)) }
    }

    /// The first instruction of a block that is not empty.
    pub(crate) fn first(self) -> Value<'ctx> {
        // SAFETY: a live block.
        unsafe { Value::from_raw(LLVMGetFirstInstruction(self.raw)) }
            .expect("a block has a terminator")
    }

    /// The first instruction of a finished block that is no phi.
    pub(crate) fn first_after_phis(self) -> Value<'ctx> {
        let mut instructions = std::iter::successors(Some(self.first()), |last| last.next());
        let found = instructions.find(|instruction| !instruction.is(Opcode::Phi));
        found.expect("a block has a terminator")
    }

    pub(crate) fn phis(self) -> Vec<Phi<'ctx>> {
        let instructions = std::iter::successors(Some(self.first()), |last| last.next());
        instructions.map_while(Value::as_phi).collect()
    }

    /// The last instruction of a finished block.
    pub(crate) fn terminator(self) -> Value<'ctx> {
        // SAFETY: a live block.
        let last = unsafe { Value::from_raw(LLVMGetLastInstruction(self.raw)) };
        last.filter(|last| last.is_terminator())
            .expect("a block has a terminator")
    }

    pub(crate) fn instructions(self) -> Vec<Value<'ctx>> {
        let mut instructions = Vec::new();
        self.append_instructions(&mut instructions);
        instructions
    }

    pub(super) fn append_instructions(self, instructions: &mut Vec<Value<'ctx>>) {
        // SAFETY: walks a live block, which nothing changes meanwhile.
        unsafe {
            let mut next = Value::from_raw(LLVMGetFirstInstruction(self.raw));
            while let Some(instruction) = next {
                instructions.push(instruction);
                next = Value::from_raw(LLVMGetNextInstruction(instruction.raw));
            }
        }
    }

    pub(crate) fn successors(self) -> Vec<Self> {
        self.terminator().successors()
    }

    /// The terminators that lead here, once for each edge.
    pub(crate) fn incoming_branches(self) -> Vec<Value<'ctx>> {
        let mut users = self.as_value().users();
        users.retain(|user| user.is_instruction());
        users
    }
}

impl<'ctx> Value<'ctx> {
    /// Moves what comes before an instruction to a new block, and returns the branch from there to it.
    ///
    /// The old block keeps its terminator, so the phis of its successors stay right.
    pub(crate) fn split_block(self) -> Self {
        assert!(self.is_instruction() && !self.is(Opcode::Phi));
        let tail = self.block();
        // SAFETY: a live block and its context.
        let head = unsafe {
            Block::from_raw(LLVMInsertBasicBlockInContext(
                self.context().raw,
                tail.raw,
                c"".as_ptr(),
            ))
        };
        let head = head.expect("LLVM makes a block");
        for branch in tail.incoming_branches() {
            for (index, successor) in branch.successors().into_iter().enumerate() {
                if successor == tail {
                    branch.set_successor(index, head);
                }
            }
        }
        let builder = Builder::at_end(head);
        while tail.first() != self {
            builder.set_location(tail.first().location());
            builder.move_here(tail.first());
        }
        builder.set_location(self.location());
        builder.jump(tail)
    }
}
