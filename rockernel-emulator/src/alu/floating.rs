//! Vector floating-point arithmetic.
//!
//! Approximate instructions give the nearest value here, except `v_log_f32`. A GPU's may differ within its
//! stated error.

use super::division::{fixup, scale, trig_preop, unscale};
use super::float::{Float, chain, fract, frexp, ldexp, max, median, min, sine};
use super::minifloat::F16;
use super::operations;

/// The f32 transcendental unit flushes subnormals, whatever the mode.
#[inline(always)]
fn transcendental(x: f32, f: impl Fn(f64) -> f64) -> f32 {
    (f(x.flushed().into()) as f32).flushed()
}

/// `v_log_f32`, which on RDNA 3 adds the exponent to a fixed-point logarithm of the mantissa, and rounds
/// the sum down. Between 1/2 and 2 the error of its polynomial outweighs that, and the nearest value is
/// the better guess.
fn log2(x: f32) -> f32 {
    let exact = f64::from(x.flushed()).log2();
    let nearest = exact as f32;
    if exact.abs() > 1.0 && f64::from(nearest) > exact {
        nearest.next_down()
    } else {
        nearest
    }
}

/// A cube map's face, its two coordinates, and the major axis.
fn cube(x: f32, y: f32, z: f32) -> [f32; 4] {
    if z.abs() >= x.abs() && z.abs() >= y.abs() {
        if z < 0.0 {
            [5.0, -x, -y, z]
        } else {
            [4.0, x, -y, z]
        }
    } else if y.abs() >= x.abs() {
        if y < 0.0 {
            [3.0, x, -z, y]
        } else {
            [2.0, x, z, y]
        }
    } else if x < 0.0 {
        [1.0, z, -y, x]
    } else {
        [0.0, -z, -y, x]
    }
}

