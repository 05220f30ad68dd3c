//! Requires of an estimated entry that the integers fit in 32 bits which cannot be narrowed otherwise.
//!
//! A sum or a product needs only its operands' low halves. A comparison, a division, a clamp and a conversion to a
//! float need the whole, and so keep all that they are made of in 64 bits.
//!
//! ```text
//! let last = (x + radius).min(width - 1);     ; requires {0 to width - 1} + radius < 2³¹
//! let square = (dx * dx) as f32;              ; requires dx * dx < 2³¹
//! ```
//!
//! The operands of a signed division are required not to be negative, which makes it an unsigned one. Nothing is
//! required of a value from memory, or of one that would hardly ever fit, such as a hash.

use rockernel_code_object::{FastKind, Operation, Purpose};

use super::Candidate;
use super::bound_sizes::LONGEST_SHIFT;
use super::narrow_indices::{PREPARE, is_word};
use crate::analysis::cfg::Cfg;
use crate::analysis::expr::Expr;
use crate::analysis::ranges::Ranges;
use crate::analysis::ranges::shape::Precision;
use crate::analysis::source::reason_at;
use crate::error::Result;
use crate::llvm::{Module, Opcode, Value};

/// Adds to each estimated candidate's conditions.
pub(crate) fn estimate_widths(module: &Module<'_>, candidates: &mut [Candidate]) -> Result<()> {
    for candidate in candidates
        .iter_mut()
        .filter(|each| each.kind == FastKind::Estimated)
    {
        let function = candidate.function(module)?;
        // Narrowing must find the same facts, and so the same terms.
        module.run_on(function, PREPARE)?;
        let cfg = Cfg::of(function);
        let mut ranges = candidate.ranges(&cfg);
        for (block, node) in cfg.blocks.iter().enumerate() {
            if !ranges.no_return[block] {
                for user in node.terminator.block().instructions() {
                    estimate_operands(&mut ranges, user, block);
                }
            }
        }
    }
    Ok(())
}

fn estimate_operands<'ctx>(ranges: &mut Ranges<'_, 'ctx>, user: Value<'ctx>, block: usize) {
    let facts = ranges.facts_in(block);
    let is_signed_division = user.is_any_of(&[Opcode::SDiv, Opcode::SRem]);
    for operand in whole_operands(user) {
        let Some(bits) = operand
            .bits()
            .filter(|&bits| bits == 64 || (bits == 32 && is_signed_division))
        else {
            continue;
        };
        let range = ranges.ask(operand, facts);
        let fits = match is_signed_division {
            true => ranges.terms.is_never_negative(range.term, 32),
            false => is_word(ranges.terms.bounds(range.term)),
        };
        if !fits && range.shape.precision != Precision::Unknown {
            ranges
                .terms
                .estimate_word(range.term, bits, reason_at(Purpose::Size, user));
        }
    }
}

/// The operands of which an instruction needs more than the low halves.
fn whole_operands(user: Value<'_>) -> Vec<Value<'_>> {
    match user.expr() {
        Expr::Binary(Operation::ShiftRight, a, by) | Expr::Signed(Operation::ShiftRight, a, by) => {
            Vec::from_iter(
                by.integer()
                    .is_some_and(|by| by <= LONGEST_SHIFT)
                    .then_some(a),
            )
        }
        Expr::Binary(
            Operation::Divide | Operation::Remainder | Operation::Min | Operation::Max,
            a,
            b,
        )
        | Expr::Signed(_, a, b)
        | Expr::SaturatingSubtract(a, b)
        | Expr::Compare(_, a, b) => vec![a, b],
        _ if user.is_any_of(&[Opcode::UIToFP, Opcode::SIToFP]) => user.operands(),
        _ => Vec::new(),
    }
}
