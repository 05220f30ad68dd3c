//! The whole launch.

use core::iter::FusedIterator;

pub use crate::grid_barrier::barrier;
pub use crate::plane::stride::{Stride2D, stride_2d};
pub use crate::services::spin_until;
use crate::{Xyz, hint, marker, workitem};

/// The number of workgroups on each axis.
#[doc(alias = "gridDim")]
#[inline(always)]
pub fn size() -> Xyz {
    Xyz::widen(marker::grid_x(), marker::grid_y(), marker::grid_z())
}

/// The number of workgroups in the launch.
#[inline(always)]
pub fn workgroups() -> usize {
    let size = hint::implied_grid();
    size.x * size.y * size.z
}

/// The number of work-items in the launch, at most `isize::MAX`.
#[inline(always)]
pub fn work_items() -> usize {
    marker::work_items() as usize
}

/// This work-item's share of `0..len`. Whatever the grid, each index goes to exactly one work-item.
///
/// ```
/// use rockernel::prelude::*;
///
/// fn count_zeros(values: &[u32], zeros: &Atomic<u32>) {
///     for i in grid::stride(values.len()) {
///         if values[i] == 0 {
///             zeros.fetch_add(1);
///         }
///     }
/// }
/// ```
#[inline(always)]
pub fn stride(len: usize) -> Stride {
    Stride::new(workitem::global_index(), work_items(), len)
}

/// The iterator that [`stride`], [`workgroup::stride`](crate::workgroup::stride) and
/// [`wave::stride`](crate::wave::stride) return.
#[derive(Clone, Debug)]
pub struct Stride {
    next: usize,
    step: usize,
    len: usize,
    /// Only where the step is at least the length.
    once: bool,
}

impl Stride {
    #[inline(always)]
    pub(crate) fn new(next: usize, step: usize, len: usize) -> Self {
        Self {
            next,
            step,
            len,
            once: false,
        }
    }

    /// The same indices, where a launch usually has a work-item for each.
    #[inline(always)]
    pub(crate) fn usually_once(self) -> Self {
        Self {
            once: hint::usually(self.step >= self.len),
            ..self
        }
    }
}

impl Iterator for Stride {
    type Item = usize;

    #[inline(always)]
    fn next(&mut self) -> Option<usize> {
        let index = self.next;
        if index >= self.len {
            return None;
        }
        // Where the compiler knows that both are small, as for the length of a slice, this is a plain addition.
        self.next = match self.once {
            true => self.len,
            false => index.saturating_add(self.step),
        };
        Some(index)
    }
}

impl FusedIterator for Stride {}
