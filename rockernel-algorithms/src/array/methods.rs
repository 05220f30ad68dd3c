//! The methods that arrays and their views have in common.

use std::fmt;
use std::ops::RangeBounds;

use rockernel::{Bits, Stream, View};

use super::{Array, ArrayView, ArrayViewMut, AsArray, AsArrayMut};
use crate::{AsStream, Error, Result};

macro_rules! shared {
    ($($name:ident $(<$a:lifetime>)?),*) => {$(
        impl<T: Bits> $name<$($a,)? T> {
            /// The size on each axis.
            pub fn shape(&self) -> &[usize] {
                self.layout.shape()
            }

            /// For each axis, how many elements of the buffer one step along it goes.
            pub fn strides(&self) -> &[isize] {
                self.layout.strides()
            }

            /// The number of elements.
            pub fn len(&self) -> usize {
                self.layout.len()
            }

            /// Whether there are no elements.
            pub fn is_empty(&self) -> bool {
                self.len() == 0
            }

            /// A shared view of all of it.
            pub fn view(&self) -> ArrayView<'_, T> {
                self.as_array()
            }

            /// Copies the elements to a new array.
            ///
            /// # Errors
            ///
            /// If there is too little memory, or `on` is another device.
            pub fn to_array(&self, on: &impl AsStream) -> Result<Array<T>> {
                let stream = on.to_stream()?;
                // SAFETY: the copy writes every element.
                let mut array = unsafe { Array::result(&stream, self.shape()) }?;
                crate::copy(&stream, &mut array, self)?;
                Ok(array)
            }

            /// Waits for the work that writes the elements, and copies them in row-major order.
            ///
            /// # Errors
            ///
            /// As [`Buffer::to_vec`](rockernel::Buffer::to_vec).
            pub fn to_vec(&self) -> Result<Vec<T>> {
                download(self.as_array())
            }
        }

        impl<T: Bits> fmt::Debug for $name<$($a,)? T> {
            fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
                let (name, element) = (stringify!($name), std::any::type_name::<T>());
                write!(f, "{name}<{element}>({:?}, strides {:?})", self.shape(), self.strides())
            }
        }
    )*};
}

shared!(Array, ArrayView<'_>, ArrayViewMut<'_>);

fn download<T: Bits>(array: ArrayView<'_, T>) -> Result<Vec<T>> {
    if let Some(elements) = array.as_contiguous() {
        return Ok(elements.to_vec()?);
    }
    let device = array.memory.device().ok_or_else(|| {
        Error::invalid_value(
            "the array is over a host slice",
            "upload it to a buffer first",
        )
    })?;
    Ok(array.to_array(device)?.buffer.to_vec()?)
}

impl<T: Bits> ArrayView<'_, T> {
    /// Calls `work` on the elements in row-major order, which are copied if they lie otherwise.
    pub(crate) fn packed<R>(
        self,
        stream: &Stream,
        work: impl FnOnce(View<'_, T>) -> Result<R>,
    ) -> Result<R> {
        match self.as_contiguous() {
            Some(elements) => work(elements),
            None => work(self.to_array(stream)?.buffer.view(..)?),
        }
    }
}

/// The methods that give another view. `$receiver` is how they take `self`.
macro_rules! slicing {
    ([$($receiver:tt)*] $whole:expr => $view:ty) => {
        /// The elements whose index on `axis` is in `range`.
        ///
        /// # Errors
        ///
        /// If there is no such axis, or the range is not inside it.
        pub fn slice_axis($($receiver)*, axis: usize, range: impl RangeBounds<usize>) -> Result<$view> {
            let mut view = $whole;
            view.layout = view.layout.slice_axis(axis, range)?;
            Ok(view)
        }

        /// Every `step`th element along `axis`: from the first, or if it is negative from the last.
        ///
        /// # Errors
        ///
        /// If there is no such axis, or the step is zero.
        pub fn step_axis($($receiver)*, axis: usize, step: isize) -> Result<$view> {
            let mut view = $whole;
            view.layout = view.layout.step_axis(axis, step)?;
            Ok(view)
        }

        /// The elements at `index` on `axis`, without that axis: a matrix's row or column.
        ///
        /// # Errors
        ///
        /// If there is no such axis, or the index is not inside it.
        pub fn index_axis($($receiver)*, axis: usize, index: usize) -> Result<$view> {
            let mut view = $whole;
            view.layout = view.layout.index_axis(axis, index)?;
            Ok(view)
        }

        /// The same elements with one more axis, of size 1, at position `axis`.
        ///
        /// # Errors
        ///
        /// If that is beyond the end of the shape, or there would be too many axes.
        pub fn insert_axis($($receiver)*, axis: usize) -> Result<$view> {
            let mut view = $whole;
            view.layout = view.layout.insert_axis(axis)?;
            Ok(view)
        }

        /// The same elements with their axes in another order: axis `i` is the old `axes[i]`.
        ///
        /// # Errors
        ///
        /// Unless `axes` names each axis once.
        pub fn permuted_axes($($receiver)*, axes: &[usize]) -> Result<$view> {
            let mut view = $whole;
            view.layout = view.layout.permuted_axes(axes)?;
            Ok(view)
        }

        /// The same elements with their axes in reverse order: a matrix's transpose.
        pub fn t($($receiver)*) -> $view {
            let mut view = $whole;
            view.layout = view.layout.transposed();
            view
        }

        /// The same elements, in row-major order, in another shape.
        ///
        /// # Errors
        ///
        /// If it has another number of elements, or they do not follow each other in memory.
        pub fn reshape($($receiver)*, shape: &[usize]) -> Result<$view> {
            let mut view = $whole;
            view.layout = view.layout.reshape(shape)?;
            Ok(view)
        }
    };
}

impl<T: Bits> Array<T> {
    slicing!([&self] self.as_array() => ArrayView<'_, T>);

    /// A mutable view of all of it, which can be sliced further.
    pub fn view_mut(&mut self) -> ArrayViewMut<'_, T> {
        self.as_array_mut()
    }

    /// As [`ArrayView::broadcast`].
    ///
    /// # Errors
    ///
    /// If it does not broadcast to `shape`.
    pub fn broadcast(&self, shape: &[usize]) -> Result<ArrayView<'_, T>> {
        self.view().broadcast(shape)
    }
}

impl<T: Bits> ArrayViewMut<'_, T> {
    slicing!([self] self => Self);

    /// A mutable view of all of it, which can be sliced without giving this one up.
    pub fn view_mut(&mut self) -> ArrayViewMut<'_, T> {
        self.as_array_mut()
    }
}

impl<T: Bits> ArrayView<'_, T> {
    slicing!([self] self => Self);

    /// Repeats the elements to fill `shape`: along new axes at the front, and along those of size 1.
    ///
    /// # Errors
    ///
    /// If, counting from the last axis, one of its sizes is neither 1 nor that in `shape`.
    pub fn broadcast(mut self, shape: &[usize]) -> Result<Self> {
        self.layout = self.layout.broadcast(shape)?;
        Ok(self)
    }
}
