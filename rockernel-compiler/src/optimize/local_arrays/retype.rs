//! Gives a local array the type of its elements.
//!
//! rustc declares each stack slot as bytes. AMD's back end can keep a small array in registers even where data indexes
//! it, but only one that is declared as it is accessed.
//!
//! ```text
//! %stack = alloca [128 x i8]     =>     %stack = alloca [32 x i32]
//! ```
//!
//! A slot stays as it is unless all its loads and stores are of one scalar type, and aligned.

use super::pointers_into;
use crate::llvm::{Builder, Module, Opcode, Type, Value};

pub(crate) fn retype(module: &Module<'_>) {
    for slot in module.instructions() {
        if !slot.is_stack_slot() || slot.operand(0).integer() != Some(1) {
            continue;
        }
        let Some(element) = element_type(module, slot) else {
            continue;
        };
        let bytes = module.size_of(slot.allocated_type());
        let element_bytes = module.size_of(element);
        if element_bytes >= 4
            && bytes.is_multiple_of(element_bytes)
            && slot.allocated_type().item() != Some(element)
        {
            let typed = Builder::before(slot).stack_slot(element.array(bytes / element_bytes));
            typed.set_alignment(slot.alignment());
            slot.replace_with(typed);
        }
    }
}

/// The type of every load and store of a slot.
fn element_type<'ctx>(module: &Module<'ctx>, slot: Value<'ctx>) -> Option<Type<'ctx>> {
    let mut element = None;
    for access in pointers_into(slot).into_iter().flat_map(Value::users) {
        let ty = match access.opcode()? {
            Opcode::Load => access.ty(),
            Opcode::Store => access.operand(0).ty(),
            _ => continue,
        };
        let is_scalar = ty.vector_len().is_none() && ty.element().bits().is_some();
        if *element.get_or_insert(ty) != ty || !is_scalar || access.alignment() < module.size_of(ty)
        {
            return None;
        }
    }
    element
}
