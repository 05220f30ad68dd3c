//! Random inputs, many of which lie at the edges of their type or of a narrower one.

use std::array::from_fn;

use fastrand::Rng;
use rockernel::{bf16, f16};

use crate::values::Input;

pub fn input(random: &mut Rng) -> Input {
    Input {
        u64: from_fn(|_| integer(random, 64)),
        u32: from_fn(|_| integer(random, 32) as u32),
        u16: from_fn(|_| integer(random, 16) as u16),
        u8: from_fn(|_| integer(random, 8) as u8),
        f64: from_fn(|_| f64::from_bits(float(random, 64, 52))),
        f32: from_fn(|_| f32::from_bits(float(random, 32, 23) as u32)),
        f16: from_fn(|_| f16::from_bits(float(random, 16, 10) as u16)),
        bf16: from_fn(|_| bf16::from_bits(float(random, 16, 7) as u16)),
    }
}

fn integer(random: &mut Rng, width: u32) -> u64 {
    let noise = random.u64(..);
    let short = noise >> (63 - random.u32(..width));
    let sign = 1u64 << (width - 1);
    let narrower_sign = 1u64 << (8 * random.u32(1..=width / 8) - 1);
    let near = random.u64(..3).wrapping_sub(1);
    match random.u32(..20) {
        0 | 1 => 0,
        2 => 1,
        3 | 4 => !0,
        5 | 6 => sign,
        7 => sign.wrapping_add(near),
        8 => narrower_sign.wrapping_neg().wrapping_sub(noise & 1),
        9 => (1u64 << random.u32(..width)).wrapping_add(near),
        10 | 11 => u64::from_le_bytes(noise.to_le_bytes().map(edgy_byte)),
        12..15 => short,
        15 => short.wrapping_neg(),
        _ => noise,
    }
}

fn edgy_byte(noise: u8) -> u8 {
    [0, 0xff, 0x80, 0x7f, 0xff, 0, noise, noise][usize::from(noise % 8)]
}

/// The bits of a float that is often near 1, and sometimes zero, subnormal, huge, infinite or a quiet NaN.
fn float(random: &mut Rng, width: u32, fraction_bits: u32) -> u64 {
    let sign = random.u64(..2) << (width - 1);
    let quiet = 1 << (fraction_bits - 1);
    let infinite = (1 << (width - 1 - fraction_bits)) - 1;
    let bias = infinite / 2;
    let exponent = match random.u32(..24) {
        0..3 => return sign,
        edge @ 3..7 => [0, 1, infinite - 1, infinite][edge as usize - 3],
        7..10 => random.u64(..infinite),
        // Here casts to integers and to `f16` overflow, and `f16` underflows.
        10..12 => (bias + random.u64(7..66)).min(infinite - 1),
        12 => bias.saturating_sub(random.u64(13..27)),
        _ => bias - 4 + random.u64(..14),
    };
    let noise = random.u64(..2 * quiet);
    let fraction = match random.u32(..8) {
        edge @ 0..3 => [0, quiet, 2 * quiet - 1][edge as usize],
        // A short fraction often lies halfway between two values of a narrower type.
        3 | 4 => noise & !0 << random.u32(..fraction_bits),
        _ => noise,
    };
    let fraction = if exponent == infinite {
        fraction & quiet
    } else {
        fraction
    };
    sign | exponent << fraction_bits | fraction
}
