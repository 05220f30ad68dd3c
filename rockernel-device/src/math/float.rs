//! The [`Float`] trait, which ties each method to an instruction or to a routine.

use core::ops::{Add, Div, Mul, Neg, Sub};

use super::{erf, exp, gamma, hyperbolic, inverse_trig, log, power, remainder, trig};
use crate::Bits;

trait Sealed {}

/// Defines a function that stays a call, under a known name, until the build's math pass. The
/// pass redirects LLVM's own math operations to it, and keeps a kernel's float options out of it.
macro_rules! routine {
    ($float:ident, $name:ident($($arg:ident: $type:ty),*) -> $result:ty = $body:path) => {
        #[cfg_attr(gpu, unsafe(export_name = concat!(
            "__rockernel_math_", stringify!($name), "_", stringify!($float)
        )))]
        #[cfg_attr(not(gpu), inline)]
        fn $name($($arg: $type),*) -> $result {
            $body($($arg),*)
        }
    };
}

#[cfg(gpu)]
const _: () = {
    routine!(f32, rem(x: f32, y: f32) -> f32 = remainder::rem);
};
#[cfg(gpu)]
const _: () = {
    routine!(f64, rem(x: f64, y: f64) -> f64 = remainder::rem);
};

/// Calls what `core` or `std` has for an operation that is one instruction, or nearly.
macro_rules! instruction {
    (core $float:ident::$name:ident($($arg:expr),*)) => {
        $float::$name($($arg),*)
    };
    (std $float:ident::$name:ident($($arg:expr),*)) => {{
        #[cfg(gpu)]
        return core::$float::math::$name($($arg),*);
        // `std` is linked on the host, and its inherent method wins over this trait's.
        #[cfg(not(gpu))]
        return $float::$name($($arg),*);
    }};
}

/// The routine for one type: the second if two are given and the type is `f64`, else the first.
macro_rules! routine_for {
    (f64, $name:ident($($arg:ident),*) = $single:path, $double:path) => {
        routine_for!(f64, $name($($arg),*) = $double);
    };
    ($float:ident, $name:ident($($arg:ident),*) = $body:path $(, $double:path)?) => {
        routine!($float, $name(x: $float $(, $arg: $float)*) -> $float = $body);
    };
}

macro_rules! implement {
    (
        $float:ident
        { $($from:ident $simple:ident($($operand:ident),*);)* }
        { $($name:ident($($arg:ident),*) = $($body:path),+;)* }
    ) => {
        impl Sealed for $float {}

        impl Float for $float {
            $(
                #[inline(always)]
                fn $simple(self $(, $operand: Self)*) -> Self {
                    instruction!($from $float::$simple(self $(, $operand)*))
                }
            )*
            $(
                #[inline(always)]
                fn $name(self $(, $arg: Self)*) -> Self {
                    routine_for!($float, $name($($arg),*) = $($body),+);
                    $name(self $(, $arg)*)
                }
            )*

            #[inline(always)]
            fn powi(self, n: i32) -> Self {
                routine!($float, powi(x: $float, n: i32) -> $float = power::powi);
                powi(self, n)
            }

            #[inline(always)]
            fn sin_cos(self) -> (Self, Self) {
                routine!($float, sin_cos(x: $float) -> ($float, $float) = trig::sin_cos);
                sin_cos(self)
            }

            #[inline(always)]
            fn ln_gamma(self) -> (Self, i32) {
                routine!($float, ln_gamma(x: $float) -> ($float, i32) = gamma::ln_gamma);
                ln_gamma(self)
            }
        }
    };
}

