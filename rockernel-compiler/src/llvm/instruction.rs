//! What only instructions have: an opcode, a place in a block, and flags.

use std::ops::BitOr;

use super::sys::*;
use super::{Block, FloatPredicate, Opcode, Predicate, Type, Value};

/// The fast-math flags of a float operation.
///
/// `nnan` and `ninf` are left out on purpose: they would make a NaN or an infinity poison.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) struct FastMath(u32);

impl FastMath {
    pub(crate) const REASSOCIATE: Self = Self(1);
    pub(crate) const NO_SIGNED_ZEROS: Self = Self(1 << 3);
    pub(crate) const RECIPROCAL: Self = Self(1 << 4);
    pub(crate) const CONTRACT: Self = Self(1 << 5);
    pub(crate) const APPROXIMATE: Self = Self(1 << 6);
}

impl BitOr for FastMath {
    type Output = Self;

    fn bitor(self, other: Self) -> Self {
        Self(self.0 | other.0)
    }
}

impl<'ctx> Value<'ctx> {
    /// What it does, if it is an instruction.
    pub(crate) fn opcode(self) -> Option<Opcode> {
        // SAFETY: takes any live value, and gives 0 for one that is no instruction.
        match unsafe { LLVMGetInstructionOpcode(self.raw) } {
            0 => None,
            number => Some(Opcode::of(number)),
        }
    }

    /// Whether it is an instruction with this opcode.
    pub(crate) fn is(self, opcode: Opcode) -> bool {
        matches!(self.opcode(), Some(own) if own as u32 == opcode as u32)
    }

    /// Whether it is an instruction with one of these opcodes.
    pub(crate) fn is_any_of(self, opcodes: &[Opcode]) -> bool {
        self.opcode().is_some_and(|own| opcodes.contains(&own))
    }

