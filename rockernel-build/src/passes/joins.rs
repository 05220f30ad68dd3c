//! Keeps LLVM's AMD back end from giving a phi the value of a way that was not taken.
//!
//! When it structures control flow, it moves a free instruction, such as a cast, out of an `else` block whose
//! successor has a phi for it. That is right only for a plain `if` and `else`, and LLVM 22.1 does it for any shape.
//!
//! This runs last, and puts a block without phis on each way into a block that has them. The back end
//! itself makes and moves free instructions, so no way is left out for having none. The new blocks hold no code.

use llvm_sys::LLVMOpcode::{LLVMBr, LLVMPHI, LLVMRet};
use llvm_sys::core::*;

use crate::error::Result;
use crate::ir::{Builder, Unit, Value};

/// An instruction that becomes nothing. It keeps a block from being deleted as empty.
const FILLING: &str = "llvm.sideeffect";

/// Holds a block's address. That keeps it from being merged into the one before.
const ADDRESS: &str = "rockernel.join";

pub(crate) fn protect(unit: &Unit<'_>) -> Result<()> {
    // Else the back end would add the blocks around loops, after this.
    unit.run("function(loop-simplify)")?;
    let instructions = unit.functions().into_iter().flat_map(Value::instructions);
    let ends: Vec<_> = instructions.filter(|each| may_feed_a_phi(*each)).collect();
    ends.into_iter().for_each(|end| separate(unit, end));
    Ok(())
}

fn may_feed_a_phi(instruction: Value<'_>) -> bool {
    match instruction.opcode() {
        // The back end joins a function's exits.
        Some(LLVMRet) => !instruction.operands().is_empty(),
        // SAFETY: a branch, whose successor has at least a terminator.
        Some(LLVMBr) => unsafe {
            let (branch, next) = (instruction.raw(), LLVMGetSuccessor(instruction.raw(), 0));
            // A block that loops to itself has a preheader, so it is no `else` block.
            LLVMIsConditional(branch) == 0
                && next != LLVMGetInstructionParent(branch)
                && LLVMGetInstructionOpcode(LLVMGetFirstInstruction(next)) == LLVMPHI
        },
        _ => false,
    }
}

/// Moves a terminator, which must not lead to its own block, to a new one.
fn separate<'ctx>(unit: &Unit<'ctx>, end: Value<'ctx>) {
    let (builder, context) = (Builder::before(unit, end), unit.context.raw());
    let raw = builder.raw();
    // SAFETY: `end` ends a block, which only terminators use. Each block has one again at the end.
    unsafe {
        let old = LLVMGetInstructionParent(end.raw());
        let function = LLVMGetBasicBlockParent(old);
        // A listing is read back as text, where metadata can hold the address only of a block with a name.
        LLVMContextSetDiscardValueNames(context, 0);
        let new = LLVMAppendBasicBlockInContext(context, function, c"way".as_ptr());
        LLVMContextSetDiscardValueNames(context, 1);
        LLVMMoveBasicBlockAfter(new, old);

        // Only replacing a block renames it in its successors' phis. The ways into it are then put back.
        let (old_value, new_value) = (LLVMBasicBlockAsValue(old), LLVMBasicBlockAsValue(new));
        let ways_in = Value::from_raw(old_value).map_or(Vec::new(), Value::users);
        LLVMReplaceAllUsesWith(old_value, new_value);
        for way in ways_in {
            for index in 0..LLVMGetNumSuccessors(way.raw()) {
                if LLVMGetSuccessor(way.raw(), index) == new {
                    LLVMSetSuccessor(way.raw(), index, old);
                }
            }
        }

        LLVMInstructionRemoveFromParent(end.raw());
        LLVMPositionBuilderAtEnd(raw, old);
        let branch = LLVMBuildBr(raw, new);
        let mut address = LLVMValueAsMetadata(LLVMBlockAddress(function, new));
        let node = LLVMMDNodeInContext2(context, &raw mut address, 1);
        let kind = unit.context.get_kind_id(ADDRESS);
        LLVMSetMetadata(branch, kind, LLVMMetadataAsValue(context, node));

        LLVMPositionBuilderAtEnd(raw, new);
        let id = LLVMLookupIntrinsicID(FILLING.as_ptr().cast(), FILLING.len());
        let filling =
            LLVMGetIntrinsicDeclaration(unit.module.as_mut_ptr(), id, std::ptr::null_mut(), 0);
        builder.call(Value::from_raw(filling).expect("LLVM has it"), &[]);
        LLVMInsertIntoBuilder(raw, end.raw());
    }
}
