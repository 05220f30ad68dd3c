//! What a function keeps in a work-item's memory, and why it is not in registers.

use rockernel_code_object::SourceLine;
use serde::{Deserialize, Serialize};

use super::is_library;
use crate::analysis::call_graph::CallGraph;
use crate::analysis::cfg::Cfg;
use crate::analysis::loops::Loop;
use crate::analysis::reach::demangle;
use crate::analysis::source::line_of;
use crate::llvm::{Module, Opcode, Value};
use crate::lower::format::size::is_formatting;
use crate::lower::panic::merge_panic_exits;
use crate::marker::Routine;
use crate::optimize::local_arrays::pointers_into;
use crate::optimize::local_arrays::unroll::{REGISTER_BYTES, loops_that_index};
use crate::vendor::Vendor;

/// A local variable or a frame in scratch memory, which PTX calls local memory.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Deserialize, Serialize)]
pub struct Scratch {
    /// The line that is to blame, if it is known.
    pub place: Option<SourceLine>,
    /// Why it is there.
    pub cause: Cause,
    /// The size of a variable. A frame has none.
    pub bytes: Option<u64>,
    /// The function that a frame is for, unless it is called through a pointer.
    pub callee: Option<String>,
}

/// Why something is in scratch memory.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Deserialize, Serialize)]
#[serde(rename_all = "snake_case")]
pub enum Cause {
    /// No GPU has enough registers for the variable.
    TooLarge,
    /// Its index depends on memory, on an argument or on the work-item's position.
    IndexedByData,
    /// Its index is the counter of a loop that was not unrolled.
    RolledLoop,
    /// Its address goes to a call, or into memory.
    AddressTaken,
    /// It is a variable, and none of those reasons applies.
    Variable,
    /// A message is printed or formatted.
    Formatting,
    /// A function was not inlined.
    Call,
}

/// The variables of a function, and the frames of the calls that it makes.
pub(super) fn find<'ctx>(
    module: &Module<'ctx>,
    graph: &CallGraph<'ctx>,
    function: Value<'ctx>,
) -> Vec<Scratch> {
    let cfg = Cfg::of(function);
    let mut found = Vec::new();
    for instruction in function.instructions() {
        if instruction.is_stack_slot() {
            let bytes = module.size_of(instruction.allocated_type());
            let (cause, place) = cause_of(&cfg, instruction, bytes);
            found.push(Scratch {
                place,
                cause,
                bytes: Some(bytes),
                callee: None,
            });
        } else if let Some(callee) = real_callee(instruction)
            && needs_a_frame(module, graph, callee)
        {
            let is_named = callee.is_function() && !is_library(callee);
            found.push(Scratch {
                place: line_of(instruction),
                cause: if formats(callee) {
                    Cause::Formatting
                } else {
                    Cause::Call
                },
                bytes: None,
                callee: is_named.then(|| demangle(&callee.name())),
            });
        }
    }
    // The compiler's own slots, such as the one whose address tells the depth of the stack, are at no line.
    found.retain(|each| each.cause != Cause::Variable || each.place.is_some());
    found
}

/// What an instruction calls, unless that is an intrinsic, assembly, or the report of a check, which takes no memory.
fn real_callee(instruction: Value<'_>) -> Option<Value<'_>> {
    instruction.callee().filter(|&callee| {
        !callee.is_inline_assembly()
            && !callee.is_declaration()
            && !merge_panic_exits::is_merged(callee)
    })
}

fn formats(callee: Value<'_>) -> bool {
    callee.as_routine() == Some(Routine::PanicFormatted)
        || callee.is_function() && is_formatting(&demangle(&callee.name()))
}

/// On AMD any call may save registers. NVIDIA's driver inlines what it can, so there only some calls are sure to need one.
fn needs_a_frame<'ctx>(
    module: &Module<'ctx>,
    graph: &CallGraph<'ctx>,
    callee: Value<'ctx>,
) -> bool {
    if module.vendor == Vendor::Amd || !callee.is_function() {
        return true;
    }
    let below = graph.below(callee);
    let mut functions = below.iter().chain([&callee]);
    below.contains(&callee)
        || functions.any(|&each| {
            graph.calls_through_a_pointer(each) || !module.stack_slots(each).is_empty()
        })
}

/// Why a stack slot has stayed, and the line that makes it so.
fn cause_of<'ctx>(cfg: &Cfg<'ctx>, slot: Value<'ctx>, bytes: u64) -> (Cause, Option<SourceLine>) {
    let pointers = pointers_into(slot);
    let mut uses = Vec::from_iter(pointers.iter().flat_map(|pointer| pointer.users()));
    uses.retain(|user| !user.calls_intrinsic(&["llvm.lifetime."]));
    let mut varying = pointers.clone();
    varying.retain(|&pointer| varies(pointer));
    // An index that data decides is more to blame than the counter of a loop, such as the one that fills the array.
    let mut by_data = varying.clone();
    by_data.retain(|&pointer| loops_that_index(cfg, pointer).is_none());
    let place = [&by_data, &varying, &uses]
        .into_iter()
        .find_map(|each| first_line(each));

    if let Some(&call) = uses
        .iter()
        .find(|&&user| real_callee(user).is_some_and(formats))
    {
        return (Cause::Formatting, line_of(call).or(place));
    }
    if bytes > REGISTER_BYTES {
        return (Cause::TooLarge, place);
    }
    if let Some(&user) = uses.iter().find(|&&user| lets_out(user, &pointers)) {
        return (Cause::AddressTaken, line_of(user).or(place));
    }
    let Some(headers) = loops_that_index(cfg, slot) else {
        return (Cause::IndexedByData, place);
    };
    let mut loops = Loop::all(cfg).into_iter();
    match loops.find(|cycle| headers.contains(&cycle.header)) {
        Some(cycle) => (
            Cause::RolledLoop,
            line_of(cfg.blocks[cycle.latches[0]].terminator).or(place),
        ),
        None if !varying.is_empty() => (Cause::IndexedByData, place),
        None => (Cause::Variable, place),
    }
}

/// Whether a pointer is chosen, or has an offset that is not constant.
fn varies(pointer: Value<'_>) -> bool {
    match pointer.opcode() {
        Some(Opcode::GetElementPtr) => pointer.operands()[1..]
            .iter()
            .any(|index| !index.is_constant()),
        opcode => matches!(opcode, Some(Opcode::Phi | Opcode::Select)),
    }
}

/// Whether a user of `pointers` hands one of them to code that LLVM cannot see.
fn lets_out<'ctx>(user: Value<'ctx>, pointers: &[Value<'ctx>]) -> bool {
    let is_stored = user.is(Opcode::Store) && pointers.contains(&user.operand(0));
    is_stored || user.callee().is_some_and(|callee| !callee.is_intrinsic())
}

fn first_line(instructions: &[Value<'_>]) -> Option<SourceLine> {
    instructions.iter().filter_map(|&each| line_of(each)).min()
}
