//! Writes instructions.
//!
//! A method checks what LLVM would take on trust. The verifier checks the rest, such as that a value comes before
//! its uses. Where all operands are constants, the result is a constant too.

mod arithmetic;
mod calls;
mod memory;

use std::ffi::c_char;

use super::sys::*;
use super::{Block, Branch, Context, Location, Phi, Type, Value};

/// New values have no name.
const UNNAMED: *const c_char = c"".as_ptr();

/// A place in a function, and the location in the source that new instructions get.
pub(crate) struct Builder<'ctx> {
    pub(super) raw: LLVMBuilderRef,
    pub context: Context<'ctx>,
}

impl Drop for Builder<'_> {
    fn drop(&mut self) {
        // SAFETY: the builder is this one's own.
        unsafe { LLVMDisposeBuilder(self.raw) }
    }
}

impl<'ctx> Builder<'ctx> {
    /// Each caller positions it at once.
    fn new(context: Context<'ctx>) -> Self {
        Self {
            // SAFETY: a live context.
            raw: unsafe { LLVMCreateBuilderInContext(context.raw) },
            context,
        }
    }

    /// Writes before an instruction, with its location.
    pub(crate) fn before(instruction: Value<'ctx>) -> Self {
        let builder = Self::new(instruction.context());
        builder.move_before(instruction);
        builder
    }

    /// Writes straight after an instruction that is no terminator, with its location. For a phi, that is after all
    /// the phis of its block.
    pub(crate) fn after(instruction: Value<'ctx>) -> Self {
        let next = match instruction.as_phi() {
            Some(_) => instruction.block().first_after_phis(),
            None => instruction.next().expect("a block ends with a terminator"),
        };
        let builder = Self::before(next);
        builder.set_location(instruction.location());
        builder
    }

    /// Writes at the end of a block, with no location.
    pub(crate) fn at_end(block: Block<'ctx>) -> Self {
        let builder = Self::new(block.function().context());
        builder.move_to_end(block);
        builder
    }

    /// Writes in a new block at the end of a function, with no location.
    pub(crate) fn in_new_block(function: Value<'ctx>) -> Self {
        Self::at_end(function.new_block())
    }

    /// Goes on before an instruction, with its location.
    pub(crate) fn move_before(&self, instruction: Value<'ctx>) {
        assert!(instruction.is_instruction());
        // SAFETY: a live builder and an instruction.
        unsafe { LLVMPositionBuilderBefore(self.raw, instruction.raw) };
    }

    /// Goes on at the end of a block, with the same location.
    pub(crate) fn move_to_end(&self, block: Block<'ctx>) {
        // SAFETY: a live builder and block.
        unsafe { LLVMPositionBuilderAtEnd(self.raw, block.raw) };
    }

    /// Goes on in a new block at the end of its function, with the same location.
    pub(crate) fn move_to_new_block(&self) {
        self.move_to_end(self.block().function().new_block());
    }

    /// The block that it writes in.
    pub(crate) fn block(&self) -> Block<'ctx> {
        // SAFETY: a live builder.
        unsafe { Block::from_raw(LLVMGetInsertBlock(self.raw)) }.expect("a builder is positioned")
    }

    pub(crate) fn set_location(&self, location: Option<Location<'ctx>>) {
        // SAFETY: a live builder, and null stands for no location.
        unsafe { LLVMSetCurrentDebugLocation2(self.raw, Location::raw_or_null(location)) };
    }

    /// Moves an instruction here. It gets the builder's location, if that has one.
    pub(crate) fn move_here(&self, instruction: Value<'ctx>) {
        assert!(instruction.is_instruction());
        // SAFETY: a positioned builder, and an instruction that is first taken out of its block.
        unsafe {
            LLVMInstructionRemoveFromParent(instruction.raw);
            LLVMInsertIntoBuilder(self.raw, instruction.raw);
        }
    }

    /// Writes a copy of an instruction, with the same operands. It gets the builder's location, if that has one.
    pub(crate) fn copy(&self, instruction: Value<'ctx>) -> Value<'ctx> {
        assert!(instruction.is_instruction());
        // SAFETY: a positioned builder, and a new instruction that is in no block yet.
        unsafe {
            let copy = LLVMInstructionClone(instruction.raw);
            LLVMInsertIntoBuilder(self.raw, copy);
            Value::made(copy)
        }
    }

    /// An integer constant of so many bytes.
    pub(crate) fn constant(&self, bytes: u32, value: u64) -> Value<'ctx> {
        self.context.integer_type(8 * bytes).constant(value)
    }

    /// A phi that has no values yet.
    pub(crate) fn empty_phi(&self, ty: Type<'ctx>) -> Phi<'ctx> {
        // SAFETY: a positioned builder.
        let phi = unsafe { Value::made(LLVMBuildPhi(self.raw, ty.raw, UNNAMED)) };
        phi.as_phi().expect("LLVM makes a phi")
    }

    /// Picks among values of one type, each given with the block that it comes from.
    pub(crate) fn phi(&self, incoming: &[(Value<'ctx>, Block<'ctx>)]) -> Value<'ctx> {
        let phi = self.empty_phi(incoming[0].0.ty());
        for &(value, from) in incoming {
            phi.add_incoming(value, from);
        }
        phi.value()
    }

    /// A branch without a condition.
    pub(crate) fn jump(&self, to: Block<'ctx>) -> Value<'ctx> {
        // SAFETY: a positioned builder and a live block.
        unsafe { Value::made(LLVMBuildBr(self.raw, to.raw)) }
    }

    pub(crate) fn branch(
        &self,
        condition: Value<'ctx>,
        if_true: Block<'ctx>,
        if_false: Block<'ctx>,
    ) -> Branch<'ctx> {
        assert!(condition.integer_bits() == Some(1));
        // SAFETY: a positioned builder, a truth value and two live blocks.
        let branch = unsafe {
            Value::made(LLVMBuildCondBr(
                self.raw,
                condition.raw,
                if_true.raw,
                if_false.raw,
            ))
        };
        branch.as_branch().expect("LLVM makes a branch")
    }

    /// Returns what `value` gives, which is nothing for an instruction without a result.
    pub(crate) fn ret(&self, value: Value<'ctx>) {
        if value.ty().is_void() {
            return self.ret_void();
        }
        // SAFETY: a positioned builder.
        unsafe { LLVMBuildRet(self.raw, value.raw) };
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
