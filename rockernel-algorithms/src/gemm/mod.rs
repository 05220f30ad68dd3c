//! Products of matrices.

mod chunks;
mod launch;

use rockernel::{Bits, bf16, f16};

use self::launch::Product;
use crate::error::same_shape;
use crate::kernels::scalar::Scalar;
use crate::{Array, AsArray, AsArrayMut, AsStream, Error, Real, Result};

/// The elements of matrices whose product can be stored as `C`.
///
/// | Factors | `C` | `Scalar` |
/// |---|---|---|
/// | `f32` | `f32` | `f32` |
/// | `f64` | `f64` | `f64` |
/// | `f16`, `bf16` | the same type, or `f32` | `f32` |
#[diagnostic::on_unimplemented(
    message = "a product of matrices of `{Self}` cannot be stored as `{C}`",
    note = "all three must be `f32`, `f64`, `f16` or `bf16`, or else the last two may give `f32`"
)]
#[allow(private_bounds, reason = "sealed, with its items out of reach")]
pub trait Factor<C = Self>: Bits + sealed::Multiply<C, <Self as Factor<C>>::Scalar> {
    /// The type of `alpha` and `beta`, and of the sums.
    type Scalar: Real;
}

mod sealed {
    pub(crate) trait Multiply<C, S>: Sized {
        fn multiply(product: super::Product<'_, Self, C, S>) -> crate::Result<()>;
    }
}

macro_rules! factors {
    ($($factor:ty => $result:ty, $scalar:ty, $launch:expr;)*) => {$(
        impl Factor<$result> for $factor {
            type Scalar = $scalar;
        }

        impl sealed::Multiply<$result, $scalar> for $factor {
            fn multiply(product: Product<'_, Self, $result, $scalar>) -> Result<()> {
                $launch(product)
            }
        }
    )*};
}

factors! {
    f32 => f32, f32, Product::single;
    f64 => f64, f64, Product::plain::<2, 2>;
    f16 => f16, f32, Product::on_cores;
    f16 => f32, f32, Product::on_cores;
    bf16 => bf16, f32, Product::on_cores;
    bf16 => f32, f32, Product::on_cores;
}

/// Sets `c` to `alpha × a × b + beta × c`. Each may have any strides, so `a.t()` is a transpose.
///
/// If `beta` is zero `c` is not read, and if `alpha` is zero `a` and `b` are not: NaNs there have no
/// effect. Products of `f16` and `bf16` run on matrix cores where the GPU has them.
///
/// ```
/// use rockernel_algorithms::{Array, gemm};
///
/// let gpu = rockernel::Device::auto()?;
/// let a = Array::new(gpu.upload(&[1.0f32, 2.0, 3.0, 4.0, 5.0, 6.0])?, &[2, 3])?;
/// let mut c = Array::new(gpu.upload(&[1.0f32; 4])?, &[2, 2])?;
/// gemm(&gpu, 2.0, &a, &a.t(), -1.0, &mut c)?;
/// assert_eq!(c.to_vec()?, [27.0, 63.0, 63.0, 153.0]);
/// # Ok::<(), rockernel_algorithms::Error>(())
/// ```
///
/// # Errors
///
/// Unless the shapes are `[m, k]`, `[k, n]` and `[m, n]`, or if there is too little memory for the copy
/// of a matrix that does not lie as the kernel takes it.
#[doc(alias("sgemm", "dgemm", "hgemm", "general_mat_mul"))]
pub fn gemm<T: Factor<C>, C: Bits>(
    on: &impl AsStream,
    alpha: T::Scalar,
    a: &impl AsArray<T>,
    b: &impl AsArray<T>,
    beta: T::Scalar,
    c: &mut impl AsArrayMut<C>,
) -> Result<()> {
    let (mut a, mut b, mut c) = (a.as_array(), b.as_array(), c.as_array_mut());
    let rule = "the first, the shape of the product, must be that of the output";
    same_shape(&product_shape(a.shape(), b.shape())?, c.shape(), rule)?;
    if c.is_empty() {
        return Ok(());
    }
    let mut scale = [alpha, beta];
    if alpha == Scalar::ZERO || a.is_empty() {
        (scale[0], a, b) = (Scalar::ZERO, a.slice_axis(1, ..0)?, b.slice_axis(0, ..0)?);
    }
    if !chunks::is_by_rows(c.view()) {
        (a, b, c) = (b.t(), a.t(), c.t());
    }
    let stream = &on.to_stream()?;
    T::multiply(Product {
        stream,
        scale,
        a,
        b,
        c,
    })
}

/// The product `a × b`, in a new array.
///
/// ```
/// use rockernel_algorithms::{Array, matmul};
///
/// let gpu = rockernel::Device::auto()?;
/// let a = Array::new(gpu.upload(&[1.0f64, 1.0, 1.0, 0.0])?, &[2, 2])?;
/// assert_eq!(matmul(&gpu, &a, &a)?.to_vec()?, [2.0, 1.0, 1.0, 1.0]);
/// # Ok::<(), rockernel_algorithms::Error>(())
/// ```
///
/// # Errors
///
/// As [`gemm`].
pub fn matmul<T: Factor>(
    on: &impl AsStream,
    a: &impl AsArray<T>,
    b: &impl AsArray<T>,
) -> Result<Array<T>> {
    let stream = on.to_stream()?;
    let shape = product_shape(a.as_array().shape(), b.as_array().shape())?;
    // SAFETY: with a `beta` of zero, `gemm` writes every element and reads none.
    let mut c = unsafe { Array::<T>::result(&stream, &shape) }?;
    gemm(&stream, Scalar::ONE, a, b, Scalar::ZERO, &mut c)?;
    Ok(c)
}

fn product_shape(a: &[usize], b: &[usize]) -> Result<[usize; 2]> {
    match (a, b) {
        (&[rows, inner], &[depth, columns]) if inner == depth => Ok([rows, columns]),
        _ => {
            let rule =
                "a product needs two matrices, the first with a column for each row of the second";
            Err(Error::shape(a, b, rule))
        }
    }
}
