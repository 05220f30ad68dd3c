//! VOP3P and VOPD, which mostly decode to a pair of ordinary operations.

use super::operand::{LITERAL, V0};
use super::vector::Fields;
use super::{Decoded, Decoder, UNKNOWN, bit, bits};
use crate::alu::Type;
use crate::op::{Field, Op, Place, Scalar, Select, VectorOp};

pub(super) fn dual_name(opcode: u32) -> Option<&'static str> {
    Some(match opcode {
        0 => "v_dual_fmac_f32",
        1 => "v_dual_fmaak_f32",
        2 => "v_dual_fmamk_f32",
        3 => "v_dual_mul_f32",
        4 => "v_dual_add_f32",
        5 => "v_dual_sub_f32",
        6 => "v_dual_subrev_f32",
        7 => "v_dual_mul_dx9_zero_f32",
        8 => "v_dual_mov_b32",
        9 => "v_dual_cndmask_b32",
        10 => "v_dual_max_f32",
        11 => "v_dual_min_f32",
        12 => "v_dual_dot2acc_f32_f16",
        13 => "v_dual_dot2acc_f32_bf16",
        16 => "v_dual_add_nc_u32",
        17 => "v_dual_lshlrev_b32",
        18 => "v_dual_and_b32",
        _ => return None,
    })
}

/// For the low result and then the high one, a bit for each source.
#[derive(Clone, Copy)]
struct Halves {
    takes_high: [u32; 2],
    negates: [u32; 2],
}

/// Two operations that read before either writes. One after the other is faster, if an order works.
fn pair(low: VectorOp, high: VectorOp) -> Decoded {
    Ok(match (high.depends_on(&low), low.depends_on(&high)) {
        (false, _) => Op::Sequence([low, high].map(Op::Vector).into()),
        (true, false) => Op::Sequence([high, low].map(Op::Vector).into()),
        (true, true) => Op::Pair(Box::new([low, high])),
    })
}

impl Decoder<'_> {
    pub fn vopd(&mut self) -> Decoded {
        let [first, second, _] = self.words;
        let x_dest = bits(second, 24, 8);
        let y_dest = bits(second, 17, 7) << 1 | !x_dest & 1;
        let mut half = |opcode, word, dest| {
            let name = dual_name(opcode).ok_or(UNKNOWN)?.replace("dual_", "");
            let sources = [bits(word, 0, 9), V0 + bits(word, 9, 8), 0];
            self.operation(
                &name,
                Fields {
                    dest,
                    sources,
                    ..Fields::default()
                },
            )
        };
        pair(
            half(bits(first, 22, 4), first, x_dest)?,
            half(bits(first, 17, 5), second, y_dest)?,
        )
    }

    pub fn vop3p(&mut self, name: &str) -> Decoded {
        let [first, second, _] = self.words;
        let mut fields = self.long_fields();
        let halves = Halves {
            takes_high: [
                bits(first, 11, 3),
                bits(second, 27, 2) | bits(first, 14, 1) << 2,
            ],
            negates: [fields.neg, fields.abs],
        };
        match name.split('_').nth(1) {
            Some("wmma") => return self.wmma(name, &fields),
            Some("mfma") => return self.mfma(name, &fields),
            Some("smfmac") => return self.smfmac(name, fields),
            Some("accvgpr") => {
                let reads = name.contains("read");
                return self.accumulator_move(fields, reads, !reads);
            }
            _ => fields.permutation = self.dpp(&mut fields.sources[0])?,
        }
        if name.starts_with("v_fma_mix") {
            return self.mixed(name, fields, halves);
        }
        (fields.neg, fields.abs) = (0, 0);
        let Some(base) = name.strip_prefix("v_pk_") else {
            return self.dot(name, fields, halves);
        };
        let name = match base {
            "add_i16" | "sub_i16" | "add_u16" | "sub_u16" => {
                format!("v_{}", base.replace('_', "_nc_"))
            }
            _ => format!("v_{base}"),
        };
        let mut half = |index: usize| {
            let (takes_high, neg) = (halves.takes_high[index], halves.negates[index]);
            let mut fields = Fields {
                neg,
                ..fields.clone()
            };
            if name.ends_with("16") {
                fields.high = takes_high | (index as u32) << 3;
                return self.operation(&name, fields);
            }
            fields.dest += index as u32;
            if name == "v_mov_b32" {
                fields.sources[0] = fields.sources[index];
                return self.word_operation(&name, fields, halves.takes_high[0] >> index);
            }
            self.word_operation(&name, fields, takes_high)
        };
        pair(half(0)?, half(1)?)
    }

    /// An operation on one word of each 64-bit source.
    fn word_operation(&mut self, name: &str, fields: Fields, high: u32) -> Decoded<VectorOp> {
        let mut op = self.operation(name, fields)?;
        for (slot, source) in op.sources[..op.count.into()].iter_mut().enumerate() {
            match &mut source.place {
                _ if !bit(high, slot as u32) => {}
                Place::Vector(index) => *index = self.vgpr(u32::from(*index) + 1, 1)?,
                Place::Scalar(Scalar::Register(index)) => *index += 1,
                Place::Scalar(Scalar::Constant(value)) => *value >>= 32,
                Place::Scalar(flag) => *flag = Scalar::ZERO,
            }
        }
        Ok(op)
    }

    /// `v_pk_fmac_f16`, which is packed although its encoding is VOP2.
    pub fn packed_accumulate(&mut self, mut fields: Fields) -> Decoded {
        // From RDNA 3 on, an inline constant serves both halves.
        let repeats = self.isa.true16 && (128..LITERAL).contains(&fields.sources[0]);
        (fields.halves_in_numbers, fields.zero_extends) = (false, false);
        let upper = Fields {
            high: 0b1110 | u32::from(!repeats),
            ..fields.clone()
        };
        pair(
            self.operation("v_fmac_f16", fields)?,
            self.operation("v_fmac_f16", upper)?,
        )
    }

    /// An f32 multiply-add, each of whose sources is an f32 or either f16 of a register.
    fn mixed(&mut self, name: &str, mut fields: Fields, halves: Halves) -> Decoded {
        let [high, is_half] = halves.takes_high;
        fields.selects = [0, 1, 2].map(|slot| {
            bit(is_half, slot).then_some(Select::Widened(Field::half(bit(high, slot))))
        });
        fields.high = u32::from(name == "v_fma_mixhi_f16") << 3;
        let name = if name == "v_fma_mix_f32" {
            "v_fma_f32"
        } else {
            "v_fma_mix_f16"
        };
        self.operation(name, fields).map(Op::Vector)
    }

    fn dot(&mut self, name: &str, fields: Fields, halves: Halves) -> Decoded {
        let mut op = self.operation(name, fields)?;
        op.variant = halves.negates[0] as u8;
        for (slot, source) in (0..).zip(&mut op.sources) {
            let [low, high] = halves.negates.map(|negates| bits(negates, slot, 1));
            source.flip = match source.ty {
                Type::PackedF16 | Type::PackedBf16 => low << 15 | high << 31,
                Type::F32 => low << 31,
                _ => 0,
            };
            if source.ty == Type::F32 && self.isa.has_rdna3_dots {
                source.clear = high << 31;
            }
            let takes_high = halves.takes_high.map(|sources| bit(sources, slot));
            if name.starts_with("v_dot2") && slot < 2 && takes_high != [false, true] {
                source.select = Select::Halves(takes_high.map(Field::half));
            }
        }
        op.note_modifiers();
        Ok(Op::Vector(op))
    }
}
