//! Sparse matrices in compressed rows.

use std::fmt;

use rockernel::{AsView, AsViewMut, Bits, Buffer, ViewMut};

use crate::error::same_shape;
use crate::gemv::check_shapes;
use crate::kernels::{GROUP, gemv as kernels};
use crate::stream::workgroups;
use crate::{AsStream, Error, Real, Result};

/// A sparse matrix in compressed rows, whose indices have been checked.
///
/// Row `i` has the entries from `offsets[i]` up to `offsets[i + 1]`, each with a column and a value. They
/// may be in any order, and those in one place add up. There are at most 2^32 columns.
///
/// ```
/// use rockernel_algorithms::{Csr, spmv};
///
/// let gpu = rockernel::Device::auto()?;
/// let a = Csr::from_triplets(&gpu, [2, 3], &[(1, 0, 5.0f32), (0, 2, 7.0)])?;
/// let mut y = gpu.alloc(2)?;
/// spmv(&gpu, 1.0, &a, &gpu.upload(&[1.0, 2.0, 3.0])?, 0.0, &mut y)?;
/// assert_eq!(y.to_vec()?, [21.0, 5.0]);
/// # Ok::<(), rockernel_algorithms::Error>(())
/// ```
#[doc(alias("sparse", "CsrMatrix"))]
pub struct Csr<T> {
    shape: [usize; 2],
    offsets: Buffer<usize>,
    columns: Buffer<u32>,
    values: Buffer<T>,
}

impl<T: Bits> Csr<T> {
    /// Takes the three arrays of a matrix of `[rows, columns]`. It waits while the device checks them.
    ///
    /// # Errors
    ///
    /// Unless there is an offset for each row and one more, which rise from 0 to the number of values,
    /// and for each value a column inside the shape. The message has the first index at fault.
    pub fn new(
        on: &impl AsStream,
        shape: [usize; 2],
        offsets: Buffer<usize>,
        columns: Buffer<u32>,
        values: Buffer<T>,
    ) -> Result<Self> {
        let (stream, [rows, width], len) = (on.to_stream()?, check_width(shape)?, values.len());
        same_shape(&[columns.len()], &[len], "each value needs one column")?;
        if offsets.len().checked_sub(1) != Some(rows) {
            let rule = "a sparse matrix needs an offset for each row, and one more";
            return Err(Error::shape(&shape, &[offsets.len()], rule));
        }
        let (first, last) = (element(&offsets, 0)?, element(&offsets, rows)?);
        if (first, last) != (0, len) {
            return Err(Error::invalid_value(
                format_args!("the offsets run from {first} to {last}, and there are {len} values"),
                "start them at 0, and end them with the number of values",
            ));
        }

        let mut faults = stream.device().upload(&[u64::MAX; 2])?;
        let launch = workgroups(&stream, offsets.len().max(len).div_ceil(16 * GROUP));
        kernels::find_faults().launch(launch, width, &offsets, &columns, &mut faults)?;
        let faults = faults.to_vec()?;
        let (row, entry) = (faults[0] as usize, faults[1] as usize);
        if row <= rows {
            let (before, offset) = (element(&offsets, row - 1)?, element(&offsets, row)?);
            return Err(Error::invalid_value(
                format_args!("offset {row} is {offset}, below the {before} before it"),
                "give each row the number of entries in all earlier rows",
            ));
        }
        if entry < len {
            let column = element(&columns, entry)?;
            return Err(Error::invalid_value(
                format_args!("entry {entry} is in column {column}, outside the shape {shape:?}"),
                FROM_ZERO,
            ));
        }
        Ok(Self {
            shape,
            offsets,
            columns,
            values,
        })
    }

