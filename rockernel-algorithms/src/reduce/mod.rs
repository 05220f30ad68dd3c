//! Reductions. Each has a form that waits and returns one value, and an `_axis` form that does not wait.

mod passes;
pub(crate) mod widening;

use rockernel::{AsView, Bits, Stream, View, ViewMut};

pub use self::passes::{Origin, Reducer, Reduction};
use crate::error::same_shape;
use crate::kernels::fold::{Found, Least, Plain};
use crate::kernels::order::Order;
use crate::kernels::reduce as kernels;
use crate::number::sealed::{Addend, Word};
use crate::{Array, ArrayView, AsArray, AsStream, Error, Max, Min, Number, Result, Sum};

/// An operator whose reduction kernel for `T` is built.
///
/// [`Sum`], [`Min`] and [`Max`] have one for each [`Number`]. [`instantiate!`](crate::instantiate)
/// builds others, and is the only supported way to implement this trait.
#[diagnostic::on_unimplemented(
    message = "no kernel is built that reduces `{T}` with `{Self}`",
    note = "in a kernel crate, implement `Operator<{T}>`, and write `instantiate!(Reduce<{T}> for {Self});`"
)]
pub trait Reduce<T: Bits> {
    #[doc(hidden)]
    const __ORIGIN: Origin = Origin::Program;

    #[doc(hidden)]
    fn __reduce(reduction: Reduction<'_>, input: View<'_, T>, output: ViewMut<'_, T>)
    -> Result<()>;
}

impl<T: Number> Reduce<T> for Sum {
    const __ORIGIN: Origin = Origin::BuiltIn;

