//! The host's model of a launch, which answers the twin's questions about its place.
//!
//! It follows the manual's definitions, and shares no code with the device library.

use std::cell::Cell;

/// One work-item of a launch.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub struct Item {
    /// The launch's workgroups on each axis.
    pub grid: [usize; 3],
    /// A workgroup's work-items on each axis.
    pub block: [usize; 3],
    /// Its workgroup's position.
    pub group: [usize; 3],
    /// Its position in that workgroup.
    pub local: [usize; 3],
}

/// What the twin unwinds with when it has run too many iterations.
pub struct OutOfFuel;

thread_local! {
    static CURRENT: Cell<Item> = Cell::default();
    static FUEL: Cell<usize> = const { Cell::new(0) };
}

/// Every work-item of a launch.
pub fn items(grid: [usize; 3], block: [usize; 3]) -> impl Iterator<Item = Item> {
    positions(grid).flat_map(move |group| {
        positions(block).map(move |local| Item {
            grid,
            block,
            group,
            local,
        })
    })
}

fn positions([x, y, z]: [usize; 3]) -> impl Iterator<Item = [usize; 3]> {
    (0..x * y * z).map(move |index| [index % x, index / x % y, index / (x * y)])
}

/// Makes this thread play a work-item, which may run `fuel` iterations of loops.
pub fn enter(item: Item, fuel: usize) {
    CURRENT.set(item);
    FUEL.set(fuel);
}

/// Counts one iteration.
pub fn spend_fuel() {
    match FUEL.get().checked_sub(1) {
        Some(left) => FUEL.set(left),
        None => std::panic::resume_unwind(Box::new(OutOfFuel)),
    }
}

fn linear([x, y, z]: [usize; 3], size: [usize; 3]) -> usize {
    (z * size[1] + y) * size[0] + x
}

/// A position or a size.
#[derive(Clone, Copy, Debug)]
#[allow(missing_docs, reason = "these are the axes")]
pub struct Xyz {
    pub x: usize,
    pub y: usize,
    pub z: usize,
}

fn xyz([x, y, z]: [usize; 3]) -> Xyz {
    Xyz { x, y, z }
}

/// The model of `rockernel::workitem`.
#[allow(missing_docs, reason = "each has the name of what it models")]
pub mod workitem {
    use super::{CURRENT, Xyz, linear, workgroup, xyz};

    pub fn local_id() -> Xyz {
        xyz(CURRENT.get().local)
    }

    pub fn global_id() -> Xyz {
        let item = CURRENT.get();
        xyz([0, 1, 2].map(|axis| item.group[axis] * item.block[axis] + item.local[axis]))
    }

    pub fn local_index() -> usize {
        linear(CURRENT.get().local, CURRENT.get().block)
    }

    pub fn global_index() -> usize {
        workgroup::index() * workgroup::work_items() + local_index()
    }
}

/// The model of `rockernel::workgroup`.
#[allow(missing_docs, reason = "each has the name of what it models")]
pub mod workgroup {
    use super::{CURRENT, Xyz, linear, workitem, xyz};

    pub fn id() -> Xyz {
        xyz(CURRENT.get().group)
    }

    pub fn index() -> usize {
        linear(CURRENT.get().group, CURRENT.get().grid)
    }

    pub fn size() -> Xyz {
        xyz(CURRENT.get().block)
    }

    pub fn work_items() -> usize {
        CURRENT.get().block.iter().product()
    }

    pub fn stride(len: usize) -> impl Iterator<Item = usize> {
        (workitem::local_index()..len).step_by(work_items())
    }
}

/// The model of `rockernel::grid`.
#[allow(missing_docs, reason = "each has the name of what it models")]
pub mod grid {
    use super::{CURRENT, Xyz, workgroup, workitem, xyz};

    pub fn size() -> Xyz {
        xyz(CURRENT.get().grid)
    }

    pub fn workgroups() -> usize {
        CURRENT.get().grid.iter().product()
    }

    pub fn work_items() -> usize {
        workgroups() * workgroup::work_items()
    }

    pub fn stride(len: usize) -> impl Iterator<Item = usize> {
        (workitem::global_index()..len).step_by(work_items())
    }

    /// The layers of a launch with three axes lie below each other.
    #[track_caller]
    pub fn stride_2d(width: usize, height: usize) -> impl Iterator<Item = (usize, usize)> {
        assert!(
            (width | height) >> 32 == 0,
            "the width and height of `stride_2d` must be below 2^32"
        );
        let item = CURRENT.get();
        let span = xyz([0, 1, 2].map(|axis| item.grid[axis] * item.block[axis]));
        let Xyz { x, y, z } = workitem::global_id();
        let height = if x < width { height } else { 0 };
        let rows = (z * span.y + y..height).step_by(span.y * span.z);
        rows.flat_map(move |y| (x..width).step_by(span.x).map(move |x| (x, y)))
    }
}
