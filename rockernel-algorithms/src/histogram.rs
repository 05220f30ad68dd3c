//! Histograms.

use std::ops::RangeInclusive;

use rockernel::{AsView, AsViewMut, Bits, Launch, View, ViewMut};

use crate::kernels::histogram::{self as kernels, Bins};
use crate::kernels::memory::chunk_len;
use crate::stream::counting;
use crate::{AsStream, Error, Result};

/// What a [`histogram`] counts: an integer of at most 64 bits, `f32` or `f64`.
#[allow(private_bounds, reason = "sealed, with its items out of reach")]
pub trait Sample: Bits + std::fmt::Debug + sealed::Sample {}

mod sealed {
    use super::{Bins, Launch, Result, View, ViewMut};

    pub(crate) trait Sample: Sized {
        /// How `low..=high` is cut in `count` bins, if it can be.
        fn bins(low: Self, high: Self, count: usize) -> Option<Bins>;
        fn count(
            launch: Launch<'_>,
            bins: Bins,
            values: View<'_, Self>,
            counts: ViewMut<'_, u64>,
        ) -> Result<()>;
    }
}

fn integer_bins(low: i128, high: i128, count: usize) -> Option<Bins> {
    let values = u128::try_from(high - low).ok()? + 1;
    let (whole, rest) = (count as u128 / values, count as u128 % values);
    let (upper, rest) = ((rest << 64) / values, (rest << 64) % values);
    Some(Bins {
        range: [low as u64, high as u64],
        scale: [whole, upper, (rest << 64).div_ceil(values)].map(|part| part as u64),
    })
}

fn float_bins(low: f64, high: f64, count: usize) -> Option<Bins> {
    let scale = count as f64 / (high - low);
    (scale > 0.0 && scale.is_finite()).then(|| Bins {
        range: [low, high].map(f64::to_bits),
        scale: [scale.to_bits(), 0, 0],
    })
}

macro_rules! samples {
    ($($($sample:ty),* => $counted:ty, $bins:ident($wide:ty);)*) => {$($(
        impl Sample for $sample {}

        impl sealed::Sample for $sample {
            fn bins(low: Self, high: Self, count: usize) -> Option<Bins> {
                $bins(low as $wide, high as $wide, count)
            }

            fn count(launch: Launch<'_>, bins: Bins, values: View<'_, Self>, mut counts: ViewMut<'_, u64>) -> Result<()> {
                let kernel = kernels::histogram::<$counted, { chunk_len(size_of::<$counted>()) }>();
                Ok(kernel.launch(launch, bins, &values.cast()?, &mut counts)?)
            }
        }
    )*)*};
}

samples! {
    u8, i8 => u8, integer_bins(i128);
    u16, i16 => u16, integer_bins(i128);
    u32, i32 => u32, integer_bins(i128);
    u64, i64, usize, isize => u64, integer_bins(i128);
    f32 => f32, float_bins(f64);
    f64 => f64, float_bins(f64);
}

/// Cuts `range` into a bin for each element of `counts`, and sets those to how many values fall in each.
/// Values outside the range, and NaNs, are not counted.
///
/// An integer `x` goes in bin `(x - low) * bins / (high - low + 1)`, computed exactly. A float goes in
/// `(x - low) * (bins / (high - low))`, computed in `f64`, and `high` itself in the last bin.
///
/// ```
/// let gpu = rockernel::Device::auto()?;
/// let mut counts = gpu.zeros(2)?;
/// rockernel_algorithms::histogram(&gpu, &gpu.upload(&[0u8, 4, 5, 10])?, 0..=9, &mut counts)?;
/// assert_eq!(counts.to_vec()?, [2, 1]);
/// # Ok::<(), rockernel_algorithms::Error>(())
/// ```
///
/// # Errors
///
/// If there are no bins, or 2^32 or more. If the range is empty, or for floats has no finite, positive width.
#[doc(alias("bincount", "histogram_even"))]
pub fn histogram<T: Sample>(
    on: &impl AsStream,
    values: &impl AsView<T>,
    range: RangeInclusive<T>,
    counts: &mut impl AsViewMut<u64>,
) -> Result<()> {
    let (stream, values, mut counts) = (on.to_stream()?, values.as_view(), counts.as_view_mut());
    let count = counts.len();
    let bins = T::bins(*range.start(), *range.end(), count);
    let Some(bins) = bins.filter(|_| (1..1 << 32).contains(&count)) else {
        return Err(Error::invalid_value(
            format_args!("the range {range:?} cannot be cut into {count} bins"),
            "give a finite range from low to high, and at least 1 bin but fewer than 2^32",
        ));
    };
    stream.fill(&mut counts, 0)?;
    T::count(counting(&stream, values.len()), bins, values, counts)
}
