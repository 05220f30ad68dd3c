//! Expressions that LLVM's back ends have computed wrongly. Each has a kernel to itself, since a second use of any part
//! would hide the fault.

use rockernel::prelude::*;

/// Defines `NAME::host`, and the kernel `NAME::each` that applies it to pairs of elements.
macro_rules! expressions {
    ($($name:ident($a:ident: $A:ty, $b:ident: $B:ty) -> $Out:ty $body:block)*) => {$(
        pub mod $name {
            use super::*;

            #[inline(always)]
            pub fn host($a: $A, $b: $B) -> $Out $body

            #[kernel]
            pub fn each(a: &[$A], b: &[$B], out: Disjoint<$Out>) {
                for (i, out) in out {
                    *out = host(a[i], b[i]);
                }
            }
        }
    )*};
}

// Quotients that need one bit more than their operands. `| 1` keeps the divisor from zero.
expressions! {
    divide_words(a: i32, b: i32) -> i64 { i64::from(a) / i64::from(b | 1) }
    divide_shifted_longs(a: i64, b: i64) -> i64 { (a >> 32) / (b >> 40 | 1) }
    divide_bytes(a: i8, b: i8) -> i32 { i32::from(a) / i32::from(b | 1) }
    divide_samples(a: i16, b: i16) -> i16 { (a >> 4) / (b >> 4 | 1) }
    divide_nibbles(a: i8, b: i8) -> i8 { (a >> 4) / (b >> 4 | 1) }
    divide_longs(a: i64, b: i64) -> [i64; 2] { [a.wrapping_div(b | 1), b.wrapping_rem(a | 1)] }
    divide_pairs(a: [i16; 2], b: [i16; 2]) -> [i16; 2] { [0, 1].map(|k| (a[k] >> 3) / (b[k] >> 3 | 1)) }
    divide_three_bytes(a: [u8; 3], b: [u8; 3]) -> u32 {
        let widen = |bytes: [u8; 3]| {
            let mut word = [0; 4];
            word[..3].copy_from_slice(&bytes);
            u32::from_le_bytes(word)
        };
        widen(a) % (widen(b) | 1)
    }
}

// Bytes that hold only copies of a sign.
expressions! {
    pack_shifted(a: i32, _b: u32) -> u32 {
        let shifted = (a >> 8).to_le_bytes();
        let plain = a.to_le_bytes();
        u32::from_le_bytes([shifted[2], plain[2], shifted[3], plain[3]])
    }
    pack_extended(a: u32, b: u32) -> u32 {
        let extended = i32::from(((a >> 8) as i8) << 7).to_le_bytes();
        u32::from_le_bytes([extended[1], extended[2], extended[3], b.to_le_bytes()[1]])
    }
    pack_long(a: i64, b: u32) -> u32 {
        let shifted = (a >> 48).to_le_bytes();
        let plain = b.to_le_bytes();
        u32::from_le_bytes([shifted[3], plain[2], shifted[1], plain[0]])
    }
    pack_quotient(a: i32, b: u32) -> u32 {
        let quotient = (a / 65536).to_le_bytes();
        let plain = b.to_le_bytes();
        u32::from_le_bytes([plain[3], quotient[2], plain[1], quotient[1]])
    }
    pack_halves(a: i16, b: i16) -> [i16; 2] { [a >> 8, b.swap_bytes()] }
    widen_upper_byte(a: i16, b: u32) -> u32 { u32::from((a.wrapping_add(3) >> 8) as u16).wrapping_add(b) }
    subtract_upper_byte(a: i16, b: u32) -> u32 { b.wrapping_sub(u32::from((a.wrapping_mul(5) >> 8) as u16)) }
}

