//! The methods that buffers and views have in common.

use std::fmt;
use std::ops::RangeBounds;

use super::copy::{self, on_default_stream, transfer};
use super::span::Span;
use super::{AsView, Buffer, HostRef, HostRefMut, View, ViewMut, bytes_of, fill};
use crate::{Bits, MemoryKind, Result};

/// What needs only `&self`. `$out` is how long a view of it may live.
macro_rules! shared {
    ($name:ident $(<$a:lifetime>)?, $out:lifetime) => {
        impl<$($a,)? T: Bits, const D: usize> $name<$($a,)? T, D> {
            /// The number of elements.
            pub fn len(&self) -> usize {
                self.span().shape.len()
            }

            /// Whether there are no elements.
            pub fn is_empty(&self) -> bool {
                self.len() == 0
            }

            /// The size on each axis: width, then height, then depth.
            pub fn extent(&self) -> [usize; D] {
                std::array::from_fn(|axis| self.span().shape.extent[axis])
            }

            /// Where the elements are.
            pub fn memory_kind(&self) -> MemoryKind {
                self.span().kind()
            }

            /// The first element's address on the device. Work that is given it is not ordered
            /// against other streams, and does not keep the memory alive.
            ///
            /// It zeroes the elements of an `alloc` that nothing has used yet. A callback or a hostcall's
            /// handler cannot wait for that, so take the pointer of such a buffer beforehand.
            pub fn as_ptr(&self) -> *const T {
                std::ptr::with_exposed_provenance(self.span().expose())
            }

            /// Waits for the work that writes the elements, and copies them row after row.
            ///
            /// # Errors
            ///
            /// The panic or fault of a launch that could write them, or from whose output they were computed. Reading
            /// them again then gives what is there.
            ///
            /// Else [`Error::Output`](crate::Error::Output), if what kernels have printed could not be written.
            pub fn to_vec(&self) -> Result<Vec<T>> {
                let mut elements = copy::zeroed_vec(self.len())?;
                self.copy_to_slice(&mut elements)?;
                Ok(elements)
            }

            /// As [`to_vec`](Self::to_vec), into a slice of as many elements.
            ///
            /// # Errors
            ///
            /// Also if the lengths differ.
            pub fn copy_to_slice(&self, to: &mut [T]) -> Result<()> {
                let to = copy::slice_like(to.as_mut_ptr(), to.len(), &self.span(), false)?;
                copy::on_either_default(to, self.span())
            }
        }

        impl<$($a,)? T: Bits> $name<$($a,)? T> {
            /// A view of a range.
            ///
            /// # Errors
            ///
            /// If the range is not inside.
            pub fn view(&self, range: impl RangeBounds<usize>) -> Result<View<$out, T>> {
                self.span().narrow(0, range).map(View::new)
            }

            /// Views of the elements before `at`, and of the rest.
            ///
            /// # Errors
            ///
            /// If `at` is beyond the end.
            pub fn split_at(&self, at: usize) -> Result<(View<$out, T>, View<$out, T>)> {
                Ok(self.span().split(0, at)?.map(View::new).into())
            }

            /// A [`View`] of each `size` elements. The last may be shorter.
            ///
            /// # Errors
            ///
            /// If `size` is zero.
            pub fn chunks(&self, size: usize) -> Result<impl ExactSizeIterator<Item = View<$out, T>>> {
                Ok(self.span().chunks(size)?.map(View::new))
            }

            /// The same bytes as elements of another type.
            ///
            /// # Errors
            ///
            /// If they are not aligned for a `U`, or do not make a whole number of them.
            pub fn cast<U: Bits>(&self) -> Result<View<$out, U>> {
                self.span().cast::<U>().map(View::new)
            }

            /// The first elements as `height` rows of `width`.
            ///
            /// # Errors
            ///
            /// If there are too few.
            pub fn view_2d(&self, width: usize, height: usize) -> Result<View<$out, T, 2>> {
                self.view_pitched(width, height, width)
            }

            /// As [`view_2d`](Self::view_2d), with `pitch` elements from each row's start to the next.
            ///
            /// # Errors
            ///
            /// If there are too few elements, or the pitch is below the width.
            pub fn view_pitched(&self, width: usize, height: usize, pitch: usize) -> Result<View<$out, T, 2>> {
                self.span().reshape([width, height, 1], pitch).map(View::new)
            }

            /// The first elements as `depth` planes of `height` rows of `width`.
            ///
            /// # Errors
            ///
            /// If there are too few.
            pub fn view_3d(&self, width: usize, height: usize, depth: usize) -> Result<View<$out, T, 3>> {
                self.span().reshape([width, height, depth], width).map(View::new)
            }

            /// Waits for the work that writes the elements, and lends them to the host.
            ///
            /// # Errors
            ///
            /// If they are in device memory, and else as [`to_vec`](Self::to_vec).
            pub fn host(&self) -> Result<HostRef<$out, T>> {
                HostRef::new(self.span())
            }
        }

        impl<$($a,)? T: Bits> $name<$($a,)? T, 2> {
            rows!();

            /// A view of a rectangle.
            ///
            /// # Errors
            ///
            /// If it is not inside.
            pub fn view(&self, x: impl RangeBounds<usize>, y: impl RangeBounds<usize>) -> Result<View<$out, T, 2>> {
                self.span().narrow(0, x)?.narrow(1, y).map(View::new)
            }

            /// A view of one row.
            ///
            /// # Errors
            ///
            /// If there is no such row.
            pub fn row(&self, y: usize) -> Result<View<$out, T>> {
                self.span().narrow(1, y..=y).map(View::new)
            }
        }

        impl<$($a,)? T: Bits> $name<$($a,)? T, 3> {
            rows!();

            /// The number of planes.
            pub fn depth(&self) -> usize {
                self.extent()[2]
            }

            /// The elements from the start of one plane to the start of the next.
            pub fn plane_pitch(&self) -> usize {
                self.span().shape.pitch[1]
            }

            /// A view of a box.
            ///
            /// # Errors
            ///
            /// If it is not inside.
            pub fn view(
                &self,
                x: impl RangeBounds<usize>,
                y: impl RangeBounds<usize>,
                z: impl RangeBounds<usize>,
            ) -> Result<View<$out, T, 3>> {
                self.span().narrow(0, x)?.narrow(1, y)?.narrow(2, z).map(View::new)
            }

            /// A view of one plane.
            ///
            /// # Errors
            ///
            /// If there is no such plane.
            pub fn plane(&self, z: usize) -> Result<View<$out, T, 2>> {
                self.span().narrow(2, z..=z).map(View::new)
            }
        }

        impl<$($a,)? T: Bits, const D: usize> fmt::Debug for $name<$($a,)? T, D> {
            fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
                describe::<T>(f, stringify!($name), &self.extent(), self.span())
            }
        }
    };
}

