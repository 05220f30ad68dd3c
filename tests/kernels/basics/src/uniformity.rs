//! Code that LLVM's AMD back end has got wrong for what it believed, or knew, to be the same in all lanes.

use rockernel::prelude::*;

// The work-item's index under a mask that differs between lanes, and whose low six bits are zero.

#[kernel(workgroup_size = 128)]
pub fn masked_load(rows: &[u32], table: &[u32], out: Scatter<u32>) {
    let i = workitem::local_index();
    out.set(i, table[i & (rows[i] as usize * 64)]);
}

/// The optimiser drops a broadcast of what it takes for uniform.
#[kernel(workgroup_size = 128)]
pub fn masked_broadcast(rows: &[u32], out: Scatter<u32>) {
    let i = workitem::local_index();
    out.set(i, wave::broadcast_first(i as u32 & (rows[i] << 6)));
}

/// If all lanes took the first arm together, some would write out of bounds: its check is optimised away.
#[kernel(workgroup_size = 256)]
pub fn masked_store(rows: &[u32], out: Scatter<u32>) {
    let i = workitem::local_index();
    let place = i & (rows[i] as usize * 64);
    assert!(out.len() >= 130);
    if place < 130 {
        out.set(place, 7);
    } else {
        out.set(1, rows[0]);
    }
}

// A choice between two locals that all lanes agree on, in a function that stays a call.

pub trait Method {
    fn run(&self, seed: usize, rounds: u32) -> u32;
}

#[derive(Debug)]
pub struct Swapping;

impl Method for Swapping {
    fn run(&self, seed: usize, rounds: u32) -> u32 {
        let mut even = [seed as u32; 50];
        let mut odd = [0; 50];
        for round in 0..rounds {
            let (from, to) = if round % 2 == 0 {
                (&even, &mut odd)
            } else {
                (&odd, &mut even)
            };
            for k in 0..50 {
                to[k] = from[(k + seed) % 50].wrapping_mul(3) ^ k as u32;
            }
        }
        even[seed % 50] ^ odd[7]
    }
}

impl Method for () {
    fn run(&self, _: usize, _: u32) -> u32 {
        0
    }
}

#[kernel]
pub fn swap_buffers(rounds: u32, out: Disjoint<u32>) {
    let method: &dyn Method = if rounds > 0 { &Swapping } else { &() };
    for (i, out) in out {
        *out = method.run(i, rounds);
    }
}

/// Recursion keeps it a call.
pub fn descend(depth: u32, group: &impl Fn() -> usize, i: usize) -> u32 {
    let mut p = [1; 50];
    let mut q = [2; 50];
    (if group() > 0 { &mut p } else { &mut q })[i % 50] = 100;
    let below = if depth > 0 {
        descend(depth - 1, group, i) % 7
    } else {
        0
    };
    p[i * 3 % 50] * 1000 + q[(i * 7 + below as usize) % 50]
}

#[kernel(stack_size = 4096)]
pub fn choose_by_group(depth: u32, out: Disjoint<u32>) {
    for (i, out) in out {
        *out = descend(depth, &|| workgroup::id().x as usize, i);
    }
}

// Floats that all lanes add to one cell.

#[kernel]
pub fn add_to_totals(step: f32, narrow: &[Atomic<f32>], wide: &[Atomic<f64>]) {
    narrow[0].fetch_add(step);
    narrow[1].fetch_sub(step);
    wide[0].fetch_add(f64::from(step) / 3.0);
}

#[kernel]
pub fn add_each_to_total(steps: &[f32], total: &[Atomic<f32>]) {
    total[0].fetch_add(steps[workitem::local_index()]);
}

#[kernel]
pub fn add_in_lds(step: f32, out: Scatter<f32>, #[shared] total: Shared<Atomic<f32>, 1>) {
    total[0].store(0.0);
    workgroup::barrier();
    total[0].fetch_add(step);
    workgroup::barrier();
    out.set(0, total[0].load());
}

// Values that leave a loop which the lanes end at different times.

/// The addition after the loop is that of the loop's last iteration.
#[inline(always)]
pub fn carry_after_a_loop([mut x, addend]: [u64; 2]) -> u64 {
    let mut total = 0u64;
    loop {
        x = x.wrapping_mul(6364136223846793005).wrapping_add(1);
        let (sum, carry) = x.overflowing_add(addend);
        total = total.wrapping_add(sum >> u32::from(carry));
        if x >> 60 == 0 || x >> 60 == 15 {
            break;
        }
    }
    total ^ x.saturating_add(addend)
}

#[kernel]
pub fn carries_after_loops(x: &[[u64; 2]], out: Disjoint<u64>) {
    for (i, out) in out {
        *out = carry_after_a_loop(x[i]);
    }
}

/// The vote in the loop is uniform there, but each lane leaves with that of its own last iteration.
#[kernel(workgroup_size = 64)]
pub fn vote_after_a_loop(rows: &[u32], first: u32, out: Scatter<u32>) {
    let me = workitem::local_index();
    let last_round = rows[me];
    let mut round = 0;
    let mut is_even;
    loop {
        is_even = !wave::any((round ^ first) & 1 == 1);
        round += 1;
        if round > last_round {
            break;
        }
    }
    out.set(
        me,
        wave::broadcast_first(u32::from(is_even)) + 2 * u32::from(wave::any(is_even)),
    );
}

/// 1 if the Collatz sequence from `x` ends within `limit` steps. All lanes reach the limit together.
#[inline(always)]
pub fn ends_in_time(mut x: u32, limit: u32) -> u32 {
    let mut steps = 0;
    loop {
        steps += 1;
        if steps > limit {
            break 0;
        }
        x = if x & 1 == 0 {
            x / 2
        } else {
            x.wrapping_mul(3).wrapping_add(1)
        };
        if x == 1 {
            break 1;
        }
    }
}

#[kernel]
pub fn add_by_exit(starts: &[u32], limit: u32, counts: &[Atomic<u32>]) {
    let ends = ends_in_time(starts[workitem::global_index()], limit);
    counts[0].fetch_add(ends);
}

#[kernel]
pub fn count_by_exit(starts: &[u32], limit: u32, counts: &[Atomic<u32>]) {
    let ends = ends_in_time(starts[workitem::global_index()], limit);
    counts[ends as usize].fetch_add(1);
}

/// Before gfx12 no scalar load has three words.
#[kernel]
pub fn load_three_words(points: &[[f32; 3]], out: Disjoint<[f32; 3]>) {
    let point = points[workgroup::index()];
    for (_, out) in out {
        *out = point.map(|x| x + 1.0);
    }
}

/// A select and a branch both ask whether the workgroup's divisor is zero.
#[kernel(workgroup_size = [64, 1])]
pub fn remainders_by_group(divisors: &[u8], out: Disjoint<[u8; 4]>) {
    let Some((_, out)) = out.into_iter().next() else {
        return;
    };
    let divisor = divisors[workgroup::index()];
    for k in 0..4u32 {
        out[k as usize] = ((k as u8) << 7).checked_rem_euclid(divisor).unwrap_or(4);
    }
}
