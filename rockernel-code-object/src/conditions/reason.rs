//! Why a fast entry requires something, so that a tool can tell why a launch did not take it.

use std::fmt;

use serde::{Deserialize, Serialize};

/// What one [`Step::Require`](crate::Step::Require) is there for. It decides nothing about a launch.
#[derive(Clone, Debug, PartialEq, Eq, Hash, Deserialize, Serialize)]
pub struct Reason {
    /// What it ensures.
    pub purpose: Purpose,
    /// The code that needs it, if that is known.
    pub place: Option<SourceLine>,
}

/// A line of Rust. `Display` gives `file:line`, with any control character in the name escaped.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Deserialize, Serialize)]
pub struct SourceLine {
    /// The file, as the compiler was given it.
    pub file: String,
    /// The line, from 1.
    pub line: u32,
}

impl fmt::Display for SourceLine {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{}:{}", Printable(&self.file), self.line)
    }
}

/// A user's text, which `Display` keeps on one line and from acting on a terminal.
#[derive(Clone, Copy, Debug)]
pub struct Printable<'a>(pub &'a str);

impl fmt::Display for Printable<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.0
            .chars()
            .try_for_each(|letter| match letter.is_control() {
                true => write!(f, "{}", letter.escape_default()),
                false => write!(f, "{letter}"),
            })
    }
}

macro_rules! purposes {
    ($($(#[$doc:meta])* $name:ident,)*) => {
        /// What a requirement ensures. The bundle stores its place in this list.
        #[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Deserialize, Serialize)]
        pub enum Purpose {
            $($(#[$doc])* $name,)*
        }

        impl Purpose {
            const ALL: &[Self] = &[$(Self::$name),*];
        }
    };
}

purposes! {
    /// Something that this release has no name for.
    Unknown,
    /// The launch has few enough work-items for 32-bit indices.
    WorkItems,
    /// The grid's size in y is one.
    GridY,
    /// The grid's size in z is one.
    GridZ,
    /// The workgroup's size in y is one.
    WorkgroupY,
    /// The workgroup's size in z is one.
    WorkgroupZ,
    /// A buffer has few enough elements for 32-bit offsets.
    BufferLength,
    /// So has each of its rows.
    BufferWidth,
    /// The grid has a work-item for each element of an output.
    Cover,
    /// It has one for each column, or for each row.
    CoverAxis,
    /// A size is below 2³¹.
    Size,
    /// A part of an index fits in an `i32`.
    SignedIndex,
    /// An index is in bounds.
    Index,
    /// Another check passes, which compares two unsigned numbers.
    Comparison,
    /// Any other check passes.
    Check,
}

impl Purpose {
    pub(crate) fn decode(number: u32) -> Self {
        let known = Self::ALL.get(number as usize);
        known.copied().unwrap_or(Self::Unknown)
    }
}
