//! How RDNA 3 adds two products of half floats to an accumulator: one `v_dot2`, or an eighth of a WMMA.
//!
//! AMD's manual does not say. This follows what has been measured on a Radeon Pro W7900
//! (ROCm/rocm-systems#12056). The products are exact, but all three terms are cut off on one grid before
//! they are added, and a term whose sign is not the accumulator's then loses one more unit of that grid.
//! So even small integers give inexact sums: `1 × 1 + 1 × 1 - 2` is 2⁻²³.
//!
//! Every value is held in an `f64`, in which all the steps but the last are exact. Nothing here needs a
//! branch, so that a row of a matrix can use the host's vector instructions.

use super::float::power_of_two;
use super::minifloat::{BRAIN, HALF};

/// The format of the factors.
#[derive(Clone, Copy)]
pub(crate) enum Factors {
    F16,
    Bf16,
}

/// The format of the accumulator and of the result.
#[derive(Clone, Copy)]
pub(crate) enum Sum {
    F32,
    F16,
    Bf16,
}

const LEAST_NORMAL_F16: f64 = 1.0 / 16384.0;
/// It is also that of `bf16`.
const LEAST_NORMAL_F32: f64 = f32::MIN_POSITIVE as f64;

/// `a[0] * b[0] + a[1] * b[1] + c`. The format `sum` holds the result exactly.
#[inline(always)]
pub(crate) fn add_products(a: [f64; 2], b: [f64; 2], c: f64, factors: Factors, sum: Sum) -> f64 {
    let a = [flush(a[0]), flush(a[1])];
    let b = [flush(b[0]), flush(b[1])];
    let c = flush(c);
    let products = [a[0] * b[0], a[1] * b[1]];

    // A product keeps 24 bits below the scales of its factors, and the accumulator 26 below its own.
    let first_scale = scale(a[0], factors) * scale(b[0], factors);
    let second_scale = scale(a[1], factors) * scale(b[1], factors);
    let least_scale = match sum {
        Sum::F16 => LEAST_NORMAL_F16,
        // Only so that three zeros have a grid too. It is below the scale of every product.
        Sum::F32 | Sum::Bf16 => power_of_two(-300),
    };
    let unit = larger(
        larger(first_scale, second_scale) * power_of_two(-24),
        larger(leading_bit(c), least_scale) * power_of_two(-26),
    );
    let signed_unit = unit.copysign(c);
    let per_unit = 1.0 / signed_unit;
    let units = cut(c * per_unit) + cut(products[0] * per_unit) + cut(products[1] * per_unit);
    let finite = narrow(units * signed_unit, sum);

    let product_sum = products[0] + products[1];
    let plain = product_sum + c;
    if a[0].is_nan() | a[1].is_nan() | b[0].is_nan() | b[1].is_nan() {
        nan_of_a_factor(sum)
    } else if c.is_nan() & !product_sum.is_nan() {
        f64::from_bits(c.to_bits() | 1 << 51)
    } else if plain.is_nan() {
        f64::from_bits(0xfff8 << 48)
    } else if plain.is_infinite() {
        plain
    } else {
        finite
    }
}

/// Turns a subnormal `f32` or `bf16` into a zero of the same sign. No `f16` is that small.
#[inline(always)]
fn flush(value: f64) -> f64 {
    if value.abs() < LEAST_NORMAL_F32 {
        0.0f64.copysign(value)
    } else {
        value
    }
}

/// As `f64::max`, without its care for NaN, which takes several instructions.
#[inline(always)]
fn larger(a: f64, b: f64) -> f64 {
    if a > b { a } else { b }
}

/// The largest power of two that is not above the magnitude of `value`, or zero for zero.
#[inline(always)]
fn leading_bit(value: f64) -> f64 {
    f64::from_bits(value.to_bits() & f64::INFINITY.to_bits())
}

/// What a factor's exponent field stands for. A factor of zero has no say in the grid.
#[inline(always)]
fn scale(factor: f64, factors: Factors) -> f64 {
    match factors {
        Factors::F16 if factor != 0.0 => larger(leading_bit(factor), LEAST_NORMAL_F16),
        Factors::F16 | Factors::Bf16 => leading_bit(factor),
    }
}

/// Cuts off a term that is counted in units of the accumulator's sign.
///
/// The adder negates a term by inverting its bits, and never adds the one that would complete that.
/// It does so for a negative zero too.
#[inline(always)]
fn cut(units: f64) -> f64 {
    units.trunc() - if units.is_sign_negative() { 1.0 } else { 0.0 }
}

/// Rounds a finite sum to its format. A result of zero is always positive.
#[inline(always)]
fn narrow(exact: f64, sum: Sum) -> f64 {
    // Below this, a sum that is rounded to 24 bits is still subnormal.
    let least_kept = LEAST_NORMAL_F32 * (1.0 - power_of_two(-25));
    let single = if exact.abs() < least_kept {
        0.0
    } else {
        exact as f32
    };
    match sum {
        Sum::F32 => single.into(),
        Sum::Bf16 => BRAIN.decode(single.to_bits() >> 16),
        Sum::F16 => HALF.decode(HALF.encode(exact, false)) + 0.0,
    }
}

/// The result if a factor is NaN, whatever that one's payload.
#[inline(always)]
fn nan_of_a_factor(sum: Sum) -> f64 {
    match sum {
        Sum::F32 => f64::from_bits(0xfff8 << 48 | 0xa3d << 29),
        Sum::F16 => HALF.decode(0xfe3d),
        Sum::Bf16 => BRAIN.decode(0xfffd),
    }
}
