//! What the tests share.

use std::any::type_name;
use std::cmp::Ordering;
use std::fmt::Debug;

use algorithms_kernels::operators::Affine;
use fastrand::Rng;
use rockernel::{Bits, Buffer, Device, DeviceKind, ViewMut};
use rockernel_algorithms::Number;
use test_harness::Outcome;

/// Runs `test` on each device under test, with the same random numbers.
pub fn on_each_device(test: impl Fn(&Device, &mut Rng) -> Outcome) -> Outcome {
    let names = match std::env::var("ROCKERNEL_DEVICE") {
        Ok(name) => vec![name],
        Err(_) => match Device::auto()? {
            gpu if is_real(&gpu) => vec![gpu.name().into()],
            _ => vec!["emu:gfx1100".into(), "emu:gfx942".into()],
        },
    };
    for name in names {
        let outcome = test(&Device::open(&name)?, &mut Rng::with_seed(9));
        outcome.inspect_err(|_| eprintln!("on {name}:"))?;
    }
    Ok(())
}

/// Whether it is a real GPU, on which tests can afford large sizes.
pub fn is_real(gpu: &Device) -> bool {
    gpu.properties().kind != DeviceKind::Emulator
}

/// Values with any bits.
pub fn any<T: Bits>(rng: &mut Rng, len: usize) -> Vec<T> {
    let mut bytes = vec![0u8; len * size_of::<T>()];
    rng.fill(&mut bytes);
    // SAFETY: each read is inside the bytes, and any bytes are a `T`.
    let value = |i| unsafe { bytes.as_ptr().cast::<T>().add(i).read_unaligned() };
    (0..len).map(value).collect()
}

fn bytes<T: Bits>(values: &[T]) -> &[u8] {
    // SAFETY: `Bits` have no padding.
    unsafe { std::slice::from_raw_parts(values.as_ptr().cast(), size_of_val(values)) }
}

/// Compares bit by bit, so that NaNs and the signs of zeros count. It shows the first difference.
pub fn same<T: Bits + Debug>(actual: &[T], expected: &[T], what: impl Debug) -> Outcome {
    let (name, len) = (type_name::<T>(), expected.len());
    if actual.len() != len {
        return Err(format!("{what:?}: {} of {name}, not {len}", actual.len()).into());
    }
    if bytes(actual) == bytes(expected) {
        return Ok(());
    }
    let differs = |&i: &usize| bytes(&actual[i..=i]) != bytes(&expected[i..=i]);
    let i = (0..len).find(differs).unwrap_or(0);
    let (actual, expected) = (actual[i], expected[i]);
    Err(format!("{what:?}: {name} {i} of {len} is {actual:?}, not {expected:?}").into())
}

/// Awkward lengths: none, one, around the wave sizes and `tile`, and a prime over a few tiles. A real
/// GPU also gets many more, at random and up to millions.
pub fn lengths(gpu: &Device, rng: &mut Rng, tile: usize) -> Vec<usize> {
    let is_prime = |n: &usize| (2..=n.isqrt()).all(|factor| !n.is_multiple_of(factor));
    let mut lengths = vec![0, 1, 2, 31, 33, 64, 65, 257, tile - 1, tile, tile + 1];
    lengths.extend((2 * tile + tile / 2..).find(is_prime));
    if is_real(gpu) {
        lengths.extend([32, 63, 255, 256, 32 * tile, 32 * tile + 1, 1_000_003]);
        lengths.extend((4..20).map(|bits| rng.usize(..1 << bits)));
    }
    lengths
}

/// Values on the device, now and then one element into a buffer, so that wide accesses
/// would be misaligned. Guards on both sides show a write beyond the ends.
pub struct Guarded<T> {
    buffer: Buffer<T>,
    guards: [Vec<T>; 2],
}

impl<T: Bits + Debug> Guarded<T> {
    pub fn new(gpu: &Device, rng: &mut Rng, values: &[T]) -> Outcome<Self> {
        let before = if rng.u8(..3) == 0 { 1 } else { 16 };
        let guards = [any(rng, before), any(rng, 16)];
        let buffer = gpu.upload(&[&guards[0], values, &guards[1]].concat())?;
        Ok(Self { buffer, guards })
    }

