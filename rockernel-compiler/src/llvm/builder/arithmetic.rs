//! Computes with numbers, vectors and aggregates.

use super::{Builder, UNNAMED};
use crate::llvm::sys::*;
use crate::llvm::{FloatPredicate, Opcode, Predicate, Type, Value};

impl<'ctx> Builder<'ctx> {
    /// An operation on two values of one type.
    pub(crate) fn binary(&self, opcode: Opcode, a: Value<'ctx>, b: Value<'ctx>) -> Value<'ctx> {
        assert!(opcode.is_binary() && a.ty() == b.ty());
        // SAFETY: a positioned builder, a binary opcode, and operands of one type.
        unsafe {
            Value::made(LLVMBuildBinOp(
                self.raw,
                opcode as u32,
                a.raw,
                b.raw,
                UNNAMED,
            ))
        }
    }

    pub(crate) fn add(&self, a: Value<'ctx>, b: Value<'ctx>) -> Value<'ctx> {
        self.binary(Opcode::Add, a, b)
    }

    pub(crate) fn sub(&self, a: Value<'ctx>, b: Value<'ctx>) -> Value<'ctx> {
        self.binary(Opcode::Sub, a, b)
    }

    pub(crate) fn mul(&self, a: Value<'ctx>, b: Value<'ctx>) -> Value<'ctx> {
        self.binary(Opcode::Mul, a, b)
    }

    pub(crate) fn and(&self, a: Value<'ctx>, b: Value<'ctx>) -> Value<'ctx> {
        self.binary(Opcode::And, a, b)
    }

    /// The opposite of a truth value.
    pub(crate) fn not(&self, truth: Value<'ctx>) -> Value<'ctx> {
        self.binary(Opcode::Xor, truth, self.context.truth(true))
    }

    pub(crate) fn negate_float(&self, value: Value<'ctx>) -> Value<'ctx> {
        assert!(value.element().is_float());
        // SAFETY: a positioned builder and a float.
        unsafe { Value::made(LLVMBuildFNeg(self.raw, value.raw, UNNAMED)) }
    }

    /// Compares two integers or pointers of one type.
    pub(crate) fn compare(
        &self,
        predicate: Predicate,
        a: Value<'ctx>,
        b: Value<'ctx>,
    ) -> Value<'ctx> {
        assert!(a.ty() == b.ty() && !a.element().is_float());
        // SAFETY: a positioned builder, and operands of one type.
        unsafe {
            Value::made(LLVMBuildICmp(
                self.raw,
                predicate as u32,
                a.raw,
                b.raw,
                UNNAMED,
            ))
        }
    }

    pub(crate) fn compare_floats(
        &self,
        predicate: FloatPredicate,
        a: Value<'ctx>,
        b: Value<'ctx>,
    ) -> Value<'ctx> {
        assert!(a.ty() == b.ty() && a.element().is_float());
        // SAFETY: a positioned builder, and floats of one type.
        unsafe {
            Value::made(LLVMBuildFCmp(
                self.raw,
                predicate as u32,
                a.raw,
                b.raw,
                UNNAMED,
            ))
        }
    }

    pub(crate) fn select(
        &self,
        condition: Value<'ctx>,
        if_true: Value<'ctx>,
        if_false: Value<'ctx>,
    ) -> Value<'ctx> {
        assert!(condition.element().bits() == Some(1) && if_true.ty() == if_false.ty());
        // SAFETY: a positioned builder, a truth value, and two values of one type.
        unsafe {
            Value::made(LLVMBuildSelect(
                self.raw,
                condition.raw,
                if_true.raw,
                if_false.raw,
                UNNAMED,
            ))
        }
    }

    pub(crate) fn freeze(&self, value: Value<'ctx>) -> Value<'ctx> {
        // SAFETY: a positioned builder, and any value can be frozen.
        unsafe { Value::made(LLVMBuildFreeze(self.raw, value.raw, UNNAMED)) }
    }

    /// Gives the value itself if it has this type already.
    pub(crate) fn cast(&self, opcode: Opcode, value: Value<'ctx>, to: Type<'ctx>) -> Value<'ctx> {
        assert!(opcode.is_cast());
        // SAFETY: a positioned builder and the opcode of a cast. The verifier checks the types.
        unsafe {
            Value::made(LLVMBuildCast(
                self.raw,
                opcode as u32,
                value.raw,
                to.raw,
                UNNAMED,
            ))
        }
    }

    /// A scalar integer at another width.
    pub(crate) fn resize(&self, value: Value<'ctx>, bits: u32, is_signed: bool) -> Value<'ctx> {
        let opcode = match is_signed {
            _ if value.integer_bits().expect("a scalar integer") > bits => Opcode::Trunc,
            true => Opcode::SExt,
            false => Opcode::ZExt,
        };
        self.cast(opcode, value, self.context.integer_type(bits))
    }

    /// The bits of a float as an integer, or those of a vector of floats as a vector of integers.
    pub(crate) fn bits_of(&self, value: Value<'ctx>) -> Value<'ctx> {
        let scalar = self
            .context
            .integer_type(value.element().bits().expect("a float"));
        let ty = value.vector_len().map_or(scalar, |len| scalar.vector(len));
        self.cast(Opcode::BitCast, value, ty)
    }

    /// The value with these bits and the type of `like`, which has the same size.
    pub(crate) fn with_bits(&self, like: Value<'ctx>, bits: Value<'ctx>) -> Value<'ctx> {
        self.cast(Opcode::BitCast, bits, like.ty())
    }

    /// The element of a vector at `index`. A scalar is its own only element.
    pub(crate) fn element(&self, value: Value<'ctx>, index: u32) -> Value<'ctx> {
        if value.vector_len().is_none() {
            return value;
        }
        let index = self.constant(4, index.into());
        // SAFETY: a positioned builder and a vector.
        unsafe {
            Value::made(LLVMBuildExtractElement(
                self.raw, value.raw, index.raw, UNNAMED,
            ))
        }
    }

    /// A value with the type of `like`, made of what `element` gives for each index.
    pub(crate) fn collect(
        &self,
        like: Value<'ctx>,
        element: impl Fn(u32) -> Value<'ctx>,
    ) -> Value<'ctx> {
        match like.vector_len() {
            Some(len) => (0..len).fold(like.ty().poison(), |vector, index| {
                self.with_part(vector, index, element(index))
            }),
            None => element(0),
        }
    }

    /// One part of a struct, an array or a vector.
    pub(crate) fn part(&self, whole: Value<'ctx>, index: u32) -> Value<'ctx> {
        assert!(part_type(whole.ty(), index).is_some());
        if whole.vector_len().is_some() {
            return self.element(whole, index);
        }
        // SAFETY: a positioned builder, and an aggregate that has this part.
        unsafe { Value::made(LLVMBuildExtractValue(self.raw, whole.raw, index, UNNAMED)) }
    }

    /// A struct, an array or a vector, with one part replaced.
    pub(crate) fn with_part(
        &self,
        whole: Value<'ctx>,
        index: u32,
        part: Value<'ctx>,
    ) -> Value<'ctx> {
        assert!(part_type(whole.ty(), index) == Some(part.ty()));
        // SAFETY: a positioned builder, and an aggregate that has a part of this type there.
        unsafe {
            Value::made(match whole.vector_len() {
                Some(_) => LLVMBuildInsertElement(
                    self.raw,
                    whole.raw,
                    part.raw,
                    self.constant(4, index.into()).raw,
                    UNNAMED,
                ),
                None => LLVMBuildInsertValue(self.raw, whole.raw, part.raw, index, UNNAMED),
            })
        }
    }
}

fn part_type(whole: Type<'_>, index: u32) -> Option<Type<'_>> {
    match whole.array_len().or(whole.vector_len().map(u64::from)) {
        Some(len) => whole.item().filter(|_| u64::from(index) < len),
        None => whole.fields().get(index as usize).copied(),
    }
}
