//! Waves, workgroups, the grid's barrier, clocks and matrix cores.

mod exits;
mod groups;
mod lanes;
mod machine;
mod tiles;

use rockernel::launch;
use test_harness::{Outcome, Test};

use crate::support::{gpu, random};

pub fn tests() -> Vec<Test> {
    [
        lanes::tests(),
        exits::tests(),
        groups::tests(),
        machine::tests(),
        tiles::tests(),
    ]
    .concat()
}

/// The size of the waves that the kernels were built for.
fn wave_size() -> Outcome<usize> {
    let mut out = gpu().zeros::<[usize; 4]>(1)?;
    launch!(waves_kernels::lanes::places<<<1, 1>>>(&mut out))?;
    Ok(out.to_vec()?[0][0])
}

/// Random maps `x * a + b`. `a` is odd, so that every one of them shows in a composition.
fn random_maps(seed: u64, len: usize) -> Vec<[u32; 2]> {
    let map = |bits| [bits as u32 | 1, (bits >> 32) as u32];
    random(seed).take(len).map(map).collect()
}

/// The composition of `maps`, found from what they make of 0 and of 1.
fn composed(maps: impl IntoIterator<Item = [u32; 2]>) -> [u32; 2] {
    let apply = |xs: [u32; 2], [a, b]: [u32; 2]| xs.map(|x| x.wrapping_mul(a).wrapping_add(b));
    let [of_zero, of_one] = maps.into_iter().fold([0, 1], apply);
    [of_one.wrapping_sub(of_zero), of_zero]
}