macro_rules! rows {
    () => {
        /// The elements in a row.
        pub fn width(&self) -> usize {
            self.extent()[0]
        }

        /// The number of rows.
        pub fn height(&self) -> usize {
            self.extent()[1]
        }

        /// The elements from the start of one row to the start of the next.
        pub fn pitch(&self) -> usize {
            self.span().shape.pitch[0]
        }
    };
}

/// What needs `&mut self`.
macro_rules! exclusive {
    ($name:ident $(<$a:lifetime>)?) => {
        impl<T: Bits, const D: usize> $name<$($a,)? T, D> {
            /// As [`as_ptr`](Self::as_ptr), for writing.
            pub fn as_mut_ptr(&mut self) -> *mut T {
                self.as_ptr().cast_mut()
            }

            /// Sets every element, on the default stream.
            ///
            /// # Errors
            ///
            /// As [`Stream::fill`](crate::Stream::fill).
            pub fn fill(&mut self, value: T) -> Result<()> {
                let span = self.span();
                on_default_stream(span, |stream| fill::fill(stream, span, bytes_of(&value)))
            }

            /// Copies as many elements from a slice, on the default stream.
            ///
            /// # Errors
            ///
            /// As [`Stream::upload`](crate::Stream::upload).
            pub fn copy_from_slice(&mut self, from: &[T]) -> Result<()> {
                let from = copy::slice_like(from.as_ptr(), from.len(), &self.span(), true)?;
                copy::on_either_default(self.span(), from)
            }

            /// Copies from a buffer or view of the same extent, on the default stream.
            ///
            /// # Errors
            ///
            /// As [`Stream::copy`](crate::Stream::copy).
            pub fn copy_from(&mut self, from: &impl AsView<T, D>) -> Result<()> {
                copy::on_either_default(self.span(), from.as_view().span)
            }
        }

        /// Each `_mut` method fails as its shared twin does.
        #[allow(clippy::missing_errors_doc, reason = "stated once for all")]
        impl<T: Bits> $name<$($a,)? T> {
            /// As [`view`](Self::view), for writing.
            pub fn view_mut(&mut self, range: impl RangeBounds<usize>) -> Result<ViewMut<'_, T>> {
                self.span().narrow(0, range).map(ViewMut::new)
            }

            /// As [`split_at`](Self::split_at), for writing.
            pub fn split_at_mut(&mut self, at: usize) -> Result<(ViewMut<'_, T>, ViewMut<'_, T>)> {
                Ok(self.span().split(0, at)?.map(ViewMut::new).into())
            }

            /// As [`chunks`](Self::chunks), with a [`ViewMut`] of each.
            pub fn chunks_mut(&mut self, size: usize) -> Result<impl ExactSizeIterator<Item = ViewMut<'_, T>>> {
                Ok(self.span().chunks(size)?.map(ViewMut::new))
            }

            /// As [`cast`](Self::cast), for writing.
            pub fn cast_mut<U: Bits>(&mut self) -> Result<ViewMut<'_, U>> {
                self.span().cast::<U>().map(ViewMut::new)
            }

            /// As [`view_2d`](Self::view_2d), for writing.
            pub fn view_2d_mut(&mut self, width: usize, height: usize) -> Result<ViewMut<'_, T, 2>> {
                self.view_pitched_mut(width, height, width)
            }

            /// As [`view_pitched`](Self::view_pitched), for writing.
            pub fn view_pitched_mut(&mut self, width: usize, height: usize, pitch: usize) -> Result<ViewMut<'_, T, 2>> {
                self.span().reshape([width, height, 1], pitch).map(ViewMut::new)
            }

            /// As [`view_3d`](Self::view_3d), for writing.
            pub fn view_3d_mut(&mut self, width: usize, height: usize, depth: usize) -> Result<ViewMut<'_, T, 3>> {
                self.span().reshape([width, height, depth], width).map(ViewMut::new)
            }

            /// As [`host`](Self::host), for writing. It also waits for the work that reads them.
            pub fn host_mut(&mut self) -> Result<HostRefMut<'_, T>> {
                HostRefMut::new(self.span())
            }

            /// Copies the range `from` to the one that starts at `to`, on the default stream.
            ///
            /// # Errors
            ///
            /// If the ranges overlap, or either is not inside.
            pub fn copy_within(&mut self, from: impl RangeBounds<usize>, to: usize) -> Result<()> {
                let from = super::span::bounds(from, self.len(), 0)?;
                let to = to..to.saturating_add(from.len());
                let spans = (self.span().narrow(0, to.clone())?, self.span().narrow(0, from.clone())?);
                if from.start < to.end && to.start < from.end {
                    return Err(crate::Error::Overlap { from, to });
                }
                on_default_stream(spans.0, |stream| transfer(stream, spans.0, spans.1))
            }
        }

        /// Each of these fails if what it names is not inside.
        #[allow(clippy::missing_errors_doc, reason = "stated once for all")]
        impl<T: Bits> $name<$($a,)? T, 2> {
            /// As [`view`](Self::view), for writing.
            pub fn view_mut(&mut self, x: impl RangeBounds<usize>, y: impl RangeBounds<usize>) -> Result<ViewMut<'_, T, 2>> {
                self.span().narrow(0, x)?.narrow(1, y).map(ViewMut::new)
            }

            /// As [`row`](Self::row), for writing.
            pub fn row_mut(&mut self, y: usize) -> Result<ViewMut<'_, T>> {
                self.span().narrow(1, y..=y).map(ViewMut::new)
            }

            /// Mutable views of the rows before `y`, and of the rest.
            pub fn split_rows_mut(&mut self, y: usize) -> Result<(ViewMut<'_, T, 2>, ViewMut<'_, T, 2>)> {
                Ok(self.span().split(1, y)?.map(ViewMut::new).into())
            }
        }

        /// Each of these fails if what it names is not inside.
        #[allow(clippy::missing_errors_doc, reason = "stated once for all")]
        impl<T: Bits> $name<$($a,)? T, 3> {
            /// As [`view`](Self::view), for writing.
            pub fn view_mut(
                &mut self,
                x: impl RangeBounds<usize>,
                y: impl RangeBounds<usize>,
                z: impl RangeBounds<usize>,
            ) -> Result<ViewMut<'_, T, 3>> {
                self.span().narrow(0, x)?.narrow(1, y)?.narrow(2, z).map(ViewMut::new)
            }

            /// As [`plane`](Self::plane), for writing.
            pub fn plane_mut(&mut self, z: usize) -> Result<ViewMut<'_, T, 2>> {
                self.span().narrow(2, z..=z).map(ViewMut::new)
            }
        }
    };
}

shared!(Buffer, '_);
shared!(View<'a>, 'a);
shared!(ViewMut<'a>, '_);
exclusive!(Buffer);
exclusive!(ViewMut<'_>);

fn describe<T>(
    f: &mut fmt::Formatter<'_>,
    name: &str,
    extent: &[usize],
    span: Span<'_>,
) -> fmt::Result {
    let extent: Vec<_> = extent.iter().map(usize::to_string).collect();
    write!(
        f,
        "{name}<{}>({} in {} memory",
        std::any::type_name::<T>(),
        extent.join(" x "),
        span.kind()
    )?;
    match span.owner {
        Some(owner) => write!(f, " of {})", owner.device.name()),
        None => f.write_str(")"),
    }
}
