//! An output that any work-item may write anywhere.

use core::marker::PhantomData;

use crate::abi::{Fingerprint, Param, RawSlice, kind};
use crate::{Bits, racy};

/// A buffer that every work-item can read and write at any index. The host passes `&mut Buffer<T>`.
///
/// It hands out values, never references, so a race gives some value and not undefined behaviour.
/// Where each work-item writes only its own elements, [`Disjoint`](crate::Disjoint) rules races out.
///
/// ```
/// use rockernel::prelude::*;
///
/// fn reverse(input: &[u32], output: Scatter<u32>) {
///     for i in grid::stride(input.len()) {
///         output.set(input.len() - 1 - i, input[i]);
///     }
/// }
/// ```
#[derive(Clone, Copy, Debug)]
pub struct Scatter<'a, T> {
    start: *mut T,
    len: usize,
    launch: PhantomData<&'a ()>,
}

impl<T: Bits> Scatter<'_, T> {
    racy::extent!(|this| this.len);
    racy::accessors!();

    /// [`get`](Self::get) of an element that will not be needed again soon, as
    /// [`hint::load_nontemporal`](crate::hint::load_nontemporal) is for a reference.
    ///
    /// ```
    /// use rockernel::prelude::*;
    ///
    /// fn double(places: &[u32], values: Scatter<f32>) {
    ///     for i in grid::stride(places.len()) {
    ///         let at = places[i] as usize;
    ///         values.set_nontemporal(at, 2.0 * values.get_nontemporal(at));
    ///     }
    /// }
    /// ```
    ///
    /// # Panics
    ///
    /// If `index` is out of bounds.
    #[doc(alias("__builtin_nontemporal_load", "__ldcs"))]
    #[inline(always)]
    #[track_caller]
    pub fn get_nontemporal(&self, index: usize) -> T {
        racy::check_index(index, self.len);
        // SAFETY: just checked, and this type hands out no references.
        unsafe { racy::read_nontemporal(self.start.add(index)) }
    }

    /// [`set`](Self::set) of an element that will not be needed again soon.
    /// [`get_nontemporal`](Self::get_nontemporal) has an example.
    ///
    /// # Panics
    ///
    /// If `index` is out of bounds.
    #[doc(alias("__builtin_nontemporal_store", "__stcs"))]
    #[inline(always)]
    #[track_caller]
    pub fn set_nontemporal(&self, index: usize, value: T) {
        racy::check_index(index, self.len);
        // SAFETY: just checked, and this type hands out no references.
        unsafe { racy::write_nontemporal(self.start.add(index), value) }
    }
}

// SAFETY: `kind::Write` gives the launch the only access, and every access through here is racy-safe.
#[diagnostic::do_not_recommend]
unsafe impl<T: Bits> Param for Scatter<'_, T> {
    type Kind = kind::Write<T>;
    type At<'a> = Scatter<'a, T>;
    const FINGERPRINT: Fingerprint = Fingerprint::new("scatter").and(T::LAYOUT);

    #[inline(always)]
    unsafe fn from_raw<'a>(raw: RawSlice<T>) -> Scatter<'a, T> {
        Scatter {
            start: raw.start,
            len: raw.len(),
            launch: PhantomData,
        }
    }
}
