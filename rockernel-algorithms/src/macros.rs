//! The macros that build kernels in a user's crate.

/// Defines element-wise functions in a kernel crate. Each becomes one kernel.
///
/// Write the function for single elements, of any [`Bits`](trait@rockernel::Bits) types. On the host it
/// takes an [`Operand`](crate::Operand) for each parameter, and returns an
/// [`Expression`](crate::Expression) to evaluate or store. The operands are broadcast together.
///
/// A function has at most 14 parameters, as a kernel has 16. Its body is kernel code, and may call any
/// plain function.
///
/// ```
/// # rockernel::__module_without_kernels!();
/// rockernel_algorithms::elementwise! {
///     /// Scales `x`, and adds `y`.
///     pub fn axpy(a: f32, x: f32, y: f32) -> f32 {
///         a.mul_add(x, y)
///     }
/// }
///
/// // In the application:
/// use rockernel_algorithms::{Array, Current, Result};
///
/// fn step(gpu: &rockernel::Device, x: &Array<f32>, y: &mut Array<f32>) -> Result<Array<f32>> {
///     axpy(2.0, x, Current).store(gpu, y)?; // y = 2x + y
///     axpy(x, &y.t(), 1.0).eval(gpu) // a new array
/// }
/// # fn main() {}
/// ```
#[doc(alias("map", "transform", "broadcast", "ufunc"))]
#[macro_export]
macro_rules! elementwise {
    ($(
        $(#[$attribute:meta])*
        $vis:vis fn $name:ident($($operand:ident: $type:ty),+ $(,)?) -> $output:ty $body:block
    )*) => {$(
        $(#[$attribute])*
        #[cfg(not(any(target_arch = "amdgpu", target_arch = "nvptx64")))]
        #[allow(clippy::too_many_arguments)]
        $vis fn $name<'a>(
            $($operand: impl $crate::Operand<'a, $type, $output>),+
        ) -> $crate::Expression<'a, $output> {
            // In a block, so that the kernel does not hide an operand of the same name.
            let (kernel, chunk_len) = {
                $crate::__elementwise_kernel!($name($($operand: $type),+) -> $output $body);
                ($name, __CHUNK)
            };
            $(let $operand = $crate::Operand::__source($operand);)+
            let layouts = [$($operand.layout()),+].into();
            $crate::Expression::__new(layouts, chunk_len, move |stream, launch, walk, places, output| {
                let mut places: [_; [$(::core::stringify!($operand)),+].len()] =
                    ::core::array::from_fn(|index| places[index]);
                let mut index = 0..;
                $(let $operand = $operand.argument(stream, &mut places[index.next().unwrap_or(0)])?;)+
                let plan = $crate::__private::map::Plan { walk, places };
                ::core::result::Result::Ok(kernel().launch(launch, plan, output, $(&$operand.view()),+)?)
            })
        }

        $(#[$attribute])*
        #[cfg(any(target_arch = "amdgpu", target_arch = "nvptx64"))]
        #[allow(dead_code)]
        $vis fn $name() {
            $crate::__elementwise_kernel!($name($($operand: $type),+) -> $output $body);
        }
    )*};
}

/// The kernel of an element-wise function, and the constants that its launch needs.
#[doc(hidden)]
#[macro_export]
macro_rules! __elementwise_kernel {
    ($name:ident($($operand:ident: $type:ty),+) -> $output:ty $body:block) => {
        const __OPERANDS: usize = [$(::core::stringify!($operand)),+].len();
        const __CHUNK: usize = $crate::__private::map::common_chunk_len(&[
            ::core::mem::size_of::<$output>(),
            $(::core::mem::size_of::<$type>()),+
        ]);

        #[allow(unused_imports)]
        use ::rockernel::math::Float as _;

        #[inline]
        #[allow(unstable_name_collisions, clippy::too_many_arguments)]
        fn __element($($operand: $type),+) -> $output $body

        #[::rockernel::kernel(workgroup_size = $crate::__private::GROUP)]
        fn $name(
            plan: $crate::__private::map::Plan<__OPERANDS>,
            output: ::rockernel::Scatter<$output>,
            $($operand: &[$type]),+
        ) {
            let (walk, mut index) = (&plan.walk, 0..);
            let mut place = || &plan.places[index.next().unwrap_or(0)];
            if let Some(tile) = $crate::__private::map::Tile::<__CHUNK>::of(walk) {
                $(let $operand = tile.load(place(), $operand, output);)+
                tile.store(&walk.output, output, #[inline(always)] |round, k| __element($($operand[round][k]),+));
            } else if let Some(chunk) = $crate::__private::map::Chunk::<__CHUNK>::of(walk) {
                $(let $operand = chunk.load(place(), $operand, output);)+
                chunk.store(&walk.output, output, #[inline(always)] |k| __element($($operand[k]),+));
            }
        }
    };
}

/// Builds the kernels of an [`Operator`](crate::Operator), in a kernel crate.
///
/// `Reduce<T> for O` lets [`reduce`](crate::reduce()) and [`reduce_axis`](crate::reduce_axis) take `O` for
/// elements of type `T`, and `Scan<T> for O` the scans. Either `T` or `O` must be the crate's own.
///
/// ```
/// use rockernel::prelude::*;
/// use rockernel_algorithms::Operator;
/// # rockernel::__module_without_kernels!();
///
/// /// The function `x * scale + shift`.
/// #[derive(Bits, Clone, Copy)]
/// #[repr(C)]
/// pub struct Affine {
///     pub scale: f32,
///     pub shift: f32,
/// }
///
/// pub struct Then;
///
/// impl Operator<Affine> for Then {
///     const IDENTITY: Affine = Affine { scale: 1.0, shift: 0.0 };
///
///     fn combine(first: Affine, second: Affine) -> Affine {
///         let shift = first.shift * second.scale + second.shift;
///         Affine { scale: first.scale * second.scale, shift }
///     }
/// }
///
/// rockernel_algorithms::instantiate! {
///     Reduce<Affine> for Then;
///     Scan<Affine> for Then;
/// }
///
/// // In the application:
/// use rockernel::{Buffer, Device};
///
/// fn all_in_turn(gpu: &Device, steps: &Buffer<Affine>) -> rockernel_algorithms::Result<Affine> {
///     rockernel_algorithms::reduce(gpu, steps, Then)
/// }
/// # fn main() {}
/// ```
#[macro_export]
macro_rules! instantiate {
    ($($algorithm:ident<$type:ty> for $operator:ty);+ $(;)?) => {
        $(const _: () = { $crate::__instantiate!($algorithm, $type, $operator); };)+
    };
}

/// One line of `instantiate!`. The kernels are generic so that their names tell the lines apart.
#[doc(hidden)]
#[macro_export]
macro_rules! __instantiate {
    (Reduce, $type:ty, $operator:ty) => {
        #[::rockernel::kernel(workgroup_size = $crate::__private::GROUP, instances(<$operator, $type>))]
        fn reduce<O: $crate::Operator<T>, T: ::rockernel::Bits>(
            plan: $crate::__private::reduce::Plan,
            x: &[T],
            y: &[T],
            output: ::rockernel::Scatter<T>,
            #[shared] waves: ::rockernel::Shared<T, { $crate::__private::WAVES }>,
        ) {
            $crate::__private::reduce::run::<$crate::__private::Plain<O, T>>(
                plan,
                [x, y],
                output,
                waves,
            );
        }

        #[cfg(not(any(target_arch = "amdgpu", target_arch = "nvptx64")))]
        impl $crate::Reduce<$type> for $operator {
            fn __reduce(
                reduction: $crate::__private::Reduction<'_>,
                input: ::rockernel::View<'_, $type>,
                output: ::rockernel::ViewMut<'_, $type>,
            ) -> $crate::Result<()> {
                reduction.run(reduce::<$operator, $type>(), input, output)
            }
        }
    };
    (Scan, $type:ty, $operator:ty) => {
        #[::rockernel::kernel(workgroup_size = $crate::__private::scan::GROUP, instances(<$operator, $type>))]
        fn scan<O: $crate::Operator<T>, T: ::rockernel::Bits>(
            plan: $crate::__private::scan::Plan,
            initial: T,
            input: &[T],
            output: ::rockernel::Scatter<T>,
            cells: &[::rockernel::Atomic<u64>],
            #[shared] ticket: ::rockernel::Shared<u64, 1>,
            #[shared] waves: ::rockernel::Shared<T, { $crate::__private::scan::WAVES }>,
            #[shared] levels: ::rockernel::Shared<T, { $crate::__private::LEVELS }>,
        ) {
            let scratch = (ticket, waves, levels);
            $crate::__private::scan::run::<$crate::__private::Plain<O, T>, T>(
                plan, initial, input, output, cells, scratch,
            );
        }

        #[cfg(not(any(target_arch = "amdgpu", target_arch = "nvptx64")))]
        impl $crate::Scan<$type> for $operator {
            fn __scan(scanning: $crate::__private::Scanning<'_, $type>) -> $crate::Result<()> {
                scanning.run(scan::<$operator, $type>())
            }
        }
    };
    ($other:ident, $type:ty, $operator:ty) => {
        ::core::compile_error!(::core::concat!(
            "`instantiate!` builds `Reduce` and `Scan`, not `",
            ::core::stringify!($other),
            "`: the other algorithms take any type as they are"
        ));
    };
}
