//! Stable radix sorts.

use rockernel::{AsView, AsViewMut, Bits, Buffer, Stream, View, ViewMut};

use crate::error::same_shape;
use crate::kernels::order::Order;
use crate::kernels::sort::{COUNTS, DIGITS, Nothing, Pass, STATUSES, count_digits, sort_pass};
use crate::stream::{counting, workgroups};
use crate::{
    AsStream, Expression, IndexType, Number, Result, Scan, Sum, exclusive_scan_in_place, gather,
};

/// Values that a pass can move along with the keys.
#[derive(Debug)]
pub enum Values<'a> {
    None,
    Narrow(ViewMut<'a, u32>),
    Wide(ViewMut<'a, u64>),
}

/// A word that has sorting kernels.
pub trait Key: Bits {
    fn sort(
        stream: &Stream,
        order: Order,
        keys: ViewMut<'_, Self>,
        values: Values<'_>,
    ) -> Result<()>;
}

/// Runs all passes with the kernel that has these generic arguments.
macro_rules! passes {
    ($stream:ident, $order:ident, $keys:ident, $values:ident, $cells:ident: $value:ty, $items:literal, $tile:literal) => {{
        let (kernel, tiles) = (
            sort_pass::<Self, $value, $items, $tile>(),
            $keys.len().div_ceil($tile),
        );
        let mut cells = $cells(tiles, $keys.as_view())?;
        // SAFETY: the first pass moves a key to each place, and only later ones read them.
        let mut other_keys = unsafe { $stream.alloc_uninit($keys.len()) }?;
        // SAFETY: it moves a value with each key.
        let mut other_values = unsafe { $stream.alloc_uninit($values.len()) }?;
        let mut sides = [
            ($keys, $values),
            (other_keys.as_view_mut(), other_values.as_view_mut()),
        ];
        // Their number is even, so the result ends up where the input was.
        let last = size_of::<Self>() - 1;
        for number in 0..=last {
            let coding = |applies| if applies { $order } else { Order::UNSIGNED };
            let pass = Pass {
                number,
                on_load: coding(number == 0),
                on_store: coding(number == last),
            };
            let [from, to] = &mut sides;
            kernel.launch(
                workgroups($stream, tiles),
                pass,
                &from.0,
                &mut to.0,
                &from.1,
                &mut to.1,
                &mut cells,
            )?;
            sides.swap(0, 1);
        }
        Ok(())
    }};
}

macro_rules! keys {
    ($($key:ty: $chunk:literal, $counters:literal, $none:tt / $none_tile:tt, $narrow:tt / $narrow_tile:tt, $wide:tt / $wide_tile:tt;)*) => {$(
        impl Key for $key {
            fn sort(stream: &Stream, order: Order, keys: ViewMut<'_, Self>, values: Values<'_>) -> Result<()> {
                let cells = |tiles: usize, keys: View<'_, Self>| -> Result<Buffer<u64>> {
                    let mut cells = stream.zeros(STATUSES + tiles * DIGITS)?;
                    let (kernel, counts) = (count_digits::<Self, $chunk, $counters>(), COUNTS..STATUSES);
                    kernel.launch(counting(stream, keys.len()), order, &keys, &mut cells.view_mut(counts)?)?;
                    Ok(cells)
                };
                match values {
                    Values::None => {
                        let mut nothing = stream.alloc::<Nothing>(0)?;
                        let values = nothing.as_view_mut();
                        passes!(stream, order, keys, values, cells: Nothing, $none, $none_tile)
                    }
                    Values::Narrow(values) => passes!(stream, order, keys, values, cells: u32, $narrow, $narrow_tile),
                    Values::Wide(values) => passes!(stream, order, keys, values, cells: u64, $wide, $wide_tile),
                }
            }
        }
    )*};
}

keys! {
    u32: 4, 1024, 32 / 8192, 18 / 4608, 12 / 3072;
    u64: 2, 2048, 18 / 4608, 12 / 3072, 9 / 2304;
}

fn sort_with<K: Number>(
    stream: &Stream,
    order: Order,
    mut keys: ViewMut<'_, K>,
    values: Values<'_>,
) -> Result<()> {
    if keys.len() < 2 {
        return Ok(());
    }
    K::Word::sort(stream, order, keys.cast_mut()?, values)
}

fn pairs<K: Number, V: Bits>(
    stream: &Stream,
    order: Order,
    keys: ViewMut<'_, K>,
    mut values: ViewMut<'_, V>,
) -> Result<()> {
    same_shape(
        &[keys.len()],
        &[values.len()],
        "a sort needs a value for each key",
    )?;
    let fits =
        |bytes: usize| size_of::<V>() == bytes && values.as_ptr().addr().is_multiple_of(bytes);
    if fits(4) {
        sort_with(stream, order, keys, Values::Narrow(values.cast_mut()?))
    } else if fits(8) {
        sort_with(stream, order, keys, Values::Wide(values.cast_mut()?))
    } else if u32::try_from(keys.len()).is_ok() {
        by_indices::<K, V, u32>(stream, order, keys, values)
    } else {
        by_indices::<K, V, u64>(stream, order, keys, values)
    }
}

