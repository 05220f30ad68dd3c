//! CDNA 3: gfx942.

use std::sync::OnceLock;

use super::buffer::BufferFields;
use super::memory::{DsFields, FlatFields, SmemFields};
use super::{Decoded, Decoder, Encoding, Isa, Refusal, bit, bits, signed_bits};
use crate::alu::Type;
use crate::op::Scalar;

pub(super) static ISA: Isa = Isa {
    formats: &[
        (Encoding::Smem, 0xfc00_0000, 0xc000_0000, 18, 8),
        (Encoding::Vop3p, 0xff80_0000, 0xd380_0000, 16, 7),
        (Encoding::Vop3, 0xfc00_0000, 0xd000_0000, 16, 10),
        (Encoding::Ds, 0xfc00_0000, 0xd800_0000, 17, 8),
        (Encoding::Flat, 0xfc00_c000, 0xdc00_0000, 18, 7),
        (Encoding::Scratch, 0xfc00_c000, 0xdc00_4000, 18, 7),
        (Encoding::Global, 0xfc00_c000, 0xdc00_8000, 18, 7),
        (Encoding::Mubuf, 0xfc00_0000, 0xe000_0000, 18, 7),
    ],
    table: include_str!("gfx942.txt"),
    names: OnceLock::new(),
    canonical,
    m0: 124,
    null: None,
    true16: false,
    cmpx_writes_dest: true,
    d16_keeps: false,
    ds_compares_first: true,
    permute_span: 64,
    swaps_shift_sources: true,
    has_rdna3_dots: false,
    has_sdwa: true,
    has_dpp8: false,
    dpp,
    waits_for_stores: |counts| counts & 0xc00f == 0,
    smem,
    ds: |[word, _]| DsFields {
        gds: bit(word, 16),
        accumulators: bit(word, 25),
    },
    flat,
    buffer: |[first, second]| BufferFields {
        has_index: bit(first, 13),
        has_offset: bit(first, 12),
        to_lds: bit(first, 16),
        accumulators: bit(second, 23),
        status: false,
        cache: bits(first, 14, 1) | bits(first, 17, 1) << 1 | bits(first, 15, 1) << 2,
    },
};

/// Parts of names that RDNA 3 spells differently, applied in order.
#[rustfmt::skip]
const RESPELLINGS: &[(&str, &str)] = &[
    ("s_andn1", "s_and_not0"), ("s_andn2", "s_and_not1"), ("s_orn1", "s_or_not0"), ("s_orn2", "s_or_not1"),
    ("s_ff1", "s_ctz"), ("s_flbit_i32_b", "s_clz_i32_u"), ("s_flbit", "s_cls"),

    ("v_ffbh_u32", "v_clz_i32_u32"), ("v_ffbl_b32", "v_ctz_i32_b32"), ("v_ffbh_i32", "v_cls_i32"),
    ("v_cvt_rpi", "v_cvt_nearest"), ("v_cvt_flr", "v_cvt_floor"), ("pknorm", "pk_norm"), ("pkrtz", "pk_rtz"),
    ("v_add_u", "v_add_nc_u"), ("v_add_i", "v_add_nc_i"), ("v_sub_u", "v_sub_nc_u"), ("v_sub_i", "v_sub_nc_i"),
    ("v_subrev_u32", "v_subrev_nc_u32"),
    ("v_addc_co", "v_add_co_ci"), ("v_subb_co", "v_sub_co_ci"), ("v_subbrev_co", "v_subrev_co_ci"),
    ("v_mul_legacy", "v_mul_dx9_zero"), ("_legacy", ""),
    ("v_dot2c", "v_dot2acc"), ("v_dot4c", "v_dot4acc"), ("v_dot8c", "v_dot8acc"),
    // These round differently from RDNA 3's instructions of the same names.
    ("v_dot2_f32", "v_dot2_nearest_f32"), ("v_dot2acc_f32", "v_dot2acc_nearest_f32"),

    ("ds_read", "ds_load"), ("ds_write", "ds_store"), ("ds_wrxchg", "ds_storexchg"), ("ds_cmpst", "ds_cmpstore"),
    ("2st64_", "_2addr_stride64_"), ("load2_", "load_2addr_"), ("store2_", "store_2addr_"), ("xchg2_", "xchg_2addr_"),

    ("_dwordx16", "_b512"), ("_dwordx8", "_b256"), ("_dwordx4", "_b128"), ("_dwordx3", "_b96"),
    ("_dwordx2", "_b64"), ("_dword", "_b32"),
    ("load_ubyte", "load_u8"), ("load_sbyte", "load_i8"), ("load_ushort", "load_u16"), ("load_sshort", "load_i16"),
    ("lds_ubyte", "lds_u8"), ("lds_sbyte", "lds_i8"), ("lds_ushort", "lds_u16"), ("lds_sshort", "lds_i16"),
    ("store_byte", "store_b8"), ("_short", "_b16"),
];

/// Names of atomics, which here end in `_x2` or in nothing, and the letter of their type.
#[rustfmt::skip]
const ATOMICS: &[(&str, &str)] = &[
    ("swap", "swap_b"), ("cmpswap", "cmpswap_b"), ("add", "add_u"), ("sub", "sub_u"), ("inc", "inc_u"),
    ("dec", "dec_u"), ("smin", "min_i"), ("umin", "min_u"), ("smax", "max_i"), ("umax", "max_u"),
    ("and", "and_b"), ("or", "or_b"), ("xor", "xor_b"),
];

fn canonical(name: &str) -> String {
    if let Some((space, operation)) = name.split_once("_atomic_") {
        let (operation, width) = operation
            .strip_suffix("_x2")
            .map_or((operation, 32), |o| (o, 64));
        if let Some((_, typed)) = ATOMICS.iter().find(|(old, _)| *old == operation) {
            return format!("{space}_atomic_{typed}{width}");
        }
    }
    let respell = |name: String, &(old, new)| match name.contains::<&str>(old) {
        true => name.replace(old, new),
        false => name,
    };
    RESPELLINGS.iter().fold(name.to_owned(), respell)
}

fn dpp(control: u32, lane: u32) -> Decoded<Option<u32>> {
    Ok(match control {
        0x130 => (lane < 63).then_some(lane + 1),
        0x134 => Some((lane + 1) % 64),
        0x138 => lane.checked_sub(1),
        0x13c => Some((lane + 63) % 64),
        0x142 => (lane & !15).checked_sub(1),
        0x143 => (lane >= 32).then_some(31),
        0x150..0x160 => Some(lane & !15 | control & 15),
        _ => return Err(Refusal::Unknown("this DPP control")),
    })
}

fn smem(decoder: &mut Decoder<'_>) -> Decoded<SmemFields> {
    let [first, second, _] = decoder.words;
    let (has_index, immediate) = (bit(first, 14), bit(first, 17));
    Ok(SmemFields {
        index: match (has_index, immediate) {
            (true, _) => decoder.scalar(bits(second, 25, 7), Type::B32)?,
            (false, true) => Scalar::ZERO,
            (false, false) => decoder.scalar(bits(second, 0, 7), Type::B32)?,
        },
        offset: if immediate {
            signed_bits(second, 21)
        } else {
            0
        },
        cache: bits(first, 16, 1),
    })
}

fn flat([first, second]: [u32; 2], encoding: Encoding) -> FlatFields {
    FlatFields {
        base: Some(bits(second, 16, 7)).filter(|&code| code != 127),
        has_index: encoding != Encoding::Scratch || bit(first, 13),
        accumulators: bit(second, 23),
        cache: bits(first, 16, 2) | bits(first, 25, 1) << 2,
    }
}
