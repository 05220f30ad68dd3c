//! GEMM and GEMV, against `ndarray` in `f64`.

use fastrand::Rng;
use ndarray::Array2;
use rockernel::{Device, bf16, f16};
use rockernel_algorithms::{Array, Factor, Real, gemm, gemv, matmul};
use test_harness::{Outcome, Test, assert_fails, tests};

use crate::placed::{Place, Placed, Rounded, small};
use crate::support::{is_real, on_each_device};

pub fn tests() -> Vec<Test> {
    tests![
        gemm_is_exact_on_small_integers_in_f32,
        gemm_is_exact_on_small_integers_in_f64,
        gemm_is_exact_on_small_integers_in_f16,
        gemm_is_exact_on_small_integers_in_bf16,
        gemm_is_exact_with_a_square_for_every_compute_unit,
        gemm_is_exact_with_two_squares_for_every_compute_unit,
        gemm_keeps_to_the_bound_of_rounding_errors,
        a_nan_or_an_infinity_reaches_only_its_row_and_column,
        a_factor_can_be_broadcast,
        gemv_is_exact_on_small_integers,
        shapes_that_do_not_fit_are_both_shown,
    ]
}

/// How far a sum of products of small integers of type `T` may be from the exact one.
///
/// RDNA 3's matrix cores lose a few units in the last place of a partial sum whenever signs differ. The
/// slack is far more than that, and far less than the 1/2 by which a wrong term would change a result.
/// Everything else must be exact.
fn slack<T>(gpu: &Device) -> f64 {
    let is_rdna_3 = gpu.properties().arch.starts_with("gfx11");
    if is_rdna_3 && size_of::<T>() == 2 {
        1.0 / 64.0
    } else {
        0.0
    }
}

/// A matrix, a matrix to multiply it by, and one to add, with `alpha` and `beta`.
struct Case {
    matrices: [Array2<f64>; 3],
    places: [Place; 3],
    scale: [f64; 2],
}

type Operands<T, C> = ([Placed<T>; 2], Placed<C>, Array2<f64>);

impl Case {
    fn new(rng: &mut Rng, [m, n, k]: [usize; 3]) -> Self {
        let mut matrix = |shape| Array2::from_shape_simple_fn(shape, || small(rng));
        Self {
            matrices: [[m, k], [k, n], [m, n]].map(&mut matrix),
            places: [(); 3].map(|()| Place::any(rng)),
            scale: [[1.0, 0.0], [1.0, 1.0], [-2.0, 0.5], [0.5, -0.0]][rng.usize(..4)],
        }
    }

    /// The operands on the device, and the result. What must not be read is NaN.
    fn upload<T: Rounded, C: Rounded>(&self, gpu: &Device) -> Outcome<Operands<T, C>> {
        let ([mut a, b, mut c], [alpha, beta]) = (self.matrices.clone(), self.scale);
        let mut expected = &c * beta;
        if alpha == 0.0 {
            a.fill(f64::NAN);
        } else {
            expected.scaled_add(alpha, &a.dot(&b));
        }
        if beta == 0.0 {
            c.fill(f64::NAN);
        }
        let factors = [
            Placed::new(gpu, self.places[0], &a)?,
            Placed::new(gpu, self.places[1], &b)?,
        ];
        Ok((factors, Placed::new(gpu, self.places[2], &c)?, expected))
    }

    fn describe(&self) -> impl std::fmt::Debug {
        (
            self.matrices.each_ref().map(Array2::dim),
            self.places,
            self.scale,
        )
    }

    fn gemm<T: Factor<C, Scalar: Rounded> + Rounded, C: Rounded>(&self, gpu: &Device) -> Outcome {
        let ([mut a, mut b], mut c, expected) = self.upload::<T, C>(gpu)?;
        let [alpha, beta] = self.scale.map(Rounded::round);
        gemm(gpu, alpha, &a.view()?, &b.view()?, beta, &mut c.view()?)?;
        c.holds(&expected, slack::<T>(gpu), self.describe())
    }

    fn gemv<T: Real + Rounded>(&self, gpu: &Device) -> Outcome {
        let ([mut a, mut x], mut y, expected) = self.upload::<T, T>(gpu)?;
        let [alpha, beta] = self.scale.map(<T as Rounded>::round);
        let (x, mut line) = (x.view()?.index_axis(1, 0)?, y.view()?.index_axis(1, 0)?);
        gemv(gpu, alpha, &a.view()?, &x, beta, &mut line)?;
        y.holds(&expected, 0.0, self.describe())
    }
}

