//! Kernels that do all their work and then panic, unless their job's number is zero.
//!
//! The message names the job, so a test can tell whose failure it got. In one workgroup, what a failed
//! launch leaves in memory is as certain as what a good one leaves.

use rockernel::prelude::*;

use crate::steps::stepped;

#[global]
pub static FIRST: Global<u32> = Global::new(0);

#[global]
pub static SECOND: Global<u32> = Global::new(0);

/// The host can neither read nor write this one.
static PRIVATE: Atomic<u32> = Atomic::new(0);

/// The line that each of these panics reports.
pub const LINE: u32 = line!() + 5;

#[inline(always)]
fn end(job: u32) {
    workgroup::barrier();
    assert!(job == 0, "job {job} fails");
}

#[inline(always)]
fn step_all(by: u32, values: Disjoint<u32>) {
    for (_, value) in values {
        *value = stepped(*value, by);
    }
}

#[kernel]
pub fn job_without_output(job: u32) {
    end(job);
}

#[kernel]
pub fn job_on(job: u32, by: u32, values: Disjoint<u32>) {
    step_all(by, values);
    end(job);
}

/// A graph's arguments are fixed, so this one finds its number in memory.
#[kernel]
pub fn job_named_by(job: &[u32], by: u32, values: Disjoint<u32>) {
    step_all(by, values);
    end(job[0]);
}

#[kernel]
pub fn job_on_both(job: u32, first: Disjoint<u32>, second: Disjoint<u32>) {
    step_all(1, first);
    step_all(2, second);
    end(job);
}

#[kernel]
pub fn job_from(job: u32, by: &[u32], values: Disjoint<u32>) {
    for (i, value) in values {
        *value = stepped(*value, by[i]);
    }
    end(job);
}

#[kernel]
pub fn job_on_rows(job: u32, by: u32, values: Disjoint2D<u32>) {
    for (_, value) in values {
        *value = stepped(*value, by);
    }
    end(job);
}

#[kernel]
pub fn job_from_rows(job: u32, by: Slice2D<u32>, values: Disjoint<u32>) {
    step_all(by[(0, 0)], values);
    end(job);
}

#[kernel]
pub fn job_counting(job: u32, counter: &[Atomic<u32>]) {
    counter[0].fetch_add(1);
    end(job);
}

#[kernel]
pub fn job_replying(job: u32, value: &[u32], reply: Reply<u32>) {
    reply.send(value[0]);
    end(job);
}

/// This and the other kernels that write a static are for one work-item.
#[kernel]
pub fn job_on_first(job: u32, by: &[u32]) {
    FIRST.set(by.iter().copied().fold(FIRST.get(), stepped));
    end(job);
}

#[kernel]
pub fn job_on_second(job: u32, by: &[u32]) {
    SECOND.set(by.iter().copied().fold(SECOND.get(), stepped));
    end(job);
}

#[kernel]
pub fn job_on_both_statics(job: u32, value: u32) {
    FIRST.set(value);
    SECOND.set(value);
    end(job);
}

#[kernel]
pub fn job_from_first(job: u32, values: Disjoint<u32>) {
    step_all(FIRST.get(), values);
    end(job);
}

#[kernel]
pub fn job_from_second(job: u32, values: Disjoint<u32>) {
    step_all(SECOND.get(), values);
    end(job);
}

/// It stays a call, so the kernel's own code does not name the static.
#[inline(never)]
fn store_privately(value: u32) {
    PRIVATE.store(value);
}

#[kernel]
pub fn job_on_private(job: u32, value: u32) {
    store_privately(value);
    end(job);
}

#[kernel]
pub fn job_from_private(job: u32, values: Disjoint<u32>) {
    step_all(PRIVATE.load(), values);
    end(job);
}
