//! Keeps ptxas from converting a float to an integer where only its low bits are stored.
//!
//! A store may name a register that is wider than its type, and then stores the low bits. If a float instruction made
//! that register, ptxas stores the float's value as an integer instead: `1.0f64.to_bits() as u32` gives 1, not 0. An
//! integer conversion before the store prevents it, and becomes no instruction:
//!
//! ```text
//! st.global.b32 [%rd1], %rd2;        →    cvt.u32.u64 %low1, %rd2;
//!                                         st.global.b32 [%rd1], %low1;
//! ```

use super::ptx::{self, Instruction};

pub(super) fn apply(text: &str) -> String {
    ptx::rewrite(text, replacement)
}

fn replacement(instruction: &Instruction<'_>) -> Option<Vec<String>> {
    let ty = instruction.opcode.strip_prefix("st.")?.rsplit('.').next()?;
    let bits: u32 = ty.strip_prefix(['b', 'u', 's'])?.parse().ok()?;
    let mut statements = Vec::new();
    let mut operands = Vec::from_iter(instruction.operands.iter().copied().map(String::from));
    for (index, operand) in operands.iter_mut().enumerate().skip(1) {
        // A vector's elements are in braces.
        let register = operand.trim_matches(['{', '}']);
        if let Some(width) = register_bits(register).filter(|&width| width > bits) {
            let low = format!("%low{index}");
            // There are no registers of 8 bits.
            statements.push(format!(".reg .b{} {low}", bits.max(16)));
            statements.push(format!("cvt.u{bits}.u{width} {low}, {register}"));
            *operand = operand.replace(register, &low);
        }
    }
    if statements.is_empty() {
        return None;
    }
    statements.push(format!("{} {}", instruction.opcode, operands.join(", ")));
    Some(statements)
}

/// The width of one of LLVM's numbered registers.
fn register_bits(operand: &str) -> Option<u32> {
    match operand.trim_end_matches(|letter: char| letter.is_ascii_digit()) {
        "%rs" => Some(16),
        "%r" => Some(32),
        "%rd" => Some(64),
        _ => None,
    }
}

#[cfg(test)]
mod tests {
    use super::apply;

    #[test]
    fn each_wider_register_is_cut_down_first() {
        let expected = "\t{\n\t.reg .b16 %low2;\n\tcvt.u16.u32 %low2, %r7;\n\tst.v2.b16 [%rd1+4], {%rs1, %low2};\n\t}\n";
        assert_eq!(apply("\tst.v2.b16 \t[%rd1+4], {%rs1, %r7};\n"), expected);
        assert!(apply("\tst.b8 [%rd1], %rd2;\n").contains("cvt.u8.u64 %low1, %rd2;"));
    }

    #[test]
    fn other_stores_stay() {
        let text = "\tst.global.b32 [%rd1], %r2;\n\tst.b8 [%rd1], 7;\n\tst.b64 [%rd1], %rd2;\n\tstacksave.u64 %rd1;\n";
        assert_eq!(apply(text), text);
    }
}
