//! A kernel that the device stops.

use rockernel::prelude::*;

/// Each work-item prints, and then `culprit` stores through `pointer` while the others still print.
///
/// # Safety
///
/// The pointer must be writable, or lead to no memory at all.
#[kernel]
pub unsafe fn stray(culprit: usize, pointer: *mut u32) {
    let i = workitem::global_index();
    println!("work-item {i} is here");
    if i == culprit {
        // SAFETY: the caller's word.
        unsafe { pointer.write_volatile(1) };
    }
}