// Zeros whose sign shows in what follows.
expressions! {
    divide_by_difference(a: f32, b: f32) -> f32 { b / (0.0 - a) }
    divide_by_sum(a: f32, b: f32) -> f32 { b / (-a + 0.0) }
    multiply_scaled_sum(a: f32, b: f32) -> f32 { b * (a * -2.0 + 0.0) }
    multiply_fused_sum(a: f32, b: f32) -> f32 { b * a.mul_add(-1.0, 0.0) }
    multiply_half_difference(a: f16, b: f16) -> f16 { (f16::ZERO - a) * b }
    multiply_double_difference(a: f64, b: f64) -> f64 { (0.0 - a) * b }
    multiply_differences(a: [f32; 2], b: [f32; 2]) -> [f32; 2] { [(0.0 - a[0]) * b[0], (b[0] - a[1]) * b[1]] }
    narrow_product(a: f32, b: f32) -> f16 { f16::from_f32(a * b) }
    narrow_negated_product(a: f32, b: f32) -> f16 { -f16::from_f32(a * b) }
    narrow_products(a: [f32; 2], b: [f32; 2]) -> [f16; 2] { [0, 1].map(|k| f16::from_f32(a[k] * b[k])) }
    widen_factors(a: f16, b: f32) -> f32 { a.to_f32() * b }
}

// Halves of a wider value that are all ones.
expressions! {
    or_a_chosen_mask(a: i64, b: u32) -> i64 { a | if b == 3 { !1 } else { !15 } }
    or_a_complement(a: i64, b: u32) -> [i64; 2] {
        let wide = i128::from(a).wrapping_mul(77) | !i128::from(b);
        [wide as i64, (wide >> 64) as i64]
    }
}

// Comparisons, clamps and negations, at NaN and at the infinities.
expressions! {
    select_unless_equal(a: f32, b: f32) -> f32 {
        let difference = a - b;
        #[allow(clippy::double_comparisons, reason = "`!=` differs for NaN")]
        if difference < 10.0 || difference > 10.0 { b } else { 10.0 }
    }
    clamp_a_magnitude(a: f32, b: f32) -> f32 {
        let sum = a + b;
        #[allow(clippy::manual_clamp, reason = "`clamp` differs for NaN")]
        let clamped = sum.max(sum.abs()).max(0.0).min(1.0);
        clamped + 1.0
    }
    fraction(a: f32, _b: f32) -> f32 { if a.is_nan() { a } else { (a - a.floor()).min(0.99999994) } }
    negate_medians(a: f32, b: f32) -> [f32; 2] {
        #[allow(clippy::manual_clamp, reason = "`clamp` differs for NaN")]
        [-(a + b).max(2.0).min(4.0), -(a * b).min(4.0).max(2.0)]
    }
}

#[kernel]
pub fn negate_pairs(x: Disjoint<[f32; 2]>) {
    for (_, x) in x {
        *x = [-x[0], -x[1]];
    }
}

// Parts of signed parts.
expressions! {
    upper_half_of_a_shift(a: i32, b: u32) -> u32 { ((a >> 16) as u32 >> 16).wrapping_add(b) }
    byte_of_a_shift(a: i32, b: u32) -> [u32; 2] {
        let shifted = (a >> 16) as u32;
        [(shifted & 0xff).wrapping_add(b), shifted ^ b]
    }
}

// Narrow values that the back end widens or pairs.
expressions! {
    leading_zeros_of_a_byte(a: u8, _b: u8) -> u8 { if a == 0 { 255 } else { a.leading_zeros() as u8 } }
    leading_zeros_of_a_half(a: i16, _b: u8) -> i16 { if a == 0 { -1 } else { a.leading_zeros() as i16 } }
    pair_with_negative_zero(a: [f16; 2], b: f16) -> [f16; 2] { [a[0] * b, a[1] * f16::from_bits(0x8000)] }
    negative_zero_before_a_half(a: [f16; 2], b: [f16; 2]) -> [f16; 2] { [a[0] * b[0] + f16::from_f32(0.0), f16::from_f32(0.0) - a[1]] }
    negative_zero_in_a_pair(a: u32, b: [f16; 2]) -> [f16; 2] { [b[0] * -f16::from_f32(0.0), b[1] * f16::from_bits((a >> 16) as u16)] }
}

static COUNTING: [u8; 1024] = {
    let mut bytes = [0; 1024];
    let mut index = 0;
    while index < 1024 {
        bytes[index] = index as u8;
        index += 1;
    }
    bytes
};

