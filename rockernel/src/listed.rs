//! Which instances of a generic kernel exist.

use rockernel_host::Entry;

/// Holds for the instances of a generic kernel that its `instances(..)` option lists.
///
/// For a kernel `block_sum<T>`, `#[kernel]` defines a type `BlockSumInstance<T>` and implements this trait
/// for each listed `T`. Generic host code that launches the kernel repeats the bound
/// `BlockSumInstance<T>: Listed`.
///
/// ```
/// use rockernel::prelude::*;
/// use rockernel::{Buffer, Listed, Result, launch};
/// # rockernel::__module_without_kernels!();
///
/// #[kernel(instances(f32, i64))]
/// fn fill<T: Bits>(value: T, out: Disjoint<T>) {
///     for (_, out) in out {
///         *out = value;
///     }
/// }
///
/// fn fill_buffer<T: Bits>(value: T, out: &mut Buffer<T>) -> Result<()>
/// where
///     FillInstance<T>: Listed,
/// {
///     launch!(fill::<T><<<auto, auto>>>(value, out))
/// }
/// # fn main() {}
/// ```
///
/// # Safety
///
/// Only `#[kernel]` may implement it. A launch would otherwise give one instance the arguments of another.
#[diagnostic::on_unimplemented(
    message = "this instance of the kernel is not built: `{Self}`",
    label = "not among the kernel's `instances`",
    note = "add these generic arguments to `#[kernel(instances(..))]`"
)]
pub unsafe trait Listed {
    #[doc(hidden)]
    fn entry() -> &'static Entry;
}
