//! Instructions that compute in each lane, or move data between lanes.

use super::{Dest, Field, Place, Scalar, Source};
use crate::alu;

/// Makes each lane read an operand from another lane.
#[derive(Clone, Debug)]
pub(crate) struct Permutation {
    /// Which of the operation's sources it applies to.
    pub source: u8,
    pub from: [u8; 64],
    /// The lanes that have a lane to read from.
    pub valid: u64,
    /// The lanes that may write.
    pub enabled: u64,
    /// Whether a lane with nothing to read takes 0. Otherwise it does not write.
    pub zero_fill: bool,
    pub read_inactive: bool,
}

impl Permutation {
    pub fn new(from: impl Fn(u32) -> Option<u32>, zero_fill: bool, read_inactive: bool) -> Self {
        let mut this = Self {
            source: 0,
            from: [0; 64],
            valid: 0,
            enabled: !0,
            zero_fill,
            read_inactive,
        };
        for lane in 0..64 {
            if let Some(source) = from(lane) {
                this.from[lane as usize] = source as u8 & 63;
                this.valid |= 1 << lane;
            }
        }
        this
    }
}

#[derive(Clone, Debug)]
pub(crate) struct VectorOp {
    pub operation: &'static alu::Operation,
    pub kernel: alu::Kernel,
    pub sources: [Source; 3],
    /// How many sources, and how many destination registers, it has.
    pub count: u8,
    pub registers: u8,
    /// A bit for each source that needs more than reading, so that the others take a fast path.
    pub modified: u8,
    /// Whether it has no modifier at all, and writes whole registers.
    pub simple: bool,
    pub mask: Scalar,
    pub variant: u8,
    pub dest: Dest,
    /// Where the lanes' flags go.
    pub flags: Option<u8>,
    pub writes_exec: bool,
    pub clamp: bool,
    /// Multiplies a float result by 1, 2, 4 or 0.5.
    pub output_scale: u8,
    /// The rounding and denormal bits of the MODE register that bear on it.
    pub modes: u8,
    pub exact: Option<alu::rounding::Exact>,
    pub permutation: Option<Box<Permutation>>,
}

impl VectorOp {
    /// Brings `modified` and `simple` up to date.
    pub fn note_modifiers(&mut self) {
        let sources = self.sources.iter().enumerate();
        let modified: u8 = sources
            .map(|(slot, source)| u8::from(!source.is_plain()) << slot)
            .sum();
        let permuted = self.permutation.as_ref().map(|moves| 1 << moves.source);
        self.modified = modified | permuted.unwrap_or(0);
        self.simple = self.modified | self.output_scale == 0
            && !self.clamp
            && self.dest.field == Field::WHOLE;
    }

    /// Whether it reads a vector register that `other` writes.
    pub fn depends_on(&self, other: &Self) -> bool {
        let written = other.dest.register..other.dest.register + u16::from(other.registers);
        self.sources[..self.count.into()]
            .iter()
            .any(|source| match source.place {
                Place::Vector(first) => {
                    (first..first + source.ty.registers() as u16).any(|own| written.contains(&own))
                }
                Place::Scalar(_) => false,
            })
    }
}

/// An instruction that moves data between lanes or between registers chosen at run time.
#[derive(Clone, Debug)]
pub(crate) enum LaneOp {
    /// Without `lane`, reads the first active one.
    Read {
        dest: u8,
        source: u16,
        lane: Option<Scalar>,
    },
    Write {
        dest: u16,
        value: Scalar,
        lane: Scalar,
    },
    /// `v_permlane16` or, `across` rows, `v_permlanex16`.
    Rows {
        mov: Box<VectorOp>,
        selectors: [Scalar; 2],
        across: bool,
        zero_fill: bool,
        read_inactive: bool,
    },
    /// `ds_bpermute`, or `ds_permute` if it `pushes`, within groups of `span` lanes.
    Permute {
        dest: u16,
        data: u16,
        address: u16,
        offset: u32,
        pushes: bool,
        span: u32,
    },
    /// A move whose register numbers are offset by fields of M0.
    Relative {
        mov: Box<VectorOp>,
        source: Option<Field>,
        dest: Option<Field>,
    },
}
