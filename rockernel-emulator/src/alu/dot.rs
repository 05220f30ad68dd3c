//! Dot products and sums of absolute differences, over the parts of a register.

use super::half_dot::{Factors, Sum, add_products};
use super::minifloat::{Bf16, F16};
use super::operations;
use super::value::{Saturate, Variant};

/// The sum of the products of `bits`-wide fields. Bits 0 and 1 of `signed` stand for `a` and `b`.
#[inline(never)]
fn dot(a: u32, b: u32, bits: u32, signed: u32) -> i64 {
    let field = |word: u32, at: u32, signed: bool| {
        let top = word << (32 - bits - at);
        if signed {
            i64::from(top as i32 >> (32 - bits))
        } else {
            i64::from(top >> (32 - bits))
        }
    };
    let product = |at| field(a, at, signed & 1 != 0) * field(b, at, signed & 2 != 0);
    (0..32).step_by(bits as usize).map(product).sum()
}

fn add_signed(sum: i64, c: i32, Saturate(saturate): Saturate) -> i32 {
    let sum = sum + i64::from(c);
    (if saturate {
        sum.clamp(i32::MIN.into(), i32::MAX.into())
    } else {
        sum
    }) as i32
}

fn add_unsigned(sum: i64, c: u32, Saturate(saturate): Saturate) -> u32 {
    let sum = sum + i64::from(c);
    (if saturate {
        sum.min(u32::MAX.into())
    } else {
        sum
    }) as u32
}

#[inline(never)]
fn dot_f16(a: [F16; 2], b: [F16; 2], c: f64, sum: Sum) -> f64 {
    add_products(a.map(F16::get), b.map(F16::get), c, Factors::F16, sum)
}

#[inline(never)]
fn dot_bf16(a: [Bf16; 2], b: [Bf16; 2], c: f64, sum: Sum) -> f64 {
    add_products(a.map(Bf16::get), b.map(Bf16::get), c, Factors::Bf16, sum)
}

/// If `masked`, bytes that are zero in `b` do not count.
#[inline(never)]
fn sad(a: u32, b: u32, masked: bool) -> i64 {
    let pairs = a.to_le_bytes().into_iter().zip(b.to_le_bytes());
    pairs
        .filter(|&(_, b)| !masked || b != 0)
        .map(|(a, b)| i64::from(a.abs_diff(b)))
        .sum()
}

/// Slides `b` along the bytes of `a`, adding each sum to a `bits`-wide field of `c`.
#[inline(never)]
fn sliding_sad(a: u64, b: u32, c: u64, bits: u32, masked: bool, saturate: bool) -> u64 {
    let ones = (1 << bits) - 1;
    (0..64 / bits).fold(0, |result, step| {
        let sum = sad((a >> (8 * step)) as u32, b, masked) as u64 + (c >> (bits * step) & ones);
        result | (if saturate { sum.min(ones) } else { sum & ones }) << (bits * step)
    })
}

operations! {
    sparse "v_dot2_i32_i16" (a: u32, b: u32, c: i32, s: Saturate) -> i32 { add_signed(dot(a, b, 16, 3), c, s) }
    sparse "v_dot4_i32_i8" (a: u32, b: u32, c: i32, s: Saturate) -> i32 { add_signed(dot(a, b, 8, 3), c, s) }
    sparse "v_dot8_i32_i4" (a: u32, b: u32, c: i32, s: Saturate) -> i32 { add_signed(dot(a, b, 4, 3), c, s) }
    sparse "v_dot2_u32_u16" (a: u32, b: u32, c: u32, s: Saturate) -> u32 { add_unsigned(dot(a, b, 16, 0), c, s) }
    sparse "v_dot4_u32_u8" (a: u32, b: u32, c: u32, s: Saturate) -> u32 { add_unsigned(dot(a, b, 8, 0), c, s) }
    sparse "v_dot8_u32_u4" (a: u32, b: u32, c: u32, s: Saturate) -> u32 { add_unsigned(dot(a, b, 4, 0), c, s) }
    sparse "v_dot4_i32_iu8" (a: u32, b: u32, c: i32, signed: Variant, s: Saturate) -> i32 {
        add_signed(dot(a, b, 8, signed.0), c, s)
    }
    sparse "v_dot8_i32_iu4" (a: u32, b: u32, c: i32, signed: Variant, s: Saturate) -> i32 {
        add_signed(dot(a, b, 4, signed.0), c, s)
    }
    sparse "v_dot2_f32_f16" (a: [F16; 2], b: [F16; 2], c: f32) -> f32 { dot_f16(a, b, c.into(), Sum::F32) as f32 }
    sparse "v_dot2_f32_bf16" (a: [Bf16; 2], b: [Bf16; 2], c: f32) -> f32 { dot_bf16(a, b, c.into(), Sum::F32) as f32 }
    sparse "v_dot2_f16_f16" (a: [F16; 2], b: [F16; 2], c: F16) -> F16 { F16::new(dot_f16(a, b, c.get(), Sum::F16)) }
    sparse "v_dot2_bf16_bf16" (a: [Bf16; 2], b: [Bf16; 2], c: Bf16) -> Bf16 {
        Bf16::new(dot_bf16(a, b, c.get(), Sum::Bf16))
    }
    // CDNA 3's `v_dot2_f32_f16`. AMD does not say how the hardware rounds it.
    sparse "v_dot2_nearest_f32_f16" (a: [F16; 2], b: [F16; 2], c: f32) -> f32 {
        (a[0].get() * b[0].get() + a[1].get() * b[1].get() + f64::from(c)) as f32
    }

    sparse "v_sad_u8" (a: u32, b: u32, c: u32, s: Saturate) -> u32 { add_unsigned(sad(a, b, false), c, s) }
    sparse "v_msad_u8" (a: u32, b: u32, c: u32, s: Saturate) -> u32 { add_unsigned(sad(a, b, true), c, s) }
    sparse "v_sad_hi_u8" (a: u32, b: u32, c: u32, s: Saturate) -> u32 {
        add_unsigned(sad(a, b, false) << 16, c, s)
    }
    sparse "v_sad_u16" (a: [u16; 2], b: [u16; 2], c: u32, s: Saturate) -> u32 {
        add_unsigned(i64::from(a[0].abs_diff(b[0])) + i64::from(a[1].abs_diff(b[1])), c, s)
    }
    sparse "v_sad_u32" (a: u32, b: u32, c: u32, s: Saturate) -> u32 { add_unsigned(a.abs_diff(b).into(), c, s) }
    sparse "v_qsad_pk_u16_u8" (a: u64, b: u32, c: u64, s: Saturate) -> u64 { sliding_sad(a, b, c, 16, false, s.0) }
    sparse "v_mqsad_pk_u16_u8" (a: u64, b: u32, c: u64, s: Saturate) -> u64 { sliding_sad(a, b, c, 16, true, s.0) }
    // One half of the instruction's four results.
    sparse "v_mqsad_u32_u8" (a: u64, b: u32, c: u64, half: Variant, s: Saturate) -> u64 {
        sliding_sad(a >> (16 * half.0), b, c, 32, true, s.0)
    }
}
