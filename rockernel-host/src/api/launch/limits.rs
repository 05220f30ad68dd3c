//! Every check of a launch, so that each back end refuses the same things in the same words.

use rockernel_device::abi::uses;

use super::{Launch, Operand};
use crate::Result;
use crate::api::module::Function;

const AXES: [char; 3] = ['x', 'y', 'z'];

/// A launch's sizes, known to be within the limits and not empty.
pub(super) struct Plan {
    pub grid: [u32; 3],
    pub block: [u32; 3],
    pub shared_bytes: u32,
    pub work_items: u64,
    pub cooperative: bool,
}

/// Checks a launch against the kernel and its device. An empty grid gives `None`.
#[inline(always)]
pub(super) fn check(
    function: &Function,
    launch: &Launch<'_>,
    operands: &[Option<Operand<'_>>],
) -> Result<Option<Plan>> {
    for (index, operand) in operands.iter().enumerate() {
        if let Some(operand) = operand {
            operand.check(function, index)?;
        }
    }
    let shared_bytes = shared_bytes(function, launch.shared_bytes)?;
    let block = match (launch.block, function.workgroup_size) {
        (Some(block), _) => block,
        (None, Some(declared)) => declared.map(i128::from),
        (None, None) => [function.best_workgroup_size(shared_bytes)?.0.into(), 1, 1],
    };
    let block = self::block(function, block)?;
    let items = block[0] * block[1] * block[2];
    let resident = || {
        let workgroups = match launch.block {
            None => function.best_workgroup_size(shared_bytes)?.1,
            Some(_) => function.occupancy(items, shared_bytes)?,
        };
        Result::Ok(workgroups.max(1) * function.gpu.properties.compute_units)
    };
    let grid = match launch.grid {
        Some(grid) if grid.contains(&0) && grid.iter().all(|size| *size >= 0) => return Ok(None),
        Some(grid) => self::grid(function, grid, block)?,
        None => [resident()?, 1, 1],
    };
    let workgroups = u128::from(grid[0]) * u128::from(grid[1]) * u128::from(grid[2]);
    let Ok(work_items) = i64::try_from(workgroups * u128::from(items)) else {
        // Copies, so that the usual path need not keep the sizes in memory.
        let [grid, block] = [grid, block].map(Vec::from);
        return Err(function.refuse(format_args!(
            "grid {grid:?} of block {block:?} has more than 2^63 - 1 work-items in all; launch \
             fewer, and loop in the kernel"
        )));
    };
    if launch.cooperative {
        cooperative(function, workgroups, resident()?)?;
    } else if function.uses & uses::GRID_BARRIER != 0 {
        return Err(function.refuse(format_args!(
            "it waits at a grid-wide barrier; launch it with `cooperative = true`"
        )));
    }
    Ok(Some(Plan {
        grid,
        block,
        shared_bytes,
        work_items: work_items as u64,
        cooperative: launch.cooperative,
    }))
}

#[inline(always)]
fn shared_bytes(function: &Function, bytes: i128) -> Result<u32> {
    let (gpu, fixed) = (function.gpu, function.attributes.shared_bytes);
    let limit = gpu.properties.max_shared_bytes;
    match u32::try_from(bytes) {
        Ok(bytes) if fixed.saturating_add(bytes) <= limit => Ok(bytes),
        _ if bytes < 0 => Err(function.refuse(format_args!(
            "`shared = {bytes}` is negative; give a size in bytes"
        ))),
        _ => Err(function.refuse(format_args!(
            "{bytes} bytes of shared memory (LDS), on top of its own {fixed}, exceed the {limit} \
             that {gpu:?} has for a workgroup; use less"
        ))),
    }
}

#[inline(always)]
fn block(function: &Function, block: [i128; 3]) -> Result<[u32; 3]> {
    let (gpu, limit) = (function.gpu, function.attributes.max_workgroup_size);
    if block.iter().any(|size| *size < 1) {
        return Err(function.refuse(format_args!(
            "block {block:?} has no work-items; give at least 1 on each axis"
        )));
    }
    let sizes = block.map(|size| u32::try_from(size).unwrap_or(u32::MAX));
    if let Some(declared) = function.workgroup_size
        && declared != sizes
    {
        return Err(function.refuse(format_args!(
            "block {block:?} is not its declared `workgroup_size` of {declared:?}; launch it with that, or with `auto`"
        )));
    }
    if sizes[0].saturating_mul(sizes[1]).saturating_mul(sizes[2]) > limit {
        let items = block.into_iter().fold(1, i128::saturating_mul);
        return Err(function.refuse(format_args!(
            "block of {items} work-items exceeds the {limit} that it allows on {}; use smaller workgroups",
            gpu.properties.arch
        )));
    }
    for index in 0..3 {
        let (size, limit, axis) = (sizes[index], gpu.properties.max_block[index], AXES[index]);
        if size > limit {
            return Err(function.refuse(format_args!(
                "block of {size} work-items along {axis} exceeds the {limit} that {gpu:?} \
                 allows; put the long side along x"
            )));
        }
    }
    Ok(sizes)
}

#[inline(always)]
fn grid(function: &Function, grid: [i128; 3], block: [u32; 3]) -> Result<[u32; 3]> {
    let (gpu, sizes) = (
        function.gpu,
        grid.map(|size| u32::try_from(size).unwrap_or(u32::MAX)),
    );
    if grid.iter().any(|size| *size < 0) {
        return Err(function.refuse(format_args!(
            "grid {grid:?} is negative; check how it was computed"
        )));
    }
    for axis in 0..3 {
        let name = AXES[axis];
        let (size, items, limit) = (grid[axis], block[axis], gpu.properties.max_grid[axis]);
        // AMD's limit holds everywhere: kernels may count work-items along an axis in 32 bits.
        if sizes[axis].checked_mul(items).is_none() {
            return Err(function.refuse(format_args!(
                "grid of {size} workgroups of {items} along {name} reaches the limit of 2^32 \
                 (4294967296) work-items on an axis; launch fewer, and loop in the kernel"
            )));
        }
        if sizes[axis] > limit {
            return Err(function.refuse(format_args!(
                "grid of {size} workgroups along {name} exceeds the {limit} that {gpu:?} allows; \
                 launch fewer, and loop in the kernel"
            )));
        }
    }
    Ok(sizes)
}

fn cooperative(function: &Function, workgroups: u128, resident: u32) -> Result<()> {
    let gpu = function.gpu;
    if !gpu.properties.cooperative_launch {
        return Err(function.refuse(format_args!(
            "{gpu:?} cannot launch cooperatively; split the kernel at its grid-wide barriers"
        )));
    }
    if workgroups > resident.into() {
        return Err(function.refuse(format_args!(
            "a cooperative grid of {workgroups} workgroups exceeds the {resident} that {gpu:?} \
             holds at once; use `auto` as the grid, and loop in the kernel"
        )));
    }
    Ok(())
}