/// Awkward shapes in any places, and then each layout that a kernel takes without a copy.
fn cases(gpu: &Device, rng: &mut Rng) -> Vec<Case> {
    let mut shapes = vec![
        [0, 3, 2],
        [3, 0, 2],
        [3, 5, 0],
        [8, 8, 0],
        [1, 1, 1],
        [1, 67, 33],
    ];
    shapes.extend([[65, 1, 31], [17, 15, 131], [63, 129, 7], [131, 65, 17]]);
    if is_real(gpu) {
        shapes.extend([
            [128, 128, 128],
            [257, 127, 65],
            [1153, 130, 9],
            [5, 3, 4099],
        ]);
        shapes.extend((0..12).map(|_| [(); 3].map(|()| rng.usize(1..150))));
    }
    let mut cases = Vec::from_iter(shapes.into_iter().map(|shape| Case::new(rng, shape)));
    for layout in 0..4 {
        let mut case = Case::new(rng, [[24, 136, 72], [136, 24, 136]][layout % 2]);
        case.places = [layout & 1, layout & 2, layout / 3].map(|transposed| Place {
            transposed: transposed != 0,
            margin: 8,
            step: 1,
        });
        cases.push(case);
    }
    cases.push(Case {
        scale: [0.0, 2.0],
        ..Case::new(rng, [9, 16, 8])
    });
    cases
}

fn exact<T: Factor<C, Scalar: Rounded> + Rounded, C: Rounded>() -> Outcome {
    on_each_device(|gpu, rng| {
        cases(gpu, rng)
            .iter()
            .try_for_each(|case| case.gemm::<T, C>(gpu))
    })
}

fn gemm_is_exact_on_small_integers_in_f32() -> Outcome {
    exact::<f32, f32>()
}

fn gemm_is_exact_on_small_integers_in_f64() -> Outcome {
    exact::<f64, f64>()
}

fn gemm_is_exact_on_small_integers_in_f16() -> Outcome {
    exact::<f16, f16>().and_then(|()| exact::<f16, f32>())
}

fn gemm_is_exact_on_small_integers_in_bf16() -> Outcome {
    exact::<bf16, bf16>().and_then(|()| exact::<bf16, f32>())
}

/// From there on `f32` has another kernel. The last band of squares is also short of a row.
fn gemm_is_exact_with_a_square_for_every_compute_unit() -> Outcome {
    on_each_device(|gpu, rng| {
        let across = (gpu.properties().compute_units as usize).div_ceil(9);
        let mut case = Case::new(rng, [8 * 128 + 3, 128 * across - 60, 35]);
        case.places = [Place::ROWS; 3];
        case.gemm::<f32, f32>(gpu)
    })
}

/// From there on half floats have another kernel on NVIDIA. Rows and columns repeat, which keeps the
/// reference cheap.
fn gemm_is_exact_with_two_squares_for_every_compute_unit() -> Outcome {
    fn check<T: Factor<f32, Scalar = f32> + Rounded>(
        gpu: &Device,
        rng: &mut Rng,
        depth: usize,
    ) -> Outcome {
        let across = (gpu.properties().compute_units as usize).div_ceil(9);
        let (rows, columns) = (8 * 256 + 3, 128 * across - 56);
        let [a, b, _] = Case::new(rng, [7, 11, depth]).matrices;
        let sums = Vec::from_iter(a.dot(&b).iter().map(|&sum| sum as f32));
        let repeat = |lines: &Array2<f64>, count: usize| -> Outcome<Array<T>> {
            let values =
                Vec::from_iter(lines.iter().map(|&value| T::round(value))).repeat(count / 7 + 1);
            Ok(Array::new(
                gpu.upload(&values[..count * depth])?,
                &[count, depth],
            )?)
        };
        let (a, by_columns) = (repeat(&a, rows)?, repeat(&b.reversed_axes(), columns)?);
        for b in [by_columns.t(), by_columns.t().to_array(gpu)?.view()] {
            let mut c = Array::<f32>::zeros(gpu, &[rows, columns])?;
            gemm(gpu, 1.0, &a, &b, 0.0, &mut c)?;
            let slack = slack::<T>(gpu) as f32;
            for (i, row) in c.to_vec()?.chunks(columns).enumerate() {
                let mut pairs = row.iter().zip(sums[i % 7 * 11..][..11].iter().cycle());
                assert!(
                    pairs.all(|(actual, sum)| (actual - sum).abs() <= slack),
                    "row {i}"
                );
            }
        }
        Ok(())
    }
    on_each_device(|gpu, rng| {
        check::<f16>(gpu, rng, 8)?;
        check::<bf16>(gpu, rng, if is_real(gpu) { 328 } else { 40 })
    })
}

