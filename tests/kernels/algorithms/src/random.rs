//! Random numbers drawn in a user's kernel.

use rockernel::prelude::*;
use rockernel_algorithms::Philox;

#[kernel]
pub fn blocks(states: &[[u64; 3]], output: Disjoint<[u32; 4]>) {
    for (i, output) in output {
        let mut random = Philox::from_state(states[i]);
        *output = random.uniform::<u32>();
    }
}

/// Two draws from each element's own stream, where the compiler may fuse arithmetic.
#[kernel(fuse)]
pub fn normals(random: Philox, narrow: Disjoint<[f32; 4]>, wide: Disjoint<[f64; 2]>) {
    for ((i, narrow), (_, wide)) in narrow.into_iter().zip(wide) {
        let mut random = random.with_stream(i as u64);
        (*narrow, *wide) = (random.normal::<f32>(), random.normal::<f64>());
    }
}

/// Three blocks from each element's own stream, the last of them far along it.
#[kernel]
pub fn far_apart(random: Philox, output: Disjoint<[u64; 6]>) {
    for (i, output) in output {
        let mut random = random.with_stream(i as u64);
        let [a, b] = random.uniform::<u64>();
        let [c, d] = random.uniform::<u64>();
        random.skip((1 << 32) - 2);
        let [e, f] = random.uniform::<u64>();
        *output = [a, b, c, d, e, f];
    }
}
