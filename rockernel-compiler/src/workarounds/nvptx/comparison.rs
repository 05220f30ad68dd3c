//! Keeps ptxas from taking one comparison for another that has the same operands and a different type.
//!
//! Inside `if (a as i32) < (b as i32)` it believes `a < b`, and inside `if x == 0.0` it believes `x.to_bits() == 0`:
//! SemiAnalysisAI/FuzzX m007. The inner test may be a bounds check. So where a function compares one pair of operands
//! as two types, one comparison gets other operands that are in the same order:
//!
//! ```text
//! setp.lt.s32 %p1, %r1, %r2;        →    xor.b32 %left, %r1, 0x80000000;
//! ...                                    xor.b32 %right, %r2, 0x80000000;
//! setp.lt.u32 %p2, %r1, %r2;             setp.lt.u32 %p1, %left, %right;
//!                                        ...
//!                                        setp.lt.u32 %p2, %r1, %r2;
//! ```
//!
//! Beside a comparison of floats, an unsigned one changes too: it compares the complements, the other way round.
//! ptxas widens 16-bit operands by their type first, so those are left alone.

use std::collections::HashSet;

use super::ptx::{self, Instruction};

#[derive(Clone, Copy, PartialEq, Eq, Hash)]
enum Class {
    Float,
    Signed,
    /// Also the equality of integers, which has no sign.
    Unsigned,
}

#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash)]
enum Operand<'a> {
    Register(&'a str),
    /// The bits of an integer or a float.
    Constant(u64),
}

/// What two comparisons must share to be confused. ptxas inverts and mirrors them, so the direction is no part of it.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
struct Key<'a> {
    is_equality: bool,
    operands: [Operand<'a>; 2],
}

struct Comparison<'a> {
    relation: &'a str,
    class: Class,
    bits: u32,
    key: Key<'a>,
}

impl<'a> Comparison<'a> {
    fn parse(instruction: &Instruction<'a>) -> Option<Self> {
        let (relation, suffixes) = instruction.opcode.strip_prefix("setp.")?.split_once('.')?;
        let [_, left, right] = instruction.operands[..] else {
            return None;
        };
        let is_equality = matches!(relation, "eq" | "ne" | "equ" | "neu");
        let (class, bits) = match suffixes.trim_start_matches("ftz.").split_at_checked(1)? {
            ("f", bits) if !matches!(relation, "nan" | "num") => (Class::Float, bits),
            ("s", bits) if !is_equality => (Class::Signed, bits),
            ("s" | "u" | "b", bits) => (Class::Unsigned, bits),
            _ => return None,
        };
        let bits = bits.parse().ok().filter(|bits| matches!(bits, 32 | 64))?;
        let mut operands = [left, right].map(|text| operand(text, bits));
        operands.sort();
        let key = Key {
            is_equality,
            operands,
        };
        Some(Self {
            relation,
            class,
            bits,
            key,
        })
    }
}

fn operand(text: &str, bits: u32) -> Operand<'_> {
    let constant = match text.split_at_checked(2) {
        Some(("0f" | "0d" | "0x", digits)) => u64::from_str_radix(digits, 16).ok(),
        _ => text.parse().ok().map(i64::cast_unsigned),
    };
    match constant {
        Some(constant) => Operand::Constant(constant & u64::MAX >> (64 - bits)),
        None => Operand::Register(text),
    }
}

pub(super) fn apply(text: &str) -> String {
    // Each function numbers its own registers, and ends with the only brace that starts a line.
    text.split_inclusive("\n}").map(apply_to_function).collect()
}

fn apply_to_function(text: &str) -> String {
    let present: HashSet<_> = text
        .lines()
        .filter_map(|line| Comparison::parse(&Instruction::parse(line)?))
        .map(|comparison| (comparison.key, comparison.class))
        .collect();
    ptx::rewrite(text, |instruction| replacement(instruction, &present))
}

fn replacement(
    instruction: &Instruction<'_>,
    present: &HashSet<(Key<'_>, Class)>,
) -> Option<Vec<String>> {
    let Comparison {
        relation,
        class,
        bits,
        key,
    } = Comparison::parse(instruction)?;
    let [result, left, right] = instruction.operands[..] else {
        return None;
    };
    let has_float = present.contains(&(key, Class::Float));
    let has_unsigned = present.contains(&(key, Class::Unsigned));
    let sign = 1u64 << (bits - 1);
    let [first, second] = match class {
        Class::Signed if has_float || has_unsigned => [
            format!("xor.b{bits} %left, {left}, {sign:#x}"),
            format!("xor.b{bits} %right, {right}, {sign:#x}"),
        ],
        Class::Unsigned if has_float => [
            format!("not.b{bits} %left, {right}"),
            format!("not.b{bits} %right, {left}"),
        ],
        _ => return None,
    };
    Some(vec![
        format!(".reg .b{bits} %left, %right"),
        first,
        second,
        format!("setp.{relation}.u{bits} {result}, %left, %right"),
    ])
}

#[cfg(test)]
mod tests {
    use super::apply;

    /// The comparisons that the pass leaves of these lines.
    fn comparisons(lines: &[&str]) -> Vec<String> {
        let text = apply(&lines.join("\n"));
        let lines = text.lines().map(|line| line.trim().to_owned());
        lines.filter(|line| line.starts_with("setp")).collect()
    }

    #[test]
    fn a_signed_comparison_gives_way_to_an_unsigned_one() {
        assert_eq!(
            comparisons(&[
                "setp.lt.s64 %p1, %rd1, %rd2;",
                "setp.gt.u64 %p2, %rd2, %rd1;"
            ]),
            [
                "setp.lt.u64 %p1, %left, %right;",
                "setp.gt.u64 %p2, %rd2, %rd1;"
            ]
        );
    }

    #[test]
    fn constants_are_matched_by_their_bits() {
        assert_eq!(
            comparisons(&[
                "setp.eq.f32 %p1, %r1, 0fBF800000;",
                "setp.ne.b32 %p2, %r1, -1082130432;"
            ]),
            [
                "setp.eq.f32 %p1, %r1, 0fBF800000;",
                "setp.ne.u32 %p2, %left, %right;"
            ]
        );
    }

    #[test]
    fn comparisons_that_cannot_be_confused_stay() {
        let text = "setp.lt.s32 %p1, %r1, 0;\nsetp.eq.b32 %p2, %r1, 0;\nsetp.lt.u32 %p3, %r1, 9;\n}\n\
                    setp.lt.s32 %p1, %r1, 9;\n}\n";
        assert_eq!(apply(text), text);
    }
}
