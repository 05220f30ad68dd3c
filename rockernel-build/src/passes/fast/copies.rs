//! What a pass needs when it copies blocks.

use std::collections::HashMap;

use llvm_sys::LLVMOpcode::LLVMPHI;
use llvm_sys::core::*;
use llvm_sys::prelude::{LLVMBasicBlockRef, LLVMValueRef};

/// The copy of each value that has one.
pub(super) type Copies = HashMap<LLVMValueRef, LLVMValueRef>;

pub(super) fn copy_of(copies: &Copies, value: LLVMValueRef) -> LLVMValueRef {
    *copies.get(&value).unwrap_or(&value)
}

/// Gives each phi of a block, for the predecessor `new`, the copy of what it has for `old`.
///
/// # Safety
///
/// The blocks must be live, and `old` a predecessor.
pub(super) unsafe fn add_way(
    block: LLVMBasicBlockRef,
    [old, mut new]: [LLVMBasicBlockRef; 2],
    copies: &Copies,
) {
    // SAFETY: the caller's word. A block's phis come first, and something follows them.
    unsafe {
        let mut phi = LLVMGetFirstInstruction(block);
        while LLVMGetInstructionOpcode(phi) == LLVMPHI {
            let place =
                (0..LLVMCountIncoming(phi)).find(|&place| LLVMGetIncomingBlock(phi, place) == old);
            let value = LLVMGetIncomingValue(phi, place.expect("it has every predecessor"));
            LLVMAddIncoming(phi, &mut copy_of(copies, value), &raw mut new, 1);
            phi = LLVMGetNextInstruction(phi);
        }
    }
}
