//! Gives a counter to a loop that strides through a buffer while enough elements are left, as `iter().step_by(n)` does.
//!
//! ```text
//!                                                    %limit = (%end - %first) / 4 - %skipped
//! %p = phi [ %first, .. ], [ %next, .. ]             %k = phi [ 0, .. ], [ %k + %step, .. ]
//! %next = getelementptr float, %p, %step       =>    %p = getelementptr float, %first, %k
//! %again = icmp ugt (%end - %p) / 4, %skipped        %again = icmp ult %k, %limit
//! ```
//!
//! The counter has 32 bits, since the loop reads or writes the buffer through the pointer in every iteration. A step
//! that is an argument is required to be a size.
//!
//! `skip` starts a loop from either of two pointers. The pass first makes those one pointer with either index.

use rockernel_code_object::{Operation, Purpose};

use super::Candidate;
use super::buffers::Buffer;
use crate::analysis::cfg::Cfg;
use crate::analysis::expr::{Expr, Relation};
use crate::analysis::loops::Loop;
use crate::analysis::ranges::Ranges;
use crate::analysis::source::reason_at;
use crate::error::Result;
use crate::llvm::{Branch, Builder, Module, Opcode, Phi, Predicate, Value};

const MOST: u64 = i32::MAX as u64;

/// Changes each candidate's loops.
pub(crate) fn count_strides(module: &Module<'_>, candidates: &mut [Candidate]) -> Result<()> {
    for candidate in candidates {
        let cfg = Cfg::of(candidate.function(module)?);
        for phi in cfg
            .blocks
            .iter()
            .flat_map(|node| node.terminator.block().phis())
        {
            join_indices(phi);
        }
        let loops = Loop::all(&cfg);
        let mut strides = Vec::from_iter(
            loops
                .iter()
                .filter_map(|cycle| Stride::of(module, &cfg, cycle)),
        );
        strides.retain(|stride| {
            let buffer = Buffer::starting_at(stride.first.before_offsets(), &candidate.buffers);
            buffer.is_some_and(|buffer| buffer.bytes / stride.unit <= MOST)
        });
        if strides.is_empty() {
            continue;
        }
        let mut ranges = candidate.ranges(&cfg);
        strides.retain(|stride| stride.has_short_step(&mut ranges));
        strides.iter().for_each(Stride::count);
    }
    Ok(())
}

/// Makes `base[phi(0, i)]` of `phi(base, base[i])`. `None` if the phi has not that form.
fn join_indices(phi: Phi<'_>) -> Option<()> {
    let mut incoming = <[_; 2]>::try_from(phi.incoming()).ok()?;
    if !incoming[1].0.is(Opcode::GetElementPtr) || incoming[1].0.operand(0) != incoming[0].0 {
        incoming.reverse();
    }
    let [(base, base_from), (moved, moved_from)] = incoming;
    // A base that is not the phi's own, and that both edges have, is there at the phi too.
    let is_offset =
        moved.is(Opcode::GetElementPtr) && moved.is_in_bounds() && moved.operands().len() == 2;
    let is_in_this_block = base.is_instruction() && base.block() == phi.value().block();
    if !is_offset || moved.operand(0) != base || is_in_this_block {
        return None;
    }
    let index = moved.operand(1);
    let builder = Builder::before(phi.value());
    let either = builder.phi(&[(index.with_value(0), base_from), (index, moved_from)]);
    builder.move_before(phi.value().block().first_after_phis());
    phi.value()
        .replace_with(builder.index_in_bounds(moved.source_element_type(), base, either));
    Some(())
}

/// A loop that goes on while `skipped < (end - tested) / divisor`, where `tested` moves with a phi.
struct Stride<'ctx> {
    phi: Phi<'ctx>,
    first: Value<'ctx>,
    /// The jump into the loop.
    entry: Value<'ctx>,
    latch: Branch<'ctx>,
    /// The bytes in an element, and how many of those each iteration adds.
    unit: u64,
    step: Value<'ctx>,
    /// The `getelementptr`s from the phi to `tested`.
    to_tested: Vec<Value<'ctx>>,
    /// The address of the end, as an integer.
    end: Value<'ctx>,
    /// It is `unit` or 1.
    divisor: u64,
    skipped: Value<'ctx>,
}

