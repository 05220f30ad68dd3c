//! The barrier of a cooperative launch, which [`grid`](crate::grid) exports.

use crate::abi::Header;
use crate::atomic::{Atomic, Ordering, Scope, fence};
use crate::{grid, services, workgroup, workitem};

crate::marker::markers! {
    /// Tells the build that the kernel needs a cooperative launch.
    safe fn needs_grid_barrier();
}

/// The bit of the barrier's word that flips when the last workgroup arrives.
const PHASE: u32 = 1 << 31;

/// Waits until the whole grid is here. What its work-items wrote before, all can read after.
///
/// All workgroups must be on the GPU at once, so a kernel that calls it can only be launched with
/// `cooperative = true`, which refuses a grid that is too large. Every work-item must reach the same
/// barrier. If one panics instead, the others end here.
///
/// ```
/// use rockernel::prelude::*;
///
/// fn subtract_mean(values: Scatter<f32>, sum: &Atomic<f32>) {
///     for i in grid::stride(values.len()) {
///         sum.fetch_add(values.get(i));
///     }
///     grid::barrier();
///     for i in grid::stride(values.len()) {
///         values.set(i, values.get(i) - sum.load() / values.len() as f32);
///     }
/// }
/// ```
///
/// # Panics
///
/// In a launch that is not cooperative, which can get here only through a patched function pointer.
#[doc(alias("grid.sync", "this_grid", "sync_grid"))]
#[inline(always)]
#[track_caller]
pub fn barrier() {
    needs_grid_barrier();
    let address = Header::current().grid_barrier;
    assert!(
        address != 0,
        "`grid::barrier` needs a launch with `cooperative = true`"
    );
    // SAFETY: the host gives each cooperative launch a word of device memory for this alone.
    let arrivals = unsafe { Atomic::<u32>::from_ptr(services::global(address)) };
    workgroup::barrier();
    if workitem::local_index() == 0 {
        // The shares add up to `PHASE`, so the count below that bit is back at zero for the next barrier.
        let share = match workgroup::index() {
            0 => PHASE.wrapping_sub(grid::workgroups() as u32 - 1),
            _ => 1,
        };
        let before = arrivals
            .with(Ordering::Release, Scope::Device)
            .fetch_add(share);
        grid::spin_until(|| (arrivals.load() ^ before) & PHASE != 0);
        fence(Ordering::Acquire, Scope::Device);
    }
    workgroup::barrier();
    // After a panic, the work-item above may have ended or never been there.
    services::end_if_failed();
}
