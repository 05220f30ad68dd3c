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

/// Marks an atomic operation of a kernel that lets sums be reassociated. If LLVM drops the mark, only speed is lost.
pub(crate) fn allow_combining(atomic: Value<'_>) {
    atomic.set_mark(MetadataKind::MayCombine);
}

pub(crate) fn apply(module: &Module<'_>) {
    for atomic in module.instructions() {
        if atomic.is(Opcode::AtomicRMW)
            && matches!(atomic.element(), Element::Float | Element::Double)
            && !atomic.has_metadata(MetadataKind::MayCombine)
        {
            let own = Builder::before(atomic).divergent_copy(atomic.operand(0));
            atomic.set_operand(0, own);
        }
    }
}