    pub fn view(&mut self) -> Outcome<ViewMut<'_, T>> {
        let end = self.buffer.len() - self.guards[1].len();
        Ok(self.buffer.view_mut(self.guards[0].len()..end)?)
    }

    pub fn holds(&self, expected: &[T], what: impl Debug) -> Outcome {
        let expected = [&self.guards[0], expected, &self.guards[1]].concat();
        same(
            &self.buffer.to_vec()?,
            &expected,
            (what, "after guards", self.guards[0].len()),
        )
    }
}

/// What the tests need to know of a built-in number.
pub trait Numeric: Number + Debug + PartialOrd {
    /// Values that are easy to get wrong.
    const SPECIAL: &[Self];
    /// What `Sum`, `Min` and `Max` give for no elements.
    const EMPTY: [Self; 3];

    /// A value of which sums and products are exact, in whatever order.
    fn summable(rng: &mut Rng) -> Self;
    fn plus(self, other: Self) -> Self;
    fn times(self, other: Self) -> Self;
    fn order(&self, other: &Self) -> Ordering;

    fn is_nan(&self) -> bool {
        self.partial_cmp(self).is_none()
    }

    /// Any bits, with special values and repeats among them.
    fn awkward(rng: &mut Rng, len: usize) -> Vec<Self> {
        let (mut values, share) = (any(rng, len), [0, 8, 128, 255][rng.usize(..4)]);
        let special = &Self::SPECIAL[..rng.usize(1..=Self::SPECIAL.len())];
        for value in &mut values {
            if rng.u8(..255) < share {
                *value = special[rng.usize(..special.len())];
            }
        }
        values
    }

    /// Whether `self` replaces `best` as the extreme that is `wanted` of it. NaNs lose, and ties.
    fn beats(&self, best: &Self, wanted: Ordering) -> bool {
        !self.is_nan() && (best.is_nan() || self.order(best) == wanted)
    }

    /// The same value, but for any NaN one and the same.
    fn canonical(self) -> Self {
        if self.is_nan() { Self::EMPTY[1] } else { self }
    }
}

macro_rules! integers {
    ($($integer:ty),*) => {$(
        impl Numeric for $integer {
            const SPECIAL: &[Self] = &[Self::MAX, Self::MIN, 0, 1, !0];
            const EMPTY: [Self; 3] = [0, Self::MAX, Self::MIN];

            fn summable(rng: &mut Rng) -> Self {
                rng.u64(..) as Self
            }

            fn plus(self, other: Self) -> Self {
                self.wrapping_add(other)
            }

            fn times(self, other: Self) -> Self {
                self.wrapping_mul(other)
            }

            fn order(&self, other: &Self) -> Ordering {
                self.cmp(other)
            }
        }
    )*};
}

macro_rules! floats {
    ($($float:ty),*) => {$(
        impl Numeric for $float {
            const SPECIAL: &[Self] =
                &[Self::NAN, -Self::NAN, 0.0, -0.0, Self::INFINITY, Self::NEG_INFINITY, Self::MIN_POSITIVE / 4.0];
            const EMPTY: [Self; 3] = [-0.0, Self::NAN, Self::NAN];

            fn summable(rng: &mut Rng) -> Self {
                [-2.0, -1.0, -0.0, 0.0, 1.0, 2.0][rng.usize(..6)]
            }

            fn plus(self, other: Self) -> Self {
                self + other
            }

            fn times(self, other: Self) -> Self {
                self * other
            }

            fn order(&self, other: &Self) -> Ordering {
                self.total_cmp(other)
            }
        }
    )*};
}

integers!(u32, i32, u64, i64, usize, isize);
floats!(f32, f64);

/// Calls a generic function for numbers. The emulator gets those that differ in their kernels or keys.
macro_rules! for_numbers {
    ($test:ident($gpu:ident, $rng:ident)) => {{
        if $crate::support::is_real($gpu) {
            $test::<u32>($gpu, $rng)?;
            $test::<i64>($gpu, $rng)?;
            $test::<usize>($gpu, $rng)?;
            $test::<isize>($gpu, $rng)?;
        }
        $test::<i32>($gpu, $rng)?;
        $test::<u64>($gpu, $rng)?;
        $test::<f32>($gpu, $rng)?;
        $test::<f64>($gpu, $rng)
    }};
}
pub(crate) use for_numbers;

/// Functions whose scales are odd, so that none of them hides those before it.
pub fn affines(rng: &mut Rng, len: usize) -> Vec<Affine> {
    let affine = |_| Affine {
        scale: rng.u32(..) | 1,
        shift: rng.u32(..),
    };
    (0..len).map(affine).collect()
}
