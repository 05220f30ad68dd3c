//! How `#[global]` describes a static to the build and to the host.

use core::ops::Deref;

use super::Fingerprint;
use crate::atomic::{Atomic, AtomicValue};
use crate::global::Address;
use crate::{Bits, Global, GlobalPointer};

/// The link section that holds a [`StaticRecord`] for each `#[global]` static.
pub const STATIC_SECTION: &str = ".rockernel.statics";

/// A type that a `#[global]` static can have.
///
/// # Safety
///
/// The type must be interior-mutable throughout, and have the size of [`Value`](Self::Value).
#[diagnostic::on_unimplemented(
    message = "a `#[global]` static cannot be a `{Self}`",
    note = "use `Global<T>`, `Atomic<T>`, `GlobalPointer<P>` or an array of them; a table that \
        nobody writes is a plain `static`"
)]
pub unsafe trait StaticCell: Sync + 'static {
    /// What the host reads and writes.
    type Value: Bits;
    /// Tells this type from every other one.
    const FINGERPRINT: Fingerprint;
}

/// A [`StaticCell`] to which the host may write any value, at any time.
///
/// # Safety
///
/// That must not let a kernel's safe code cause undefined behaviour.
#[diagnostic::on_unimplemented(
    message = "writing a `{Self}` from the host needs `unsafe`",
    note = "kernels would follow whatever address is written: call `write_pointer` in an `unsafe` block"
)]
pub unsafe trait BitsCell: StaticCell {}

// SAFETY: a transparent `UnsafeCell<T>`.
#[diagnostic::do_not_recommend]
unsafe impl<T: Bits> StaticCell for Global<T> {
    type Value = T;
    const FINGERPRINT: Fingerprint = Fingerprint::new("global").and(T::LAYOUT);
}

// SAFETY: a transparent `UnsafeCell<T>`.
#[diagnostic::do_not_recommend]
unsafe impl<T: AtomicValue> StaticCell for Atomic<T> {
    type Value = T;
    const FINGERPRINT: Fingerprint = Fingerprint::new("atomic").and(T::LAYOUT);
}

// SAFETY: a transparent `UnsafeCell` of eight bytes.
#[diagnostic::do_not_recommend]
unsafe impl<P: Address> StaticCell for GlobalPointer<P> {
    type Value = u64;
    const FINGERPRINT: Fingerprint = Fingerprint::new("pointer");
}

// SAFETY: an array is its elements.
#[diagnostic::do_not_recommend]
unsafe impl<C: StaticCell, const N: usize> StaticCell for [C; N] {
    type Value = [C::Value; N];
    const FINGERPRINT: Fingerprint = C::FINGERPRINT.number(N);
}

// SAFETY: any bits are a `T`, and every read may race.
#[diagnostic::do_not_recommend]
unsafe impl<T: Bits> BitsCell for Global<T> {}
// SAFETY: any bits are a `T`, and every read may race.
#[diagnostic::do_not_recommend]
unsafe impl<T: AtomicValue> BitsCell for Atomic<T> {}
// SAFETY: an array is its elements.
#[diagnostic::do_not_recommend]
unsafe impl<C: BitsCell, const N: usize> BitsCell for [C; N] {}

/// A `#[global]` static in the GPU build. The host's type of this name dereferences alike.
#[derive(Debug)]
#[repr(transparent)]
pub struct Static<C>(C);

impl<C> Static<C> {
    /// Wraps the cell.
    pub const fn new(cell: C) -> Self {
        Self(cell)
    }
}

impl<C> Deref for Static<C> {
    type Target = C;

    #[inline(always)]
    fn deref(&self) -> &C {
        &self.0
    }
}

/// A static, as the build reads it from the bitcode.
#[derive(Debug)]
#[repr(C)]
pub struct StaticRecord {
    /// The static itself.
    pub address: *const (),
    /// Its path.
    pub name: *const u8,
    /// The length of `name`.
    pub name_len: usize,
    /// The digest of its type.
    pub fingerprint: Fingerprint,
    /// Its size.
    pub bytes: usize,
}

// SAFETY: both pointers come from `&'static` references to `Sync` types.
unsafe impl Sync for StaticRecord {}

impl StaticRecord {
    /// The record of a static.
    pub const fn new<C: StaticCell>(cell: &'static Static<C>, name: &'static str) -> Self {
        Self {
            address: core::ptr::from_ref(cell).cast(),
            name: name.as_ptr(),
            name_len: name.len(),
            fingerprint: C::FINGERPRINT,
            bytes: size_of::<C>(),
        }
    }
}
