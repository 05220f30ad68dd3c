//! Tells LLVM which loads are from a buffer that nothing writes during the launch.
//!
//! They can then move past stores and barriers, become scalar loads on AMD, and use NVIDIA's read-only path.
//!
//! ```text
//! call void @__rockernel_read_only(ptr %input)
//! %element = getelementptr i8, ptr %input, i64 %at    →    %element = getelementptr i8, ptr %input, i64 %at
//! %x = load i32, ptr %element                              %x = load i32, ptr %element, !invariant.load
//! ```
//!
//! Pointers are followed within one function, so the pass comes after inlining. It leaves alone a load whose address
//! may also be in another buffer, and volatile and atomic loads.

use std::collections::HashSet;

use crate::llvm::{MetadataKind, Module, Opcode, Value};
use crate::marker::Marker;

pub(crate) fn mark(module: &Module<'_>) {
    let mut buffers = HashSet::new();
    for call in module.marker_calls(Marker::ReadOnly) {
        buffers.insert(call.operand(0));
        call.erase();
    }
    for user in pointers_into(&buffers).into_iter().flat_map(Value::users) {
        if user.is(Opcode::Load) && !user.is_volatile() && user.ordering().is_none() {
            user.set_mark(MetadataKind::InvariantLoad);
        }
    }
}

/// The pointers that can point only into some buffers, given their starts.
pub(super) fn pointers_into<'ctx>(buffers: &HashSet<Value<'ctx>>) -> HashSet<Value<'ctx>> {
    // Starting with too many and then dropping some keeps a loop's phi, which is among its own sources.
    let mut pointers = may_point_into(buffers);
    drop_mixed(&mut pointers, buffers);
    pointers
}

/// The start of each buffer, and every pointer that may be made from one.
fn may_point_into<'ctx>(buffers: &HashSet<Value<'ctx>>) -> HashSet<Value<'ctx>> {
    let mut pointers = buffers.clone();
    let mut pending = Vec::from_iter(buffers.iter().copied());
    while let Some(pointer) = pending.pop() {
        for user in pointer.users() {
            if sources(user).contains(&pointer) && pointers.insert(user) {
                pending.push(user);
            }
        }
    }
    pointers
}

/// Drops each pointer that may also be made from one outside the buffers, and then those that are made from it.
fn drop_mixed<'ctx>(pointers: &mut HashSet<Value<'ctx>>, buffers: &HashSet<Value<'ctx>>) {
    let mut pending = Vec::from_iter(pointers.difference(buffers).copied());
    while let Some(pointer) = pending.pop() {
        let is_mixed = sources(pointer)
            .iter()
            // Nothing is loaded from the null pointer that stands for `None`.
            .any(|source| !pointers.contains(source) && !source.is_null_pointer());
        if is_mixed && !buffers.contains(&pointer) && pointers.remove(&pointer) {
            pending.extend(pointer.users());
        }
    }
}

/// Whether it is a load that [`mark`] has found to be from a read-only buffer.
pub(crate) fn is_marked(value: Value<'_>) -> bool {
    value.is(Opcode::Load) && value.has_metadata(MetadataKind::InvariantLoad)
}

/// The pointers into whose memory a pointer points, if it is made from others.
fn sources(pointer: Value<'_>) -> Vec<Value<'_>> {
    match pointer.opcode() {
        Some(Opcode::GetElementPtr | Opcode::AddrSpaceCast) => vec![pointer.operand(0)],
        Some(Opcode::Select) => vec![pointer.operand(1), pointer.operand(2)],
        Some(Opcode::Phi) => pointer.operands(),
        _ => Vec::new(),
    }
}
