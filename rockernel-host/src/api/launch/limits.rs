//! The checks of a launch's sizes, so that each back end refuses the same things in the same words.
//!
//! The checks run at each launch, so they only name what is wrong. The words are in functions apart.

use rockernel_device::abi::uses;

use super::Launch;
use super::config::Sizes;
use crate::api::module::Function;
use crate::{Error, Result};

const AXES: [char; 3] = ['x', 'y', 'z'];

/// A launch's sizes, known to be within the limits and not empty.
pub(super) struct Plan {
    pub grid: [u32; 3],
    pub block: [u32; 3],
    pub shared_bytes: u32,
    pub work_items: u64,
    pub cooperative: bool,
}

/// What is wrong with a workgroup's size.
#[derive(Clone, Copy)]
enum BadBlock {
    Empty,
    Undeclared,
    TooLarge,
    TooLong { axis: usize },
}

/// What is wrong with a grid's size.
#[derive(Clone, Copy)]
enum BadGrid {
    Negative,
    TooManyWorkItems { axis: usize },
    TooManyWorkgroups { axis: usize },
    TooLarge,
}

/// Checks a launch against the kernel and its device. An empty grid gives `None`.
#[inline(always)]
pub(super) fn check(function: &Function, launch: &Launch<'_>) -> Result<Option<Plan>> {
    let room = function.gpu.properties.max_shared_bytes;
    let shared_bytes = match u32::try_from(launch.shared_bytes) {
        Ok(bytes) if function.attributes.shared_bytes.saturating_add(bytes) <= room => bytes,
        _ => return Err(refuse_shared(function, launch.shared_bytes)),
    };

    let best_block;
    let block = match &launch.block {
        Some(block) => block,
        None => {
            best_block = choose_block(function, shared_bytes)?;
            &best_block
        }
    };
    let items = check_block(function, block).map_err(|bad| bad.explain(function, block))?;

    let full_grid;
    let grid = match &launch.grid {
        Some(grid) if !grid.is_negative && grid.clamped.contains(&0) => {
            return Ok(None);
        }
        Some(grid) => grid,
        None => {
            let resident = resident_workgroups(function, launch, items, shared_bytes)?;
            full_grid = Sizes::new([resident.into(), 1, 1]);
            &full_grid
        }
    };
    let work_items =
        check_grid(function, grid, block).map_err(|bad| bad.explain(function, grid, block))?;

    if launch.cooperative {
        let resident = resident_workgroups(function, launch, items, shared_bytes)?;
        check_cooperative(function, work_items / u64::from(items), resident)?;
    } else if function.uses & uses::GRID_BARRIER != 0 {
        return Err(function.refuse(format_args!(
            "it waits at a grid-wide barrier; launch it with `cooperative = true`"
        )));
    }
    Ok(Some(Plan {
        grid: grid.clamped,
        block: block.clamped,
        shared_bytes,
        work_items,
        cooperative: launch.cooperative,
    }))
}

/// The workgroup that `auto` stands for.
#[inline(never)]
fn choose_block(function: &Function, shared_bytes: u32) -> Result<Sizes> {
    let block = match function.workgroup_size {
        Some(declared) => declared,
        None => [function.best_workgroup_size(shared_bytes)?.0, 1, 1],
    };
    Ok(Sizes::new(block.map(i128::from)))
}

/// How many workgroups of `items` work-items the device holds at once.
#[inline(never)]
fn resident_workgroups(
    function: &Function,
    launch: &Launch<'_>,
    items: u32,
    shared_bytes: u32,
) -> Result<u32> {
    let workgroups = match launch.block {
        None => function.best_workgroup_size(shared_bytes)?.1,
        Some(_) => function.occupancy(items, shared_bytes)?,
    };
    Ok(workgroups.max(1) * function.gpu.properties.compute_units)
}

/// Gives the work-items in a workgroup.
#[inline(always)]
fn check_block(function: &Function, block: &Sizes) -> Result<u32, BadBlock> {
    let sizes = block.clamped;
    let items = sizes[0].saturating_mul(sizes[1]).saturating_mul(sizes[2]);
    if items == 0 {
        return Err(BadBlock::Empty);
    }
    if function.workgroup_size.is_some_and(|own| own != sizes) {
        return Err(BadBlock::Undeclared);
    }
    if items > function.attributes.max_workgroup_size {
        return Err(BadBlock::TooLarge);
    }
    let limits = &function.gpu.properties.max_block;
    match (0..3).find(|&axis| sizes[axis] > limits[axis]) {
        Some(axis) => Err(BadBlock::TooLong { axis }),
        None => Ok(items),
    }
}

