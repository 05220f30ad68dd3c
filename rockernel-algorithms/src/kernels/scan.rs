//! A scan in one pass over the elements, a tile to a workgroup.

use rockernel::prelude::*;

use super::fold::{Extreme, Fold, Plain};
use super::lookback::{self, LEVELS};
use super::memory::{Input, Window, chunk_len, set_team_chunks};
use super::order::Order;
use super::unroll::unroll;
use crate::{Operator, Sum};

/// Workgroups are small and hold many elements each. While one waits for the tiles before it, the
/// registers that it does not fill with elements are lost to the others' loads.
pub const GROUP: usize = 128;
pub const WAVES: usize = GROUP / 32;

#[derive(Bits, Clone, Copy)]
#[repr(C)]
pub struct Plan {
    pub tiles: usize,
    pub in_place: u32,
    pub exclusive: u32,
    pub order: Order,
}

/// The length of a chunk, and the chunks that a work-item holds, for elements of this size.
const fn share(bytes: usize) -> (usize, usize) {
    let chunks = match bytes {
        4 => 16,
        8 | 16 => 8,
        ..=32 => 4,
        _ => 1,
    };
    (chunk_len(bytes), chunks)
}

#[cfg(host)]
pub(crate) const fn tile_len<T>() -> usize {
    let (len, chunks) = share(size_of::<T>());
    GROUP * len * chunks
}

#[kernel(workgroup_size = GROUP, instances(
    <Plain<Sum, u32>, u32>, <Plain<Sum, u64>, u64>, <Plain<Sum, f32>, f32>, <Plain<Sum, f64>, f64>,
    <Extreme<u32>, u32>, <Extreme<u64>, u64>,
))]
pub(crate) fn scan<F: Fold<Element = T, State = T>, T: Bits>(
    plan: Plan,
    initial: T,
    input: &[T],
    output: Scatter<T>,
    cells: &[Atomic<u64>],
    #[shared] ticket: Shared<u64, 1>,
    #[shared] waves: Shared<T, WAVES>,
    #[shared] levels: Shared<T, LEVELS>,
) {
    run::<F, T>(plan, initial, input, output, cells, (ticket, waves, levels));
}

type Scratch<'a, T> = (
    Shared<'a, u64, 1>,
    Shared<'a, T, WAVES>,
    Shared<'a, T, LEVELS>,
);

#[inline(always)]
pub fn run<F: Fold<Element = T, State = T>, T: Bits>(
    plan: Plan,
    initial: T,
    input: &[T],
    output: Scatter<T>,
    cells: &[Atomic<u64>],
    scratch: Scratch<T>,
) {
    macro_rules! shares {
        ($($len:literal x $chunks:literal),*) => {$(
            if const { matches!(share(size_of::<T>()), ($len, $chunks)) } {
                tile::<F, T, $len, $chunks>(plan, initial, input, output, cells, scratch);
            }
        )*};
    }
    shares!(8 x 4, 4 x 16, 2 x 8, 1 x 8, 1 x 4, 1 x 1);
}

/// Each wave takes a run of the tile, in `U` rounds of a chunk to a lane. Those stay in registers.
#[inline(always)]
fn tile<F: Fold<Element = T, State = T>, T: Bits, const K: usize, const U: usize>(
    plan: Plan,
    initial: T,
    input: &[T],
    output: Scatter<T>,
    cells: &[Atomic<u64>],
    (ticket, waves, levels): Scratch<T>,
) {
    let (identity, combine) = (F::Operator::IDENTITY, F::Operator::combine);
    let Some(counter) = cells.first() else { return };
    let tile = lookback::draw(counter, ticket);
    if tile >= plan.tiles {
        return;
    }
    let (lanes, lane) = (wave::size(), wave::lane());
    let start = (tile * wave::count() + wave::index()) * lanes * K * U;
    let first = start + lane * K;

    let input = Input::either(input, output, plan.in_place != 0);
    let mut values = match input.team_chunks::<K, U>(start, lanes, lane, input.len()) {
        Some(values) => values,
        None => input.padded(first, lanes * K, F::finish(identity, plan.order)),
    };

    // Each value becomes its scan within the wave's run.
    let mut carry = identity;
    unroll!(u in U {
        let mut total = identity;
        unroll!(k in K {
            let before = total;
            total = combine(total, F::lift([values[u][k]; 2], 0, plan.order));
            values[u][k] = if plan.exclusive != 0 { before } else { total };
        });
        let inclusive = wave::inclusive_scan(total, combine);
        let below = wave::shuffle_up(inclusive, 1);
        let base = if lane == 0 { carry } else { combine(carry, below) };
        unroll!(k in K { values[u][k] = combine(base, values[u][k]) });
        carry = combine(carry, wave::broadcast(inclusive, lanes - 1));
    });

    let (waves_before, total) = lookback::across_waves(carry, waves, (identity, combine));
    let mut before = lookback::before(
        cells,
        (tile, plan.tiles),
        total,
        levels,
        (identity, combine),
    );
    if plan.exclusive != 0 {
        before = combine(F::lift([initial; 2], 0, plan.order), before);
    }
    before = combine(before, waves_before);

    unroll!(u in U {
        unroll!(k in K {
            values[u][k] = F::finish(combine(before, values[u][k]), plan.order);
        });
    });
    if !set_team_chunks(output, start, lanes, lane, &values) {
        let window = Window::new(output, first);
        unroll!(u in U {
            unroll!(k in K {
                window.set((u * lanes * K + k) as u32, values[u][k]);
            });
        });
    }
}
