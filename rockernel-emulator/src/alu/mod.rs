//! What each arithmetic instruction computes, whatever its encoding and arch.
//!
//! An operation is a typed function of one lane, named as on RDNA 3 where that has it. The
//! decoder reads operand widths from its signature, and the executor applies the modifiers.

pub(crate) mod atomic;
mod compare;
mod convert;
mod division;
mod dot;
pub(crate) mod float;
mod floating;
pub(crate) mod half_dot;
mod integer;
pub(crate) mod minifloat;
pub(crate) mod rounding;
pub(crate) mod scalar;
mod value;

use std::collections::HashMap;
use std::sync::LazyLock;

pub(crate) use compare::condition;
pub(crate) use value::Type;

/// One 32-bit register across a wave. A wave32 uses the first half.
#[derive(Clone, Copy, Debug)]
#[repr(align(64))]
pub(crate) struct Row(pub [u32; 64]);

impl Row {
    pub const ZERO: Self = Self([0; 64]);
}

/// The indices of a mask's set bits, lowest first.
#[inline(always)]
pub(crate) fn lanes(mut mask: u64) -> impl Iterator<Item = usize> {
    std::iter::from_fn(move || {
        let lane = (mask != 0).then(|| mask.trailing_zeros() as usize & 63);
        mask &= mask.wrapping_sub(1);
        lane
    })
}

/// The operands of a vector operation.
#[derive(Clone, Copy)]
pub(crate) struct Inputs<'a> {
    /// Each operand, and then its upper half if it has 64 bits.
    pub rows: [&'a [Row; 2]; 3],
    /// The lane mask that a `bool` parameter reads.
    pub mask: u64,
    /// The lanes whose results are needed.
    pub active: u64,
    /// Bits of the encoding that choose a variant of the operation.
    pub variant: u32,
    pub saturate: bool,
}

/// The results of a vector operation. Those of inactive lanes are meaningless.
pub(crate) struct Outputs {
    pub low: Row,
    pub high: Row,
    pub flags: u64,
}

/// Computes an operation for a wave.
///
/// # Safety
///
/// It must come from [`Operation::kernel`], which knows what the host can run.
pub(crate) type Kernel = unsafe fn(&Inputs<'_>, &mut Outputs);

/// A vector operation.
#[derive(Debug)]
pub(crate) struct Operation {
    pub name: &'static str,
    /// Those that are registers come first.
    pub parameters: &'static [Type],
    pub result: Type,
    /// Whether it also gives each lane a bit: a carry or a comparison.
    pub flag: bool,
    /// Visits the active lanes one by one.
    sparse: Kernel,
    /// Computes 32 lanes at a time with the host's vector instructions.
    dense: Option<Kernel>,
}

impl Operation {
    pub fn named(name: &str) -> Option<&'static Self> {
        static ALL: LazyLock<HashMap<&str, &Operation>> = LazyLock::new(|| {
            let tables = [
                integer::ALL,
                floating::ALL,
                convert::ALL,
                compare::ALL,
                dot::ALL,
            ];
            tables
                .into_iter()
                .flatten()
                .map(|op| (op.name, op))
                .collect()
        });
        ALL.get(name).copied()
    }

    pub fn kernel(&self) -> Kernel {
        self.dense
            .filter(|_| host_has_vectors())
            .unwrap_or(self.sparse)
    }
}

/// Whether functions compiled for AVX2 and FMA can run. Other hosts need no detection.
pub(crate) fn host_has_vectors() -> bool {
    #[cfg(target_arch = "x86_64")]
    return is_x86_feature_detected!("avx2") && is_x86_feature_detected!("fma");
    #[cfg(not(target_arch = "x86_64"))]
    true
}

/// Defines `ALL`, a table of operations. The common ones are marked `dense`, which costs build time.
macro_rules! operations {
    ($($speed:ident $name:literal ($($arg:tt: $ty:ty),*) -> $result:ty $body:block)*) => {
        pub(super) static ALL: &[$crate::alu::Operation] = &[$({
            use $crate::alu::value::{Output, Parameter};
            use $crate::alu::{Inputs, Outputs};

            #[inline(always)]
            fn lane(inputs: &Inputs<'_>, outputs: &mut Outputs, lane: usize) -> bool {
                let mut slot = 0;
                $(
                    slot += 1;
                    let $arg = <$ty as Parameter>::get(inputs, slot - 1, lane);
                )*
                let result: $result = $body;
                result.put(outputs, lane)
            }

            fn sparse(inputs: &Inputs<'_>, outputs: &mut Outputs) {
                let mut flags = 0;
                for index in $crate::alu::lanes(inputs.active) {
                    flags |= u64::from(lane(inputs, outputs, index)) << index;
                }
                outputs.flags = flags;
            }

            $crate::alu::Operation {
                name: $name,
                parameters: &[$(<$ty as Parameter>::TYPE),*],
                result: <$result as Output>::TYPE,
                flag: <$result as Output>::FLAG,
                sparse,
                dense: $crate::alu::operations!(@$speed lane),
            }
        }),*];
    };
    (@sparse $lane:ident) => { None };
    (@dense $lane:ident) => {{
        #[cfg_attr(target_arch = "x86_64", target_feature(enable = "avx2,fma"))]
        unsafe fn dense(inputs: &$crate::alu::Inputs<'_>, outputs: &mut $crate::alu::Outputs) {
            let inputs = *inputs;
            let (mut first, mut all) = (0, 0);
            loop {
                let mut flags = 0;
                for index in 0..32 {
                    flags |= u32::from($lane(&inputs, outputs, (first & 32) + index)) << index;
                }
                all |= u64::from(flags) << (first & 32);
                first += 32;
                // A trip count that the compiler cannot bound keeps it from unrolling this loop.
                if inputs.active.unbounded_shr(first as u32) == 0 {
                    break;
                }
            }
            outputs.flags = all;
        }
        Some(dense)
    }};
}
use operations;
