//! Answers the markers by which the device library says what most launches are like.

use rockernel_code_object::Operation;

use super::addresses::{Buffer, MOST_UNITS};
use super::launch::{Launch, Leaf};
use super::ranges::Ranges;
use super::terms::Terms;
use crate::ir::{Unit, Value};
use crate::vendor::Vendor;

/// `implied(value)`: a position or size that the kernel did not ask for, but a linear index includes.
const IMPLIED: &str = "implied";
/// `usually(condition)`: true in a fast entry that requires the condition, and else false.
const USUALLY: &str = "usually";
/// `buffer(start, len, width, size)`: all accesses through `start` are within `len` elements of `size` bytes.
const BUFFER: &str = "buffer";

fn calls<'ctx>(unit: &Unit<'ctx>, kernel: Value<'ctx>, marker: &str) -> Vec<Value<'ctx>> {
    let marker = unit.function(&format!("__rockernel_{marker}"));
    let mut calls = kernel.instructions();
    calls.retain(|call| call.is_call() && call.callee() == marker);
    calls
}

/// Requires a size of one on each axis that the kernel does not mention. Returns whether that saves anything.
pub(super) fn flatten<'ctx>(
    unit: &Unit<'ctx>,
    kernel: Value<'ctx>,
    terms: &mut Terms,
    launch: Launch,
) -> bool {
    let implied = calls(unit, kernel, IMPLIED);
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
        call.replace_with(call.operands()[0]);
    }
    saves
}

/// Requires that each buffer in use is small enough for 32-bit indices and offsets, and returns those.
pub(super) fn limit_buffers<'ctx>(
    unit: &Unit<'ctx>,
    kernel: Value<'ctx>,
    ranges: &mut Ranges<'_, 'ctx>,
) -> Vec<Buffer> {
    let calls = calls(unit, kernel, BUFFER);
    let limit = |call: &Value<'ctx>| {
        let &[start, len, width, size, ..] = &call.operands()[..] else {
            return None;
        };
        let is_loaded = start.opcode() == Some(llvm_sys::LLVMOpcode::LLVMLoad);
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
        let most = match unit.vendor {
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
    unit: &Unit<'ctx>,
    kernel: Value<'ctx>,
    ranges: &mut Ranges<'_, 'ctx>,
) -> bool {
    let answer = |call: Value<'ctx>| {
        let parts = super::facts::conjuncts(call.operands()[0], true).into_iter();
        let parts: Vec<_> = parts
            .map(|(part, truth)| ranges.ask_whether(part, truth, None))
            .collect();
        let is_fixed = parts.iter().all(|part| part.known && part.varies == 0);
        (
            call,
            is_fixed && parts.into_iter().all(|part| ranges.terms.require(part)),
        )
    };
    let answers: Vec<_> = calls(unit, kernel, USUALLY)
        .into_iter()
        .map(answer)
        .collect();
    for &(call, holds) in &answers {
        call.replace_with(call.with_value(holds.into()));
    }
    answers.iter().any(|&(_, holds)| holds)
}

/// Gives every marker that is left the answer that assumes nothing.
pub(super) fn dismiss(unit: &Unit<'_>) {
    for call in unit.marker_calls(IMPLIED) {
        call.replace_with(call.operands()[0]);
    }
    for call in unit.marker_calls(USUALLY) {
        call.replace_with(call.with_value(0));
    }
    unit.marker_calls(BUFFER).into_iter().for_each(Value::erase);
}
