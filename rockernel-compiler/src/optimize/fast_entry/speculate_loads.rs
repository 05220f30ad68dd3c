//! Lets an unrolled loop load all its turns' elements before their checks.
//!
//! A check that fails ends the loop, so the loads of later turns may be out of bounds, and LLVM keeps them
//! behind it. But a load from a read-only buffer is harmless anywhere inside that buffer. Whether a loop's
//! whole run is inside can be tested before it starts. The turns' checks then become one, or NVIDIA's
//! assembler would move each load back down to its own.

use super::addresses::Buffer;
use super::copies::{Copies, copy_of, write_copy};
use crate::analysis::expr::Expr;
use crate::analysis::ranges::launch::Leaf;
use crate::llvm::{Builder, MetadataKind, Module, Opcode, Predicate, Value};
use crate::optimize::read_only;

/// A load of `base[counter]`, where `base` points into a read-only slice and is made before the loop.
///
/// It must come before the loop's first check. The first turn then shows that `base` is aligned, and not poison.
pub(super) struct Stream<'ctx> {
    pub load: Value<'ctx>,
    base: Value<'ctx>,
    /// The bytes from one element to the next, which are all that it loads.
    scale: u64,
    /// The slice's start as the kernel loads it, the place of its length, and the bytes of its elements.
    start: Value<'ctx>,
    len_at: u64,
    size: u64,
}

impl<'ctx> Stream<'ctx> {
    pub fn of(
        module: &Module<'ctx>,
        load: Value<'ctx>,
        counter: Value<'ctx>,
        is_inside: impl Fn(Value<'ctx>) -> bool,
        buffers: &[Buffer],
    ) -> Option<Self> {
        let is_step = |pointer: &Value<'_>| pointer.is(Opcode::GetElementPtr);
        let pointer = read_only::is_marked(load)
            .then(|| load.operand(0))
            .filter(is_step)?;
        let &[base, index] = &pointer.operands()[..] else {
            return None;
        };
        let start = base.before_offsets();
        let is_argument = start.is(Opcode::Load) && Leaf::is_argument(start);
        let offset = is_argument.then(|| start.operand(0).split_offset().1)?;
        let (len_at, size) = buffers
            .iter()
            .find(|buffer| buffer.offset == offset)?
            .slice?;
        let bytes = module.size_of(load.ty());
        let scale = module.size_of(pointer.source_element_type());
        let align = load.alignment();
        let counts = matches!(index.expr(), Expr::Extend(inner) if inner == counter);
        let is_dense = bytes == scale && scale.is_multiple_of(align) && scale.max(size) <= 1 << 16;
        (counts && is_dense && !is_inside(base)).then_some(Self {
            load,
            base,
            scale,
            start,
            len_at,
            size,
        })
    }

    /// Writes the test that every element below `limit`, a 32-bit count in an `i64`, is in the slice.
    ///
    /// The builder must be before the loop, and after `limit`.
    pub fn is_inside(
        &self,
        builder: &Builder<'ctx>,
        kernel: Value<'ctx>,
        limit: Value<'ctx>,
    ) -> Value<'ctx> {
        let block = kernel
            .first_parameter()
            .expect("a kernel has its argument block");
        let len = builder.load_bits(builder.offset(builder.generic(block), self.len_at), 8);
        // No product or sum here can reach 2⁶⁴ unless one of the comparisons fails.
        let from = builder.sub(
            builder.address_of(self.base),
            builder.address_of(self.start),
        );
        let to = builder.add(from, builder.mul(limit, builder.constant(8, self.scale)));
        let bytes = builder.mul(len, builder.constant(8, self.size));
        builder.and(
            builder.compare(Predicate::Ule, from, bytes),
            builder.compare(Predicate::Ule, to, bytes),
        )
    }

    /// Writes the load for one value of the counter.
    ///
    /// The builder must be where [`Stream::is_inside`] holds, and `counter` be below that limit.
    pub fn load(&self, builder: &Builder<'ctx>, counter: Value<'ctx>) -> Value<'ctx> {
        let ty = self.load.ty();
        let pointer = builder.index(ty, self.base, &[builder.resize(counter, 64, false)]);
        // The new load has the old one's type and alignment, and claims nothing else of its value.
        let load = builder.load(ty, pointer);
        load.set_alignment(self.load.alignment());
        load.set_mark(MetadataKind::InvariantLoad);
        load
    }
}

/// A loop's first check, where that is only arithmetic on its streams, its counter and what never changes.
pub(super) struct Check<'ctx> {
    pub condition: Value<'ctx>,
    /// What the condition is when it passes.
    pub truth: bool,
    /// The loop's instructions that make it, each after those that it uses.
    steps: Vec<Value<'ctx>>,
}

impl<'ctx> Check<'ctx> {
    pub fn of(
        condition: Value<'ctx>,
        truth: bool,
        streams: &[Stream<'ctx>],
        counter: Value<'ctx>,
        is_inside: impl Fn(Value<'ctx>) -> bool,
    ) -> Option<Self> {
        const MOST_STEPS: usize = 16;
        let is_given = |value| {
            value == counter
                || !is_inside(value)
                || streams.iter().any(|stream| stream.load == value)
        };
        // A value that is used twice comes twice, which keeps the order right.
        let (mut steps, mut pending) = (Vec::new(), vec![condition]);
        while let Some(value) = pending.pop() {
            if !is_given(value) {
                let is_harmless = value.opcode() != Some(Opcode::Load)
                    && super::merge_branches::is_harmless(value);
                (is_harmless && steps.len() < MOST_STEPS).then(|| steps.push(value))?;
                pending.extend(value.operands());
            }
        }
        steps.reverse();
        (!streams.is_empty() && !steps.is_empty()).then_some(Self {
            condition,
            truth,
            steps,
        })
    }

    /// Writes whether it passes in one turn, given that turn's loads, and the counter with its value there.
    ///
    /// The builder must be in the loop's copy, after those values.
    pub fn passes(
        &self,
        builder: &Builder<'ctx>,
        mut copies: Copies<'ctx>,
        [counter, value]: [Value<'ctx>; 2],
    ) -> Value<'ctx> {
        copies.insert(counter, value);
        for &step in &self.steps {
            write_copy(builder, &mut copies, step);
        }
        // For a turn that never comes the steps may give poison, and then any answer will do.
        let condition = builder.freeze(copy_of(&copies, self.condition));
        match self.truth {
            true => condition,
            false => builder.not(condition),
        }
    }
}
