//! Votes, reductions and scans over a workgroup, which [`workgroup`](crate::workgroup) exports.
//!
//! Each wave leaves its result in LDS, and every work-item combines those. A second barrier frees
//! the LDS for the next call.

use crate::workgroup::barrier;
use crate::{Bits, Shared, arch, racy, wave};

crate::marker::markers! {
    /// LDS with a byte for each wave, on AMD.
    safe fn votes() -> *mut u8;
}

arch::intrinsics! {
    fn barrier_popcount(barrier: u32, vote: bool) -> u32 = "llvm.nvvm.barrier.cta.red.popc.all";
}

/// A [`barrier`] that tells each work-item how many voted `true`.
///
/// On AMD a kernel that calls it takes 32 more bytes of LDS.
///
/// ```
/// use rockernel::prelude::*;
///
/// fn share_converged(error: f32) -> f32 {
///     workgroup::barrier_count(error < 1e-6) as f32 / workgroup::work_items() as f32
/// }
/// ```
#[doc(alias = "__syncthreads_count")]
#[inline(always)]
pub fn barrier_count(vote: bool) -> usize {
    if cfg!(target_arch = "nvptx64") {
        // SAFETY: the barrier that `barrier` uses, with a vote.
        return unsafe { barrier_popcount(0, vote) } as usize;
    }
    let count = wave::ballot(vote).count_ones() as u8;
    if wave::is_first() {
        // SAFETY: a workgroup has at most 32 waves, and nothing refers to their bytes.
        unsafe { racy::write(votes().add(wave::index()), count) };
    }
    barrier();
    // SAFETY: as above.
    let counts = (0..wave::count()).map(|wave| unsafe { racy::read(votes().add(wave)) });
    let total = counts.map(u32::from).fold(0, u32::wrapping_add);
    barrier();
    total as usize
}

/// A [`barrier`] that tells each work-item whether all voted `true`.
#[doc(alias = "__syncthreads_and")]
#[inline(always)]
pub fn barrier_all(vote: bool) -> bool {
    barrier_count(!vote) == 0
}

/// A [`barrier`] that tells each work-item whether any voted `true`.
#[doc(alias = "__syncthreads_or")]
#[inline(always)]
pub fn barrier_any(vote: bool) -> bool {
    barrier_count(vote) != 0
}

/// Combines the values of all work-items, in the order of their local indices, and gives each the result.
///
/// `op` must be associative; it need not be commutative. `scratch` needs an element for each wave: 32
/// serve any workgroup. It is free again afterwards. As with a [`barrier`], every work-item must make
/// the same call.
///
/// ```
/// use rockernel::prelude::*;
///
/// fn norm(mine: f32, scratch: Shared<f32, 32>) -> f32 {
///     workgroup::reduce(mine * mine, scratch, |a, b| a + b).sqrt()
/// }
/// ```
///
/// # Panics
///
/// If `scratch` has fewer elements than the workgroup has waves.
#[doc(alias = "BlockReduce")]
#[inline(always)]
#[track_caller]
pub fn reduce<T: Bits, const N: usize>(
    value: T,
    scratch: Shared<T, N>,
    op: impl Fn(T, T) -> T,
) -> T {
    across_waves(wave::reduce(value, &op), scratch, op).1
}

/// Combines the values of the work-items up to and including this one. The rest is as for [`reduce`].
///
/// # Panics
///
/// If `scratch` has fewer elements than the workgroup has waves.
#[doc(alias = "BlockScan")]
#[inline(always)]
#[track_caller]
pub fn inclusive_scan<T: Bits, const N: usize>(
    value: T,
    scratch: Shared<T, N>,
    op: impl Fn(T, T) -> T,
) -> T {
    let within = wave::inclusive_scan(value, &op);
    match across_waves(within, scratch, &op).0 {
        Some(before) => op(before, within),
        None => within,
    }
}

/// Combines the values of the work-items before this one. The first gets `identity`. The rest is as for
/// [`reduce`].
///
/// ```
/// use rockernel::prelude::*;
///
/// /// Gives each work-item room for `len` items, one after the other.
/// fn reserve(len: u32, scratch: Shared<u32, 32>) -> core::ops::Range<u32> {
///     let start = workgroup::exclusive_scan(len, 0, scratch, |a, b| a + b);
///     start..start + len
/// }
/// ```
///
/// # Panics
///
/// If `scratch` has fewer elements than the workgroup has waves.
#[inline(always)]
#[track_caller]
pub fn exclusive_scan<T: Bits, const N: usize>(
    value: T,
    identity: T,
    scratch: Shared<T, N>,
    op: impl Fn(T, T) -> T,
) -> T {
    exclusive_scan_with_total(value, identity, scratch, op).0
}

/// The results of [`exclusive_scan`] and of [`reduce`], for the price of the first.
///
/// ```
/// use rockernel::prelude::*;
///
/// /// This work-item's place among those that keep their value, and how many do.
/// fn compact(keep: bool, scratch: Shared<u32, 32>) -> (u32, u32) {
///     workgroup::exclusive_scan_with_total(u32::from(keep), 0, scratch, |a, b| a + b)
/// }
/// ```
///
/// # Panics
///
/// If `scratch` has fewer elements than the workgroup has waves.
#[inline(always)]
#[track_caller]
pub fn exclusive_scan_with_total<T: Bits, const N: usize>(
    value: T,
    identity: T,
    scratch: Shared<T, N>,
    op: impl Fn(T, T) -> T,
) -> (T, T) {
    let inclusive = wave::inclusive_scan(value, &op);
    let within = wave::from_previous_lane(inclusive);
    let (before, total) = across_waves(inclusive, scratch, &op);
    let mine = match (before, within) {
        (Some(before), Some(within)) => op(before, within),
        _ => before.or(within).unwrap_or(identity),
    };
    (mine, total)
}

/// Takes each wave's result from its last lane. Returns that of the waves before this one, and of all.
#[inline(always)]
#[track_caller]
fn across_waves<T: Bits, const N: usize>(
    result: T,
    scratch: Shared<T, N>,
    op: impl Fn(T, T) -> T,
) -> (Option<T>, T) {
    assert!(
        wave::count() <= N,
        "the scratch array needs an element for each wave of the workgroup"
    );
    if wave::active() >> wave::lane() == 1 {
        // SAFETY: a wave's index is below their count.
        unsafe { scratch.set_unchecked(wave::index(), result) };
    }
    barrier();
    // SAFETY: only called below the count of waves.
    let of_wave = |wave| unsafe { scratch.get_unchecked(wave) };
    let mut total = of_wave(0);
    let mut before = total;
    for wave in 1..wave::count() {
        before = if wave == wave::index() { total } else { before };
        total = op(total, of_wave(wave));
    }
    barrier();
    ((wave::index() != 0).then_some(before), total)
}
