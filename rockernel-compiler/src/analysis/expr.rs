//! What an integer or an address is made of, in a form for `match`.
//!
//! LLVM has several spellings for one computation, such as `or disjoint` for a sum. They all give one [`Expr`].

use rockernel_code_object::Operation;

use crate::llvm::{Opcode, Predicate, Value};

/// The last operation in making an integer of at most 64 bits.
#[derive(Clone, Debug)]
pub(crate) enum Expr<'ctx> {
    Constant(u64),
    /// Unsigned arithmetic. A logical `and` or `or` that is written as a `select` is one too.
    Binary(Operation, Value<'ctx>, Value<'ctx>),
    /// Signed arithmetic: `Min`, `Max`, `Divide`, `Remainder` or `ShiftRight`.
    Signed(Operation, Value<'ctx>, Value<'ctx>),
    /// The sum, or the greatest number if that wraps.
    SaturatingAdd(Value<'ctx>, Value<'ctx>),
    /// The first less the second, or zero if that is negative.
    SaturatingSubtract(Value<'ctx>, Value<'ctx>),
    Compare(Predicate, Value<'ctx>, Value<'ctx>),
    /// A `zext`.
    Extend(Value<'ctx>),
    SignExtend(Value<'ctx>),
    Truncate(Value<'ctx>),
    /// The condition, the value if that is true, and the value if it is false.
    Select(Value<'ctx>, Value<'ctx>, Value<'ctx>),
    Phi,
    Freeze(Value<'ctx>),
    Load,
    /// Any other call, with the callee's name.
    Call(String),
    Other,
}

impl<'ctx> Expr<'ctx> {
    fn of_call(call: Value<'ctx>) -> Self {
        let name = call.callee().map(Value::name).unwrap_or_default();
        // The last part of an overloaded intrinsic's name is its type.
        match name.rsplit_once('.').map(|(intrinsic, _)| intrinsic) {
            Some("llvm.umin") => Self::Binary(Operation::Min, call.operand(0), call.operand(1)),
            Some("llvm.umax") => Self::Binary(Operation::Max, call.operand(0), call.operand(1)),
            Some("llvm.smin") => Self::Signed(Operation::Min, call.operand(0), call.operand(1)),
            Some("llvm.smax") => Self::Signed(Operation::Max, call.operand(0), call.operand(1)),
            Some("llvm.uadd.sat") => Self::SaturatingAdd(call.operand(0), call.operand(1)),
            Some("llvm.usub.sat") => Self::SaturatingSubtract(call.operand(0), call.operand(1)),
            _ => Self::Call(name),
        }
    }

    /// The wrapped result of arithmetic that also tells whether it has overflowed.
    fn of_part(part: Value<'ctx>) -> Self {
        let call = part.operand(0);
        let operation = if call.calls_intrinsic(&["llvm.sadd.with.", "llvm.uadd.with."]) {
            Operation::Add
        } else if call.calls_intrinsic(&["llvm.ssub.with.", "llvm.usub.with."]) {
            Operation::Subtract
        } else if call.calls_intrinsic(&["llvm.smul.with.", "llvm.umul.with."]) {
            Operation::Multiply
        } else {
            return Self::Other;
        };
        match part.bits() {
            Some(1) => Self::Other,
            _ => Self::Binary(operation, call.operand(0), call.operand(1)),
        }
    }

    fn of_select(
        bits: u8,
        condition: Value<'ctx>,
        if_true: Value<'ctx>,
        if_false: Value<'ctx>,
    ) -> Self {
        match (bits, if_true.integer(), if_false.integer()) {
            (1, _, Some(0)) => Self::Binary(Operation::And, condition, if_true),
            (1, Some(1), _) => Self::Binary(Operation::Or, condition, if_false),
            _ => Self::Select(condition, if_true, if_false),
        }
    }
}

/// What an instruction with two operands does, if it is unsigned arithmetic.
fn operation_of(instruction: Value<'_>, opcode: Opcode) -> Option<Operation> {
    Some(match opcode {
        Opcode::Or if instruction.is_disjoint_or() => Operation::Add,
        Opcode::Add => Operation::Add,
        Opcode::Sub => Operation::Subtract,
        Opcode::Mul => Operation::Multiply,
        Opcode::UDiv => Operation::Divide,
        Opcode::URem => Operation::Remainder,
        Opcode::Shl => Operation::ShiftLeft,
        Opcode::LShr => Operation::ShiftRight,
        Opcode::And => Operation::And,
        Opcode::Or => Operation::Or,
        Opcode::Xor => Operation::Xor,
        _ => return None,
    })
}

impl<'ctx> Value<'ctx> {
    /// The width of an integer of at most 64 bits.
    pub(crate) fn bits(self) -> Option<u8> {
        let bits = self.integer_bits()?;
        (bits <= 64).then_some(bits as u8)
    }

    /// `Other` unless it is an integer of at most 64 bits. The operands of arithmetic and casts must be such too.
    pub(crate) fn expr(self) -> Expr<'ctx> {
        let Some(bits) = self.bits() else {
            return Expr::Other;
        };
        let opcode = match self.opcode() {
            None => return self.integer().map_or(Expr::Other, Expr::Constant),
            Some(Opcode::Phi) => return Expr::Phi,
            Some(Opcode::Load) => return Expr::Load,
            Some(Opcode::Call) => return Expr::of_call(self),
            Some(Opcode::ExtractValue) => return Expr::of_part(self),
            Some(opcode) => opcode,
        };
        let operands = self.operands();
        if operands.iter().any(|operand| operand.bits().is_none()) {
            return Expr::Other;
        }
        match (opcode, &operands[..]) {
            (Opcode::ZExt, &[inner]) => Expr::Extend(inner),
            (Opcode::SExt, &[inner]) => Expr::SignExtend(inner),
            (Opcode::Trunc, &[inner]) => Expr::Truncate(inner),
            (Opcode::Freeze, &[inner]) => Expr::Freeze(inner),
            (Opcode::Select, &[condition, if_true, if_false]) => {
                Expr::of_select(bits, condition, if_true, if_false)
            }
            (Opcode::ICmp, &[a, b]) => match self.predicate() {
                Some(predicate) => Expr::Compare(predicate, a, b),
                None => Expr::Other,
            },
            (Opcode::SDiv, &[a, b]) => Expr::Signed(Operation::Divide, a, b),
            (Opcode::SRem, &[a, b]) => Expr::Signed(Operation::Remainder, a, b),
            (Opcode::AShr, &[a, b]) => Expr::Signed(Operation::ShiftRight, a, b),
            (_, &[a, b]) => match operation_of(self, opcode) {
                Some(operation) => Expr::Binary(operation, a, b),
                None => Expr::Other,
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

    /// What it adds to `base`, if it is an addition of that and something else.
    pub(crate) fn step_from(self, base: Self) -> Option<Self> {
        match self.expr() {
            Expr::Binary(Operation::Add, a, step) if a == base => Some(step),
            Expr::Binary(Operation::Add, step, b) if b == base => Some(step),
            _ => None,
        }
    }

    /// A pointer as another and a constant number of bytes. LLVM writes each constant offset in units of `i8`.
    pub(crate) fn split_offset(self) -> (Self, u64) {
        match (self.opcode(), &self.operands()[..]) {
            (Some(Opcode::AddrSpaceCast), [pointer]) => pointer.split_offset(),
            (Some(Opcode::GetElementPtr), [pointer, bytes])
                if self.source_element_type().integer_bits() == Some(8) && bytes.is_integer() =>
            {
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

/// How two integers compare, in terms of `<` and `==` alone. `a > b` is `b < a`, and `a >= b` is not `a < b`.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Relation<'ctx> {
    /// `Less` or `Equal`.
    pub operation: Operation,
    pub left: Value<'ctx>,
    pub right: Value<'ctx>,
    /// Whether the operation gives true.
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
        Some(Self {
            operation,
            left,
            right,
            holds,
            signed: is_signed(predicate),
        })
    }

    /// Whether it says that `left < right`, as unsigned numbers.
    pub(crate) fn is_below(self) -> bool {
        self.operation == Operation::Less && self.holds && !self.signed
    }

    /// Whether it says that `left != right`.
    pub(crate) fn is_unequal(self) -> bool {
        self.operation == Operation::Equal && !self.holds
    }
}

/// Whether a comparison takes its operands for signed numbers.
pub(crate) fn is_signed(predicate: Predicate) -> bool {
    matches!(
        predicate,
        Predicate::Slt | Predicate::Sle | Predicate::Sgt | Predicate::Sge
    )
}
