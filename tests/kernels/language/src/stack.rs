//! Recursion, indirect calls and the stack that they need.

use core::hint::black_box;

use rockernel::prelude::*;

pub fn ackermann(m: u32, n: u32) -> u32 {
    match (m, n) {
        (0, n) => n + 1,
        (m, 0) => ackermann(m - 1, 1),
        (m, n) => ackermann(m - 1, ackermann(m, n - 1)),
    }
}

#[kernel]
pub fn map_ackermann(x: &[[u32; 2]], out: Disjoint<u32>) {
    for (i, out) in out {
        *out = ackermann(x[i][0], x[i][1]);
    }
}

/// Goes `depth` calls down, and mixes in on the way back what each frame holds.
#[inline(never)]
pub fn descend(depth: u32, seed: u32) -> u32 {
    let mut frame: [u32; 16] = core::array::from_fn(|i| seed.wrapping_mul(i as u32 + 3));
    let below = if depth == 0 {
        0
    } else {
        turn(depth - 1, black_box(&mut frame)[1])
    };
    frame
        .iter()
        .fold(below, |hash, word| hash.rotate_left(3) ^ word)
}

#[inline(never)]
fn turn(depth: u32, seed: u32) -> u32 {
    descend(depth, seed).rotate_left(depth)
}

#[kernel]
pub fn descend_by_default(depths: &[u32], out: Disjoint<u32>) {
    for (i, out) in out {
        *out = descend(depths[i], i as u32);
    }
}

#[kernel(stack_size = 10240)]
pub fn descend_far(depths: &[u32], out: Disjoint<u32>) {
    for (i, out) in out {
        *out = descend(depths[i], i as u32);
    }
}

/// More than HIP gives.
#[kernel(stack_size = 20000)]
pub fn descend_furthest(depths: &[u32], out: Disjoint<u32>) {
    for (i, out) in out {
        *out = descend(depths[i], i as u32);
    }
}

/// Holds 64 words across its call in registers, which only the back end puts on the stack.
#[inline(never)]
fn hold(depth: u32, cells: &Scatter<u32>) -> u32 {
    macro_rules! mix {
        ($last:expr;) => { $last };
        ($last:expr; $($row:literal $($rest:literal)*)?) => {{ $(
            let at = 4 * $row;
            let (a, b, c, d) = (cells.get(at), cells.get(at + 1), cells.get(at + 2), cells.get(at + 3));
            ((mix!($last; $($rest)*) ^ a).wrapping_mul(b) ^ c).wrapping_mul(d)
        )? }};
    }
    mix!({
        cells.set(depth as usize % 64, depth);
        if depth == 0 { 0 } else { hold(depth - 1, cells) }
    }; 0 1 2 3 4 5 6 7 8 9 10 11 12 13 14 15)
}

#[kernel]
pub fn descend_with_registers(depth: u32, cells: Scatter<u32>) {
    cells.set(64, hold(depth, &cells));
}

struct Link(fn(&Link, u32) -> u32);

/// Recursion that no call graph shows.
#[kernel]
pub fn count_through_a_pointer(depth: u32, out: Scatter<u32>) {
    let link = Link(|link, depth| {
        if depth == 0 {
            0
        } else {
            black_box((link.0)(link, depth - 1)) + 1
        }
    });
    out.set(0, (black_box(&link).0)(&link, depth));
}

pub fn sum_of_a_large_array(seed: u32) -> u32 {
    let mut array = [0; 1024];
    for (i, word) in array.iter_mut().enumerate() {
        *word = seed + i as u32;
    }
    black_box(&array).iter().sum()
}

#[kernel]
pub fn call_a_large_frame(out: Disjoint<u32>) {
    let function: fn(u32) -> u32 = black_box(sum_of_a_large_array);
    for (i, out) in out {
        *out = function(i as u32);
    }
}

static mut LEFT: fn(u32) -> u32 = u32::reverse_bits;

/// # Safety
///
/// Only one work-item may run it, and no other kernel meanwhile.
#[kernel]
pub unsafe fn leave_a_large_frame() {
    // SAFETY: nothing else runs.
    unsafe { LEFT = sum_of_a_large_array };
}

/// Nothing in this kernel names the function that it calls.
///
/// # Safety
///
/// `leave_a_large_frame` must not run meanwhile.
#[kernel]
pub unsafe fn call_what_was_left(out: Disjoint<u32>) {
    for (i, out) in out {
        // SAFETY: nothing writes the static.
        *out = unsafe { LEFT }(i as u32);
    }
}

#[repr(align(256))]
struct Aligned(u32);

/// Counts the frames, below and including this one, whose local is intact and aligned.
#[inline(never)]
fn count_aligned(depth: u32) -> u32 {
    let local = Aligned(depth);
    let local = black_box(&local);
    let below = if depth == 0 {
        0
    } else {
        count_aligned(depth - 1)
    };
    below
        + u32::from(
            local.0 == depth && black_box(core::ptr::from_ref(local).addr()).is_multiple_of(256),
        )
}

#[kernel(stack_size = 4096)]
pub fn descend_aligned(depths: &[u32], out: Disjoint<u32>) {
    for (i, out) in out {
        *out = count_aligned(depths[i]);
    }
}

/// A function behind a pointer still knows where it is, and reaches LDS and the barrier.
#[kernel]
pub fn mirror_through_a_pointer(out: Disjoint<usize>, #[shared] tile: Shared<usize, 128>) {
    let mirror: fn(Shared<usize, 128>) -> usize = black_box(|tile| {
        tile.set(workitem::local_index(), workitem::global_index());
        workgroup::barrier();
        tile.get(workgroup::work_items() - 1 - workitem::local_index())
    });
    let mirrored = mirror(tile);
    for (_, out) in out {
        *out = mirrored;
    }
}
