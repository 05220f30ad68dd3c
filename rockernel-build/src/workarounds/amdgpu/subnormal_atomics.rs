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

use llvm_sys::LLVMAtomicRMWBinOp::LLVMAtomicRMWBinOpFAdd;
use llvm_sys::LLVMOpcode::LLVMAtomicRMW;
use llvm_sys::LLVMRealPredicate::LLVMRealOLT;
use llvm_sys::core::*;
use rockernel_code_object::Arch;

use crate::ir::{Builder, Element, LDS, Unit, Value};

const MAY_FLUSH: &str = "amdgpu.ignore.denormal.mode";

pub(super) fn apply(unit: &Unit<'_>, arch: Arch) {
    if !matches!(arch.name(), "gfx908" | "gfx90a") {
        return;
    }
    let instructions = unit.functions().into_iter().flat_map(Value::instructions);
    for addition in instructions.filter(|each| flushes(unit, *each)) {
        add_exact_way(unit, addition);
    }
}

fn flushes<'ctx>(unit: &Unit<'ctx>, instruction: Value<'ctx>) -> bool {
    instruction.opcode() == Some(LLVMAtomicRMW)
        // SAFETY: just checked to be such an instruction.
        && unsafe { LLVMGetAtomicRMWBinOp(instruction.raw()) } == LLVMAtomicRMWBinOpFAdd
        && instruction.element() == Element::Float
        // Atomics in LDS keep subnormals.
        && instruction.operands()[0].element() != Element::Pointer(LDS.into())
        && instruction.has_mark(unit, MAY_FLUSH)
}

fn add_exact_way<'ctx>(unit: &Unit<'ctx>, addition: Value<'ctx>) {
    let users = addition.users();
    let next = addition.next().expect("a block has a terminator");
    next.split_block(unit);
    let entrance = addition.split_block(unit);

    let test = Builder::before(unit, entrance);
    let operand = addition.operands()[1];
    let size = test.intrinsic(unit, "llvm.fabs", Some(operand), &[operand]);
    let limit = Value::of(unit.context.f32_type().const_float(2f64.powi(-101)));
    let exact = Builder::before(unit, addition);
    exact.move_to_new_block(addition.function().expect("an instruction"));
    // SAFETY: two positioned builders, two floats to compare, and blocks of one function. Each block ends in one
    // branch once the entrance is erased.
    let copy = unsafe {
        let copy = LLVMInstructionClone(addition.raw());
        LLVMInsertIntoBuilder(exact.raw(), copy);
        LLVMBuildBr(exact.raw(), LLVMGetInstructionParent(next.raw()));

        let is_small = LLVMBuildFCmp(
            test.raw(),
            LLVMRealOLT,
            size.raw(),
            limit.raw(),
            c"".as_ptr(),
        );
        let usual = LLVMGetInstructionParent(addition.raw());
        LLVMBuildCondBr(test.raw(), is_small, LLVMGetInstructionParent(copy), usual);
        Value::from_raw(copy).expect("LLVM makes a value")
    };
    copy.remove_mark(unit, MAY_FLUSH);
    entrance.erase();
    // gfx908's instruction returns nothing, so LLVM takes it only where the result has no use.
    if !users.is_empty() {
        let result = Builder::before(unit, next).phi(&[(addition, addition), (copy, copy)]);
        addition.redirect(&users, result);
    }
}
