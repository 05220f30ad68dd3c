//! Keeps the back end from saturating an `f32` to an `i16` in one step.
//!
//! Before RDNA 3, it then clamps to 32768 where it means -32768, so that every result is about the greatest. So the
//! cast goes to 32 bits, and is clamped out of sight:
//!
//! ```text
//! %r = fptosi.sat.i16(float %x)   →   %wide = fptosi.sat.i32(float %x)
//!                                     %r = trunc (smax(smin(copy(%wide), 32767), -32768))
//! ```
//!
//! The back end also makes that one step of a plain cast and a clamp, so a plain cast is hidden from what compares it.
//! Unsigned casts, and those of other floats, are left alone.

use rockernel_code_object::Arch;

use crate::llvm::{Builder, Element, Module, Opcode, Value};

const SATURATING: &str = "llvm.fptosi.sat";

pub(crate) fn apply(module: &Module<'_>, arch: Arch) {
    if arch.generation() >= 11 {
        return;
    }
    for cast in module.instructions() {
        let is_saturating =
            cast.element() == Element::Integer(16) && cast.calls_intrinsic(&[SATURATING]);
        if !(is_saturating || cast.is(Opcode::FPToSI))
            || cast.operand(0).element() != Element::Float
        {
            continue;
        }
        if is_saturating {
            let builder = Builder::before(cast);
            let float = cast.operand(0);
            cast.replace_with(builder.collect(cast, |index| {
                in_two_steps(module, &builder, builder.element(float, index))
            }));
        } else if cast.users().into_iter().any(may_clamp) {
            cast.hide_from(&cast.users());
        }
    }
}

fn in_two_steps<'ctx>(
    module: &Module<'ctx>,
    builder: &Builder<'ctx>,
    float: Value<'ctx>,
) -> Value<'ctx> {
    let signature = builder.context.integer_type(32).function(&[float.ty()]);
    let to_word = module.function_or_declare(&format!("{SATURATING}.i32.f32"), signature);
    let mut word = builder.opaque_copy(builder.call(to_word, &[float]));
    for (intrinsic, limit) in [("llvm.smin", i16::MAX), ("llvm.smax", i16::MIN)] {
        word = builder.intrinsic(
            intrinsic,
            Some(word),
            &[word, builder.constant(4, limit as u64)],
        );
    }
    builder.resize(word, 16, false)
}

fn may_clamp(user: Value<'_>) -> bool {
    user.is(Opcode::ICmp) || user.calls_intrinsic(&["llvm.smin.", "llvm.smax."])
}
