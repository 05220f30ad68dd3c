//! Marks atomic, speculative and moved accesses in the line table, for the emulator's checker.
//!
//! Machine code does not say that a load was atomic, or how far an atomic synchronises. So the column of each such
//! access becomes the number of an [`Annotation`]:
//!
//! ```text
//! fence release
//! atomicrmw add ptr %p, 1 monotonic    ; line 7, column 12    →    line 7, column of "releases to the device"
//! ```
//!
//! It runs last before code generation and changes only debug locations.

use std::collections::HashMap;

use rockernel_code_object::{Annotation, Atomicity, EMULATED, Extent, Target};

use crate::llvm::{Attribute, Location, Module, Opcode, Ordering, Value};

/// How far the uses of a load are followed.
const USE_DEPTH: u32 = 4;

/// How far something releases, and how far it acquires. The default is no further than its own wave.
#[derive(Clone, Copy, Default)]
struct Synchronization {
    release: Extent,
    acquire: Extent,
}

impl Synchronization {
    /// That of a fence or an atomic operation by itself.
    fn of(instruction: Value<'_>) -> Self {
        use Ordering::{Acquire, AcquireRelease, Release, SequentiallyConsistent};
        let ordering = instruction.ordering();
        let mut own = Self::default();
        if let Some(Release | AcquireRelease | SequentiallyConsistent) = ordering {
            own.release = instruction.extent();
        }
        if let Some(Acquire | AcquireRelease | SequentiallyConsistent) = ordering {
            own.acquire = instruction.extent();
        }
        own
    }
}

/// The positions of two instructions in a function, of which the second can directly follow the first.
struct Edge {
    from: usize,
    to: usize,
}

/// Only the emulator reads line tables, so the code for other archs has none.
pub(crate) fn apply(module: &Module<'_>, target: Target, are_wanted: bool) {
    if !are_wanted || !EMULATED.contains(&target.llvm_cpu().as_str()) {
        module.strip_debug_info();
        return;
    }
    for function in module.definitions() {
        let code = function.instructions();
        annotate_loads(&code);
        annotate_atomics(function, &code);
    }
}

