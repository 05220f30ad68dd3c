//! WMMA and MFMA instructions.

use super::Place;

/// The type of a matrix's elements.
#[derive(Clone, Copy, Debug, Eq, PartialEq)]
pub(crate) enum Element {
    F64,
    F32,
    /// An f32 of which only 10 mantissa bits count.
    Xf32,
    F16,
    Bf16,
    Fp8,
    Bf8,
    Int {
        bits: u8,
        signed: bool,
    },
}

impl Element {
    pub fn bits(self) -> usize {
        match self {
            Self::F64 => 64,
            Self::F32 | Self::Xf32 => 32,
            Self::F16 | Self::Bf16 => 16,
            Self::Fp8 | Self::Bf8 => 8,
            Self::Int { bits, .. } => bits.into(),
        }
    }
}

#[derive(Clone, Copy, Debug)]
pub(crate) struct MatrixOperand {
    pub place: Place,
    pub element: Element,
    /// Negates the even elements, and the odd ones.
    pub negate: [bool; 2],
    pub absolute: bool,
}

/// How matrices are spread over lanes and registers.
#[derive(Clone, Copy, Debug)]
pub(crate) enum Layout {
    /// RDNA 3's WMMA. A 16-bit result takes one half of each register.
    Wmma { high: bool },
    /// CDNA's MFMA. Groups of `1 << group_log2` blocks share the A of their block `shared`, and
    /// `pattern` rearranges the lanes of B.
    Mfma {
        group_log2: u8,
        shared: u8,
        pattern: u8,
    },
}

/// `D = A × B + C`, for `blocks` independent square results.
#[derive(Clone, Copy, Debug)]
pub(crate) struct MatrixOp {
    pub size: usize,
    pub depth: usize,
    pub blocks: usize,
    pub operands: [MatrixOperand; 3],
    pub dest: u16,
    pub saturate: bool,
    pub layout: Layout,
    /// If A holds only two of each four elements: the register, and the bit in it, from which on
    /// pairs of bits give their places.
    pub sparse: Option<(u16, u8)>,
}
