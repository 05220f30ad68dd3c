//! What the build may assume in a kernel's fast entry, and what it may always assume of a buffer.
//!
//! None of these changes what a kernel does. The host starts the fast entry only for a launch that meets
//! what it assumes.

#[cfg(gpu)]
use core::ptr::NonNull;

use crate::{Xyz, marker};

marker::markers! {
    /// `condition` or `false`: true in a fast entry that requires it. It must be the same in all work-items.
    pub(crate) safe fn usually(condition: bool) -> bool;

    /// Says that a parameter reaches no further than `len` elements of `size` bytes from `start`. The fast
    /// entry requires that and its `width` to be small, and computes indices and addresses in 32 bits.
    pub(crate) unsafe fn buffer(start: *const u8, len: usize, width: usize, size: usize);

    /// Gives back a position or size that the kernel did not ask for by its axis. If that is all that the
    /// kernel sees of the axis, the fast entry requires a size of one there.
    pub(crate) safe fn implied(value: u32) -> u32;

    #[cfg(gpu)]
    unsafe fn not_null(pointer: *mut u8) -> NonNull<u8>;

    /// Says that nothing writes this buffer during the launch.
    pub(crate) unsafe fn read_only(start: *const u8);
}

/// The same pointer, for an `Option` of a reference that is then never tested for null. LLVM forgets an
/// assumption before it can use it.
///
/// # Safety
///
/// It must not be null.
#[inline(always)]
pub(crate) unsafe fn some<T>(pointer: *mut T) -> *mut T {
    #[cfg(gpu)]
    // SAFETY: the caller's word.
    let pointer = unsafe { not_null(pointer.cast()) }.as_ptr().cast();
    pointer
}

/// [`workgroup::id`](crate::workgroup::id), for an index over all axes.
#[inline(always)]
pub(crate) fn implied_group() -> Xyz {
    let (y, z) = (implied(marker::group_y()), implied(marker::group_z()));
    Xyz::widen(marker::group_x(), y, z)
}

/// [`grid::size`](crate::grid::size), for an index over all axes.
#[inline(always)]
pub(crate) fn implied_grid() -> Xyz {
    let (y, z) = (implied(marker::grid_y()), implied(marker::grid_z()));
    Xyz::widen(marker::grid_x(), y, z)
}