    /// The block of an instruction, which must be in one.
    pub(crate) fn block(self) -> Block<'ctx> {
        assert!(self.is_instruction());
        // SAFETY: an instruction.
        unsafe { Block::from_raw(LLVMGetInstructionParent(self.raw)) }.expect("it is in a block")
    }

    /// The function that it is in, if it is an instruction.
    pub(crate) fn function(self) -> Option<Self> {
        self.is_instruction().then(|| self.block().function())
    }

    /// The instruction after this one in its block.
    pub(crate) fn next(self) -> Option<Self> {
        let instruction = self.is_instruction().then_some(self.raw)?;
        // SAFETY: an instruction.
        unsafe { Self::from_raw(LLVMGetNextInstruction(instruction)) }
    }

    /// The instruction before this one in its block.
    pub(crate) fn previous(self) -> Option<Self> {
        let instruction = self.is_instruction().then_some(self.raw)?;
        // SAFETY: an instruction.
        unsafe { Self::from_raw(LLVMGetPreviousInstruction(instruction)) }
    }

    /// What it calls, if it is a call: a function, a pointer or inline assembly.
    pub(crate) fn callee(self) -> Option<Self> {
        if !self.is_call() {
            return None;
        }
        // SAFETY: a call.
        unsafe { Self::from_raw(LLVMGetCalledValue(self.raw)) }
    }

    /// The operands of an instruction, without the callee of a call.
    pub(crate) fn arguments(self) -> Vec<Self> {
        let mut operands = self.operands();
        if self.is_call() {
            operands.pop();
        }
        operands
    }

    /// The type of the function that it calls, if it is a call through a pointer.
    pub(crate) fn indirect_call_type(self) -> Option<Type<'ctx>> {
        let callee = self.callee()?;
        let is_indirect = !callee.is_function() && !callee.is_inline_assembly();
        // SAFETY: only a call has a callee.
        is_indirect.then(|| unsafe { Type::from_raw(LLVMGetCalledFunctionType(self.raw)) })
    }

    /// Whether it calls an intrinsic whose name starts with one of these.
    pub(crate) fn calls_intrinsic(self, starts: &[&str]) -> bool {
        let Some(callee) = self.callee().filter(|callee| callee.is_intrinsic()) else {
            return false;
        };
        let name = callee.name();
        starts.iter().any(|start| name.starts_with(start))
    }

    /// How it compares, if it is an `icmp`.
    pub(crate) fn predicate(self) -> Option<Predicate> {
        let comparison = self.is(Opcode::ICmp).then_some(self.raw)?;
        // SAFETY: an integer comparison.
        Predicate::from_number(unsafe { LLVMGetICmpPredicate(comparison) })
    }

    /// How it compares, if it is an `fcmp`.
    pub(crate) fn float_predicate(self) -> Option<FloatPredicate> {
        let comparison = self.is(Opcode::FCmp).then_some(self.raw)?;
        // SAFETY: a float comparison.
        FloatPredicate::from_number(unsafe { LLVMGetFCmpPredicate(comparison) })
    }

    fn can_wrap(self) -> bool {
        self.is_any_of(&[Opcode::Add, Opcode::Sub, Opcode::Mul, Opcode::Shl])
    }

    /// Whether it is a `zext` or a `uitofp` whose operand is known not to have its top bit set.
    pub(crate) fn has_nneg(self) -> bool {
        // SAFETY: an instruction that can have the flag.
        self.is_any_of(&[Opcode::ZExt, Opcode::UIToFP]) && unsafe { LLVMGetNNeg(self.raw) != 0 }
    }

    /// Whether it is arithmetic with the flag `nuw`, which gives poison rather than wrap as an unsigned number.
    pub(crate) fn has_nuw(self) -> bool {
        // SAFETY: only an instruction that can have the flag is asked.
        self.can_wrap() && unsafe { LLVMGetNUW(self.raw) } != 0
    }

    /// Sets the flag `nuw`, unless the builder has folded the arithmetic to a constant.
    pub(crate) fn set_nuw(self) {
        if self.can_wrap() {
            // SAFETY: an instruction that can have the flag.
            unsafe { LLVMSetNUW(self.raw, 1) };
        }
    }

    /// Takes the flag `nsw` from arithmetic.
    pub(crate) fn clear_nsw(self) {
        assert!(self.can_wrap());
        // SAFETY: an instruction that can have the flag.
        unsafe { LLVMSetNSW(self.raw, 0) };
    }

    /// Whether it is an `or` of operands that share no bit, and so their sum.
    pub(crate) fn is_disjoint_or(self) -> bool {
        // SAFETY: only an `or` is asked.
        self.is(Opcode::Or) && unsafe { LLVMGetIsDisjoint(self.raw) } != 0
    }

    /// Whether it is a `getelementptr inbounds`.
    pub(crate) fn is_in_bounds(self) -> bool {
        // SAFETY: only a `getelementptr` is asked.
        self.is(Opcode::GetElementPtr) && unsafe { LLVMIsInBounds(self.raw) } != 0
    }

    /// The type that a `getelementptr` counts in. It may be an instruction or a constant.
    pub(crate) fn source_element_type(self) -> Type<'ctx> {
        assert!(self.operator() == Some(Opcode::GetElementPtr));
        // SAFETY: a `getelementptr`.
        unsafe { Type::from_raw(LLVMGetGEPSourceElementType(self.raw)) }
    }

    /// The type that a stack slot holds.
    pub(crate) fn allocated_type(self) -> Type<'ctx> {
        assert!(self.is_stack_slot());
        // SAFETY: an `alloca`.
        unsafe { Type::from_raw(LLVMGetAllocatedType(self.raw)) }
    }

    /// Whether it is a volatile load or store.
    pub(crate) fn is_volatile(self) -> bool {
        // SAFETY: only an access to memory is asked.
        self.is_any_of(&[Opcode::Load, Opcode::Store]) && unsafe { LLVMGetVolatile(self.raw) } != 0
    }

    fn has_alignment(self) -> bool {
        self.is_variable() || self.is_any_of(&[Opcode::Alloca, Opcode::Load, Opcode::Store])
    }

    /// The alignment of a variable, a stack slot, a load or a store. It is 0 for a variable that states none.
    pub(crate) fn alignment(self) -> u64 {
        assert!(self.has_alignment());
        // SAFETY: a value that has an alignment.
        unsafe { LLVMGetAlignment(self.raw) }.into()
    }

    pub(crate) fn set_alignment(self, bytes: u64) {
        assert!(self.has_alignment() && bytes.is_power_of_two());
        let bytes = u32::try_from(bytes).expect("Rust aligns to at most 512 MiB");
        // SAFETY: a value that has an alignment, and a power of two.
        unsafe { LLVMSetAlignment(self.raw, bytes) };
    }

    /// Its flags, if it is a float operation.
    fn fast_math(self) -> Option<u32> {
        // SAFETY: only an instruction that can have the flags is asked for them.
        unsafe {
            let has_flags = self.is_instruction() && LLVMCanValueUseFastMathFlags(self.raw) != 0;
            has_flags.then(|| LLVMGetFastMathFlags(self.raw))
        }
    }

    /// Gives a float operation more flags.
    pub(crate) fn add_fast_math(self, flags: FastMath) {
        let own = self.fast_math().expect("a float operation");
        // SAFETY: an instruction that can have the flags.
        unsafe { LLVMSetFastMathFlags(self.raw, own | flags.0) };
    }

    /// Whether it is a float operation that may give either zero, as under `fast_math`.
    pub(crate) fn ignores_the_sign_of_zero(self) -> bool {
        (self.fast_math()).is_some_and(|flags| flags & FastMath::NO_SIGNED_ZEROS.0 != 0)
    }
}
