//! Lets an unrolled copy test at its start that none of its iterations leaves the loop early.
//!
//! Its bodies then have no checks between their loads. If a test fails, the loop itself takes over and finds out where.
//!
//! ```text
//! check(k < m);     a = columns[k];                       if !(k + 1 < m) { go on in the loop itself }
//! check(a < n);     use(x[a]);                      =>    a = columns[k];  b = columns[k + 1];
//! check(k + 1 < m); b = columns[k + 1];                   if !(a < n && b < n) { go on in the loop itself }
//! check(b < n);     use(x[b]);                            use(x[a]);  use(x[b]);
//! ```
//!
//! A load that a test needs runs early, and so does one that would wait for the branches of the iteration before. An
//! earlier iteration might have left before that load. But it is harmless anywhere inside a read-only slice, so whether
//! it is inside is tested too.

use std::collections::HashSet;

use super::counted_loop::CountedLoop;
use crate::analysis::expr::Expr;
use crate::analysis::ranges::facts::Claim;
use crate::llvm::{Attribute, Builder, MetadataKind, Module, Opcode, Value};
use crate::optimize::checks::conjunction::Conjunction;
use crate::optimize::copies::Copies;
use crate::optimize::fast_entry::Candidate;
use crate::optimize::fast_entry::buffers::{Buffer, Slice};
use crate::optimize::read_only;
use crate::optimize::speculation::is_arithmetic;

/// The most bytes in an element, which keeps its product with a 32-bit count far from wrapping.
const LARGEST_ELEMENT: u64 = 1 << 16;

/// One test of all iterations, and the loads that may follow it.
#[derive(Default)]
pub(super) struct Round<'ctx> {
    /// The branches that it shows to stay in the loop, each with what holds if it does.
    pub exits: Vec<(Value<'ctx>, Claim<'ctx>)>,
    loads: Vec<EarlyLoad<'ctx>>,
}

/// A load of one whole element of a read-only slice.
///
/// Each exit before it has been tested. So the first iteration would make it too, which shows that what its address is
/// made of is aligned, and not poison.
#[derive(Clone, Copy)]
struct EarlyLoad<'ctx> {
    original: Value<'ctx>,
    /// The bytes that it loads.
    bytes: u64,
    /// The slice's start, as the kernel loads it.
    start: Value<'ctx>,
    slice: Slice,
    /// The address is `base[index]`, where `base` is made before the loop and `index` is extended from these 32 bits.
    base: Value<'ctx>,
    index: Value<'ctx>,
}

/// The rounds of tests that a loop's copy can make.
pub(super) fn plan<'ctx>(
    module: &Module<'ctx>,
    found: &CountedLoop<'ctx>,
    buffers: &[Buffer],
) -> Vec<Round<'ctx>> {
    let mut rounds = Vec::<Round<'ctx>>::new();
    let mut untested = found.early_exits.clone();
    let mut loaded = HashSet::new();
    loop {
        let known = known_early(found, &loaded);
        let mut round = Round::default();
        untested.retain(|&exit| {
            let stays = found
                .claim_to_stay(exit)
                .filter(|claim| is_known(found, &known, claim.condition));
            round.exits.extend(stays.map(|claim| (exit, claim)));
            stays.is_none()
        });
        // A test may differ between work-items, and would then part them before a barrier.
        if found.can_be_copied() && found.body.iter().copied().all(always_continues) {
            let next = untested.first().copied();
            let needed = next.and_then(|exit| loads_for(module, found, exit, &known, buffers));
            round.loads = needed
                .unwrap_or_else(|| loads_before_branches(module, found, next, &known, buffers));
        }
        loaded.extend(round.loads.iter().map(|load| load.original));
        let is_last = round.loads.is_empty();
        if !is_last || !round.exits.is_empty() {
            rounds.push(round);
        }
        if is_last {
            return rounds;
        }
    }
}

/// The loop's values that can be computed for every iteration, given some of its loads.
fn known_early<'ctx>(
    found: &CountedLoop<'ctx>,
    loaded: &HashSet<Value<'ctx>>,
) -> HashSet<Value<'ctx>> {
    let mut known = loaded.clone();
    known.extend(found.variables.iter().map(|variable| variable.phi.value()));
    known.extend(
        found
            .body
            .iter()
            .copied()
            .filter(|&each| is_never_poison(each)),
    );
    loop {
        let is_lost = |value: &&Value<'ctx>| {
            !loaded.contains(value)
                && value
                    .arguments()
                    .into_iter()
                    .any(|operand| !is_known(found, &known, operand))
        };
        let lost = Vec::from_iter(known.iter().filter(is_lost).copied());
        if lost.is_empty() {
            return known;
        }
        for value in lost {
            known.remove(&value);
        }
    }
}

