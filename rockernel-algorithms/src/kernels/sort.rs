//! A stable radix sort, a byte at a time, after Adinets and Merrill's Onesweep.
//!
//! One kernel counts the digits of every pass. Each pass then reads and writes the keys once: a
//! workgroup sorts a tile by the digit in LDS, and learns where each digit's run goes by looking back
//! at the counts that earlier tiles publish. Tiles are drawn from a counter, as in [`lookback`].

use rockernel::atomic::{Ordered, Ordering, Scope};
use rockernel::prelude::*;

use super::histogram::{clear, flush, for_each};
use super::lookback;
use super::memory::{Input, Window, set_if_inside, zeroed};
use super::order::{Order, Word};
use super::unroll::unroll;
use super::{GROUP, WAVES};

pub const DIGITS: usize = 256;

/// The cells of a sort are a counter of tiles for each pass, then the count of each digit for each pass,
/// then the status of each digit for each tile. They start as zeros.
pub const COUNTS: usize = 16;
pub const STATUSES: usize = COUNTS + 8 * DIGITS;

/// A status is a count above these bits. They hold the number of the pass plus one, so that one clearing
/// serves all passes, and [`INCLUSIVE`].
const TAG_BITS: u32 = 5;
/// The count is of all keys that go before the next tile's first, and not only of this tile's.
const INCLUSIVE: u64 = 16;

/// The statuses that a work-item has in flight as it looks back.
const AHEAD: usize = 4;

/// The type of the values where there are none.
pub type Nothing = [u8; 0];

/// Adds up the digits of every pass. A workgroup must have fewer than 2^32 of the keys.
#[kernel(workgroup_size = GROUP, instances(<u32, 4, 1024>, <u64, 2, 2048>))]
pub(crate) fn count_digits<W: Word, const K: usize, const COUNTERS: usize>(
    order: Order,
    keys: &[W],
    counts: &[Atomic<u64>],
    #[shared] local: Shared<Atomic<u32>, COUNTERS>,
) {
    clear(&*local);
    for_each::<W, K, 2>(
        keys,
        #[inline(always)]
        |bits| {
            let key = bits.encode(order);
            for pass in 0..W::BYTES {
                local[pass * DIGITS + key.digit(8 * pass as u32)].fetch_add(1);
            }
        },
    );
    flush(&*local, counts);
}

/// Keys are encoded from the first pass's load to the last one's store.
#[derive(Bits, Clone, Copy)]
#[repr(C)]
pub struct Pass {
    pub number: usize,
    pub on_load: Order,
    pub on_store: Order,
}

/// The LDS of a workgroup that sorts.
struct Scratch<'a, W, V, const TILE: usize> {
    ticket: Shared<'a, u64, 1>,
    sums: Shared<'a, u64, WAVES>,
    /// For each wave and digit, first how many such keys the wave has, and then where its next one goes.
    counters: Shared<'a, Atomic<u32>, { WAVES * DIGITS }>,
    /// For each digit, from its place in the tile to its place in the output.
    offsets: Shared<'a, u64, DIGITS>,
    keys: Shared<'a, W, TILE>,
    values: Shared<'a, V, TILE>,
}

/// One pass, with `ITEMS` keys to a work-item and `TILE` to a workgroup.
#[kernel(workgroup_size = GROUP, instances(
    <u32, Nothing, 32, 8192>, <u32, u32, 18, 4608>, <u32, u64, 12, 3072>,
    <u64, Nothing, 18, 4608>, <u64, u32, 12, 3072>, <u64, u64, 9, 2304>,
))]
pub(crate) fn sort_pass<W: Word, V: Bits, const ITEMS: usize, const TILE: usize>(
    pass: Pass,
    keys_in: &[W],
    keys_out: Scatter<W>,
    values_in: &[V],
    values_out: Scatter<V>,
    cells: &[Atomic<u64>],
    #[shared] ticket: Shared<u64, 1>,
    #[shared] sums: Shared<u64, WAVES>,
    #[shared] counters: Shared<Atomic<u32>, { WAVES * DIGITS }>,
    #[shared] offsets: Shared<u64, DIGITS>,
    #[shared] keys: Shared<W, TILE>,
    #[shared] values: Shared<V, TILE>,
) {
    let scratch = Scratch {
        ticket,
        sums,
        counters,
        offsets,
        keys,
        values,
    };
    run::<W, V, ITEMS, TILE>(
        pass,
        (keys_in, keys_out),
        (values_in, values_out),
        cells,
        scratch,
    );
}

#[inline(always)]
fn local(counter: &Atomic<u32>) -> Ordered<'_, u32> {
    counter.with(Ordering::Relaxed, Scope::Workgroup)
}

