//! What an integer or an address is made of, for `match`.

use llvm_sys::LLVMIntPredicate::{self, *};
use llvm_sys::LLVMOpcode::*;
use llvm_sys::LLVMTypeKind;
use llvm_sys::core::*;
use rockernel_code_object::Operation;

use super::Value;

#[derive(Clone, Debug)]
pub(crate) enum Shape<'ctx> {
    Constant(u64),
    /// Unsigned arithmetic. A logical `and` or `or` that is written as a `select` is one too.
    Binary(Operation, Value<'ctx>, Value<'ctx>),
    Compare(LLVMIntPredicate, Value<'ctx>, Value<'ctx>),
    Extend(Value<'ctx>),
    SignExtend(Value<'ctx>),
    Truncate(Value<'ctx>),
    Select(Value<'ctx>, Value<'ctx>, Value<'ctx>),
    Phi,
    Freeze(Value<'ctx>),
    Load(Value<'ctx>),
    /// The callee's name.
    Call(String),
    Other,
}

impl<'ctx> Value<'ctx> {
    /// The width of an integer of at most 64 bits.
    pub(crate) fn bits(self) -> Option<u8> {
        // SAFETY: takes any live value, and then an integer type.
        let bits = unsafe {
            let ty = LLVMTypeOf(self.raw());
            (LLVMGetTypeKind(ty) == LLVMTypeKind::LLVMIntegerTypeKind)
                .then(|| LLVMGetIntTypeWidth(ty))
        };
        bits.filter(|bits| *bits <= 64).map(|bits| bits as u8)
    }

    /// `Other` for a value that is not an integer of at most 64 bits, or is made from such a one.
    pub(crate) fn shape(self) -> Shape<'ctx> {
        let Some(bits) = self.bits() else {
            return Shape::Other;
        };
        let Some(opcode) = self.opcode() else {
            return self.integer().map_or(Shape::Other, Shape::Constant);
        };
        let operands = self.operands();
        let binary = |operation| Shape::Binary(operation, operands[0], operands[1]);
        match opcode {
            LLVMPHI => Shape::Phi,
            LLVMLoad => Shape::Load(operands[0]),
            LLVMCall => match self.callee().map(Value::name).unwrap_or_default() {
                name if name.starts_with("llvm.umin.") => binary(Operation::Min),
                name if name.starts_with("llvm.umax.") => binary(Operation::Max),
                name => Shape::Call(name),
            },
            _ if operands.iter().any(|operand| operand.bits().is_none()) => Shape::Other,
            LLVMOr if self.is_sum() => binary(Operation::Add),
            LLVMAdd => binary(Operation::Add),
            LLVMSub => binary(Operation::Subtract),
            LLVMMul => binary(Operation::Multiply),
            LLVMUDiv => binary(Operation::Divide),
            LLVMURem => binary(Operation::Remainder),
            LLVMShl => binary(Operation::ShiftLeft),
            LLVMLShr => binary(Operation::ShiftRight),
            LLVMAnd => binary(Operation::And),
            LLVMOr => binary(Operation::Or),
            LLVMXor => binary(Operation::Xor),
            LLVMZExt => Shape::Extend(operands[0]),
            LLVMSExt => Shape::SignExtend(operands[0]),
            LLVMTrunc => Shape::Truncate(operands[0]),
            LLVMFreeze => Shape::Freeze(operands[0]),
            LLVMICmp => {
                // SAFETY: an integer comparison.
                let predicate = unsafe { LLVMGetICmpPredicate(self.raw()) };
                Shape::Compare(predicate, operands[0], operands[1])
            }
            LLVMSelect => match (bits, operands[1].integer(), operands[2].integer()) {
                (1, _, Some(0)) => binary(Operation::And),
                (1, Some(1), _) => Shape::Binary(Operation::Or, operands[0], operands[2]),
                _ => Shape::Select(operands[0], operands[1], operands[2]),
            },
            _ => Shape::Other,
        }
    }

    /// Whether it is an addition that gives poison rather than wrap.
    pub(crate) fn is_sum(self) -> bool {
        // SAFETY: each call gets the instruction that has its flag.
        unsafe {
            match self.opcode() {
                Some(LLVMAdd) => LLVMGetNUW(self.raw()) != 0,
                Some(LLVMOr) => LLVMGetIsDisjoint(self.raw()) != 0,
                _ => false,
            }
        }
    }

    /// Whether it is a subtraction that gives poison rather than wrap.
    pub(crate) fn is_difference(self) -> bool {
        // SAFETY: just checked to be a subtraction, which has that flag.
        self.opcode() == Some(LLVMSub) && unsafe { LLVMGetNUW(self.raw()) } != 0
    }

    /// A pointer as another and a constant number of bytes.
    pub(crate) fn split_offset(self) -> (Self, u64) {
        // SAFETY: only called on a `getelementptr`, which has a source type.
        let in_bytes = || unsafe {
            let ty = LLVMGetGEPSourceElementType(self.raw());
            ty == LLVMInt8TypeInContext(LLVMGetTypeContext(ty))
        };
        match (self.opcode(), &self.operands()[..]) {
            (Some(LLVMAddrSpaceCast), [pointer]) => pointer.split_offset(),
            (Some(LLVMGetElementPtr), [pointer, bytes]) if in_bytes() && bytes.is_integer() => {
                let (base, offset) = pointer.split_offset();
                // SAFETY: an integer constant.
                let bytes = unsafe { LLVMConstIntGetSExtValue(bytes.raw()) };
                (base, offset.wrapping_add_signed(bytes))
            }
            _ => (self, 0),
        }
    }

    /// The pointer from which a chain of `getelementptr`s starts.
    pub(crate) fn before_offsets(self) -> Self {
        match self.opcode() {
            Some(LLVMGetElementPtr) => self.operands()[0].before_offsets(),
            _ => self,
        }
    }

    /// A function's first parameter.
    pub(crate) fn first_parameter(self) -> Option<Self> {
        // SAFETY: only called once `is_function` holds.
        let first = || unsafe { Self::from_raw(LLVMGetFirstParam(self.raw())) };
        self.is_function().then(first)?
    }

    /// A constant of this integer's type.
    pub(crate) fn with_value(self, value: u64) -> Self {
        assert!(self.bits().is_some());
        // SAFETY: an integer type, and LLVM gives a constant of it.
        unsafe { Self::from_raw(LLVMConstInt(LLVMTypeOf(self.raw()), value, 0)) }
            .expect("LLVM makes a value")
    }
}

/// How two integers compare. `a > b` is `b < a`, and `a >= b` is not `a < b`.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Relation<'ctx> {
    /// `Less` or `Equal`.
    pub operation: Operation,
    pub left: Value<'ctx>,
    pub right: Value<'ctx>,
    pub holds: bool,
    pub signed: bool,
}

impl<'ctx> Relation<'ctx> {
    /// What it means that a comparison gives `truth`.
    pub(crate) fn of(comparison: Value<'ctx>, truth: bool) -> Option<Self> {
        let Shape::Compare(predicate, a, b) = comparison.shape() else {
            return None;
        };
        let (operation, left, right, holds) = match predicate {
            LLVMIntEQ => (Operation::Equal, a, b, truth),
            LLVMIntNE => (Operation::Equal, a, b, !truth),
            LLVMIntULT | LLVMIntSLT => (Operation::Less, a, b, truth),
            LLVMIntUGE | LLVMIntSGE => (Operation::Less, a, b, !truth),
            LLVMIntUGT | LLVMIntSGT => (Operation::Less, b, a, truth),
            LLVMIntULE | LLVMIntSLE => (Operation::Less, b, a, !truth),
        };
        let signed = matches!(predicate, LLVMIntSLT | LLVMIntSGE | LLVMIntSGT | LLVMIntSLE);
        Some(Self {
            operation,
            left,
            right,
            holds,
            signed,
        })
    }
}
