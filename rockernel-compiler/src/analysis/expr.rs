//! What an integer or an address is made of, for `match`.

use rockernel_code_object::Operation;

use crate::llvm::{Opcode, Predicate, Value};

#[derive(Clone, Debug)]
pub(crate) enum Expr<'ctx> {
    Constant(u64),
    /// Unsigned arithmetic. A logical `and` or `or` that is written as a `select` is one too.
    Binary(Operation, Value<'ctx>, Value<'ctx>),
    Compare(Predicate, Value<'ctx>, Value<'ctx>),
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
        let bits = self.integer_bits();
        bits.filter(|bits| *bits <= 64).map(|bits| bits as u8)
    }

    /// `Other` for a value that is not an integer of at most 64 bits, or is made from such a one.
    pub(crate) fn expr(self) -> Expr<'ctx> {
        let Some(bits) = self.bits() else {
            return Expr::Other;
        };
        let Some(opcode) = self.opcode() else {
            return self.integer().map_or(Expr::Other, Expr::Constant);
        };
        let operands = self.operands();
        let binary = |operation| Expr::Binary(operation, operands[0], operands[1]);
        match opcode {
            Opcode::Phi => Expr::Phi,
            Opcode::Load => Expr::Load(operands[0]),
            Opcode::Call => match self.callee().map(Value::name).unwrap_or_default() {
                name if name.starts_with("llvm.umin.") => binary(Operation::Min),
                name if name.starts_with("llvm.umax.") => binary(Operation::Max),
                name => Expr::Call(name),
            },
            _ if operands.iter().any(|operand| operand.bits().is_none()) => Expr::Other,
            Opcode::Or if self.is_sum() => binary(Operation::Add),
            Opcode::Add => binary(Operation::Add),
            Opcode::Sub => binary(Operation::Subtract),
            Opcode::Mul => binary(Operation::Multiply),
            Opcode::UDiv => binary(Operation::Divide),
            Opcode::URem => binary(Operation::Remainder),
            Opcode::Shl => binary(Operation::ShiftLeft),
            Opcode::LShr => binary(Operation::ShiftRight),
            Opcode::And => binary(Operation::And),
            Opcode::Or => binary(Operation::Or),
            Opcode::Xor => binary(Operation::Xor),
            Opcode::ZExt => Expr::Extend(operands[0]),
            Opcode::SExt => Expr::SignExtend(operands[0]),
            Opcode::Trunc => Expr::Truncate(operands[0]),
            Opcode::Freeze => Expr::Freeze(operands[0]),
            Opcode::ICmp => match self.predicate() {
                Some(predicate) => Expr::Compare(predicate, operands[0], operands[1]),
                None => Expr::Other,
            },
            Opcode::Select => match (bits, operands[1].integer(), operands[2].integer()) {
                (1, _, Some(0)) => binary(Operation::And),
                (1, Some(1), _) => Expr::Binary(Operation::Or, operands[0], operands[2]),
                _ => Expr::Select(operands[0], operands[1], operands[2]),
            },
            _ => Expr::Other,
        }
    }

    /// Whether it is an addition that gives poison rather than wrap.
    pub(crate) fn is_sum(self) -> bool {
        (self.is(Opcode::Add) && self.has_nuw()) || self.is_disjoint_or()
    }

    /// Whether it is a subtraction that gives poison rather than wrap.
    pub(crate) fn is_difference(self) -> bool {
        self.is(Opcode::Sub) && self.has_nuw()
    }

    /// A pointer as another and a constant number of bytes.
    pub(crate) fn split_offset(self) -> (Self, u64) {
        let in_bytes = || self.source_element_type().integer_bits() == Some(8);
        match (self.opcode(), &self.operands()[..]) {
            (Some(Opcode::AddrSpaceCast), [pointer]) => pointer.split_offset(),
            (Some(Opcode::GetElementPtr), [pointer, bytes]) if in_bytes() && bytes.is_integer() => {
                let (base, offset) = pointer.split_offset();
                let bytes = bytes.signed_integer().unwrap_or(0);
                (base, offset.wrapping_add_signed(bytes))
            }
            _ => (self, 0),
        }
    }

    /// The pointer from which a chain of `getelementptr`s starts.
    pub(crate) fn before_offsets(self) -> Self {
        match self.opcode() {
            Some(Opcode::GetElementPtr) => self.operand(0).before_offsets(),
            _ => self,
        }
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
        let Expr::Compare(predicate, a, b) = comparison.expr() else {
            return None;
        };
        let (operation, left, right, holds) = match predicate {
            Predicate::Eq => (Operation::Equal, a, b, truth),
            Predicate::Ne => (Operation::Equal, a, b, !truth),
            Predicate::Ult | Predicate::Slt => (Operation::Less, a, b, truth),
            Predicate::Uge | Predicate::Sge => (Operation::Less, a, b, !truth),
            Predicate::Ugt | Predicate::Sgt => (Operation::Less, b, a, truth),
            Predicate::Ule | Predicate::Sle => (Operation::Less, b, a, !truth),
        };
        let signed = matches!(
            predicate,
            Predicate::Slt | Predicate::Sge | Predicate::Sgt | Predicate::Sle
        );
        Some(Self {
            operation,
            left,
            right,
            holds,
            signed,
        })
    }
}
