//! Loops and accesses that the fast entries reshape.

use rockernel::prelude::*;

/// Each work-item adds up every `step`th element from its own on, in three spellings.
#[kernel]
pub fn strides(x: &[u32], y: &[u32], step: usize, out: Disjoint<[u32; 3]>) {
    for (i, out) in out {
        let zipped = x.iter().zip(y).enumerate().skip(i).step_by(step);
        *out = [
            x.iter().skip(i).step_by(step).sum(),
            x.iter().skip(i).step_by(5).take(step).sum(),
            0,
        ];
        for (k, (a, b)) in zipped {
            out[2] += k as u32 * a + b;
        }
    }
}

/// Reads `x[i + offset]` only where `wanted[i]` is set, so a short `x` may do.
#[kernel]
pub fn where_wanted(wanted: &[u8], x: &[u32], offset: usize, out: Disjoint<u32>) {
    for (i, out) in out {
        *out = if wanted[i] != 0 { x[i + offset] } else { 0 };
    }
}

/// Each store is followed by a load from another buffer, and by one from its own.
#[kernel]
pub fn in_place(a: Scatter<u32>, b: Scatter<u32>, other: usize) {
    let i = 2 * workitem::global_index();
    a.set(i, a.get(i) + b.get(i));
    b.set(i, a.get(i + other) * 3 + b.get(i + 1));
    a.set(i + 1, b.get(i + other) + 1);
}

/// Writes a local array at indices that are the same for all work-items, if they are in it.
#[kernel]
pub fn guarded_slots(keys: &[u32], out: Disjoint<u32>) {
    for (i, out) in out {
        let mut slots = [0u32; 16];
        let mut sum = 0;
        for &key in keys {
            sum += key ^ i as u32;
            if key < 16 {
                slots[key as usize] = i as u32;
            }
        }
        *out = slots[keys.len() % 16] + sum;
    }
}

/// Casts a float to an index, with a check and with a clamp.
#[kernel]
pub fn look_up(at: &[f32], table: &[u32], out: Disjoint<[u32; 2]>) {
    for (i, out) in out {
        let index = at[i] as usize;
        let checked = table.get(index).copied().unwrap_or(0);
        *out = [checked, table[index.min(table.len() - 1)]];
    }
}

/// Each workgroup of 64 passes values to the left for `steps` rounds, and adds a row of `rows` in each.
#[kernel(workgroup_size = 64)]
pub fn rounds(rows: &[u32], steps: u32, out: Scatter<u32>, #[shared] ring: Shared<u32, 64>) {
    let me = workitem::local_index();
    let mut value = me as u32;
    for step in 0..steps as usize {
        ring.set(me, value);
        workgroup::barrier();
        value = ring.get((me + 1) % 64) + rows[64 * step + me];
        workgroup::barrier();
    }
    out.set(me, value);
}
