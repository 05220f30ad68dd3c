//! Keeps LLVM's AMD back end from forming dot products of its own.
//!
//! It takes any operation on a product of bytes for an addition, so `(a * b >> 8) + c * d` becomes
//! `a * b + 8 + c * d`. And in a kernel with `fuse` it makes `v_dot2_f32_f16` of two multiply-adds, though that
//! instruction flushes subnormals on some GPUs and is inexact on others.
//!
//! So the features are off. This gives them back to each function that asks for a dot product, and hides what else
//! could become one there:
//!
//! ```text
//! %s = add i32 %product, %t    →    %s = add i32 copy(%product), %t
//! ```

use rockernel_code_object::Target;

use crate::llvm::{Attribute, Module, Opcode};

/// Without these features the back end forms no dot products.
pub(super) const OFF: &str = ",-dot1-insts,-dot8-insts,-dot10-insts";

const OF_INTEGERS: [&str; 3] = ["llvm.amdgcn.sdot", "llvm.amdgcn.sudot", "llvm.amdgcn.udot"];
const OF_FLOATS: [&str; 1] = ["llvm.amdgcn.fdot2"];

pub(crate) fn apply(module: &Module<'_>, target: Target) {
    let features = target
        .amd()
        .map(super::features_with_dot_products)
        .unwrap_or_default();
    for function in module.functions() {
        let code = function.instructions();
        let calls = |intrinsics: &[&str]| code.iter().any(|call| call.calls_intrinsic(intrinsics));
        let (off, parts): (&str, &[_]) = match (calls(&OF_INTEGERS), calls(&OF_FLOATS)) {
            (false, false) => continue,
            (true, false) => (",-dot10-insts", &[Opcode::Mul]),
            (false, true) => (",-dot1-insts,-dot8-insts", &[Opcode::FPExt]),
            (true, true) => ("", &[Opcode::Mul, Opcode::FPExt]),
        };
        function.add_attribute(Attribute::TargetFeatures(&format!("{features}{off}")));
        for part in code.into_iter().filter(|each| each.is_any_of(parts)) {
            part.hide_from(&part.users());
        }
    }
}
