//! Reductions and scans with any associative operation.
//!
//! A whole wave works in a tree. Any other set of lanes goes through them one by one. The operation
//! only ever sees what it has made of values that lanes gave it, never a filler.

use super::amd::{self, control, dpp};
use super::shuffle::broadcast_among;
use super::{NVIDIA, active, lane, nvidia, shuffle, size, whole, words};
use crate::{Bits, arch};

/// Combines the values of the lanes that take part, in lane order, and gives each the result.
///
/// `op` must be associative; it need not be commutative. The grouping depends only on which lanes
/// take part, so a float result is the same in every run.
///
/// ```
/// use rockernel::prelude::*;
///
/// /// The smallest box around the wave's intervals.
/// fn hull(interval: [f32; 2]) -> [f32; 2] {
///     wave::reduce(interval, |a, b| [a[0].min(b[0]), a[1].max(b[1])])
/// }
/// ```
#[inline(always)]
pub fn reduce<T: Bits>(value: T, op: impl Fn(T, T) -> T) -> T {
    reduce_among(active(), value, false, op)
}

/// Combines the values of the lanes that take part, up to and including this one.
///
/// `op` is as for [`reduce`].
///
/// ```
/// use rockernel::prelude::*;
///
/// fn highest_so_far(mine: f32) -> f32 {
///     wave::inclusive_scan(mine, f32::max)
/// }
/// ```
#[doc(alias = "prefix")]
#[inline(always)]
pub fn inclusive_scan<T: Bits>(value: T, op: impl Fn(T, T) -> T) -> T {
    scan(value, false, op)
}

/// Combines the values of the lanes that take part below this one. The lowest gets `identity`.
///
/// `op` is as for [`reduce`].
#[inline(always)]
pub fn exclusive_scan<T: Bits>(value: T, identity: T, op: impl Fn(T, T) -> T) -> T {
    from_previous_lane(inclusive_scan(value, op)).unwrap_or(identity)
}

/// The value of the nearest lane below that takes part.
#[inline(always)]
pub(crate) fn from_previous_lane<T: Bits>(value: T) -> Option<T> {
    let lanes = active();
    let (exists, from) = if lanes == whole() {
        (lane() != 0, lane().wrapping_sub(1))
    } else {
        let below = lanes & !(u64::MAX << lane());
        (below != 0, (below | 1).ilog2() as usize)
    };
    let previous = shuffle(value, from);
    exists.then_some(previous)
}

#[inline(always)]
pub(super) fn reduce_among<T: Bits>(
    lanes: u64,
    mut value: T,
    commutes: bool,
    op: impl Fn(T, T) -> T,
) -> T {
    if lanes != whole() {
        return one_by_one(lanes, value, op).1;
    }
    // After each step, the last lane of each group holds the group's result in the right order.
    if NVIDIA {
        let step = |value, mask| {
            let other = words::map(value, |word| nvidia::shuffle_xor(whole(), word, mask));
            op(other, value)
        };
        value = step(step(step(step(step(value, 1), 2), 4), 8), 16);
        return match commutes {
            true => value,
            false => broadcast_among(whole(), value, 31),
        };
    }
    value = op(moved::<{ control::XOR_1 }, 0xf, T>(value), value);
    value = op(moved::<{ control::XOR_2 }, 0xf, T>(value), value);
    value = op(moved::<{ control::ROTATE_UP + 4 }, 0xf, T>(value), value);
    value = op(moved::<{ control::ROTATE_UP + 8 }, 0xf, T>(value), value);
    let row = |row: u32| broadcast_among(whole(), value, 16 * row + 15);
    match size() {
        32 => op(row(0), row(1)),
        _ => op(op(row(0), row(1)), op(row(2), row(3))),
    }
}

/// An inclusive scan. If zero bits change nothing, DPP's filler saves choosing which lanes add.
#[inline(always)]
pub(super) fn scan<T: Bits>(mut value: T, zero_is_identity: bool, op: impl Fn(T, T) -> T) -> T {
    let (lanes, lane) = (active(), lane());
    if lanes != whole() {
        return one_by_one(lanes, value, op).0;
    }
    let join = |wanted: bool, below: T, value: T| if wanted { op(below, value) } else { value };
    if NVIDIA {
        let step = |value, by| {
            let below = words::map(value, |word| nvidia::shuffle_up(whole(), word, by));
            join(lane >= by as usize, below, value)
        };
        return step(step(step(step(step(value, 1), 2), 4), 8), 16);
    }
    macro_rules! step {
        ($control:expr, $rows:literal, $has_source:expr) => {
            let below = moved::<{ $control }, $rows, T>(value);
            value = join(zero_is_identity || $has_source, below, value);
        };
    }
    step!(control::UP + 1, 0xf, lane % 16 >= 1);
    step!(control::UP + 2, 0xf, lane % 16 >= 2);
    step!(control::UP + 4, 0xf, lane % 16 >= 4);
    step!(control::UP + 8, 0xf, lane % 16 >= 8);
    if arch::gfx() < Some(0x1000) {
        step!(control::ROW_BELOW, 0xa, lane % 32 >= 16);
        step!(control::HALF_BELOW, 0xc, lane >= 32);
        return value;
    }
    let below = words::map(value, amd::end_of_other_row);
    value = join(lane % 32 >= 16, below, value);
    if size() == 64 {
        value = join(lane >= 32, broadcast_among(whole(), value, 31), value);
    }
    value
}

#[inline(always)]
fn moved<const CONTROL: u32, const ROWS: u32, T: Bits>(value: T) -> T {
    words::map(value, dpp::<CONTROL, ROWS>)
}

/// This lane's inclusive scan, and the result for all of `lanes`.
#[inline(always)]
fn one_by_one<T: Bits>(lanes: u64, value: T, op: impl Fn(T, T) -> T) -> (T, T) {
    core::hint::cold_path();
    let mut total = broadcast_among(lanes, value, lanes.trailing_zeros());
    let (mut mine, mut rest) = (value, lanes & lanes.wrapping_sub(1));
    while rest != 0 {
        let next = rest.trailing_zeros();
        total = op(total, broadcast_among(lanes, value, next));
        mine = if next as usize == lane() { total } else { mine };
        rest &= rest - 1;
    }
    (mine, total)
}
