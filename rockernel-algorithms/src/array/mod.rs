//! Arrays of any number of axes, over buffers.

#[cfg(feature = "ndarray")]
mod convert;
mod layout;
mod methods;

use rockernel::{AsView, AsViewMut, Bits, Buffer, Stream, View, ViewMut};

pub(crate) use self::layout::{Layout, common_shape};
use crate::{AsStream, Result};

/// A [`Buffer`] with a shape of up to six axes. The last axis is the one along which elements are
/// neighbours, as in `ndarray` and NumPy.
///
/// Slicing gives views, and moves no data.
///
/// ```
/// use rockernel_algorithms::Array;
///
/// let gpu = rockernel::Device::auto()?;
/// let matrix = Array::new(gpu.upload(&[1, 2, 3, 4, 5, 6])?, &[2, 3])?;
/// assert_eq!(matrix.index_axis(0, 1)?.to_vec()?, [4, 5, 6]);
/// assert_eq!(matrix.slice_axis(1, 1..)?.step_axis(0, -1)?.to_vec()?, [5, 6, 2, 3]);
/// # Ok::<(), rockernel_algorithms::Error>(())
/// ```
#[doc(alias("ROCArray", "tensor", "matrix"))]
pub struct Array<T> {
    buffer: Buffer<T>,
    layout: Layout,
}

/// A shared borrow of elements of a buffer, with a shape and strides.
#[derive(Clone, Copy)]
pub struct ArrayView<'a, T> {
    /// All that the layout may reach.
    pub(crate) memory: View<'a, T>,
    pub(crate) layout: Layout,
}

/// A mutable borrow of elements of a buffer, with a shape and strides.
///
/// ```
/// use rockernel_algorithms::{Array, copy};
///
/// let gpu = rockernel::Device::auto()?;
/// let mut matrix = Array::zeros(&gpu, &[2, 2])?;
/// copy(&gpu, &mut matrix.view_mut().index_axis(1, 0)?, &gpu.upload(&[7, 8])?)?;
/// assert_eq!(matrix.to_vec()?, [7, 0, 8, 0]);
/// # Ok::<(), rockernel_algorithms::Error>(())
/// ```
pub struct ArrayViewMut<'a, T> {
    /// All that the layout may reach.
    pub(crate) memory: ViewMut<'a, T>,
    pub(crate) layout: Layout,
}

impl<T: Bits> Array<T> {
    /// Gives a buffer a shape.
    ///
    /// # Errors
    ///
    /// If the shape has another number of elements, or too many axes.
    pub fn new(buffer: Buffer<T>, shape: &[usize]) -> Result<Self> {
        let layout = Layout::covering(buffer.len(), shape)?;
        Ok(Self { buffer, layout })
    }

    /// An array of zeros.
    ///
    /// # Errors
    ///
    /// If the shape has too many axes, or there is too little memory.
    pub fn zeros(on: &impl AsStream, shape: &[usize]) -> Result<Self> {
        let layout = Layout::row_major(shape)?;
        let buffer = on.to_stream()?.zeros(layout.len())?;
        Ok(Self { buffer, layout })
    }

    /// An array whose elements are about to be written, as [`Stream::alloc`] gives them.
    ///
    /// # Errors
    ///
    /// As [`zeros`](Self::zeros).
    pub fn alloc(on: &impl AsStream, shape: &[usize]) -> Result<Self> {
        let layout = Layout::row_major(shape)?;
        let buffer = on.to_stream()?.alloc(layout.len())?;
        Ok(Self { buffer, layout })
    }

    /// An array that is not zeroed, for an algorithm's own use.
    ///
    /// # Safety
    ///
    /// Work on `stream` that cannot panic must write each element before anything reads it.
    pub(crate) unsafe fn temporary(stream: &Stream, shape: &[usize]) -> Result<Self> {
        let layout = Layout::row_major(shape)?;
        // SAFETY: the caller's promise.
        let buffer = unsafe { stream.alloc_uninit(layout.len()) }?;
        Ok(Self { buffer, layout })
    }

    /// As [`temporary`](Self::temporary), for an array that the program gets.
    ///
    /// # Safety
    ///
    /// Work that cannot panic and that writes each element must be submitted to `stream` before that.
    pub(crate) unsafe fn result(stream: &Stream, shape: &[usize]) -> Result<Self> {
        // A stream that is being captured refuses queries. Its work has not run when the program gets the array.
        if stream.is_idle().is_err() {
            return Self::alloc(stream, shape);
        }
        // SAFETY: whatever reads the elements is ordered after that work.
        unsafe { Self::temporary(stream, shape) }
    }

