//! Keeps LLVM's AMD back end from giving a phi the value of a way that was not taken.
//!
//! When it structures control flow, it moves a free instruction, such as a cast, out of an `else` block whose
//! successor has a phi for it. That is right only for a plain `if` and `else`, and LLVM 22.1 does it for any shape.
//!
//! This runs after optimisation, and puts a block without phis on each way into a block that has them. The back end
//! itself makes and moves free instructions, so no way is left out for having none. The new blocks hold no code.

use crate::error::Result;
use crate::llvm::{Builder, MetadataKind, Module, Opcode, Value};

/// An instruction that becomes nothing. It keeps a block from being deleted as empty.
const FILLING: &str = "llvm.sideeffect";

pub(crate) fn apply(module: &Module<'_>) -> Result<()> {
    // Else the back end would add the blocks around loops after this, when it moves code out of them.
    module.run("function(loop-mssa(licm))")?;
    let instructions = module.instructions().into_iter();
    let ends: Vec<_> = instructions.filter(|each| may_feed_a_phi(*each)).collect();
    for (number, end) in ends.into_iter().enumerate() {
        separate(end, &format!("edge.{number}"));
    }
    Ok(())
}

fn may_feed_a_phi(instruction: Value<'_>) -> bool {
    match instruction.opcode() {
        // The back end joins a function's exits.
        Some(Opcode::Ret) => !instruction.operands().is_empty(),
        Some(Opcode::Br) => instruction
            .jump_target()
            .is_some_and(|block| block.first().is(Opcode::Phi)),
        _ => false,
    }
}

/// Gives a terminator a block of its own, whose name no other block may have.
fn separate(end: Value<'_>, name: &str) {
    let branch = end.split_block();
    Builder::before(end).intrinsic(FILLING, None, &[]);
    // A listing is read back as text, where metadata can hold the address only of a block with a name.
    end.block().set_name(name);
    // A block whose address is taken is not merged into the one before.
    let address = end.context().node(None, &[end.block().address()]);
    branch.set_metadata(MetadataKind::KeptBlock, address);
}
