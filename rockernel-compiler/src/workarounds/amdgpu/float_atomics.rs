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

use crate::llvm::{Builder, Element, MetadataKind, Module, Opcode, Value};

/// The metadata of an atomic operation that may be combined. If LLVM drops it, only speed is lost.
const MAY_COMBINE: MetadataKind = MetadataKind::MayCombine;

/// Marks an atomic operation of a kernel that lets sums be reassociated.
pub(crate) fn allow_combining(atomic: Value<'_>) {
    atomic.set_mark(MAY_COMBINE);
}

pub(crate) fn apply(module: &Module<'_>) {
    let instructions = module.instructions().into_iter();
    for atomic in instructions.filter(|each| each.is(Opcode::AtomicRMW)) {
        let may_combine = atomic.has_metadata(MAY_COMBINE);
        if matches!(atomic.element(), Element::Float | Element::Double) && !may_combine {
            let own = Builder::before(atomic).divergent_copy(atomic.operand(0));
            atomic.set_operand(0, own);
        }
    }
}
