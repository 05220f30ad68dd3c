//! The types that have kernels for products with a vector.

use rockernel::math::Float;

use crate::Number;

/// `f32` or `f64`: the elements of [`gemv`](crate::gemv()) and [`spmv`](crate::spmv).
#[diagnostic::on_unimplemented(message = "`{Self}` is not `f32` or `f64`")]
#[allow(private_bounds, reason = "sealed, with its items out of reach")]
pub trait Real: Number + Float + sealed::Real {}

mod sealed {
    use rockernel::{Launch, Result, View, ViewMut};

    use crate::kernels::gemv::{self as kernels, Plan};
    use crate::kernels::scalar::Scalar;

    /// Launches the instances of the kernels.
    pub(crate) trait Real: Scalar {
        fn dense(
            launch: Launch<'_>,
            plan: Plan,
            scale: [Self; 2],
            inputs: [View<'_, Self>; 2],
            y: ViewMut<'_, Self>,
        ) -> Result<()>;

        fn sparse(
            launch: Launch<'_>,
            team: u32,
            scale: [Self; 2],
            a: &crate::Csr<Self>,
            x: View<'_, Self>,
            y: ViewMut<'_, Self>,
        ) -> Result<()>;
    }

    macro_rules! reals {
        ($($real:ty),*) => {$(
            impl super::Real for $real {}

            impl Real for $real {
                fn dense(
                    launch: Launch<'_>,
                    plan: Plan,
                    scale: [Self; 2],
                    [a, x]: [View<'_, Self>; 2],
                    mut y: ViewMut<'_, Self>,
                ) -> Result<()> {
                    kernels::dense::<Self>().launch(launch, plan, scale, &a, &x, &mut y)
                }

                fn sparse(
                    launch: Launch<'_>,
                    team: u32,
                    scale: [Self; 2],
                    a: &crate::Csr<Self>,
                    x: View<'_, Self>,
                    mut y: ViewMut<'_, Self>,
                ) -> Result<()> {
                    let (offsets, columns, values) = (a.offsets(), a.columns(), a.values());
                    kernels::sparse::<Self>().launch(launch, team, scale, offsets, columns, values, &x, &mut y)
                }
            }
        )*};
    }

    reals!(f32, f64);
}