impl<'ctx> Stride<'ctx> {
    fn of(module: &Module<'ctx>, cfg: &Cfg<'ctx>, cycle: &Loop) -> Option<Self> {
        let &[entry, last] = &cfg.blocks[cycle.header].predecessors[..] else {
            return None;
        };
        let latch = cfg.branch(last)?;
        let goes_on = Relation::of(
            latch.condition(),
            cfg.blocks[last].successors[0] == cycle.header,
        )?;
        let (bytes, divisor) = match goes_on.right.expr() {
            Expr::Binary(Operation::ShiftRight, bytes, by) => {
                (bytes, 1u64.checked_shl(by.integer()?.try_into().ok()?)?)
            }
            Expr::Binary(Operation::Divide, bytes, by) => (bytes, by.integer()?),
            _ => (goes_on.right, 1),
        };
        if cycle.contains(entry)
            || !goes_on.is_below()
            || !bytes.is_difference()
            || !bytes.operand(1).is(Opcode::PtrToInt)
        {
            return None;
        }

        let is_invariant = |value| {
            cfg.block_of(value)
                .is_none_or(|block| !cycle.contains(block))
        };
        let (phi, to_tested) = offsets_in_loop(bytes.operand(1).operand(0), &is_invariant)?;
        if cfg.block_of(phi.value()) != Some(cycle.header) {
            return None;
        }
        let next = phi.value_from(latch.instruction().block())?;
        let (same, to_next) = offsets_in_loop(next, &is_invariant)?;
        let &[next] = &to_next[..] else {
            return None;
        };
        let (unit, step) = match (
            module.size_of(next.source_element_type()),
            next.operand(1).integer(),
        ) {
            // LLVM writes a constant step in bytes, and compares bytes with a constant.
            (1, Some(bytes)) if (1..=MOST).contains(&bytes) => {
                let unit = if divisor == 1 {
                    1 << bytes.trailing_zeros().min(2)
                } else {
                    divisor
                };
                (
                    unit,
                    bytes
                        .is_multiple_of(unit)
                        .then(|| next.operand(1).with_value(bytes / unit))?,
                )
            }
            (unit, _) => (unit, next.operand(1)),
        };

        let blocks = cycle
            .blocks
            .iter()
            .filter(|&&block| cycle.always_runs(cfg, block));
        let mut accesses =
            blocks.flat_map(|&block| cfg.blocks[block].terminator.block().instructions());
        let is_accessed = accesses.any(|access| {
            let pointer = match access.opcode() {
                Some(Opcode::Load) => access.operand(0),
                Some(Opcode::Store) => access.operand(1),
                _ => return false,
            };
            offsets_in_loop(pointer, &is_invariant)
                .is_some_and(|(from, _)| from.value() == phi.value())
        });
        let end = bytes.operand(0);
        let is_end =
            is_invariant(end) || (end.is(Opcode::PtrToInt) && is_invariant(end.operand(0)));
        let entry = cfg.blocks[entry].terminator;
        let is_stride = same.value() == phi.value()
            && unit != 0
            && [1, unit].contains(&divisor)
            && step.bits() == Some(64);
        (is_stride && is_accessed && is_end && is_invariant(goes_on.left)).then_some(Self {
            phi,
            first: phi.value_from(entry.block())?,
            entry,
            latch,
            unit,
            step,
            to_tested,
            end,
            divisor,
            skipped: goes_on.left,
        })
    }

    /// Whether the step is neither negative nor so long that the counter could wrap.
    fn has_short_step(&self, ranges: &mut Ranges<'_, 'ctx>) -> bool {
        let block = ranges.cfg.block_of(self.entry).expect("it can be reached");
        let facts = ranges.facts_in(block);
        let step = ranges.ask(self.step, facts);
        let reason = reason_at(Purpose::Size, self.latch.instruction());
        ranges.terms.bounds(step.term).is_at_most(MOST + 1)
            || (step.shape.is_launch_constant()
                && ranges.terms.require_at_most(step.term, MOST, reason))
    }

    fn count(&self) {
        let before = Builder::before(self.entry);
        let limit = self.write_limit(&before);
        let step = before.resize(self.step, 32, false);

        let pointer = self.phi.value();
        let builder = Builder::before(pointer);
        let counter = builder.empty_phi(limit.ty());
        builder.move_before(pointer.block().first_after_phis());
        let element = builder.context.integer_type(8).array(self.unit);
        let index = builder.resize(counter.value(), 64, false);
        pointer.replace_uses_with(builder.index(element, self.first, &[index]));

        let latch = self.latch.instruction();
        builder.move_before(latch);
        counter.add_incoming(step.with_value(0), self.entry.block());
        counter.add_incoming(builder.add(counter.value(), step), latch.block());
        let predicate = match self.latch.successor(true) == pointer.block() {
            true => Predicate::Ult,
            false => Predicate::Uge,
        };
        self.latch
            .set_condition(builder.compare(predicate, counter.value(), limit));
    }

    /// Writes the counter's value at which the loop ends. No counter that is tested comes to [`MOST`].
    fn write_limit(&self, builder: &Builder<'ctx>) -> Value<'ctx> {
        let mut tested = self.first;
        for offset in &self.to_tested {
            tested = builder.index(offset.source_element_type(), tested, &[offset.operand(1)]);
        }
        let end = match self.end.is(Opcode::PtrToInt) {
            true => builder.address_of(self.end.operand(0)),
            false => self.end,
        };
        let number = |value| end.with_value(value);
        let bytes = builder.sub(end, builder.address_of(tested));
        let left = builder.binary(Opcode::UDiv, bytes, number(self.divisor));
        let room = builder.intrinsic("llvm.usub.sat", Some(end), &[left, self.skipped]);
        let per_element = self.unit / self.divisor;
        let room = builder.intrinsic("llvm.umin", Some(end), &[room, number(MOST * per_element)]);
        let rounded_up = builder.add(room, number(per_element - 1));
        builder.resize(
            builder.binary(Opcode::UDiv, rounded_up, number(per_element)),
            32,
            false,
        )
    }
}

/// The phi that a pointer is made from by offsets which are the same in every iteration, and those, the first first.
fn offsets_in_loop<'ctx>(
    mut pointer: Value<'ctx>,
    is_invariant: &impl Fn(Value<'ctx>) -> bool,
) -> Option<(Phi<'ctx>, Vec<Value<'ctx>>)> {
    let mut offsets = Vec::new();
    while pointer.is(Opcode::GetElementPtr) {
        let &[base, index] = &pointer.operands()[..] else {
            return None;
        };
        is_invariant(index).then_some(())?;
        offsets.insert(0, pointer);
        pointer = base;
    }
    Some((pointer.as_phi()?, offsets))
}