/// Sorts indices in place of values that a pass cannot move, and then moves each value once.
fn by_indices<K: Number, V: Bits, I: IndexType + From<u8>>(
    stream: &Stream,
    order: Order,
    keys: ViewMut<'_, K>,
    mut values: ViewMut<'_, V>,
) -> Result<()>
where
    Sum: Scan<I>,
{
    let (mut indices, mut unsorted) = (stream.alloc(keys.len())?, stream.alloc(keys.len())?);
    stream.fill(&mut indices, I::from(1))?;
    exclusive_scan_in_place(stream, &mut indices, I::from(0), Sum)?;
    pairs(stream, order, keys, indices.as_view_mut())?;
    stream.copy(&mut unsorted, &values)?;
    gather(stream, &unsorted, &indices, &mut values)
}

/// Sorts the keys in place, smallest first.
///
/// Floats go in the order of `total_cmp`: negative NaNs, the numbers with `-0.0` before `0.0`, and then
/// positive NaNs. A sort takes temporary memory of a little more than its input's size.
///
/// ```
/// let gpu = rockernel::Device::auto()?;
/// let mut keys = gpu.upload(&[2.5, -1.0, 0.5])?;
/// rockernel_algorithms::sort(&gpu, &mut keys)?;
/// assert_eq!(keys.to_vec()?, [-1.0, 0.5, 2.5]);
/// # Ok::<(), rockernel_algorithms::Error>(())
/// ```
///
/// # Errors
///
/// If there is too little memory, and then the keys are as they were.
#[doc(alias = "radix_sort")]
pub fn sort<K: Number>(on: &impl AsStream, keys: &mut impl AsViewMut<K>) -> Result<()> {
    sort_with(&on.to_stream()?, K::ORDER, keys.as_view_mut(), Values::None)
}

/// As [`sort`], largest first.
///
/// # Errors
///
/// As [`sort`].
pub fn sort_descending<K: Number>(on: &impl AsStream, keys: &mut impl AsViewMut<K>) -> Result<()> {
    sort_with(
        &on.to_stream()?,
        K::ORDER.reversed(),
        keys.as_view_mut(),
        Values::None,
    )
}

/// As [`sort`], moving a value of any type with each key. Pairs with equal keys keep their order.
///
/// ```
/// let gpu = rockernel::Device::auto()?;
/// let (mut keys, mut values) = (gpu.upload(&[2, 1, 2, 1])?, gpu.upload(b"abcd")?);
/// rockernel_algorithms::sort_pairs(&gpu, &mut keys, &mut values)?;
/// assert_eq!(values.to_vec()?, b"bdac");
/// # Ok::<(), rockernel_algorithms::Error>(())
/// ```
///
/// # Errors
///
/// If the lengths differ, and as [`sort`].
#[doc(alias = "argsort")]
pub fn sort_pairs<K: Number, V: Bits>(
    on: &impl AsStream,
    keys: &mut impl AsViewMut<K>,
    values: &mut impl AsViewMut<V>,
) -> Result<()> {
    pairs(
        &on.to_stream()?,
        K::ORDER,
        keys.as_view_mut(),
        values.as_view_mut(),
    )
}

/// As [`sort_pairs`], largest first. Pairs with equal keys still keep their order.
///
/// # Errors
///
/// As [`sort_pairs`].
pub fn sort_pairs_descending<K: Number, V: Bits>(
    on: &impl AsStream,
    keys: &mut impl AsViewMut<K>,
    values: &mut impl AsViewMut<V>,
) -> Result<()> {
    pairs(
        &on.to_stream()?,
        K::ORDER.reversed(),
        keys.as_view_mut(),
        values.as_view_mut(),
    )
}

/// Sorts elements of any type by the keys that an [`elementwise!`](crate::elementwise) function gives
/// them, smallest first. Elements with equal keys keep their order.
///
/// ```
/// # rockernel::__module_without_kernels!();
/// rockernel_algorithms::elementwise! {
///     pub fn distance(point: [f32; 2], from: [f32; 2]) -> f32 {
///         (point[0] - from[0]).abs() + (point[1] - from[1]).abs()
///     }
/// }
///
/// // In the application:
/// use rockernel::{Buffer, Device};
/// use rockernel_algorithms::{Result, sort_by_key};
///
/// fn nearest_first(gpu: &Device, points: &mut Buffer<[f32; 2]>) -> Result<()> {
///     sort_by_key(gpu, points, |points| distance(points, [0.0, 0.0]))
/// }
/// # fn main() {}
/// ```
///
/// # Errors
///
/// If the expression does not broadcast to a key for each element, and as [`sort`].
pub fn sort_by_key<T: Bits, K: Number>(
    on: &impl AsStream,
    elements: &mut impl AsViewMut<T>,
    key: impl for<'a> FnOnce(&'a View<'a, T>) -> Expression<'a, K>,
) -> Result<()> {
    let (stream, unsorted) = (on.to_stream()?, elements.as_view());
    let mut keys = stream.alloc(unsorted.len())?;
    key(&unsorted).store(&stream, &mut keys)?;
    sort_pairs(&stream, &mut keys, elements)
}
