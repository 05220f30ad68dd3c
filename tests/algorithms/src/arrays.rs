//! Views, copies and element-wise expressions, against `ndarray`.

use std::fmt::Debug;

use algorithms_kernels::expressions::{axpy, pick, quotient, weigh};
use fastrand::Rng;
use ndarray::{ArrayD, ArrayViewMutD, Axis, Slice, Zip};
use rockernel::{Bits, Device};
use rockernel_algorithms::{Array, ArrayView, ArrayViewMut, Current, copy, transpose};
use test_harness::{Outcome, Test, assert_fails, tests};

use crate::support::{any, is_real, on_each_device, same};

pub fn tests() -> Vec<Test> {
    tests![
        views_hold_the_elements_that_those_of_ndarray_do,
        a_copy_into_a_view_leaves_the_rest_alone,
        matrices_of_any_shape_and_element_transpose,
        expressions_broadcast_as_ndarray_does,
        an_expression_works_in_place_at_any_alignment,
        operands_can_be_many_and_of_mixed_types,
        an_expression_sees_only_real_elements_and_reports_a_panic,
        shapes_that_do_not_match_are_both_shown,
        slicing_outside_an_array_is_an_error,
        a_cast_view_has_the_same_bytes_or_is_refused,
    ]
}

/// An array on the host, and its copy on the device.
pub struct Twins<T>(pub ArrayD<T>, pub Array<T>);

impl<T: Bits> Twins<T> {
    pub fn new(gpu: &Device, shape: &[usize], values: Vec<T>) -> Outcome<Self> {
        let host = ArrayD::from_shape_vec(shape, values)?;
        let device = Array::from_ndarray(gpu, &host)?;
        Ok(Self(host, device))
    }

    pub fn any(gpu: &Device, rng: &mut Rng, shape: &[usize]) -> Outcome<Self> {
        Self::new(gpu, shape, any(rng, shape.iter().product()))
    }

    /// The same random view of both.
    pub fn views(&mut self, rng: &mut Rng) -> Outcome<(ArrayViewMutD<'_, T>, ArrayViewMut<'_, T>)> {
        let (mut host, mut device) = (self.0.view_mut(), self.1.view_mut());
        for _ in 0..rng.usize(..4) {
            let rank = host.ndim();
            let Some(axis) = rng.choice(0..rank) else {
                break;
            };
            let size = host.len_of(Axis(axis));
            match rng.u8(..5) {
                0 => {
                    let range = rng.usize(..=size / 2)..rng.usize(size / 2..=size);
                    host.slice_axis_inplace(Axis(axis), range.clone().into());
                    device = device.slice_axis(axis, range)?;
                }
                1 => {
                    let step = [-3, -1, -1, 2][rng.usize(..4)];
                    host.slice_axis_inplace(Axis(axis), Slice::new(0, None, step));
                    device = device.step_axis(axis, step)?;
                }
                2 if size != 0 => {
                    let index = rng.usize(..size);
                    host = host.index_axis_move(Axis(axis), index);
                    device = device.index_axis(axis, index)?;
                }
                3 if rank < 6 => {
                    let axis = rng.usize(..=rank);
                    (host, device) = (host.insert_axis(Axis(axis)), device.insert_axis(axis)?);
                }
                _ => {
                    let mut axes = Vec::from_iter(0..rank);
                    rng.shuffle(&mut axes);
                    (host, device) = (host.permuted_axes(&*axes), device.permuted_axes(&axes)?);
                }
            }
        }
        Ok((host, device))
    }
}

/// A shape of up to six axes, and a few hundred elements or now and then none.
pub fn any_shape(rng: &mut Rng) -> Vec<usize> {
    let rank = rng.usize(..=6);
    let largest = [1, 700, 40, 11, 6, 4, 3][rank];
    let mut size = || {
        if rng.u8(..30) == 0 {
            0
        } else {
            rng.usize(1..=largest)
        }
    };
    (0..rank).map(|_| size()).collect()
}

pub fn cases(gpu: &Device, emulated: usize) -> std::ops::Range<usize> {
    0..emulated * if is_real(gpu) { 10 } else { 1 }
}

pub fn same_array<T: Bits + Debug>(
    actual: ArrayView<'_, T>,
    expected: ndarray::ArrayViewD<'_, T>,
) -> Outcome {
    same(actual.shape(), expected.shape(), "the shape")?;
    let expected = Vec::from_iter(expected.iter().copied());
    same(&actual.to_vec()?, &expected, actual)
}

/// Calls a generic function for elements of every unit, and of several units.
macro_rules! for_elements {
    ($test:ident($($argument:expr),*)) => {{
        $test::<u8>($($argument),*)?;
        $test::<i16>($($argument),*)?;
        $test::<f32>($($argument),*)?;
        $test::<f64>($($argument),*)?;
        $test::<[u8; 3]>($($argument),*)?;
        $test::<[u32; 5]>($($argument),*)
    }};
}
pub(crate) use for_elements;

