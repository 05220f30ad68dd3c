//! Applies `#[kernel(fuse)]` and `#[kernel(fast_math)]`.
//!
//! It runs when LLVM has inlined what it will, so a helper takes on the options of each kernel that it went
//! into. A function that is still called gets only what all the kernels that reach it allow.

use std::collections::HashMap;

use rockernel_device::abi::KernelRecord;

use crate::analysis::reach::Reach;
use crate::kernel::Kernel;
use crate::llvm::{FastMath, Module, Opcode, Value};
use crate::lower::math;
use crate::workarounds;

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
    let mut allowed: HashMap<Value<'_>, Freedom> = HashMap::new();
    let mut limit = |root, freedom: Freedom| {
        for function in Reach::from(root).globals() {
            allowed
                .entry(function)
                .and_modify(|least| *least = freedom.min(*least))
                .or_insert(freedom);
        }
    };
    for kernel in kernels {
        if let Some(function) = module.function(&kernel.listing.symbol) {
            limit(function, Freedom::of(kernel));
        }
    }
    for routine in math::routines(module) {
        limit(routine, Freedom::Strict);
    }
    for (function, freedom) in allowed
        .into_iter()
        .filter(|(_, freedom)| *freedom > Freedom::Strict)
    {
        for instruction in function.instructions() {
            relax(module, instruction, freedom);
        }
    }
}

fn relax<'ctx>(module: &Module<'ctx>, instruction: Value<'ctx>, freedom: Freedom) {
    let algebraic = FastMath::CONTRACT
        | FastMath::REASSOCIATE
        | FastMath::RECIPROCAL
        | FastMath::NO_SIGNED_ZEROS;
    let callee = instruction.callee().map(Value::name).unwrap_or_default();
    let opcode = instruction.opcode().expect("an instruction");
    let fusable = matches!(
        opcode,
        Opcode::FAdd | Opcode::FSub | Opcode::FMul | Opcode::FNeg
    );
    let slow = opcode == Opcode::FDiv || callee.starts_with("llvm.sqrt.");
    let flags = match freedom {
        // On a division or a root, AMD's back end would take `contract` as leave to approximate.
        Freedom::Fuse if fusable => FastMath::CONTRACT,
        // The approximate `f64` division gives NaN for a zero or infinite divisor.
        Freedom::FastMath if slow && math::float_name(instruction) == Some("f32") => {
            algebraic | FastMath::APPROXIMATE
        }
        Freedom::FastMath if slow || fusable => algebraic,
        Freedom::FastMath if opcode == Opcode::AtomicRMW => {
            return workarounds::allow_combining(instruction);
        }
        Freedom::FastMath => {
            if let Some(approximation) = math::approximation(module, &callee) {
                math::call_instead(instruction, approximation);
            }
            return;
        }
        _ => return,
    };
    instruction.add_fast_math(flags);
}
