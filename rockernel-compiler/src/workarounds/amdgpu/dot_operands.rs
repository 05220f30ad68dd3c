//! Keeps constants and negations out of the operands of a dot product of 16-bit pairs.
//!
//! LLVM encodes the pair `(0.5, 0.0)` as the inline constant `0.5`, which RDNA 3 takes for both halves. It also folds
//! a negation of the sum into a modifier that the hardware reads as "minus the absolute value". Operands that are
//! plainly in registers have one meaning on every GPU:
//!
//! ```text
//! call @llvm.amdgcn.fdot2(<0.5, 0.0>, %b, %c)    →    call @llvm.amdgcn.fdot2(copy(<0.5, 0.0>), copy(%b), copy(%c))
//! ```
//!
//! A loaded operand is left alone, and so is a sum that is a constant, a phi or another dot product.

use crate::llvm::{Module, Opcode};

const OF_PAIRS: [&str; 3] = [
    "llvm.amdgcn.fdot2",
    "llvm.amdgcn.sdot2",
    "llvm.amdgcn.udot2",
];

/// The operand that the product is added to. It follows the two pairs.
const SUM: usize = 2;

pub(crate) fn apply(module: &Module<'_>) {
    let instructions = module.instructions().into_iter();
    for dot in instructions.filter(|each| each.calls_intrinsic(&OF_PAIRS)) {
        for (index, operand) in dot.operands().into_iter().enumerate().take(SUM + 1) {
            let is_plain_sum = operand.is_constant()
                || operand.is(Opcode::Phi)
                || operand.calls_intrinsic(&OF_PAIRS);
            let is_plain = operand.is(Opcode::Load) || index == SUM && is_plain_sum;
            if !is_plain {
                dot.hide_operand(index);
            }
        }
    }
}
