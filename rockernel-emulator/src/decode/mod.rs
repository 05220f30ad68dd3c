//! Turns machine code into [`Op`]s.
//!
//! An arch is an [`Isa`]: its encodings, a generated table of opcode names, and the few rules in
//! which it differs. Everything after the name is shared. To add an arch, such as gfx1201, add a
//! file like `rdna3.rs` with its table.

mod buffer;
mod cdna3;
mod dpp;
mod errata;
mod matrix;
mod memory;
mod operand;
mod packed;
mod rdna3;
mod scalar;
mod vector;

use std::collections::HashMap;
use std::sync::OnceLock;

use crate::op::Op;
use crate::{Arch, Class, FaultKind, Instruction};

/// An instruction format.
#[derive(Clone, Copy, Debug, Eq, Hash, PartialEq)]
enum Encoding {
    Sop1,
    Sop2,
    Sopk,
    Sopc,
    Sopp,
    Smem,
    Vop1,
    Vop2,
    Vopc,
    Vop3,
    Vop3p,
    Vopd,
    Ds,
    Flat,
    Global,
    Scratch,
    Mubuf,
}

/// An encoding, the mask and value that identify it in the first word, and its opcode's lowest
/// bit and width.
type Format = (Encoding, u32, u32, u32, u32);

/// The formats that no generation has changed. The first match wins.
const COMMON_FORMATS: &[Format] = &[
    (Encoding::Sop1, 0xff80_0000, 0xbe80_0000, 8, 8),
    (Encoding::Sopc, 0xff80_0000, 0xbf00_0000, 16, 7),
    (Encoding::Sopp, 0xff80_0000, 0xbf80_0000, 16, 7),
    (Encoding::Sopk, 0xf000_0000, 0xb000_0000, 23, 5),
    (Encoding::Sop2, 0xc000_0000, 0x8000_0000, 23, 7),
    (Encoding::Vop1, 0xfe00_0000, 0x7e00_0000, 9, 8),
    (Encoding::Vopc, 0xfe00_0000, 0x7c00_0000, 17, 8),
    (Encoding::Vop2, 0x8000_0000, 0x0000_0000, 25, 6),
];

/// What sets one arch's machine code apart.
struct Isa {
    formats: &'static [Format],
    /// Lines of encoding, opcode and name.
    table: &'static str,
    names: OnceLock<HashMap<(Encoding, u32), &'static str>>,
    /// Gives the name under which an instruction's meaning is defined.
    canonical: fn(&str) -> String,
    /// The operand codes of M0 and of `null`, if there is one.
    m0: u32,
    null: Option<u32>,
    /// Whether VOP1, VOP2 and VOPC can name register halves, and all 16-bit results keep the
    /// other half.
    true16: bool,
    /// Whether `v_cmpx` also writes its scalar destination.
    cmpx_writes_dest: bool,
    /// Whether a 16-bit load keeps the register's other half. With ECC it cannot.
    d16_keeps: bool,
    /// Whether `ds_cmpstore` takes the expected value first.
    ds_compares_first: bool,
    /// How many lanes `ds_permute` and `ds_bpermute` reach across.
    permute_span: u32,
    /// Whether DPP applies to the second source of `v_lshlrev` and its kin.
    swaps_shift_sources: bool,
    /// Whether packed dot products repeat their inline constants, and can take their accumulator's magnitude.
    has_rdna3_dots: bool,
    has_sdwa: bool,
    has_dpp8: bool,
    /// The source lane for a DPP control that is not common to all archs.
    dpp: fn(u32, u32) -> Decoded<Option<u32>>,
    /// Whether an `s_waitcnt` with this immediate waits for all stores.
    waits_for_stores: fn(u32) -> bool,
    smem: fn(&mut Decoder<'_>) -> Decoded<memory::SmemFields>,
    ds: fn([u32; 2]) -> memory::DsFields,
    buffer: fn([u32; 2]) -> buffer::BufferFields,
    flat: fn([u32; 2], Encoding) -> memory::FlatFields,
}

impl Isa {
    fn name(&self, encoding: Encoding, opcode: u32) -> Option<&'static str> {
        let names = self.names.get_or_init(|| {
            let encodings = COMMON_FORMATS
                .iter()
                .chain(self.formats)
                .map(|format| format.0);
            let labels: HashMap<_, _> = encodings
                .map(|known| (format!("{known:?}").to_lowercase(), known))
                .collect();
            let entry = |line: &'static str| {
                let mut parts = line.split(' ');
                let key = (*labels.get(parts.next()?)?, parts.next()?.parse().ok()?);
                Some((key, parts.next()?))
            };
            self.table.lines().filter_map(entry).collect()
        });
        names.get(&(encoding, opcode)).copied()
    }
}

/// What decoding depends on besides the words: it comes from the kernel's descriptor.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Target {
    pub arch: Arch,
    pub wave_size: u32,
    /// The size of the vector register file, and where in it the accumulation registers start.
    pub registers: u32,
    pub first_accumulator: u32,
}

/// Why an instruction cannot run.
enum Refusal {
    /// The emulator lacks the instruction or, if the text is not empty, this form of it.
    Unknown(&'static str),
    Register {
        register: u32,
        allocated: u32,
    },
}

const UNKNOWN: Refusal = Refusal::Unknown("");

type Decoded<T = Op> = Result<T, Refusal>;

/// The state of decoding one instruction.
struct Decoder<'a> {
    isa: &'static Isa,
    target: &'a Target,
    address: u64,
    words: [u32; 3],
    /// How many words the encoding has, and whether one follows: a literal or a modifier word.
    length: usize,
    extended: bool,
}

