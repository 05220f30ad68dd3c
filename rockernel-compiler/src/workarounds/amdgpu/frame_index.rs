//! Keeps the address of a stack slot out of scalar instructions that read SCC.
//!
//! In a function that stays a call, that address is the stack pointer plus an offset. LLVM writes the addition just
//! before the instruction that uses it, and so overwrites the SCC that an `s_cselect` or an `s_addc` was to read.
//! It makes such instructions of selects, phis, casts and even pairs of loads, so all uses get the address from a copy:
//!
//! ```text
//! %a = alloca [50 x i32]              %a = alloca [50 x i32]
//! %p = select i1 %c, ptr %a, ..   →   %own = copy(%a)
//!                                     %p = select i1 %c, ptr %own, ..
//! ```
//!
//! In a kernel the address is a constant, and needs no addition, so kernels are left alone.
//!
//! LLVM 23 has mended this for flat scratch, but not for the archs that reach the stack by buffer instructions.

use crate::llvm::Module;

pub(crate) fn apply(module: &Module<'_>) {
    for function in module.definitions() {
        if function.is_amd_kernel() {
            continue;
        }
        for slot in function.instructions() {
            if slot.is_stack_slot() {
                let mut users = slot.users();
                // The marks of a slot's lifetime must name the slot itself.
                users.retain(|user| !user.calls_intrinsic(&["llvm.lifetime."]));
                slot.hide_from(&users);
            }
        }
    }
}
