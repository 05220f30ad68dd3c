//! Keeps LLVM's AMD back end from taking a masked work-item index for uniform.
//!
//! With a declared workgroup size, it believes that `index & mask` is the same in all lanes if the mask's low bits are
//! zero. It forgets that the mask itself may differ. All lanes then load, branch and store as the first does.
//!
//! In a kernel with a variable mask, the index is hidden from everything but constant shifts and masks, for which the
//! conclusion is right and worth having:
//!
//! ```text
//! %x = call i32 @llvm.amdgcn.workitem.id.x()       %x = call i32 @llvm.amdgcn.workitem.id.x()
//! %wave = lshr i32 %x, 6                      →    %wave = lshr i32 %x, 6
//! %place = and i32 %x, %mask                       %place = and i32 copy(%x), %mask
//! ```
//!
//! A kernel with no declared size is left alone.

use crate::llvm::{MetadataKind, Module, Opcode, Value};

pub(crate) fn apply(module: &Module<'_>) {
    for kernel in module.definitions() {
        let Some(width) = kernel.first_number_of(MetadataKind::RequiredWorkgroupSize) else {
            continue;
        };
        let code = kernel.instructions();
        // The back end's own passes may find that a mask's other operand is the index, so any mask counts.
        if !code.iter().any(|each| is_variable_mask(*each)) {
            continue;
        }
        for index in code {
            if index.calls_intrinsic(&["llvm.amdgcn.workitem.id.x"]) {
                let mut users = index.users();
                users.retain(|user| !keeps_constant_bits(*user));
                index.hide_from(&users).set_limit(width as u32);
            }
        }
    }
}

fn is_variable_mask(instruction: Value<'_>) -> bool {
    instruction.is(Opcode::And)
        && instruction.element().bits() > Some(1)
        && !instruction.operand(1).is_constant()
}

fn keeps_constant_bits(user: Value<'_>) -> bool {
    user.is_any_of(&[Opcode::And, Opcode::LShr]) && user.operand(1).is_integer()
}
