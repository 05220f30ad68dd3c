//! Keeps CDNA's back end from negating a pair of floats by arithmetic.
//!
//! It uses `v_pk_add_f32`, which sets the quiet bit of a NaN. Rust's negation changes only the sign. So each element is
//! negated alone, unless only arithmetic uses the result:
//!
//! ```text
//! %n = fneg <2 x float> %v    →    %n = <fneg float %v[0], fneg float %v[1]>
//! ```

use rockernel_code_object::Arch;

use crate::llvm::{Builder, Element, Module, Opcode, Value};

pub(crate) fn apply(module: &Module<'_>, arch: Arch) {
    if arch.generation() != 9 {
        return;
    }
    let instructions = module.instructions().into_iter();
    for negation in instructions.filter(|each| shows_its_bits(*each)) {
        let builder = Builder::before(negation);
        let negated = builder.collect(negation, |index| {
            let element = builder.element(negation.operand(0), index);
            builder.negate_float(element)
        });
        negation.replace_with(negated);
    }
}

/// Whether it would quiet a NaN anyway.
fn is_arithmetic(user: Value<'_>) -> bool {
    user.is_any_of(&[Opcode::FAdd, Opcode::FSub, Opcode::FMul, Opcode::FDiv])
        || user.calls_intrinsic(&["llvm.fma."])
}

/// Whether it negates a vector of `f32`, for a user that can tell a quiet NaN from a signalling one.
fn shows_its_bits(instruction: Value<'_>) -> bool {
    instruction.is(Opcode::FNeg)
        && instruction.vector_len().is_some()
        && instruction.element() == Element::Float
        && !instruction.users().into_iter().all(is_arithmetic)
}
