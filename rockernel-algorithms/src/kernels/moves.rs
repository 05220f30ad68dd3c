//! Kernels that move elements without looking at them. An element is `width` units of type `U`.

use rockernel::prelude::*;

use super::GROUP;
use super::divisor::Divisor;
use super::map::{Chunk, Place, Walk};
use super::memory::{Input, set_if_inside, zeroed};
use super::unroll::unroll;

/// Copies between any two layouts, in chunks of `K` units.
#[kernel(workgroup_size = GROUP, instances(<u8, 8>, <u16, 8>, <u32, 4>, <u64, 2>))]
pub(crate) fn copy<U: Bits, const K: usize>(walk: Walk, place: Place, from: &[U], to: Scatter<U>) {
    if let Some(chunk) = Chunk::<K>::of(&walk) {
        let place = Place {
            source: Place::BUFFER,
            ..place
        };
        let units = chunk.load(&place, from, to);
        chunk.store(&walk.output, to, |k| units[k]);
    }
}

/// The side of the square that a workgroup transposes.
pub(crate) const SIDE: usize = 64;

/// Matrices whose rows in the source are to be columns in the destination.
#[derive(Bits, Clone, Copy)]
#[repr(C)]
pub(crate) struct Matrices {
    pub rows: usize,
    pub columns: usize,
    pub count: usize,
    /// The squares across a matrix, and down it.
    pub squares: [Divisor; 2],
    /// For the source and the destination: the start, the pitch, and the stride between matrices.
    pub from: [isize; 3],
    pub to: [isize; 3],
}

/// Reads a square by rows and writes it by columns. The odd pitch spreads a column over LDS's banks.
#[kernel(workgroup_size = GROUP, instances(u8, u16, u32, u64))]
pub(crate) fn transpose<U: Bits>(
    plan: Matrices,
    from: &[U],
    to: Scatter<U>,
    #[shared] square: Shared<U, { SIDE * (SIDE + 1) }>,
) {
    const LINES: usize = GROUP / SIDE;
    const EACH: usize = SIDE / LINES;
    let (rest, across) = plan.squares[0].split(workgroup::index());
    let (matrix, down) = plan.squares[1].split(rest);
    if matrix >= plan.count {
        return;
    }
    let (top, left) = (down * SIDE, across * SIDE);
    let (rows, columns) = (plan.rows - top, plan.columns - left);
    let (x, y) = (
        workitem::local_index() % SIDE,
        workitem::local_index() % GROUP / SIDE,
    );
    let index = |[start, pitch, stride]: [isize; 3], line: usize, place: usize| {
        (start + matrix as isize * stride + line as isize * pitch) as usize + place
    };

    let mut units = zeroed::<[U; EACH]>();
    unroll!(i in EACH {
        // Beyond an edge, the last element again: a load needs no branch, and is not written.
        let (row, column) = ((y + i * LINES).min(rows - 1), x.min(columns - 1));
        units[i] = Input::new(from).get_or(index(plan.from, top + row, left + column), zeroed());
    });
    unroll!(i in EACH {
        square.set((y + i * LINES) * (SIDE + 1) + x, units[i]);
    });
    workgroup::barrier();
    if x < rows {
        for column in (y..columns.min(SIDE)).step_by(LINES) {
            let unit = square.get(x * (SIDE + 1) + column);
            set_if_inside(to, index(plan.to, left + column, top + x), unit);
        }
    }
}

/// The units that a work-item of [`permute`] or [`reverse`] moves.
pub(crate) const MOVES: usize = 4;

/// The `i`th unit that this work-item moves.
#[inline(always)]
fn unit(i: usize) -> usize {
    (workgroup::index() * MOVES + i) * GROUP + workitem::local_index()
}

#[derive(Bits, Clone, Copy)]
#[repr(C)]
pub(crate) struct Permutation {
    pub width: Divisor,
    /// The units to move.
    pub units: usize,
    /// The elements that an index may name.
    pub limit: usize,
    /// Whether the indices are of the destination, and whether each takes two words.
    pub scatters: u32,
    pub wide: u32,
}

impl Permutation {
    /// The index at a position, or zero beyond the end.
    #[inline(always)]
    fn index(&self, indices: Input<u32>, position: usize) -> usize {
        let at = position << self.wide;
        let high = if self.wide != 0 {
            indices.get_or(at + 1, 0)
        } else {
            0
        };
        (high as usize) << 32 | indices.get_or(at, 0) as usize
    }
}

/// Before a scatter of elements of several units, each position stores itself as the owner of the element
/// that its index names. One of those stores lasts, and [`permute`] moves only that position's units.
#[kernel(workgroup_size = GROUP)]
pub(crate) fn claim(plan: Permutation, indices: &[u32], owners: &[Atomic<u32>]) {
    let position = workitem::global_index();
    if position < indices.len() >> plan.wide
        && let Some(owner) = owners.get(plan.index(Input::new(indices), position))
    {
        owner.store(position as u32);
    }
}

/// Gathers or scatters. `owners` is empty, or as [`claim`] left it.
#[kernel(workgroup_size = GROUP, instances(u8, u16, u32, u64))]
pub(crate) fn permute<U: Bits>(
    plan: Permutation,
    indices: &[u32],
    owners: &[u32],
    from: &[U],
    to: Scatter<U>,
) {
    let (indices, from) = (Input::new(indices), Input::new(from));
    let (mut elements, mut parts, mut largest) = ([0; MOVES], [0; MOVES], 0);
    let mut positions = [0; MOVES];
    unroll!(i in MOVES {
        (positions[i], parts[i]) = plan.width.split(unit(i));
        elements[i] = plan.index(indices, positions[i]);
    });
    unroll!(i in MOVES {
        largest = largest.max(elements[i]);
    });
    let limit = plan.limit;
    assert!(
        largest < limit,
        "the index {largest} is not below the length {limit}"
    );
    let (mut units, mut places) = (zeroed::<[U; MOVES]>(), [0; MOVES]);
    unroll!(i in MOVES {
        let (plain, indexed) = (unit(i), elements[i] * plan.width.value + parts[i]);
        let source;
        (source, places[i]) = if plan.scatters != 0 { (plain, indexed) } else { (indexed, plain) };
        units[i] = from.get_or(source, zeroed());
    });
    if !owners.is_empty() {
        unroll!(i in MOVES {
            if unit(i) < plan.units && Input::new(owners).get_or(elements[i], 0) != positions[i] as u32 {
                places[i] = usize::MAX;
            }
        });
    }
    unroll!(i in MOVES {
        if unit(i) < plan.units {
            set_if_inside(to, places[i], units[i]);
        }
    });
}

/// Swaps each of the first `half` units with its mirror image.
#[kernel(workgroup_size = GROUP, instances(u8, u16, u32, u64))]
pub(crate) fn reverse<U: Bits>(width: Divisor, half: usize, units: Scatter<U>) {
    let input = Input::<U>::either(&[], units, true);
    let (mut places, mut values) = ([[usize::MAX; 2]; MOVES], zeroed::<[[U; 2]; MOVES]>());
    unroll!(i in MOVES {
        if unit(i) < half {
            let (element, part) = width.split(unit(i));
            places[i] = [unit(i), units.len() - (element + 1) * width.value + part];
        }
        values[i] = [input.get_or(places[i][0], zeroed()), input.get_or(places[i][1], zeroed())];
    });
    unroll!(i in MOVES {
        set_if_inside(units, places[i][0], values[i][1]);
        set_if_inside(units, places[i][1], values[i][0]);
    });
}
