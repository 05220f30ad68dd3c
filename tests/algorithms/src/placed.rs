//! Matrices of any float type that lie in a larger array, with a copy in `f64` on the host.

use fastrand::Rng;
use ndarray::{Array2, ArrayViewMut2, s};
use rockernel::{Bits, Device, bf16, f16};
use rockernel_algorithms::{Array, ArrayViewMut};
use test_harness::Outcome;

pub trait Rounded: Bits {
    const EPSILON: f64;
    fn round(value: f64) -> Self;
    fn exact(self) -> f64;
}

macro_rules! rounded {
    ($($type:ty: $epsilon:expr, $round:expr, $exact:expr;)*) => {$(
        impl Rounded for $type {
            const EPSILON: f64 = $epsilon;

            fn round(value: f64) -> Self {
                $round(value)
            }

            fn exact(self) -> f64 {
                $exact(self)
            }
        }
    )*};
}

rounded! {
    f64: f64::EPSILON, f64::from, f64::from;
    f32: f32::EPSILON as f64, |value| value as f32, f64::from;
    f16: 1.0 / 1024.0, f16::from_f64, f16::to_f64;
    bf16: 1.0 / 128.0, bf16::from_f64, bf16::to_f64;
}

/// A value of which sums of products are exact, in whatever order.
pub fn small(rng: &mut Rng) -> f64 {
    [-3.0, -2.0, -1.0, -0.0, 0.0, 1.0, 2.0, 3.0][rng.usize(..8)]
}

/// Where a matrix is in its array.
#[derive(Clone, Copy, Debug)]
pub struct Place {
    pub transposed: bool,
    /// The spare elements on each side of a row.
    pub margin: usize,
    pub step: isize,
}

impl Place {
    pub const ROWS: Self = Self {
        transposed: false,
        margin: 0,
        step: 1,
    };

    pub fn any(rng: &mut Rng) -> Self {
        Self {
            transposed: rng.bool(),
            margin: [0, 0, 1, 4, 8][rng.usize(..5)],
            step: [1, 1, 1, 1, -1, 2][rng.usize(..6)],
        }
    }
}

/// The rest of the array is NaN, which shows any read or write beyond the matrix.
pub struct Placed<T> {
    place: Place,
    host: Array2<f64>,
    array: Array<T>,
}

fn inner(outer: &mut Array2<f64>, place: Place) -> ArrayViewMut2<'_, f64> {
    let (height, width) = outer.dim();
    let columns = place.margin..width - place.margin;
    let view = outer.slice_mut(s![1..height - 1, columns; place.step]);
    if place.transposed {
        view.reversed_axes()
    } else {
        view
    }
}

impl<T: Rounded> Placed<T> {
    pub fn new(gpu: &Device, place: Place, values: &Array2<f64>) -> Outcome<Self> {
        let (height, width) = if place.transposed {
            values.t().dim()
        } else {
            values.dim()
        };
        let shape = [
            height + 2,
            width * place.step.unsigned_abs() + 2 * place.margin,
        ];
        let mut host = Array2::from_elem(shape, f64::NAN);
        inner(&mut host, place).assign(values);
        let array = Array::from_ndarray(gpu, &host.mapv(T::round))?;
        Ok(Self { place, host, array })
    }

    pub fn view(&mut self) -> Outcome<ArrayViewMut<'_, T>> {
        let (
            Place {
                transposed,
                margin,
                step,
            },
            (height, width),
        ) = (self.place, self.host.dim());
        let rows = self.array.view_mut().slice_axis(0, 1..height - 1)?;
        let view = rows
            .slice_axis(1, margin..width - margin)?
            .step_axis(1, step)?;
        Ok(if transposed { view.t() } else { view })
    }

    /// Checks that the matrix has these values, give or take `slack` and then rounded, and that the rest
    /// is untouched.
    pub fn holds(
        &mut self,
        expected: &Array2<f64>,
        slack: f64,
        what: impl std::fmt::Debug,
    ) -> Outcome {
        inner(&mut self.host, self.place).assign(expected);
        for (index, (actual, &expected)) in self.array.to_vec()?.iter().zip(&self.host).enumerate()
        {
            let actual = actual.exact();
            let [least, most] = [-slack, slack].map(|by| T::round(expected + by).exact());
            let is_right = if expected.is_nan() {
                actual.is_nan()
            } else {
                (least..=most).contains(&actual)
            };
            if !is_right {
                let (name, shape) = (std::any::type_name::<T>(), self.host.dim());
                let place = format!("{name} {index} of {shape:?}");
                return Err(format!("{what:?}: {place} is {actual}, not {expected}").into());
            }
        }
        Ok(())
    }
}
