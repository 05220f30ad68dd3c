//! From sm_90, NVPTX converts a signed `i1` to `bf16` as if it were unsigned, so `-i32::from(flag)` ends as 1. This
//! chooses between the two results instead:
//!
//! ```text
//! %y = sitofp i1 %flag to bfloat        →    %y = select i1 %flag, bfloat -1.0, bfloat 0.0
//! ```

use llvm_sys::LLVMOpcode::LLVMSIToFP;
use llvm_sys::core::{LLVMBuildSelect, LLVMConstNull, LLVMConstReal, LLVMTypeOf};

use crate::ir::{Builder, Element, Unit, Value};

pub(super) fn apply(unit: &Unit<'_>) {
    let instructions = unit.functions().into_iter().flat_map(Value::instructions);
    for conversion in instructions.filter(|each| each.opcode() == Some(LLVMSIToFP)) {
        let flag = conversion.operands()[0];
        if flag.element() != Element::Integer(1) || conversion.element() != Element::BFloat {
            continue;
        }
        let builder = Builder::before(unit, conversion);
        // SAFETY: a positioned builder, and constants of a float type or of a vector of one, as long as the flag is.
        let choice = unsafe {
            let ty = LLVMTypeOf(conversion.raw());
            let set = LLVMConstReal(ty, -1.0);
            Value::from_raw(LLVMBuildSelect(
                builder.raw(),
                flag.raw(),
                set,
                LLVMConstNull(ty),
                c"".as_ptr(),
            ))
        };
        conversion.replace_with(choice.expect("LLVM makes a value"));
    }
}
