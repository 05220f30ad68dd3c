//! Hints for unrolling, non-temporal accesses, and a limit on registers.

use rockernel::hint;
use rockernel::prelude::*;

/// Each loop has an instruction of its own, which can be counted in the machine code.
#[kernel(workgroup_size = 32)]
pub fn constant_loops(values: Scatter<u32>) {
    let me = workitem::global_index();
    let seed = values.get(me);
    let mut value = seed;
    for _ in 0..300 {
        hint::unroll();
        value = value.reverse_bits().wrapping_add(seed);
    }
    (0..300).for_each(|_| {
        hint::unroll_by::<3>();
        value = value.wrapping_add(value.count_ones());
    });
    values.set(me, add_leading_zeros(value));
}

fn add_leading_zeros(mut value: u32) -> u32 {
    for _ in 0..4 {
        hint::no_unroll();
        value = value.wrapping_add(value.leading_zeros());
    }
    value
}

/// Each lane hashes its own number of elements, and as often the lanes that are with it.
#[kernel(workgroup_size = 32)]
pub fn uneven_loops(x: &[u32], counts: &[u32], out: Scatter<[u32; 3]>) {
    let me = workitem::global_index();
    let count = counts[me] as usize;
    let mut hashes = [1u32; 3];
    #[expect(clippy::needless_range_loop, reason = "the check must be in the loop")]
    for i in 0..count {
        hint::unroll_by::<4>();
        hashes[0] = hashes[0].wrapping_mul(31) ^ x[i];
    }
    for _ in 0..count {
        hint::unroll_by::<4>();
        hashes[1] = hashes[1].wrapping_mul(31) ^ wave::active() as u32;
    }
    for _ in 0..count {
        hint::unroll();
        hashes[2] = hashes[2].wrapping_mul(31) ^ wave::active() as u32;
    }
    out.set(me, hashes);
}

/// Accesses of 1, 8 and 16 bytes, none of which is plain.
#[kernel(workgroup_size = 32)]
pub fn streaming(
    bytes: &[u8],
    x: Chunks<f32, 4>,
    doubled: DisjointChunks<f32, 4>,
    totals: Scatter<u64>,
) {
    for (i, doubled) in doubled {
        let chunk = hint::load_nontemporal(&x[i]);
        hint::store_nontemporal(doubled, chunk.map(|x| x + x));
        let byte = hint::load_nontemporal(&bytes[i]);
        totals.set_nontemporal(i, totals.get_nontemporal(i) + u64::from(byte));
    }
}

/// A whole row is in registers at the barrier. Eight waves on CDNA have only 64 each.
#[kernel(workgroup_size = 64, waves_per_eu = 8)]
pub fn crowded(rows: Scatter<[u32; 72]>) {
    let me = workitem::local_index();
    let row = rows.get(me);
    workgroup::barrier();
    rows.set(63 - me, row);
}
