//! Keeps LLVM's AMD back end from giving a phi the value of a way that was not taken.
//!
//! When it structures control flow, it moves a free instruction, such as a cast, out of an `else` block whose
//! successor has a phi for it. That is right only for a plain `if` and `else`, and LLVM 22.1 does it for any shape.
//!
//! This runs after optimisation, and puts a block without phis on each way into a block that has them. The back end
//! itself makes and moves free instructions, so no way is left out for having none. The new blocks hold no code.

use llvm_sys::LLVMOpcode::{LLVMBr, LLVMPHI, LLVMRet};
use llvm_sys::core::*;

use crate::error::Result;
use crate::ir::{Builder, Unit, Value};

/// An instruction that becomes nothing. It keeps a block from being deleted as empty.
const FILLING: &str = "llvm.sideeffect";

/// Holds a block's address. That keeps it from being merged into the one before.
const ADDRESS: &str = "rockernel.join";

pub(super) fn apply(unit: &Unit<'_>) -> Result<()> {
    // Else the back end would add the blocks around loops after this, when it moves code out of them.
    unit.run("function(loop-mssa(licm))")?;
    let instructions = unit.functions().into_iter().flat_map(Value::instructions);
    let ends: Vec<_> = instructions.filter(|each| may_feed_a_phi(*each)).collect();
    for (number, end) in ends.into_iter().enumerate() {
        separate(unit, end, &format!("edge.{number}"));
    }
    Ok(())
}

fn may_feed_a_phi(instruction: Value<'_>) -> bool {
    match instruction.opcode() {
        // The back end joins a function's exits.
        Some(LLVMRet) => !instruction.operands().is_empty(),
        // SAFETY: a branch, whose successor has at least a terminator.
        Some(LLVMBr) => unsafe {
            let first = LLVMGetFirstInstruction(LLVMGetSuccessor(instruction.raw(), 0));
            LLVMIsConditional(instruction.raw()) == 0 && LLVMGetInstructionOpcode(first) == LLVMPHI
        },
        _ => false,
    }
}

/// Gives a terminator a block of its own, whose name no other block may have.
fn separate<'ctx>(unit: &Unit<'ctx>, end: Value<'ctx>, name: &str) {
    let (branch, context) = (end.split_block(unit), unit.context.raw());
    Builder::before(unit, end).intrinsic(unit, FILLING, None, &[]);
    // SAFETY: an instruction, its block and its function, and the name comes with its length.
    unsafe {
        let block = LLVMGetInstructionParent(end.raw());
        // A listing is read back as text, where metadata can hold the address only of a block with a name.
        LLVMContextSetDiscardValueNames(context, 0);
        LLVMSetValueName2(
            LLVMBasicBlockAsValue(block),
            name.as_ptr().cast(),
            name.len(),
        );
        LLVMContextSetDiscardValueNames(context, 1);

        let mut address =
            LLVMValueAsMetadata(LLVMBlockAddress(LLVMGetBasicBlockParent(block), block));
        let node = LLVMMetadataAsValue(context, LLVMMDNodeInContext2(context, &raw mut address, 1));
        LLVMSetMetadata(branch.raw(), unit.context.get_kind_id(ADDRESS), node);
    }
}