    /// Compresses entries of `(row, column, value)` on the host, and uploads them. Within a row they keep
    /// their order.
    ///
    /// # Errors
    ///
    /// If an entry is outside the shape, or there is too little memory.
    #[doc(alias = "coo")]
    pub fn from_triplets(
        on: &impl AsStream,
        shape: [usize; 2],
        entries: &[(usize, usize, T)],
    ) -> Result<Self> {
        let (stream, [rows, width]) = (on.to_stream()?, check_width(shape)?);
        let mut offsets = Vec::new();
        offsets
            .try_reserve_exact(rows.saturating_add(1))
            .map_err(|_| {
                let what =
                    format_args!("the host has no memory for the offsets of the shape {shape:?}");
                Error::invalid_value(what, "check how it was computed")
            })?;
        offsets.resize(rows + 1, 0);
        for (index, &(row, column, _)) in entries.iter().enumerate() {
            if row >= rows || column >= width {
                return Err(Error::invalid_value(
                    format_args!(
                        "entry {index} is at ({row}, {column}), outside the shape {shape:?}"
                    ),
                    FROM_ZERO,
                ));
            }
            offsets[row] += 1;
        }
        // Each offset first marks its row's end, and moves to the start as the row fills from the back.
        (0..rows).for_each(|row| offsets[row + 1] += offsets[row]);
        let mut columns = vec![0; entries.len()];
        let mut values = Vec::from_iter(entries.iter().map(|entry| entry.2));
        for &(row, column, value) in entries.iter().rev() {
            offsets[row] -= 1;
            (columns[offsets[row]], values[offsets[row]]) = (column as u32, value);
        }
        let gpu = stream.device();
        Ok(Self {
            shape,
            offsets: gpu.upload(&offsets)?,
            columns: gpu.upload(&columns)?,
            values: gpu.upload(&values)?,
        })
    }

    /// The numbers of rows and of columns.
    pub fn shape(&self) -> [usize; 2] {
        self.shape
    }

    /// Where each row starts, and then the number of entries.
    pub fn offsets(&self) -> &Buffer<usize> {
        &self.offsets
    }

    /// The column of each entry.
    pub fn columns(&self) -> &Buffer<u32> {
        &self.columns
    }

    /// The value of each entry.
    pub fn values(&self) -> &Buffer<T> {
        &self.values
    }

    /// As [`values`](Self::values), for writing.
    pub fn values_mut(&mut self) -> ViewMut<'_, T> {
        self.values.as_view_mut()
    }

    /// Gives the offsets, the columns and the values back.
    pub fn into_buffers(self) -> (Buffer<usize>, Buffer<u32>, Buffer<T>) {
        (self.offsets, self.columns, self.values)
    }
}

impl<T: Bits> fmt::Debug for Csr<T> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let (element, entries) = (std::any::type_name::<T>(), self.values.len());
        write!(f, "Csr<{element}>({:?}, {entries} entries)", self.shape)
    }
}

const FROM_ZERO: &str = "count rows and columns from 0, or enlarge the shape";

fn check_width(shape: [usize; 2]) -> Result<[usize; 2]> {
    if shape[1] > 1 << 32 {
        return Err(Error::invalid_value(
            format_args!("the sparse shape {shape:?} has more than 2^32 columns"),
            "split the matrix by columns",
        ));
    }
    Ok(shape)
}

fn element<T: Bits>(buffer: &Buffer<T>, index: usize) -> Result<T> {
    Ok(buffer.view(index..=index)?.to_vec()?[0])
}

/// Sets `y` to `alpha × a × x + beta × y`. [`Csr`] has an example.
///
/// If `beta` is zero `y` is not read, and if `alpha` is zero `a` and `x` are not.
///
/// # Errors
///
/// Unless `x` has an element for each column of `a`, and `y` one for each row.
#[doc(alias = "csrmv")]
pub fn spmv<T: Real>(
    on: &impl AsStream,
    alpha: T,
    a: &Csr<T>,
    x: &impl AsView<T>,
    beta: T,
    y: &mut impl AsViewMut<T>,
) -> Result<()> {
    let (stream, x, y) = (on.to_stream()?, x.as_view(), y.as_view_mut());
    check_shapes(&a.shape, &[x.len()], &[y.len()])?;
    let alpha = if x.is_empty() { T::ZERO } else { alpha };
    // A lane for every two to four entries of the mean row.
    let team = (a.values.len() / y.len().max(1) / 2).clamp(1, 32).ilog2();
    let launch = workgroups(&stream, y.len().div_ceil(GROUP >> team));
    Ok(T::sparse(launch, team, [alpha, beta], a, x, y)?)
}
