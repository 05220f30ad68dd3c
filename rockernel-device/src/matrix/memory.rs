//! Where tiles are loaded from and stored to.

use super::SIDE;
use crate::{Bits, Scatter, Shared, SharedSlice};

/// How a tile lies in memory, from its first element on.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum Layout {
    /// Each row is contiguous, and starts this many elements after the one before.
    RowMajor(usize),
    /// Each column is contiguous, and starts this many elements after the one before.
    ColumnMajor(usize),
}

impl Layout {
    #[inline(always)]
    pub(super) fn stride(self) -> usize {
        let (Self::RowMajor(stride) | Self::ColumnMajor(stride)) = self;
        stride
    }

    /// The layout of the transposed tile.
    #[inline(always)]
    pub(super) fn transposed(self) -> Self {
        match self {
            Self::RowMajor(stride) => Self::ColumnMajor(stride),
            Self::ColumnMajor(stride) => Self::RowMajor(stride),
        }
    }

    /// How far an element is from the first, in a tile that is inside its memory.
    #[inline(always)]
    pub(super) fn offset(self, (row, column): (usize, usize)) -> usize {
        match self {
            Self::RowMajor(stride) => row * stride + column,
            Self::ColumnMajor(stride) => column * stride + row,
        }
    }

    /// Panics unless a tile at `start` is inside `len` elements.
    #[inline(always)]
    #[track_caller]
    pub(super) fn check(self, start: usize, len: usize) {
        let last_line = self.stride().saturating_mul(SIDE - 1);
        let last = start.saturating_add(last_line).saturating_add(SIDE - 1);
        assert!(
            last < len,
            "the tile's last element is at index {last}, but the length is {len}"
        );
    }
}

/// What a tile can be loaded from: `&[T]`, [`Scatter`], [`Shared`] or [`SharedSlice`]. The trait is sealed.
#[diagnostic::on_unimplemented(
    message = "a tile of `{T}` cannot be loaded from `{Self}`",
    note = "pass a `&[{T}]`, or a `Scatter`, `Shared` or `SharedSlice` of `{T}`"
)]
#[allow(private_bounds, reason = "sealed, with its items out of reach")]
pub trait Source<T>: Memory<T> {}

/// What a tile can be stored to: [`Scatter`], [`Shared`] or [`SharedSlice`]. The trait is sealed.
#[diagnostic::on_unimplemented(
    message = "a tile of `{T}` cannot be stored to `{Self}`",
    note = "pass a `Scatter`, `Shared` or `SharedSlice` of `{T}`, or write each element from `for_each`"
)]
#[allow(private_bounds, reason = "sealed, with its items out of reach")]
pub trait Target<T>: Source<T> + Racy {}

pub(super) trait Memory<T> {
    const IS_SHARED: bool;

    /// The first element and the number of elements.
    fn extent(&self) -> (*mut T, usize);
}

/// Memory that any work-item may write, since it hands out no references.
trait Racy {}

macro_rules! memories {
    ($([$($generics:tt)*] $memory:ty: shared = $shared:literal;)*) => {$(
        impl<T: Bits, $($generics)*> Source<T> for $memory {}

        impl<T: Bits, $($generics)*> Memory<T> for $memory {
            const IS_SHARED: bool = $shared;

            #[inline(always)]
            fn extent(&self) -> (*mut T, usize) {
                (self.as_ptr() as *mut T, self.len())
            }
        }
    )*};
}

memories! {
    [] &[T]: shared = false;
    [] Scatter<'_, T>: shared = false;
    [const N: usize] Shared<'_, T, N>: shared = true;
    [] SharedSlice<'_, T>: shared = true;
}

impl<T: Bits> Target<T> for Scatter<'_, T> {}
impl<T: Bits, const N: usize> Target<T> for Shared<'_, T, N> {}
impl<T: Bits> Target<T> for SharedSlice<'_, T> {}

impl<T> Racy for Scatter<'_, T> {}
impl<T, const N: usize> Racy for Shared<'_, T, N> {}
impl<T> Racy for SharedSlice<'_, T> {}
