//! The packed dot product of half floats.

use super::Float;

#[cfg(target_arch = "amdgpu")]
#[inline(always)]
fn native(a: [crate::f16; 2], b: [crate::f16; 2], sum: f32) -> f32 {
    #[repr(simd)]
    struct Pair([f16; 2]);

    crate::__extern_llvm! {
        #[link_name = "llvm.amdgcn.fdot2"]
        safe fn fdot2(a: Pair, b: Pair, sum: f32, clamp: bool) -> f32;
    }
    let pair = |x: [crate::f16; 2]| Pair(x.map(|x| f16::from_bits(x.to_bits())));
    fdot2(pair(a), pair(b), sum, false)
}

/// `sum` plus the dot product of `a` and `b`, accumulated in `f32`.
///
/// It is one instruction on the AMD archs that have `v_dot2_f32_f16`, and two multiply-adds
/// elsewhere. The last bit, and whether subnormal numbers count as zero, depend on the arch. On RDNA 3
/// even small integers of mixed sign can give an inexact sum.
///
/// ```
/// use rockernel::{f16, math};
///
/// let [a, b] = [[1.5, 2.0], [4.0, -0.25]].map(|pair| pair.map(f16::from_f32));
/// assert_eq!(math::dot_f16x2(a, b, 10.0), 15.5);
/// ```
#[doc(alias("fdot2", "amd_mixed_dot"))]
#[inline(always)]
pub fn dot_f16x2(a: [crate::f16; 2], b: [crate::f16; 2], sum: f32) -> f32 {
    #[cfg(target_arch = "amdgpu")]
    if crate::integer::has_dot_products() {
        return native(a, b, sum);
    }
    (0..2).fold(sum, |sum, i| {
        Float::mul_add(a[i].to_f32(), b[i].to_f32(), sum)
    })
}
