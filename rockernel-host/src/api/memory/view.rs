//! Borrowed parts of buffers.

use std::marker::PhantomData;

use super::span::Span;
use crate::{Bits, Buffer, Device, Result};

/// A shared borrow of part of a buffer, or of a host slice, in `D` dimensions.
///
/// ```
/// let gpu = rockernel::Device::auto()?;
/// let padded = rockernel::View::from_slice(&[1, 2, -1, 3, 4, -1])?;
/// let mut rows = gpu.zeros_2d::<i32>(2, 2)?;
/// rows.copy_from(&padded.view_pitched(2, 2, 3)?)?;
/// assert_eq!(rows.row(1)?.to_vec()?, [3, 4]);
/// # Ok::<(), rockernel::Error>(())
/// ```
pub struct View<'a, T, const D: usize = 1> {
    pub(crate) span: Span<'a>,
    borrow: PhantomData<&'a [T]>,
}

/// A mutable borrow of part of a buffer, or of a host slice, in `D` dimensions.
///
/// Views that do not overlap can be used at once, also on different streams.
///
/// ```
/// let gpu = rockernel::Device::auto()?;
/// let mut buffer = gpu.upload(&[1, 2, 0, 0])?;
/// let (left, mut right) = buffer.split_at_mut(2)?;
/// right.copy_from(&left)?;
/// assert_eq!(buffer.to_vec()?, [1, 2, 1, 2]);
/// # Ok::<(), rockernel::Error>(())
/// ```
pub struct ViewMut<'a, T, const D: usize = 1> {
    pub(crate) span: Span<'a>,
    borrow: PhantomData<&'a mut [T]>,
}

/// A shared borrow of rows.
pub type View2D<'a, T> = View<'a, T, 2>;
/// A mutable borrow of rows.
pub type View2DMut<'a, T> = ViewMut<'a, T, 2>;
/// A shared borrow of planes of rows.
pub type View3D<'a, T> = View<'a, T, 3>;
/// A mutable borrow of planes of rows.
pub type View3DMut<'a, T> = ViewMut<'a, T, 3>;

impl<T, const D: usize> Clone for View<'_, T, D> {
    fn clone(&self) -> Self {
        *self
    }
}

impl<T, const D: usize> Copy for View<'_, T, D> {}

impl<'a, T, const D: usize> View<'a, T, D> {
    /// `span` must be of `T`s that nothing borrows mutably during `'a`.
    #[inline]
    pub(super) fn new(span: Span<'a>) -> Self {
        Self {
            span,
            borrow: PhantomData,
        }
    }

    #[inline]
    pub(super) fn span(&self) -> Span<'a> {
        self.span
    }

    /// The device that its buffer belongs to. A view of a host slice has none.
    pub fn device(&self) -> Option<&'a Device> {
        self.span.owner.map(|owner| &owner.device)
    }
}

impl<'a, T, const D: usize> ViewMut<'a, T, D> {
    /// `span` must be of `T`s that nothing else borrows during `'a`.
    #[inline]
    pub(super) fn new(span: Span<'a>) -> Self {
        Self {
            span,
            borrow: PhantomData,
        }
    }

    #[inline]
    pub(super) fn span(&self) -> Span<'_> {
        self.span
    }

    /// As [`View::device`].
    pub fn device(&self) -> Option<&'a Device> {
        self.span.owner.map(|owner| &owner.device)
    }
}

impl<'a, T: Bits> View<'a, T> {
    /// Views a host slice, for copies with a pitch. Kernels cannot take it.
    ///
    /// # Errors
    ///
    /// If it has more than `isize::MAX` elements, which only zero-sized ones can.
    pub fn from_slice(elements: &'a [T]) -> Result<Self> {
        Span::pageable(elements.as_ptr(), elements.len()).map(Self::new)
    }
}

impl<'a, T: Bits> ViewMut<'a, T> {
    /// Views a host slice, for copies with a pitch. Kernels cannot take it.
    ///
    /// # Errors
    ///
    /// As [`View::from_slice`].
    pub fn from_slice(elements: &'a mut [T]) -> Result<Self> {
        Span::pageable(elements.as_mut_ptr(), elements.len()).map(Self::new)
    }
}

mod sealed {
    pub trait Sealed<T, const D: usize> {}
    pub trait Mutable<T, const D: usize> {}
}

/// A [`Buffer`], [`View`] or [`ViewMut`]: what a kernel or a copy can read.
#[diagnostic::on_unimplemented(
    message = "`{Self}` is not a {D}-dimensional buffer or view of `{T}`",
    label = "expected `&buffer` or `&view`, with elements of type `{T}`",
    note = "put host data on the device with `gpu.upload(&data)?`; lay rows over a plain buffer with `view_2d`"
)]
pub trait AsView<T, const D: usize = 1>: sealed::Sealed<T, D> {
    /// A view of all of it.
    fn as_view(&self) -> View<'_, T, D>;
}

/// A [`Buffer`] or [`ViewMut`]: what a kernel or a copy can write.
#[diagnostic::on_unimplemented(
    message = "`{Self}` is not a {D}-dimensional buffer or mutable view of `{T}`",
    label = "expected `&mut buffer` or `&mut view`, with elements of type `{T}`",
    note = "make a buffer with `gpu.zeros(len)?`, and a mutable view with `view_mut` or `view_2d_mut`"
)]
pub trait AsViewMut<T, const D: usize = 1>: AsView<T, D> + sealed::Mutable<T, D> {
    /// A mutable view of all of it.
    fn as_view_mut(&mut self) -> ViewMut<'_, T, D>;
}

macro_rules! viewable {
    ($($type:ty),*; mut $($mutable:ty),*) => {
        $(
            impl<T: Bits, const D: usize> sealed::Sealed<T, D> for $type {}

            #[diagnostic::do_not_recommend]
            impl<T: Bits, const D: usize> AsView<T, D> for $type {
                #[inline]
                fn as_view(&self) -> View<'_, T, D> {
                    View::new(self.span())
                }
            }
        )*
        $(
            impl<T: Bits, const D: usize> sealed::Mutable<T, D> for $mutable {}

            #[diagnostic::do_not_recommend]
            impl<T: Bits, const D: usize> AsViewMut<T, D> for $mutable {
                #[inline]
                fn as_view_mut(&mut self) -> ViewMut<'_, T, D> {
                    ViewMut::new(self.span())
                }
            }
        )*
    };
}

viewable!(Buffer<T, D>, View<'_, T, D>, ViewMut<'_, T, D>; mut Buffer<T, D>, ViewMut<'_, T, D>);
