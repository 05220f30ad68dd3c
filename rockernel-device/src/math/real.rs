//! What the algorithms need from a float type, so that each is written once for `f32` and `f64`.

use super::coefficients::Coefficients;
use super::{Float, hardware};

pub(super) trait Real: Float + Coefficients {
    /// The bits in the significand, the leading one included.
    const PRECISION: i32;
    /// The exponent of the largest finite number.
    const MAX_EXPONENT: i32;
    const ZERO: Self;
    const ONE: Self;
    const INFINITY: Self;
    const NAN: Self;

    /// A constant, rounded to this type.
    fn of(value: f64) -> Self;
    fn from_i32(value: i32) -> Self;
    fn to_f32(self) -> f32;
    fn is_sign_negative(self) -> bool;
    /// The low 32 bits of the representation.
    fn low_bits(self) -> i32;
    /// Flips the sign if the top bit of `flip` is set.
    fn flip_sign(self, flip: i32) -> Self;
    /// `2^n`, which must be a normal number.
    fn power_of_two(n: i32) -> Self;
    /// `self * 2^n`, for `|n|` below twice `MAX_EXPONENT`.
    fn scale(self, n: i32) -> Self;
    /// Splits a positive finite number into `m * 2^e`, with `m` in `[low, 2 * low)`.
    fn split(self, low: f64) -> (Self, i32);
    /// `1 / self` to about one ULP, for a normal number.
    fn quick_recip(self) -> Self;
    /// `1 / sqrt(self)` to about one ULP, for a positive normal number.
    fn quick_rsqrt(self) -> Self;

    /// Adding this to a number of smaller magnitude rounds it to an integer, which the low bits
    /// of the sum then hold in two's complement.
    #[inline(always)]
    fn rounder() -> Self {
        Self::of(1.5) * Self::power_of_two(Self::PRECISION - 1)
    }

    /// `self * factor` rounded to an integer, which must be below `2^22` for `f32` and `2^31`
    /// for `f64`.
    #[inline(always)]
    fn round_product(self, factor: Self) -> (Self, i32) {
        let sum = self.mul_add(factor, Self::rounder());
        let integer = sum.low_bits().wrapping_sub(Self::rounder().low_bits());
        (sum - Self::rounder(), integer)
    }

    /// The polynomial with these coefficients, constant term first, at `self`.
    #[inline(always)]
    fn polynomial(self, coefficients: &[Self]) -> Self {
        let mut index = coefficients.len() - 1;
        let mut sum = coefficients[index];
        while index > 0 {
            index -= 1;
            sum = sum.mul_add(self, coefficients[index]);
        }
        sum
    }

    /// `self + self³ * P(self²)`.
    #[inline(always)]
    fn odd_polynomial(self, coefficients: &[Self]) -> Self {
        let square = self * self;
        self.mul_add(square * square.polynomial(coefficients), self)
    }
}

macro_rules! representation {
    ($float:ident, $unsigned:ident, $signed:ident, $ldexp:ident) => {
        const PRECISION: i32 = $float::MANTISSA_DIGITS as i32;
        const MAX_EXPONENT: i32 = $float::MAX_EXP - 1;
        const ZERO: Self = 0.0;
        const ONE: Self = 1.0;
        const INFINITY: Self = $float::INFINITY;
        const NAN: Self = $float::NAN;

        #[inline(always)]
        fn of(value: f64) -> Self {
            value as Self
        }

        #[inline(always)]
        fn from_i32(value: i32) -> Self {
            value as Self
        }

        #[inline(always)]
        fn to_f32(self) -> f32 {
            self as f32
        }

        #[inline(always)]
        fn is_sign_negative(self) -> bool {
            $float::is_sign_negative(self)
        }

        #[inline(always)]
        fn low_bits(self) -> i32 {
            self.to_bits() as i32
        }

        #[inline(always)]
        fn flip_sign(self, flip: i32) -> Self {
            let sign = ((flip & i32::MIN) as $unsigned) << ($unsigned::BITS - 32);
            Self::from_bits(self.to_bits() ^ sign)
        }

        #[inline(always)]
        fn power_of_two(n: i32) -> Self {
            Self::from_bits(
                (n.wrapping_add(Self::MAX_EXPONENT) as $unsigned) << (Self::PRECISION - 1),
            )
        }

        #[inline(always)]
        fn scale(self, n: i32) -> Self {
            #[cfg(target_arch = "amdgpu")]
            return hardware::$ldexp(self, n);
            #[cfg(not(target_arch = "amdgpu"))]
            return self * Self::power_of_two(n >> 1) * Self::power_of_two(n - (n >> 1));
        }

        #[inline(always)]
        fn split(self, low: f64) -> (Self, i32) {
            let shift = Self::PRECISION - 1;
            let (normal, offset) = if self < Self::MIN_POSITIVE {
                (self * Self::power_of_two(shift), -shift)
            } else {
                (self, 0)
            };
            let bits = normal.to_bits();
            let exponent = bits.wrapping_sub(Self::of(low).to_bits()) as $signed >> shift;
            let mantissa = Self::from_bits(bits.wrapping_sub((exponent << shift) as $unsigned));
            (mantissa, exponent as i32 + offset)
        }
    };
}

impl Real for f32 {
    representation!(f32, u32, i32, ldexp_f32);

    #[inline(always)]
    fn quick_recip(self) -> Self {
        hardware::recip(self)
    }

    #[inline(always)]
    fn quick_rsqrt(self) -> Self {
        hardware::rsqrt(self)
    }
}

// The instructions give 19 bits or more, and one step of third order triples that.
impl Real for f64 {
    representation!(f64, u64, i64, ldexp_f64);

    #[inline(always)]
    fn quick_recip(self) -> Self {
        let guess = hardware::recip_f64(self);
        let error = guess.mul_add(-self, 1.0);
        guess.mul_add(error.mul_add(error, error), guess)
    }

    #[inline(always)]
    fn quick_rsqrt(self) -> Self {
        let guess = hardware::rsqrt_f64(self);
        let error = guess.mul_add(-self * guess, 1.0);
        (guess * error).mul_add(error.mul_add(0.375, 0.5), guess)
    }
}