#[inline(always)]
fn run<W: Word, V: Bits, const ITEMS: usize, const TILE: usize>(
    pass: Pass,
    (keys_in, keys_out): (&[W], Scatter<W>),
    (values_in, values_out): (&[V], Scatter<V>),
    cells: &[Atomic<u64>],
    scratch: Scratch<W, V, TILE>,
) {
    let me = workitem::local_index();
    let (number, tiles) = (pass.number % 8, keys_in.len().div_ceil(TILE));
    let shift = 8 * number as u32;
    let cells = &cells[..STATUSES + tiles * DIGITS];
    let counters = &scratch.counters[..wave::count() * DIGITS];
    let of_my_wave = &counters[wave::index() % wave::count() * DIGITS..][..DIGITS];
    for digit in (0..DIGITS).step_by(wave::size()) {
        local(&of_my_wave[digit + wave::lane()]).store(0);
    }
    let tile = lookback::draw(&cells[number], scratch.ticket);
    if tile >= tiles {
        return;
    }

    // A short tile is filled with the last key, which ends up behind all real ones and is not written.
    let start = tile * TILE;
    let len = (keys_in.len() - start).min(TILE);
    let first = start + wave::index() * wave::size() * ITEMS + wave::lane();
    let last_key = W::MAX.decode(pass.on_load);
    let mut keys = Input::new(keys_in).padded::<1, ITEMS>(first, wave::size(), last_key);
    unroll!(i in ITEMS {
        keys[i][0] = keys[i][0].encode(pass.on_load);
        local(&of_my_wave[keys[i][0].digit(shift)]).fetch_add(1);
    });
    let values = Input::new(values_in).padded::<1, ITEMS>(first, wave::size(), zeroed());
    workgroup::barrier();

    // From here on, each work-item also looks after the digit of its own number.
    const { assert!(GROUP == DIGITS && TILE == GROUP * ITEMS) };
    let (status, tag) = (STATUSES + tile * DIGITS + me, number as u64 + 1);
    // No panic here: behind one that only some lanes could reach, ptxas guards every vote.
    let publish = |word: u64| cells.get(status).map(|cell| cell.store(word));
    let of_my_digit = |wave: usize| local(&counters[wave * DIGITS + me]);
    let count = (0..wave::count()).fold(0, |count, wave| count + of_my_digit(wave).load());
    if tile != 0 {
        publish(u64::from(count) << TAG_BITS | tag);
    }
    let inclusive = wave::inclusive_sum(count);
    let in_wave = wave::broadcast(inclusive, wave::size() - 1).into();
    let (waves_before, _) = lookback::across_waves(in_wave, scratch.sums, (0, |a, b| a + b));
    let run_start = waves_before as u32 + inclusive - count;
    let mut next = run_start;
    for wave in 0..wave::count() {
        let keys = of_my_digit(wave).load();
        of_my_digit(wave).store(next);
        next += keys;
    }
    workgroup::barrier();

    let mut before = 0;
    if tile == 0 {
        let total = cells[COUNTS + number * DIGITS + me].load();
        before = workgroup::exclusive_scan(total, 0, scratch.sums, |a, b| a + b);
    }

    // The same shift, but LLVM cannot tell. It would keep every digit and address from the count above,
    // in twice the registers that the keys take.
    let shift = wave::broadcast_first(shift);
    unroll!(i in ITEMS {
        let digit = keys[i][0].digit(shift);
        let (peers, counter) = (peers(keys[i][0], shift), local(&of_my_wave[digit]));
        let next = counter.load();
        wave::barrier();
        counter.store(next + peers.count_ones());
        wave::barrier();
        let place = (next + wave::rank(peers) as u32).min(TILE as u32 - 1) as usize;
        scratch.keys.set(place, keys[i][0]);
        scratch.values.set(place, values[i][0]);
    });

    if tile != 0 {
        before = look_back(cells, status, tag);
    }
    publish((before + u64::from(count)) << TAG_BITS | INCLUSIVE | tag);
    scratch
        .offsets
        .set(me, before.wrapping_sub(run_start.into()));
    workgroup::barrier();

    let (keys, values) = (scratch.keys, scratch.values);
    if len == TILE && (1..1 << 32).contains(&keys_out.len()) {
        let (keys_out, values_out) = (Window::new(keys_out, 0), Window::new(values_out, 0));
        unroll!(i in ITEMS {
            let place = i * GROUP + me;
            let key = keys.get(place);
            let to = (scratch.offsets.get(key.digit(shift)) as u32).wrapping_add(place as u32);
            keys_out.set_clamped(to, key.decode(pass.on_store));
            values_out.set_clamped(to, values.get(place));
        });
        return;
    }
    let mut place = me;
    while place < len {
        let key = keys.get(place);
        let to = scratch
            .offsets
            .get(key.digit(shift))
            .wrapping_add(place as u64) as usize;
        set_if_inside(keys_out, to, key.decode(pass.on_store));
        set_if_inside(values_out, to, values.get(place));
        place += GROUP;
    }
}

/// The lanes with the same digit. A vote for each bit takes the same time however many differ, which
/// `wave::peers` does not.
#[inline(always)]
fn peers<W: Word>(key: W, shift: u32) -> u64 {
    // From a whole byte ptxas fills all seven of its predicate registers at once, and then gives up if
    // one is in use. So the bits come from two halves.
    let halves = [key.digit(shift) as u32, key.digit(shift + 4) as u32];
    let mut others = 0;
    unroll!(bit in 8 {
        let clear = halves[bit / 4] & 1 << (bit % 4) == 0;
        others |= wave::ballot(clear) ^ u64::from(clear).wrapping_neg();
    });
    !others & u64::MAX >> (64 - wave::size())
}

/// Adds up a digit's statuses from the tile before `status` down to the first inclusive one. The first
/// tile publishes no other kind, so that is where it ends at the latest.
#[inline(always)]
fn look_back(cells: &[Atomic<u64>], mut status: usize, tag: u64) -> u64 {
    let is_ready = |word: u64| word & (INCLUSIVE - 1) == tag;
    let (mut sum, mut done) = (0, false);
    while !done {
        let mut words = [0; AHEAD];
        grid::spin_until(|| {
            unroll!(i in AHEAD {
                // What comes before the first tile's status is never added.
                let index = status.wrapping_sub((i + 1) * DIGITS).min(cells.len() - 1);
                words[i] = cells[index].load();
            });
            is_ready(words[0])
        });
        let mut goes_on = true;
        unroll!(i in AHEAD {
            goes_on &= !done & is_ready(words[i]);
            if goes_on {
                sum += words[i] >> TAG_BITS;
                status -= DIGITS;
                done = words[i] & INCLUSIVE != 0;
            }
        });
    }
    sum
}
