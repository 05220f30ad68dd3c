//! Accesses through references to data that is used once.

use crate::{Bits, racy};

/// Reads `*from`, and tells the caches that it will not be needed again soon.
///
/// Data that is streamed through once then displaces less of what is used again. On the host it is a plain read.
/// [`Scatter`](crate::Scatter) has [`get_nontemporal`](crate::Scatter::get_nontemporal).
///
/// The hint is lost where the compiler merges the read with a plain one. On AMD it is also lost where all lanes read one
/// address of a `&[T]`, which goes through the scalar cache.
///
/// ```
/// use rockernel::hint;
/// use rockernel::prelude::*;
///
/// fn look_up(indices: &[u32], table: &[f32], out: Disjoint<f32>) {
///     for (i, out) in out {
///         let index = hint::load_nontemporal(&indices[i]);
///         *out = table[index as usize];
///     }
/// }
/// # assert_eq!(hint::load_nontemporal(&[1, 2, 3]), [1, 2, 3]);
/// ```
#[doc(alias("__builtin_nontemporal_load", "__ldcs"))]
#[inline(always)]
pub fn load_nontemporal<T: Bits>(from: &T) -> T {
    if cfg!(gpu) {
        // SAFETY: a reference is aligned and in bounds, and this one is shared.
        unsafe { racy::read_nontemporal(from) }
    } else {
        *from
    }
}

/// Does `*to = value`, and tells the caches that it will not be needed again soon.
///
/// Barriers and fences order it as they do a plain write, and on the host it is one. [`Scatter`](crate::Scatter) has
/// [`set_nontemporal`](crate::Scatter::set_nontemporal).
///
/// ```
/// use rockernel::hint;
/// use rockernel::prelude::*;
///
/// fn scale(factor: f32, x: &[f32], out: Disjoint<f32>) {
///     for (i, out) in out {
///         hint::store_nontemporal(out, factor * x[i]);
///     }
/// }
/// # let mut cell = 1;
/// # hint::store_nontemporal(&mut cell, 2);
/// # assert_eq!(cell, 2);
/// ```
#[doc(alias("__builtin_nontemporal_store", "__stcs"))]
#[inline(always)]
pub fn store_nontemporal<T: Bits>(to: &mut T, value: T) {
    if cfg!(gpu) {
        // SAFETY: a reference is aligned and in bounds, and no other points at what a `&mut` does.
        unsafe { racy::write_nontemporal(to, value) }
    } else {
        *to = value;
    }
}