/// Gives the work-items in all.
#[inline(always)]
fn check_grid(function: &Function, grid: &Sizes, block: &Sizes) -> Result<u64, BadGrid> {
    if grid.is_negative {
        return Err(BadGrid::Negative);
    }
    let mut work_items = [0; 3];
    for (axis, along) in work_items.iter_mut().enumerate() {
        // AMD's limit holds everywhere: kernels may count work-items along an axis in 32 bits.
        let product = grid.clamped[axis].checked_mul(block.clamped[axis]);
        *along = i64::from(product.ok_or(BadGrid::TooManyWorkItems { axis })?);
        if grid.clamped[axis] > function.gpu.properties.max_grid[axis] {
            return Err(BadGrid::TooManyWorkgroups { axis });
        }
    }
    let in_all = work_items.into_iter().try_fold(1, i64::checked_mul);
    Ok(in_all.ok_or(BadGrid::TooLarge)? as u64)
}

#[inline(never)]
fn check_cooperative(function: &Function, workgroups: u64, resident: u32) -> Result<()> {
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

#[cold]
fn refuse_shared(function: &Function, bytes: i128) -> Error {
    if bytes < 0 {
        return function.refuse(format_args!(
            "`shared = {bytes}` is negative; give a size in bytes"
        ));
    }
    let gpu = function.gpu;
    let fixed = function.attributes.shared_bytes;
    let limit = gpu.properties.max_shared_bytes;
    function.refuse(format_args!(
        "{bytes} bytes of shared memory (LDS), on top of its own {fixed}, exceed the {limit} \
         that {gpu:?} has for a workgroup; use less"
    ))
}

impl BadBlock {
    #[cold]
    fn explain(self, function: &Function, block: &Sizes) -> Error {
        let gpu = function.gpu;
        let block = block.given;
        match self {
            Self::Empty => function.refuse(format_args!(
                "block {block:?} has no work-items; give at least 1 on each axis"
            )),
            Self::Undeclared => function.refuse(format_args!(
                "block {block:?} is not its declared `workgroup_size` of {:?}; launch it with that, or with `auto`",
                function.workgroup_size.unwrap_or_default()
            )),
            Self::TooLarge => function.refuse(format_args!(
                "block of {} work-items exceeds the {} that it allows on {}; use smaller workgroups",
                block.into_iter().fold(1, i128::saturating_mul),
                function.attributes.max_workgroup_size,
                gpu.properties.arch
            )),
            Self::TooLong { axis } => function.refuse(format_args!(
                "block of {} work-items along {} exceeds the {} that {gpu:?} allows; put the long side along x",
                block[axis], AXES[axis], gpu.properties.max_block[axis]
            )),
        }
    }
}

impl BadGrid {
    #[cold]
    fn explain(self, function: &Function, grid: &Sizes, block: &Sizes) -> Error {
        const REMEDY: &str = "launch fewer, and loop in the kernel";
        let gpu = function.gpu;
        let grid = grid.given;
        let block = block.given;
        match self {
            Self::Negative => function.refuse(format_args!(
                "grid {grid:?} is negative; check how it was computed"
            )),
            Self::TooManyWorkItems { axis } => function.refuse(format_args!(
                "grid of {} workgroups of {} along {} reaches the limit of 2^32 (4294967296) \
                 work-items on an axis; {REMEDY}",
                grid[axis], block[axis], AXES[axis]
            )),
            Self::TooManyWorkgroups { axis } => function.refuse(format_args!(
                "grid of {} workgroups along {} exceeds the {} that {gpu:?} allows; {REMEDY}",
                grid[axis], AXES[axis], gpu.properties.max_grid[axis]
            )),
            Self::TooLarge => function.refuse(format_args!(
                "grid {grid:?} of block {block:?} has more than 2^63 - 1 work-items in all; {REMEDY}"
            )),
        }
    }
}
