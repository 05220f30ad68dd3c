//! Marks atomic, speculative and moved accesses in the line table, for the emulator's checker.
//!
//! It runs last before code generation and changes only debug locations: see [`Annotation`].

use std::collections::HashMap;

use rockernel_code_object::{Annotation, Atomicity, EMULATED, Extent, Target};

use crate::llvm::{Attribute, Location, Module, Opcode, Ordering, Value};

/// How far the uses of a load are followed.
const USE_DEPTH: u32 = 4;

/// Only the emulator reads line tables, so the code for other archs has none.
pub(crate) fn apply(module: &Module<'_>, target: Target, are_wanted: bool) {
    if are_wanted && EMULATED.contains(&target.llvm_cpu().as_str()) {
        accesses(module);
    } else {
        module.strip_debug_info();
    }
}

fn accesses(module: &Module<'_>) {
    for function in module.functions() {
        let code = function.instructions();
        for &load in code.iter().filter(|&&load| opcode(load) == Opcode::Load) {
            let annotation = if load.ordering().is_some() {
                continue;
            } else if is_speculative(load) {
                Annotation::Speculative
            } else if location(load).is_none() {
                Annotation::Moved
            } else {
                continue;
            };
            if let Some(place) = location_of_use(load, USE_DEPTH) {
                set_column(load, Some(place), annotation.column());
            }
        }

        let is_atomic =
            |at: &usize| opcode(code[*at]) != Opcode::Fence && code[*at].ordering().is_some();
        let atomics: Vec<_> = (0..code.len()).filter(is_atomic).collect();
        if atomics.is_empty() {
            continue;
        }
        // Whoever calls a function may fence on either side of the call.
        let outside = match function.is_amd_kernel() {
            true => Extent::Wave,
            false => Extent::Device,
        };
        let (mut releases, mut acquires): (Vec<_>, Vec<_>) =
            (0..code.len()).map(|at| fence(&code, at)).unzip();
        releases[0] = releases[0].max(outside);
        for (acquire, &instruction) in acquires.iter_mut().zip(&code) {
            if opcode(instruction) == Opcode::Ret {
                *acquire = outside;
            }
        }
        let edges = edges(&code);
        spread(&mut releases, edges.iter().copied());
        spread(&mut acquires, edges.iter().rev().map(|&(a, b)| (b, a)));

        for at in atomics {
            let scope = code[at].extent();
            let own = code[at].ordering().map(|ordering| sides(ordering, scope));
            let (release, acquire) = own.unwrap_or_default();
            let annotation = Annotation::Atomic(Atomicity {
                scope,
                release: release.max(releases[at]).min(scope),
                acquire: acquire.max(acquires[at]).min(scope),
            });
            let place = code[..=at].iter().rev().find_map(|&last| location(last));
            set_column(code[at], place, annotation.column());
        }
    }
}

fn opcode(instruction: Value<'_>) -> Opcode {
    instruction.opcode().expect("an instruction")
}

/// How far an ordering releases, and how far it acquires.
fn sides(ordering: Ordering, scope: Extent) -> (Extent, Extent) {
    match ordering {
        Ordering::Release => (scope, Extent::Wave),
        Ordering::Acquire => (Extent::Wave, scope),
        Ordering::AcquireRelease | Ordering::SequentiallyConsistent => (scope, scope),
        _ => Default::default(),
    }
}

/// Whether only a fence's waits come before a barrier.
fn meets_a_barrier<'a, 'ctx: 'a>(mut code: impl Iterator<Item = &'a Value<'ctx>>) -> bool {
    let next = code.find(|each| {
        !each.calls_intrinsic(&["llvm.amdgcn.s.wait"])
            && !each.callee().is_some_and(Value::is_inline_assembly)
    });
    next.and_then(|call| call.callee())
        .is_some_and(|callee| callee.name() == "llvm.amdgcn.s.barrier")
}

