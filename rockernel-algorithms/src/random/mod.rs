//! Counter-based random numbers, for kernels and the host alike.

#[cfg(host)]
pub(crate) mod fill;
mod normal;
mod parameter;

use rockernel::Bits;

use self::sealed::{FromBlock, FromBlockNormal};
#[cfg(host)]
use crate::kernels::random as kinds;
use crate::kernels::unroll::each;

/// The generator Philox4x32-10 of Salmon, Moraes, Dror and Shaw. It is not for cryptography.
///
/// A seed has 2^64 streams, and a stream 2^64 blocks of 128 bits, any of which takes the same time to
/// make. Each draw uses one block. Every GPU and the host draw the same bits.
///
/// A kernel takes a `Philox`, and gives each item of work a stream of its own. Its launch takes
/// `&mut random`, and moves that on to another seed, so no two launches draw the same numbers. Nor do two
/// replays of a graph. To draw the same numbers again, `clone` the generator first.
///
/// ```
/// use rockernel_algorithms::Philox;
///
/// let mut random = Philox::new(0);
/// assert_eq!(random.uniform::<u32>(), [0x6627e8d5, 0xe169c58d, 0xbc57ac4c, 0x9b00dbd8]);
/// let [x, y] = random.with_stream(7).uniform::<f64>();
/// assert!(x != y && (0.0..1.0).contains(&x));
/// ```
#[doc(alias("rand", "rng", "rocRAND", "cuRAND"))]
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Philox {
    seed: u64,
    stream: u64,
    position: u64,
}

impl Philox {
    /// The start of a seed's stream 0.
    #[inline]
    pub const fn new(seed: u64) -> Self {
        Self {
            seed,
            stream: 0,
            position: 0,
        }
    }

    /// The same seed and position, in another stream.
    ///
    /// It is a copy, so `self` does not move on when it is used. Pass a launch the generator itself.
    #[inline]
    #[must_use]
    pub const fn with_stream(&self, stream: u64) -> Self {
        Self { stream, ..*self }
    }

    /// Its seed, stream and position, to keep in a buffer or a file.
    #[inline]
    pub const fn state(&self) -> [u64; 3] {
        [self.seed, self.stream, self.position]
    }

    /// The generator that has this [`state`](Self::state).
    #[inline]
    pub const fn from_state(state: [u64; 3]) -> Self {
        let [seed, stream, position] = state;
        Self {
            seed,
            stream,
            position,
        }
    }

    /// The number of blocks drawn or skipped so far, modulo 2^64.
    #[inline]
    pub const fn position(&self) -> u64 {
        self.position
    }

    /// Moves on as if by that many draws. After its last block a stream starts again.
    #[inline]
    pub const fn skip(&mut self, blocks: u64) {
        self.position = self.position.wrapping_add(blocks);
    }

    /// Four values of 32 bits or two of 64: any integers, or floats from 0 up to but not including 1.
    ///
    /// A float is a multiple of 2^-24 or 2^-53.
    #[inline(always)]
    pub fn uniform<T: Uniform>(&mut self) -> T::Block {
        T::uniform(self.next_block())
    }

    /// Four `f32` or two `f64`, normally distributed with mean 0 and variance 1.
    ///
    /// None is beyond ±6.77 or ±9.50. In a `fast_math` kernel the last bits may differ from the host's.
    #[inline(always)]
    pub fn normal<T: Normal>(&mut self) -> T::Block {
        T::normal(self.next_block())
    }

    /// The key is the seed, and the counter is the position and then the stream, low words first.
    #[inline(always)]
    fn next_block(&mut self) -> [u32; 4] {
        let split = |number: u64| [number as u32, (number >> 32) as u32];
        let ([mut a, mut b], [mut c, mut d]) = (split(self.position), split(self.stream));
        let mut key = split(self.seed);
        each::<10>(
            #[inline(always)]
            |_| {
                let first = split(0xd251_1f53 * u64::from(a));
                let second = split(0xcd9e_8d57 * u64::from(c));
                (a, b) = (second[1] ^ b ^ key[0], second[0]);
                (c, d) = (first[1] ^ d ^ key[1], first[0]);
                key[0] = key[0].wrapping_add(0x9e37_79b9);
                key[1] = key[1].wrapping_add(0xbb67_ae85);
            },
        );
        self.skip(1);
        [a, b, c, d]
    }
}

/// What [`Philox`] draws uniformly: `u32`, `u64`, `f32` or `f64`.
#[allow(private_bounds, reason = "sealed, with its items out of reach")]
pub trait Uniform: Bits + FromBlock<<Self as Uniform>::Block> {
    /// The array of them that 128 bits hold.
    type Block: Bits + AsRef<[Self]> + IntoIterator<Item = Self>;
}

/// What [`Philox`] draws from the normal distribution: `f32` or `f64`.
#[allow(private_bounds, reason = "sealed, with its items out of reach")]
pub trait Normal: Uniform + FromBlockNormal<<Self as Uniform>::Block> {}

mod sealed {
    pub(crate) trait FromBlock<B> {
        #[cfg(host)]
        const UNIFORM: u32;
        fn uniform(block: [u32; 4]) -> B;
    }

    pub(crate) trait FromBlockNormal<B> {
        #[cfg(host)]
        const NORMAL: u32;
        fn normal(block: [u32; 4]) -> B;
    }
}

#[inline(always)]
fn join([a, b, c, d]: [u32; 4]) -> [u64; 2] {
    let join = |low: u32, high: u32| u64::from(high) << 32 | u64::from(low);
    [join(a, b), join(c, d)]
}

macro_rules! draws {
    ($($public:ident, $sealed:ident, $constant:ident, $method:ident {
        $([$type:ty; $len:literal], $kind:ident, |$block:pat_param| $body:expr;)*
    })*) => {$($(
        impl $sealed<[$type; $len]> for $type {
            #[cfg(host)]
            const $constant: u32 = kinds::$kind;

            #[inline(always)]
            fn $method($block: [u32; 4]) -> [$type; $len] {
                $body
            }
        }

        draws!($public for $type, $len);
    )*)*};
    (Uniform for $type:ty, $len:literal) => {
        impl Uniform for $type {
            type Block = [$type; $len];
        }
    };
    (Normal for $type:ty, $len:literal) => {
        impl Normal for $type {}
    };
}

draws! {
    Uniform, FromBlock, UNIFORM, uniform {
        [u32; 4], BITS, |block| block;
        [u64; 2], BITS, |block| join(block);
        [f32; 4], UNIFORM_F32, |block| block.map(|bits| (bits >> 8) as f32 * (f32::EPSILON / 2.0));
        [f64; 2], UNIFORM_F64, |block| join(block).map(|bits| (bits >> 11) as f64 * (f64::EPSILON / 2.0));
    }
    Normal, FromBlockNormal, NORMAL, normal {
        [f32; 4], NORMAL_F32, |[a, b, c, d]| {
            let ([a, b], [c, d]) = (normal::pair_f32([a, b]), normal::pair_f32([c, d]));
            [a, b, c, d]
        };
        [f64; 2], NORMAL_F64, |block| normal::pair_f64(join(block));
    }
}