fn is_known<'ctx>(
    found: &CountedLoop<'ctx>,
    known: &HashSet<Value<'ctx>>,
    value: Value<'ctx>,
) -> bool {
    known.contains(&value) || !found.defines(value)
}

/// Whether it is arithmetic that makes no poison, once it has lost its flags.
fn is_never_poison(instruction: Value<'_>) -> bool {
    let shifts = [Opcode::Shl, Opcode::LShr, Opcode::AShr];
    let may_shift_too_far = instruction.is_any_of(&shifts) && !instruction.operand(1).is_integer();
    is_arithmetic(instruction) && !may_shift_too_far && !instruction.calls_intrinsic(&["llvm.abs."])
}

/// Whether it is no call that may end the work-item.
fn always_continues(instruction: Value<'_>) -> bool {
    instruction
        .callee()
        .is_none_or(|callee| callee.has_attribute(Attribute::WillReturn))
}

/// The loads that the first untested exit needs next, if all that it needs can run early.
fn loads_for<'ctx>(
    module: &Module<'ctx>,
    found: &CountedLoop<'ctx>,
    exit: Value<'ctx>,
    known: &HashSet<Value<'ctx>>,
    buffers: &[Buffer],
) -> Option<Vec<EarlyLoad<'ctx>>> {
    let mut loads = Vec::new();
    let mut pending = vec![found.claim_to_stay(exit)?.condition];
    let mut seen = HashSet::new();
    while let Some(value) = pending.pop() {
        if is_known(found, known, value) || !seen.insert(value) {
            continue;
        }
        if is_never_poison(value) {
            pending.extend(value.arguments());
        } else if value.is(Opcode::Load) && is_known(found, known, value.operand(0)) {
            // It dominates the exit, so it runs in every iteration, and only tested exits come before it.
            loads.push(EarlyLoad::of(module, found, value, buffers)?);
        } else {
            return None;
        }
    }
    Some(loads)
}

/// The loads that would otherwise wait for the branches of the iteration before. They come before `untested`, an exit.
fn loads_before_branches<'ctx>(
    module: &Module<'ctx>,
    found: &CountedLoop<'ctx>,
    untested: Option<Value<'ctx>>,
    known: &HashSet<Value<'ctx>>,
    buffers: &[Buffer],
) -> Vec<EarlyLoad<'ctx>> {
    let before = found
        .body
        .iter()
        .copied()
        .take_while(|&each| Some(each) != untested);
    let ready = before.filter(|&load| {
        load.is(Opcode::Load)
            && !known.contains(&load)
            && found.always_run.contains(&load.block())
            && is_known(found, known, load.operand(0))
    });
    match found.is_straight() {
        true => Vec::new(),
        false => ready
            .filter_map(|load| EarlyLoad::of(module, found, load, buffers))
            .collect(),
    }
}

impl<'ctx> EarlyLoad<'ctx> {
    fn of(
        module: &Module<'ctx>,
        found: &CountedLoop<'ctx>,
        load: Value<'ctx>,
        buffers: &[Buffer],
    ) -> Option<Self> {
        let pointer = load.operand(0);
        let bytes = module.size_of(load.ty());
        let &[base, index] = &pointer.operands()[..] else {
            return None;
        };
        let (Expr::Extend(index) | Expr::SignExtend(index)) = index.expr() else {
            return None;
        };
        if !pointer.is(Opcode::GetElementPtr) || found.defines(base) || index.bits() != Some(32) {
            return None;
        }
        let start = base.before_offsets();
        let slice = Buffer::starting_at(start, buffers)?.slice?;
        let is_dense = bytes == module.size_of(pointer.source_element_type())
            && bytes.is_multiple_of(load.alignment());
        let is_small =
            (1..=LARGEST_ELEMENT).contains(&bytes) && slice.element_bytes <= LARGEST_ELEMENT;
        (read_only::is_marked(load) && is_dense && is_small).then_some(Self {
            original: load,
            bytes,
            start,
            slice,
            base,
            index,
        })
    }

