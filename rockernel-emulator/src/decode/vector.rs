//! The vector encodings VOP1, VOP2, VOPC and VOP3, with their SDWA and DPP forms.

use super::dpp::DPP16;
use super::errata;
use super::operand::{LITERAL, V0};
use super::scalar::SPLIT_OFFSETS;
use super::{Decoded, Decoder, Encoding, Refusal, UNKNOWN, bit, bits};
use crate::alu::rounding::Exact;
use crate::alu::{self, Operation, Type};
use crate::op::{
    Dest, Field, LaneOp, Op, Permutation, Place, Rest, Scalar, Select, Source, VCC, VectorOp,
};

const SDWA: u32 = 249;

/// A vector instruction's fields, whichever encoding they came from.
#[derive(Clone, Default)]
pub(super) struct Fields {
    pub dest: u32,
    /// Nine-bit operand codes.
    pub sources: [u32; 3],
    /// The scalar destination of a comparison or carry. VCC if `None`.
    pub flags: Option<u32>,
    /// Whether a lane mask is the third source, and not VCC.
    pub explicit_mask: bool,
    /// A bit for each source. In `high`, bit 3 is the destination's.
    pub abs: u32,
    pub neg: u32,
    pub high: u32,
    pub clamp: bool,
    pub output_scale: u32,
    /// Whether bit 7 of a 16-bit operand's register number chooses the half.
    pub halves_in_numbers: bool,
    /// Whether a 16-bit result clears the register's other half.
    pub zero_extends: bool,
    pub selects: [Option<Select>; 3],
    pub placement: Option<(Field, Rest)>,
    pub permutation: Option<Box<Permutation>>,
}

/// Where an instruction's operands come from, when its encoding has too few fields for them.
#[derive(Clone, Copy, PartialEq)]
enum Form {
    Plain,
    /// The destination is also the third source.
    Accumulate,
    AddLiteral,
    MultiplyLiteral,
}

/// The operation behind an instruction, and its variant.
fn resolve(name: &str) -> Decoded<(&'static Operation, Form, u32)> {
    use Form::{Accumulate, AddLiteral, MultiplyLiteral, Plain};
    const FORMS: &[(&str, &str, Form)] = &[
        ("v_fmac_", "v_fma_", Accumulate),
        ("v_fmaak_", "v_fma_", AddLiteral),
        ("v_fmamk_", "v_fma_", MultiplyLiteral),
        ("v_mac_", "v_mad_", Accumulate),
        ("v_madak_", "v_mad_", AddLiteral),
        ("v_madmk_", "v_mad_", MultiplyLiteral),
        ("v_dot2acc_", "v_dot2_", Accumulate),
        ("v_dot4acc_", "v_dot4_", Accumulate),
        ("v_dot8acc_", "v_dot8_", Accumulate),
        ("v_cvt_pkaccum_", "v_cvt_pk_", Accumulate),
        ("v_rcp_iflag_", "v_rcp_", Plain),
    ];
    let compare = name.strip_prefix("v_cmp_").or(name.strip_prefix("v_cmpx_"));
    let (name, form, variant) = match compare.and_then(|rest| rest.split_once('_')) {
        Some(("class", ty)) => (format!("v_cmp_class_{ty}"), Plain, 0),
        Some((when, ty)) => (
            format!("v_cmp_{ty}"),
            Plain,
            alu::condition(when).ok_or(UNKNOWN)?,
        ),
        None => match FORMS.iter().find(|(prefix, ..)| name.starts_with(prefix)) {
            Some(&(prefix, base, form)) => (name.replace(prefix, base), form, 0),
            None => (name.to_owned(), Plain, 0),
        },
    };
    Ok((Operation::named(&name).ok_or(UNKNOWN)?, form, variant))
}

fn sdwa_field(select: u32) -> Decoded<Field> {
    match select as u8 {
        byte @ 0..4 => Ok(Field {
            shift: 8 * byte,
            bits: 8,
        }),
        word @ (4 | 5) => Ok(Field::half(word == 5)),
        6 => Ok(Field::WHOLE),
        _ => Err(Refusal::Unknown("this SDWA selector")),
    }
}

