//! Keeps the flagged elements, in order and in one pass. An element is `width` units of type `U`.

use rockernel::prelude::*;

use super::lookback::{self, LEVELS};
use super::memory::{Input, set_if_inside, zeroed};
use super::unroll::unroll;
use super::{GROUP, WAVES};

/// A work-item's elements come in batches, whose loads are in flight together.
const BATCH: usize = 4;
const ITEMS: usize = 32;
pub(crate) const TILE: usize = GROUP * ITEMS;

#[kernel(workgroup_size = GROUP, instances(u8, u16, u32, u64))]
pub(crate) fn compact<U: Bits>(
    width: usize,
    flags: &[u8],
    from: &[U],
    to: Scatter<U>,
    count: Scatter<usize>,
    cells: &[Atomic<u64>],
    #[shared] ticket: Shared<u64, 1>,
    #[shared] waves: Shared<u32, WAVES>,
    #[shared] levels: Shared<usize, LEVELS>,
) {
    let (tile, tiles) = (
        lookback::draw(&cells[0], ticket),
        flags.len().div_ceil(TILE),
    );
    if tile >= tiles {
        return;
    }
    let mut first = tile * TILE + wave::index() * wave::size() * ITEMS + wave::lane();

    let flags = Input::new(flags).padded::<1, ITEMS>(first, wave::size(), 0);
    let mut kept = 0u32;
    unroll!(i in ITEMS {
        kept |= u32::from(flags[i][0] != 0) << i;
    });
    let in_wave = wave::sum(kept.count_ones());
    let (waves_before, total) = lookback::across_waves(in_wave, waves, (0, |a, b| a + b));
    let before = lookback::before(
        cells,
        (tile, tiles),
        total as usize,
        levels,
        (0, |a, b| a + b),
    );
    if tile == tiles - 1 && workitem::local_index() == 0 {
        set_if_inside(count, 0, before + total as usize);
    }

    let mut next = before + waves_before as usize;
    while wave::any(kept != 0) {
        let keeps = |i: usize| kept >> i & 1 != 0;
        let mut places = [0; BATCH];
        unroll!(i in BATCH {
            let lanes = wave::ballot(keeps(i));
            places[i] = next + wave::rank(lanes);
            next += lanes.count_ones() as usize;
        });
        for part in 0..width {
            let mut units = zeroed::<[U; BATCH]>();
            unroll!(i in BATCH {
                if keeps(i) {
                    units[i] = Input::new(from).get_or((first + i * wave::size()) * width + part, zeroed());
                }
            });
            unroll!(i in BATCH {
                if keeps(i) {
                    set_if_inside(to, places[i] * width + part, units[i]);
                }
            });
        }
        (first, kept) = (first + BATCH * wave::size(), kept >> BATCH);
    }
}
