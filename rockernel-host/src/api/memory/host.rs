//! The host's references into pinned and managed memory.

use std::fmt;
use std::marker::PhantomData;
use std::ops::{Deref, DerefMut};

use super::span::Span;
use crate::runtime::{Access, Mode, Reading};
use crate::{Bits, Error, MemoryKind, Result};

/// Elements that the host may read. While it lives, a graph that writes them cannot be launched.
///
/// ```
/// let gpu = rockernel::Device::auto()?;
/// let mut pinned = gpu.pinned::<u32>(2)?;
/// pinned.host_mut()?.copy_from_slice(&[1, 2]);
/// pinned.view_mut(1..)?.fill(9)?;
/// assert_eq!(*pinned.host()?, [1, 9]);
/// # Ok::<(), rockernel::Error>(())
/// ```
pub struct HostRef<'a, T>(Loan<'a>, PhantomData<&'a [T]>);

/// Elements that the host may write. While it lives, a graph that uses them cannot be launched.
pub struct HostRefMut<'a, T>(Loan<'a>, PhantomData<&'a mut [T]>);

/// The borrow checker holds off all new work but graphs, which look for these.
struct Loan<'a> {
    access: Option<Access<'a>>,
    address: usize,
    len: usize,
}

impl<'a> Loan<'a> {
    fn new<T>(span: Span<'a>, mode: Mode) -> Result<Self> {
        if span.kind() == MemoryKind::Device {
            let remedy = "copy them with `to_vec`, or allocate with `pinned` or `managed`";
            return Err(Error::WrongMemory {
                what: "elements that the host borrows".into(),
                kind: span.kind(),
                remedy: remedy.into(),
            });
        }
        let address = if span.shape.range().is_empty() {
            align_of::<T>()
        } else {
            span.host_address()
        };
        // A cast has checked the device's address, and a driver may map memory at another.
        if !address.is_multiple_of(align_of::<T>()) {
            return Err(Error::Misaligned {
                what: "what the host borrows".into(),
                address: address as u64,
                alignment: align_of::<T>(),
            });
        }
        let mut loan = Self {
            access: None,
            address,
            len: span.shape.len(),
        };
        let Some(owner) = span.owner.filter(|_| !span.shape.range().is_empty()) else {
            return Ok(loan);
        };
        let access = loan
            .access
            .insert(Access::new(&owner.resource, span.shape.range(), mode));
        let dependencies = access.borrow();
        let waited = dependencies
            .iter()
            .try_for_each(|last| last.queue.wait(last.ticket));
        let outcome = waited.and_then(|()| Reading::in_place(access).outcome());
        owner.device.finish_wait(outcome)?;
        if mode == Mode::Update {
            access.note_host_write();
        }
        Ok(loan)
    }

    fn elements<T>(&self) -> *mut [T] {
        std::ptr::slice_from_raw_parts_mut(
            std::ptr::with_exposed_provenance_mut(self.address),
            self.len,
        )
    }
}

impl Drop for Loan<'_> {
    fn drop(&mut self) {
        self.access.iter().for_each(Access::give_back);
    }
}

macro_rules! references {
    ($($name:ident: $mode:expr),*) => {$(
        impl<'a, T: Bits> $name<'a, T> {
            pub(super) fn new(span: Span<'a>) -> Result<Self> {
                Ok(Self(Loan::new::<T>(span, $mode)?, PhantomData))
            }
        }

        impl<T> Deref for $name<'_, T> {
            type Target = [T];

            fn deref(&self) -> &[T] {
                // SAFETY: the work that wrote them has ended, and none can start during the loan.
                unsafe { &*self.0.elements() }
            }
        }

        impl<T: fmt::Debug> fmt::Debug for $name<'_, T> {
            fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
                <[T]>::fmt(self, f)
            }
        }
    )*};
}

references!(HostRef: Mode::Read, HostRefMut: Mode::Update);

impl<T> DerefMut for HostRefMut<'_, T> {
    fn deref_mut(&mut self) -> &mut [T] {
        // SAFETY: all work on them has ended, and none can start during the loan.
        unsafe { &mut *self.0.elements() }
    }
}
