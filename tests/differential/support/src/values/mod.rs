//! What the kernels of the `values` generator are built from. They import all of it.

#[cfg(not(any(target_arch = "amdgpu", target_arch = "nvptx64")))]
pub mod host;

use core::ops::{BitAnd, BitOr, Not};

use rockernel::prelude::*;

/// How many rows of inputs any work-item may look up.
pub const TABLE_ROWS: usize = 256;

/// The size of the largest workgroup.
pub const MOST_WORK_ITEMS: usize = 256;

macro_rules! row {
    ($(#[$doc:meta])* $name:ident, $slots:literal) => {
        $(#[$doc])*
        #[derive(Bits, Clone, Copy, Debug, Default)]
        #[repr(C)]
        #[allow(missing_docs, reason = "each field is named after its type")]
        pub struct $name {
            pub u64: [u64; $slots],
            pub f64: [f64; $slots],
            pub u32: [u32; $slots],
            pub f32: [f32; $slots],
            pub u16: [u16; $slots],
            pub f16: [f16; $slots],
            pub bf16: [bf16; $slots],
            pub u8: [u8; $slots],
        }
    };
}

row! {
    /// The inputs of a work-item, of a workgroup or of a launch. No float is a signalling NaN.
    Input, 8
}

row! {
    /// The results of a work-item. The host takes any two NaNs for equal.
    Output, 32
}

/// Takes from a float what Rust or a GPU leaves open.
pub trait Settle {
    /// The same value, but a NaN has a known sign and payload.
    fn settled(self) -> Self;

    /// The same value if it is a normal number, else 0.1.
    fn normal(self) -> Self;
}

macro_rules! settle {
    ($($float:ident: $tenth:expr),*) => {$(
        impl Settle for $float {
            #[inline(always)]
            fn settled(self) -> Self {
                // A choice between integers, since LLVM may take any NaN for any other.
                Self::from_bits(if self.is_nan() { Self::NAN.to_bits() } else { self.to_bits() })
            }

            #[inline(always)]
            fn normal(self) -> Self {
                if self.is_finite() && self.abs() >= Self::MIN_POSITIVE { self } else { $tenth }
            }
        }
    )*};
}

settle!(f16: f16::from_f32(0.1), bf16: bf16::from_f32(0.1), f32: 0.1, f64: 0.1);

/// Makes 128 bits from the input at `slot` and the next.
#[inline(always)]
pub fn wide(words: &[u64; 8], slot: usize) -> u128 {
    u128::from(words[slot]) | u128::from(words[(slot + 1) % 8]) << 64
}

/// Makes a result from 128 bits.
#[inline(always)]
pub fn fold(value: u128) -> u64 {
    value as u64 ^ ((value >> 64) as u64).rotate_left(7)
}

/// Adds a value to a running hash.
#[inline(always)]
pub fn mix(hash: u32, value: u64) -> u32 {
    let folded = value as u32 ^ ((value >> 32) as u32).rotate_left(7);
    hash.rotate_left(5).wrapping_add(folded)
}

/// Takes `ones` where `mask` has ones, and `zeros` elsewhere.
#[inline(always)]
pub fn select_bits<T>(mask: T, ones: T, zeros: T) -> T
where
    T: BitAnd<Output = T> + BitOr<Output = T> + Not<Output = T> + Copy,
{
    mask & ones | !mask & zeros
}

/// The lane from which `wave::shuffle` takes its value, in a wave of this size.
#[inline(always)]
pub fn source_of_shuffle(_lane: usize, from: usize, size: usize) -> usize {
    from % size
}

/// The same for `wave::shuffle_xor`.
#[inline(always)]
pub fn source_of_shuffle_xor(lane: usize, mask: usize, size: usize) -> usize {
    (lane ^ mask) % size
}

/// The same for `wave::shuffle_up`.
#[inline(always)]
pub fn source_of_shuffle_up(lane: usize, by: usize, _size: usize) -> usize {
    lane.checked_sub(by).unwrap_or(lane)
}

/// The same for `wave::shuffle_down`.
#[inline(always)]
pub fn source_of_shuffle_down(lane: usize, by: usize, size: usize) -> usize {
    if lane + by < size { lane + by } else { lane }
}

/// Defines `check`, which compares a kernel with its twin: the same statements over the model of lanes.
#[macro_export]
macro_rules! twin {
    (
        $kernel:ident, seed = $seed:literal, workgroup_size = $size:expr, reads = $reads:literal,
        |$given:ident, $inputs:ident, $out:ident,
         $floats:ident, $doubles:ident, $words:ident, $longs:ident, $tile:ident| $body:block
    ) => {
        $crate::on_host! {
            pub fn check(gpus: &[$crate::Gpu]) -> $crate::Verdict {
                use $crate::values::host::{self, reach, wave, workgroup, workitem};

                async fn twin(memory: &host::Memory, $out: &mut $crate::values::Output) {
                    let host::Memory {
                        given: $given, inputs: $inputs, tile: $tile,
                        floats: $floats, doubles: $doubles, words: $words, longs: $longs,
                    } = memory;
                    $body
                }

                let subject = host::Subject {
                    seed: $seed,
                    workgroup_size: $size,
                    reads: $reads,
                    twin: |memory, out| host::Box::pin(twin(memory, out)),
                    launch: |launch, given, on| {
                        $kernel().launch(
                            launch, given, &on.inputs, &mut on.outputs,
                            &mut on.floats, &mut on.doubles, &mut on.words, &mut on.longs,
                        )
                    },
                };
                subject.compare(gpus)
            }
        }
    };
}
