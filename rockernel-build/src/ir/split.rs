//! Cuts a block in two, which LLVM's C interface cannot.

use llvm_sys::LLVMOpcode::LLVMPHI;
use llvm_sys::core::*;
use llvm_sys::debuginfo::LLVMInstructionGetDebugLoc;

use super::{Builder, Unit, Value};

impl<'ctx> Value<'ctx> {
    /// Moves what comes before an instruction to a new block, and returns the branch from there to it.
    ///
    /// The old block keeps its terminator, so the phis of its successors stay right.
    pub(crate) fn split_block(self, unit: &Unit<'ctx>) -> Self {
        assert!(self.opcode().is_some_and(|opcode| opcode != LLVMPHI));
        let builder = Builder::before(unit, self);
        let raw = builder.raw();
        // SAFETY: an instruction that is no phi, and only terminators are asked for their successors.
        // Both blocks end in one when this returns.
        let branch = unsafe {
            let tail = LLVMGetInstructionParent(self.raw());
            let head = LLVMInsertBasicBlockInContext(unit.context.raw(), tail, c"".as_ptr());
            let users = Self::from_raw(LLVMBasicBlockAsValue(tail)).map_or(Vec::new(), Self::users);
            for way in users.into_iter().filter(|user| user.is_instruction()) {
                for index in 0..LLVMGetNumSuccessors(way.raw()) {
                    if LLVMGetSuccessor(way.raw(), index) == tail {
                        LLVMSetSuccessor(way.raw(), index, head);
                    }
                }
            }
            LLVMPositionBuilderAtEnd(raw, head);
            loop {
                // Inserting gives an instruction the builder's place in the source.
                let first = LLVMGetFirstInstruction(tail);
                LLVMSetCurrentDebugLocation2(raw, LLVMInstructionGetDebugLoc(first));
                if first == self.raw() {
                    break Self::from_raw(LLVMBuildBr(raw, tail));
                }
                LLVMInstructionRemoveFromParent(first);
                LLVMInsertIntoBuilder(raw, first);
            }
        };
        branch.expect("LLVM makes a value")
    }
}
