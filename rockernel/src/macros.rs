//! The macros, with their documentation.

/// Makes a function a GPU kernel.
///
/// The function's name then stands for a function without parameters that returns a typed handle, which
/// [`launch!`] takes. Its crate needs [`module!`] and a build script that calls
/// `rockernel_build::kernels()`.
///
/// | Parameter | The host passes |
/// |---|---|
/// | a [`Bits`](trait@crate::Bits) value or a `bool` | the value |
/// | `&[T]` | `&buffer` |
/// | [`Disjoint<T>`](crate::Disjoint), [`Scatter<T>`](crate::Scatter), `&[Atomic<T>]` | `&mut buffer` |
/// | [`Chunks<T, N>`](crate::Chunks), [`DisjointChunks<T, N>`](crate::DisjointChunks) | `&buffer`, `&mut buffer`, of whole chunks |
/// | [`Slice2D<T>`](crate::Slice2D) | a 2D buffer or view, shared |
/// | [`Disjoint2D<T>`](crate::Disjoint2D), [`DisjointTiles<T, W, H>`](crate::DisjointTiles), [`Scatter2D<T>`](crate::Scatter2D) | a 2D buffer or view, mutable |
/// | `#[shared]` [`Shared<T, N>`](crate::Shared) or [`SharedSlice<T>`](crate::SharedSlice) | nothing |
/// | [`Hostcall<In, Out>`](crate::Hostcall), [`Reply<T>`](crate::Reply) | `&handler`, a [`HostcallHandler`](crate::HostcallHandler); `&mut slot`, a [`ReplySlot`](crate::ReplySlot) |
/// | a raw pointer, in an `unsafe fn` | the pointer, in an `unsafe` launch |
///
/// | Option | Meaning |
/// |---|---|
/// | `workgroup_size = 256` or `[16, 16]` | Every launch has exactly this block, and the code is tuned to it. |
/// | `instances(f32, f64)` or `instances(<f32, 4>, <f64, 2>)` | The instances of a generic kernel to build. |
/// | `stack_size = 4096` | Bytes of stack for each work-item, where there is recursion. |
/// | `waves_per_eu = 4` | On AMD, the kernel takes so few registers that each SIMD can hold this many waves, from 1 to 20, and spills if it must. It has no effect on NVIDIA. |
/// | `fuse` | `a * b + c` may become one fused multiply-add, as it does in C++. |
/// | `fast_math` | Float arithmetic may also be reordered and approximated. NaN and infinity still work. |
///
/// ```
/// use rockernel::prelude::*;
/// # rockernel::__module_without_kernels!();
///
/// #[kernel(workgroup_size = 256, instances(f32, i32))]
/// pub fn double<T: Bits + core::ops::Add<Output = T>>(values: Disjoint<T>) {
///     for (_, value) in values {
///         *value = *value + *value;
///     }
/// }
/// # fn main() {}
/// ```
#[doc(alias("__global__", "__launch_bounds__", "amdgpu_waves_per_eu"))]
pub use rockernel_macros::kernel;

/// Lets the host read and write a static of a kernel crate.
///
/// The static is a [`Global`](crate::Global), an [`Atomic`](crate::Atomic), a
/// [`GlobalPointer`](crate::GlobalPointer) or an array of them. Each device has its own copy, which
/// starts with the written value. A table that only kernels read is a plain `static`.
///
/// ```
/// use rockernel::prelude::*;
/// # rockernel::__module_without_kernels!();
///
/// #[global]
/// pub static GAIN: Global<f32> = Global::new(1.0);
///
/// #[kernel]
/// pub fn amplify(samples: Disjoint<f32>) {
///     for (_, sample) in samples {
///         *sample *= GAIN.get();
///     }
/// }
/// # fn main() {}
/// ```
pub use rockernel_macros::global;

/// Embeds a crate's compiled kernels. Write `rockernel::module!();` once, at the crate's root.
pub use rockernel_macros::module;

/// Launches a kernel: `launch!(kernel<<<grid, block>>>(arguments))`.
///
/// `grid` counts workgroups and `block` the work-items in each. Either is an integer, `[x, y]`,
/// `[x, y, z]` or `auto`. Options follow by name: `stream = &stream`, `shared = bytes` for a
/// [`SharedSlice`](crate::SharedSlice), and `cooperative = true`.
///
/// The launch is queued and the macro returns a `Result<()>` at once. A panic in it is the error of a read
/// of its output, or of `synchronize`. The macro is short for
/// `kernel().launch(Launch::new(grid, block), arguments)`.
///
/// ```
/// use rockernel::prelude::*;
/// use rockernel::{Buffer, Result, Stream, launch};
/// # rockernel::__module_without_kernels!();
///
/// #[kernel]
/// fn scale(factor: f32, values: Disjoint<f32>) {
///     for (_, value) in values {
///         *value *= factor;
///     }
/// }
///
/// fn times_six(values: &mut Buffer<f32>, stream: &Stream) -> Result<()> {
///     launch!(scale<<<values.len().div_ceil(256), 256>>>(2.0, values))?;
///     launch!(scale<<<auto, auto, stream = stream>>>(3.0, values))
/// }
/// # fn main() {}
/// ```
#[doc(alias("hipLaunchKernelGGL", "roc"))]
pub use rockernel_macros::launch;

/// Implements [`Bits`](trait@crate::Bits) for a `#[repr(C)]` struct whose fields are `Bits` and leave no
/// padding. The trait has an example.
///
/// The padding of a generic struct cannot be measured, so all its fields must be of one type or arrays of it,
/// unless it is `#[repr(C, packed)]` or `#[repr(transparent)]`.
pub use rockernel_macros::Bits;

/// Stands in for [`module!`] where there is no build script: in examples in the docs.
#[doc(hidden)]
#[macro_export]
macro_rules! __module_without_kernels {
    () => {
        #[allow(dead_code)]
        // SAFETY: an empty bundle holds no code, so every launch fails.
        static __ROCKERNEL_MODULE: $crate::__private::Module =
            unsafe { $crate::__private::Module::embedded(&[]) };
    };
}
