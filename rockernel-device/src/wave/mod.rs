//! The calling work-item's wave: the 32 or 64 work-items that run each instruction together.
//!
//! An operation is among the lanes that *take part*: those that reach the call together, which
//! [`active`] names. Lanes in another arm of a branch, lanes that have left a loop, and those that a
//! short last wave lacks are left out. Reductions and scans are fastest when all lanes take part.
//!
//! A set of lanes is a `u64` with a bit for each, whatever the wave's size.
//!
//! ```
//! use rockernel::prelude::*;
//!
//! /// Appends the positive values to `out`, with one atomic operation for each wave.
//! fn keep_positive(value: f32, len: &Atomic<u32>, out: Scatter<f32>) {
//!     if value > 0.0 {
//!         let lanes = wave::active();
//!         let start = if wave::is_first() { len.fetch_add(lanes.count_ones()) } else { 0 };
//!         out.set(wave::broadcast_first(start) as usize + wave::rank(lanes), value);
//!     }
//! }
//! ```
#![doc(alias("warp", "wavefront", "subgroup"))]

mod amd;
mod fold;
mod number;
mod nvidia;
mod shuffle;
mod words;

pub(crate) use fold::from_previous_lane;
pub use fold::{exclusive_scan, inclusive_scan, reduce};
pub use number::{Number, exclusive_sum, inclusive_sum, max, min, sum};
pub use shuffle::{broadcast, broadcast_first, shuffle, shuffle_down, shuffle_up, shuffle_xor};

use crate::{Bits, workgroup, workitem};

const NVIDIA: bool = cfg!(target_arch = "nvptx64");

crate::marker::markers! {
    safe fn wave_size() -> u32;
    safe fn wave_active() -> u64;
    safe fn wave_barrier(lanes: u64);
}

/// The number of lanes in a wave: 32 or 64. A constant in the compiled kernel.
#[doc(alias("warpSize", "wavefrontsize"))]
#[inline(always)]
pub fn size() -> usize {
    wave_size() as usize
}

/// The work-item's number in its wave: `workitem::local_index() % wave::size()`.
#[doc(alias = "__lane_id")]
#[inline(always)]
pub fn lane() -> usize {
    let lane = crate::marker::lane() as usize;
    // SAFETY: lanes are numbered from zero.
    unsafe { core::hint::assert_unchecked(lane < size()) };
    lane
}

/// The wave's number in its workgroup: `workitem::local_index() / wave::size()`.
#[inline(always)]
pub fn index() -> usize {
    workitem::local_index() / size()
}

/// The number of waves in the workgroup. The last one may be short of lanes.
#[inline(always)]
pub fn count() -> usize {
    workgroup::work_items().div_ceil(size())
}

/// This lane's share of `0..len`. Each index goes to exactly one work-item of the wave, even of a workgroup's last one,
/// which may have fewer work-items than lanes.
///
/// ```
/// use rockernel::prelude::*;
///
/// fn sum_of(row: &[f32]) -> f32 {
///     wave::sum(wave::stride(row.len()).map(|i| row[i]).sum())
/// }
/// ```
#[inline(always)]
pub fn stride(len: usize) -> crate::grid::Stride {
    let items = workgroup::work_items();
    let lanes = match items % 64 {
        0 => size(),
        _ => size().min(items - index() * size()),
    };
    crate::grid::Stride::new(lane(), lanes, len)
}

/// The lanes that take part here.
#[doc(alias = "__activemask")]
#[inline(always)]
pub fn active() -> u64 {
    wave_active()
}

/// All the lanes of a wave.
#[inline(always)]
pub(crate) fn whole() -> u64 {
    u64::MAX >> (64 - size())
}

/// Whether this is the lowest of the lanes that take part.
#[doc(alias = "elect")]
#[inline(always)]
pub fn is_first() -> bool {
    rank(active()) == 0
}

/// How many of `lanes` are below this one.
#[doc(alias("mbcnt", "lanemask_lt"))]
#[inline(always)]
pub fn rank(lanes: u64) -> usize {
    if NVIDIA {
        nvidia::rank(lanes) as usize
    } else {
        amd::rank(lanes) as usize
    }
}

/// The lanes that take part and vote `true`.
#[doc(alias("__ballot", "__ballot_sync"))]
#[inline(always)]
pub fn ballot(vote: bool) -> u64 {
    if NVIDIA {
        nvidia::ballot(active(), vote)
    } else {
        amd::ballot(vote)
    }
}

/// Whether all the lanes that take part vote `true`.
#[doc(alias("__all", "__all_sync"))]
#[inline(always)]
pub fn all(vote: bool) -> bool {
    ballot(!vote) == 0
}

/// Whether any lane that takes part votes `true`.
#[doc(alias("__any", "__any_sync"))]
#[inline(always)]
pub fn any(vote: bool) -> bool {
    ballot(vote) != 0
}

/// The lanes that take part and whose `value` has the same bits as this one's.
///
/// On AMD it takes a step for each distinct value.
///
/// ```
/// use rockernel::prelude::*;
///
/// /// Counts with one atomic operation for each bin that the wave hits.
/// fn count(bin: usize, bins: &[Atomic<u32>]) {
///     let peers = wave::peers(bin);
///     if wave::rank(peers) == 0 {
///         bins[bin].fetch_add(peers.count_ones());
///     }
/// }
/// ```
#[doc(alias("__match_any", "__match_any_sync"))]
#[inline(always)]
pub fn peers<T: Bits>(value: T) -> u64 {
    let lanes = active();
    let mut peers = lanes;
    if NVIDIA {
        words::map(value, |word| {
            peers &= nvidia::peers(lanes, word);
            word
        });
        return peers;
    }
    let mut rest = lanes;
    while rest != 0 {
        let mut same = true;
        words::map(value, |word| {
            same &= word == amd::broadcast(word, rest.trailing_zeros());
            word
        });
        let group = amd::ballot(same);
        peers = if same { group } else { peers };
        rest &= !group & (rest - 1);
    }
    peers
}

/// Lets each lane that takes part read what the others wrote before.
///
/// It is the wave's [`workgroup::barrier`], and no instruction at all on AMD.
#[doc(alias = "__syncwarp")]
#[inline(always)]
pub fn barrier() {
    wave_barrier(active());
}
