//! The operations of [`bf16`](super::bf16) on its bits.
//!
//! Rust has no such primitive type. On a GPU the basic operations are markers, which the build
//! defines with LLVM's `bfloat`: single instructions on the archs that have them.

use super::format::Format;

pub(super) const FORMAT: Format = Format { fraction_bits: 7 };

/// The bits of an `f32` that lies halfway between two `bf16` values end in this.
const TIE: u16 = 0x8000;

#[cfg(gpu)]
mod operations {
    crate::marker::markers! {
        pub safe fn bf16_from_f32(value: f32) -> u16;
        pub safe fn bf16_add(a: u16, b: u16) -> u16;
        pub safe fn bf16_sub(a: u16, b: u16) -> u16;
        pub safe fn bf16_mul(a: u16, b: u16) -> u16;
    }
    pub use {bf16_add as add, bf16_from_f32 as from_f32, bf16_mul as mul, bf16_sub as sub};
}

#[cfg(not(gpu))]
mod operations {
    super::super::format::software_operations!(super::FORMAT);
}

pub(super) use operations::{add, from_f32, mul, sub};

#[inline]
pub(super) fn to_f32(bits: u16) -> f32 {
    f32::from_bits(u32::from(bits) << 16)
}

/// A routine of the math library, so that a kernel's float options do not reach it.
#[cfg_attr(gpu, unsafe(export_name = "__rockernel_math_bf16_mul_add"))]
#[cfg_attr(not(gpu), inline)]
pub(super) fn mul_add(a: u16, b: u16, c: u16) -> u16 {
    #[cfg(target_arch = "nvptx64")]
    if crate::arch::sm() >= Some(80) {
        let result;
        // SAFETY: the instruction exists from sm_80 on and touches only its registers.
        unsafe {
            core::arch::asm!(
                "fma.rn.bf16 {}, {}, {}, {};",
                out(reg16) result, in(reg16) a, in(reg16) b, in(reg16) c,
                options(pure, nomem, nostack),
            );
        }
        return result;
    }
    let (a, b, c) = (to_f32(a), to_f32(b), to_f32(c));
    let mut rounded = crate::math::Float::mul_add(a, b, c);
    // Rounding twice goes wrong only where the first rounding lands on a tie. Step off it, to the
    // side that the exact sum is on.
    if rounded.to_bits() as u16 == TIE {
        core::hint::cold_path();
        let (product, c) = (f64::from(a) * f64::from(b), f64::from(c));
        let (large, small) = if product.abs() > c.abs() {
            (product, c)
        } else {
            (c, product)
        };
        let excess = (large - f64::from(rounded)) + small;
        if excess.abs() > 0.0 {
            let outward = (excess < 0.0) == (rounded < 0.0);
            let bits = rounded.to_bits();
            rounded = f32::from_bits(bits.wrapping_add_signed(if outward { 1 } else { -1 }));
        }
    }
    from_f32(rounded)
}
