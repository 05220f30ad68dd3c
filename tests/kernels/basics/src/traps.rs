//! Code that a careless build would get silently wrong.

use rockernel::prelude::*;

#[kernel]
pub fn unwrap_nonzero(x: &[u32]) {
    for i in grid::stride(x.len()) {
        core::num::NonZero::new(x[i]).unwrap();
    }
}

#[kernel]
pub fn gather(x: &[u32], indices: &[u32], out: Disjoint<u32>) {
    for (i, out) in out {
        *out = x[indices[i] as usize];
    }
}

#[kernel]
pub fn put(index: usize, out: Scatter<u32>) {
    out.set(index, 1);
}

#[kernel]
pub fn put_in_lds(index: usize, #[shared] tile: Shared<u32, 8>) {
    tile.set(index, 1);
}

#[kernel]
pub fn twin_a(out: Scatter<u32>) {
    out.set(0, 7);
}

#[kernel]
pub fn twin_b(out: Scatter<u32>) {
    out.set(0, 7);
}

#[kernel]
pub fn multiply_add(x: &[[f32; 3]], out: Disjoint<f32>) {
    for (i, out) in out {
        let [a, b, c] = x[i];
        *out = a * b + c;
    }
}

#[kernel]
pub fn remainder(x: &[[f32; 2]], out: Disjoint<f32>) {
    for (i, out) in out {
        *out = x[i][0] % x[i][1];
    }
}

/// Comparing slices calls `memcmp`, which comes from `compiler_builtins`.
#[kernel]
pub fn compare(a: &[u8], b: &[u8], out: Disjoint<i32>) {
    for (i, out) in out {
        *out = a[i..].cmp(&b[i..]) as i32;
    }
}

/// The array is indexed at run time, so it lives on the stack.
#[kernel]
pub fn stack_array(picks: &[u8], out: Disjoint<u32>) {
    for (i, out) in out {
        let mut counts = [0u32; 256];
        for pick in picks {
            counts[usize::from(pick.wrapping_add(i as u8))] += 1;
        }
        *out = counts[usize::from(picks[0])];
    }
}

static WORDS: [&str; 3] = ["one", "three", "seventeen"];

/// The table holds pointers, so the loader must relocate it.
#[kernel]
pub fn last_letters(out: Disjoint<u8>) {
    for (i, out) in out {
        *out = *WORDS[i].as_bytes().last().unwrap();
    }
}

#[kernel]
pub fn wave_size(out: Scatter<usize>) {
    out.set(0, wave::size());
    out.set(1, arch::gfx().unwrap_or(0) as usize);
    out.set(2, arch::sm().unwrap_or(0) as usize);
}

/// Additions to a sum, whose carries out LLVM's AMD back end gets wrong.
#[inline(always)]
pub fn checked_sums([a, b, c]: [u64; 3]) -> [u64; 3] {
    let (x, y, z) = (a as u32, b as u32, c as u32);
    let carry = u32::from(z.overflowing_add(x).1);
    let joined = u64::from(y.wrapping_add(z)) << 32 | c >> 32;
    [
        a.wrapping_mul(b).checked_add(z.into()).unwrap_or(7),
        x.wrapping_add(y).checked_add(carry).unwrap_or(7).into(),
        joined.saturating_add(b >> 32),
    ]
}

#[kernel]
pub fn carries(x: &[[u64; 3]], out: Disjoint<[u64; 3]>) {
    for (i, out) in out {
        *out = checked_sums(x[i]);
    }
}

/// The cast is all that is in an `else` block with two ways into it: through the loop of `pow`, and around it.
pub fn widened_unless_a_power(x: u32) -> u64 {
    match (x as u8).wrapping_pow(x % 5) {
        81 => 1,
        _ => x.into(),
    }
}

#[kernel]
pub fn joins(x: &[u32], out: Disjoint<u64>) {
    for (i, out) in out {
        *out = widened_unless_a_power(x[i]);
    }
}

/// Reads another wave's cell twice, and uses the first value only in a branch.
#[kernel(workgroup_size = 128)]
pub fn late_use(value: u32, out: Scatter<[u32; 2]>, #[shared] cells: Shared<u32, 128>) {
    let me = workitem::local_index();
    cells.set(me, me as u32);
    workgroup::barrier();
    let first = cells.get(me ^ 64);
    workgroup::barrier();
    if value != 0 {
        cells.set(me, value);
        workgroup::barrier();
        out.set(me, [first, cells.get(me ^ 64)]);
    }
}

/// One comparison, the same for all lanes, makes both a select and a branch.
#[kernel]
pub fn select_and_branch(x: f64, limit: f64, a: u32, b: u32, out: Scatter<u32>) {
    let is_below = x * x < limit;
    out.set(0, core::hint::select_unpredictable(is_below, a * b, a + b));
    if !is_below {
        out.set(1, 1);
    }
}

/// Each has operands that are known to be narrow, for which the back end has a shortcut.
pub fn narrow_arithmetic([a, b, c]: [u32; 3]) -> [u64; 6] {
    let (dividend, divisor) = (a >> 8, (b & 0xffff) | 1);
    [
        (dividend % divisor).into(),
        ((a as i32 >> 8) / divisor as i32) as u64,
        (u64::from(a >> 9) * 2 + 1) / (u64::from(c >> 20) + 1),
        u64::from(c & 0xff_ffff) * 1_000_003 + u64::from(b),
        ((((a & 255) * (b & 255)) >> 8) + (a >> 24) * (b >> 24)).into(),
        i64::from((c as i32 >> 31) << 31) as u64,
    ]
}

#[kernel]
pub fn narrow(x: &[[u32; 3]], out: Disjoint<[u64; 6]>) {
    for (i, out) in out {
        *out = narrow_arithmetic(x[i]);
    }
}

/// The same, in a kernel that asks for a dot product.
#[kernel]
pub fn narrow_with_dot(x: &[[u32; 3]], out: Disjoint<[u64; 2]>) {
    for (i, out) in out {
        let [a, b, _] = x[i].map(|word| word.to_le_bytes().map(u8::cast_signed));
        *out = [
            narrow_arithmetic(x[i])[4],
            rockernel::integer::dot_i8x4(a, b, 0) as u64,
        ];
    }
}

#[kernel]
pub fn uniform_carry(a: u32, b: u32, limit: f32, n: u32, out: Scatter<u32>) {
    out.set(
        0,
        a.wrapping_add(b)
            .wrapping_add(u32::from((limit < 1.0) ^ (n != 7))),
    );
}
