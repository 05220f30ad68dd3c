//! Atomic cells and fences.
//!
//! An operation is relaxed and has device scope, unless [`Atomic::with`] asks for more:
//!
//! ```
//! use rockernel::atomic::{Ordering, Scope};
//! use rockernel::prelude::*;
//!
//! fn publish(value: f32, slot: Scatter<f32>, ready: &Atomic<u32>) {
//!     slot.set(0, value);
//!     ready.with(Ordering::Release, Scope::Device).store(1);
//! }
//! ```

mod cell;
mod value;

pub use core::sync::atomic::Ordering;

pub use cell::{Atomic, Ordered};
pub use value::{AtomicInteger, AtomicValue};

/// Who an atomic operation or a fence synchronises with.
///
/// If operations on one cell race and a scope does not cover them all, the cell ends up holding some
/// value, as a [`Scatter`](crate::Scatter) element would.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum Scope {
    /// The work-items of this workgroup.
    #[doc(alias = "block")]
    Workgroup,
    /// All work-items on this GPU.
    #[doc(alias = "agent")]
    Device,
    /// The host and every GPU.
    System,
}

mod marker {
    crate::marker::markers! {
        pub(super) safe fn fence_acquire(scope: u32);
        pub(super) safe fn fence_release(scope: u32);
        pub(super) safe fn fence_acq_rel(scope: u32);
        pub(super) safe fn fence_seq_cst(scope: u32);
    }
}

/// Orders this work-item's memory accesses as seen from `scope`. A relaxed fence does nothing.
///
/// ```
/// use rockernel::atomic::{Ordering, Scope, fence};
/// use rockernel::prelude::*;
///
/// fn receive(slot: Scatter<f32>, ready: &Atomic<u32>) -> f32 {
///     grid::spin_until(|| ready.load() == 1);
///     fence(Ordering::Acquire, Scope::Device);
///     slot.get(0)
/// }
/// ```
#[doc(alias("__threadfence", "__threadfence_block", "__threadfence_system"))]
#[inline(always)]
pub fn fence(ordering: Ordering, scope: Scope) {
    match ordering {
        Ordering::Relaxed => {}
        Ordering::Acquire => marker::fence_acquire(scope as u32),
        Ordering::Release => marker::fence_release(scope as u32),
        Ordering::AcqRel => marker::fence_acq_rel(scope as u32),
        _ => marker::fence_seq_cst(scope as u32),
    }
}
