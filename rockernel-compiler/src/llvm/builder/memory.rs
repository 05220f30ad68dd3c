//! Computes addresses, and accesses memory.

use super::{Builder, UNNAMED};
use crate::llvm::sys::*;
use crate::llvm::{Element, Opcode, Type, Value};

fn is_pointer(value: Value<'_>) -> bool {
    matches!(value.element(), Element::Pointer(_))
}

/// `LLVMGEPFlagInBounds`.
const IN_BOUNDS: u32 = 1;

impl<'ctx> Builder<'ctx> {
    /// A pointer, cast to the generic address space.
    pub(crate) fn generic(&self, pointer: Value<'ctx>) -> Value<'ctx> {
        self.cast(Opcode::AddrSpaceCast, pointer, self.context.pointer_type())
    }

    /// The address of a pointer, as an `i64`.
    pub(crate) fn address_of(&self, pointer: Value<'ctx>) -> Value<'ctx> {
        self.cast(Opcode::PtrToInt, pointer, self.context.integer_type(64))
    }

    /// A `getelementptr` that counts in `item`, and promises nothing.
    pub(crate) fn index(
        &self,
        item: Type<'ctx>,
        pointer: Value<'ctx>,
        indices: &[Value<'ctx>],
    ) -> Value<'ctx> {
        assert!(is_pointer(pointer));
        let count = indices.len() as u32;
        // SAFETY: a positioned builder, a pointer, and the indices with their number. A `Value` is a pointer.
        unsafe {
            Value::made(LLVMBuildGEP2(
                self.raw,
                item.raw,
                pointer.raw,
                indices.as_ptr().cast(),
                count,
                UNNAMED,
            ))
        }
    }

    /// A pointer, so many bytes further on.
    pub(crate) fn offset(&self, pointer: Value<'ctx>, bytes: u64) -> Value<'ctx> {
        self.index(
            self.context.integer_type(8),
            pointer,
            &[self.constant(8, bytes)],
        )
    }

    /// What a `getelementptr` gives, from its offset in bytes. The new one makes the same promises.
    pub(crate) fn offset_like(&self, address: Value<'ctx>, bytes: Value<'ctx>) -> Value<'ctx> {
        assert!(address.is(Opcode::GetElementPtr));
        // SAFETY: a `getelementptr`.
        let flags = unsafe { LLVMGEPGetNoWrapFlags(address.raw) };
        self.index_with_flags(
            self.context.integer_type(8),
            address.operand(0),
            bytes,
            flags,
        )
    }

    /// A `getelementptr inbounds` that counts in `item`.
    pub(crate) fn index_in_bounds(
        &self,
        item: Type<'ctx>,
        pointer: Value<'ctx>,
        index: Value<'ctx>,
    ) -> Value<'ctx> {
        self.index_with_flags(item, pointer, index, IN_BOUNDS)
    }

    fn index_with_flags(
        &self,
        item: Type<'ctx>,
        pointer: Value<'ctx>,
        index: Value<'ctx>,
        flags: u32,
    ) -> Value<'ctx> {
        assert!(pointer.ty().address_space().is_some() && index.integer_bits().is_some());
        // SAFETY: a positioned builder, and a pointer with one index.
        unsafe {
            Value::made(LLVMBuildGEPWithNoWrapFlags(
                self.raw,
                item.raw,
                pointer.raw,
                &index.raw,
                1,
                UNNAMED,
                flags,
            ))
        }
    }

    /// The first address from `pointer` on that is a multiple of `align`, a power of two.
    pub(crate) fn round_up(&self, pointer: Value<'ctx>, align: u64) -> Value<'ctx> {
        let negated = self.sub(self.constant(8, 0), self.address_of(pointer));
        let gap = self.and(negated, self.constant(8, align - 1));
        self.index(self.context.integer_type(8), pointer, &[gap])
    }

    /// Loads a value from where it has its natural alignment.
    pub(crate) fn load(&self, ty: Type<'ctx>, from: Value<'ctx>) -> Value<'ctx> {
        assert!(ty.is_sized() && is_pointer(from));
        // SAFETY: a positioned builder, a type that has a size, and a pointer.
        unsafe { Value::made(LLVMBuildLoad2(self.raw, ty.raw, from.raw, UNNAMED)) }
    }

    pub(crate) fn load_pointer(&self, from: Value<'ctx>) -> Value<'ctx> {
        self.load(self.context.pointer_type(), from)
    }

    /// Loads an aligned integer of at most 8 bytes, and extends it with zeros to an `i64`.
    pub(crate) fn load_bits(&self, from: Value<'ctx>, bytes: u32) -> Value<'ctx> {
        let bits = self.load(self.context.integer_type(8 * bytes), from);
        self.resize(bits, 64, false)
    }

    pub(crate) fn store(&self, to: Value<'ctx>, value: Value<'ctx>) {
        assert!(value.ty().is_sized() && is_pointer(to));
        // SAFETY: a positioned builder, a value that has a size, and a pointer.
        unsafe { LLVMBuildStore(self.raw, value.raw, to.raw) };
    }

    /// A stack slot for one value of a type.
    pub(crate) fn stack_slot(&self, ty: Type<'ctx>) -> Value<'ctx> {
        assert!(ty.is_sized());
        // SAFETY: a positioned builder, and a type that has a size.
        unsafe { Value::made(LLVMBuildAlloca(self.raw, ty.raw, UNNAMED)) }
    }
}
