//! Moving values between lanes.

use super::{NVIDIA, active, amd, lane, nvidia, size, words};
use crate::Bits;

/// A lane's number, modulo the wave's size.
#[inline(always)]
fn wrap(lane: usize) -> u32 {
    (lane % size()) as u32
}

/// The `value` of lane `from`, modulo the wave's size. Each lane may ask for another.
///
/// From a lane that takes no part comes some value, here as in every shuffle.
///
/// ```
/// use rockernel::prelude::*;
///
/// fn reversed(point: [f32; 3]) -> [f32; 3] {
///     wave::shuffle(point, wave::size() - 1 - wave::lane())
/// }
/// ```
#[doc(alias("__shfl", "__shfl_sync", "bpermute"))]
#[inline(always)]
pub fn shuffle<T: Bits>(value: T, from: usize) -> T {
    let (lanes, from) = (active(), wrap(from));
    words::map(value, |word| match NVIDIA {
        true => nvidia::shuffle(lanes, word, from),
        false => amd::shuffle(lanes, word, from),
    })
}

/// The `value` of the lane `by` below this one, or this one's if the wave has none.
#[doc(alias("__shfl_up", "__shfl_up_sync"))]
#[inline(always)]
pub fn shuffle_up<T: Bits>(value: T, by: usize) -> T {
    if NVIDIA {
        let (lanes, by) = (active(), if by < size() { by as u32 } else { 0 });
        return words::map(value, |word| nvidia::shuffle_up(lanes, word, by));
    }
    shuffle(value, lane().checked_sub(by).unwrap_or(lane()))
}

/// The `value` of the lane `by` above this one, or this one's if the wave has none.
#[doc(alias("__shfl_down", "__shfl_down_sync"))]
#[inline(always)]
pub fn shuffle_down<T: Bits>(value: T, by: usize) -> T {
    if NVIDIA {
        let (lanes, by) = (active(), if by < size() { by as u32 } else { 0 });
        return words::map(value, |word| nvidia::shuffle_down(lanes, word, by));
    }
    let from = lane().saturating_add(by);
    shuffle(value, if from < size() { from } else { lane() })
}

/// The `value` of lane `wave::lane() ^ mask`, modulo the wave's size.
///
/// On AMD a constant power of two below 32 is DPP, a permlane or a swizzle, and needs no address.
#[doc(alias("__shfl_xor", "__shfl_xor_sync"))]
#[inline(always)]
pub fn shuffle_xor<T: Bits>(value: T, mask: usize) -> T {
    let (lanes, mask) = (active(), wrap(mask));
    words::map(value, |word| {
        if NVIDIA {
            return nvidia::shuffle_xor(lanes, word, mask);
        }
        #[cfg(gpu)]
        let constant = core::intrinsics::is_val_statically_known(mask);
        #[cfg(not(gpu))]
        let constant = false;
        if constant && let Some(word) = amd::exchange(word, mask) {
            return word;
        }
        amd::shuffle(lanes, word, lane() as u32 ^ mask)
    })
}

/// The `value` of lane `from`, modulo the wave's size, for which all lanes ask alike.
///
/// On AMD the result is in scalar registers. If lanes ask for different ones, each gets some value.
#[doc(alias = "readlane")]
#[inline(always)]
pub fn broadcast<T: Bits>(value: T, from: usize) -> T {
    broadcast_among(active(), value, wrap(from))
}

#[inline(always)]
pub(super) fn broadcast_among<T: Bits>(lanes: u64, value: T, from: u32) -> T {
    words::map(value, |word| match NVIDIA {
        true => nvidia::shuffle(lanes, word, from),
        false => amd::broadcast(word, from),
    })
}

/// The `value` of the lowest lane that takes part.
///
/// On AMD the result is in scalar registers.
#[doc(alias = "readfirstlane")]
#[inline(always)]
pub fn broadcast_first<T: Bits>(value: T) -> T {
    if NVIDIA {
        let lanes = active();
        return broadcast_among(lanes, value, (lanes as u32).trailing_zeros());
    }
    words::map(value, amd::first)
}
