//! Requires a size of one on each y and z axis that the kernel does not mention.
//!
//! A linear index includes every axis, although most launches use only x. The device library passes the positions and
//! sizes that the kernel did not ask for through [`Marker::Implied`].
//!
//! ```text
//! %y = call @implied(workgroup.id.y)           ; requires grid.y < 2
//! %rows = call @implied(grid.y)          =>
//! %sum = add %y, %rows                         %sum = add 0, 1
//! ```
//!
//! An axis stays if anything else uses its position or size, and so do those of a declared workgroup size. The marker
//! leaves the candidate either way.

use rockernel_code_object::{Operation, Purpose};

use super::Candidate;
use crate::analysis::ranges::launch::Leaf;
use crate::analysis::source::reason;
use crate::error::Result;
use crate::llvm::{Module, Value};
use crate::marker::Marker;

/// The position on each axis that may be flattened.
const POSITIONS: [Leaf; 4] = [
    Leaf::Group(1),
    Leaf::Group(2),
    Leaf::Local(1),
    Leaf::Local(2),
];

/// An instruction that reads a leaf.
#[derive(Clone, Copy)]
struct Read<'ctx> {
    instruction: Value<'ctx>,
    leaf: Leaf,
}

/// Flattens each candidate's unmentioned axes.
pub(crate) fn flatten_grid(module: &Module<'_>, candidates: &mut [Candidate]) -> Result<()> {
    for candidate in candidates {
        let function = candidate.function(module)?;
        module.run_on(function, "sroa<modify-cfg>,early-cse")?;
        let implied = module.marker_calls_in(function, Marker::Implied);
        let reads = reads_of_leaves(function);
        for position in POSITIONS {
            flatten_axis(candidate, position, &reads, &implied);
        }
        for call in implied {
            call.replace_with(call.operand(0));
        }
    }
    Ok(())
}

fn reads_of_leaves(function: Value<'_>) -> Vec<Read<'_>> {
    let mut reads = Vec::new();
    for instruction in function.instructions() {
        if let Some(leaf) = Leaf::of(instruction) {
            reads.push(Read { instruction, leaf });
        }
    }
    reads
}

/// Makes constants of a position and of its axis's size, if only `implied` calls use them.
fn flatten_axis<'ctx>(
    candidate: &mut Candidate,
    position: Leaf,
    reads: &[Read<'ctx>],
    implied: &[Value<'ctx>],
) {
    if matches!(position, Leaf::Local(_)) && candidate.launch.workgroup_size.is_some() {
        return;
    }
    let size = position.axis_size();
    let reads = Vec::from_iter(reads.iter().filter(|read| read.leaf.axis_size() == size));
    let users = Vec::from_iter(reads.iter().flat_map(|read| read.instruction.users()));
    if users.is_empty() || users.iter().any(|user| !implied.contains(user)) {
        return;
    }

    let terms = &mut candidate.terms;
    let size_term = candidate.launch.term(terms, size);
    let is_one = terms.with_constant(Operation::Less, 1, size_term, 2);
    let purpose = match position {
        Leaf::Group(1) => Purpose::GridY,
        Leaf::Group(_) => Purpose::GridZ,
        Leaf::Local(1) => Purpose::WorkgroupY,
        _ => Purpose::WorkgroupZ,
    };
    if !terms.require(is_one, reason(purpose)) {
        return;
    }
    for &Read { instruction, leaf } in reads {
        let value = if leaf == size { 1 } else { 0 };
        instruction.replace_with(instruction.with_value(value));
    }
}
