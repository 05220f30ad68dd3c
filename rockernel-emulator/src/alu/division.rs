//! The helper instructions of division and of argument reduction.

use super::float::{Float, ldexp, power_of_two};

/// How far `v_div_scale` moves an operand.
fn step<F: Float>() -> i32 {
    if F::MANTISSA_BITS == 52 { 128 } else { 64 }
}

/// Scales `value`, which is the numerator or the denominator, so that Newton's iteration meets no
/// subnormal. The flag says that the quotient comes out scaled.
///
/// The manuals ask whether the quotient would be subnormal. The hardware only compares the exponent
/// fields, and scales the quotient as soon when it is tiny as when it is huge.
pub(super) fn scale<F: Float>(value: F, denominator: F, numerator: F) -> (F, bool) {
    let step = step::<F>();
    let far_apart = if F::MANTISSA_BITS == 52 { 768 } else { 96 };
    let gap = numerator.exponent() - denominator.exponent();
    let is_reciprocal_tiny = denominator.exponent() >= 2 * F::BIAS - 1;
    let is_numerator_tiny = numerator.exponent() <= F::MANTISSA_BITS as i32 + 1;
    let [numerator_by, denominator_by] = if gap >= far_apart {
        [0, step]
    } else if gap <= -far_apart && is_reciprocal_tiny {
        [0, -step]
    } else if gap <= -far_apart {
        [step, 0]
    } else if is_reciprocal_tiny {
        [-step, -step]
    } else if denominator.exponent() == 0 || is_numerator_tiny {
        [step, step]
    } else {
        [0, 0]
    };
    let scaled = if numerator.magnitude() == 0 || denominator.magnitude() == 0 {
        F::from_raw(F::SIGN | F::INFINITY | F::QUIET)
    } else if value.raw() == denominator.raw() {
        ldexp(value, denominator_by)
    } else {
        ldexp(value, numerator_by)
    };
    (scaled, numerator_by != denominator_by)
}

/// The last step of a scaled division: `a * b + c` with the scaling undone, rounded once.
pub(super) fn unscale<F: Float>(a: F, b: F, c: F, fused: F) -> F {
    let step = step::<F>();
    if c.exponent() > F::BIAS {
        return ldexp(fused, step);
    }
    // Scaling down may round again. That errs only if `fused` lies halfway between two subnormals.
    let result = ldexp(fused, -step);
    let moved = (fused.widen() - ldexp(result, step).widen()).abs();
    let halfway = moved == power_of_two(step - F::BIAS - F::MANTISSA_BITS as i32);
    let lost = a.widen().mul_add(b.widen(), c.widen() - fused.widen());
    if !halfway || lost == 0.0 {
        return result;
    }
    let outward = (lost < 0.0) == fused.negative();
    ldexp(
        F::from_raw(if outward {
            fused.raw() + 1
        } else {
            fused.raw() - 1
        }),
        -step,
    )
}

/// Gives a quotient its sign, and replaces it where an operand is zero, infinite or NaN.
pub(super) fn fixup<F: Float>(quotient: F, denominator: F, numerator: F) -> F {
    let (n, d) = (numerator.magnitude(), denominator.magnitude());
    if numerator.nan() {
        return numerator.quieted();
    } else if denominator.nan() {
        return denominator.quieted();
    } else if n == d && (n == 0 || n == F::INFINITY) {
        return F::from_raw(F::SIGN | F::INFINITY | F::QUIET);
    }
    let gap = numerator.exponent() - denominator.exponent();
    let underflows = F::MANTISSA_BITS > 10 && gap < -F::BIAS - F::MANTISSA_BITS as i32;
    let magnitude = if d == 0 || n == F::INFINITY {
        F::INFINITY
    } else if n == 0 || d == F::INFINITY || underflows {
        0
    } else {
        // An iteration that overflowed leaves NaN.
        quotient.magnitude().min(F::INFINITY)
    };
    F::from_raw(magnitude | (numerator.raw() ^ denominator.raw()) & F::SIGN)
}

/// The first 1216 fraction bits of 2/π.
const TWO_OVER_PI: [u64; 19] = [
    0xa2f9_836e_4e44_1529,
    0xfc27_57d1_f534_ddc0,
    0xdb62_9599_3c43_9041,
    0xfe51_63ab_debb_c561,
    0xb724_6e3a_424d_d2e0,
    0x0649_2eea_09d1_921c,
    0xfe1d_eb1c_b129_a73e,
    0xe882_35f5_2ebb_4484,
    0xe99c_7026_b45f_7e41,
    0x3991_d639_8353_39f4,
    0x9c84_5f8b_bdf9_283b,
    0x1ff8_97ff_de05_980f,
    0xef2f_118b_5a0a_6d1f,
    0x6d36_7ecf_27cb_09b7,
    0x4f46_3f66_9e5f_ea2d,
    0x7527_bac7_ebe5_f17b,
    0x3d07_39f7_8a52_92ea,
    0x6bfb_5fb1_1f8d_5d08,
    0x5603_3046_fc7b_6bab,
];

/// The `segment`th 53 bits of 2/π that matter for reducing `value`, at their own weight.
pub(super) fn trig_preop(value: f64, segment: u32) -> f64 {
    let skipped = (segment & 31) as i32 * 53 + (value.exponent() - 1077).max(0);
    let word = |index: i32| {
        TWO_OVER_PI
            .get(index as usize)
            .map_or(0, |&word| u128::from(word))
    };
    let window = word(skipped / 64) << 64 | word(skipped / 64 + 1);
    let bits = (window << (skipped % 64) >> (128 - 53)) as u64;
    let boost = if value.exponent() >= 1968 { 128 } else { 0 };
    ldexp(bits as f64, boost - 53 - skipped)
}
