//! Keeps the back end from making a subtraction with a borrow of `a < b || (a == b && flag)`.
//!
//! Where all lanes agree, it takes the borrow from the flag's lane mask without looking at EXEC, and the lanes that do
//! not run can have their bits set. It also finds that form in a negated condition, and negates the flag itself. So
//! no flag is safe, and the test for equality gets an operand that the other comparison does not share:
//!
//! ```text
//! %less = icmp ult i32 %a, %b             %less = icmp ult i32 %a, %b
//! %same = icmp eq i32 %a, %b        →     %same = icmp eq i32 copy(%a), %b
//! %tie = and i1 %same, %flag              %tie = and i1 %same, %flag
//! %before = or i1 %less, %tie             %before = or i1 %less, %tie
//! ```
//!
//! A comparison is left alone unless both it and its partner are combined with other flags.

use crate::llvm::{Element, Module, Opcode, Predicate, Value};

pub(crate) fn apply(module: &Module<'_>) {
    for equality in module.instructions() {
        if !is_combined_comparison(equality) || !is_equality(equality) {
            continue;
        }
        let operands = equality.operands();
        let Some(variable) = operands.iter().position(|operand| !operand.is_constant()) else {
            continue;
        };
        let mut neighbours = operands[variable].users().into_iter();
        if neighbours.any(|other| orders(other, &operands)) {
            equality.hide_operand(variable);
        }
    }
}

fn is_equality(comparison: Value<'_>) -> bool {
    matches!(comparison.predicate(), Some(Predicate::Eq | Predicate::Ne))
}

/// Whether it says which of these two is less. One constant is as good as another, since `a <= 4` is `a < 5`.
fn orders<'ctx>(instruction: Value<'ctx>, values: &[Value<'ctx>]) -> bool {
    if !is_combined_comparison(instruction) || is_equality(instruction) {
        return false;
    }
    let operands = instruction.operands();
    let has_constant = operands.iter().any(|operand| operand.is_constant());
    values
        .iter()
        .all(|value| operands.contains(value) || (has_constant && value.is_constant()))
}

/// Whether it compares integers or pointers, and the result may go into a logical operation.
fn is_combined_comparison(instruction: Value<'_>) -> bool {
    instruction.is(Opcode::ICmp) && instruction.users().into_iter().any(may_combine_flags)
}

/// A select of flags is how `&&` and `||` are written, and the back end sees through the last three.
fn may_combine_flags(user: Value<'_>) -> bool {
    user.element() == Element::Integer(1)
        && user.is_any_of(&[
            Opcode::And,
            Opcode::Or,
            Opcode::Xor,
            Opcode::Select,
            Opcode::Freeze,
            Opcode::ExtractElement,
            Opcode::ShuffleVector,
        ])
}