fn views_hold_the_elements_that_those_of_ndarray_do() -> Outcome {
    fn check<T: Bits + Debug>(gpu: &Device, rng: &mut Rng) -> Outcome {
        for _ in cases(gpu, 25) {
            let shape = any_shape(rng);
            let mut twins = Twins::<T>::any(gpu, rng, &shape)?;
            let (host, device) = twins.views(rng)?;
            same_array(device.view(), host.view())?;
            same_array(
                Array::from_ndarray(gpu, &host)?.view(),
                device.to_ndarray()?.view(),
            )?;
            let contiguous = device.view().as_contiguous().is_some();
            assert_eq!(contiguous, host.is_standard_layout(), "{device:?}");
        }
        Ok(())
    }
    on_each_device(|gpu, rng| for_elements!(check(gpu, rng)))
}

/// A shape that broadcasts to `shape`.
fn part_of(rng: &mut Rng, shape: &[usize]) -> Vec<usize> {
    let skipped = if rng.bool() {
        0
    } else {
        rng.usize(..=shape.len())
    };
    let size = |&size| if rng.u8(..4) == 0 { 1 } else { size };
    shape[skipped..].iter().map(size).collect()
}

fn a_copy_into_a_view_leaves_the_rest_alone() -> Outcome {
    fn check<T: Bits + Debug>(gpu: &Device, rng: &mut Rng) -> Outcome {
        for _ in cases(gpu, 15) {
            let shape = any_shape(rng);
            let mut to = Twins::<T>::any(gpu, rng, &shape)?;
            let (mut host, mut device) = to.views(rng)?;
            let shape = part_of(rng, host.shape());
            let from = Twins::any(gpu, rng, &shape)?;
            host.assign(&from.0);
            copy(gpu, &mut device, &from.1)?;
            same_array(to.1.view(), to.0.view())?;
        }
        Ok(())
    }
    on_each_device(|gpu, rng| for_elements!(check(gpu, rng)))
}

fn matrices_of_any_shape_and_element_transpose() -> Outcome {
    fn check<T: Bits + Debug>(gpu: &Device, rng: &mut Rng) -> Outcome {
        let large = if is_real(gpu) {
            [1021, 2053]
        } else {
            [17, 131]
        };
        for shape in [[0, 5], [1, 1], [3, 70], [64, 64], [65, 63], large] {
            let Twins(host, device) = Twins::<T>::any(gpu, rng, &shape)?;
            same_array(transpose(gpu, &device)?.view(), host.t())?;
        }
        let Twins(mut host, device) = Twins::<T>::any(gpu, rng, &[18, 3, 19])?;
        host.invert_axis(Axis(0));
        for axes in [[2, 1, 0], [1, 2, 0]] {
            let permuted = device.step_axis(0, -1)?.permuted_axes(&axes)?;
            same_array(permuted, host.view().permuted_axes(&axes[..]))?;
        }
        Ok(())
    }
    on_each_device(|gpu, rng| for_elements!(check(gpu, rng)))
}

pub fn floats(gpu: &Device, rng: &mut Rng, shape: &[usize]) -> Outcome<Twins<f32>> {
    let values = (0..shape.iter().product()).map(|_| rng.f32() - 0.5);
    Twins::new(gpu, shape, values.collect())
}

fn expressions_broadcast_as_ndarray_does() -> Outcome {
    on_each_device(|gpu, rng| {
        for _ in cases(gpu, 60) {
            let shape = any_shape(rng);
            let mut x = floats(gpu, rng, &shape)?;
            let (host, device) = x.views(rng)?;
            let shapes = [(); 2].map(|()| part_of(rng, host.shape()));
            let (a, y) = (floats(gpu, rng, &shapes[0])?, floats(gpu, rng, &shapes[1])?);
            let all = Zip::from(&host).and_broadcast(&a.0).and_broadcast(&y.0);
            let expected = all.map_collect(|&x, a, &y| a.mul_add(x, y));
            same_array(axpy(&a.1, &device, &y.1).eval(gpu)?.view(), expected.view())?;
        }
        let (one, line) = (floats(gpu, rng, &[])?, floats(gpu, rng, &[5003])?);
        let scaled = axpy(&one.1, &line.1, -0.0).eval(gpu)?;
        same_array(scaled.view(), (&one.0 * &line.0).view())?;
        // Whole tiles, whose operands are rows, columns, and parts of wider rows that run backwards.
        for (width, skipped) in [(100, 4), (100, 8), (100, 1), (101, 3)] {
            let (a, y) = (floats(gpu, rng, &[67, 1])?, floats(gpu, rng, &[width])?);
            let x = floats(gpu, rng, &[67, width + skipped])?;
            let host = x.0.slice(ndarray::s![..;-1, skipped..]).into_dyn();
            let all = Zip::from(&host).and_broadcast(&a.0).and_broadcast(&y.0);
            let expected = all.map_collect(|&x, a, &y| a.mul_add(x, y));
            let x = x.1.step_axis(0, -1)?.slice_axis(1, skipped..)?;
            same_array(axpy(&a.1, &x, &y.1).eval(gpu)?.view(), expected.view())?;
        }
        let (column, row) = (floats(gpu, rng, &[37, 1])?, floats(gpu, rng, &[41])?);
        let outer = axpy(&column.1, &row.1, -0.0).eval(gpu)?;
        same_array(outer.view(), (&column.0 * &row.0).view())
    })
}