/// How far an instruction may release and acquire, as a fence or as a call of one.
fn fence(code: &[Value<'_>], at: usize) -> (Extent, Extent) {
    if let Some(callee) = code[at].callee() {
        // Assembly on AMD is empty, waits, or ends the wave.
        let ends = callee.has_attribute(Attribute::NoReturn) || callee.is_inline_assembly();
        let may_fence = !callee.is_intrinsic() && !ends;
        return match may_fence {
            true => (Extent::Device, Extent::Device),
            false => Default::default(),
        };
    }
    let Some(ordering) = code[at]
        .ordering()
        .filter(|_| opcode(code[at]) == Opcode::Fence)
    else {
        return Default::default();
    };
    // All that a barrier's own fences can order, the barrier does.
    match (ordering, code[at].extent()) {
        (Ordering::Release, Extent::Workgroup) if meets_a_barrier(code[at + 1..].iter()) => {
            Default::default()
        }
        (Ordering::Acquire, Extent::Workgroup) if meets_a_barrier(code[..at].iter().rev()) => {
            Default::default()
        }
        (ordering, scope) => sides(ordering, scope),
    }
}

/// Each pair of instructions of which the second can directly follow the first.
fn edges(code: &[Value<'_>]) -> Vec<(usize, usize)> {
    let index: HashMap<_, _> = code.iter().copied().zip(0..).collect();
    let mut edges = Vec::new();
    for (at, instruction) in code.iter().enumerate() {
        if !instruction.is_terminator() {
            edges.push((at, at + 1));
        }
        for successor in instruction.successors() {
            edges.push((at, index[&successor.first()]));
        }
    }
    edges
}

/// Raises each extent to the widest from which the edges lead to it.
fn spread(extents: &mut [Extent], edges: impl Iterator<Item = (usize, usize)> + Clone) {
    let mut changed = true;
    while std::mem::take(&mut changed) {
        for (from, to) in edges.clone() {
            changed |= extents[from] > extents[to];
            extents[to] = extents[to].max(extents[from]);
        }
    }
}

/// LLVM takes a load out of a branch only if it knows that the address is valid, as it does for a
/// fixed place in LDS. A `select` then stands for the branch.
fn is_speculative(instruction: Value<'_>) -> bool {
    fn is_optional(value: Value<'_>, depth: u32) -> bool {
        value.users().into_iter().all(|user| match opcode(user) {
            Opcode::Select if user.operand(0) != value => true,
            Opcode::Store
            | Opcode::Call
            | Opcode::Phi
            | Opcode::AtomicRMW
            | Opcode::AtomicCmpXchg
            | Opcode::Br
            | Opcode::Switch
            | Opcode::Ret => false,
            _ => depth > 0 && is_optional(user, depth - 1),
        })
    }
    opcode(instruction) == Opcode::Load
        && instruction.operand(0).is_constant()
        && is_optional(instruction, USE_DEPTH)
}

/// An instruction's location, if that has a line.
fn location(instruction: Value<'_>) -> Option<Location<'_>> {
    instruction
        .location()
        .filter(|location| location.line() != 0)
}

/// The location of an instruction, or else of one that uses its result.
fn location_of_use(instruction: Value<'_>, depth: u32) -> Option<Location<'_>> {
    location(instruction).or_else(|| {
        let (depth, users) = (depth.checked_sub(1)?, instruction.users());
        users
            .into_iter()
            .find_map(|user| location_of_use(user, depth))
    })
}

/// Gives an instruction this column, at `place` or else at the start of its function. LLVM writes
/// no column without a line.
fn set_column<'ctx>(instruction: Value<'ctx>, place: Option<Location<'ctx>>, column: u32) {
    let location = match (place, instruction.block().function().subprogram()) {
        (Some(place), _) => Location::new(place.line(), column, place.scope(), place.inlined_at()),
        (None, Some(function)) => Location::new(1, column, function, None),
        (None, None) => return,
    };
    instruction.set_location(Some(location));
}
