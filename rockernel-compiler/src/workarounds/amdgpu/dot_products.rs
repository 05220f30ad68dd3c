//! Keeps LLVM's AMD back end from forming dot products of its own.
//!
//! - It takes any operation on a product of bytes for an addition, so `(a * b >> 8) + c * d` becomes
//!   `a * b + 8 + c * d`.
//! - In a kernel with `fuse` it makes `v_dot2_f32_f16` of two multiply-adds, though that instruction flushes
//!   subnormals on some GPUs and is inexact on others.
//! - LLVM 23 also drops the upper word of a 64-bit sum of products, and saturates a sum of products that must wrap.
//!
//! So the features are off. This gives them back to each function that asks for a dot product, and hides what else
//! could become one there:
//!
//! ```text
//! %s = add i32 %product, %t    →    %s = add i32 copy(%product), %t
//! ```
//!
//! Other functions are left alone.

use rockernel_code_object::Target;

use crate::llvm::{Attribute, Module, Opcode, Value};

/// Without these features the back end forms no dot products.
pub(super) const OFF: &str = ",-dot1-insts,-dot2-insts,-dot8-insts,-dot10-insts";

const OF_INTEGERS: [&str; 3] = ["llvm.amdgcn.sdot", "llvm.amdgcn.sudot", "llvm.amdgcn.udot"];
const OF_FLOATS: [&str; 1] = ["llvm.amdgcn.fdot2"];

pub(crate) fn apply(module: &Module<'_>, target: Target) {
    let features = target
        .amd()
        .map(super::features_with_dot_products)
        .unwrap_or_default();
    for function in module.definitions() {
        let code = function.instructions();
        let has_integers = calls_any(&code, &OF_INTEGERS);
        let has_floats = calls_any(&code, &OF_FLOATS);
        let still_off = match (has_integers, has_floats) {
            (false, false) => continue,
            (true, false) => ",-dot10-insts",
            (false, true) => ",-dot1-insts,-dot2-insts,-dot8-insts",
            (true, true) => "",
        };
        function.add_attribute(Attribute::TargetFeatures(&format!("{features}{still_off}")));
        for part in code {
            if has_integers && part.is(Opcode::Mul) || has_floats && part.is(Opcode::FPExt) {
                part.hide_from(&part.users());
            }
        }
    }
}

fn calls_any(code: &[Value<'_>], intrinsics: &[&str]) -> bool {
    code.iter().any(|call| call.calls_intrinsic(intrinsics))
}
