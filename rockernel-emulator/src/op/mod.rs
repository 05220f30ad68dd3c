//! Decoded instructions: what every arch's decoder produces, and the executor runs.
//!
//! Register numbers are indices into a wave's register files, already checked against their sizes.

mod matrix;
mod memory;
mod operand;
mod vector;

pub(crate) use self::matrix::{Element, Layout, MatrixOp, MatrixOperand};
pub(crate) use self::memory::{Action, BufferOp, Index, MemoryOp, Transfer};
pub(crate) use self::operand::{Dest, Field, Place, Rest, Select, Source};
pub(crate) use self::vector::{LaneOp, Permutation, VectorOp};
use crate::{FaultKind, alu};

/// Scalar registers with a fixed role, numbered as on CDNA.
pub(crate) const VCC: u8 = 106;
pub(crate) const M0: u8 = 124;
pub(crate) const EXEC: u8 = 126;
/// Takes what is written to `null`.
pub(crate) const SINK: u8 = 128;
/// Holds a value between the steps of one instruction.
pub(crate) const TEMPORARY: u8 = 160;
/// Vector registers after the kernel's own. The first holds a value between the steps of one
/// instruction, and the second gives every other a successor.
pub(crate) const SPARE_VECTORS: usize = 2;

#[derive(Clone, Debug)]
#[repr(u8)]
pub(crate) enum Op {
    Nop,
    /// Waits for the wave's stores, or writes a cache back.
    Release,
    /// Invalidates a cache.
    Acquire,
    Scalar(ScalarOp),
    /// Computes a new EXEC, and keeps the old or the new one in `dest`.
    SaveExec {
        op: ScalarOp,
        keep_new: bool,
    },
    ScalarLoad(ScalarLoad),
    Vector(VectorOp),
    /// Two operations that both read before either writes: dual issue, packed math and swaps.
    Pair(Box<[VectorOp; 2]>),
    Memory(MemoryOp),
    Buffer(BufferOp),
    Lane(LaneOp),
    Matrix(Box<MatrixOp>),
    System(SystemOp),
    Branch {
        when: Condition,
        target: u64,
    },
    /// Jumps to an address, and keeps that of the next instruction in `link`.
    Jump {
        target: Scalar,
        link: u8,
    },
    Barrier,
    Sleep {
        cycles: u32,
    },
    End,
    /// Steps that do not branch. A block holds them one by one.
    Sequence(Vec<Op>),
    Fault(Box<FaultKind>),
}

impl Op {
    /// Whether the wave may go on elsewhere than at the next instruction, or later.
    pub fn ends_block(&self) -> bool {
        use Op::{Barrier, Branch, End, Fault, Jump, Sleep};
        matches!(
            self,
            Branch { .. } | Jump { .. } | Barrier | Sleep { .. } | End | Fault(_)
        )
    }
}

#[derive(Clone, Copy, Debug, Eq, PartialEq)]
pub(crate) enum Condition {
    Always,
    Scc(bool),
    VccZero(bool),
    ExecZero(bool),
}

/// A value that is the same for all lanes. Registers are read in pairs, and users truncate.
#[derive(Clone, Copy, Debug, Eq, PartialEq)]
pub(crate) enum Scalar {
    Register(u8),
    Constant(u64),
    /// 1 if the condition holds.
    Flag(Condition),
}

impl Scalar {
    pub const ZERO: Self = Self::Constant(0);
}

#[derive(Clone, Copy, Debug)]
pub(crate) struct ScalarOp {
    pub operation: &'static alu::scalar::Operation,
    pub sources: [Scalar; 2],
    pub dest: u8,
    pub wide: bool,
}

#[derive(Clone, Copy, Debug)]
pub(crate) struct ScalarLoad {
    /// An address or, for a `buffer` load, a descriptor.
    pub base: u8,
    pub buffer: bool,
    pub index: Scalar,
    pub offset: i32,
    pub dest: u8,
    pub words: u8,
    pub cache: u8,
}

/// An instruction that reads or changes the wave's own state.
#[derive(Clone, Copy, Debug)]
pub(crate) enum SystemOp {
    GetMode {
        dest: u8,
        field: Field,
    },
    SetMode {
        value: Scalar,
        field: Field,
    },
    /// A field of the 20-bit cycle counter, or all 64 bits of the full one.
    Cycles {
        dest: u8,
        field: Option<Field>,
    },
    RealTime {
        dest: u8,
        wide: bool,
    },
    /// Identifies the place where the wave runs.
    HardwareId {
        dest: u8,
        field: Field,
    },
    /// A move whose register numbers are offset by fields of M0.
    Relative {
        dest: u8,
        source: Scalar,
        wide: bool,
        offsets: [Option<Field>; 2],
    },
    /// Changes CDNA's register indexing: whether it is on, the index, and the operands it covers.
    Indexing {
        on: Option<bool>,
        index: Option<Scalar>,
        operands: Option<u8>,
    },
}