/// Marks the plain loads that LLVM may have taken out of a branch, or has moved.
fn annotate_loads(code: &[Value<'_>]) {
    for &load in code {
        if !load.is(Opcode::Load) || load.ordering().is_some() {
            continue;
        }
        let annotation = if is_speculative(load) {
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
}

/// Marks each atomic access with how far it synchronises, by itself or through fences. `code` is that of `function`.
fn annotate_atomics<'ctx>(function: Value<'ctx>, code: &[Value<'ctx>]) {
    let atomics = Vec::from_iter((0..code.len()).filter(|&at| is_atomic_access(code[at])));
    if atomics.is_empty() {
        return;
    }
    let fences = fences_around(function, code);
    for at in atomics {
        let scope = code[at].extent();
        let own = Synchronization::of(code[at]);
        let annotation = Annotation::Atomic(Atomicity {
            scope,
            release: own.release.max(fences[at].release).min(scope),
            acquire: own.acquire.max(fences[at].acquire).min(scope),
        });
        let place = code[..=at].iter().rev().find_map(|&last| location(last));
        set_column(code[at], place, annotation.column());
    }
}

fn is_atomic_access(instruction: Value<'_>) -> bool {
    instruction.ordering().is_some() && !instruction.is(Opcode::Fence)
}

/// For each instruction, the widest release that can come before it and the widest acquire that can come after it.
fn fences_around<'ctx>(function: Value<'ctx>, code: &[Value<'ctx>]) -> Vec<Synchronization> {
    let mut fences = Vec::from_iter((0..code.len()).map(|at| as_fence(code, at)));
    if !function.is_amd_kernel() {
        // Whoever calls a function may fence on either side of the call.
        fences[0].release = Extent::Device;
        for (fence, instruction) in fences.iter_mut().zip(code) {
            if instruction.is(Opcode::Ret) {
                fence.acquire = Extent::Device;
            }
        }
    }
    let edges = edges(code);
    let mut changed = true;
    while std::mem::take(&mut changed) {
        for &Edge { from, to } in &edges {
            let release = fences[from].release;
            changed |= widen(&mut fences[to].release, release);
        }
        for &Edge { from, to } in edges.iter().rev() {
            let acquire = fences[to].acquire;
            changed |= widen(&mut fences[from].acquire, acquire);
        }
    }
    fences
}

/// Makes an extent at least as wide as `least`, and returns whether that changed it.
fn widen(extent: &mut Extent, least: Extent) -> bool {
    let is_narrower = *extent < least;
    if is_narrower {
        *extent = least;
    }
    is_narrower
}

/// How far an instruction may synchronise, as a fence or as a call of a function that may have one.
fn as_fence(code: &[Value<'_>], at: usize) -> Synchronization {
    let instruction = code[at];
    if instruction.callee().is_some_and(may_fence) {
        Synchronization {
            release: Extent::Device,
            acquire: Extent::Device,
        }
    } else if instruction.is(Opcode::Fence) && !belongs_to_a_barrier(code, at) {
        Synchronization::of(instruction)
    } else {
        Synchronization::default()
    }
}

/// Whether a callee may run a fence and then return. Assembly on AMD is empty, waits, or ends the wave.
fn may_fence(callee: Value<'_>) -> bool {
    !callee.is_intrinsic()
        && !callee.is_inline_assembly()
        && !callee.has_attribute(Attribute::NoReturn)
}

/// Whether a fence is one of the two around a barrier. All that those can order, the barrier does.
fn belongs_to_a_barrier(code: &[Value<'_>], at: usize) -> bool {
    if code[at].extent() != Extent::Workgroup {
        return false;
    }
    let neighbour = match code[at].ordering() {
        Some(Ordering::Release) => code[at + 1..].iter().find(|next| !is_wait(**next)),
        Some(Ordering::Acquire) => code[..at].iter().rfind(|last| !is_wait(**last)),
        _ => None,
    };
    let callee = neighbour.and_then(|call| call.callee());
    callee.is_some_and(|callee| callee.name() == "llvm.amdgcn.s.barrier")
}

/// Whether an instruction may be one of the waits that a fence has been given.
fn is_wait(instruction: Value<'_>) -> bool {
    instruction.calls_intrinsic(&["llvm.amdgcn.s.wait"])
        || instruction.callee().is_some_and(Value::is_inline_assembly)
}

fn edges(code: &[Value<'_>]) -> Vec<Edge> {
    let positions: HashMap<_, _> = code.iter().copied().zip(0..).collect();
    let mut edges = Vec::new();
    for (from, instruction) in code.iter().enumerate() {
        if !instruction.is_terminator() {
            edges.push(Edge { from, to: from + 1 });
        }
        for successor in instruction.successors() {
            let to = positions[&successor.first()];
            edges.push(Edge { from, to });
        }
    }
    edges
}

/// LLVM takes a load out of a branch only if it knows that the address is valid, as it does for a
/// fixed place in LDS. A `select` then stands for the branch.
fn is_speculative(load: Value<'_>) -> bool {
    load.operand(0).is_constant() && may_be_discarded(load, USE_DEPTH)
}

/// Whether every use of a value leads to one side of a `select`, through at most `depth` instructions with no effect.
fn may_be_discarded(value: Value<'_>, depth: u32) -> bool {
    value.users().into_iter().all(|user| match user.opcode() {
        Some(Opcode::Select) if user.operand(0) != value => true,
        Some(
            Opcode::Store
            | Opcode::Call
            | Opcode::Phi
            | Opcode::AtomicRMW
            | Opcode::AtomicCmpXchg
            | Opcode::Br
            | Opcode::Switch
            | Opcode::Ret,
        ) => false,
        _ => depth > 0 && may_be_discarded(user, depth - 1),
    })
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
        let depth = depth.checked_sub(1)?;
        let mut users = instruction.users().into_iter();
        users.find_map(|user| location_of_use(user, depth))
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
