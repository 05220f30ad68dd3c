//! Writes instructions from untyped values. `Unit::verify` checks what comes of it.

use std::marker::PhantomData;

use llvm_sys::LLVMInlineAsmDialect::LLVMInlineAsmDialectATT;
use llvm_sys::core::*;
use llvm_sys::debuginfo::*;
use llvm_sys::prelude::*;

use super::{Unit, Value};

pub(crate) struct Builder<'ctx> {
    raw: LLVMBuilderRef,
    context: LLVMContextRef,
    values: PhantomData<Value<'ctx>>,
}

impl<'ctx> Builder<'ctx> {
    fn new(unit: &Unit<'ctx>) -> Self {
        let context = unit.context.raw();
        Self {
            // SAFETY: a live context.
            raw: unsafe { LLVMCreateBuilderInContext(context) },
            context,
            values: PhantomData,
        }
    }

    /// Writes before an instruction, with its place in the source.
    pub(crate) fn before(unit: &Unit<'ctx>, instruction: Value<'ctx>) -> Self {
        assert!(instruction.is_instruction());
        let builder = Self::new(unit);
        // SAFETY: asserted above to be an instruction.
        unsafe { LLVMPositionBuilderBefore(builder.raw, instruction.raw()) };
        builder
    }

    /// Writes straight after an instruction that is neither a phi nor a terminator, with its place in the source.
    pub(crate) fn after(unit: &Unit<'ctx>, instruction: Value<'ctx>) -> Self {
        let next = instruction.next();
        let builder = Self::before(unit, next.expect("a block ends with a terminator"));
        // SAFETY: a live builder and an instruction, whose place may be null.
        unsafe {
            LLVMSetCurrentDebugLocation2(builder.raw, LLVMInstructionGetDebugLoc(instruction.raw()))
        };
        builder
    }

    /// Writes in a new block at the end of a function.
    pub(crate) fn in_new_block(unit: &Unit<'ctx>, function: Value<'ctx>) -> Self {
        let builder = Self::new(unit);
        builder.move_to_new_block(function);
        builder
    }

    /// Goes on in a new block at the end of a function, with the same place in the source.
    pub(crate) fn move_to_new_block(&self, function: Value<'ctx>) {
        assert!(function.is_function());
        // SAFETY: asserted above to be a function.
        unsafe {
            LLVMPositionBuilderAtEnd(
                self.raw,
                LLVMAppendBasicBlockInContext(self.context, function.raw(), c"".as_ptr()),
            )
        }
    }

    /// For the calls of LLVM's C interface that have no method here.
    pub(crate) fn raw(&self) -> LLVMBuilderRef {
        self.raw
    }

