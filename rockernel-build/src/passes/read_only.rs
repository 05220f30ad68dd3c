//! Tells LLVM which loads are from a buffer that nothing writes during the launch.
//!
//! They can then move past stores and barriers, become scalar loads on AMD, and use NVIDIA's read-only path.

use std::collections::HashSet;

use llvm_sys::LLVMOpcode::*;
use llvm_sys::core::*;

use crate::ir::{Unit, Value};

pub(super) const INVARIANT: &str = "invariant.load";

pub(super) fn mark(unit: &Unit<'_>) {
    let calls = unit.marker_calls("read_only");
    let starts: HashSet<_> = calls.iter().map(|call| call.operands()[0]).collect();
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
    for load in users.filter(|user| user.opcode() == Some(LLVMLoad)) {
        // SAFETY: a load.
        unsafe {
            let ordering = LLVMGetOrdering(load.raw());
            let is_atomic = ordering != llvm_sys::LLVMAtomicOrdering::LLVMAtomicOrderingNotAtomic;
            if LLVMGetVolatile(load.raw()) == 0 && !is_atomic {
                load.set_mark(unit, INVARIANT);
            }
        }
    }
}

pub(super) fn is_marked<'ctx>(unit: &Unit<'ctx>, value: Value<'ctx>) -> bool {
    value.opcode() == Some(LLVMLoad) && value.has_mark(unit, INVARIANT)
}

/// The pointers into whose memory a pointer points, if it is made from others.
fn sources(pointer: Value<'_>) -> Vec<Value<'_>> {
    let operands = pointer.operands();
    match pointer.opcode() {
        Some(LLVMGetElementPtr | LLVMAddrSpaceCast) => vec![operands[0]],
        Some(LLVMSelect) => operands[1..].to_vec(),
        Some(LLVMPHI) => operands,
        _ => Vec::new(),
    }
}
