//! Marks atomic, speculative and moved accesses in the line table, for the emulator's checker.
//!
//! It runs last before code generation and changes only debug locations: see [`Annotation`].

use std::collections::HashMap;

use llvm_sys::LLVMAtomicOrdering::{self, *};
use llvm_sys::LLVMOpcode::{self, *};
use llvm_sys::core::*;
use llvm_sys::debuginfo::*;
use llvm_sys::prelude::LLVMMetadataRef;
use rockernel_code_object::{Annotation, Atomicity, Extent};

use crate::ir::atomics::{ordering, scope};
use crate::ir::{Unit, Value};

/// How far the uses of a load are followed.
const USE_DEPTH: u32 = 4;

pub(crate) fn accesses(unit: &Unit<'_>) {
    for function in unit.functions() {
        let code = function.instructions();
        for &load in code.iter().filter(|&&load| opcode(load) == LLVMLoad) {
            let annotation = if ordering(load).is_some() {
                continue;
            } else if is_speculative(load) {
                Annotation::Speculative
            } else if location(load).is_none() {
                Annotation::Moved
            } else {
                continue;
            };
            if let Some(place) = location_of_use(load, USE_DEPTH) {
                set_column(unit, load, Some(place), annotation.column());
            }
        }

        let is_atomic =
            |at: &usize| opcode(code[*at]) != LLVMFence && ordering(code[*at]).is_some();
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
            (0..code.len()).map(|at| fence(unit, &code, at)).unzip();
        releases[0] = releases[0].max(outside);
        for (acquire, &instruction) in acquires.iter_mut().zip(&code) {
            if opcode(instruction) == LLVMRet {
                *acquire = outside;
            }
        }
        let edges = edges(&code);
        spread(&mut releases, edges.iter().copied());
        spread(&mut acquires, edges.iter().rev().map(|&(a, b)| (b, a)));

        for at in atomics {
            let scope = scope(unit, code[at]);
            let own = ordering(code[at]).map(|ordering| sides(ordering, scope));
            let (release, acquire) = own.unwrap_or_default();
            let annotation = Annotation::Atomic(Atomicity {
                scope,
                release: release.max(releases[at]).min(scope),
                acquire: acquire.max(acquires[at]).min(scope),
            });
            let place = code[..=at].iter().rev().find_map(|&last| location(last));
            set_column(unit, code[at], place, annotation.column());
        }
    }
}

fn opcode(instruction: Value<'_>) -> LLVMOpcode {
    instruction.opcode().expect("an instruction")
}

/// How far an ordering releases, and how far it acquires.
fn sides(ordering: LLVMAtomicOrdering, scope: Extent) -> (Extent, Extent) {
    match ordering {
        LLVMAtomicOrderingRelease => (scope, Extent::Wave),
        LLVMAtomicOrderingAcquire => (Extent::Wave, scope),
        LLVMAtomicOrderingAcquireRelease | LLVMAtomicOrderingSequentiallyConsistent => {
            (scope, scope)
        }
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
fn fence(unit: &Unit<'_>, code: &[Value<'_>], at: usize) -> (Extent, Extent) {
    if let Some(callee) = code[at].callee() {
        // Assembly on AMD is empty, waits, or ends the wave.
        let ends = callee.has_attribute("noreturn") || callee.is_inline_assembly();
        let may_fence = !callee.is_intrinsic() && !ends;
        return match may_fence {
            true => (Extent::Device, Extent::Device),
            false => Default::default(),
        };
    }
    let Some(ordering) = ordering(code[at]).filter(|_| opcode(code[at]) == LLVMFence) else {
        return Default::default();
    };
    // All that a barrier's own fences can order, the barrier does.
    match (ordering, scope(unit, code[at])) {
        (LLVMAtomicOrderingRelease, Extent::Workgroup)
            if meets_a_barrier(code[at + 1..].iter()) =>
        {
            Default::default()
        }
        (LLVMAtomicOrderingAcquire, Extent::Workgroup)
            if meets_a_barrier(code[..at].iter().rev()) =>
        {
            Default::default()
        }
        (ordering, scope) => sides(ordering, scope),
    }
}

/// Each pair of instructions of which the second can directly follow the first.
fn edges(code: &[Value<'_>]) -> Vec<(usize, usize)> {
    let index: HashMap<_, _> = code.iter().map(|value| value.raw()).zip(0..).collect();
    let mut edges = Vec::new();
    for (at, instruction) in code.iter().map(|value| value.raw()).enumerate() {
        // SAFETY: an instruction; only a terminator is asked for successors, and no block is empty.
        unsafe {
            if LLVMIsATerminatorInst(instruction).is_null() {
                edges.push((at, at + 1));
                continue;
            }
            for successor in 0..LLVMGetNumSuccessors(instruction) {
                let first = LLVMGetFirstInstruction(LLVMGetSuccessor(instruction, successor));
                edges.push((at, index[&first]));
            }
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
            LLVMSelect if user.operands()[0] != value => true,
            LLVMStore | LLVMCall | LLVMPHI | LLVMAtomicRMW | LLVMAtomicCmpXchg | LLVMBr
            | LLVMSwitch | LLVMRet => false,
            _ => depth > 0 && is_optional(user, depth - 1),
        })
    }
    opcode(instruction) == LLVMLoad
        && instruction.operands()[0].is_constant()
        && is_optional(instruction, USE_DEPTH)
}

/// An instruction's location, if that has a line.
fn location(instruction: Value<'_>) -> Option<LLVMMetadataRef> {
    assert!(instruction.is_instruction());
    // SAFETY: an instruction, and only a location that exists is read.
    unsafe {
        let location = LLVMInstructionGetDebugLoc(instruction.raw());
        (!location.is_null() && LLVMDILocationGetLine(location) != 0).then_some(location)
    }
}

/// The location of an instruction, or else of one that uses its result.
fn location_of_use(instruction: Value<'_>, depth: u32) -> Option<LLVMMetadataRef> {
    location(instruction).or_else(|| {
        let (depth, users) = (depth.checked_sub(1)?, instruction.users());
        users
            .into_iter()
            .find_map(|user| location_of_use(user, depth))
    })
}

/// Gives an instruction this column, at `place` or else at the start of its function. LLVM writes
/// no column without a line.
fn set_column(
    unit: &Unit<'_>,
    instruction: Value<'_>,
    place: Option<LLVMMetadataRef>,
    column: u32,
) {
    let Some(function) = instruction.function() else {
        return;
    };
    // SAFETY: an instruction and its function, in which the location is.
    unsafe {
        let (line, scope, inlined_at) = match place {
            Some(location) => (
                LLVMDILocationGetLine(location),
                LLVMDILocationGetScope(location),
                LLVMDILocationGetInlinedAt(location),
            ),
            None => (1, LLVMGetSubprogram(function.raw()), std::ptr::null_mut()),
        };
        if !scope.is_null() {
            let context = unit.context.raw();
            let location =
                LLVMDIBuilderCreateDebugLocation(context, line, column, scope, inlined_at);
            LLVMInstructionSetDebugLoc(instruction.raw(), location);
        }
    }
}