macro_rules! float {
    (
        $(#[$doc:meta])*
        instructions { $($(#[$simple_doc:meta])* $from:ident $simple:ident($($operand:ident),*);)* }
        routines { $($(#[$name_doc:meta])* $name:ident($($arg:ident),*) = $($body:path),+;)* }
    ) => {
        $(#[$doc])*
        #[allow(private_bounds, reason = "sealed")]
        pub trait Float:
            Bits
            + PartialOrd
            + Add<Output = Self>
            + Sub<Output = Self>
            + Mul<Output = Self>
            + Div<Output = Self>
            + Neg<Output = Self>
            + Sealed
        {
            $(
                $(#[$simple_doc])*
                #[must_use]
                fn $simple(self $(, $operand: Self)*) -> Self;
            )*
            $(
                $(#[$name_doc])*
                #[must_use]
                fn $name(self $(, $arg: Self)*) -> Self;
            )*

            /// `self` to an integer power, by repeated multiplication: a constant `n` costs a few
            /// instructions, and the error is at most `|n|` ULP.
            #[must_use]
            fn powi(self, n: i32) -> Self;

            /// The sine and the cosine, for little more than the price of one.
            #[must_use]
            #[doc(alias = "sincos")]
            fn sin_cos(self) -> (Self, Self);

            /// The natural logarithm of `|Γ(self)|`, and the sign of `Γ(self)` as 1 or -1.
            #[must_use]
            #[doc(alias = "lgamma")]
            fn ln_gamma(self) -> (Self, i32);
        }

        implement!(f32 { $($from $simple($($operand),*);)* } { $($name($($arg),*) = $($body),+;)* });
        implement!(f64 { $($from $simple($($operand),*);)* } { $($name($($arg),*) = $($body),+;)* });
    };
}

float! {
    /// The float methods of `std`, and a few more, for `f32` and `f64` in kernels.
    ///
    /// The prelude brings it into scope. On the host `x.sin()` is `std`'s method, and
    /// `Float::sin(x)` runs the algorithm of this crate. The trait is sealed. It also serves as a
    /// bound, with the arithmetic operators, for code that is generic over the two types.
    ///
    /// ```
    /// use rockernel::prelude::*;
    ///
    /// fn softplus<T: Float>(x: T) -> T {
    ///     x.exp().ln_1p()
    /// }
    /// assert_eq!(softplus(0.0f32), core::f32::consts::LN_2);
    /// ```
    instructions {
        /// The magnitude.
        core abs();
        /// The magnitude of `self` with the sign of `sign`.
        core copysign(sign);
        /// The smaller of the two; a NaN loses to a number.
        core min(other);
        /// The larger of the two; a NaN loses to a number.
        core max(other);
        /// `1 / self`, correctly rounded.
        core recip();
        /// The largest integer that is not above `self`.
        std floor();
        /// The smallest integer that is not below `self`.
        std ceil();
        /// The nearest integer, ties away from zero.
        std round();
        /// The nearest integer, ties to even. This is the cheaper way to round.
        #[doc(alias = "rint")]
        std round_ties_even();
        /// The integer part.
        std trunc();
        /// `self - self.trunc()`.
        std fract();
        /// `self * a + b`, rounded once.
        #[doc(alias = "fma")]
        std mul_add(a, b);
        /// The square root, correctly rounded.
        std sqrt();
    }
    routines {
        /// The integer `n` for which `self` is `n * divisor + self.rem_euclid(divisor)`.
        div_euclid(divisor) = remainder::div_euclid;
        /// The least remainder that is not negative.
        rem_euclid(divisor) = remainder::rem_euclid;
        /// `1 / sqrt(self)`.
        rsqrt() = power::rsqrt_f32, power::rsqrt_f64;
        /// The cube root.
        cbrt() = power::cbrt;
        /// `sqrt(self² + other²)`, without overflow or underflow on the way.
        hypot(other) = power::hypot;
        /// `self` to the power `n`.
        #[doc(alias = "pow")]
        powf(n) = power::powf;
        /// `e^self`.
        exp() = exp::exp_f32, exp::exp_f64;
        /// `2^self`.
        exp2() = exp::exp2_f32, exp::exp2_f64;
        /// `e^self - 1`, accurate near zero.
        #[doc(alias = "expm1")]
        exp_m1() = exp::exp_m1;
        /// The natural logarithm.
        ln() = log::ln_f32, log::ln;
        /// The logarithm to the given base.
        log(base) = log::log;
        /// The base 2 logarithm.
        log2() = log::log2_f32, log::log2;
        /// The base 10 logarithm.
        log10() = log::log10;
        /// `ln(1 + self)`, accurate near zero.
        #[doc(alias = "log1p")]
        ln_1p() = log::ln_1p;
        /// The sine of an angle in radians.
        sin() = trig::sin;
        /// The cosine of an angle in radians.
        cos() = trig::cos;
        /// The tangent of an angle in radians.
        tan() = trig::tan;
        /// The arcsine, in `[-π/2, π/2]`.
        asin() = inverse_trig::asin;
        /// The arccosine, in `[0, π]`.
        acos() = inverse_trig::acos;
        /// The arctangent, in `[-π/2, π/2]`.
        atan() = inverse_trig::atan;
        /// The angle of the point whose `y` is `self`, in `[-π, π]`.
        atan2(other) = inverse_trig::atan2;
        /// The hyperbolic sine.
        sinh() = hyperbolic::sinh;
        /// The hyperbolic cosine.
        cosh() = hyperbolic::cosh;
        /// The hyperbolic tangent.
        tanh() = hyperbolic::tanh_f32, hyperbolic::tanh_f64;
        /// The inverse hyperbolic sine.
        asinh() = hyperbolic::asinh;
        /// The inverse hyperbolic cosine.
        acosh() = hyperbolic::acosh;
        /// The inverse hyperbolic tangent.
        atanh() = hyperbolic::atanh;
        /// The error function.
        erf() = erf::erf_f32, erf::erf_f64;
        /// `1 - erf(self)`, accurate for large arguments.
        erfc() = erf::erfc;
        /// The gamma function.
        #[doc(alias = "tgamma")]
        gamma() = gamma::gamma;
    }
}
