//! What waiting needs from each vendor.

use crate::{Atomic, clock};

/// Draws a ticket. Lanes that call it together get consecutive ones.
///
/// The lanes of an AMD wave leave a loop together, so none may wait for another. With consecutive
/// tickets and more slots than lanes, a wave waits only for waves that drew all of theirs earlier.
#[cfg(target_arch = "amdgpu")]
#[inline(always)]
pub(super) fn draw_ticket(tickets: &Atomic<u64>) -> u64 {
    use crate::wave;
    // Not `active`, which may count a lane that has panicked and would leave its ticket unused.
    let lanes = wave::ballot(true);
    let rank = wave::rank(lanes);
    let mut first = 0;
    if rank == 0 {
        first = tickets.fetch_add(lanes.count_ones().into());
    }
    wave::broadcast_first(first) + rank as u64
}

/// Draws a ticket. NVIDIA's lanes make progress on their own, so any order will do.
#[cfg(not(target_arch = "amdgpu"))]
#[inline(always)]
pub(super) fn draw_ticket(tickets: &Atomic<u64>) -> u64 {
    tickets.fetch_add(1)
}

/// Leaves the memory system to other waves for about a microsecond.
#[inline(always)]
pub(super) fn pause() {
    clock::sleep(1000);
}

/// Lets other waves issue between two polls, without adding to the latency of the second.
#[inline(always)]
pub(super) fn relax() {
    #[cfg(target_arch = "amdgpu")]
    clock::sleep(1);
}

/// Keeps LLVM from giving lanes their own copies of the code up to here. On AMD, those that then
/// panicked could end the wave before the others had run theirs. It is no instruction.
#[inline(always)]
pub(super) fn stay_together() {
    #[cfg(target_arch = "amdgpu")]
    crate::wave::barrier();
}
