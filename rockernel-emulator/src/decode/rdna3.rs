//! RDNA 3: gfx1100.

use std::sync::OnceLock;

use super::buffer::BufferFields;
use super::memory::{DsFields, FlatFields, SmemFields};
use super::{Decoded, Decoder, Encoding, Isa, Refusal, bit, bits, signed_bits};
use crate::alu::Type;

const NULL: u32 = 124;

pub(super) static ISA: Isa = Isa {
    formats: &[
        (Encoding::Smem, 0xfc00_0000, 0xf400_0000, 18, 8),
        (Encoding::Vop3, 0xfc00_0000, 0xd400_0000, 16, 10),
        (Encoding::Vop3p, 0xff80_0000, 0xcc00_0000, 16, 7),
        (Encoding::Vopd, 0xfc00_0000, 0xc800_0000, 22, 4),
        (Encoding::Ds, 0xfc00_0000, 0xd800_0000, 18, 8),
        (Encoding::Flat, 0xfc03_0000, 0xdc00_0000, 18, 7),
        (Encoding::Scratch, 0xfc03_0000, 0xdc01_0000, 18, 7),
        (Encoding::Global, 0xfc03_0000, 0xdc02_0000, 18, 7),
        (Encoding::Mubuf, 0xfc00_0000, 0xe000_0000, 18, 8),
    ],
    table: include_str!("gfx1100.txt"),
    names: OnceLock::new(),
    canonical: str::to_owned,
    m0: 125,
    null: Some(NULL),
    true16: true,
    cmpx_writes_dest: false,
    d16_keeps: true,
    ds_compares_first: false,
    permute_span: 32,
    swaps_shift_sources: false,
    has_rdna3_dots: true,
    has_sdwa: false,
    has_dpp8: true,
    dpp,
    // Stores have a counter and an instruction of their own, `s_waitcnt_vscnt`.
    waits_for_stores: |_| false,
    smem,
    ds: |[word, _]| DsFields {
        gds: bit(word, 17),
        accumulators: false,
    },
    flat,
    buffer: |[first, second]| BufferFields {
        has_index: bit(second, 23),
        has_offset: bit(second, 22),
        to_lds: false,
        accumulators: false,
        status: bit(second, 21),
        cache: bits(first, 14, 1) | bits(first, 12, 2) << 1,
    },
};

fn dpp(control: u32, lane: u32) -> Decoded<Option<u32>> {
    match control {
        0x150..0x160 => Ok(Some(lane & !15 | control & 15)),
        0x160..0x170 => Ok(Some(lane ^ control & 15)),
        _ => Err(Refusal::Unknown("this DPP control")),
    }
}

fn smem(decoder: &mut Decoder<'_>) -> Decoded<SmemFields> {
    let [first, second, _] = decoder.words;
    Ok(SmemFields {
        index: decoder.scalar(bits(second, 25, 7), Type::B32)?,
        offset: signed_bits(second, 21),
        cache: bits(first, 14, 1) | bits(first, 13, 1) << 2,
    })
}

fn flat([first, second]: [u32; 2], encoding: Encoding) -> FlatFields {
    FlatFields {
        base: Some(bits(second, 16, 7)).filter(|&code| code != NULL && code != 127),
        has_index: encoding != Encoding::Scratch || bit(second, 23),
        accumulators: false,
        cache: bits(first, 14, 2) | bits(first, 13, 1) << 2,
    }
}
