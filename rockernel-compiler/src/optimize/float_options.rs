//! Applies `#[kernel(fuse)]` and `#[kernel(fast_math)]`.
//!
//! ```text
//!                                     fuse             fast_math
//! fmul                           →    fmul contract    fmul reassoc nsz arcp contract
//! fdiv float                     →    fdiv             fdiv reassoc nsz arcp contract afn
//! @__rockernel_math_sin_f32      →    the same         @__rockernel_math_fast_sin_f32
//! ```
//!
//! It runs when LLVM has inlined what it will, so a helper takes on the options of each kernel that it went
//! into. A function that is still called gets only what all the kernels that reach it allow. The math routines must
//! still be calls, and they are left alone with all that they call.

use std::collections::HashMap;

use rockernel_device::abi::KernelRecord;

use crate::analysis::reach::Reach;
use crate::kernel::Kernel;
use crate::llvm::{Element, FastMath, Module, Opcode, Value};
use crate::lower::math;
use crate::workarounds;

/// The operations that a fused multiply-add can take in.
const FUSABLE: [Opcode; 4] = [Opcode::FAdd, Opcode::FSub, Opcode::FMul, Opcode::FNeg];

/// How far results may differ from those of the code as written. Each allows all that the one before it does.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
enum Freedom {
    Strict,
    Fuse,
    FastMath,
}

impl Freedom {
    fn of(kernel: &Kernel) -> Self {
        if kernel.options & KernelRecord::FAST_MATH != 0 {
            Self::FastMath
        } else if kernel.options & KernelRecord::FUSE != 0 {
            Self::Fuse
        } else {
            Self::Strict
        }
    }
}

pub(crate) fn apply(module: &Module<'_>, kernels: &[Kernel]) {
    let mut allowed = HashMap::new();
    for kernel in kernels {
        if let Some(function) = module.function(&kernel.listing.symbol) {
            restrict(&mut allowed, function, Freedom::of(kernel));
        }
    }
    for routine in math::routines(module) {
        restrict(&mut allowed, routine, Freedom::Strict);
    }
    for (function, freedom) in allowed {
        match freedom {
            Freedom::Strict => {}
            Freedom::Fuse => allow_fusing(function),
            Freedom::FastMath => allow_fast_math(module, function),
        }
    }
}

/// Allows `root`, and all that it reaches, no more than `freedom`.
fn restrict<'ctx>(
    allowed: &mut HashMap<Value<'ctx>, Freedom>,
    root: Value<'ctx>,
    freedom: Freedom,
) {
    for function in Reach::from(root).globals() {
        let least = allowed.entry(function).or_insert(freedom);
        *least = freedom.min(*least);
    }
}

/// Divisions and roots get no flag, since AMD's back end would take `contract` as leave to approximate them.
fn allow_fusing(function: Value<'_>) {
    for instruction in function.instructions() {
        if instruction.is_any_of(&FUSABLE) {
            instruction.add_fast_math(FastMath::CONTRACT);
        }
    }
}

fn allow_fast_math<'ctx>(module: &Module<'ctx>, function: Value<'ctx>) {
    let algebraic = FastMath::CONTRACT
        | FastMath::REASSOCIATE
        | FastMath::RECIPROCAL
        | FastMath::NO_SIGNED_ZEROS;
    for instruction in function.instructions() {
        if instruction.is_any_of(&FUSABLE) {
            instruction.add_fast_math(algebraic);
        } else if instruction.is(Opcode::FDiv) || instruction.calls_intrinsic(&["llvm.sqrt."]) {
            // Only `f32` is approximated. The approximate `f64` division gives NaN for a zero or infinite divisor.
            let flags = match (instruction.element(), instruction.vector_len()) {
                (Element::Float, None) => algebraic | FastMath::APPROXIMATE,
                _ => algebraic,
            };
            instruction.add_fast_math(flags);
        } else if instruction.is(Opcode::AtomicRMW) {
            workarounds::allow_combining(instruction);
        } else {
            math::approximate(module, instruction);
        }
    }
}
