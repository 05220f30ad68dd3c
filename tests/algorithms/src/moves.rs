//! Gather, scatter, reverse and histograms, against loops on the host.

use std::fmt::Debug;
use std::ops::RangeInclusive;

use fastrand::Rng;
use rockernel::emulator::{Checks, ignoring};
use rockernel::{Bits, Device};
use rockernel_algorithms::{Sample, gather, histogram, reverse, scatter};
use test_harness::{Outcome, Test, assert_fails, tests};

use crate::arrays::for_elements;
use crate::support::{Guarded, Numeric, any, lengths, on_each_device};

pub fn tests() -> Vec<Test> {
    tests![
        gather_and_scatter_follow_their_indices,
        a_repeated_index_gets_one_of_its_values_whole,
        an_index_out_of_range_is_reported_and_not_followed,
        reverse_is_that_of_std,
        integers_fall_in_exactly_the_right_bins,
        floats_fall_in_their_bins_and_nans_in_none,
        a_histogram_needs_bins_and_a_range,
    ]
}

fn gather_and_scatter_follow_their_indices() -> Outcome {
    fn check<T: Bits + Debug>(gpu: &Device, rng: &mut Rng) -> Outcome {
        for len in lengths(gpu, rng, 1024).into_iter().step_by(2) {
            let (values, mut indices) = (any::<T>(rng, len + 3), Vec::from_iter(0..len + 3));
            rng.shuffle(&mut indices);
            indices.truncate(len);
            let picked = Vec::from_iter(indices.iter().map(|&index| values[index]));
            let mut spread = any(rng, len + 3);
            let mut gathered = Guarded::new(gpu, rng, &spread[..len])?;
            let mut scattered = Guarded::new(gpu, rng, &spread)?;
            indices
                .iter()
                .for_each(|&index| spread[index] = values[index]);

            let (values, wide) = (gpu.upload(&values)?, gpu.upload(&indices)?);
            let narrow = gpu.upload(&Vec::from_iter(indices.iter().map(|&index| index as u32)))?;
            if rng.bool() {
                gather(gpu, &values, &wide, &mut gathered.view()?)?;
                scatter(gpu, &gathered.view()?, &narrow, &mut scattered.view()?)?;
            } else {
                gather(gpu, &values, &narrow, &mut gathered.view()?)?;
                scatter(gpu, &gathered.view()?, &wide, &mut scattered.view()?)?;
            }
            gathered.holds(&picked, "gather")?;
            scattered.holds(&spread, "scatter")?;
        }
        Ok(())
    }
    on_each_device(|gpu, rng| for_elements!(check(gpu, rng)))
}

fn a_repeated_index_gets_one_of_its_values_whole() -> Outcome {
    fn check<T: Bits + Debug + PartialEq>(gpu: &Device, rng: &mut Rng) -> Outcome {
        for (len, places) in [(342, 1), (1367, 2), (3000, 1000), (5000, 97)] {
            let values = any::<T>(rng, len);
            let indices = Vec::from_iter((0..len).map(|_| rng.usize(..places)));
            let before = any::<T>(rng, places);
            let mut output = Guarded::new(gpu, rng, &before)?;
            let input = gpu.upload(&values)?;
            if rng.bool() {
                scatter(gpu, &input, &gpu.upload(&indices)?, &mut output.view()?)?;
            } else {
                let narrow = Vec::from_iter(indices.iter().map(|&index| index as u32));
                scatter(gpu, &input, &gpu.upload(&narrow)?, &mut output.view()?)?;
            }

            let mut offered = vec![Vec::new(); places];
            for (&index, &value) in indices.iter().zip(&values) {
                offered[index].push(value);
            }
            let after = output.view()?.to_vec()?;
            for (place, value) in after.iter().enumerate() {
                match &offered[place][..] {
                    [] => assert_eq!(*value, before[place]),
                    offered => assert!(offered.contains(value), "nobody wrote {value:?}"),
                }
            }
            output.holds(&after, "the guards")?;
        }
        Ok(())
    }
    on_each_device(|gpu, rng| {
        check::<[u8; 3]>(gpu, rng)?;
        check::<[u16; 3]>(gpu, rng)?;
        check::<[u32; 5]>(gpu, rng)?;
        check::<[u64; 3]>(gpu, rng)?;
        check::<[u64; 40]>(gpu, rng)?;
        // One store moves each of these, and those stores are meant to race.
        ignoring(Checks::RACE, || {
            check::<u16>(gpu, rng)?;
            check::<u64>(gpu, rng)?;
            check::<[u32; 2]>(gpu, rng)
        })
    })
}

fn an_index_out_of_range_is_reported_and_not_followed() -> Outcome {
    on_each_device(|gpu, _| {
        let (input, mut output) = (gpu.upload(&[1u32, 2])?, gpu.zeros(2)?);
        gather(gpu, &input, &gpu.upload(&[0u32, 2])?, &mut output)?;
        assert_fails(output.to_vec(), &["index 2", "length 2"]);
        scatter(gpu, &input, &gpu.upload(&[1u64 << 62, 0])?, &mut output)?;
        assert_fails(output.to_vec(), &["index 4611686018427387904", "length 2"]);
        let mut wide = gpu.zeros::<[u32; 3]>(2)?;
        scatter(gpu, &gpu.zeros(2)?, &gpu.upload(&[0u32, 5])?, &mut wide)?;
        assert_fails(wide.to_vec(), &["index 5", "length 2"]);
        let three = gpu.zeros::<u32>(3)?;
        assert_fails(gather(gpu, &input, &three, &mut output), &["[3]", "[2]"]);
        assert_fails(scatter(gpu, &input, &three, &mut output), &["[3]", "[2]"]);
        Ok(())
    })
}

