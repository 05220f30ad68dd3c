//! Copying, transposing, gathering, scattering and reversing elements of any type.

use rockernel::{AsView, AsViewMut, Bits, Stream, View, ViewMut};

use crate::error::same_shape;
use crate::kernels::GROUP;
use crate::kernels::divisor::Divisor;
use crate::kernels::memory::chunk_len;
use crate::kernels::moves::{self as kernels, MOVES, Matrices, Permutation, SIDE};
use crate::stream::workgroups;
use crate::units::with_unit;
use crate::walk::Axes;
use crate::{Array, AsArray, AsArrayMut, AsStream, Result};

/// Copies `from` into `to`, broadcasting it. Either may have any strides.
///
/// ```
/// use rockernel_algorithms::{Array, copy};
///
/// let gpu = rockernel::Device::auto()?;
/// let mut rows = Array::zeros(&gpu, &[2, 3])?;
/// copy(&gpu, &mut rows, &gpu.upload(&[1, 2, 3])?)?;
/// assert_eq!(rows.to_vec()?, [1, 2, 3, 1, 2, 3]);
/// # Ok::<(), rockernel_algorithms::Error>(())
/// ```
///
/// # Errors
///
/// If `from` does not broadcast to the shape of `to`.
#[doc(alias = "assign")]
pub fn copy<T: Bits>(
    on: &impl AsStream,
    to: &mut impl AsArrayMut<T>,
    from: &impl AsArray<T>,
) -> Result<()> {
    let (stream, mut to, from) = (on.to_stream()?, to.as_array_mut(), from.as_array());
    with_unit!(size_of::<T>(), to.memory.as_ptr().addr(), from.memory.as_ptr().addr() => |U| {
        let width = size_of::<T>() / size_of::<U>();
        let Some(axes) = Axes::merged(to.layout, [from.layout], width)? else {
            return Ok(());
        };
        let (from, to) = (&from.memory.cast::<U>()?, &mut to.memory.cast_mut::<U>()?);
        if let Some(plan) = as_transposition(&axes) {
            let squares = plan.squares[0].value * plan.squares[1].value * plan.count;
            kernels::transpose::<U>().launch(workgroups(&stream, squares), plan, from, to)?;
        } else {
            const K: usize = chunk_len(size_of::<U>());
            let (walk, places) = axes.walk(K);
            let launch = workgroups(&stream, walk.chunks.div_ceil(GROUP));
            kernels::copy::<U, K>().launch(launch, walk, places[0], from, to)?;
        }
    });
    Ok(())
}

/// A copy as one of matrices whose rows become columns, if it is that and they are not too thin.
fn as_transposition(Axes { axes, starts }: &Axes) -> Option<Matrices> {
    let (rows, columns, batch) = match &axes[..] {
        [rows, columns] => (rows, columns, None),
        [rows, columns, batch] if columns.strides[1] == 1 => (rows, columns, Some(batch)),
        [rows, batch, columns] => (rows, columns, Some(batch)),
        _ => return None,
    };
    let stride = |side: usize| batch.map_or(0, |batch| batch.strides[side]);
    let crosses = rows.strides[0] == 1 && columns.strides[1] == 1;
    (crosses && rows.size.min(columns.size) >= SIDE / 4).then(|| Matrices {
        rows: rows.size,
        columns: columns.size,
        count: batch.map_or(1, |batch| batch.size),
        squares: [columns, rows].map(|axis| Divisor::new(axis.size.div_ceil(SIDE))),
        from: [starts[1] as isize, rows.strides[1], stride(1)],
        to: [starts[0] as isize, columns.strides[0], stride(0)],
    })
}

/// A new array with the axes of `array` in reverse order: for a matrix, its transpose.
///
/// To transpose into memory that exists, [`copy`] the view `array.t()`.
///
/// # Errors
///
/// If there is too little memory.
pub fn transpose<T: Bits>(on: &impl AsStream, array: &impl AsArray<T>) -> Result<Array<T>> {
    array.as_array().t().to_array(on)
}

mod sealed {
    pub trait Sealed {}
}

/// The type of the indices in [`gather`] and [`scatter`]: `u32`, `u64` or `usize`.
pub trait IndexType: Bits + sealed::Sealed {}

macro_rules! indices {
    ($($type:ty),*) => {$(
        impl sealed::Sealed for $type {}
        impl IndexType for $type {}
    )*};
}

indices!(u32, u64, usize);

/// Sets each `output[i]` to `input[indices[i]]`.
///
/// ```
/// let gpu = rockernel::Device::auto()?;
/// let (input, indices) = (gpu.upload(&[1.5, 2.5, 3.5])?, gpu.upload(&[2u32, 0])?);
/// let mut output = gpu.zeros(2)?;
/// rockernel_algorithms::gather(&gpu, &input, &indices, &mut output)?;
/// assert_eq!(output.to_vec()?, [3.5, 1.5]);
/// # Ok::<(), rockernel_algorithms::Error>(())
/// ```
///
/// # Errors
///
/// If `indices` and `output` differ in length. An index that is out of range is a panic in the kernel,
/// which a read of `output` returns.
#[doc(alias = "take")]
pub fn gather<T: Bits, I: IndexType>(
    on: &impl AsStream,
    input: &impl AsView<T>,
    indices: &impl AsView<I>,
    output: &mut impl AsViewMut<T>,
) -> Result<()> {
    let (indices, output) = (indices.as_view(), output.as_view_mut());
    let rule = "`gather` needs an index for each element of its output";
    same_shape(&[indices.len()], &[output.len()], rule)?;
    permute(&on.to_stream()?, input.as_view(), indices, output, false)
}

