//! Matrices as the kernels take them: in rows of whole, aligned chunks.

use std::ops::Range;

use rockernel::{Bits, Stream, View, ViewMut};

use crate::kernels::memory::Wide;
use crate::{Array, ArrayView, ArrayViewMut, Result, copy};

/// The elements that a matrix spans, and its width, height and pitch in chunks.
struct Rows(Range<usize>, [usize; 3]);

const fn chunk_len<T>() -> usize {
    size_of::<Wide>() / size_of::<T>()
}

impl Rows {
    /// There are none if the matrix is empty, or does not lie in such rows.
    fn of<T: Bits>(matrix: ArrayView<'_, T>) -> Option<Self> {
        let (&[height, width], &[pitch, 1]) = (matrix.shape(), matrix.strides()) else {
            return None;
        };
        let pitch = match height {
            1 => width,
            _ => usize::try_from(pitch).ok()?,
        };
        let (start, chunk) = (matrix.layout.start, chunk_len::<T>());
        let first = matrix.memory.as_ptr().addr() / size_of::<T>() + start;
        let fits = (first | width | pitch).is_multiple_of(chunk) && width <= pitch;
        (fits && !matrix.is_empty()).then(|| {
            let end = start + (height - 1) * pitch + width;
            Self(start..end, [width / chunk, height, pitch / chunk])
        })
    }

    /// A new array that a matrix of this shape fits in, with zeros around it. It has at least one chunk.
    ///
    /// # Safety
    ///
    /// As for [`Array::temporary`], of the matrix's own elements.
    unsafe fn padded<T: Bits>(stream: &Stream, shape: &[usize]) -> Result<(Array<T>, Self)> {
        let (height, width) = (shape[0].max(1), shape[1].div_ceil(chunk_len::<T>()).max(1));
        let padded = [height, width * chunk_len::<T>()];
        let array = match shape == padded {
            // SAFETY: the matrix is the whole array.
            true => unsafe { Array::temporary(stream, &padded) }?,
            false => Array::zeros(stream, &padded)?,
        };
        let rows = Self(0..array.len(), [width, height, width]);
        Ok((array, rows))
    }

    fn read<T: Bits>(
        self,
        memory: View<'_, T>,
        work: impl FnOnce(View<'_, Wide, 2>) -> Result<()>,
    ) -> Result<()> {
        let Self(elements, [width, height, pitch]) = self;
        let chunks = memory.view(elements)?.cast()?;
        work(chunks.view_pitched(width, height, pitch)?)
    }

    fn write<T: Bits>(
        self,
        mut memory: ViewMut<'_, T>,
        work: impl FnOnce(ViewMut<'_, Wide, 2>) -> Result<()>,
    ) -> Result<()> {
        let Self(elements, [width, height, pitch]) = self;
        let mut elements = memory.view_mut(elements)?;
        work(
            elements
                .cast_mut()?
                .view_pitched_mut(width, height, pitch)?,
        )
    }
}

/// Whether the elements of a row are closer together than those of a column.
pub(super) fn is_by_rows<T: Bits>(matrix: ArrayView<'_, T>) -> bool {
    matrix.strides()[1].unsigned_abs() <= matrix.strides()[0].unsigned_abs()
}

fn corner<'a, T: Bits>(array: &'a mut Array<T>, shape: &[usize]) -> Result<ArrayViewMut<'a, T>> {
    array
        .view_mut()
        .slice_axis(0, ..shape[0])?
        .slice_axis(1, ..shape[1])
}

/// Calls `work` on a matrix, or on a padded copy.
pub(super) fn read<T: Bits>(
    stream: &Stream,
    matrix: ArrayView<'_, T>,
    work: impl FnOnce(View<'_, Wide, 2>) -> Result<()>,
) -> Result<()> {
    if let Some(rows) = Rows::of(matrix) {
        return rows.read(matrix.memory, work);
    }
    // SAFETY: the copy writes the matrix.
    let (mut array, rows) = unsafe { Rows::padded(stream, matrix.shape()) }?;
    copy(stream, &mut corner(&mut array, matrix.shape())?, &matrix)?;
    rows.read(array.view().memory, work)
}

/// Lets `work` write a matrix, or a padded array that is copied back. That starts as a copy if `reads`.
pub(super) fn write<T: Bits>(
    stream: &Stream,
    mut matrix: ArrayViewMut<'_, T>,
    reads: bool,
    work: impl FnOnce(ViewMut<'_, Wide, 2>) -> Result<()>,
) -> Result<()> {
    if let Some(rows) = Rows::of(matrix.view()) {
        return rows.write(matrix.memory, work);
    }
    // SAFETY: the copy writes the matrix. Without it, the kernel of a product writes all of it and reads none.
    let (mut array, rows) = unsafe { Rows::padded(stream, matrix.shape()) }?;
    if reads {
        copy(stream, &mut corner(&mut array, matrix.shape())?, &matrix)?;
    }
    rows.write(array.view_mut().memory, work)?;
    let result = corner(&mut array, matrix.shape())?;
    copy(stream, &mut matrix, &result)
}
