//! What a command does to a resource.

use std::ops::Range;
use std::sync::Arc;

use smallvec::SmallVec;

use super::{Resource, Shape};

/// How a command uses a range. That decides whom it waits for, and where a failure's marks go.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) enum Mode {
    Read,
    /// It may read and write any of the elements, as a kernel may.
    Update,
    /// It replaces every element, as a fill or a copy does.
    Overwrite,
    /// It is ordered as a read is, and no data is concerned. So a launch keeps its module or closure alive.
    Share,
    /// It is ordered as a write is, and no data is concerned.
    Exclude,
    /// It is ordered as a read is, but may write. So another compiler's kernel uses its module's variables,
    /// and an `unsafe` kernel what a raw pointer points to.
    Scribble,
}

impl Mode {
    /// Whether other streams' uses of the range must come before or after it, even those that only read.
    #[inline(always)]
    pub fn is_exclusive(self) -> bool {
        matches!(self, Self::Update | Self::Overwrite | Self::Exclude)
    }

    #[inline(always)]
    pub fn concerns_data(self) -> bool {
        !matches!(self, Self::Share | Self::Exclude)
    }
}

/// One command's use of one resource.
#[derive(Clone)]
pub(crate) struct Access<'a> {
    pub resource: &'a Arc<Resource>,
    /// Device addresses, from the first element to the end of the last. Commands are ordered by these.
    pub range: Range<u64>,
    /// The rows, if they leave gaps in the range. Failures are tracked by these.
    pub rows: Option<Shape>,
    pub mode: Mode,
}

impl<'a> Access<'a> {
    #[inline(always)]
    pub fn new(resource: &'a Arc<Resource>, range: Range<u64>, mode: Mode) -> Self {
        Self {
            resource,
            range,
            rows: None,
            mode,
        }
    }

    #[inline(always)]
    pub fn whole(resource: &'a Arc<Resource>, mode: Mode) -> Self {
        Self::new(resource, 0..u64::MAX, mode)
    }
}

/// A command's accesses. Most commands have few, and then this allocates nothing.
pub(crate) type Accesses<'a> = SmallVec<[Access<'a>; 8]>;

#[inline(always)]
pub(super) fn overlap(one: &Range<u64>, other: &Range<u64>) -> bool {
    one.start < other.end && other.start < one.end
}
