//! Keeps LLVM's AMD back end from giving a phi the value of an edge that was not taken.
//!
//! When it structures control flow, it moves a free instruction, such as a cast, out of an `else` block whose
//! successor has a phi for it. That is right only for a plain `if` and `else`. LLVM 22 does it for any shape, and
//! LLVM 23 still does it where the `else` block has several predecessors.
//!
//! So each jump to a block with phis gets a block of its own, which holds no code:
//!
//! ```text
//! else:                             else:
//!   %low = trunc i64 %x to i32        %low = trunc i64 %x to i32
//!   br label %join             →      br label %edge.0
//!                                   edge.0:
//!                                     br label %join
//! ```
//!
//! It needs the control flow as it will stay. Conditional branches are left alone. A jump is separated even if its
//! block has no free instruction, since the back end itself makes and moves them.

use crate::error::Result;
use crate::llvm::{Builder, MetadataKind, Module, Opcode, Value};

/// An instruction that becomes nothing. It keeps a block from being deleted as empty.
const PLACEHOLDER: &str = "llvm.sideeffect";

pub(crate) fn apply(module: &Module<'_>) -> Result<()> {
    // The back end runs LICM too, and would otherwise add preheaders and exit blocks whose jumps are not separated.
    module.run("function(loop-mssa(licm))")?;
    let mut ends = module.instructions();
    ends.retain(|each| may_feed_a_phi(*each));
    for (number, end) in ends.into_iter().enumerate() {
        separate(end, &format!("edge.{number}"));
    }
    Ok(())
}

fn may_feed_a_phi(instruction: Value<'_>) -> bool {
    match instruction.opcode() {
        // The back end joins a function's returns, with a phi for their values.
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
    Builder::before(end).intrinsic(PLACEHOLDER, None, &[]);
    // A listing is read back as text, where metadata can hold the address only of a block with a name.
    end.block().set_name(name);
    // A block whose address is taken is not merged into the one before.
    let address = end.context().node(None, &[end.block().address()]);
    branch.set_metadata(MetadataKind::KeptBlock, address);
}