    /// The elements in row-major order, as a kernel takes them.
    pub fn buffer(&self) -> &Buffer<T> {
        &self.buffer
    }

    /// As [`buffer`](Self::buffer), for writing.
    pub fn buffer_mut(&mut self) -> ViewMut<'_, T> {
        self.buffer.as_view_mut()
    }

    /// Gives the buffer back.
    pub fn into_buffer(self) -> Buffer<T> {
        self.buffer
    }
}

/// An array of one axis.
impl<T: Bits> From<Buffer<T>> for Array<T> {
    fn from(buffer: Buffer<T>) -> Self {
        let layout = Layout::line(buffer.len());
        Self { buffer, layout }
    }
}

impl<'a, T: Bits> ArrayView<'a, T> {
    /// Gives a borrowed buffer or view a shape.
    ///
    /// # Errors
    ///
    /// As [`Array::new`].
    pub fn new(elements: &'a impl AsView<T>, shape: &[usize]) -> Result<Self> {
        let memory = elements.as_view();
        let layout = Layout::covering(memory.len(), shape)?;
        Ok(Self { memory, layout })
    }

    /// The elements as a kernel takes them, if they follow each other in row-major order.
    pub fn as_contiguous(&self) -> Option<View<'a, T>> {
        let Layout { start, .. } = self.layout;
        let elements = self.memory.view(start..start + self.len()).ok();
        elements.filter(|_| self.layout.is_contiguous())
    }
}

impl<'a, T: Bits> ArrayViewMut<'a, T> {
    /// Gives a borrowed buffer or view a shape.
    ///
    /// # Errors
    ///
    /// As [`Array::new`].
    pub fn new(elements: &'a mut impl AsViewMut<T>, shape: &[usize]) -> Result<Self> {
        let memory = elements.as_view_mut();
        let layout = Layout::covering(memory.len(), shape)?;
        Ok(Self { memory, layout })
    }

    /// The elements as a kernel takes them, if they follow each other in row-major order.
    pub fn as_contiguous_mut(&mut self) -> Option<ViewMut<'_, T>> {
        let Layout { start, .. } = self.layout;
        let elements = self.memory.view_mut(start..start + self.layout.len()).ok();
        elements.filter(|_| self.layout.is_contiguous())
    }
}

mod sealed {
    pub trait Sealed<T> {}
    pub trait Mutable<T> {}
}

/// An array or a view of one. A plain [`Buffer`], [`View`] or [`ViewMut`] counts as having one axis.
#[diagnostic::on_unimplemented(
    message = "`{Self}` is not an array, a buffer or a view of `{T}`",
    label = "expected `&array`, `&buffer` or `&view`, with elements of type `{T}`"
)]
pub trait AsArray<T>: sealed::Sealed<T> {
    /// A view of all of it.
    fn as_array(&self) -> ArrayView<'_, T>;
}

/// What [`AsArray`] covers, but for shared views.
#[diagnostic::on_unimplemented(
    message = "`{Self}` is not an array, a buffer or a mutable view of `{T}`",
    label = "expected `&mut array`, `&mut buffer` or `&mut view`, with elements of type `{T}`"
)]
pub trait AsArrayMut<T>: AsArray<T> + sealed::Mutable<T> {
    /// A mutable view of all of it.
    fn as_array_mut(&mut self) -> ArrayViewMut<'_, T>;
}

macro_rules! arrays {
    ($($type:ty: |$this:ident| $memory:expr, $layout:expr $(, $mutable:ident)?;)*) => {$(
        impl<T: Bits> sealed::Sealed<T> for $type {}

        impl<T: Bits> AsArray<T> for $type {
            fn as_array(&self) -> ArrayView<'_, T> {
                let $this = self;
                ArrayView { layout: $layout, memory: $memory.as_view() }
            }
        }

        $(
            impl<T: Bits> sealed::Mutable<T> for $type {}

            impl<T: Bits> AsArrayMut<T> for $type {
                fn as_array_mut(&mut self) -> ArrayViewMut<'_, T> {
                    let $this = self;
                    ArrayViewMut { layout: $layout, memory: $memory.$mutable() }
                }
            }
        )?
    )*};
}

arrays! {
    Array<T>: |this| this.buffer, this.layout, as_view_mut;
    ArrayView<'_, T>: |this| this.memory, this.layout;
    ArrayViewMut<'_, T>: |this| this.memory, this.layout, as_view_mut;
    Buffer<T>: |this| this, Layout::line(this.len()), as_view_mut;
    View<'_, T>: |this| this, Layout::line(this.len());
    ViewMut<'_, T>: |this| this, Layout::line(this.len()), as_view_mut;
}
