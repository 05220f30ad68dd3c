//! Tells each tile what the tiles before it add up to, within one launch.
//!
//! Tiles are the leaves of a tree with 32 children to a node, and the last tile under a node publishes
//! its total. What comes before a tile is then, on each level, up to 31 earlier siblings, which one wave
//! reads at once. Unlike a look-back that stops at the first finished tile, this groups the values in the
//! same way in every run, so float scans are reproducible.
//!
//! A workgroup draws its tile from a counter, and waits only for lower ones. Those belong to workgroups
//! that are running or have ended, in whatever order the GPU starts them.

use rockernel::prelude::*;

use super::memory::{set_word, word, zeroed};

const CHILDREN: usize = 32;

/// The levels of a tree over more tiles than a grid holds.
pub const LEVELS: usize = 8;

/// The counter has a cache line to itself.
const COUNTER: usize = 16;

/// Each 32 bits of a total share a cell with this flag, so that no fence is needed.
const PUBLISHED: u64 = 1 << 32;

/// The cells that `tiles` tiles need for totals of type `T`. They must start as zeros.
#[cfg(host)]
pub(crate) fn cells<T>(tiles: usize) -> usize {
    COUNTER + (tiles + tiles / (CHILDREN - 1)) * size_of::<T>().div_ceil(4)
}

/// Draws the workgroup's tile.
#[inline(always)]
pub(crate) fn draw(counter: &Atomic<u64>, ticket: Shared<u64, 1>) -> usize {
    if workitem::local_index() == 0 {
        ticket.set(0, counter.fetch_add(1));
    }
    workgroup::barrier();
    ticket.get(0) as usize
}

#[inline(always)]
fn publish<T: Bits>(cells: &[Atomic<u64>], node: usize, total: T) {
    let words = size_of::<T>().div_ceil(4);
    for index in 0..words {
        if let Some(cell) = cells.get(COUNTER + node * words + index) {
            cell.store(PUBLISHED | u64::from(word(total, index)));
        }
    }
}

#[inline(always)]
fn read<T: Bits>(cells: &[Atomic<u64>], node: usize) -> (T, bool) {
    let (words, mut total, mut published) = (size_of::<T>().div_ceil(4), zeroed(), true);
    for index in 0..words {
        let cell = cells.get(COUNTER + node * words + index);
        let cell = cell.map_or(PUBLISHED, Atomic::load);
        set_word(&mut total, index, cell as u32);
        published &= cell >= PUBLISHED;
    }
    (total, published)
}

/// Publishes the `total` of `tile`, and returns that of the tiles before it. It holds a barrier.
#[inline(always)]
pub(crate) fn before<T: Bits>(
    cells: &[Atomic<u64>],
    (tile, tiles): (usize, usize),
    mut total: T,
    levels: Shared<T, LEVELS>,
    (identity, combine): (T, impl Fn(T, T) -> T),
) -> T {
    let (mut node, mut nodes, mut first, mut level) = (tile, tiles, 0, 0);
    // The first wave climbs for as long as this is the last tile under its node, and publishes as it
    // goes. Other waves read the levels above, so that no total waits for more than it is made of.
    let mut is_last = true;
    while is_last || node != 0 {
        let (siblings, lane) = (node % CHILDREN, wave::lane());
        let reader = if is_last {
            0
        } else {
            1 + level % (wave::count() - 1)
        };
        if wave::index() == reader {
            if is_last && lane == 0 {
                publish(cells, first + node, total);
            }
            let mut seen = identity;
            grid::spin_until(|| {
                let mut published = true;
                if lane < siblings {
                    (seen, published) = read(cells, first + node - siblings + lane);
                }
                wave::all(published)
            });
            let earlier = wave::reduce(seen, &combine);
            total = combine(earlier, total);
            if lane == 0 {
                levels.set(level % LEVELS, earlier);
            }
        }
        is_last &= siblings == CHILDREN - 1;
        (first, level) = (first + nodes, level + 1);
        (node, nodes) = (node / CHILDREN, nodes / CHILDREN);
    }
    workgroup::barrier();
    let mut before = levels.get(0);
    for above in 1..level {
        before = combine(levels.get(above % LEVELS), before);
    }
    before
}

/// Gives each wave the total of the waves before it, and that of all. It holds a barrier.
#[inline(always)]
pub(crate) fn across_waves<T: Bits, const N: usize>(
    mine: T,
    waves: Shared<T, N>,
    (identity, combine): (T, impl Fn(T, T) -> T),
) -> (T, T) {
    if wave::lane() == 0 {
        waves.set(wave::index() % N, mine);
    }
    workgroup::barrier();
    let (mut before, mut total) = (identity, waves.get(0));
    for wave in 1..wave::count() {
        before = if wave == wave::index() { total } else { before };
        total = combine(total, waves.get(wave));
    }
    (before, total)
}
