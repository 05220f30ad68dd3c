//! Kernels that allocate.

use alloc::boxed::Box;
use alloc::string::String;
use alloc::vec::Vec;
use core::fmt::Write;
use core::hint::black_box;

use rockernel::prelude::*;

#[repr(align(512))]
struct Aligned(u32);

/// Grows, shrinks and frees blocks of many sizes, and digests what they hold. The host runs this too.
pub fn churn(seed: u32, rounds: u32) -> u32 {
    let mut state = seed.wrapping_mul(0x9e37_79b9) | 1;
    let mut random = || {
        state ^= state << 13;
        state ^= state >> 17;
        state ^= state << 5;
        state
    };
    let mut live: [Vec<u32>; 3] = Default::default();
    let mut digest = 0u32;
    for _ in 0..rounds {
        let list = &mut live[random() as usize % 3];
        digest = list
            .iter()
            .fold(digest, |digest, &word| digest.rotate_left(5) ^ word);
        match random() % 4 {
            0 => *list = Vec::new(),
            1 => {
                list.truncate(list.len() / 2);
                list.shrink_to_fit();
            }
            _ => list.extend((0..random() % 24).map(|_| random())),
        }
    }
    let aligned = black_box(Box::new(Aligned(digest)));
    aligned.0 + ((&raw const *aligned).addr() % 512) as u32
}

#[kernel]
pub fn stress(rounds: u32, out: Disjoint<u32>) {
    for (i, out) in out {
        *out = churn(i as u32, rounds);
    }
}

/// Allocates and frees a block `times` times.
#[kernel]
pub fn reserve(bytes: usize, times: u32) {
    for _ in 0..times {
        black_box(Vec::<u8>::with_capacity(bytes));
    }
}

/// Fills the heap with blocks, frees every other one, and fills the holes again.
#[kernel]
pub fn fill_holes(bytes: usize, counts: Reply<[u32; 2]>) {
    let mut blocks: [Vec<u8>; 128] = [const { Vec::new() }; 128];
    let fill = |blocks: &mut [Vec<u8>]| {
        let empty = blocks.iter_mut().filter(|block| block.capacity() == 0);
        empty
            .map_while(|block| block.try_reserve_exact(bytes).ok())
            .count() as u32
    };
    let first = fill(&mut blocks);
    blocks
        .iter_mut()
        .step_by(2)
        .for_each(|block| *block = Vec::new());
    counts.send([first, fill(black_box(&mut blocks))]);
}

#[kernel]
pub fn leak_until_full() {
    loop {
        black_box(Box::leak(Box::<[u8; 3000]>::new_uninit()));
    }
}

/// A panic runs no destructors, so the block is never freed.
#[kernel]
pub fn leak_and_fail(bytes: usize) {
    let block = black_box(Vec::<u8>::with_capacity(bytes));
    assert!(block.capacity() == 0, "it holds a block");
}

#[kernel]
pub fn spell(n: i16, out: Scatter<u8>) {
    let mut text = String::from("n = ");
    write!(text, "{n:+05}").expect("a string takes any text");
    for (i, byte) in text.bytes().enumerate() {
        out.set(i, byte);
    }
}

/// The address of a `Box<u64>` that outlives its launch.
static KEPT: Atomic<u64> = Atomic::new(0);

#[kernel]
pub fn keep(value: u64) {
    KEPT.store(Box::into_raw(Box::new(value)).expose_provenance() as u64);
}

#[kernel]
pub fn take_kept(value: Reply<u64>) {
    let address = KEPT.swap(0) as usize;
    if address != 0 {
        // SAFETY: `keep` gave up the box, and the swap gave it to this work-item alone.
        value.send(*unsafe { Box::from_raw(core::ptr::with_exposed_provenance_mut(address)) });
    }
}
