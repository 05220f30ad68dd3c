//! What the build tells the emulator's checker about an instruction, beyond its encoding.
//!
//! A relaxed atomic load can be the same instruction as a plain one, and a fence can be no
//! instruction at all. The build says which is which in the line table, as a column that no source
//! has. That follows the instruction through code generation, and changes nothing that a GPU loads.

/// The file name that line tables give the code which the compiler writes itself, such as a kernel's entry.
pub const GENERATED_FILE: &str = "<rockernel>";

/// The work-items that an atomic operation or a fence synchronises with.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord)]
pub enum Extent {
    /// None outside its own wave.
    #[default]
    Wave,
    /// Its workgroup.
    Workgroup,
    /// The whole GPU, and perhaps more.
    Device,
}

/// How an atomic operation can synchronise.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Atomicity {
    /// For whom it is atomic.
    pub scope: Extent,
    /// The widest release that it is, or that can come before it. Barriers do not count.
    pub release: Extent,
    /// The widest acquire that it is, or that can come after it.
    pub acquire: Extent,
}

/// A fact about a memory instruction.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Annotation {
    /// It is atomic, or a part of an atomic operation.
    Atomic(Atomicity),
    /// It is a load that LLVM may have taken out of a branch, so its value may be thrown away.
    Speculative,
    /// It is a load that lost its line as LLVM moved it, and has that of its first use.
    Moved,
}

/// LLVM keeps 16 bits of a column.
const FIRST_COLUMN: u32 = 0xff00;
const EXTENTS: [Extent; 3] = [Extent::Wave, Extent::Workgroup, Extent::Device];

impl Annotation {
    /// The column that stands for it.
    pub fn column(self) -> u32 {
        FIRST_COLUMN
            + match self {
                Self::Atomic(atomic) => {
                    9 * atomic.scope as u32 + 3 * atomic.release as u32 + atomic.acquire as u32
                }
                Self::Speculative => 27,
                Self::Moved => 28,
            }
    }

    /// What a column stands for, if anything.
    #[inline]
    pub fn from_column(column: u32) -> Option<Self> {
        match column.checked_sub(FIRST_COLUMN)? as usize {
            code @ ..27 => Some(Self::Atomic(Atomicity {
                scope: EXTENTS[code / 9],
                release: EXTENTS[code / 3 % 3],
                acquire: EXTENTS[code % 3],
            })),
            27 => Some(Self::Speculative),
            28 => Some(Self::Moved),
            _ => None,
        }
    }
}
