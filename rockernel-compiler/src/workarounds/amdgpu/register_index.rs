//! Keeps the index of a vector's element within the vector.
//!
//! LLVM keeps a small local array in a vector. An index out of range then only gives poison, so it makes
//! `if k < 16 { a[k] = x }` a select of an insertion that always runs. But for a uniform index the back end writes the
//! register that many past the vector's first, whatever that holds.
//!
//! ```text
//!                                                 %safe = umin(freeze %k, 15)
//! %new = insertelement <16 x i32> %a, %x, %k  →   %new = insertelement <16 x i32> %a, %x, %safe
//! ```
//!
//! Reading an element gets the same limit, since the work-item may have no such register.

use crate::error::Result;
use crate::llvm::{Attribute, Builder, Module, Opcode, Value};

pub(crate) fn apply(module: &Module<'_>) -> Result<()> {
    for function in module.definitions() {
        if !module.stack_slots(function).is_empty() {
            // The back end starts with this pass. It runs here in its place, so that no vector is made unseen.
            module.run_on(function, "amdgpu-promote-alloca")?;
            function.add_attribute(Attribute::AmdgpuKeepsSlots);
        }
        for access in function.instructions() {
            match access.opcode() {
                Some(Opcode::ExtractElement) => limit_index(access, 1),
                Some(Opcode::InsertElement) => limit_index(access, 2),
                _ => {}
            }
        }
    }
    Ok(())
}

fn limit_index(access: Value<'_>, operand: usize) {
    let index = access.operand(operand);
    if let Some(len) = access.operand(0).vector_len()
        && !index.is_constant()
    {
        let builder = Builder::before(access);
        let index = builder.resize(builder.freeze(index), 32, false);
        let last = index.with_value(u64::from(len) - 1);
        access.set_operand(
            operand,
            builder.intrinsic("llvm.umin", Some(index), &[index, last]),
        );
    }
}