    /// Writes how many elements from `base` on are in the slice, as an `i32` that is not negative.
    fn write_room(&self, builder: &Builder<'ctx>) -> Value<'ctx> {
        let kernel = builder.block().function();
        let arguments = kernel
            .first_parameter()
            .expect("a kernel has its argument block");
        let len_pointer = builder.offset(builder.generic(arguments), self.slice.len_offset);
        let len = builder.load_bits(len_pointer, 8);
        let size = builder.mul(len, len.with_value(self.slice.element_bytes));
        let before = builder.sub(
            builder.address_of(self.base),
            builder.address_of(self.start),
        );
        let bytes = builder.intrinsic("llvm.usub.sat", Some(size), &[size, before]);
        let elements = builder.binary(Opcode::UDiv, bytes, bytes.with_value(self.bytes));
        let most = elements.with_value(i32::MAX as u64);
        let elements = builder.intrinsic("llvm.umin", Some(most), &[elements, most]);
        let elements = builder.resize(elements, 32, false);
        builder.and(elements, elements.with_value(i32::MAX as u64))
    }
}

/// Writes a loop's values for each iteration of a copy, ahead of their bodies.
pub(super) struct Lookahead<'a, 'ctx> {
    builder: &'a Builder<'ctx>,
    found: &'a CountedLoop<'ctx>,
    small_arguments: Vec<u64>,
    /// What has been written for each iteration.
    values: Vec<Copies<'ctx>>,
    /// The loads among those.
    pub loads: Vec<Copies<'ctx>>,
}

impl<'a, 'ctx> Lookahead<'a, 'ctx> {
    /// `first` has the loop's variables as they are in the first of `factor` iterations.
    pub(super) fn new(
        builder: &'a Builder<'ctx>,
        found: &'a CountedLoop<'ctx>,
        candidate: &Candidate,
        first: Copies<'ctx>,
        factor: usize,
    ) -> Self {
        let loads = vec![Copies::default(); factor];
        let mut values = loads.clone();
        values[0] = first;
        let small_arguments = candidate.terms.small_arguments();
        Self {
            builder,
            found,
            small_arguments,
            values,
            loads,
        }
    }

    /// Writes whether every iteration passes a round's tests.
    pub(super) fn write_test(&mut self, round: &Round<'ctx>) -> Value<'ctx> {
        let builder = self.builder;
        let small_arguments = self.small_arguments.clone();
        let mut all = Conjunction::new(&small_arguments);
        let factor = self.values.len();
        for iteration in 0..factor {
            for &(_, Claim { condition, truth }) in &round.exits {
                let condition = self.write(condition, iteration);
                all.add(Claim { condition, truth });
            }
        }
        for load in &round.loads {
            let room = load.write_room(builder);
            for iteration in 0..factor {
                all.add_below(self.write(load.index, iteration), room);
            }
        }
        all.write(builder)
    }

    /// Writes a round's loads. The builder must be where its test has passed.
    pub(super) fn write_loads(&mut self, round: &Round<'ctx>) {
        for iteration in 0..self.values.len() {
            for &EarlyLoad { original, .. } in &round.loads {
                let pointer = self.write(original.operand(0), iteration);
                // The new load has the original's type and alignment, and claims nothing else of its value.
                let load = self.builder.load(original.ty(), pointer);
                load.set_location(original.location());
                load.set_alignment(original.alignment());
                load.copy_metadata(MetadataKind::Nontemporal, original);
                // With this mark the back end would move it past any branch, down to its use.
                if self.found.is_straight() {
                    load.set_mark(MetadataKind::InvariantLoad);
                }
                self.values[iteration].insert(original, load);
                self.loads[iteration].insert(original, load);
            }
        }
    }

    /// Writes a value without the flags that only an iteration which comes would vouch for.
    fn write(&mut self, value: Value<'ctx>, iteration: usize) -> Value<'ctx> {
        if !self.found.defines(value) || self.values[iteration].has(value) {
            return self.values[iteration].get(value);
        }
        let mut variables = self.found.variables.iter();
        let copy = match variables.find(|variable| variable.phi.value() == value) {
            Some(variable) => self.write(variable.next, iteration - 1),
            None => {
                let operands = value
                    .arguments()
                    .into_iter()
                    .map(|operand| self.write(operand, iteration));
                let operands = Vec::from_iter(operands);
                write_without_flags(self.builder, value, &operands)
            }
        };
        self.values[iteration].insert(value, copy);
        copy
    }
}

fn write_without_flags<'ctx>(
    builder: &Builder<'ctx>,
    instruction: Value<'ctx>,
    operands: &[Value<'ctx>],
) -> Value<'ctx> {
    let opcode = instruction.opcode().expect("it is an instruction");
    match (opcode, instruction.predicate(), instruction.callee()) {
        (_, Some(predicate), _) => builder.compare(predicate, operands[0], operands[1]),
        (_, _, Some(intrinsic)) => builder.call(intrinsic, operands),
        (Opcode::Select, ..) => builder.select(operands[0], operands[1], operands[2]),
        (Opcode::Freeze, ..) => builder.freeze(operands[0]),
        (Opcode::GetElementPtr, ..) => builder.index(
            instruction.source_element_type(),
            operands[0],
            &operands[1..],
        ),
        _ if opcode.is_cast() => builder.cast(opcode, operands[0], instruction.ty()),
        _ => builder.binary(opcode, operands[0], operands[1]),
    }
}
