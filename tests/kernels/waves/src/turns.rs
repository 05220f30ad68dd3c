//! Loops in which the lanes of a wave take turns.

use rockernel::prelude::*;

/// One atomic operation for each distinct key in a wave.
#[kernel(workgroup_size = 64)]
pub fn histogram_with_a_flag(keys: &[u32], bins: &[Atomic<u32>]) {
    let key = keys[workitem::global_index()];
    let mut done = false;
    while !done {
        if key == wave::broadcast_first(key) {
            let count = wave::active().count_ones();
            if wave::is_first() {
                bins[key as usize].fetch_add(count);
            }
            done = true;
        }
    }
}

#[kernel(workgroup_size = 64)]
pub fn histogram_with_break(keys: &[u32], bins: &[Atomic<u32>]) {
    let key = keys[workitem::global_index()];
    loop {
        if key == wave::broadcast_first(key) {
            let count = wave::sum(1);
            if wave::is_first() {
                bins[key as usize].fetch_add(count);
            }
            break;
        }
    }
}

/// Gives each lane the sum of the values of the lanes that have its key, and how many turns it waited.
#[kernel(workgroup_size = 64)]
pub fn sums_by_key(keys: &[u32], values: &[u64], out: Disjoint<[u64; 2]>) {
    for (me, out) in out {
        let mut turns = 0;
        let sum = loop {
            if keys[me] == wave::broadcast_first(keys[me]) {
                break wave::reduce(values[me], u64::wrapping_add);
            }
            turns += 1;
        };
        *out = [sum, turns];
    }
}

/// The lanes take turns at one word of LDS, and each keeps what it found there.
#[kernel(workgroup_size = 32)]
pub fn take_turns(out: Scatter<u32>, #[shared] word: Shared<u32, 1>) {
    if wave::is_first() {
        word.set(0, 1);
    }
    loop {
        wave::barrier();
        if wave::is_first() {
            out.set(workitem::local_index(), word.get(0));
            word.set(0, word.get(0).wrapping_mul(3));
            break;
        }
    }
}
