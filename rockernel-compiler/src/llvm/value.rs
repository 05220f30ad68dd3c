//! Any value: an instruction, a constant, a global or a parameter.
//!
//! The passes walk whatever rustc made, so one handle serves every kind. This file has what all kinds share. The
//! methods for instructions, constants and globals are in files of those names.

use std::marker::PhantomData;

use super::context::Brand;
use super::diagnostics::copy_text;
use super::sys::*;
use super::{Context, Element, Opcode, Type};

/// A value. See the [rule for handles](super#handles).
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[repr(transparent)]
pub(crate) struct Value<'ctx> {
    pub(super) raw: LLVMValueRef,
    brand: Brand<'ctx>,
}

/// Defines a method for each of LLVM's `isa` tests.
macro_rules! kinds {
    ($($method:ident = $test:ident;)*) => {$(
        pub(crate) fn $method(self) -> bool {
            // SAFETY: takes any live value.
            unsafe { $test(self.raw) as usize != 0 }
        }
    )*};
}

impl<'ctx> Value<'ctx> {
    /// # Safety
    ///
    /// `raw` must be null, or a live value of the context `'ctx`.
    pub(super) unsafe fn from_raw(raw: LLVMValueRef) -> Option<Self> {
        // A build script is not optimised, and every walk over the IR comes through here. So this calls nothing.
        match raw as usize {
            0 => None,
            _ => Some(Self {
                raw,
                brand: PhantomData,
            }),
        }
    }

    /// # Safety
    ///
    /// `raw` must be what LLVM has just made or looked up in the context `'ctx`.
    pub(super) unsafe fn made(raw: LLVMValueRef) -> Self {
        // SAFETY: the caller's word.
        unsafe { Self::from_raw(raw) }.expect("LLVM makes a value")
    }

    kinds! {
        is_function = LLVMIsAFunction;
        is_variable = LLVMIsAGlobalVariable;
        is_global = LLVMIsAGlobalValue;
        is_instruction = LLVMIsAInstruction;
        is_terminator = LLVMIsATerminatorInst;
        is_call = LLVMIsACallInst;
        is_stack_slot = LLVMIsAAllocaInst;
        is_constant = LLVMIsAConstant;
        is_constant_expression = LLVMIsAConstantExpr;
        is_inline_assembly = LLVMIsAInlineAsm;
        is_parameter = LLVMIsAArgument;
        is_user = LLVMIsAUser;
    }

    pub(crate) fn context(self) -> Context<'ctx> {
        self.ty().context()
    }

    pub(crate) fn ty(self) -> Type<'ctx> {
        // SAFETY: any value has a type.
        unsafe { Type::from_raw(LLVMTypeOf(self.raw)) }
    }

    /// The width of its type, if that is a scalar integer.
    pub(crate) fn integer_bits(self) -> Option<u32> {
        self.ty().integer_bits()
    }

    /// The number of its elements, if it is a vector.
    pub(crate) fn vector_len(self) -> Option<u32> {
        self.ty().vector_len()
    }

    /// Its type, or that of its elements if it is a vector.
    pub(crate) fn element(self) -> Element {
        self.ty().element()
    }

    pub(crate) fn name(self) -> String {
        let mut len = 0;
        // SAFETY: takes any live value, and gives its name's length.
        unsafe { copy_text(LLVMGetValueName2(self.raw, &raw mut len), len) }
    }

    /// LLVM adds a number to a name that is taken.
    pub(crate) fn set_name(self, name: &str) {
        // SAFETY: takes any live value, and copies the name.
        unsafe { LLVMSetValueName2(self.raw, name.as_ptr().cast(), name.len()) }
    }

    /// What it uses. A call's last operand is its callee, and a variable's only one is its initialiser.
    ///
    /// A branch has only its condition here. Its [successors](Self::successors) are operands to LLVM too, but in
    /// an order that depends on the version.
    pub(crate) fn operands(self) -> Vec<Self> {
        let count = self.operand_count();
        let mut operands = Vec::with_capacity(count as usize);
        let mut index = 0;
        while index < count {
            // SAFETY: a user, and an index below its number of operands.
            if let Some(operand) = unsafe { Self::from_raw(LLVMGetOperand(self.raw, index)) } {
                operands.push(operand);
            }
            index += 1;
        }
        operands
    }

    /// One of its [operands](Self::operands), which it must have.
    pub(crate) fn operand(self, index: usize) -> Self {
        assert!(index < self.operand_count() as usize);
        // SAFETY: a user that has this operand.
        unsafe { Self::made(LLVMGetOperand(self.raw, index as u32)) }
    }

    fn operand_count(self) -> u32 {
        if !self.is_user() {
            return 0;
        }
        // SAFETY: a user.
        let count = unsafe { LLVMGetNumOperands(self.raw) } as u32;
        match (self.opcode(), count) {
            (Some(Opcode::Br), 1) => 0,
            (Some(Opcode::Br), _) => 1,
            _ => count,
        }
    }

    /// Changes an operand of an instruction. The verifier checks its type.
    pub(crate) fn set_operand(self, index: usize, operand: Self) {
        assert!(self.is_instruction() && index < self.operand_count() as usize);
        // SAFETY: an instruction that has this operand.
        unsafe { LLVMSetOperand(self.raw, index as u32, operand.raw) }
    }

    /// What uses it, once for each use.
    pub(crate) fn users(self) -> Vec<Self> {
        let mut users = Vec::new();
        // SAFETY: walks the use list of a live value, which nothing changes meanwhile.
        unsafe {
            let mut used = LLVMGetFirstUse(self.raw);
            while !used.is_null() {
                users.push(Self::made(LLVMGetUser(used)));
                used = LLVMGetNextUse(used);
            }
        }
        users
    }

    /// Makes `users` take `other` wherever they take this.
    pub(crate) fn redirect(self, users: &[Self], other: Self) {
        for user in users {
            for (index, operand) in user.operands().into_iter().enumerate() {
                if operand == self {
                    user.set_operand(index, other);
                }
            }
        }
    }

    /// Makes every user take `other`, which has the same type.
    pub(crate) fn replace_uses_with(self, other: Self) {
        assert!(self.ty() == other.ty(), "`{}` changes type", self.name());
        // LLVM would never finish replacing a value with itself.
        if self != other {
            // SAFETY: two live values of one type.
            unsafe { LLVMReplaceAllUsesWith(self.raw, other.raw) };
        }
    }

    /// The same, and erases this if it is an instruction.
    pub(crate) fn replace_with(self, other: Self) {
        self.replace_uses_with(other);
        if self.is_instruction() {
            self.erase();
        }
    }

    /// Erases an instruction, a variable or a function that nothing uses.
    pub(crate) fn erase(self) {
        assert!(self.users().is_empty(), "`{}` is still used", self.name());
        // SAFETY: each call gets the kind that it takes, and nothing refers to the value.
        unsafe {
            if self.is_instruction() {
                LLVMInstructionEraseFromParent(self.raw);
            } else if self.is_variable() {
                LLVMDeleteGlobal(self.raw);
            } else if self.is_function() {
                LLVMDeleteFunction(self.raw);
            }
        }
    }
}
