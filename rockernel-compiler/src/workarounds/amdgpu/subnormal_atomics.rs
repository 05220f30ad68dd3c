//! Keeps small operands from the atomic addition of `f32` on gfx908 and gfx90a, which flushes subnormals to zero.
//!
//! From 2⁻¹⁰¹ up, an operand is too large for that to matter: a subnormal is less than half of its last place, and no
//! sum with it is subnormal. A smaller one goes to a copy of the operation that may not flush, of which LLVM makes a
//! compare-and-swap loop:
//!
//! ```text
//! atomicrmw fadd %cell, %x, !may_flush    →    if |%x| < 2⁻¹⁰¹ { atomicrmw fadd %cell, %x }
//!                                              else { atomicrmw fadd %cell, %x, !may_flush }
//! ```
//!
//! Other archs, other types and atomics in LDS are left alone. NVIDIA has the same fault, which the definitions of the
//! atomic markers work around.

use rockernel_code_object::Arch;

use crate::llvm::{Builder, Element, FloatPredicate, MetadataKind, Module, Value, address_space};

const MAY_FLUSH: MetadataKind = MetadataKind::AmdgpuIgnoreDenormalMode;

/// An operand of at least two to this power gives the same sum whether subnormals are flushed or not.
const SAFE_EXPONENT: i32 = -101;

pub(crate) fn apply(module: &Module<'_>, arch: Arch) {
    if !matches!(arch.name(), "gfx908" | "gfx90a") {
        return;
    }
    for instruction in module.instructions() {
        if flushes(instruction) {
            branch_on_size(instruction);
        }
    }
}

fn flushes(instruction: Value<'_>) -> bool {
    instruction.is_atomic_float_addition()
        && instruction.element() == Element::Float
        // Atomics in LDS keep subnormals.
        && instruction.operand(0).element() != Element::Pointer(address_space::LDS)
        && instruction.has_metadata(MAY_FLUSH)
}

/// Puts an addition in one arm of a branch, and an exact copy for small operands in the other.
fn branch_on_size(addition: Value<'_>) {
    let users = addition.users();
    let next = addition.next().expect("a block has a terminator");
    next.split_block();
    let entrance = addition.split_block();

    let test = Builder::before(entrance);
    let operand = addition.operand(1);
    let size = test.intrinsic("llvm.fabs", Some(operand), &[operand]);
    let limit = operand.ty().float_constant(2f64.powi(SAFE_EXPONENT));
    let exact = Builder::before(addition);
    exact.move_to_new_block();
    let copy = exact.copy(addition);
    exact.jump(next.block());
    let is_small = test.compare_floats(FloatPredicate::Olt, size, limit);
    test.branch(is_small, copy.block(), addition.block());
    copy.remove_metadata(MAY_FLUSH);
    entrance.erase();
    // gfx908's instruction returns nothing, so LLVM takes it only where the result has no use.
    if !users.is_empty() {
        let result =
            Builder::before(next).phi(&[(addition, addition.block()), (copy, copy.block())]);
        addition.redirect(&users, result);
    }
}
