//! Makes a loop count its way through a buffer, where it steps a pointer, as a slice's iterator does.
//!
//! The counter has 32 bits, since no two pointers into the buffer are more steps apart. It also gives a range to
//! whatever else the loop counts.
//!
//! ```text
//! %end = getelementptr float, %start, %len
//! %p = phi [ %start, .. ], [ %next, .. ]           %k = phi [ 0, .. ], [ %k + 1, .. ]
//! %next = getelementptr i8, %p, 4            =>    %p = getelementptr float, %start, %k
//! %again = icmp ne %next, %end                     %again = icmp ne (%k + 1), %len
//! ```
//!
//! The step must be constant. A test stays as it is unless its end is a whole number of steps from the start.

use rockernel_code_object::Operation;

use super::Candidate;
use super::buffers::Buffer;
use crate::analysis::cfg::Cfg;
use crate::analysis::expr::Expr;
use crate::analysis::loops::Loop;
use crate::error::Result;
use crate::llvm::{Builder, Module, Opcode, Phi, Predicate, Value};

/// Changes each candidate's loops.
pub(crate) fn count_pointers(module: &Module<'_>, candidates: &[Candidate]) -> Result<()> {
    for candidate in candidates {
        let cfg = Cfg::of(candidate.function(module)?);
        // An inner loop may start from an outer one's pointer.
        for cycle in Loop::all(&cfg).iter().rev() {
            let mut counters = Vec::new();
            for phi in cfg.blocks[cycle.header].terminator.block().phis() {
                if let Some(pointer) = Pointer::of(&cfg, cycle, phi)
                    && let Some(buffer) =
                        Buffer::starting_at(pointer.first.before_offsets(), &candidate.buffers)
                    && buffer.bytes / pointer.stride <= i32::MAX as u64
                {
                    pointer.count(module, &mut counters);
                }
            }
        }
    }
    Ok(())
}

/// A phi that steps through memory.
struct Pointer<'ctx> {
    phi: Phi<'ctx>,
    first: Value<'ctx>,
    next: Value<'ctx>,
    /// The bytes in a step.
    stride: u64,
    /// 1 or -1.
    direction: i64,
}

/// A number of steps that a loop has taken in one direction.
#[derive(Clone, Copy)]
struct Counter<'ctx> {
    direction: i64,
    phi: Value<'ctx>,
    next: Value<'ctx>,
}

impl<'ctx> Pointer<'ctx> {
    fn of(cfg: &Cfg<'ctx>, cycle: &Loop, phi: Phi<'ctx>) -> Option<Self> {
        let mut incoming = <[_; 2]>::try_from(cfg.incoming(phi.value())).ok()?;
        incoming.sort_by_key(|&(_, from)| from);
        let [(first, entry), (next, _)] = incoming;
        let (base, bytes) = next.split_offset();
        let bytes = bytes.cast_signed();
        let is_step = next.is(Opcode::GetElementPtr)
            && next.is_in_bounds()
            && base == phi.value()
            && bytes != 0;
        (is_step && !cycle.contains(entry)).then_some(Self {
            phi,
            first,
            next,
            stride: bytes.unsigned_abs(),
            direction: bytes.signum(),
        })
    }

    /// `counters` are those that the loop has got so far.
    fn count(&self, module: &Module<'ctx>, counters: &mut Vec<Counter<'ctx>>) {
        let phi = self.phi.value();
        let known = counters
            .iter()
            .find(|counter| counter.direction == self.direction)
            .copied();
        let counter = known.unwrap_or_else(|| self.write_counter());
        counters.push(counter);

        for (pointer, steps) in [(phi, counter.phi), (self.next, counter.next)] {
            for test in pointer.users() {
                let Some(predicate @ (Predicate::Eq | Predicate::Ne)) = test.predicate() else {
                    continue;
                };
                let end = test.operand(usize::from(test.operand(0) == pointer));
                let builder = Builder::before(test);
                if let Some(count) = self.write_steps_to(module, &builder, end) {
                    let count = builder.resize(count, 32, false);
                    test.replace_uses_with(builder.compare(predicate, steps, count));
                }
            }
        }

        // Each step has stayed in bounds, and so does their sum.
        let builder = Builder::after(counter.next);
        let element = builder.context.integer_type(8).array(self.stride);
        phi.replace_uses_with(builder.index_in_bounds(
            element,
            self.first,
            builder.resize(counter.phi, 64, true),
        ));
    }

    fn write_counter(&self) -> Counter<'ctx> {
        let builder = Builder::before(self.phi.value());
        let phi = builder.empty_phi(builder.context.integer_type(32));
        builder.move_before(builder.block().first_after_phis());
        let next = builder.add(
            phi.value(),
            builder.constant(4, self.direction.cast_unsigned()),
        );
        for (value, from) in self.phi.incoming() {
            phi.add_incoming(
                if value == self.next {
                    next
                } else {
                    next.with_value(0)
                },
                from,
            );
        }
        Counter {
            direction: self.direction,
            phi: phi.value(),
            next,
        }
    }

    /// Writes how many steps `end` lies after the first pointer, if both are made from one by whole steps.
    fn write_steps_to(
        &self,
        module: &Module<'ctx>,
        builder: &Builder<'ctx>,
        end: Value<'ctx>,
    ) -> Option<Value<'ctx>> {
        let mut added = offsets(end);
        let mut subtracted = offsets(self.first);
        if end.before_offsets() != self.first.before_offsets() {
            return None;
        }
        while added.last().is_some() && added.last() == subtracted.last() {
            added.pop();
            subtracted.pop();
        }
        let mut steps = builder.constant(8, 0);
        for (opcode, addresses) in [(Opcode::Add, added), (Opcode::Sub, subtracted)] {
            for address in addresses {
                steps = builder.binary(opcode, steps, self.steps_in(module, address)?);
            }
        }
        Some(steps)
    }

    /// The number of steps that a `getelementptr` adds. Being in bounds, it does not wrap.
    fn steps_in(&self, module: &Module<'ctx>, address: Value<'ctx>) -> Option<Value<'ctx>> {
        let &[_, index] = &address.operands()[..] else {
            return None;
        };
        let unit = module.size_of(address.source_element_type());
        let factor = self
            .stride
            .checked_div(unit)
            .filter(|factor| factor * unit == self.stride)?;
        if !address.is_in_bounds() || index.bits() != Some(64) {
            return None;
        }
        match index.expr() {
            _ if factor == 1 => Some(index),
            Expr::Constant(number) if number % factor == 0 && number.cast_signed() >= 0 => {
                Some(index.with_value(number / factor))
            }
            Expr::Binary(Operation::Multiply, steps, by)
                if index.has_nuw() && by.integer() == Some(factor) =>
            {
                Some(steps)
            }
            Expr::Binary(Operation::ShiftLeft, steps, by)
                if index.has_nuw() && by.integer() == Some(factor.ilog2().into()) =>
            {
                factor.is_power_of_two().then_some(steps)
            }
            _ => None,
        }
    }
}

/// The `getelementptr`s that a pointer is made by, the last first.
fn offsets(pointer: Value<'_>) -> Vec<Value<'_>> {
    let chain = std::iter::successors(Some(pointer), |pointer| pointer.operands().first().copied());
    chain
        .take_while(|pointer| pointer.is(Opcode::GetElementPtr))
        .collect()
}
