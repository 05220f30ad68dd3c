//! Tells LLVM which loads are from a buffer that nothing writes during the launch.
//!
//! They can then move past stores and barriers, become scalar loads on AMD, and use NVIDIA's read-only path.

use std::collections::HashSet;

use crate::llvm::{MetadataKind, Module, Opcode, Value};
use crate::marker::Marker;

pub(crate) fn mark(module: &Module<'_>) {
    let calls = module.marker_calls(Marker::ReadOnly);
    let starts: HashSet<_> = calls.iter().map(|call| call.operand(0)).collect();
    calls.into_iter().for_each(Value::erase);

    // All that may come from a start, less whatever may also come from elsewhere.
    let (mut pointers, mut pending) = (starts.clone(), Vec::from_iter(starts.iter().copied()));
    while let Some(pointer) = pending.pop() {
        let made = pointer.users().into_iter();
        pending.extend(
            made.filter(|user| sources(*user).contains(&pointer) && pointers.insert(*user)),
        );
    }
    let mut pending = Vec::from_iter(pointers.difference(&starts).copied());
    while let Some(pointer) = pending.pop() {
        let is_mixed = sources(pointer)
            .iter()
            .any(|source| !pointers.contains(source));
        if is_mixed && !starts.contains(&pointer) && pointers.remove(&pointer) {
            pending.extend(pointer.users());
        }
    }

    let users = pointers.into_iter().flat_map(Value::users);
    for load in users.filter(|user| user.is(Opcode::Load)) {
        if !load.is_volatile() && load.ordering().is_none() {
            load.set_mark(MetadataKind::InvariantLoad);
        }
    }
}

pub(crate) fn is_marked(value: Value<'_>) -> bool {
    value.is(Opcode::Load) && value.has_metadata(MetadataKind::InvariantLoad)
}

/// The pointers into whose memory a pointer points, if it is made from others.
fn sources(pointer: Value<'_>) -> Vec<Value<'_>> {
    let operands = pointer.operands();
    match pointer.opcode() {
        Some(Opcode::GetElementPtr | Opcode::AddrSpaceCast) => vec![operands[0]],
        Some(Opcode::Select) => operands[1..].to_vec(),
        Some(Opcode::Phi) => operands,
        _ => Vec::new(),
    }
}
