//! Answers the markers by which the device library says what most launches are like.
//!
//! - `implied(value)` is a position or size that the kernel did not ask for, but a linear index includes.
//! - `usually(condition)` is true in a fast entry that requires the condition, and else false.
//! - `buffer(start, len, width, size)` says that all accesses through `start` are within `len` elements of `size` bytes.

use rockernel_code_object::Operation;

use super::addresses::{Buffer, MOST_UNITS};
use crate::analysis::ranges::Ranges;
use crate::analysis::ranges::launch::{Launch, Leaf};
use crate::analysis::ranges::terms::Terms;
use crate::llvm::{Module, Opcode, Value};
use crate::marker::Marker;
use crate::vendor::Vendor;

/// Requires a size of one on each axis that the kernel does not mention. Returns whether that saves anything.
pub(super) fn flatten<'ctx>(
    module: &Module<'ctx>,
    kernel: Value<'ctx>,
    terms: &mut Terms,
    launch: Launch,
) -> bool {
    let implied = module.marker_calls_in(kernel, Marker::Implied);
    let instructions = kernel.instructions().into_iter();
    let leaves: Vec<_> = instructions
        .filter_map(|value| Some((value, Leaf::of(value)?)))
        .collect();
    let mut saves = false;
    for position in [
        Leaf::Group(1),
        Leaf::Group(2),
        Leaf::Local(1),
        Leaf::Local(2),
    ] {
        let size = position.size();
        let on_axis: Vec<_> = leaves
            .iter()
            .filter(|(_, leaf)| leaf.size() == size)
            .collect();
        let users: Vec<_> = on_axis
            .iter()
            .flat_map(|(value, _)| value.users())
            .collect();
        let is_declared = matches!(position, Leaf::Local(_)) && launch.workgroup_size.is_some();
        if is_declared || users.is_empty() || users.iter().any(|user| !implied.contains(user)) {
            continue;
        }
        let range = launch.range(terms, size);
        let is_one = terms.with_constant(Operation::Less, 1, range, 2);
        if terms.require(is_one) {
            saves = true;
            for &(value, leaf) in on_axis {
                value.replace_with(value.with_value((leaf == size).into()));
            }
        }
    }
    for call in implied {
        call.replace_with(call.operand(0));
    }
    saves
}

/// Requires that each buffer in use is small enough for 32-bit indices and offsets, and returns those.
pub(super) fn limit_buffers<'ctx>(
    module: &Module<'ctx>,
    kernel: Value<'ctx>,
    ranges: &mut Ranges<'_, 'ctx>,
) -> Vec<Buffer> {
    let calls = module.marker_calls_in(kernel, Marker::Buffer);
    let limit = |call: &Value<'ctx>| {
        let &[start, len, width, size, ..] = &call.operands()[..] else {
            return None;
        };
        let is_loaded = start.is(Opcode::Load);
        let (block, offset) = start
            .operands()
            .first()
            .filter(|_| is_loaded)?
            .split_offset();
        let slice = match Leaf::of(len) {
            Some(Leaf::Argument(at, 8)) => Some((at.into(), size.integer()?)),
            _ => None,
        };
        let (size, len) = (size.integer()?.max(1), ranges.ask(len, None));
        // An index and a stride add up in 32 bits. AMD's offsets count bytes.
        let most = match module.vendor {
            Vendor::Amd => (MOST_UNITS / size).min(i32::MAX as u64),
            Vendor::Nvidia => i32::MAX as u64,
        };
        let bytes = most.saturating_mul(size);
        let is_argument = Some(block) == kernel.first_parameter();
        (is_argument && len.known && ranges.terms.limit(len, most)).then(|| {
            let width = ranges.ask(width, None);
            ranges.terms.limit(width, most);
            Buffer {
                offset,
                bytes,
                slice,
            }
        })
    };
    let buffers = calls.iter().filter_map(limit).collect();
    calls.into_iter().for_each(Value::erase);
    buffers
}

/// Requires each usual condition that depends on the launch alone. Returns whether there is one.
pub(super) fn assume<'ctx>(
    module: &Module<'ctx>,
    kernel: Value<'ctx>,
    ranges: &mut Ranges<'_, 'ctx>,
) -> bool {
    let answer = |call: Value<'ctx>| {
        let parts = crate::analysis::ranges::facts::conjuncts(call.operand(0), true).into_iter();
        let parts: Vec<_> = parts
            .map(|(part, truth)| ranges.ask_whether(part, truth, None))
            .collect();
        let is_fixed = parts.iter().all(|part| part.known && part.varies == 0);
        (
            call,
            is_fixed && parts.into_iter().all(|part| ranges.terms.require(part)),
        )
    };
    let answers: Vec<_> = module
        .marker_calls_in(kernel, Marker::Usually)
        .into_iter()
        .map(answer)
        .collect();
    for &(call, holds) in &answers {
        call.replace_with(call.with_value(holds.into()));
    }
    answers.iter().any(|&(_, holds)| holds)
}

/// Gives every marker that is left the answer that assumes nothing.
pub(super) fn dismiss(module: &Module<'_>) {
    for call in module.marker_calls(Marker::Implied) {
        call.replace_with(call.operand(0));
    }
    for call in module.marker_calls(Marker::Usually) {
        call.replace_with(call.with_value(0));
    }
    module
        .marker_calls(Marker::Buffer)
        .into_iter()
        .for_each(Value::erase);
}