    fn __reduce(
        reduction: Reduction<'_>,
        input: View<'_, T>,
        mut output: ViewMut<'_, T>,
    ) -> Result<()> {
        reduction.run(T::Addend::sum(), input.cast()?, output.cast_mut()?)
    }
}

macro_rules! extremes {
    ($($operator:ty: $order:expr),*) => {$(
        impl<T: Number> Reduce<T> for $operator {
            const __ORIGIN: Origin = Origin::BuiltIn;

            fn __reduce(reduction: Reduction<'_>, input: View<'_, T>, mut output: ViewMut<'_, T>) -> Result<()> {
                let kernel = T::Word::extreme();
                reduction.passes((kernel, kernel), $order, [input.cast()?; 2], output.cast_mut()?)
            }
        }
    )*};
}

extremes!(Min: T::ORDER, Max: T::ORDER.reversed());

/// Runs `work` to reduce one axis of `input`, or all of them. The program must not get the array of the latter.
fn along<T: Bits, S: Bits>(
    stream: &Stream,
    input: ArrayView<'_, T>,
    axis: Option<usize>,
    origin: Origin,
    work: impl FnOnce(Reduction<'_>, View<'_, T>, ViewMut<'_, S>) -> Result<()>,
) -> Result<Array<S>> {
    let (before, len, after) = match axis {
        Some(axis) => {
            let len = input.layout.size(axis)?;
            (&input.shape()[..axis], len, &input.shape()[axis + 1..])
        }
        None => (&[][..], input.len(), &[][..]),
    };
    let output_shape = [before, after].concat();
    let mut output = match (origin, axis) {
        (Origin::Program, _) => Array::alloc(stream, &output_shape)?,
        // SAFETY: the last pass writes every element.
        (Origin::BuiltIn, Some(_)) => unsafe { Array::result(stream, &output_shape) }?,
        // SAFETY: it does here too, before the download that alone reads it.
        (Origin::BuiltIn, None) => unsafe { Array::temporary(stream, &output_shape) }?,
    };
    let shape = [before.iter().product(), len, after.iter().product()];
    input.packed(stream, |input| {
        work(
            Reduction {
                stream,
                shape,
                origin,
            },
            input,
            output.buffer_mut(),
        )
    })?;
    Ok(output)
}

/// Waits for an array's only element.
fn only<T: Bits>(stream: &Stream, array: Array<T>) -> Result<T> {
    Ok(stream.download(array.buffer())?.wait()?[0])
}

/// A new array of the first or the second word of each pair. `W` has 64 bits.
fn word_of_each<W: Bits>(
    stream: &Stream,
    pairs: &Array<[u64; 2]>,
    word: usize,
) -> Result<Array<W>> {
    let words = pairs.buffer().as_view().cast::<W>()?;
    let chosen = ArrayView::new(&words, &[pairs.len(), 2])?.index_axis(1, word)?;
    Array::new(chosen.to_array(stream)?.into_buffer(), pairs.shape())
}

/// Combines all elements, in row-major order, and waits for the result.
///
/// ```
/// use rockernel_algorithms::{Max, reduce};
///
/// let gpu = rockernel::Device::auto()?;
/// assert_eq!(reduce(&gpu, &gpu.upload(&[2.0, f32::NAN, 3.0])?, Max)?, 3.0);
/// # Ok::<(), rockernel_algorithms::Error>(())
/// ```
///
/// # Errors
///
/// If the input is on another device, if the operator panicked, or if a launch that the input depends on did.
#[doc(alias = "fold")]
pub fn reduce<T: Bits, O: Reduce<T>>(
    on: &impl AsStream,
    input: &impl AsArray<T>,
    _operator: O,
) -> Result<T> {
    let stream = on.to_stream()?;
    only(
        &stream,
        along(&stream, input.as_array(), None, O::__ORIGIN, O::__reduce)?,
    )
}

/// Combines the elements along an axis. The result lacks that axis, and stays on the device.
///
/// For a buffer it has no axes and one element, which an expression broadcasts without a wait.
///
/// ```
/// use rockernel_algorithms::{Array, Sum, reduce_axis};
///
/// let gpu = rockernel::Device::auto()?;
/// let matrix = Array::new(gpu.upload(&[1, 2, 3, 4, 5, 6])?, &[2, 3])?;
/// assert_eq!(reduce_axis(&gpu, &matrix, 0, Sum)?.to_vec()?, [5, 7, 9]);
/// # Ok::<(), rockernel_algorithms::Error>(())
/// ```
///
/// # Errors
///
/// If there is no such axis.
pub fn reduce_axis<T: Bits, O: Reduce<T>>(
    on: &impl AsStream,
    input: &impl AsArray<T>,
    axis: usize,
    _operator: O,
) -> Result<Array<T>> {
    along(
        &on.to_stream()?,
        input.as_array(),
        Some(axis),
        O::__ORIGIN,
        O::__reduce,
    )
}

/// Short for [`reduce`] with [`Sum`]. Integers wrap; [`widening_sum`](crate::widening_sum) is exact.
///
/// # Errors
///
/// As [`reduce`].
pub fn sum<T: Bits>(on: &impl AsStream, input: &impl AsArray<T>) -> Result<T>
where
    Sum: Reduce<T>,
{
    reduce(on, input, Sum)
}

/// The smallest element, as [`Min`] orders them, unless there are none.
///
/// # Errors
///
/// As [`reduce`].
pub fn min<T: Bits>(on: &impl AsStream, input: &impl AsArray<T>) -> Result<Option<T>>
where
    Min: Reduce<T>,
{
    (!input.as_array().is_empty())
        .then(|| reduce(on, input, Min))
        .transpose()
}

/// The largest element, as [`Max`] orders them, unless there are none.
///
/// # Errors
///
/// As [`reduce`].
pub fn max<T: Bits>(on: &impl AsStream, input: &impl AsArray<T>) -> Result<Option<T>>
where
    Max: Reduce<T>,
{
    (!input.as_array().is_empty())
        .then(|| reduce(on, input, Max))
        .transpose()
}

fn products<T: Number>(
    stream: &Stream,
    [x, y]: [ArrayView<'_, T>; 2],
    axis: Option<usize>,
) -> Result<Array<T>> {
    same_shape(x.shape(), y.shape(), "a dot product needs equal shapes")?;
    along(
        stream,
        x,
        axis,
        Origin::BuiltIn,
        |reduction, x, mut output: ViewMut<'_, T>| {
            y.packed(stream, |y| {
                let (kernels, inputs) =
                    ((T::Addend::dot(), T::Addend::sum()), [x.cast()?, y.cast()?]);
                reduction.passes(kernels, Order::UNSIGNED, inputs, output.cast_mut()?)
            })
        },
    )
}

/// The [`Sum`] of the products of corresponding elements. It waits for the result.
///
/// Integers wrap, in the products as in the sum.
///
/// ```
/// let gpu = rockernel::Device::auto()?;
/// let (x, y) = (gpu.upload(&[1.0, 2.0])?, gpu.upload(&[3.0, 4.0])?);
/// assert_eq!(rockernel_algorithms::dot(&gpu, &x, &y)?, 11.0);
/// # Ok::<(), rockernel_algorithms::Error>(())
/// ```
///
/// # Errors
///
/// If the shapes differ, and as [`reduce`].
pub fn dot<T: Number>(on: &impl AsStream, x: &impl AsArray<T>, y: &impl AsArray<T>) -> Result<T> {
    let stream = on.to_stream()?;
    only(
        &stream,
        products(&stream, [x.as_array(), y.as_array()], None)?,
    )
}

/// As [`dot`], along an axis, as [`reduce_axis`] goes.
///
/// # Errors
///
/// If the shapes differ, or there is no such axis.
#[doc(alias = "vecdot")]
pub fn dot_axis<T: Number>(
    on: &impl AsStream,
    x: &impl AsArray<T>,
    y: &impl AsArray<T>,
    axis: usize,
) -> Result<Array<T>> {
    products(&on.to_stream()?, [x.as_array(), y.as_array()], Some(axis))
}

fn locate<T: Number>(
    stream: &Stream,
    input: ArrayView<'_, T>,
    axis: Option<usize>,
    order: Order,
) -> Result<Array<Found>> {
    along(
        stream,
        input,
        axis,
        Origin::BuiltIn,
        |reduction, input, output| {
            let kernels = (T::Word::locate(), kernels::reduce::<Plain<Least, Found>>());
            reduction.passes(kernels, order, [input.cast()?; 2], output)
        },
    )
}

fn position<T: Number>(
    stream: &Stream,
    input: ArrayView<'_, T>,
    order: Order,
) -> Result<Option<usize>> {
    let [_, index] = only(stream, locate(stream, input, None, order)?)?;
    Ok((!input.is_empty()).then_some(index as usize))
}

fn positions<T: Number>(
    stream: &Stream,
    input: ArrayView<'_, T>,
    axis: usize,
    order: Order,
) -> Result<Array<usize>> {
    if input.layout.size(axis)? == 0 {
        return Err(Error::invalid_value(
            format_args!(
                "axis {axis} of the shape {:?} has no element to point at",
                input.shape()
            ),
            "check for an empty array first",
        ));
    }
    word_of_each(stream, &locate(stream, input, Some(axis), order)?, 1)
}

/// The row-major index of the first smallest element, as [`Min`] orders them, unless there are none.
/// It waits for the result.
///
/// ```
/// let gpu = rockernel::Device::auto()?;
/// assert_eq!(rockernel_algorithms::argmin(&gpu, &gpu.upload(&[3, -1, 2, -1])?)?, Some(1));
/// # Ok::<(), rockernel_algorithms::Error>(())
/// ```
///
/// # Errors
///
/// As [`reduce`].
pub fn argmin<T: Number>(on: &impl AsStream, input: &impl AsArray<T>) -> Result<Option<usize>> {
    position(&on.to_stream()?, input.as_array(), T::ORDER)
}

/// As [`argmin`], for the first largest element.
///
/// # Errors
///
/// As [`reduce`].
pub fn argmax<T: Number>(on: &impl AsStream, input: &impl AsArray<T>) -> Result<Option<usize>> {
    position(&on.to_stream()?, input.as_array(), T::ORDER.reversed())
}

/// As [`argmin`], along an axis, as [`reduce_axis`] goes.
///
/// # Errors
///
/// If there is no such axis, or it is empty.
pub fn argmin_axis<T: Number>(
    on: &impl AsStream,
    input: &impl AsArray<T>,
    axis: usize,
) -> Result<Array<usize>> {
    positions(&on.to_stream()?, input.as_array(), axis, T::ORDER)
}

/// As [`argmax`], along an axis, as [`reduce_axis`] goes.
///
/// # Errors
///
/// If there is no such axis, or it is empty.
pub fn argmax_axis<T: Number>(
    on: &impl AsStream,
    input: &impl AsArray<T>,
    axis: usize,
) -> Result<Array<usize>> {
    positions(
        &on.to_stream()?,
        input.as_array(),
        axis,
        T::ORDER.reversed(),
    )
}