operations! {
    dense "v_add_f32" (a: f32, b: f32) -> f32 { a + b }
    dense "v_sub_f32" (a: f32, b: f32) -> f32 { a - b }
    dense "v_subrev_f32" (a: f32, b: f32) -> f32 { b - a }
    dense "v_mul_f32" (a: f32, b: f32) -> f32 { a * b }
    dense "v_fma_f32" (a: f32, b: f32, c: f32) -> f32 { a.mul_add(b, c) }
    dense "v_min_f32" (a: f32, b: f32) -> f32 { min(a, b) }
    dense "v_max_f32" (a: f32, b: f32) -> f32 { max(a, b) }
    sparse "v_min3_f32" (a: f32, b: f32, c: f32) -> f32 { chain(a, b, c, [false, false]) }
    sparse "v_max3_f32" (a: f32, b: f32, c: f32) -> f32 { chain(a, b, c, [true, true]) }
    sparse "v_minmax_f32" (a: f32, b: f32, c: f32) -> f32 { chain(a, b, c, [false, true]) }
    sparse "v_maxmin_f32" (a: f32, b: f32, c: f32) -> f32 { chain(a, b, c, [true, false]) }
    sparse "v_med3_f32" (a: f32, b: f32, c: f32) -> f32 { median(a, b, c) }
    dense "v_trunc_f32" (a: f32) -> f32 { a.trunc() }
    dense "v_ceil_f32" (a: f32) -> f32 { a.ceil() }
    dense "v_floor_f32" (a: f32) -> f32 { a.floor() }
    dense "v_rndne_f32" (a: f32) -> f32 { a.round_ties_even() }
    sparse "v_fract_f32" (a: f32) -> f32 { fract(a) }
    dense "v_rcp_f32" (a: f32) -> f32 { (1.0 / a.flushed()).flushed() }
    dense "v_sqrt_f32" (a: f32) -> f32 { a.flushed().sqrt() }
    dense "v_rsq_f32" (a: f32) -> f32 { transcendental(a, |x| 1.0 / x.sqrt()) }
    sparse "v_exp_f32" (a: f32) -> f32 { transcendental(a, f64::exp2) }
    sparse "v_log_f32" (a: f32) -> f32 { log2(a) }
    sparse "v_sin_f32" (a: f32) -> f32 { sine(a.into(), 0) as f32 }
    sparse "v_cos_f32" (a: f32) -> f32 { sine(a.into(), 1) as f32 }
    dense "v_ldexp_f32" (a: f32, b: i32) -> f32 { ldexp(a, b) }
    sparse "v_frexp_mant_f32" (a: f32) -> f32 { frexp(a.into()).0 as f32 }
    sparse "v_frexp_exp_i32_f32" (a: f32) -> i32 { frexp(a.into()).1 }
    sparse "v_div_scale_f32" (a: f32, b: f32, c: f32) -> (f32, bool) { scale(a, b, c) }
    dense "v_div_fmas_f32" (a: f32, b: f32, c: f32, scaled: bool) -> f32 {
        if scaled { unscale(a, b, c, a.mul_add(b, c)) } else { a.mul_add(b, c) }
    }
    sparse "v_div_fixup_f32" (a: f32, b: f32, c: f32) -> f32 { fixup(a, b, c) }
    sparse "v_mul_dx9_zero_f32" (a: f32, b: f32) -> f32 {
        if a == 0.0 || b == 0.0 { 0.0 } else { a * b }
    }
    sparse "v_fma_dx9_zero_f32" (a: f32, b: f32, c: f32) -> f32 {
        if a == 0.0 || b == 0.0 { c } else { a.mul_add(b, c) }
    }
    sparse "v_mullit_f32" (a: f32, b: f32, c: f32) -> f32 {
        match b > f32::MIN && c > 0.0 {
            true if a == 0.0 || b == 0.0 => 0.0,
            true => a * b,
            false => f32::MIN,
        }
    }
    sparse "v_cubeid_f32" (x: f32, y: f32, z: f32) -> f32 { cube(x, y, z)[0] }
    sparse "v_cubesc_f32" (x: f32, y: f32, z: f32) -> f32 { cube(x, y, z)[1] }
    sparse "v_cubetc_f32" (x: f32, y: f32, z: f32) -> f32 { cube(x, y, z)[2] }
    sparse "v_cubema_f32" (x: f32, y: f32, z: f32) -> f32 { cube(x, y, z)[3] * 2.0 }
    sparse "v_fma_mix_f16" (a: f32, b: f32, c: f32) -> F16 { F16::new(a.mul_add(b, c).into()) }

    dense "v_add_f64" (a: f64, b: f64) -> f64 { a + b }
    dense "v_mul_f64" (a: f64, b: f64) -> f64 { a * b }
    dense "v_fma_f64" (a: f64, b: f64, c: f64) -> f64 { a.mul_add(b, c) }
    sparse "v_min_f64" (a: f64, b: f64) -> f64 { min(a, b) }
    sparse "v_max_f64" (a: f64, b: f64) -> f64 { max(a, b) }
    sparse "v_trunc_f64" (a: f64) -> f64 { a.trunc() }
    sparse "v_ceil_f64" (a: f64) -> f64 { a.ceil() }
    sparse "v_floor_f64" (a: f64) -> f64 { a.floor() }
    sparse "v_rndne_f64" (a: f64) -> f64 { a.round_ties_even() }
    sparse "v_fract_f64" (a: f64) -> f64 { fract(a) }
    sparse "v_rcp_f64" (a: f64) -> f64 { 1.0 / a }
    sparse "v_sqrt_f64" (a: f64) -> f64 { a.sqrt() }
    sparse "v_rsq_f64" (a: f64) -> f64 { 1.0 / a.sqrt() }
    sparse "v_ldexp_f64" (a: f64, b: i32) -> f64 { ldexp(a, b) }
    sparse "v_frexp_mant_f64" (a: f64) -> f64 { frexp(a).0 }
    sparse "v_frexp_exp_i32_f64" (a: f64) -> i32 { frexp(a).1 }
    sparse "v_div_scale_f64" (a: f64, b: f64, c: f64) -> (f64, bool) { scale(a, b, c) }
    sparse "v_div_fmas_f64" (a: f64, b: f64, c: f64, scaled: bool) -> f64 {
        if scaled { unscale(a, b, c, a.mul_add(b, c)) } else { a.mul_add(b, c) }
    }
    sparse "v_div_fixup_f64" (a: f64, b: f64, c: f64) -> f64 { fixup(a, b, c) }
    sparse "v_trig_preop_f64" (a: f64, b: u32) -> f64 { trig_preop(a, b) }

    // f64 holds enough bits for these to round only once.
    sparse "v_add_f16" (a: F16, b: F16) -> F16 { F16::new(a.get() + b.get()) }
    sparse "v_sub_f16" (a: F16, b: F16) -> F16 { F16::new(a.get() - b.get()) }
    sparse "v_subrev_f16" (a: F16, b: F16) -> F16 { F16::new(b.get() - a.get()) }
    sparse "v_mul_f16" (a: F16, b: F16) -> F16 { F16::new(a.get() * b.get()) }
    sparse "v_fma_f16" (a: F16, b: F16, c: F16) -> F16 { F16::new(a.get() * b.get() + c.get()) }
    sparse "v_mad_f16" (a: F16, b: F16, c: F16) -> F16 {
        let product = F16::new(a.flushed().get() * b.flushed().get()).flushed();
        F16::new(product.get() + c.flushed().get()).flushed()
    }
    sparse "v_min_f16" (a: F16, b: F16) -> F16 { min(a, b) }
    sparse "v_max_f16" (a: F16, b: F16) -> F16 { max(a, b) }
    sparse "v_min3_f16" (a: F16, b: F16, c: F16) -> F16 { chain(a, b, c, [false, false]) }
    sparse "v_max3_f16" (a: F16, b: F16, c: F16) -> F16 { chain(a, b, c, [true, true]) }
    sparse "v_minmax_f16" (a: F16, b: F16, c: F16) -> F16 { chain(a, b, c, [false, true]) }
    sparse "v_maxmin_f16" (a: F16, b: F16, c: F16) -> F16 { chain(a, b, c, [true, false]) }
    sparse "v_med3_f16" (a: F16, b: F16, c: F16) -> F16 { median(a, b, c) }
    sparse "v_trunc_f16" (a: F16) -> F16 { F16::new(a.get().trunc()) }
    sparse "v_ceil_f16" (a: F16) -> F16 { F16::new(a.get().ceil()) }
    sparse "v_floor_f16" (a: F16) -> F16 { F16::new(a.get().floor()) }
    sparse "v_rndne_f16" (a: F16) -> F16 { F16::new(a.get().round_ties_even()) }
    sparse "v_fract_f16" (a: F16) -> F16 { fract(a) }
    sparse "v_rcp_f16" (a: F16) -> F16 { F16::new(1.0 / a.get()) }
    sparse "v_sqrt_f16" (a: F16) -> F16 { F16::new(a.get().sqrt()) }
    sparse "v_rsq_f16" (a: F16) -> F16 { F16::new(1.0 / a.get().sqrt()) }
    sparse "v_exp_f16" (a: F16) -> F16 { F16::new(a.get().exp2()) }
    sparse "v_log_f16" (a: F16) -> F16 { F16::new(a.get().log2()) }
    sparse "v_sin_f16" (a: F16) -> F16 { F16::new(sine(a.get(), 0)) }
    sparse "v_cos_f16" (a: F16) -> F16 { F16::new(sine(a.get(), 1)) }
    sparse "v_ldexp_f16" (a: F16, b: i16) -> F16 { ldexp(a, b.into()) }
    sparse "v_frexp_mant_f16" (a: F16) -> F16 { F16::new(frexp(a.get()).0) }
    sparse "v_frexp_exp_i16_f16" (a: F16) -> i16 { frexp(a.get()).1 as i16 }
    sparse "v_div_fixup_f16" (a: F16, b: F16, c: F16) -> F16 { fixup(a, b, c) }
}
