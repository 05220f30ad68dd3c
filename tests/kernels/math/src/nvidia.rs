//! Code that LLVM's NVPTX back end or NVIDIA's driver has computed wrongly, and some that both back ends have. Each
//! expression has a kernel to itself, since a second use of any part can hide the fault.

#![allow(clippy::manual_clamp, reason = "`clamp` keeps a NaN, and these do not")]

use core::sync::atomic::{Ordering, compiler_fence};

use rockernel::prelude::*;

/// Defines `NAME::host`, and the kernel `NAME::each` that applies it to triples of elements.
macro_rules! expressions {
    ($($name:ident($a:pat, $b:pat, $c:pat in $In:ty) -> $Out:ty $body:block)*) => {$(
        pub mod $name {
            use super::*;

            #[inline(always)]
            pub fn host([$a, $b, $c]: [$In; 3]) -> $Out $body

            #[kernel]
            pub fn each(x: &[[$In; 3]], out: Disjoint<$Out>) {
                for (i, out) in out {
                    *out = host(x[i]);
                }
            }
        }
    )*};
}

// Negations.
expressions! {
    widen_negated(a, _, _ in i16) -> i32 { a.wrapping_neg().into() }
    widen_absolute(a, _, _ in i16) -> i32 { a.wrapping_abs().into() }
    compare_negated(a, b, _ in i16) -> u32 { (a.wrapping_neg() < b).into() }
    saturate_negated(a, _, _ in i16) -> i32 { a.saturating_neg().into() }
    greatest_with_negated(a, b, c in i32) -> i32 { a.wrapping_neg().max(b).max(c) }
    least_with_negated(a, b, c in i32) -> i32 { a.wrapping_neg().min(b).min(c) }
    negate_repeatedly(a, _, _ in i16) -> u64 {
        let mut value = 0x7fff_ffff_u32;
        for _ in 0..a as u16 & 3 {
            value = value.wrapping_neg();
        }
        value.into()
    }
}

static PRIMES: [u32; 8] = [2, 3, 5, 7, 11, 13, 17, 19];

// One pair of operands compared as two types. A division and a load keep the arms apart.
expressions! {
    signed_then_unsigned(a, b, c in i32) -> u32 {
        if a < b {
            if (a as u32) < b as u32 { c as u32 / (a as u32 | 1) } else { PRIMES[c as usize & 7] }
        } else {
            (a << 11) as u32
        }
    }
    equal_then_same_bits(a, b, c in f32) -> u32 {
        let c = c.to_bits();
        if a == b {
            if a.to_bits() == b.to_bits() { c / (c >> 24 | 1) } else { PRIMES[c as usize >> 29] }
        } else {
            c << 11
        }
    }
}

// Shifts by an amount that may not fit in 32 bits. The second use of `a` keeps its load out of a branch.
expressions! {
    shift_left_or_zero(a, b, _ in u64) -> [u64; 2] { [a, if b < 64 { a << b } else { 0 }] }
    shift_right_or_zero(a, b, _ in u64) -> [u64; 2] { [a, if b > 63 { 0 } else { a >> b }] }
    shift_word_or_zero(a, b, _ in u64) -> [u32; 2] { [a as u32, if b < 32 { (a as u32) << b } else { 0 }] }
}

// A conversion of minus one or zero. It is wrong only in code for sm_90 and later.
expressions! {
    minus_one_if_both(a, b, c in i32) -> bf16 { bf16::from_f32(-i32::from((a < b) & (b < c)) as f32) }
}

// Bounds on floats.
expressions! {
    at_most_one_then_positive(a, _, _ in f32) -> f32 { a.min(1.0).max(0.0) + 2.0 }
    saturate_from_minus_zero(a, _, _ in f32) -> f32 { (a - 0.5).max(-0.0).min(1.0) }
    negative_part(a, _, _ in f32) -> f32 { if a < 0.0 { a } else { 0.0 } }
    wide_negative_part(a, _, _ in f64) -> f64 { if a < 0.0 { a } else { 0.0 } }
    positive_part(a, _, _ in f32) -> f32 { if a > 0.0 { a } else { 0.0 } }
}

// The bits of a float whose sign has changed, which Rust specifies for a NaN too.
expressions! {
    negated_bits(a, _, _ in f64) -> u64 { (-a).to_bits() }
    exponent_of_absolute(a, b, _ in f64) -> [u64; 2] { [a.abs().to_bits() >> 52, (a.abs() < b).into()] }
    chosen_negated_bits(a, b, c in f32) -> u32 { (if c > 0.0 { -a } else { b }).to_bits() }
}

// A loop that lanes can go round without passing its exit.
expressions! {
    until_the_sixth_zero(a, b, c in i32) -> i32 {
        let mut bits = a.cast_unsigned();
        let mut zeros_left = 5;
        let mut value = b;
        loop {
            if bits & 1 == 0 {
                if zeros_left == 0 {
                    break value;
                }
                zeros_left -= 1;
                value = value.wrapping_mul(c) ^ a;
            }
            value = value.wrapping_add_unsigned(bits);
            bits >>= 1;
        }
    }
}

/// Two elements around the middle of a table, at offsets that wrap.
#[inline(always)]
pub fn around_the_middle(table: &[u32; 256], offset: i8) -> [u32; 2] {
    [offset, offset.wrapping_add(100)].map(|offset| table[(offset as isize + 128) as usize])
}

#[kernel]
pub fn wrapping_offsets(tables: &[[u32; 256]], offsets: &[i8], out: Disjoint<[u32; 2]>) {
    for (i, out) in out {
        *out = around_the_middle(&tables[1], offsets[i]);
    }
}

/// The difference of two elements that lie 2¹⁶ bytes apart, at 16-bit indices.
#[kernel]
pub fn distant_elements(tables: &[[u32; 1 << 16]], places: &[u16], out: Disjoint<u32>) {
    let table = &tables[0];
    for (i, out) in out {
        let near = places[i].wrapping_add(places[0]);
        if let Some(far) = near.checked_add(16_384) {
            let first = table[usize::from(near)];
            *out = table[usize::from(far)].wrapping_sub(first);
        }
    }
}

/// Adds each step to its own total.
#[kernel]
pub fn add_steps(steps: &[f32], totals: &[Atomic<f32>], before: Disjoint<f32>) {
    for (i, before) in before {
        *before = totals[i].fetch_add(steps[i]);
    }
}

/// Every work-item adds the step to the first total, and subtracts it from the second.
#[kernel]
pub fn share_totals(step: f32, totals: &[Atomic<f32>]) {
    totals[0].fetch_add(step);
    totals[1].fetch_sub(step);
}

#[kernel]
pub fn fence_the_compiler(out: Disjoint<u32>) {
    for (_, out) in out {
        *out += 1;
        compiler_fence(Ordering::SeqCst);
        *out *= 3;
    }
}