// Neighbouring indices, of elements with different sizes.
expressions! {
    index_by_two_sizes(a: u8, _b: u8) -> [u8; 2] {
        [COUNTING.as_chunks::<3>().0[usize::from(a)][0], COUNTING[usize::from(a) + 1]]
    }
}

// Constants that are printed in a form which the assembler reads otherwise.
expressions! {
    add_a_tiny_constant(a: f64, b: f64) -> [f64; 2] {
        [a * b + f64::from_bits(1 << 32), a * -f64::from_bits(64 << 32)]
    }
}

// The back end does this in `f32`.
expressions! {
    subtract_a_bfloat(a: f32, _b: u8) -> bf16 { bf16::ZERO - bf16::from_f32(a) }
}

// The low bits of floats, and floats of few bits. The operands are integers, so that no NaN arises.
expressions! {
    low_word_of_a_double(a: i32, b: i32) -> u32 { (f64::from(a) / f64::from(b | 1)).to_bits() as u32 }
    low_byte_of_a_double(a: i32, b: i32) -> u8 { (f64::from(a) / f64::from(b | 1)).to_bits() as u8 }
    low_halves_of_floats(a: i32, b: i32) -> [u16; 2] { [a, b].map(|each| (each as f32 * 0.3).to_bits() as u16) }
    low_byte_of_a_half(a: i8, b: i8) -> u8 { (f16::from_f32(a.into()) * f16::from_f32(b.into())).to_bits() as u8 }
    signed_low_word_of_a_double(a: i32, b: i32) -> i64 { ((f64::from(a) / f64::from(b | 1)).to_bits() as i32).into() }
    double_of_a_word(a: u32, b: u32) -> f64 { f64::from_bits(a.into()) + f64::from_bits(b.into()) }
}

/// An optimised host build has the same fault, so there the value is hidden from LLVM.
#[inline(always)]
fn unseen<T>(value: T) -> T {
    match cfg!(any(target_arch = "amdgpu", target_arch = "nvptx64")) {
        true => value,
        false => core::hint::black_box(value),
    }
}

// A choice between a zero and a float that was converted, so that it is compared in another type.
expressions! {
    widened_unless_negative(a: f32, _b: u8) -> f64 { if unseen(f64::from(a) >= 0.0) { f64::from(a) } else { 0.0 } }
    widened_unless_positive(a: f32, _b: u8) -> f64 { if unseen(f64::from(a) <= 0.0) { f64::from(a) } else { -0.0 } }
    widened_if_negative(a: f16, _b: u8) -> f32 { if unseen(a.to_f32() < 0.0) { a.to_f32() } else { 0.0 } }
    narrowed_unless_negative(a: f64, _b: u8) -> f32 { if unseen(a >= 0.0) { a as f32 } else { 0.0 } }
    zero_if_widened_is_negative(a: f32, _b: u8) -> f64 { if unseen(f64::from(a) < 0.0) { 0.0 } else { f64::from(a) } }
    positive_or_negative_zero(a: f32, _b: u8) -> f32 { if unseen(a > 0.0) { a } else { -0.0 } }
    widened_multiple(a: i32, _b: u8) -> f64 { let x = a as f32 * -0.25; 3.0 * if unseen(x < 0.0) { 0.0 } else { f64::from(x) } }
    larger_then_widened(a: f32, _b: u8) -> f64 { unseen({ let (p, q) = (a, 0.0_f32); if p >= q { p } else { q } }) as f64 }
    smaller_then_narrowed(a: f64, _b: u8) -> f32 { unseen({ let (p, q) = (a, 0.0_f64); if p <= q { p } else { q } }) as f32 }
    floor_unless_negative(a: f32, _b: u8) -> f64 { let x = f64::from(a).floor(); if unseen(a.floor() < 0.0) { 0.0 } else { x } }
    ceiling_unless_negative(a: f16, _b: u8) -> f32 { if unseen(a.to_f32().ceil() < 0.0) { 0.0 } else { a.to_f32().ceil() } }
}

// Signed bytes, converted side by side as unsigned.
expressions! {
    extended_bytes_as_floats(a: [u8; 4], _b: u8) -> [f32; 4] { a.map(|byte| unseen(byte as i8 as u64) as f32) }
}

