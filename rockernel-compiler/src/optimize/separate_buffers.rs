//! Tells LLVM that the buffers which a kernel writes do not overlap. The host lends each to one parameter alone.
//!
//! A kernel that updates several in place then need not load from one only after it has stored to another.
//!
//! ```text
//! store %x, ptr %position             store %x, ptr %position, !alias.scope {0}, !noalias {1}
//! %v = load ptr %velocity       =>    %v = load ptr %velocity, !alias.scope {1}, !noalias {0}
//! ```
//!
//! Pointers are followed within one function, so the pass comes after inlining, and after read-only loads are marked.
//! It leaves alone an access that may be to either of two buffers, and volatile and atomic ones.

use std::collections::HashSet;

use super::read_only;
use crate::llvm::{MetadataKind, Module, Opcode, Value};
use crate::marker::Marker;

pub(crate) fn separate(module: &Module<'_>) {
    for function in module.definitions() {
        let calls = module.marker_calls_in(function, Marker::Buffer);
        let mut starts = Vec::from_iter(calls.iter().map(|call| call.operand(0)));
        let mut seen = HashSet::new();
        starts.retain(|&start| start.is(Opcode::Load) && seen.insert(start));
        let accesses = starts.into_iter().map(accesses_through);
        let buffers = Vec::from_iter(accesses.filter(|all| !all.is_empty()));
        if buffers.len() > 1 {
            give_scopes(module, &buffers);
        }
    }
}

/// The plain loads and stores of the buffer with this start, unless it is read-only.
fn accesses_through(start: Value<'_>) -> Vec<Value<'_>> {
    let mut accesses = Vec::new();
    for pointer in read_only::pointers_into(&HashSet::from([start])) {
        let users = pointer.users().into_iter();
        accesses.extend(
            users.filter(|&user| {
                plain_address(user) == Some(pointer) && !read_only::is_marked(user)
            }),
        );
    }
    accesses
}

/// The address of a load or a store that is neither volatile nor atomic.
pub(super) fn plain_address(access: Value<'_>) -> Option<Value<'_>> {
    let address = match access.opcode()? {
        Opcode::Load => access.operand(0),
        Opcode::Store => access.operand(1),
        _ => return None,
    };
    (!access.is_volatile() && access.ordering().is_none()).then_some(address)
}

fn give_scopes<'ctx>(module: &Module<'ctx>, buffers: &[Vec<Value<'ctx>>]) {
    let context = module.context;
    let domain = context.node(Some("buffers"), &[]);
    let names = (0..buffers.len()).map(|number| format!("buffer {number}"));
    let scopes = Vec::from_iter(names.map(|name| context.node_of_nodes(Some(&name), &[domain])));
    for (number, accesses) in buffers.iter().enumerate() {
        let own = context.node_of_nodes(None, &scopes[number..=number]);
        let others =
            context.node_of_nodes(None, &[&scopes[..number], &scopes[number + 1..]].concat());
        for access in accesses {
            access.set_metadata(MetadataKind::AliasScope, own);
            access.set_metadata(MetadataKind::NoAlias, others);
        }
    }
}
