//! Keeps local arrays in registers, or else makes them cheap in memory.

pub(crate) mod fill;
pub(crate) mod retype;
pub(crate) mod unroll;

use std::collections::HashSet;

use crate::llvm::{Opcode, Value};

/// A stack slot, and every pointer that is made from it.
pub(crate) fn pointers_into(slot: Value<'_>) -> Vec<Value<'_>> {
    let makers = [
        Opcode::GetElementPtr,
        Opcode::AddrSpaceCast,
        Opcode::Phi,
        Opcode::Select,
    ];
    let mut pointers = vec![slot];
    let mut seen = HashSet::from([slot]);
    let mut done = 0;
    while let Some(pointer) = pointers.get(done) {
        let users = pointer.users().into_iter();
        pointers.extend(users.filter(|&user| user.is_any_of(&makers) && seen.insert(user)));
        done += 1;
    }
    pointers
}