fn an_expression_works_in_place_at_any_alignment() -> Outcome {
    on_each_device(|gpu, rng| {
        let stream = gpu.stream()?;
        for (len, skipped) in [
            (0, 0),
            (1, 0),
            (2047, 0),
            (2048, 0),
            (2049, 1),
            (4099, 4),
            (7001, 0),
        ] {
            let (x, mut y) = (
                floats(gpu, rng, &[len])?,
                floats(gpu, rng, &[len + skipped])?,
            );
            axpy(3.0, x.1.buffer(), Current)
                .store(&stream, &mut y.1.view_mut().slice_axis(0, skipped..)?)?;
            for (y, x) in y.0.iter_mut().skip(skipped).zip(&x.0) {
                *y = x.mul_add(3.0, *y);
            }
            same_array(y.1.view(), y.0.view())?;
        }
        Ok(())
    })
}

fn operands_can_be_many_and_of_mixed_types() -> Outcome {
    on_each_device(|gpu, rng| {
        let (which, table) = (Twins::<u8>::any(gpu, rng, &[37, 33])?, [5, -40, 300, 0, 77]);
        let expected = which
            .0
            .map(|which| (table[usize::from(which % 5)] * 5 / 2) as i16);
        same_array(
            pick(&which.1, table, 2.5).eval(gpu)?.view(),
            expected.view(),
        )?;

        let x = gpu.upload(&[1u64, 2, 3])?;
        let sums = weigh(&x, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 1, &x, 2).eval(gpu)?;
        let expected = [1, 2, 3].map(|x| x * 3u64.pow(13) + 9 + x * 3 + 2);
        same(&sums.to_vec()?, &expected, "14 operands")
    })
}

fn an_expression_sees_only_real_elements_and_reports_a_panic() -> Outcome {
    on_each_device(|gpu, _| {
        let divisors = gpu.upload(&[1, 2, 3, 4, 6, 0])?;
        let quotients = quotient(12, &divisors.view(..5)?).eval(gpu)?;
        assert_eq!(quotients.to_vec()?, [12, 6, 4, 3, 2]);
        let quotients = quotient(12, &divisors).eval(gpu)?;
        assert_fails(quotients.to_vec(), &["divide by zero", "expressions.rs"]);
        Ok(())
    })
}

fn shapes_that_do_not_match_are_both_shown() -> Outcome {
    on_each_device(|gpu, _| {
        let (a, mut b) = (Array::zeros(gpu, &[2, 3])?, Array::zeros(gpu, &[4, 1, 2])?);
        let both = ["[2, 3]", "[4, 1, 2]"];
        assert_fails(axpy(1.0, &a, &b).eval(gpu), &both);
        assert_fails(axpy(1.0, &a, Current).store(gpu, &mut b), &both);
        assert_fails(copy(gpu, &mut b, &a), &both);
        assert_fails(a.broadcast(&[4, 1, 2]), &both);
        assert_fails(a.reshape(&[4, 1, 2]), &both);
        assert_fails(Array::new(b.into_buffer(), &[2, 3]), &["[8]", "[2, 3]"]);
        assert_fails(axpy(1.0, &a, Current).eval(gpu), &["`Current`", "`store`"]);
        Ok(())
    })
}

fn slicing_outside_an_array_is_an_error() -> Outcome {
    on_each_device(|gpu, _| {
        let a = Array::<u8>::zeros(gpu, &[2, 3])?;
        assert_fails(a.slice_axis(2, ..), &["no axis 2", "[2, 3]"]);
        assert_fails(a.slice_axis(1, 2..=3), &["2..4", "axis 1", "[2, 3]"]);
        assert_fails(a.index_axis(0, usize::MAX), &["axis 0"]);
        assert_fails(a.insert_axis(3), &["no axis 3"]);
        assert_fails(a.step_axis(0, 0), &["zero"]);
        assert_fails(a.permuted_axes(&[1, 1]), &["each axis once"]);
        assert_fails(a.t().reshape(&[6]), &["to_array"]);
        assert_fails(Array::<u8>::zeros(gpu, &[1; 7]), &["more than 6 axes"]);
        assert_fails(a.broadcast(&[usize::MAX, 2, 3]), &["isize::MAX"]);
        assert_eq!(a.step_axis(1, isize::MIN)?.shape(), [2, 1]);
        Ok(())
    })
}

fn a_cast_view_has_the_same_bytes_or_is_refused() -> Outcome {
    on_each_device(|gpu, _| {
        let mut bytes = gpu.upload(&[1u8, 0, 2, 0, 3])?;
        assert_eq!(bytes.view(..4)?.cast::<u16>()?.to_vec()?, [1, 2]);
        assert_fails(bytes.cast_mut::<u16>(), &["5 bytes", "u16"]);
        assert_fails(bytes.cast::<[u8; 0]>(), &["5 bytes"]);
        assert_fails(bytes.view(1..)?.cast::<u16>(), &["multiple of 2"]);
        Ok(())
    })
}