fn bits(word: u32, low: u32, width: u32) -> u32 {
    word >> low & ((1 << width) - 1)
}

fn bit(word: u32, index: u32) -> bool {
    word >> index & 1 != 0
}

fn signed_bits(word: u32, width: u32) -> i32 {
    (word << (32 - width)).cast_signed() >> (32 - width)
}

/// Decodes the instruction that starts with `words`, at `address` in memory and `pc` in its file.
pub(crate) fn decode(target: &Target, address: u64, pc: u64, words: [u32; 3]) -> (Op, Instruction) {
    use Encoding::*;
    let isa = match target.arch {
        Arch::Gfx1100 => &rdna3::ISA,
        Arch::Gfx942 => &cdna3::ISA,
    };
    let mut formats = COMMON_FORMATS.iter().chain(isa.formats);
    let format = formats.find(|(_, mask, value, ..)| words[0] & mask == *value);
    let named = format.and_then(|&(encoding, _, _, low, width)| {
        let opcode = bits(words[0], low, width);
        let name = match encoding {
            Vopd => packed::dual_name(opcode),
            _ => isa.name(encoding, opcode),
        };
        Some((encoding, opcode, name?))
    });
    let mut decoder = Decoder {
        isa,
        target,
        address,
        words,
        length: 2,
        extended: false,
    };
    let op = named.ok_or(UNKNOWN).and_then(|(encoding, opcode, name)| {
        if matches!(
            encoding,
            Sop1 | Sop2 | Sopk | Sopc | Sopp | Vop1 | Vop2 | Vopc
        ) {
            decoder.length = 1;
        }
        let meaning = &(isa.canonical)(name);
        match encoding {
            Sop1 | Sop2 | Sopc => decoder.scalar_alu(encoding, meaning),
            Sopk => decoder.sopk(meaning),
            Sopp => decoder.sopp(meaning),
            Smem => decoder.smem(meaning),
            Vop1 | Vop2 | Vopc => decoder.short_vector(encoding, meaning),
            Vop3 => decoder.vop3(meaning, opcode < 448 || name.contains("legacy")),
            Vop3p => decoder.vop3p(meaning),
            Vopd => decoder.vopd(),
            Ds => decoder.ds(meaning),
            Flat | Global | Scratch => decoder.flat(encoding, meaning),
            Mubuf => decoder.mubuf(meaning),
        }
    });
    let length = decoder.length + usize::from(decoder.extended);
    let name = named.map_or("unknown", |(.., name)| name);
    let op = op.unwrap_or_else(|refusal| {
        Op::Fault(Box::new(match refusal {
            Refusal::Register {
                register,
                allocated,
            } => FaultKind::RegisterOutOfRange {
                register,
                allocated,
            },
            Refusal::Unknown(form) => {
                let (words, with) = (
                    &words[..length],
                    if form.is_empty() { "" } else { " with " },
                );
                let (arch, what) = (target.arch, format!("`{name}`{with}{form}"));
                let what = if named.is_some() {
                    &what
                } else {
                    "an unknown instruction"
                };
                FaultKind::UnknownInstruction(format!("{what}, encoded for {arch} as {words:08x?}"))
            }
        }))
    });
    let class = match (&op, named.map(|(encoding, ..)| encoding)) {
        (Op::Matrix(_), _) => Class::Matrix,
        (Op::Branch { .. } | Op::Jump { .. } | Op::End, _) => Class::Branch,
        (Op::Barrier, _) => Class::Barrier,
        (Op::Release, _) => Class::Release,
        (Op::Acquire, _) => Class::Acquire,
        (Op::Nop, _) => Class::Other,
        (_, Some(Sop1 | Sop2 | Sopk | Sopc)) => Class::Scalar,
        (_, Some(Smem)) => Class::ScalarMemory,
        (_, Some(Vop1 | Vop2 | Vopc | Vop3 | Vop3p | Vopd)) => Class::Vector,
        (_, Some(Ds)) => Class::Lds,
        (_, Some(Flat | Global | Scratch | Mubuf)) => Class::VectorMemory,
        (_, Some(Sopp) | None) => Class::Other,
    };
    let is_hazardous =
        matches!(named, Some((Vopd, ..))) && errata::may_read_stale_registers([words[0], words[1]]);
    (
        op,
        Instruction {
            pc,
            name,
            class,
            bytes: 4 * length as u32,
            is_hazardous,
        },
    )
}

impl Arch {
    /// Decodes the instruction that starts with `words`, for a kernel with every register.
    ///
    /// Also returns the fault that executing it would raise whatever the wave's state, if any.
    pub fn decode(self, words: [u32; 3]) -> (Instruction, Option<FaultKind>) {
        let wave_size = self.wave_size();
        let target = Target {
            arch: self,
            wave_size,
            registers: 512,
            first_accumulator: 256,
        };
        match decode(&target, 0, 0, words) {
            (Op::Fault(kind), instruction) => (instruction, Some(*kind)),
            (_, instruction) => (instruction, None),
        }
    }
}
