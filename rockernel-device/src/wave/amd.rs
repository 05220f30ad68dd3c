//! AMD's instructions between lanes, on one word.
//!
//! None touches memory. What one reads from a lane that takes no part is undefined to LLVM, so
//! whatever can do that is frozen.

use super::words::freeze;
use crate::arch::{self, gfx};

arch::intrinsics! {
    fn ballot_64(vote: bool) -> u64 = "llvm.amdgcn.ballot.i64";
    fn count_low(mask: u32, base: u32) -> u32 = "llvm.amdgcn.mbcnt.lo";
    fn count_high(mask: u32, base: u32) -> u32 = "llvm.amdgcn.mbcnt.hi";
    fn read_lane(word: u32, lane: u32) -> u32 = "llvm.amdgcn.readlane.i32";
    fn read_first_lane(word: u32) -> u32 = "llvm.amdgcn.readfirstlane.i32";
    fn permute(byte: u32, word: u32) -> u32 = "llvm.amdgcn.ds.bpermute";
    fn swizzle(word: u32, pattern: u32) -> u32 = "llvm.amdgcn.ds.swizzle";
    fn other_half(word: u32) -> u32 = "llvm.amdgcn.permlane64.i32";
    fn other_row(old: u32, word: u32, low: u32, high: u32, inactive: bool, zero: bool) -> u32
        = "llvm.amdgcn.permlanex16.i32";
    fn update_dpp(old: u32, word: u32, control: u32, rows: u32, banks: u32, zero: bool) -> u32
        = "llvm.amdgcn.update.dpp.i32";
}

/// The controls of DPP, which moves words within a row of 16 lanes as part of another instruction.
pub(super) mod control {
    /// `quad_perm:[1,0,3,2]`.
    pub const XOR_1: u32 = 0xb1;
    /// `quad_perm:[2,3,0,1]`.
    pub const XOR_2: u32 = 0x4e;
    /// `row_shr`, plus the distance.
    pub const UP: u32 = 0x110;
    /// `row_ror`, plus the distance.
    pub const ROTATE_UP: u32 = 0x120;
    /// `row_bcast:15`, before gfx10: the last lane of the row below.
    pub const ROW_BELOW: u32 = 0x142;
    /// `row_bcast:31`, before gfx10: lane 31.
    pub const HALF_BELOW: u32 = 0x143;
    /// `row_xmask`, plus the mask, from gfx10.
    pub const XOR: u32 = 0x160;
}

/// A lane that has no source, or whose row is not among `ROWS`, gets zero.
#[inline(always)]
pub(super) fn dpp<const CONTROL: u32, const ROWS: u32>(word: u32) -> u32 {
    // SAFETY: registers only.
    unsafe { update_dpp(0, word, CONTROL, ROWS, 0xf, true) }
}

/// The last lane of the other row in each 32 lanes, from gfx10.
#[inline(always)]
pub(super) fn end_of_other_row(word: u32) -> u32 {
    // SAFETY: registers only.
    unsafe { other_row(word, word, !0, !0, false, false) }
}

#[inline(always)]
pub(super) fn ballot(vote: bool) -> u64 {
    // SAFETY: registers only.
    unsafe { ballot_64(vote) }
}

/// How many of `lanes` are below this one.
#[inline(always)]
pub(super) fn rank(lanes: u64) -> u32 {
    // SAFETY: registers only.
    unsafe {
        match super::size() {
            32 => count_low(lanes as u32, 0),
            _ => count_high((lanes >> 32) as u32, count_low(lanes as u32, 0)),
        }
    }
}

#[inline(always)]
pub(super) fn first(word: u32) -> u32 {
    // SAFETY: registers only.
    unsafe { read_first_lane(word) }
}

/// The word of one lane, which the first lane chooses.
#[inline(always)]
pub(super) fn broadcast(word: u32, lane: u32) -> u32 {
    // SAFETY: registers only.
    freeze(unsafe { read_lane(word, first(lane)) })
}

#[inline(always)]
pub(super) fn shuffle(lanes: u64, word: u32, from: u32) -> u32 {
    // SAFETY: registers only.
    let pull = |from: u32, word| freeze(unsafe { permute(from * 4, word) });
    let mut result = pull(from, word);
    // In a wave of 64 on gfx10 and gfx11, that stayed within each half.
    if super::size() == 64 && matches!(gfx(), Some(0x1000..0x1200)) {
        let crosses = (from ^ super::lane() as u32) & 32 != 0;
        if gfx() >= Some(0x1100) && lanes == u64::MAX {
            // LLVM folds a known `from` as if the instruction could cross, so this names a lane of
            // the own half.
            // SAFETY: registers only.
            let far = pull(from ^ 32, unsafe { other_half(word) });
            return if crosses { far } else { result };
        }
        let mut waiting = ballot(crosses);
        while waiting != 0 {
            let source = broadcast(from, waiting.trailing_zeros());
            let far = broadcast(word, source);
            result = if from == source { far } else { result };
            waiting &= !ballot(from == source);
        }
    }
    result
}

/// An exchange that needs no address, if `mask` has one.
#[inline(always)]
pub(super) fn exchange(word: u32, mask: u32) -> Option<u32> {
    let rdna = gfx() >= Some(0x1000);
    // SAFETY: registers only. A swizzle's pattern is a mask to xor at bit 10, over one to and.
    let moved = unsafe {
        match mask {
            1 => dpp::<{ control::XOR_1 }, 0xf>(word),
            2 => dpp::<{ control::XOR_2 }, 0xf>(word),
            4 if rdna => dpp::<{ control::XOR + 4 }, 0xf>(word),
            4 => swizzle(word, 0x101f),
            8 => dpp::<{ control::ROTATE_UP + 8 }, 0xf>(word),
            16 if rdna => other_row(word, word, 0x7654_3210, 0xfedc_ba98, false, false),
            16 => swizzle(word, 0x401f),
            _ => return None,
        }
    };
    Some(freeze(moved))
}
