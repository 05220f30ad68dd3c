//! Keeps integer negations from ptxas, which merges them into their users and gets several of those wrong.
//!
//! - It negates a 16-bit number in 32 bits and does not wrap the result, so `i16::MIN.wrapping_neg()` is 32768 to a
//!   cast, a comparison, a shift or a division. `abs.s16` has the same fault.
//! - From sm_90 it drops the negation from `(-a).max(b).max(c)`, and likewise for `min`.
//! - It takes `i32::MAX` for its own negation in a loop.
//! - It can merge `0 - a` into a shift and an addition that negate after the shift: SemiAnalysisAI/FuzzX m040.
//!
//! It does not recognise the two's complement, which costs one instruction more:
//!
//! ```text
//! neg.s32 %r2, %r1;        →    not.b32 %r2, %r1;
//!                               add.s32 %r2, %r2, 1;
//! ```
//!
//! The absolute value of 16 bits is taken in 32, and cut down afterwards.

use super::ptx::{self, Instruction};

pub(super) fn apply(text: &str) -> String {
    ptx::rewrite(text, replacement)
}

fn replacement(instruction: &Instruction<'_>) -> Option<Vec<String>> {
    let (name, bits) = instruction.opcode.split_once(".s")?;
    match (name, bits, &instruction.operands[..]) {
        ("neg", "16" | "32" | "64", [result, value])
        | ("sub", "16" | "32" | "64", [result, "0", value]) => Some(vec![
            format!("not.b{bits} {result}, {value}"),
            format!("add.s{bits} {result}, {result}, 1"),
        ]),
        ("abs", "16", [result, value]) => Some(vec![
            ".reg .b32 %wide".to_owned(),
            format!("cvt.s32.s16 %wide, {value}"),
            "abs.s32 %wide, %wide".to_owned(),
            format!("cvt.u16.u32 {result}, %wide"),
        ]),
        _ => None,
    }
}

#[cfg(test)]
mod tests {
    use super::apply;

    #[test]
    fn an_integer_negation_becomes_a_complement_and_an_addition() {
        let expected = "\t{\n\tnot.b16 %rs2, %rs1;\n\tadd.s16 %rs2, %rs2, 1;\n\t}\n";
        assert_eq!(apply("\tneg.s16 \t%rs2, %rs1;\n"), expected);
        assert_eq!(apply("\tsub.s16 \t%rs2, 0, %rs1; // a comment\n"), expected);
    }

    #[test]
    fn other_lines_stay() {
        let text = "\tneg.f32 %r2, %r1;\n\tabs.s32 %r2, %r1;\n\tsub.s32 %r2, 1, %r1;\n\
                    \t@%p1 neg.s32 %r2, %r1;\n\tneg.s32 %r2, %r1; ret;\n\t// neg.s32 %r2, %r1;\n";
        assert_eq!(apply(text), text);
    }
}
