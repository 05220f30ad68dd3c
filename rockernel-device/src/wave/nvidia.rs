//! NVIDIA's instructions between lanes, on one word.
//!
//! None touches memory. Each waits for `lanes`, which must be the lanes that take part.

use super::words::freeze;
use crate::arch;

arch::intrinsics! {
    fn lanes_below() -> u32 = "llvm.nvvm.read.ptx.sreg.lanemask.lt";
    fn vote(lanes: u32, vote: bool) -> u32 = "llvm.nvvm.vote.ballot.sync";
    fn match_any(lanes: u32, word: u32) -> u32 = "llvm.nvvm.match.any.sync.i32";
    fn index(lanes: u32, word: u32, lane: u32, last: u32) -> u32 = "llvm.nvvm.shfl.sync.idx.i32";
    fn butterfly(lanes: u32, word: u32, mask: u32, last: u32) -> u32 = "llvm.nvvm.shfl.sync.bfly.i32";
    fn up(lanes: u32, word: u32, by: u32, first: u32) -> u32 = "llvm.nvvm.shfl.sync.up.i32";
    fn down(lanes: u32, word: u32, by: u32, last: u32) -> u32 = "llvm.nvvm.shfl.sync.down.i32";
    fn redux_add(word: u32, lanes: u32) -> u32 = "llvm.nvvm.redux.sync.add";
    fn redux_min(word: u32, lanes: u32) -> u32 = "llvm.nvvm.redux.sync.min";
    fn redux_max(word: u32, lanes: u32) -> u32 = "llvm.nvvm.redux.sync.max";
    fn redux_umin(word: u32, lanes: u32) -> u32 = "llvm.nvvm.redux.sync.umin";
    fn redux_umax(word: u32, lanes: u32) -> u32 = "llvm.nvvm.redux.sync.umax";
}

#[inline(always)]
pub(super) fn rank(lanes: u64) -> u32 {
    // SAFETY: reads a register.
    (lanes as u32 & unsafe { lanes_below() }).count_ones()
}

#[inline(always)]
pub(super) fn ballot(lanes: u64, yes: bool) -> u64 {
    // SAFETY: `lanes` all come here.
    unsafe { vote(lanes as u32, yes) }.into()
}

#[inline(always)]
pub(super) fn peers(lanes: u64, word: u32) -> u64 {
    // SAFETY: `lanes` all come here.
    unsafe { match_any(lanes as u32, word) }.into()
}

macro_rules! shuffles {
    ($($name:ident = $intrinsic:ident up to $limit:literal;)*) => {$(
        #[inline(always)]
        pub(super) fn $name(lanes: u64, word: u32, operand: u32) -> u32 {
            // SAFETY: `lanes` all come here.
            freeze(unsafe { $intrinsic(lanes as u32, word, operand, $limit) })
        }
    )*};
}

shuffles! {
    shuffle = index up to 31;
    shuffle_xor = butterfly up to 31;
    shuffle_up = up up to 0;
    shuffle_down = down up to 31;
}

macro_rules! reductions {
    ($($name:ident = $intrinsic:ident;)*) => {$(
        /// From sm_80.
        #[inline(always)]
        pub(super) fn $name(lanes: u64, word: u32) -> u32 {
            // SAFETY: `lanes` all come here.
            unsafe { $intrinsic(word, lanes as u32) }
        }
    )*};
}

reductions! {
    sum = redux_add;
    min_i32 = redux_min;
    max_i32 = redux_max;
    min_u32 = redux_umin;
    max_u32 = redux_umax;
}
