//! Keeps the address of a stack slot in a vector register, where the back end has run out of scalar ones for it.
//!
//! LLVM writes a slot's offset into the code after it has allocated registers. If an instruction cannot hold the offset
//! and no scalar register is free there, it gives up. Nothing tells that beforehand, and the remedy slows every access to
//! a slot. So this runs only in a second attempt, which the [child](crate::Child) makes after that error:
//!
//! ```text
//! %a = alloca [70 x i16]            %a = alloca [70 x i16]
//! store i16 %x, ptr %a         →    %own = asm "", "=v,0"(%a)
//!                                   store i16 %x, ptr %own
//! ```

use crate::error::Error;
use crate::llvm::{Builder, Module};

/// Whether a second attempt with this pass would get past the error. The reproducer notices if LLVM rewords it.
pub(crate) fn can_mend(error: &Error) -> bool {
    matches!(error, Error::GaveUp { reason } if reason.contains("Cannot scavenge register in FI elimination"))
}

pub(crate) fn apply(module: &Module<'_>) {
    for slot in module.instructions() {
        if slot.is_stack_slot() {
            let mut users = slot.users();
            // The marks of a slot's lifetime must name the slot itself.
            users.retain(|user| !user.calls_intrinsic(&["llvm.lifetime."]));
            slot.redirect(&users, Builder::after(slot).divergent_copy(slot));
        }
    }
}
