//! Arithmetic that overflows in a user's crate: rockernel's, which wraps, and the user's own, which follows the profile.

#![no_std]
#![allow(missing_docs)]

rockernel::module!();

use rockernel::prelude::*;
use rockernel_algorithms::{Operator, Philox};

/// Each of the 32 lanes passes `value` to everything that is said to wrap.
#[kernel(workgroup_size = 32)]
pub fn wrapping(value: i32, mut random: Philox, cells: &[Atomic<i32>], out: Disjoint<[i32; 5]>) {
    cells[0].fetch_add(value);
    cells[1].fetch_sub(value);
    random.skip(u64::MAX);
    random.skip(u64::MAX);
    let sums = [
        wave::sum(value),
        wave::inclusive_sum(value),
        wave::exclusive_sum(value),
        wave::sum(value as u8).into(),
        random.uniform::<u32>()[0].cast_signed(),
    ];
    for (_, out) in out {
        *out = sums;
    }
}

/// Addition as the language has it.
#[derive(Clone, Copy, Debug)]
pub struct Plus;

impl Operator<u32> for Plus {
    const IDENTITY: u32 = 0;

    fn combine(left: u32, right: u32) -> u32 {
        left + right
    }
}

rockernel_algorithms::instantiate!(Reduce<u32> for Plus);

rockernel_algorithms::elementwise! {
    pub fn middle(a: u32, b: u32) -> u32 {
        (a + b) / 2
    }
}