/// Sets each `output[indices[i]]` to `input[i]`, and leaves the rest of `output` alone.
///
/// An element that several indices name gets one of their values, whole. Which one can differ from run to
/// run. Unless the elements are of 1, 2, 4 or 8 bytes and aligned to that, it takes 4 bytes of temporary memory
/// for each element of `output`.
///
/// ```
/// let gpu = rockernel::Device::auto()?;
/// let (input, indices) = (gpu.upload(&[7, 8])?, gpu.upload(&[2u32, 0])?);
/// let mut output = gpu.zeros(3)?;
/// rockernel_algorithms::scatter(&gpu, &input, &indices, &mut output)?;
/// assert_eq!(output.to_vec()?, [8, 0, 7]);
/// # Ok::<(), rockernel_algorithms::Error>(())
/// ```
///
/// # Errors
///
/// If `input` and `indices` differ in length, or there is too little memory. An index that is out of range is a panic in the kernel,
/// which a read of `output` returns.
pub fn scatter<T: Bits, I: IndexType>(
    on: &impl AsStream,
    input: &impl AsView<T>,
    indices: &impl AsView<I>,
    output: &mut impl AsViewMut<T>,
) -> Result<()> {
    let (input, indices) = (input.as_view(), indices.as_view());
    let rule = "`scatter` needs an index for each element of its input";
    same_shape(&[input.len()], &[indices.len()], rule)?;
    let stream = on.to_stream()?;
    for start in (0..input.len()).step_by(MOST_OWNERS) {
        let part = start..input.len().min(start + MOST_OWNERS);
        permute(
            &stream,
            input.view(part.clone())?,
            indices.view(part)?,
            output.as_view_mut(),
            true,
        )?;
    }
    Ok(())
}

/// How many positions the 32 bits of an element's owner tell apart. A longer scatter goes in parts.
const MOST_OWNERS: usize = 1 << 32;

fn permute<T: Bits, I: IndexType>(
    stream: &Stream,
    from: View<'_, T>,
    indices: View<'_, I>,
    mut to: ViewMut<'_, T>,
    scatters: bool,
) -> Result<()> {
    with_unit!(size_of::<T>(), from.as_ptr().addr(), to.as_ptr().addr() => |U| {
        let width = size_of::<T>() / size_of::<U>();
        let plan = Permutation {
            width: Divisor::new(width),
            units: indices.len() * width,
            limit: if scatters { to.len() } else { from.len() },
            scatters: scatters.into(),
            wide: (size_of::<I>() == 8).into(),
        };
        let positions = indices.len();
        let indices = indices.cast()?;
        // An element of one unit is one store, so two values cannot mix in it.
        let needs_owners = scatters && width > 1;
        // SAFETY: `permute` reads only the owners that the indices name, and `claim` writes those.
        let mut owners = unsafe { stream.alloc_uninit(if needs_owners { to.len() } else { 0 }) }?;
        if needs_owners {
            let launch = workgroups(stream, positions.div_ceil(GROUP));
            kernels::claim().launch(launch, plan, &indices, &mut owners)?;
        }
        let launch = workgroups(stream, plan.units.div_ceil(GROUP * MOVES));
        let from = from.cast()?;
        Ok(kernels::permute::<U>().launch(launch, plan, &indices, &owners, &from, &mut to.cast_mut()?)?)
    })
}

/// Reverses the order of the elements, in place.
///
/// To reverse an array along an axis, take the view `array.step_axis(axis, -1)`.
///
/// ```
/// let gpu = rockernel::Device::auto()?;
/// let mut elements = gpu.upload(&[1, 2, 3])?;
/// rockernel_algorithms::reverse(&gpu, &mut elements)?;
/// assert_eq!(elements.to_vec()?, [3, 2, 1]);
/// # Ok::<(), rockernel_algorithms::Error>(())
/// ```
///
/// # Errors
///
/// If the elements are not on the device of `on`.
pub fn reverse<T: Bits>(on: &impl AsStream, elements: &mut impl AsViewMut<T>) -> Result<()> {
    let (stream, mut elements) = (on.to_stream()?, elements.as_view_mut());
    with_unit!(size_of::<T>(), elements.as_ptr().addr() => |U| {
        let width = size_of::<T>() / size_of::<U>();
        let half = elements.len() / 2 * width;
        let launch = workgroups(&stream, half.div_ceil(GROUP * MOVES));
        let units = &mut elements.cast_mut()?;
        Ok(kernels::reverse::<U>().launch(launch, Divisor::new(width), half, units)?)
    })
}
