//! The calling work-item's workgroup: its place, its size, its barriers, reductions and scans.

pub use crate::collective::{barrier_all, barrier_any, barrier_count};
pub use crate::collective::{exclusive_scan, exclusive_scan_with_total, inclusive_scan, reduce};
use crate::{Xyz, grid, hint, marker, workitem};

/// The workgroup's position in the grid.
#[doc(alias = "blockIdx")]
#[inline(always)]
pub fn id() -> Xyz {
    Xyz::widen(marker::group_x(), marker::group_y(), marker::group_z())
}

/// The workgroup's number in the launch, below [`grid::workgroups`]. `x` counts fastest.
#[inline(always)]
pub fn index() -> usize {
    let (id, size) = (hint::implied_group(), hint::implied_grid());
    (id.z * size.y + id.y) * size.x + id.x
}

/// The workgroup's size on each axis. A constant in a kernel that declares its `workgroup_size`.
#[doc(alias = "blockDim")]
#[inline(always)]
pub fn size() -> Xyz {
    Xyz::widen(marker::block_x(), marker::block_y(), marker::block_z())
}

/// The number of work-items in the workgroup.
#[inline(always)]
pub fn work_items() -> usize {
    marker::workgroup_items() as usize
}

/// This work-item's share of `0..len`. Each index goes to exactly one work-item of the workgroup.
///
/// ```
/// use rockernel::prelude::*;
///
/// fn load(row: &[f32], tile: Shared<f32, 1000>) {
///     for i in workgroup::stride(tile.len()) {
///         tile.set(i, row[i]);
///     }
///     workgroup::barrier();
/// }
/// ```
#[inline(always)]
pub fn stride(len: usize) -> grid::Stride {
    grid::Stride::new(workitem::local_index(), work_items(), len)
}

/// Waits until the whole workgroup is here. What its work-items wrote before, all can read after.
///
/// Every work-item must reach the same barrier. One that only some reach may hang the kernel or give
/// wrong numbers, though never undefined behaviour.
///
/// ```
/// use rockernel::prelude::*;
///
/// fn from_the_left(tile: Shared<f32, 64>, mine: f32) -> f32 {
///     let me = workitem::local_index();
///     tile.set(me, mine);
///     workgroup::barrier();
///     tile.get((me + 63) % 64)
/// }
/// ```
#[doc(alias("__syncthreads", "sync_workgroup"))]
#[inline(always)]
pub fn barrier() {
    marker::barrier();
}
