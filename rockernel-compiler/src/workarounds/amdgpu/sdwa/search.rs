//! Finds a part that is taken of a signed part which the back end has made itself.
//!
//! A byte that is compared with its sign reaches other blocks with that sign extended, though the IR has no such
//! operation to hide. If a mask then clears the upper bits again, LLVM merges both into the user and keeps the sign:
//!
//! ```text
//! %2 = V_BFE_I32 %1, 0, 8
//! %3 = V_AND_B32 %2, 255        →    %4 = V_MUL_LO_U16_sdwa sext(%1.BYTE_0), 205
//! %4 = V_MUL_LO_U16 %3, 205
//! ```
//!
//! So code that has an operand with `sext` is compiled again as far as the merging, and its machine IR is searched.

use std::collections::HashSet;

use rockernel_code_object::Arch;

use crate::error::Result;
use crate::llvm::TemporaryOption;
use crate::workarounds::amdgpu::finished_code::{bodies, has_word_pair};

const BEFORE_MERGING: TemporaryOption = TemporaryOption {
    set: c"-stop-before=si-peephole-sdwa",
    undo: c"-stop-before=",
};

/// The top bit of the first word is clear in an instruction of one word, and its first source has the low nine.
const FORM_AND_SOURCE: u32 = 0x8000_01ff;

/// The source that says that a second word follows, which selects the parts.
const SDWA: u32 = 0xf9;

/// The bits of that word that extend the sign of the first source and of the second.
const SEXT: u32 = 1 << 19 | 1 << 27;

/// Pieces of the names of the instructions that may select a part of their operand.
const SELECTIONS: [&str; 5] = ["V_AND_B32", "V_BFE_", "V_LSHRREV_B", "V_ASHRREV_I", "_sdwa"];

/// Whether an object file has to be made again without the merging.
pub(crate) fn may_be_wrong(
    object: &[u8],
    arch: Arch,
    text_with: impl Fn(TemporaryOption) -> Result<String>,
) -> Result<bool> {
    if arch.generation() > 10 || !has_word_pair(object, extends_a_sign)? {
        return Ok(false);
    }
    Ok(bodies(&text_with(BEFORE_MERGING)?).any(selects_from_a_signed_part))
}

fn extends_a_sign(first: u32, second: u32) -> bool {
    first & FORM_AND_SOURCE == SDWA && second & SEXT != 0
}

fn selects_from_a_signed_part(body: &str) -> bool {
    let definitions = body.lines().filter_map(|line| line.split_once(" = "));
    let signed_parts = definitions
        .clone()
        .filter(|(_, instruction)| is_signed_part(instruction));
    let signed: HashSet<u32> = signed_parts
        .flat_map(|(result, _)| registers(result))
        .collect();
    definitions
        .map(|(_, instruction)| instruction)
        .any(|instruction| {
            SELECTIONS.iter().any(|name| instruction.contains(name))
                && registers(instruction).any(|source| signed.contains(&source))
        })
}

/// Whether it may give a byte or a half of a register with its sign. An amount in a register may be a constant too.
fn is_signed_part(instruction: &str) -> bool {
    let Some((_, shift)) = instruction.split_once("V_ASHRREV_I") else {
        return instruction.contains("V_BFE_I32");
    };
    let amount = shift.split([' ', ',']).nth(1).unwrap_or_default();
    amount.parse::<u32>().ok().is_none_or(|bits| bits % 8 == 0)
}

/// The virtual registers in a piece of an instruction.
fn registers(text: &str) -> impl Iterator<Item = u32> {
    let names = text.split('%').skip(1);
    names.filter_map(|name| {
        name.split(|each: char| !each.is_ascii_digit())
            .next()?
            .parse()
            .ok()
    })
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::testing::with_module;

    #[test]
    fn an_extended_sign_is_seen_in_each_generations_code() -> Result<()> {
        for arch in ["gfx803", "gfx942", "gfx1030"] {
            for (shift, is_signed) in [("ashr", true), ("lshr", false)] {
                let ir = format!(
                    "define i32 @f(i32 %a, i32 %b) {{
                       %byte = {shift} i32 %a, 24
                       %result = xor i32 %byte, %b
                       ret i32 %result
                     }}"
                );
                let object = with_module(&ir, arch, |module| module.emit())?;
                assert_eq!(has_word_pair(&object, extends_a_sign)?, is_signed, "{arch}");
            }
        }
        Ok(())
    }

    #[test]
    fn only_a_selection_from_a_signed_part_counts() {
        const MASK: &str = "V_AND_B32_e64 killed %2, %9, implicit $exec";
        for (first, second, counts) in [
            ("V_BFE_I32_e64 %1, 0, 8", MASK, true),
            ("V_ASHRREV_I32_e64 16, %1", "V_LSHRREV_B16_e64 8, %2", true),
            ("V_ASHRREV_I32_e64 %8, %1", MASK, true),
            ("V_ASHRREV_I32_e64 31, %1", MASK, false),
            ("V_BFE_U32_e64 %1, 0, 8", MASK, false),
            ("V_BFE_I32_e64 %1, 0, 8", "V_ADD_U32_e64 %2, %9", false),
            ("V_BFE_I32_e64 %1, 0, 8", "V_AND_B32_e64 %20, %9", false),
        ] {
            let body = format!("%3:vgpr_32 = {second}\n%2:vgpr_32 = {first}");
            assert_eq!(selects_from_a_signed_part(&body), counts, "{body}");
        }
    }
}
