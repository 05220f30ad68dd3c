//! One value, handed back to the host.

use core::marker::PhantomData;

use super::wire::ReplyCell;
use crate::abi::{Fingerprint, Param, kind};
use crate::{Atomic, Bits};

/// A way to hand one value back to the host, which passes `&mut ReplySlot<T>`.
///
/// ```
/// use rockernel::prelude::*;
///
/// fn find(haystack: &[u32], needle: u32, place: Reply<usize>) {
///     for i in grid::stride(haystack.len()) {
///         if haystack[i] == needle {
///             place.send(i);
///         }
///     }
/// }
/// ```
#[derive(Clone, Copy, Debug)]
pub struct Reply<'a, T> {
    cell: *mut ReplyCell<T>,
    launch: PhantomData<&'a ()>,
}

impl<T: Bits> Reply<'_, T> {
    /// Hands `value` to the host, unless one was sent that the host has not taken. Returns
    /// whether it did.
    #[inline]
    pub fn send(&self, value: T) -> bool {
        // SAFETY: the cell outlives the launch, and kernels access its flag only atomically.
        let sent = unsafe { Atomic::from_ptr(&raw mut (*self.cell).sent) };
        let first = sent.swap(1) == 0;
        if first {
            // SAFETY: only the first sender writes the value, and no kernel reads it.
            unsafe { (&raw mut (*self.cell).value).write(value) };
        }
        first
    }
}

// SAFETY: `kind::Once` gives the launch the only access to the cell.
#[diagnostic::do_not_recommend]
unsafe impl<T: Bits> Param for Reply<'_, T> {
    type Kind = kind::Once<T>;
    type At<'a> = Reply<'a, T>;
    const FINGERPRINT: Fingerprint = Fingerprint::new("reply").and(T::LAYOUT);

    #[inline(always)]
    unsafe fn from_raw<'a>(cell: *mut ReplyCell<T>) -> Reply<'a, T> {
        Reply {
            cell,
            launch: PhantomData,
        }
    }
}
