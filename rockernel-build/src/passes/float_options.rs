//! Applies `#[kernel(fuse)]` and `#[kernel(fast_math)]`.
//!
//! It runs when LLVM has inlined what it will, so a helper takes on the options of each kernel that it went
//! into. A function that is still called gets only what all the kernels that reach it allow.

use std::collections::HashMap;

use llvm_sys::core::*;
use llvm_sys::*;
use rockernel_device::abi::KernelRecord;

use super::{Kernel, math};
use crate::ir::{Reach, Unit, Value};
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

pub(super) fn apply(unit: &Unit<'_>, kernels: &[Kernel]) {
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
        if let Some(function) = unit.function(&kernel.listing.symbol) {
            limit(function, Freedom::of(kernel));
        }
    }
    for routine in math::routines(unit) {
        limit(routine, Freedom::Strict);
    }
    for (function, freedom) in allowed
        .into_iter()
        .filter(|(_, freedom)| *freedom > Freedom::Strict)
    {
        for instruction in function.instructions() {
            relax(unit, instruction, freedom);
        }
    }
}

/// Never sets `nnan` or `ninf`, which would make a NaN or an infinity poison.
fn relax<'ctx>(unit: &Unit<'ctx>, instruction: Value<'ctx>, freedom: Freedom) {
    const ALGEBRAIC: LLVMFastMathFlags = LLVMFastMathAllowContract
        | LLVMFastMathAllowReassoc
        | LLVMFastMathAllowReciprocal
        | LLVMFastMathNoSignedZeros;
    let callee = instruction.callee().map(Value::name).unwrap_or_default();
    let opcode = instruction.opcode().expect("an instruction");
    let fusable = matches!(
        opcode,
        LLVMOpcode::LLVMFAdd | LLVMOpcode::LLVMFSub | LLVMOpcode::LLVMFMul | LLVMOpcode::LLVMFNeg
    );
    let slow = opcode == LLVMOpcode::LLVMFDiv || callee.starts_with("llvm.sqrt.");
    let flags = match freedom {
        // On a division or a root, AMD's back end would take `contract` as leave to approximate.
        Freedom::Fuse if fusable => LLVMFastMathAllowContract,
        // The approximate `f64` division gives NaN for a zero or infinite divisor.
        Freedom::FastMath if slow && math::float_name(instruction) == Some("f32") => {
            ALGEBRAIC | LLVMFastMathApproxFunc
        }
        Freedom::FastMath if slow || fusable => ALGEBRAIC,
        Freedom::FastMath if opcode == LLVMOpcode::LLVMAtomicRMW => {
            return workarounds::allow_combining(unit, instruction);
        }
        Freedom::FastMath => {
            if let Some(approximation) = math::approximation(unit, &callee) {
                math::call_instead(unit, instruction, approximation);
            }
            return;
        }
        _ => return,
    };
    // SAFETY: each of those instructions is a float operation.
    unsafe {
        LLVMSetFastMathFlags(
            instruction.raw(),
            LLVMGetFastMathFlags(instruction.raw()) | flags,
        )
    };
}