// An addition of zero makes `0.0` of either zero, on whichever side of a maximum it stands.
expressions! {
    zero_added_around_a_maximum(a: f32, _b: u8) -> f32 { unseen(unseen(a.max(-4.0) + 0.0).max(-0.5)) + 0.0 }
    zero_added_before_a_maximum(a: f32, b: f32) -> f32 { unseen(a + 0.0).max(-0.5) * b }
    zero_added_before_a_half_minimum(a: f16, b: f16) -> f16 { unseen(a + f16::from_bits(0)).min(f16::from_f32(6.0)) * b }
    zero_added_before_a_choice(a: f32, _b: u8) -> f32 { let sum = unseen(a + 0.0); if sum > -0.5 { sum } else { -0.5 } }
}

// Zero divided by a converted integer, which may be zero too.
expressions! {
    scaled_mean_of_nothing(a: i32, b: f32) -> f32 { unseen(0.0) / a as f32 * b }
    scaled_double_mean_of_nothing(a: u8, b: f64) -> f64 { (unseen(-0.0) / f64::from(a) + 1.0) * b }
    scaled_half_mean_of_nothing(a: i8, b: f16) -> f16 { unseen(f16::from_bits(0)) / f16::from_f32(a.into()) * b }
}

/// A zero that is known only once the arch is. A wave has 32 or 64 lanes.
#[inline(always)]
fn late_zero() -> u32 {
    match cfg!(any(target_arch = "amdgpu", target_arch = "nvptx64")) {
        true => (wave::size() as u32) << 27,
        false => 0,
    }
}

// A difference from a converted integer that turns out to be zero.
expressions! {
    subtract_from_a_late_zero(a: f32, b: f32) -> f32 { (late_zero() as f32 - a) * b }
    subtract_a_double_from_a_late_zero(a: f64, b: f64) -> f64 { (f64::from(late_zero()) - a) * b }
    subtract_from_a_late_zero_in_a_pair(a: [f32; 2], b: u32) -> [f32; 2] {
        [(late_zero() as f32 - a[0]) * a[1], (b as f32 - a[1]) * a[0]]
    }
}

// An integer with few significant bits, past the range of `f16`.
expressions! {
    large_integer_through_half(_a: u8, b: u8) -> f32 { f16::from_f32(unseen(u32::from(b) << 16) as f32).to_f32() }
    large_integer_times_half(a: f16, b: i8) -> f16 { f16::from_f32((i32::from(b) << 12) as f32 * a.to_f32()) }
}

// A word of bytes, some of them zeros that a right shift brought in.
expressions! {
    top_byte_twice(a: u32, _b: u8) -> [u32; 2] { let [low, _, third, top] = a.to_le_bytes(); [[top, 0, 0, top], [low, third, top, top]].map(u32::from_le_bytes) }
}

// A constant NaN in place of a root's own.
expressions! {
    bits_of_a_settled_root(a: f32, b: f32) -> [u32; 2] {
        let root = a.sqrt();
        let settled = if unseen(root.is_nan()) { f32::from_bits(0x7fc0_1234) } else { root };
        [settled.to_bits(), b.copysign(settled).to_bits()]
    }
}

/// After the call, one byte is compared with 128 and divided by 40.
#[inline(never)]
pub fn look_up_twice(depth: u32, key: usize) -> u8 {
    let byte = key as u8;
    let varied: [u8; 40] = core::array::from_fn(|k| byte ^ k as u8);
    let mut same = [byte; 40];
    let mut below = 0;
    if depth > 0 {
        below = usize::from(look_up_twice(depth - 1, 0));
    }
    let chosen = (if byte < 128 { &varied } else { &same })[below % 40];
    same[usize::from(chosen) % 40] = 6;
    varied[usize::from(byte) % 40] ^ same[below % 40]
}

#[kernel(stack_size = 4096)]
pub fn look_up_by_key(out: Disjoint<u8>) {
    for (i, out) in out {
        *out = look_up_twice(i as u32 % 3, i * 7);
    }
}
