//! Filling a buffer with random numbers.

use rockernel::prelude::*;

use super::GROUP;
use super::memory::{set_if_inside, set_team_chunks};
use super::unroll::unroll;
use crate::Philox;

/// What the words of a buffer are to hold.
#[cfg(host)]
pub(crate) const BITS: u32 = 0;
pub(crate) const UNIFORM_F32: u32 = 1;
pub(crate) const UNIFORM_F64: u32 = 2;
pub(crate) const NORMAL_F32: u32 = 3;
pub(crate) const NORMAL_F64: u32 = 4;

#[inline(always)]
fn split(pair: [f64; 2]) -> [u32; 4] {
    let [a, b] = pair.map(f64::to_bits);
    [a as u32, (a >> 32) as u32, b as u32, (b >> 32) as u32]
}

/// Each work-item makes one block, and stores as much of it as fits.
#[kernel(workgroup_size = GROUP)]
pub(crate) fn fill(mut random: Philox, kind: u32, words: Scatter<u32>) {
    let index = workgroup::index() * GROUP + workitem::local_index();
    random.skip(index as u64);
    let block: [u32; 4] = match kind {
        UNIFORM_F32 => random.uniform::<f32>().map(f32::to_bits),
        UNIFORM_F64 => split(random.uniform::<f64>()),
        NORMAL_F32 => random.normal::<f32>().map(f32::to_bits),
        NORMAL_F64 => split(random.normal::<f64>()),
        _ => random.uniform::<u32>(),
    };
    if !set_team_chunks(words, 4 * index, 1, 0, &[block]) {
        unroll!(i in 4 { set_if_inside(words, 4 * index + i, block[i]) });
    }
}

/// Runs in one work-item, before each launch of a graph that takes a generator.
#[kernel]
pub(crate) fn count_replay(replays: Scatter<u64>) {
    replays.set(0, replays.get(0).wrapping_add(1));
}
