//! The table by which the host gives statics more alignment than a loader does.
//!
//! Such a static lies at the start of a variable that has room to spare. Kernels round the variable's address
//! up to find it. Before any of them runs, the host moves the static's initial value there, and adjusts each
//! pointer to it that another static holds.

/// The most alignment that every loader gives a variable.
pub const LOADER_ALIGN: u64 = 256;

/// One row of the table: something for the host to move.
#[derive(Clone, Copy, Debug, Eq, PartialEq)]
pub struct Placement {
    /// The address of the static's variable.
    pub variable: u64,
    /// The static's size.
    pub bytes: u64,
    /// The static's alignment.
    pub align: u64,
    /// The address of a pointer into the variable, which is to move with the static. Zero in the row that
    /// moves the static itself. Those rows come last, since such a pointer may be part of what they move.
    pub pointer: u64,
}

impl Placement {
    /// The name of the table. An image without over-aligned statics has none.
    pub const TABLE: &str = "__rockernel_placements";

    /// The size of the variable for a static of this size and alignment.
    pub const fn variable_bytes(bytes: u64, align: u64) -> u64 {
        bytes + align.saturating_sub(LOADER_ALIGN)
    }

    /// The rows of a table, each of which is its fields in order, as little-endian words.
    pub fn rows(table: &[u8]) -> impl Iterator<Item = Self> {
        let rows = table.as_chunks::<8>().0.as_chunks().0;
        rows.iter().map(|words| {
            let [variable, bytes, align, pointer] = words.map(u64::from_le_bytes);
            Self {
                variable,
                bytes,
                align,
                pointer,
            }
        })
    }

    /// How far into its variable the static belongs.
    pub fn shift(self) -> u64 {
        self.variable.wrapping_neg() & self.align.wrapping_sub(1)
    }
}
