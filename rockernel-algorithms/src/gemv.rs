//! Products of a dense matrix and a vector.

use rockernel::{Bits, Stream};

use crate::error::same_shape;
use crate::kernels::GROUP;
use crate::kernels::divisor::Divisor;
use crate::kernels::gemv::{AHEAD, Plan};
use crate::stream::workgroups;
use crate::{Array, ArrayView, ArrayViewMut, AsArray, AsArrayMut, AsStream, Error, Real, Result};

/// Sets `y` to `alpha × a × x + beta × y`. Each may have any strides, so `a.t()` is a transpose.
///
/// If `beta` is zero `y` is not read, and if `alpha` is zero `a` and `x` are not.
///
/// ```
/// use rockernel_algorithms::{Array, gemv};
///
/// let gpu = rockernel::Device::auto()?;
/// let a = Array::new(gpu.upload(&[1.0f32, 2.0, 3.0, 4.0, 5.0, 6.0])?, &[2, 3])?;
/// let mut y = gpu.alloc(3)?;
/// gemv(&gpu, 1.0, &a.t(), &gpu.upload(&[1.0, 10.0])?, 0.0, &mut y)?;
/// assert_eq!(y.to_vec()?, [41.0, 52.0, 63.0]);
/// # Ok::<(), rockernel_algorithms::Error>(())
/// ```
///
/// # Errors
///
/// Unless the shapes are `[m, n]`, `[n]` and `[m]`.
#[doc(alias("sgemv", "dgemv", "general_mat_vec_mul"))]
pub fn gemv<T: Real>(
    on: &impl AsStream,
    alpha: T,
    a: &impl AsArray<T>,
    x: &impl AsArray<T>,
    beta: T,
    y: &mut impl AsArrayMut<T>,
) -> Result<()> {
    let (stream, mut a, x, y) = (
        on.to_stream()?,
        a.as_array(),
        x.as_array(),
        y.as_array_mut(),
    );
    check_shapes(a.shape(), x.shape(), y.shape())?;
    if y.is_empty() {
        return Ok(());
    }
    let mut scale = [alpha, beta];
    if alpha == T::ZERO || a.is_empty() {
        (scale[0], a) = (T::ZERO, a.slice_axis(1, ..0)?);
    }
    let whole = plan(a);
    let parts = (ENOUGH / whole.blocks.value).min((whole.columns / (4 * AHEAD)) >> whole.team);
    if parts <= 1 {
        return run(&stream, whole, scale, [a, x], y);
    }

    // Few long rows: each is summed in parts, and then the parts are.
    let part = whole
        .columns
        .div_ceil(parts)
        .next_multiple_of(1 << whole.team);
    let split = Plan {
        part,
        parts,
        ..whole
    };
    // SAFETY: the first launch writes each row of each part. Its `beta` is zero, so it reads none.
    let mut sums = unsafe { Array::temporary(&stream, &[parts, whole.rows]) }?;
    let first = sums.view_mut().index_axis(0, 0)?;
    run(&stream, split, [T::ONE, T::ZERO], [a, x], first)?;
    let mut ones = x;
    ones.memory = x.memory.view(..0)?;
    run(&stream, plan(sums.t()), scale, [sums.t(), ones], y)
}

/// Checks the shapes of `y = a × x`.
pub(crate) fn check_shapes(a: &[usize], x: &[usize], y: &[usize]) -> Result<()> {
    if a.len() != 2 || a[1..] != *x {
        let rule =
            "the first must be a matrix, and the second a vector with an element for each column";
        return Err(Error::shape(a, x, rule));
    }
    let rule = "the first, the shape of the product, must be that of the output";
    same_shape(&a[..1], y, rule)
}

/// The workgroups that fill a large GPU. It is a constant so that all GPUs add in the same order.
const ENOUGH: usize = 2048;

/// Shares out the rows so that neighbouring work-items read neighbouring elements.
fn plan<T: Bits>(a: ArrayView<'_, T>) -> Plan {
    let (rows, columns, strides) = (a.shape()[0], a.shape()[1], a.strides());
    let along_rows = rows == 1 || strides[1].unsigned_abs() <= strides[0].unsigned_abs();
    let team = match along_rows {
        true => (columns / (8 * AHEAD)).max(GROUP / rows).clamp(32, GROUP),
        false => GROUP / rows.min(64).next_power_of_two(),
    };
    let team = team.min(columns).next_power_of_two();
    Plan {
        rows,
        columns,
        a: [a.layout.start as isize, strides[0], strides[1]],
        x: [0; 2],
        y: [0; 2],
        blocks: Divisor::new(rows.div_ceil(GROUP / team)),
        part: columns,
        parts: 1,
        team: team.ilog2(),
        along_rows: along_rows.into(),
    }
}

fn run<T: Real>(
    stream: &Stream,
    mut plan: Plan,
    scale: [T; 2],
    [a, x]: [ArrayView<'_, T>; 2],
    y: ArrayViewMut<'_, T>,
) -> Result<()> {
    [plan.x, plan.y] = [x.layout, y.layout].map(|line| [line.start as isize, line.strides()[0]]);
    let launch = workgroups(stream, plan.blocks.value * plan.parts);
    Ok(T::dense(
        launch,
        plan,
        scale,
        [a.memory, x.memory],
        y.memory,
    )?)
}
