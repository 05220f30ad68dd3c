//! Makes one instruction of a cast from a float to an integer on NVIDIA.
//!
//! Rust's `as` saturates, and so does PTX's `cvt`. But the back end adds two comparisons for the ends and one for a NaN.
//!
//! ```text
//! %i = call i32 @llvm.fptosi.sat(float %x)     =>     %i = call i32 @llvm.nvvm.f2i.rz(float %x)
//! ```
//!
//! `cvt` gives zero for a NaN only from `f32` to 32 bits, so the other casts keep that one comparison. Those of half
//! floats, of vectors and to fewer than 32 bits are left alone.

use crate::llvm::{Builder, Element, FloatPredicate, Module, Value};

pub(crate) fn simplify(module: &Module<'_>) {
    for cast in module.instructions() {
        if cast.calls_intrinsic(&["llvm.fptosi.sat.", "llvm.fptoui.sat."]) {
            simplify_cast(cast);
        }
    }
}

/// `None` if it changes nothing.
fn simplify_cast(cast: Value<'_>) -> Option<()> {
    let float = cast.operand(0);
    let from = match float.element() {
        Element::Float => "f",
        Element::Double => "d",
        _ => return None,
    };
    let to = match cast.bits()? {
        32 => "i",
        64 => "ll",
        _ => return None,
    };
    let sign = if cast.calls_intrinsic(&["llvm.fptoui."]) {
        "u"
    } else {
        ""
    };
    let builder = Builder::before(cast);
    let mut integer = builder.intrinsic(&format!("llvm.nvvm.{from}2{sign}{to}.rz"), None, &[float]);
    if (from, to) != ("f", "i") {
        let is_number = builder.compare_floats(FloatPredicate::Ord, float, float);
        integer = builder.select(is_number, integer, integer.with_value(0));
    }
    cast.replace_with(integer);
    Some(())
}
