//! Keeps LLVM's AMD back end from combining a wave's float atomics into one.
//!
//! Where all lanes name one cell, it adds up their values first, or multiplies a uniform value by the number of lanes.
//! That rounds and overflows as no order of the single additions does. It leaves an address that differs between lanes
//! alone, so each is made to look like one:
//!
//! ```text
//! atomicrmw fadd ptr %cell, float %x    →    %own = call ptr asm "", "=v,0"(ptr %cell)
//!                                            atomicrmw fadd ptr %own, float %x
//! ```
//!
//! Integer atomics are still combined, and so are those of a kernel with `fast_math`.

use llvm_sys::LLVMOpcode::LLVMAtomicRMW;

use crate::ir::{Builder, Element, Unit, Value};

/// The metadata of an atomic operation that may be combined. If LLVM drops it, only speed is lost.
const MAY_COMBINE: &str = "rockernel.may_combine";

/// Marks an atomic operation of a kernel that lets sums be reassociated.
pub(crate) fn allow_combining<'ctx>(unit: &Unit<'ctx>, atomic: Value<'ctx>) {
    atomic.set_mark(unit, MAY_COMBINE);
}

pub(super) fn apply(unit: &Unit<'_>) {
    let instructions = unit.functions().into_iter().flat_map(Value::instructions);
    for atomic in instructions.filter(|each| each.opcode() == Some(LLVMAtomicRMW)) {
        let may_combine = atomic.has_mark(unit, MAY_COMBINE);
        if matches!(atomic.element(), Element::Float | Element::Double) && !may_combine {
            let own = Builder::before(unit, atomic).divergent_copy(atomic.operands()[0]);
            atomic.set_operand(0, own);
        }
    }
}
