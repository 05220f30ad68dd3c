//! The approximate instructions that every GPU has, and stand-ins for them on the host.
//!
//! All `f32` ones treat subnormal arguments and results as zero.

#[cfg(target_arch = "amdgpu")]
mod vendor {
    crate::__extern_llvm! {
        #[link_name = "llvm.amdgcn.exp2.f32"]
        pub safe fn exp2(x: f32) -> f32;
        #[link_name = "llvm.amdgcn.log.f32"]
        pub safe fn log2(x: f32) -> f32;
        #[link_name = "llvm.amdgcn.rcp.f32"]
        pub safe fn recip(x: f32) -> f32;
        #[link_name = "llvm.amdgcn.rsq.f32"]
        pub safe fn rsqrt(x: f32) -> f32;
        #[link_name = "llvm.amdgcn.sqrt.f32"]
        pub safe fn sqrt(x: f32) -> f32;
        #[link_name = "llvm.amdgcn.rcp.f64"]
        pub safe fn recip_f64(x: f64) -> f64;
        #[link_name = "llvm.amdgcn.rsq.f64"]
        pub safe fn rsqrt_f64(x: f64) -> f64;
        #[link_name = "llvm.ldexp.f32.i32"]
        pub safe fn ldexp_f32(x: f32, n: i32) -> f32;
        #[link_name = "llvm.ldexp.f64.i32"]
        pub safe fn ldexp_f64(x: f64, n: i32) -> f64;
        #[link_name = "llvm.amdgcn.sin.f32"]
        safe fn sin_turns(x: f32) -> f32;
        #[link_name = "llvm.amdgcn.cos.f32"]
        safe fn cos_turns(x: f32) -> f32;
        #[link_name = "llvm.amdgcn.fract.f32"]
        safe fn fract(x: f32) -> f32;
    }

    #[inline(always)]
    fn turns(radians: f32) -> f32 {
        let turns = radians * (0.5 * core::f32::consts::FRAC_1_PI);
        // Before gfx9 the instructions take at most 256 turns.
        if crate::arch::gfx() < Some(0x900) {
            fract(turns)
        } else {
            turns
        }
    }

    #[inline(always)]
    pub fn sin(x: f32) -> f32 {
        sin_turns(turns(x))
    }

    #[inline(always)]
    pub fn cos(x: f32) -> f32 {
        cos_turns(turns(x))
    }
}

#[cfg(target_arch = "nvptx64")]
mod vendor {
    crate::__extern_llvm! {
        #[link_name = "llvm.nvvm.ex2.approx.ftz.f32"]
        pub safe fn exp2(x: f32) -> f32;
        #[link_name = "llvm.nvvm.lg2.approx.ftz.f"]
        pub safe fn log2(x: f32) -> f32;
        #[link_name = "llvm.nvvm.rcp.approx.ftz.f"]
        pub safe fn recip(x: f32) -> f32;
        #[link_name = "llvm.nvvm.rsqrt.approx.ftz.f"]
        pub safe fn rsqrt(x: f32) -> f32;
        #[link_name = "llvm.nvvm.sqrt.approx.ftz.f"]
        pub safe fn sqrt(x: f32) -> f32;
        #[link_name = "llvm.nvvm.rcp.approx.ftz.d"]
        pub safe fn recip_f64(x: f64) -> f64;
        #[link_name = "llvm.nvvm.rsqrt.approx.ftz.d"]
        pub safe fn rsqrt_f64(x: f64) -> f64;
        #[link_name = "llvm.nvvm.sin.approx.ftz.f"]
        pub safe fn sin(x: f32) -> f32;
        #[link_name = "llvm.nvvm.cos.approx.ftz.f"]
        pub safe fn cos(x: f32) -> f32;
        #[link_name = "llvm.nvvm.rsqrt.approx.f"]
        pub safe fn rsqrt_with_subnormals(x: f32) -> f32;
        #[link_name = "llvm.nvvm.saturate.f"]
        pub safe fn saturate(x: f32) -> f32;
        #[link_name = "llvm.nvvm.fma.rm.f"]
        pub safe fn mul_add_down(x: f32, a: f32, b: f32) -> f32;
    }
}

#[cfg(not(gpu))]
mod vendor {
    extern crate std;

    #[inline]
    fn flush(x: f32) -> f32 {
        if x.is_subnormal() { 0.0 * x } else { x }
    }

    macro_rules! stand_ins {
        ($($name:ident = $exact:expr;)*) => {$(
            #[inline]
            pub fn $name(x: f32) -> f32 {
                flush($exact(f64::from(flush(x))) as f32)
            }
        )*};
    }

    stand_ins! {
        exp2 = f64::exp2;
        log2 = f64::log2;
        recip = f64::recip;
        rsqrt = |x: f64| x.sqrt().recip();
        sqrt = f64::sqrt;
        sin = f64::sin;
        cos = f64::cos;
    }

    /// Keeps 20 bits of fraction, as the coarsest GPU does.
    #[inline]
    fn coarse(x: f64) -> f64 {
        f64::from_bits(x.to_bits() >> 32 << 32)
    }

    #[inline]
    pub fn recip_f64(x: f64) -> f64 {
        coarse(coarse(x).recip())
    }

    #[inline]
    pub fn rsqrt_f64(x: f64) -> f64 {
        coarse(coarse(x).sqrt().recip())
    }
}

pub(super) use vendor::*;
