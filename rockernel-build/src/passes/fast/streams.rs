//! Lets an unrolled loop load all its turns' elements before their checks.
//!
//! A check that fails ends the loop, so the loads of later turns may be out of bounds, and LLVM keeps them
//! behind it. But a load from a read-only buffer is harmless anywhere inside that buffer. Whether a loop's
//! whole run is inside can be tested before it starts. The turns' checks then become one, or NVIDIA's
//! assembler would move each load back down to its own.

use llvm_sys::LLVMIntPredicate::LLVMIntULE;
use llvm_sys::LLVMOpcode::{LLVMGetElementPtr, LLVMLoad};
use llvm_sys::core::*;
use llvm_sys::prelude::LLVMValueRef;
use llvm_sys::target::{LLVMABISizeOfType, LLVMGetModuleDataLayout};

use super::addresses::Buffer;
use super::copies::{Copies, copy_of};
use super::launch::Leaf;
use crate::ir::{Builder, Shape, Unit, Value};
use crate::passes::read_only;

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
        unit: &Unit<'ctx>,
        load: Value<'ctx>,
        counter: Value<'ctx>,
        is_inside: impl Fn(Value<'ctx>) -> bool,
        buffers: &[Buffer],
    ) -> Option<Self> {
        let is_step = |pointer: &Value<'_>| pointer.opcode() == Some(LLVMGetElementPtr);
        let pointer = read_only::is_marked(unit, load)
            .then(|| load.operands()[0])
            .filter(is_step)?;
        let &[base, index] = &pointer.operands()[..] else {
            return None;
        };
        let start = base.before_offsets();
        let is_argument = start.opcode() == Some(LLVMLoad) && Leaf::is_argument(start);
        let offset = is_argument.then(|| start.operands()[0].split_offset().1)?;
        let (len_at, size) = buffers
            .iter()
            .find(|buffer| buffer.offset == offset)?
            .slice?;
        // SAFETY: a load and a `getelementptr` of this module, whose types have sizes.
        let [bytes, scale, align] = unsafe {
            let layout = LLVMGetModuleDataLayout(unit.module.as_mut_ptr());
            let [bytes, scale] = [
                LLVMTypeOf(load.raw()),
                LLVMGetGEPSourceElementType(pointer.raw()),
            ]
            .map(|ty| LLVMABISizeOfType(layout, ty));
            [bytes, scale, LLVMGetAlignment(load.raw()).into()]
        };
        let counts = matches!(index.shape(), Shape::Extend(inner) if inner == counter);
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
    /// # Safety
    ///
    /// The builder must be before the loop, and after `limit`.
    pub unsafe fn is_inside(
        &self,
        builder: &Builder<'ctx>,
        kernel: Value<'ctx>,
        limit: LLVMValueRef,
    ) -> LLVMValueRef {
        let block = kernel
            .first_parameter()
            .expect("a kernel has its argument block");
        let len = builder.load_bits(builder.offset(builder.generic(block), self.len_at), 8);
        let (raw, name, number) = (builder.raw(), c"".as_ptr(), |value| {
            builder.constant(8, value).raw()
        });
        // SAFETY: the caller's word, and a load. No product or sum here can reach 2⁶⁴ unless `within` fails.
        unsafe {
            let address =
                |pointer: Value<'_>| LLVMBuildPtrToInt(raw, pointer.raw(), LLVMTypeOf(limit), name);
            let from = LLVMBuildSub(raw, address(self.base), address(self.start), name);
            let to = LLVMBuildAdd(
                raw,
                from,
                LLVMBuildMul(raw, limit, number(self.scale), name),
                name,
            );
            let bytes = LLVMBuildMul(raw, len.raw(), number(self.size), name);
            let within = |offset| LLVMBuildICmp(raw, LLVMIntULE, offset, bytes, name);
            LLVMBuildAnd(raw, within(from), within(to), name)
        }
    }

    /// Writes the load for one value of the counter.
    ///
    /// # Safety
    ///
    /// The builder must be where [`Stream::is_inside`] holds, and `counter` be below that limit.
    pub unsafe fn load(
        &self,
        unit: &Unit<'ctx>,
        builder: &Builder<'ctx>,
        counter: LLVMValueRef,
    ) -> LLVMValueRef {
        let (raw, name) = (builder.raw(), c"".as_ptr());
        // SAFETY: the caller's word. The new load has the old one's type and alignment, and claims nothing else.
        unsafe {
            let ty = LLVMTypeOf(self.load.raw());
            let mut index = LLVMBuildZExt(
                raw,
                counter,
                LLVMInt64TypeInContext(unit.context.raw()),
                name,
            );
            let pointer = LLVMBuildGEP2(raw, ty, self.base.raw(), &raw mut index, 1, name);
            let load = LLVMBuildLoad2(raw, ty, pointer, name);
            LLVMSetAlignment(load, LLVMGetAlignment(self.load.raw()));
            let kind = unit.context.get_kind_id(read_only::INVARIANT);
            LLVMSetMetadata(load, kind, LLVMGetMetadata(self.load.raw(), kind));
            load
        }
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
                let is_harmless =
                    value.opcode() != Some(LLVMLoad) && super::guards::is_harmless(value);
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
    /// # Safety
    ///
    /// The builder must be in the loop's copy, after those values.
    pub unsafe fn passes(
        &self,
        builder: &Builder<'ctx>,
        mut copies: Copies,
        [counter, value]: [LLVMValueRef; 2],
    ) -> LLVMValueRef {
        let (raw, name) = (builder.raw(), c"".as_ptr());
        copies.insert(counter, value);
        // SAFETY: the caller's word, and instructions without effects. For a turn that never comes they may
        // give poison, and then any answer will do.
        unsafe {
            for step in &self.steps {
                let copy = LLVMInstructionClone(step.raw());
                for (operand, index) in step.operands().into_iter().zip(0..) {
                    LLVMSetOperand(copy, index, copy_of(&copies, operand.raw()));
                }
                LLVMInsertIntoBuilder(raw, copy);
                copies.insert(step.raw(), copy);
            }
            let condition = LLVMBuildFreeze(raw, copy_of(&copies, self.condition.raw()), name);
            if self.truth {
                condition
            } else {
                LLVMBuildNot(raw, condition, name)
            }
        }
    }
}