impl Decoder<'_> {
    pub fn short_vector(&mut self, encoding: Encoding, name: &str) -> Decoded {
        let word = self.words[0];
        let mut fields = Fields {
            dest: bits(word, 17, 8),
            sources: [bits(word, 0, 9), V0 + bits(word, 9, 8), 0],
            halves_in_numbers: self.isa.true16,
            zero_extends: !self.isa.true16,
            ..Fields::default()
        };
        match fields.sources[0] {
            SDWA if self.isa.has_sdwa => self.sdwa(encoding, &mut fields)?,
            DPP16 => {
                let word = self.extra_word();
                fields.neg = bits(word, 20, 1) | bits(word, 22, 1) << 1;
                fields.abs = bits(word, 21, 1) | bits(word, 23, 1) << 1;
            }
            _ => {}
        }
        fields.permutation = self.dpp(&mut fields.sources[0])?;
        self.vector(name, fields)
    }

    fn sdwa(&mut self, encoding: Encoding, fields: &mut Fields) -> Decoded<()> {
        let word = self.extra_word();
        fields.sources[0] = V0 + bits(word, 0, 8);
        for (slot, at) in [16, 24].into_iter().enumerate() {
            let field = sdwa_field(bits(word, at, 3))?;
            let signed = bit(word, at + 3);
            fields.selects[slot] = Some(if signed {
                Select::Signed(field)
            } else {
                Select::Unsigned(field)
            });
            fields.neg |= bits(word, at + 4, 1) << slot;
            fields.abs |= bits(word, at + 5, 1) << slot;
            fields.sources[slot] -= V0 * bits(word, at + 7, 1);
        }
        if encoding == Encoding::Vopc {
            fields.flags = bit(word, 15).then_some(bits(word, 8, 7));
            return Ok(());
        }
        let rest = [Rest::Zero, Rest::SignExtend, Rest::Keep].get(bits(word, 11, 2) as usize);
        let rest = *rest.ok_or(Refusal::Unknown("this SDWA selector"))?;
        fields.placement = Some((sdwa_field(bits(word, 8, 3))?, rest));
        (fields.clamp, fields.output_scale) = (bit(word, 13), bits(word, 14, 2));
        Ok(())
    }

    /// The fields that VOP3 and VOP3P share.
    pub fn long_fields(&self) -> Fields {
        let [first, second, _] = self.words;
        Fields {
            dest: bits(first, 0, 8),
            sources: [0, 9, 18].map(|at| bits(second, at, 9)),
            abs: bits(first, 8, 3),
            neg: bits(second, 29, 3),
            clamp: bit(first, 15),
            ..Fields::default()
        }
    }

    /// A `legacy` instruction predates the rule that 16-bit results keep the other half.
    pub fn vop3(&mut self, name: &str, legacy: bool) -> Decoded {
        let [first, second, _] = self.words;
        let mut fields = Fields {
            high: bits(first, 11, 4),
            output_scale: bits(second, 27, 2),
            explicit_mask: !name.starts_with("v_div_fmas"),
            zero_extends: legacy && !self.isa.true16,
            ..self.long_fields()
        };
        if name.starts_with("v_cmp") {
            fields.flags = Some(fields.dest);
        } else if resolve(name).is_ok_and(|(operation, ..)| operation.flag) {
            (fields.flags, fields.abs, fields.high) = (Some(bits(first, 8, 7)), 0, 0);
        }
        fields.permutation = self.dpp(&mut fields.sources[0])?;
        self.vector(name, fields)
    }

    /// Decodes any instruction of these encodings, given its fields.
    fn vector(&mut self, name: &str, mut fields: Fields) -> Decoded {
        let [first, second, third] = fields.sources;
        Ok(match name {
            "v_nop" | "v_pipeflush" | "v_clrexcp" if !self.extended => Op::Nop,
            "v_readfirstlane_b32" | "v_readlane_b32" => Op::Lane(LaneOp::Read {
                dest: self.sgpr(fields.dest)?,
                source: self.vector_source(first)?,
                lane: match name {
                    "v_readlane_b32" => Some(self.scalar(second, Type::B32)?),
                    _ => None,
                },
            }),
            "v_writelane_b32" => Op::Lane(LaneOp::Write {
                dest: self.vgpr(fields.dest, 1)?,
                value: self.scalar(first, Type::B32)?,
                lane: self.scalar(second, Type::B32)?,
            }),
            "v_permlane16_b32" | "v_permlanex16_b32" => {
                let flags = std::mem::take(&mut fields.high);
                Op::Lane(LaneOp::Rows {
                    mov: Box::new(self.operation("v_mov_b32", fields)?),
                    selectors: [
                        self.scalar(second, Type::B32)?,
                        self.scalar(third, Type::B32)?,
                    ],
                    across: name == "v_permlanex16_b32",
                    read_inactive: bit(flags, 0),
                    zero_fill: bit(flags, 1),
                })
            }
            "v_permlane64_b32" if self.target.wave_size == 32 => Op::Nop,
            "v_permlane64_b32" => {
                let swap = Permutation::new(|lane| Some(lane ^ 32), true, true);
                fields.permutation = Some(Box::new(swap));
                Op::Vector(self.operation("v_mov_b32", fields)?)
            }
            "v_movrels_b32" | "v_movreld_b32" | "v_movrelsd_b32" | "v_movrelsd_2_b32" => {
                let [source, dest] = match name {
                    "v_movrels_b32" => [Some(Field::WHOLE), None],
                    "v_movreld_b32" => [None, Some(Field::WHOLE)],
                    "v_movrelsd_b32" => [Some(Field::WHOLE); 2],
                    _ => SPLIT_OFFSETS,
                };
                let mov = Box::new(self.operation("v_mov_b32", fields)?);
                Op::Lane(LaneOp::Relative { mov, source, dest })
            }
            "v_swap_b32" | "v_swap_b16" => {
                let mov = name.replace("swap", "mov");
                let (dest, sources) = (first % V0, [V0 + fields.dest; 3]);
                let back = self.operation(
                    &mov,
                    Fields {
                        dest,
                        sources,
                        ..fields.clone()
                    },
                )?;
                Op::Pair(Box::new([self.operation(&mov, fields)?, back]))
            }
            "v_accvgpr_mov_b32" => self.accumulator_move(fields, true, true)?,
            "v_pk_fmac_f16" => self.packed_accumulate(fields)?,
            "v_mqsad_u32_u8" => {
                let (dest, sources) = (fields.dest + 2, [first, second, third + 2]);
                let upper = self.operation(
                    name,
                    Fields {
                        dest,
                        sources,
                        ..fields.clone()
                    },
                )?;
                Op::Pair(Box::new([
                    self.operation(name, fields)?,
                    VectorOp {
                        variant: 1,
                        ..upper
                    },
                ]))
            }
            "v_cvt_sr_fp8_f32" | "v_cvt_sr_bf8_f32" => {
                let byte = std::mem::take(&mut fields.high) >> 2;
                fields.placement = Some((sdwa_field(byte)?, Rest::Keep));
                Op::Vector(self.operation(name, fields)?)
            }
            _ => {
                if name.ends_with("_f32_fp8") || name.ends_with("_f32_bf8") {
                    // Their SDWA form has no destination selector.
                    fields.placement = None;
                }
                Op::Vector(self.operation(name, fields)?)
            }
        })
    }

    /// A move from or to CDNA's accumulation registers.
    pub fn accumulator_move(&mut self, fields: Fields, from: bool, to: bool) -> Decoded {
        let place = match from {
            true => Place::Vector(self.register(fields.sources[0] % V0, 1, true)?),
            false => self.place(fields.sources[0], Type::B32)?,
        };
        let mut mov = self.operation("v_mov_b32", Fields::default())?;
        (mov.sources[0].place, mov.dest.register) = (place, self.register(fields.dest, 1, to)?);
        Ok(Op::Vector(mov))
    }

    /// Decodes an instruction that computes one operation in each lane.
    pub fn operation(&mut self, name: &str, mut fields: Fields) -> Decoded<VectorOp> {
        let (operation, form, variant) = resolve(name)?;
        let (parameters, result) = (operation.parameters, operation.result);
        let [first, second, _] = fields.sources;
        match form {
            Form::Plain => {}
            Form::Accumulate => {
                fields.sources[2] = V0 + fields.dest;
                fields.high = fields.high & !4 | fields.high >> 1 & 4;
            }
            Form::AddLiteral => fields.sources[2] = LITERAL,
            Form::MultiplyLiteral => fields.sources = [first, LITERAL, second],
        }
        if fields.output_scale != 0 && !result.is_float() {
            return Err(Refusal::Unknown("an output modifier"));
        }

        let mut sources = [Source::plain(Place::Vector(0), Type::None); 3];
        let count = parameters.iter().take_while(|ty| ty.bits() != 0).count();
        for (slot, &ty) in parameters[..count].iter().enumerate() {
            sources[slot] = self.source(&fields, slot, ty)?;
        }
        let mask = match fields.explicit_mask && parameters.contains(&Type::Mask) {
            true => self.scalar(fields.sources[2], Type::B64)?,
            false => Scalar::Register(VCC),
        };
        let writes_exec = name.starts_with("v_cmpx");
        let flags = match operation.flag && (!writes_exec || self.isa.cmpx_writes_dest) {
            true => Some(self.sgpr(fields.flags.unwrap_or(VCC.into()))?),
            false => None,
        };
        let types = parameters.iter().chain([&result]);
        let modes = types.fold(0, |modes, ty| modes | ty.denormal_modes());
        let exact = Exact::of(operation);
        let rounding = match exact {
            None => 0,
            // Whatever involves f16 or f64 goes by their field.
            Some(_) if modes & Type::F64.denormal_modes() != 0 => 0b1100,
            Some(_) => 0b0011,
        };
        let mut op = VectorOp {
            operation,
            exact,
            kernel: operation.kernel(),
            sources,
            count: count as u8,
            registers: result.registers() as u8,
            modified: 0,
            simple: false,
            mask,
            variant: variant as u8,
            dest: self.dest(&fields, result)?,
            flags,
            writes_exec,
            clamp: fields.clamp,
            output_scale: fields.output_scale as u8,
            modes: if name.contains("class") {
                0
            } else {
                modes | rounding
            },
            permutation: fields.permutation,
        };
        if let Some(permutation) = &mut op.permutation {
            permutation.source = errata::dpp_source(self.isa, name);
        }
        if self.isa.has_rdna3_dots && name.starts_with("v_dot2") {
            errata::repeat_dot_constants(&mut op, name, fields.sources)?;
        }
        op.note_modifiers();
        Ok(op)
    }

    fn source(&mut self, fields: &Fields, slot: usize, ty: Type) -> Decoded<Source> {
        let (mut code, mut high) = (fields.sources[slot], bit(fields.high, slot as u32));
        if fields.halves_in_numbers && ty.bits() == 16 && code >= V0 + 128 {
            (code, high) = (code - 128, true);
        }
        let select = match fields.selects[slot] {
            Some(Select::Unsigned(Field::WHOLE) | Select::Signed(Field::WHOLE)) => Select::Whole,
            Some(select) => select,
            None if high => Select::Unsigned(Field::half(true)),
            None => Select::Whole,
        };
        let sign = match ty {
            Type::PackedF16 | Type::PackedBf16 => 0x8000_8000,
            _ => 1 << (ty.bits().min(32) - 1),
        };
        let encoded = if matches!(select, Select::Widened(_)) {
            Type::F16
        } else {
            ty
        };
        Ok(Source {
            place: self.place(code, encoded)?,
            ty,
            select,
            clear: sign * bits(fields.abs, slot as u32, 1),
            flip: sign * bits(fields.neg, slot as u32, 1),
        })
    }

    fn dest(&self, fields: &Fields, ty: Type) -> Decoded<Dest> {
        let (mut index, mut high) = (fields.dest, bit(fields.high, 3));
        if fields.halves_in_numbers && ty.bits() == 16 {
            (index, high) = (index & 127, index >= 128);
        }
        let (field, rest) = match fields.placement {
            Some(placement) => placement,
            None if ty.bits() != 16 || fields.zero_extends && !high => (Field::WHOLE, Rest::Zero),
            None => (Field::half(high), Rest::Keep),
        };
        let register = if ty == Type::None {
            0
        } else {
            self.vgpr(index, ty.registers())?
        };
        Ok(Dest {
            register,
            field,
            rest,
        })
    }
}
