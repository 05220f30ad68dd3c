//! `f16` and `bf16`, against the `half` crate and against exact arithmetic.

use math_kernels::halves;
use num_bigint::BigInt;
use rockernel::{bf16, f16, launch};
use test_harness::{Outcome, Test, tests};

use super::measure::same;
use super::random::Random;
use super::{BLOCK, groups};

/// `value * 2^400`, which is a whole number for everything here.
fn fixed(value: f64) -> BigInt {
    let (fraction, exponent) = libm::frexp(value);
    BigInt::from(libm::ldexp(fraction, 53) as i64) << (exponent + 400 - 53)
}

/// Whether `bits` is `exact` rounded to nearest, ties to even, in the format that `widen` reads.
fn is_nearest(bits: u16, exact: &BigInt, widen: impl Fn(u16) -> f64) -> bool {
    let magnitude = bits & 0x7fff;
    // Infinity takes the place of the next number after the largest.
    let value = |bits: u16| match widen(bits) {
        value if value.is_finite() => value,
        _ => 2.0 * widen(bits - 1) - widen(bits - 2),
    };
    let exact = if bits == magnitude {
        exact.clone()
    } else {
        -exact
    };
    let distance = |bits| (fixed(value(bits)) - &exact).into_parts().1;
    let neighbours = [
        magnitude.checked_sub(1),
        widen(magnitude).is_finite().then_some(magnitude + 1),
    ];
    exact >= BigInt::ZERO
        && neighbours
            .into_iter()
            .flatten()
            .all(|other| (distance(magnitude), magnitude & 1) < (distance(other), other & 1))
}

macro_rules! half_test {
    ($test:ident, $half:ident, $kernel:ident, $operations:ident) => {
        fn $test() -> Outcome {
            use half::$half as Peer;
            let widen = |bits| Peer::from_bits(bits).to_f64();
            let special = [$half::ZERO, $half::ONE, $half::MAX, $half::INFINITY, $half::NAN, $half::from_bits(1)];
            let mut random = Random::new(5);
            let (mut x, mut wide) = (Vec::new(), Vec::new());
            for bits in (0..=u16::MAX).step_by(5).chain(special.map($half::to_bits)) {
                let mut other = || match random.below(4) {
                    0 => special[random.below(6)].to_bits() | random.bits() as u16 & 0x8000,
                    1 => bits ^ random.bits() as u16 & 0x87ff,
                    // Short significands, whose products are often ties.
                    2 => random.bits() as u16 & !($half::MIN_POSITIVE.to_bits() / 4 - 1),
                    _ => random.bits() as u16,
                };
                x.push([bits, other(), other()].map($half::from_bits));
                let tie = widen(bits).midpoint(widen(bits ^ 1));
                wide.push([tie, tie * (1.0 + 1e-12), tie * (1.0 - 1e-12), tie * 1.37][random.below(4)]);
            }
            let gpu = crate::support::gpu();
            let (operands, wides, mut out) = (gpu.upload(&x)?, gpu.upload(&wide)?, gpu.zeros(x.len())?);
            launch!(halves::$kernel<<<groups(x.len()), BLOCK>>>(&operands, &wides, &mut out))?;

            for ((x, wide), on_device) in x.into_iter().zip(wide).zip(out.to_vec()?) {
                let [a, b, c] = x.map(|x| Peer::from(x).to_f32());
                let order = u8::from(a < b) + 2 * u8::from(a == b) + 4 * u8::from(a >= b);
                let wanted = [a + b, a - b, a * b, a / b, a % b, a.sqrt(), -a.min(b), a.max(b).abs(), order.into(), wide as f32];
                let [a, b, c] = [a, b, c].map(f64::from);
                let fused = a.mul_add(b, c);
                for got in [on_device, halves::$operations(x, wide)] {
                    for (i, wanted) in wanted.into_iter().enumerate() {
                        // Either zero may be the smaller one.
                        let free = i == 6 && a == 0.0 && b == 0.0;
                        let agrees = same(got[i].into(), Peer::from_f32(wanted).into());
                        assert!(agrees || free, "operation {i} of {x:?} and {wide}: {got:?}");
                    }
                    let rounds = |got: $half, rough: f64, exact: &dyn Fn() -> BigInt| {
                        if rough.is_finite() && rough != 0.0 {
                            !got.is_nan() && is_nearest(got.to_bits(), &exact(), widen)
                        } else {
                            same(got.into(), rough)
                        }
                    };
                    assert!(rounds(got[10], wide, &|| fixed(wide)), "from_f64({wide}) = {}", got[10]);
                    assert!(rounds(got[11], fused, &|| fixed(a * b) + fixed(c)), "mul_add{x:?} = {}", got[11]);
                }
            }
            let constants = [$half::ONE, $half::EPSILON, $half::MIN, $half::MAX, $half::MIN_POSITIVE, $half::NEG_INFINITY];
            let peers = [Peer::ONE, Peer::EPSILON, Peer::MIN, Peer::MAX, Peer::MIN_POSITIVE, Peer::NEG_INFINITY];
            assert_eq!(constants, peers.map($half::from));
            Ok(())
        }
    };
}

half_test!(
    f16_arithmetic_is_correctly_rounded,
    f16,
    f16_kernel,
    f16_operations
);
half_test!(
    bf16_arithmetic_is_correctly_rounded,
    bf16,
    bf16_kernel,
    bf16_operations
);

fn packed_half_dot_products_accumulate_in_f32() -> Outcome {
    // Eighths, so that every order of summation is exact.
    let mut random = Random::new(6);
    let mut eighths = || (random.below(2001) as f32 - 1000.0) / 8.0;
    let x: Vec<_> = (0..500)
        .map(|_| [[eighths(), eighths()], [eighths(), eighths()]])
        .collect();
    let narrow: Vec<_> = x
        .iter()
        .map(|x| x.map(|pair| pair.map(f16::from_f32)))
        .collect();
    let gpu = crate::support::gpu();
    let (input, mut sums) = (gpu.upload(&narrow)?, gpu.upload(&[100_000.0f32; 500])?);
    launch!(halves::dot_f16x2<<<groups(x.len()), BLOCK>>>(&input, &mut sums))?;
    let wanted: Vec<_> = x
        .iter()
        .map(|[a, b]| 100_000.0 + a[0] * b[0] + a[1] * b[1])
        .collect();
    assert_eq!(sums.to_vec()?, wanted);
    Ok(())
}

/// The manual's example. RDNA 3's result was captured on a Radeon Pro W7900.
fn a_dot_product_that_cancels_is_zero_except_on_rdna_3() -> Outcome {
    let gpu = crate::support::gpu();
    let ones = gpu.upload(&[[[f16::from_f32(1.0); 2]; 2]])?;
    let mut sums = gpu.upload(&[-2.0f32])?;
    launch!(halves::dot_f16x2<<<1, BLOCK>>>(&ones, &mut sums))?;
    let is_rdna_3 = gpu.properties().arch.starts_with("gfx11");
    assert_eq!(sums.to_vec()?, [if is_rdna_3 { f32::EPSILON } else { 0.0 }]);
    Ok(())
}

pub fn tests() -> Vec<Test> {
    tests![
        f16_arithmetic_is_correctly_rounded,
        bf16_arithmetic_is_correctly_rounded,
        packed_half_dot_products_accumulate_in_f32,
        a_dot_product_that_cancels_is_zero_except_on_rdna_3,
    ]
}