    pub(super) fn made(raw: LLVMValueRef) -> Value<'ctx> {
        // SAFETY: only given what LLVM has just made in this context.
        unsafe { Value::from_raw(raw) }.expect("LLVM makes a value")
    }

    pub(super) fn integer_type(&self, bytes: u32) -> LLVMTypeRef {
        // SAFETY: a live context.
        unsafe { LLVMIntTypeInContext(self.context, 8 * bytes) }
    }

    fn pointer_type(&self) -> LLVMTypeRef {
        // SAFETY: a live context.
        unsafe { LLVMPointerTypeInContext(self.context, 0) }
    }

    pub(crate) fn constant(&self, bytes: u32, value: u64) -> Value<'ctx> {
        // SAFETY: an integer type.
        Self::made(unsafe { LLVMConstInt(self.integer_type(bytes), value, 0) })
    }

    /// An `i64` that nothing may depend on.
    pub(crate) fn poison(&self) -> Value<'ctx> {
        // SAFETY: takes any type.
        Self::made(unsafe { LLVMGetPoison(self.integer_type(8)) })
    }

    /// A pointer, cast to the generic address space.
    pub(crate) fn generic(&self, pointer: Value<'ctx>) -> Value<'ctx> {
        // SAFETY: a positioned builder and a pointer.
        Self::made(unsafe {
            LLVMBuildPointerCast(self.raw, pointer.raw(), self.pointer_type(), c"".as_ptr())
        })
    }

    pub(crate) fn offset(&self, pointer: Value<'ctx>, bytes: u64) -> Value<'ctx> {
        let mut index = self.constant(8, bytes).raw();
        // SAFETY: a positioned builder, a pointer and one index.
        Self::made(unsafe {
            LLVMBuildGEP2(
                self.raw,
                self.integer_type(1),
                pointer.raw(),
                &raw mut index,
                1,
                c"".as_ptr(),
            )
        })
    }

    /// The first address from `pointer` on that is a multiple of `align`, a power of two.
    pub(crate) fn round_up(&self, pointer: Value<'ctx>, align: u64) -> Value<'ctx> {
        let name = c"".as_ptr();
        let mask = self.constant(8, align - 1).raw();
        let byte = self.integer_type(1);
        // SAFETY: a positioned builder, a pointer, and integers of one type.
        Self::made(unsafe {
            let address = LLVMBuildPtrToInt(self.raw, pointer.raw(), self.integer_type(8), name);
            let negated = LLVMBuildNeg(self.raw, address, name);
            let mut gap = LLVMBuildAnd(self.raw, negated, mask, name);
            LLVMBuildGEP2(self.raw, byte, pointer.raw(), &raw mut gap, 1, name)
        })
    }

    pub(crate) fn load_pointer(&self, from: Value<'ctx>) -> Value<'ctx> {
        // SAFETY: a positioned builder and a pointer.
        Self::made(unsafe {
            LLVMBuildLoad2(self.raw, self.pointer_type(), from.raw(), c"".as_ptr())
        })
    }

    /// Loads an aligned integer of at most 8 bytes, and extends it with zeros to an `i64`.
    pub(crate) fn load_bits(&self, from: Value<'ctx>, bytes: u32) -> Value<'ctx> {
        // SAFETY: a positioned builder and a pointer.
        Self::made(unsafe {
            let bits = LLVMBuildLoad2(self.raw, self.integer_type(bytes), from.raw(), c"".as_ptr());
            LLVMBuildZExtOrBitCast(self.raw, bits, self.integer_type(8), c"".as_ptr())
        })
    }

    pub(crate) fn store(&self, to: Value<'ctx>, value: Value<'ctx>) {
        // SAFETY: a positioned builder and a pointer.
        unsafe { LLVMBuildStore(self.raw, value.raw(), to.raw()) };
    }

    /// A stack slot for `count` values of type `i64`.
    pub(crate) fn stack_slot(&self, count: usize) -> Value<'ctx> {
        // SAFETY: a positioned builder.
        Self::made(unsafe {
            LLVMBuildAlloca(
                self.raw,
                LLVMArrayType2(self.integer_type(8), count as u64),
                c"".as_ptr(),
            )
        })
    }

    /// Calls one of LLVM's intrinsics. One whose name takes a type needs `like`, a value of that type.
    pub(crate) fn intrinsic(
        &self,
        unit: &Unit<'ctx>,
        name: &str,
        like: Option<Value<'ctx>>,
        arguments: &[Value<'ctx>],
    ) -> Value<'ctx> {
        // SAFETY: the name and the types come with their lengths, and the assertion refuses an unknown name.
        let function = Self::made(unsafe {
            let mut types = Vec::from_iter(like.map(|like| LLVMTypeOf(like.raw())));
            let id = LLVMLookupIntrinsicID(name.as_ptr().cast(), name.len());
            assert!(id != 0, "LLVM has no `{name}`");
            LLVMGetIntrinsicDeclaration(
                unit.module.as_mut_ptr(),
                id,
                types.as_mut_ptr(),
                types.len(),
            )
        });
        self.call(function, arguments)
    }

    pub(crate) fn call(&self, function: Value<'ctx>, arguments: &[Value<'ctx>]) -> Value<'ctx> {
        assert!(function.is_function());
        let mut arguments: Vec<_> = arguments.iter().map(|argument| argument.raw()).collect();
        // SAFETY: a positioned builder, a function, and the arguments come with their number.
        let call = Self::made(unsafe {
            let ty = LLVMGlobalGetValueType(function.raw());
            LLVMBuildCall2(
                self.raw,
                ty,
                function.raw(),
                arguments.as_mut_ptr(),
                arguments.len() as u32,
                c"".as_ptr(),
            )
        });
        // Inlining a call that has no place at all costs the whole caller its lines.
        // SAFETY: an instruction, its function, and that function's own debug information.
        unsafe {
            let caller = LLVMGetBasicBlockParent(LLVMGetInsertBlock(self.raw));
            let (scope, none) = (LLVMGetSubprogram(caller), std::ptr::null_mut());
            if !scope.is_null() && LLVMInstructionGetDebugLoc(call.raw()).is_null() {
                let place = LLVMDIBuilderCreateDebugLocation(self.context, 0, 0, scope, none);
                LLVMInstructionSetDebugLoc(call.raw(), place);
            }
        }
        call
    }

    /// Assembly without operands, which is never removed and counts as a store to any memory.
    pub(crate) fn assembly(&self, text: &str) -> Value<'ctx> {
        const CLOBBERS: &str = "~{memory}";
        // SAFETY: a positioned builder, and the strings come with their lengths.
        Self::made(unsafe {
            let void = LLVMVoidTypeInContext(self.context);
            let ty = LLVMFunctionType(void, std::ptr::null_mut(), 0, 0);
            let assembly = LLVMGetInlineAsm(
                ty,
                text.as_ptr().cast(),
                text.len(),
                CLOBBERS.as_ptr().cast(),
                CLOBBERS.len(),
                1,
                0,
                LLVMInlineAsmDialectATT,
                0,
            );
            LLVMBuildCall2(
                self.raw,
                ty,
                assembly,
                std::ptr::null_mut(),
                0,
                c"".as_ptr(),
            )
        })
    }

    /// Picks among values of one type, each given with an instruction of the block that it comes from.
    pub(crate) fn phi(&self, incoming: &[(Value<'ctx>, Value<'ctx>)]) -> Value<'ctx> {
        // SAFETY: a positioned builder, and each value comes with one instruction's block.
        Self::made(unsafe {
            let phi = LLVMBuildPhi(self.raw, LLVMTypeOf(incoming[0].0.raw()), c"".as_ptr());
            for (value, from) in incoming {
                assert!(from.is_instruction());
                LLVMAddIncoming(
                    phi,
                    &mut value.raw(),
                    &mut LLVMGetInstructionParent(from.raw()),
                    1,
                );
            }
            phi
        })
    }

    /// Branches to the block in which `other` writes.
    pub(crate) fn branch_to(&self, other: &Self) {
        // SAFETY: two positioned builders.
        unsafe { LLVMBuildBr(self.raw, LLVMGetInsertBlock(other.raw)) };
    }

    pub(crate) fn ret(&self, value: Value<'ctx>) {
        // SAFETY: a positioned builder.
        unsafe { LLVMBuildRet(self.raw, value.raw()) };
    }

    pub(crate) fn ret_void(&self) {
        // SAFETY: a positioned builder.
        unsafe { LLVMBuildRetVoid(self.raw) };
    }

    pub(crate) fn unreachable(&self) {
        // SAFETY: a positioned builder.
        unsafe { LLVMBuildUnreachable(self.raw) };
    }
}

impl Drop for Builder<'_> {
    fn drop(&mut self) {
        // SAFETY: the builder is this one's own.
        unsafe { LLVMDisposeBuilder(self.raw) }
    }
}
