//! What wraps, what follows the profile, and sums that widen, against the host's arithmetic.

use std::fmt::Debug;

use fastrand::Rng;
use ndarray::Axis;
use overflow_kernels::{Plus, middle, wrapping};
use rockernel::{Bits, Device, launch};
use rockernel_algorithms::{
    ArrayView, Integer, Philox, reduce, sum, widening_sum, widening_sum_axis,
};
use test_harness::{Outcome, Test, assert_fails, tests};

use crate::arrays::{Twins, same_array};
use crate::support::{Guarded, any, lengths, on_each_device};

pub fn tests() -> Vec<Test> {
    tests![
        rockernels_sums_wrap_in_a_users_kernel,
        a_users_arithmetic_follows_the_profile,
        a_widening_sum_is_exact,
        a_widening_sum_goes_along_any_axis_of_any_view,
        a_widening_sum_refuses_an_axis_that_could_overflow,
    ]
}

fn rockernels_sums_wrap_in_a_users_kernel() -> Outcome {
    on_each_device(|gpu, _| {
        let value = i32::MAX - 6;
        let mut random = Philox::from_state([1, 2, 5]);
        let mut cells = gpu.zeros::<i32>(2)?;
        let mut out = gpu.zeros(32)?;
        launch!(wrapping<<<1, 32>>>(value, &mut random, &mut cells, &mut out))?;

        let times = |count: i32| value.wrapping_mul(count);
        let drawn = Philox::from_state([1, 2, 3]).uniform::<u32>()[0].cast_signed();
        let expected = (0..32).map(|lane| {
            [
                times(32),
                times(lane + 1),
                times(lane),
                times(32) & 255,
                drawn,
            ]
        });
        assert_eq!(out.to_vec()?, Vec::from_iter(expected));
        assert_eq!(cells.to_vec()?, [times(32), times(-32)]);
        Ok(())
    })
}

fn a_users_arithmetic_follows_the_profile() -> Outcome {
    const LARGE: u32 = 3_000_000_000;
    let wrapped = LARGE.wrapping_add(LARGE);
    on_each_device(|gpu, _| {
        let values = gpu.upload(&[LARGE; 2])?;
        assert_eq!(sum(gpu, &values)?, wrapped);
        let total = reduce(gpu, &values, Plus);
        let middles = middle(&values, LARGE).eval(gpu)?.to_vec();
        // In this workspace's profiles, overflow checks go with debug assertions.
        if cfg!(debug_assertions) {
            assert_fails(total, &["add with overflow", "overflow/src/lib.rs"]);
            assert_fails(middles, &["add with overflow", "overflow/src/lib.rs"]);
        } else {
            assert_eq!(total?, wrapped);
            assert_eq!(middles?, [wrapped / 2; 2]);
        }
        Ok(())
    })
}

fn exact_sum<'a, T: Integer + TryInto<i128>>(values: impl IntoIterator<Item = &'a T>) -> T::Wide {
    let widened = values
        .into_iter()
        .map(|&value| value.try_into().ok().unwrap());
    widened.sum::<i128>().try_into().ok().unwrap()
}

fn a_widening_sum_is_exact() -> Outcome {
    fn check<T>(gpu: &Device, rng: &mut Rng, [least, most]: [T; 2]) -> Outcome
    where
        T: Integer<Wide: Debug + PartialEq> + TryInto<i128> + Debug,
    {
        let mut cases = Vec::new();
        for len in lengths(gpu, rng, 8192) {
            cases.push(any(rng, len));
        }
        // These are long enough to take a second pass, for every size of element.
        cases.extend([vec![least; 40_000], vec![most; 40_000], any(rng, 40_001)]);
        for values in cases {
            let mut input = Guarded::new(gpu, rng, &values)?;
            let sum = widening_sum(gpu, &input.view()?)?;
            assert_eq!(
                sum,
                exact_sum(&values),
                "of {} up to {most:?}",
                values.len()
            );
        }
        Ok(())
    }
    macro_rules! check {
        ($gpu:ident, $rng:ident: $($integer:ty),*) => {
            $(check($gpu, $rng, [<$integer>::MIN, <$integer>::MAX])?;)*
        };
    }
    on_each_device(|gpu, rng| {
        check!(gpu, rng: u8, i8, u16, i16, u32, i32, u64, i64, usize, isize);
        Ok(())
    })
}

fn a_widening_sum_goes_along_any_axis_of_any_view() -> Outcome {
    fn check<T>(gpu: &Device, rng: &mut Rng) -> Outcome
    where
        T: Integer<Wide: Bits + Debug + PartialEq> + TryInto<i128> + Debug,
    {
        for shape in [&[3, 700][..], &[700, 3], &[4, 0], &[5, 6, 7]] {
            let mut twins = Twins::<T>::any(gpu, rng, shape)?;
            let (host, device) = match rng.bool() {
                true => (twins.0.view_mut(), twins.1.view_mut()),
                false => twins.views(rng)?,
            };
            assert_eq!(widening_sum(gpu, &device)?, exact_sum(&host));
            for axis in 0..host.ndim() {
                let lanes = ndarray::Zip::from(host.lanes(Axis(axis)));
                let sums = lanes.map_collect(|lane| exact_sum(lane));
                same_array(widening_sum_axis(gpu, &device, axis)?.view(), sums.view())?;
            }
        }
        Ok(())
    }
    on_each_device(|gpu, rng| {
        check::<u8>(gpu, rng)?;
        check::<i16>(gpu, rng)?;
        check::<u32>(gpu, rng)?;
        check::<i32>(gpu, rng)
    })
}

fn a_widening_sum_refuses_an_axis_that_could_overflow() -> Outcome {
    on_each_device(|gpu, _| {
        let one = gpu.upload(&[u32::MAX])?;
        let long = ArrayView::new(&one, &[1])?.broadcast(&[(1 << 32) + 2])?;
        assert_fails(
            widening_sum_axis(gpu, &long, 0),
            &["4294967298 `u32`", "in parts"],
        );
        assert_fails(widening_sum_axis(gpu, &one, 1), &["no axis 1"]);
        Ok(())
    })
}