fn reverse_is_that_of_std() -> Outcome {
    fn check<T: Bits + Debug>(gpu: &Device, rng: &mut Rng) -> Outcome {
        for len in lengths(gpu, rng, 2048) {
            let mut values = any::<T>(rng, len);
            let mut reversed = Guarded::new(gpu, rng, &values)?;
            reverse(gpu, &mut reversed.view()?)?;
            values.reverse();
            reversed.holds(&values, "reverse")?;
        }
        Ok(())
    }
    on_each_device(|gpu, rng| for_elements!(check(gpu, rng)))
}

/// Compares a histogram with the counts of `bin`.
fn compare<T: Sample + PartialOrd>(
    (gpu, rng): (&Device, &mut Rng),
    values: &[T],
    (range, bins): (RangeInclusive<T>, usize),
    bin: impl Fn(T) -> usize,
) -> Outcome {
    let (mut expected, stale) = (vec![0u64; bins], any(rng, bins));
    for &value in values.iter().filter(|value| range.contains(value)) {
        expected[bin(value)] += 1;
    }
    let (mut values, mut counts) = (
        Guarded::new(gpu, rng, values)?,
        Guarded::new(gpu, rng, &stale)?,
    );
    histogram(gpu, &values.view()?, range.clone(), &mut counts.view()?)?;
    counts.holds(&expected, range)
}

/// Around the most that are counted in LDS, too.
fn any_bins(rng: &mut Rng) -> usize {
    [1, 3, 256, 1000, 4096, 4097][rng.usize(..6)]
}

fn integers_fall_in_exactly_the_right_bins() -> Outcome {
    fn check<T>(gpu: &Device, rng: &mut Rng, whole: [T; 2]) -> Outcome
    where
        T: Sample + Ord + Into<i128> + TryFrom<i128>,
    {
        for len in lengths(gpu, rng, 2048).into_iter().step_by(2) {
            let mut ends = if rng.bool() {
                whole.to_vec()
            } else {
                any(rng, 2)
            };
            ends.sort();
            let (low, bins) = (ends[0].into(), any_bins(rng) as i128);
            let width = ends[1].into() - low + 1;
            // Half of the values are at the edges of bins, where rounding would show.
            let mut values = any::<T>(rng, len);
            for value in values.iter_mut().step_by(2) {
                let edge = low + rng.i128(0..=bins) * width / bins + rng.i128(-1..=1);
                *value = T::try_from(edge).unwrap_or(*value);
            }
            let bin = |value: T| ((value.into() - low) * bins / width) as usize;
            compare((gpu, rng), &values, (ends[0]..=ends[1], bins as usize), bin)?;
        }
        Ok(())
    }
    on_each_device(|gpu, rng| {
        check(gpu, rng, [u8::MIN, u8::MAX])?;
        check(gpu, rng, [i16::MIN, i16::MAX])?;
        check(gpu, rng, [i32::MIN, i32::MAX])?;
        check(gpu, rng, [u64::MIN, u64::MAX])?;
        check(gpu, rng, [i64::MIN, i64::MAX])
    })
}

fn floats_fall_in_their_bins_and_nans_in_none() -> Outcome {
    on_each_device(|gpu, rng| {
        for len in lengths(gpu, rng, 1024).into_iter().step_by(2) {
            // Multiples of 1/64, for which the edges of the bins are exact.
            let mut values = Vec::from_iter((0..len).map(|_| f64::from(rng.i16(-600..600)) / 64.0));
            values.extend(f64::SPECIAL.iter().take(6).chain(&[8.0, -8.0]));
            let bins = any_bins(rng);
            let bin = |value: f64| ((value * 64.0 + 512.0) as usize * bins / 1024).min(bins - 1);
            compare((gpu, rng), &values, (-8.0..=8.0, bins), bin)?;
            let values = Vec::from_iter(values.iter().map(|&value| value as f32));
            compare((gpu, rng), &values, (-8.0..=8.0, bins), |value| {
                bin(value.into())
            })?;
        }
        Ok(())
    })
}

fn a_histogram_needs_bins_and_a_range() -> Outcome {
    on_each_device(|gpu, _| {
        let (floats, integers) = (gpu.zeros::<f64>(1)?, gpu.zeros::<i32>(1)?);
        let mut counts = gpu.zeros(4)?;
        for range in [1.0..=1.0, 2.0..=1.0, 0.0..=f64::NAN, f64::MIN..=f64::MAX] {
            assert_fails(histogram(gpu, &floats, range, &mut counts), &["4 bins"]);
        }
        let backwards = RangeInclusive::new(1, 0);
        assert_fails(
            histogram(gpu, &integers, backwards, &mut counts),
            &["1..=0"],
        );
        assert_fails(
            histogram(gpu, &integers, 0..=1, &mut gpu.zeros(0)?),
            &["0 bins"],
        );
        Ok(())
    })
}
