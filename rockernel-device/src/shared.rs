//! Memory that a workgroup shares: LDS.

use core::marker::PhantomData;
use core::ops::Deref;

use crate::abi::{Header, SharedElement, SharedParam};
use crate::atomic::{Atomic, AtomicValue};
use crate::{Bits, racy};

/// `N` elements in LDS, which the work-items of a workgroup share.
///
/// Declare it as a kernel parameter marked `#[shared]`; the host passes nothing for it. It starts out
/// holding arbitrary values. Like [`Scatter`](crate::Scatter) it hands out values, never references.
/// Put a [`barrier`](crate::workgroup::barrier) between a write and another work-item's read.
///
/// `Shared<Atomic<T>, N>` dereferences to a slice of atomics instead.
///
/// ```
/// use rockernel::prelude::*;
///
/// fn count(byte: u8, bins: Shared<Atomic<u32>, 256>, totals: Shared<u32, 256>) {
///     let me = workitem::local_index();
///     bins[me].store(0);
///     workgroup::barrier();
///     bins[usize::from(byte)].fetch_add(1);
///     workgroup::barrier();
///     totals.set(me, bins[me].load());
/// }
/// ```
#[doc(alias("__shared__", "LDS"))]
#[derive(Debug)]
pub struct Shared<'a, T, const N: usize> {
    start: *mut T,
    launch: PhantomData<&'a ()>,
}

/// Like [`Shared`], but as large as the launch asks for with `shared = bytes`.
///
/// A kernel can have one. Its length is the number of whole elements in those bytes.
///
/// ```
/// use rockernel::prelude::*;
/// # rockernel::__module_without_kernels!();
///
/// /// Launch it with `shared = size_of::<f32>() * row.len()`.
/// #[kernel]
/// pub fn look_up(row: &[f32], keys: Disjoint<f32>, #[shared] table: SharedSlice<f32>) {
///     for i in workgroup::stride(table.len()) {
///         table.set(i, row[i]);
///     }
///     workgroup::barrier();
///     for (_, key) in keys {
///         *key = table.get(*key as usize);
///     }
/// }
/// # fn main() {}
/// ```
#[doc(alias = "extern __shared__")]
#[derive(Debug)]
pub struct SharedSlice<'a, T> {
    start: *mut T,
    len: usize,
    launch: PhantomData<&'a ()>,
}

impl<T, const N: usize> Shared<'_, T, N> {
    racy::extent!(|_this| N);
}

impl<T> SharedSlice<'_, T> {
    racy::extent!(|this| this.len);
}

impl<T: Bits, const N: usize> Shared<'_, T, N> {
    racy::accessors!();
}

impl<T: Bits> SharedSlice<'_, T> {
    racy::accessors!();
}

impl<T, const N: usize> Clone for Shared<'_, T, N> {
    fn clone(&self) -> Self {
        *self
    }
}

impl<T> Clone for SharedSlice<'_, T> {
    fn clone(&self) -> Self {
        *self
    }
}

impl<T, const N: usize> Copy for Shared<'_, T, N> {}
impl<T> Copy for SharedSlice<'_, T> {}

impl<T: AtomicValue, const N: usize> Deref for Shared<'_, Atomic<T>, N> {
    type Target = [Atomic<T>; N];

    #[inline(always)]
    fn deref(&self) -> &[Atomic<T>; N] {
        // SAFETY: the memory is live and aligned, and `Atomic` freezes whatever it reads from it.
        unsafe { &*self.start.cast() }
    }
}

impl<T: AtomicValue> Deref for SharedSlice<'_, Atomic<T>> {
    type Target = [Atomic<T>];

    #[inline(always)]
    fn deref(&self) -> &[Atomic<T>] {
        // SAFETY: the memory is live and aligned, and `Atomic` freezes whatever it reads from it.
        unsafe { core::slice::from_raw_parts(self.start, self.len) }
    }
}

#[diagnostic::do_not_recommend]
impl<T: SharedElement, const N: usize> SharedParam for Shared<'_, T, N> {
    type At<'a> = Shared<'a, T, N>;
    const BYTES: usize = size_of::<[T; N]>();
    const ALIGN: usize = align_of::<T>();

    #[inline(always)]
    unsafe fn from_raw(_: &(), start: *mut u8) -> Shared<'_, T, N> {
        Shared {
            start: start.cast(),
            launch: PhantomData,
        }
    }
}

#[diagnostic::do_not_recommend]
impl<T: SharedElement> SharedParam for SharedSlice<'_, T> {
    type At<'a> = SharedSlice<'a, T>;
    const BYTES: usize = crate::abi::LAUNCH_SIZED;
    const ALIGN: usize = align_of::<T>();

    #[inline(always)]
    unsafe fn from_raw(_: &(), start: *mut u8) -> SharedSlice<'_, T> {
        let bytes = Header::current().shared_bytes as usize;
        let len = bytes.checked_div(size_of::<T>()).unwrap_or(0);
        SharedSlice {
            start: start.cast(),
            len,
            launch: PhantomData,
        }
    }
}
