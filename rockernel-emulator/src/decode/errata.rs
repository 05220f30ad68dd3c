//! Where the hardware does not do what an instruction's encoding suggests.

use super::operand::V0;
use super::packed::dual_name;
use super::{Decoded, Isa, Refusal, bits};
use crate::op::{Place, Scalar, VectorOp};

/// Which source DPP takes from another lane.
///
/// The manuals say the first. But the hardware runs a reversed integer subtraction as a plain one whose
/// sources are swapped before DPP applies, and until RDNA 3 the shifts too (llvm-project#216835).
pub(super) fn dpp_source(isa: &Isa, name: &str) -> u8 {
    const SHIFTS: [&str; 3] = ["v_lshlrev_", "v_lshrrev_", "v_ashrrev_"];
    let is_subtraction = name.starts_with("v_subrev_") && !name.starts_with("v_subrev_f");
    let is_shift = SHIFTS.iter().any(|shift| name.starts_with(shift));
    u8::from(is_subtraction || is_shift && isa.swaps_shift_sources)
}

/// Gives a packed dot product's factors the inline constants that RDNA 3 would. `codes` are its sources.
///
/// Other packed instructions find a constant in the low half, and zero in the high one. These find it in
/// both, as the table under "Inline Constants with Packed Math" in the manual says. LLVM 22 does not know.
pub(super) fn repeat_dot_constants(op: &mut VectorOp, name: &str, codes: [u32; 3]) -> Decoded<()> {
    for (source, code) in op.sources[..2].iter_mut().zip(codes) {
        let is_float = matches!(code, 240..=248);
        let is_integer = matches!(code, 128..=208);
        if name == "v_dot2_f32_f16" && is_float {
            return Err(Refusal::Unknown(
                "a float constant as a factor, which AMD's manual makes both an f16 and an f32",
            ));
        }
        if name != "v_dot2_f32_f16"
            && (is_float || is_integer)
            && let Place::Scalar(Scalar::Constant(value)) = &mut source.place
        {
            *value = (*value & 0xffff) * 0x1_0001;
        }
    }
    Ok(())
}

/// Whether a dual-issue pair reads two vector registers of the same parity through one port.
///
/// The manual allows that if their banks differ. But gfx11 can then fail to wait for an instruction that is
/// still writing one of them, so LLVM no longer makes such pairs (llvm-project#220348).
pub(super) fn may_read_stale_registers([x, y]: [u32; 2]) -> bool {
    let [x_ports, y_ports] = [ports(bits(x, 22, 4), x), ports(bits(x, 17, 5), y)];
    let mut pairs = x_ports.into_iter().zip(y_ports);
    pairs.any(|pair| matches!(pair, (Some(x), Some(y)) if x % 2 == y % 2))
}

/// The vector registers that one half of a dual-issue pair reads through its first two ports.
fn ports(opcode: u32, word: u32) -> [Option<u32>; 2] {
    // A move has no second source, and `fmamk` reads its own through the third port.
    let uses_second = !matches!(
        dual_name(opcode),
        Some("v_dual_mov_b32" | "v_dual_fmamk_f32")
    );
    [
        bits(word, 0, 9).checked_sub(V0),
        uses_second.then_some(bits(word, 9, 8)),
    ]
}