/// Small integers would not show a sum that is kept with too few bits.
fn gemm_keeps_to_the_bound_of_rounding_errors() -> Outcome {
    fn check<T: Factor<C, Scalar: Rounded> + Rounded, C: Rounded>(
        gpu: &Device,
        rng: &mut Rng,
    ) -> Outcome {
        const DEPTH: usize = 101;
        let mut value = || T::round(rng.f64() - 0.5);
        let [a, b] =
            [[19, DEPTH], [DEPTH, 23]].map(|shape| Array2::from_shape_simple_fn(shape, &mut value));
        let mut c = Array::<C>::alloc(gpu, &[19, 23])?;
        let [alpha, beta] = [1.0, 0.0].map(Rounded::round);
        let factors = [Array::from_ndarray(gpu, &a)?, Array::from_ndarray(gpu, &b)?];
        gemm(gpu, alpha, &factors[0], &factors[1], beta, &mut c)?;
        let (a, b) = (a.mapv(T::exact), b.mapv(T::exact));
        let (sums, sizes) = (a.dot(&b), a.abs().dot(&b.abs()));
        for ((actual, sum), size) in c.to_vec()?.into_iter().zip(sums).zip(sizes) {
            let bound =
                DEPTH as f64 * <T::Scalar as Rounded>::EPSILON * size + C::EPSILON * sum.abs();
            assert!(
                (actual.exact() - sum).abs() <= bound,
                "{} for {sum}",
                actual.exact()
            );
        }
        Ok(())
    }
    on_each_device(|gpu, rng| {
        check::<f32, f32>(gpu, rng)?;
        check::<f64, f64>(gpu, rng)?;
        check::<f16, f16>(gpu, rng)?;
        check::<f16, f32>(gpu, rng)?;
        check::<bf16, bf16>(gpu, rng)?;
        check::<bf16, f32>(gpu, rng)
    })
}

/// They are at the edges, where a kernel pads with zeros: an infinity times one of those would be NaN.
fn a_nan_or_an_infinity_reaches_only_its_row_and_column() -> Outcome {
    on_each_device(|gpu, rng| {
        let mut case = Case::new(rng, [13, 11, 9]);
        case.matrices[0][(12, 8)] = f64::INFINITY;
        case.matrices[1][(0, 10)] = f64::NAN;
        case.gemm::<f32, f32>(gpu)?;
        case.gemm::<f64, f64>(gpu)?;
        case.gemm::<f16, f16>(gpu)?;
        case.gemm::<bf16, f32>(gpu)
    })
}

fn a_factor_can_be_broadcast() -> Outcome {
    on_each_device(|gpu, _| {
        let row = Array::from(gpu.upload(&[1.0f32, 2.0, 3.0, 4.0])?);
        let product = matmul(gpu, &row.broadcast(&[2, 4])?, &row.broadcast(&[4, 4])?)?;
        assert_eq!(product.to_vec()?, [10.0, 20.0, 30.0, 40.0].repeat(2));
        Ok(())
    })
}

fn gemv_is_exact_on_small_integers() -> Outcome {
    on_each_device(|gpu, rng| {
        let mut shapes = vec![
            [0, 3],
            [3, 0],
            [1, 1],
            [257, 1],
            [65, 31],
            [31, 33],
            [7, 300],
        ];
        shapes.extend([[67, 521], [1, 16_411], [3, 17_000]]);
        if is_real(gpu) {
            shapes.extend([[1031, 257], [70_001, 3], [2, 100_003]]);
        }
        for [rows, columns] in shapes {
            let mut case = Case::new(rng, [rows, 1, columns]);
            for transposed in [false, true] {
                case.places[0].transposed = transposed;
                case.gemv::<f32>(gpu)?;
                case.gemv::<f64>(gpu)?;
            }
        }
        let mut case = Case::new(rng, [5, 1, 7]);
        case.scale = [0.0, -1.0];
        case.gemv::<f32>(gpu)
    })
}

fn shapes_that_do_not_fit_are_both_shown() -> Outcome {
    on_each_device(|gpu, _| {
        let zeros = |shape: &[usize]| Array::<f32>::zeros(gpu, shape);
        let (a, x, mut y) = (zeros(&[2, 3])?, zeros(&[3])?, zeros(&[4])?);
        assert_fails(matmul(gpu, &a, &zeros(&[4, 5])?), &["[2, 3]", "[4, 5]"]);
        assert_fails(matmul(gpu, &a, &x), &["[2, 3]", "[3]", "two matrices"]);
        assert_fails(gemm(gpu, 1.0, &a, &a.t(), 0.0, &mut y), &["[2, 2]", "[4]"]);
        assert_fails(gemv(gpu, 1.0, &a.t(), &x, 0.0, &mut y), &["[3, 2]", "[3]"]);
        assert_fails(gemv(gpu, 1.0, &x, &x, 0.0, &mut y), &["[3]", "a matrix"]);
        assert_fails(gemv(gpu, 1.0, &a, &x, 0.0, &mut y), &["[2]", "[4]"]);
        Ok(())
    })
}
