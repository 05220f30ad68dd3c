//! Writes what a fast entry requires as formulas, for the snapshot tests.
//!
//! | Formula | Means |
//! |---|---|
//! | `grid.x`, `work_items` | A field of the launch's header. |
//! | `arg72` | The integer at byte 72 of the argument block. |
//! | `u32(a + b)` | Arithmetic that wraps at 32 bits. It wraps at 64 otherwise. |
//! | `{a to b}` | Either value, or any between them. |
//! | `{a or b}` | Either value. |
//! | `{a if < b}` | Those values of `a` that are below `b`. |
//!
//! A requirement is met if it is true for all the values that its braces stand for.

use std::mem::offset_of;

use rockernel_code_object::{Conditions, Operation, Step};
use rockernel_device::abi::Header;

use super::buffers::Buffer;

/// IR comments, with a line for each requirement and for each buffer.
pub(super) fn entry(symbol: &str, conditions: &Conditions, buffers: &[Buffer]) -> String {
    let mut text = format!("; {symbol} requires\n");
    for step in conditions.steps() {
        if let Step::Require(truth) = *step {
            text += &format!(";   {}\n", formula(conditions.steps(), truth, false));
        }
    }
    for buffer in buffers {
        text += &format!(
            ";   so arg{} has at most {} bytes",
            buffer.offset, buffer.bytes
        );
        if let Some(slice) = buffer.slice {
            text += &format!(
                ", as a slice of arg{} * {}",
                slice.len_offset, slice.element_bytes
            );
        }
        text += "\n";
    }
    text
}

/// One step with all that it is made of. An operand of an infix operator may need parentheses.
fn formula(steps: &[Step], number: u16, is_operand: bool) -> String {
    let (operation, bits, [left, right]) = match steps[usize::from(number)] {
        Step::Constant(value) => return value.to_string(),
        Step::WaveSize => return "wave_size".to_owned(),
        Step::Argument { offset, .. } => return argument(offset.into()),
        Step::Require(truth) => return formula(steps, truth, is_operand),
        Step::Apply {
            operation,
            bits,
            operands,
        } => (operation, bits, operands),
    };
    let a = formula(steps, left, true);
    let b = formula(steps, right, true);
    let operator = match operation {
        Operation::Xor if bits == 1 && b == "1" => return format!("!{a}"),
        Operation::Max if bits == 1 => "||",
        Operation::Min => return format!("min({a}, {b})"),
        Operation::Max => return format!("max({a}, {b})"),
        Operation::Between if b == "0" => return format!("{{0 to {a}}}"),
        Operation::Between => return format!("{{{a} to {b}}}"),
        Operation::Below => return format!("{{{a} if < {b}}}"),
        Operation::AtMost => return format!("{{{a} if <= {b}}}"),
        Operation::Above => return format!("{{{a} if > {b}}}"),
        Operation::AtLeast => return format!("{{{a} if >= {b}}}"),
        Operation::Within => return format!("{{{a} if in {b}}}"),
        Operation::Unequal => return format!("{{{a} if != {b}}}"),
        Operation::Either => return format!("{{{a} or {b}}}"),
        Operation::SignedDivide => "signed /",
        Operation::SignedRemainder => "signed %",
        Operation::Add => "+",
        Operation::Subtract => "-",
        Operation::Multiply => "*",
        Operation::Divide => "/",
        Operation::Remainder => "%",
        Operation::ShiftLeft => "<<",
        Operation::ShiftRight => ">>",
        Operation::And => "&",
        Operation::Or => "|",
        Operation::Xor => "^",
        Operation::Less => "<",
        Operation::Equal => "==",
    };
    let is_comparison = matches!(operation, Operation::Less | Operation::Equal);
    if !is_comparison && bits != 1 && bits != 64 {
        format!("u{bits}({a} {operator} {b})")
    } else if is_operand {
        format!("({a} {operator} {b})")
    } else {
        format!("{a} {operator} {b}")
    }
}

/// The name of the integer at an offset in the argument block.
fn argument(offset: usize) -> String {
    for (index, axis) in ["x", "y", "z"].into_iter().enumerate() {
        if offset == offset_of!(Header, grid) + 4 * index {
            return format!("grid.{axis}");
        } else if offset == offset_of!(Header, block) + 4 * index {
            return format!("block.{axis}");
        }
    }
    if offset == offset_of!(Header, workgroup_items) {
        "workgroup_items".to_owned()
    } else if offset == offset_of!(Header, work_items) {
        "work_items".to_owned()
    } else {
        format!("arg{offset}")
    }
}
