//! Kernels whose results show in which order they ran.

use rockernel::prelude::*;

/// No two different steps commute.
pub fn stepped(value: u32, by: u32) -> u32 {
    value.wrapping_mul(31).wrapping_add(by)
}

#[kernel]
pub fn step(by: u32, values: Disjoint<u32>) {
    for (_, value) in values {
        *value = stepped(*value, by);
    }
}

#[kernel]
pub fn step_by(by: &[u32], values: Disjoint<u32>) {
    for (i, value) in values {
        *value = stepped(*value, by[i]);
    }
}

/// Takes as long as `rounds` says.
#[kernel]
pub fn step_often(rounds: u32, values: Disjoint<u32>) {
    for (_, value) in values {
        *value = (0..rounds).fold(*value, |value, _| stepped(value, value >> 7));
    }
}

#[kernel]
pub fn step_rows(by: u32, values: Disjoint2D<u32>) {
    for (_, value) in values {
        *value = stepped(*value, by);
    }
}

#[kernel]
pub fn count(counter: &[Atomic<u32>]) {
    counter[0].fetch_add(1);
}

#[kernel]
pub fn refuse(value: u32) {
    assert!(value == 0, "refused");
}

/// In a workgroup of 256, half wait for the last, which panics unless `value` holds zero.
#[kernel]
pub fn refuse_or_release(value: &[u32], flag_and_count: &[Atomic<u32>]) {
    let me = workitem::local_index();
    if me == 255 {
        assert!(value[0] == 0, "refused {}", value[0]);
        flag_and_count[0].store(1);
    } else if me < 128 {
        grid::spin_until(|| flag_and_count[0].load() != 0);
        flag_and_count[1].fetch_add(1);
    }
}
