//! Loads and stores at host addresses.
//!
//! Kernels race with each other and with the host, which is allowed on a GPU. Every access here
//! is therefore a relaxed atomic, and costs no more than a plain one. Racing accesses may differ in
//! width, which Rust's memory model leaves undefined and x86-64 defines.

use std::ptr::with_exposed_provenance_mut as pointer;
use std::sync::atomic::Ordering::Relaxed;
use std::sync::atomic::{AtomicU8, AtomicU16, AtomicU32, AtomicU64};

/// The atomic cell at an address.
///
/// # Safety
///
/// `T` must be an atomic integer, and the address aligned for it and within memory that stays
/// valid while the reference is used.
#[inline(always)]
pub(crate) unsafe fn cell<'a, T>(address: u64) -> &'a T {
    // SAFETY: the caller's promise.
    unsafe { &*pointer::<T>(address as usize) }
}

/// Calls `$step!(Atomic, integer)` for each size of access, widest first.
macro_rules! widest_first {
    ($step:ident) => {
        $step!(AtomicU64, u64);
        $step!(AtomicU32, u32);
        $step!(AtomicU16, u16);
        $step!(AtomicU8, u8);
    };
}

/// Copies memory into `bytes`. An aligned value of up to 8 bytes is read in one piece.
///
/// # Safety
///
/// The range must be within valid memory.
pub(crate) unsafe fn read(mut address: u64, mut bytes: &mut [u8]) {
    macro_rules! step {
        ($atomic:ty, $word:ty) => {
            if address.is_multiple_of(size_of::<$word>() as u64) {
                let words;
                (words, bytes) = bytes.as_chunks_mut();
                for word in words {
                    // SAFETY: aligned, and within the caller's range.
                    *word = unsafe { cell::<$atomic>(address) }
                        .load(Relaxed)
                        .to_ne_bytes();
                    address += size_of::<$word>() as u64;
                }
            }
        };
    }
    widest_first!(step);
    debug_assert!(bytes.is_empty());
}

/// Copies `bytes` into memory. An aligned value of up to 8 bytes is written in one piece.
///
/// # Safety
///
/// The range must be within valid memory.
pub(crate) unsafe fn write(mut address: u64, mut bytes: &[u8]) {
    macro_rules! step {
        ($atomic:ty, $word:ty) => {
            if address.is_multiple_of(size_of::<$word>() as u64) {
                let words;
                (words, bytes) = bytes.as_chunks();
                for &word in words {
                    // SAFETY: aligned, and within the caller's range.
                    unsafe { cell::<$atomic>(address) }
                        .store(<$word>::from_ne_bytes(word), Relaxed);
                    address += size_of::<$word>() as u64;
                }
            }
        };
    }
    widest_first!(step);
    debug_assert!(bytes.is_empty());
}
