//! Lets an unrolled copy load the elements of all its iterations before their checks.
//!
//! A check that fails ends the loop, so the loads of later iterations may be out of bounds, and LLVM keeps them behind
//! it. But a load from a read-only buffer is harmless anywhere inside that buffer, and whether a loop's whole run is
//! inside can be tested before it starts. The iterations' checks then become one, or NVIDIA's assembler would move each
//! load back down to its own.
//!
//! ```text
//! a = columns[k];     check(a < n);  use(x[a]);           a = columns[k];  b = columns[k + 1];
//! b = columns[k + 1]; check(b < n);  use(x[b]);     =>    if !(a < n && b < n) { go on in the loop itself }
//!                                                         use(x[a]);  use(x[b]);
//! ```

use super::simple_loop::SimpleLoop;
use crate::analysis::expr::Expr;
use crate::analysis::ranges::facts::Claim;
use crate::llvm::{Attribute, Builder, MetadataKind, Module, Opcode, Predicate, Value};
use crate::optimize::fast_entry::buffers::{Buffer, Slice};
use crate::optimize::fast_entry::copies::Copies;
use crate::optimize::fast_entry::speculation::is_arithmetic;
use crate::optimize::read_only;

/// The most bytes in an element, which keeps its product with a 32-bit count far from wrapping.
const LARGEST_ELEMENT: u64 = 1 << 16;

/// The most instructions that a speculated check may take.
const MOST_CHECK_INSTRUCTIONS: usize = 16;

/// A load of `base[counter]`, where `base` points into a read-only slice and is made before the loop.
///
/// It comes before the loop's first check. The first iteration then shows that `base` is aligned, and not poison.
pub(super) struct SpeculatedLoad<'ctx> {
    pub original: Value<'ctx>,
    base: Value<'ctx>,
    /// The bytes from one element to the next, which are all that it loads.
    stride: u64,
    /// The slice's start, as the kernel loads it.
    start: Value<'ctx>,
    slice: Slice,
}

impl<'ctx> SpeculatedLoad<'ctx> {
    /// The loads that an iteration's first check would otherwise keep behind that of the iteration before.
    pub(super) fn all(
        module: &Module<'ctx>,
        found: &SimpleLoop<'ctx>,
        buffers: &[Buffer],
    ) -> Vec<Self> {
        if !found.has_checks() {
            return Vec::new();
        }
        let always_run = found
            .body
            .iter()
            .take_while(|each| always_continues(**each));
        always_run
            .filter_map(|&load| Self::of(module, load, found, buffers))
            .collect()
    }

    fn of(
        module: &Module<'ctx>,
        load: Value<'ctx>,
        found: &SimpleLoop<'ctx>,
        buffers: &[Buffer],
    ) -> Option<Self> {
        if !read_only::is_marked(load) || !load.operand(0).is(Opcode::GetElementPtr) {
            return None;
        }
        let pointer = load.operand(0);
        let &[base, index] = &pointer.operands()[..] else {
            return None;
        };
        let follows_counter =
            matches!(index.expr(), Expr::Extend(inner) if inner == found.counter.phi.value());
        if !follows_counter || found.defines(base) {
            return None;
        }
        let start = base.before_offsets();
        let slice = Buffer::starting_at(start, buffers)?.slice?;
        let stride = module.size_of(pointer.source_element_type());
        let is_dense =
            stride == module.size_of(load.ty()) && stride.is_multiple_of(load.alignment());
        let is_small = stride.max(slice.element_bytes) <= LARGEST_ELEMENT;
        (is_dense && is_small).then_some(Self {
            original: load,
            base,
            stride,
            start,
            slice,
        })
    }

    /// Writes the test that every element below `limit`, a 32-bit count in an `i64`, is in the slice.
    ///
    /// The builder must be before the loop, and after `limit`.
    pub(super) fn write_is_in_bounds(
        &self,
        builder: &Builder<'ctx>,
        kernel: Value<'ctx>,
        limit: Value<'ctx>,
    ) -> Value<'ctx> {
        let arguments = kernel
            .first_parameter()
            .expect("a kernel has its argument block");
        let len_pointer = builder.offset(builder.generic(arguments), self.slice.len_offset);
        let len = builder.load_bits(len_pointer, 8);
        // These count bytes from the slice's start. None can reach 2⁶⁴ unless one of the comparisons fails.
        let from = builder.sub(
            builder.address_of(self.base),
            builder.address_of(self.start),
        );
        let to = builder.add(from, builder.mul(limit, builder.constant(8, self.stride)));
        let end = builder.mul(len, builder.constant(8, self.slice.element_bytes));
        builder.and(
            builder.compare(Predicate::Ule, from, end),
            builder.compare(Predicate::Ule, to, end),
        )
    }

    /// Writes the load for one value of the counter.
    ///
    /// The builder must be where [`Self::write_is_in_bounds`] has given true, and `counter` be below that limit.
    pub(super) fn write(&self, builder: &Builder<'ctx>, counter: Value<'ctx>) -> Value<'ctx> {
        let ty = self.original.ty();
        let pointer = builder.index(ty, self.base, &[builder.resize(counter, 64, false)]);
        // The new load has the original's type and alignment, and claims nothing else of its value.
        let load = builder.load(ty, pointer);
        load.set_alignment(self.original.alignment());
        load.set_mark(MetadataKind::InvariantLoad);
        load
    }
}

/// Whether the next instruction executes whenever this one does.
fn always_continues(instruction: Value<'_>) -> bool {
    match instruction.callee() {
        Some(callee) => callee.has_attribute(Attribute::WillReturn),
        None => !instruction.is_terminator(),
    }
}

/// A loop's first check, where that is only arithmetic on its speculated loads, its counter and what never changes.
pub(super) struct SpeculatedCheck<'ctx> {
    pub passes: Claim<'ctx>,
    /// The loop's instructions that make its condition, each after those that it uses.
    instructions: Vec<Value<'ctx>>,
}

impl<'ctx> SpeculatedCheck<'ctx> {
    pub(super) fn of(found: &SimpleLoop<'ctx>, loads: &[SpeculatedLoad<'ctx>]) -> Option<Self> {
        let passes = found.first_check.filter(|_| !loads.is_empty())?;
        let mut instructions = Vec::new();
        let mut pending = vec![passes.condition];
        // A value that is used twice comes twice, which keeps it before both its users.
        while let Some(value) = pending.pop() {
            let is_input = value == found.counter.phi.value()
                || !found.defines(value)
                || loads.iter().any(|load| load.original == value);
            if is_input {
                continue;
            }
            if !is_arithmetic(value) || instructions.len() == MOST_CHECK_INSTRUCTIONS {
                return None;
            }
            instructions.push(value);
            pending.extend(value.operands());
        }
        instructions.reverse();
        (!instructions.is_empty()).then_some(Self {
            passes,
            instructions,
        })
    }

    /// Writes whether it passes in one iteration, given the copies of the counter and of the loads there.
    pub(super) fn write_passes(
        &self,
        builder: &Builder<'ctx>,
        mut copies: Copies<'ctx>,
    ) -> Value<'ctx> {
        for &instruction in &self.instructions {
            copies.write(builder, instruction);
        }
        // For an iteration that never comes the arithmetic may give poison, and then any answer will do.
        let condition = builder.freeze(copies.get(self.passes.condition));
        match self.passes.truth {
            true => condition,
            false => builder.not(condition),
        }
    }
}
