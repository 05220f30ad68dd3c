//! Keeps CDNA's back end from negating a pair of floats by arithmetic.
//!
//! It uses `v_pk_add_f32`, which sets the quiet bit of a NaN. Rust's negation changes only the sign. So each element is
//! negated alone, unless only arithmetic uses the result:
//!
//! ```text
//! %n = fneg <2 x float> %v    →    %n = <fneg float %v[0], fneg float %v[1]>
//! ```

use llvm_sys::LLVMOpcode::*;
use llvm_sys::core::LLVMBuildFNeg;
use rockernel_code_object::Arch;

use crate::ir::{Builder, Element, Unit, Value};

pub(super) fn apply(unit: &Unit<'_>, arch: Arch) {
    if arch.generation() != 9 {
        return;
    }
    let instructions = unit.functions().into_iter().flat_map(Value::instructions);
    for negation in instructions.filter(|each| shows_its_bits(*each)) {
        let builder = Builder::before(unit, negation);
        let negated = builder.collect(negation, |index| {
            let element = builder.element(negation.operands()[0], index);
            // SAFETY: a positioned builder and a float, of which LLVM makes a value of this context.
            let made = unsafe {
                Value::from_raw(LLVMBuildFNeg(builder.raw(), element.raw(), c"".as_ptr()))
            };
            made.expect("LLVM makes a value")
        });
        negation.replace_with(negated);
    }
}

fn shows_its_bits(instruction: Value<'_>) -> bool {
    let is_arithmetic = |user: Value<'_>| {
        user.is_any_of(&[LLVMFAdd, LLVMFSub, LLVMFMul, LLVMFDiv])
            || user.calls_intrinsic(&["llvm.fma."])
    };
    instruction.opcode() == Some(LLVMFNeg)
        && instruction.vector_len().is_some()
        && instruction.element() == Element::Float
        && !instruction.users().into_iter().all(is_arithmetic)
}
