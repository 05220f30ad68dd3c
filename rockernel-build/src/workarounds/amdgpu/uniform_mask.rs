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

use llvm_sys::LLVMOpcode::{LLVMAnd, LLVMLShr};
use llvm_sys::core::*;
use llvm_sys::prelude::LLVMMetadataRef;

use crate::ir::{Unit, Value};

const SIZE: &str = "reqd_work_group_size";

pub(super) fn apply(unit: &Unit<'_>) {
    for kernel in unit.functions() {
        let Some(size) = declared_size(unit, kernel) else {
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
                index
                    .hide_from(unit, &users)
                    .set_limit(unit, width(unit, size));
            }
        }
    }
}

fn is_variable_mask(instruction: Value<'_>) -> bool {
    instruction.opcode() == Some(LLVMAnd)
        && instruction.element().bits() > Some(1)
        && !instruction.operands()[1].is_constant()
}

fn keeps_constant_bits(user: Value<'_>) -> bool {
    user.is_any_of(&[LLVMAnd, LLVMLShr]) && user.operands()[1].is_integer()
}

/// The node of three numbers that a kernel has if it declares its workgroup size.
fn declared_size(unit: &Unit<'_>, function: Value<'_>) -> Option<LLVMMetadataRef> {
    let kind = unit.context.get_kind_id(SIZE);
    if !function.is_amd_kernel() {
        return None;
    }
    // SAFETY: a function, and indices below the number of its entries, which are ours to free.
    unsafe {
        let mut count = 0;
        let entries = LLVMGlobalCopyAllMetadata(function.raw(), &raw mut count);
        let found =
            (0..count as u32).find(|&at| LLVMValueMetadataEntriesGetKind(entries, at) == kind);
        let size = found.map(|at| LLVMValueMetadataEntriesGetMetadata(entries, at));
        LLVMDisposeValueMetadataEntries(entries);
        size
    }
}

/// The first of a size's three numbers.
fn width(unit: &Unit<'_>, size: LLVMMetadataRef) -> u32 {
    // SAFETY: a node of this context, which `entry.rs` wrote with three constants.
    let first = unsafe {
        let node = LLVMMetadataAsValue(unit.context.raw(), size);
        Value::from_raw(LLVMGetOperand(node, 0))
    };
    first
        .and_then(Value::integer)
        .expect("a size is three numbers") as u32
}
