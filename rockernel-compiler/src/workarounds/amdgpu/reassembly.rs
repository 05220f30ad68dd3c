//! Makes LLVM's assembler read the assembly that LLVM printed as it was meant.
//!
//! ```text
//! .set k.num_vgpr, max(8, amdgpu.max_num_vgpr)    →    .set k.num_vgpr, max(8, rockernel.max_num_vgpr)
//! v_add_f64 v[0:1], 0x1, v[2:3]                   →    v_add_f64 v[0:1], 2.121995791e-314, v[2:3]
//! ```
//!
//! All other lines are left alone.

/// The assembler takes a number up to this for an inline integer, and not for the upper word of an `f64`.
const LAST_INLINE: u64 = 64;

pub(super) fn prepare(text: &str) -> String {
    let mut prepared = String::with_capacity(text.len());
    for line in text.split_inclusive('\n') {
        match line.split_whitespace().next().unwrap_or_default() {
            // A kernel that calls through a pointer gets the most registers that any function uses, by way of these
            // symbols. The empty module that carries the text to the assembler sets them to zero, so the text gets its own.
            word if word == ".set" || word.starts_with(".amdhsa_") => {
                prepared += &line.replace("amdgpu.max_num_", "rockernel.max_num_");
            }
            word if word.starts_with("v_") && word.contains("_f64") => {
                let pieces = line.split_inclusive([' ', '(', '|', ')', ',', '\n']);
                prepared.extend(pieces.map(spell_out));
            }
            _ => prepared += line,
        }
    }
    prepared
}

/// Writes a tiny `f64` literal as a float. It is printed as its upper word, in hexadecimal, and an inline integer in decimal.
fn spell_out(piece: &str) -> String {
    let word = piece.trim_end_matches(|letter: char| !letter.is_ascii_alphanumeric());
    let upper = word
        .strip_prefix("0x")
        .and_then(|digits| u64::from_str_radix(digits, 16).ok());
    match upper {
        Some(upper @ 1..=LAST_INLINE) => {
            format!("{:e}{}", f64::from_bits(upper << 32), &piece[word.len()..])
        }
        _ => piece.to_owned(),
    }
}

#[cfg(test)]
mod tests {
    use super::prepare;

    #[test]
    fn the_text_gets_its_own_symbols_for_the_most_registers() {
        assert_eq!(
            prepare("\t.set k.num_vgpr, max(8, amdgpu.max_num_vgpr)\n"),
            "\t.set k.num_vgpr, max(8, rockernel.max_num_vgpr)\n"
        );
    }

    #[test]
    fn only_a_tiny_f64_literal_is_spelt_as_a_float() {
        // An upper word of 1 is 2^32 times the least subnormal number, or 2^-1042.
        assert_eq!(
            prepare("v_add_f64 v[0:1], 0x1, v[2:3]\n"),
            "v_add_f64 v[0:1], 2.121995791e-314, v[2:3]\n"
        );
        let others = "v_add_f64 v[0:1], 0x41, 1\nv_add_f32 v0, 0x1, v1\n";
        assert_eq!(prepare(others), others);
    }
}
