//! Code for which LLVM would choose an instruction form that the hardware runs otherwise than LLVM believes.

use rockernel::atomic::{Ordering, Scope, fence};
use rockernel::prelude::*;

/// Each result takes the neighbour's value as its second operand.
#[kernel(workgroup_size = 64)]
pub fn with_neighbour(x: &[u32], out: Disjoint<[u32; 4]>) {
    for (i, out) in out {
        let mine = x[i];
        *out = [
            mine.wrapping_sub(wave::shuffle_xor(mine, 1)),
            mine << (wave::shuffle_xor(mine ^ 1, 1) & 31),
            mine >> (wave::shuffle_xor(mine ^ 2, 1) & 31),
            (mine as i32 >> (wave::shuffle_xor(mine ^ 3, 1) & 31)) as u32,
        ];
    }
}

/// The product is uniform, but lies in vector registers.
#[kernel]
pub fn count_zeros(x: &[f64], out: Scatter<u32>) {
    out.set(0, (x[0] * x[1]).to_bits().leading_zeros());
    out.set(1, (x[0] * x[2]).to_bits().trailing_zeros());
}

#[kernel]
pub fn outer_product(a: &[[f32; 2]], b: &[[f32; 2]], out: Disjoint<[f32; 4]>) {
    for (i, c) in out {
        let column = a[i];
        let row = b[i];
        *c = core::array::from_fn(|k| column[k % 2].mul_add(row[k / 2], c[k]));
    }
}

/// A filter whose last pair of taps is padded with a zero.
#[kernel]
pub fn filter(x: &[[f16; 2]], y: Disjoint<[f32; 2]>) {
    let taps = [[0.25, 0.25], [0.5, 0.0]].map(|pair| pair.map(f16::from_f32));
    for (i, y) in y {
        let near = &x[2 * i..][..3];
        *y = [0, 1]
            .map(|k| math::dot_f16x2(taps[1], near[k + 1], math::dot_f16x2(taps[0], near[k], 0.0)));
    }
}

#[kernel]
pub fn dot_minus_sum(x: &[[f16; 2]], y: Disjoint<f32>) {
    for (i, y) in y {
        *y = math::dot_f16x2(x[i], x[i], -*y);
    }
}

/// Many independent operations, which RDNA 3 issues in pairs.
#[inline(always)]
pub fn mixed(mut x: [f32; 8]) -> [f32; 8] {
    for round in 1..4 {
        x = core::array::from_fn(|k| {
            let other = x[(k + round) % 8];
            match (k + round) % 4 {
                0 => x[k] - other,
                1 => x[k] * 0.3,
                2 => x[k].mul_add(other, x[(k + 5) % 8]),
                _ => x[k] * other + 0.3,
            }
        });
    }
    x
}

#[kernel]
pub fn dual_issue(x: Disjoint<[f32; 8]>) {
    for (_, x) in x {
        *x = mixed(*x);
    }
}

/// The barrier at the top of the loop must wait for the store at its bottom. Nothing is in flight on the way in.
#[kernel(workgroup_size = 128)]
pub fn relax(rounds: u32, out: Scatter<u32>, #[shared] tile: Shared<u32, 128>) {
    let me = workitem::local_index();
    tile.set(me, me as u32);
    workgroup::barrier();
    let mut value = tile.get(me ^ 1);
    out.set(me, value);
    for round in 0..rounds {
        workgroup::barrier();
        value = tile.get(me ^ 64).wrapping_mul(round | 3);
        workgroup::barrier();
        tile.set(me, value);
    }
    out.set(me, value);
}

/// The use of a loaded value has waited for all accesses before the fence begins.
#[kernel]
pub fn publish(data: Scatter<u32>, flags: &[Atomic<u32>]) {
    data.set(0, 1);
    let flag = &flags[flags[0].load() as usize];
    fence(Ordering::Release, Scope::Device);
    flag.store(1);
}

#[global]
pub static TICKET: Atomic<u32> = Atomic::<u32>::new(0);

#[global]
pub static MESSAGE: Global<u32> = Global::new(0);

/// Nothing on the reader's own way can have written the message.
#[kernel]
pub fn read_if_sent(out: Scatter<u32>) {
    if workgroup::id().x == 0 {
        MESSAGE.set(7);
        fence(Ordering::Release, Scope::Device);
        TICKET.fetch_or(1);
    } else if TICKET.fetch_or(2) & 1 == 1 {
        fence(Ordering::Acquire, Scope::Device);
        out.set(0, MESSAGE.get());
    }
}

#[kernel(fuse)]
pub fn fused_halves(a: &[[f16; 2]], b: &[[f16; 2]], sums: Disjoint<f32>) {
    for (i, sum) in sums {
        let [a, b] = [a[i], b[i]];
        *sum = a[0].to_f32() * b[0].to_f32() + (a[1].to_f32() * b[1].to_f32() + *sum);
    }
}

/// The two places may be one.
#[kernel]
pub fn read_then_overwrite(from: usize, to: usize, cells: Scatter<u32>, out: Scatter<u32>) {
    let old = cells.get(from);
    cells.set(to, 7);
    out.set(0, old);
}

#[global]
pub static WEIGHTS: Global<[u32; 4]> = Global::new([1; 4]);

#[kernel]
pub fn read_what_the_host_set(out: Scatter<u32>) {
    out.set(0, WEIGHTS.get().into_iter().fold(0, u32::wrapping_add));
}
