//! Sends float operations to the device library, where LLVM would lower them inexactly or not at all.
//!
//! The library's routines are named `__rockernel_math_NAME_TYPE`. They depend on every rounding being as
//! written, so they stay calls until the kernels' float options have been applied.

use inkwell::values::FunctionValue;
use llvm_sys::LLVMOpcode;
use llvm_sys::core::*;
use llvm_sys::debuginfo::LLVMInstructionGetDebugLoc;

use crate::error::Result;
use crate::ir::{Unit, Value};

const ROUTINE: &str = "__rockernel_math_";

/// The library's name for each function that C and LLVM call something else.
const RENAMED: [(&str, &str); 6] = [
    ("log", "ln"),
    ("log1p", "ln_1p"),
    ("expm1", "exp_m1"),
    ("pow", "powf"),
    ("fmod", "rem"),
    ("tgamma", "gamma"),
];

/// The functions that all three call the same.
const COMMON: [&str; 22] = [
    "sin", "cos", "tan", "asin", "acos", "atan", "atan2", "sinh", "cosh", "tanh", "asinh", "acosh",
    "atanh", "exp", "exp2", "log2", "log10", "cbrt", "hypot", "erf", "erfc", "powi",
];

/// C functions that are instructions, each with its number of arguments and its intrinsic.
/// `compiler_builtins` has them in software.
const INSTRUCTIONS: [(&str, usize, &str); 11] = [
    ("sqrt", 1, "sqrt"),
    ("fabs", 1, "fabs"),
    ("floor", 1, "floor"),
    ("ceil", 1, "ceil"),
    ("trunc", 1, "trunc"),
    ("round", 1, "round"),
    ("rint", 1, "rint"),
    ("copysign", 2, "copysign"),
    ("fmin", 2, "minnum"),
    ("fmax", 2, "maxnum"),
    ("fma", 3, "fma"),
];

pub(super) fn redirect(unit: &Unit<'_>) -> Result<()> {
    unit.link(include_bytes!("../library/bfloat.ll"))?;
    if replace_all(unit) {
        unit.run("function(scalarizer)")?;
        replace_all(unit);
    }
    Ok(())
}

/// Returns whether an operation was left because it works on vectors.
fn replace_all(unit: &Unit<'_>) -> bool {
    let mut vectors = false;
    for instruction in unit.functions().into_iter().flat_map(Value::instructions) {
        let Some((name, typed)) = routine_for(instruction) else {
            continue;
        };
        match float_name(typed).and_then(|float| unit.function(&format!("{ROUTINE}{name}_{float}")))
        {
            Some(routine) => call_instead(unit, instruction, routine),
            None => vectors |= is_vector(typed),
        }
    }
    let (single, double) = (unit.context.f32_type(), unit.context.f64_type());
    for (name, arity, intrinsic) in INSTRUCTIONS {
        for (suffix, ty, float) in [("f", single, "f32"), ("", double, "f64")] {
            let Some(function) = unit.function(&format!("{name}{suffix}")) else {
                continue;
            };
            let name = format!("llvm.{intrinsic}.{float}");
            let declare = || {
                unit.module
                    .add_function(&name, ty.fn_type(&vec![ty.into(); arity], false), None)
            };
            let intrinsic: FunctionValue<'_> =
                unit.module.get_function(&name).unwrap_or_else(declare);
            for call in function.calls() {
                call_instead(unit, call, Value::of(intrinsic));
            }
        }
    }
    vectors
}

/// The routine that may stand for an instruction, and the value whose float type picks its variant.
fn routine_for(instruction: Value<'_>) -> Option<(&'static str, Value<'_>)> {
    match instruction.opcode()? {
        LLVMOpcode::LLVMFRem => Some(("rem", instruction)),
        LLVMOpcode::LLVMUIToFP => Some(("from_u128", instruction)),
        LLVMOpcode::LLVMSIToFP => Some(("from_i128", instruction)),
        LLVMOpcode::LLVMFPToUI => Some(("to_u128", instruction.operands()[0])),
        LLVMOpcode::LLVMFPToSI => Some(("to_i128", instruction.operands()[0])),
        LLVMOpcode::LLVMCall => {
            let callee = instruction
                .callee()
                .filter(|callee| callee.is_function())?
                .name();
            let name = match callee
                .strip_prefix("llvm.")
                .map(|rest| rest.split('.').next())
            {
                Some(Some("fptoui")) => "to_u128",
                Some(Some("fptosi")) => "to_i128",
                Some(name) => library_name(name?)?,
                None => {
                    library_name(&callee).or_else(|| library_name(callee.strip_suffix('f')?))?
                }
            };
            Some((name, instruction.operands()[0]))
        }
        _ => None,
    }
}

fn library_name(name: &str) -> Option<&'static str> {
    let mut names = COMMON.into_iter().map(|name| (name, name)).chain(RENAMED);
    names
        .find(|(theirs, _)| *theirs == name)
        .map(|(_, ours)| ours)
}

/// `f32` or `f64`, if the value has one of those types.
pub(super) fn float_name(value: Value<'_>) -> Option<&'static str> {
    // SAFETY: takes any live value.
    match unsafe { LLVMGetTypeKind(LLVMTypeOf(value.raw())) } {
        llvm_sys::LLVMTypeKind::LLVMFloatTypeKind => Some("f32"),
        llvm_sys::LLVMTypeKind::LLVMDoubleTypeKind => Some("f64"),
        _ => None,
    }
}

fn is_vector(value: Value<'_>) -> bool {
    // SAFETY: takes any live value.
    unsafe {
        LLVMGetTypeKind(LLVMTypeOf(value.raw())) == llvm_sys::LLVMTypeKind::LLVMVectorTypeKind
    }
}

/// Replaces an instruction with a call of `function` on its operands, if all the types agree. That leaves
/// the casts of narrower integers alone, and whatever only shares a name with a C function.
pub(super) fn call_instead<'ctx>(
    unit: &Unit<'ctx>,
    instruction: Value<'ctx>,
    function: Value<'ctx>,
) {
    let mut arguments: Vec<_> = instruction.operands().into_iter().map(Value::raw).collect();
    if instruction.is_call() {
        arguments.pop();
    }
    assert!(instruction.is_instruction() && function.is_function());
    let builder = unit.context.create_builder();
    // SAFETY: an instruction and a function, the slices come with their lengths, and the call is built only
    // if it has the function's type.
    let call = unsafe {
        let mut types: Vec<_> = arguments
            .iter()
            .map(|&argument| LLVMTypeOf(argument))
            .collect();
        let (count, builder) = (types.len() as u32, builder.as_mut_ptr());
        let signature =
            LLVMFunctionType(LLVMTypeOf(instruction.raw()), types.as_mut_ptr(), count, 0);
        if signature != LLVMGlobalGetValueType(function.raw()) {
            return;
        }
        LLVMPositionBuilderBefore(builder, instruction.raw());
        LLVMSetCurrentDebugLocation2(builder, LLVMInstructionGetDebugLoc(instruction.raw()));
        Value::from_raw(LLVMBuildCall2(
            builder,
            signature,
            function.raw(),
            arguments.as_mut_ptr(),
            count,
            c"".as_ptr(),
        ))
    };
    if let Some(call) = call {
        instruction.replace_with(call);
    }
}

/// Whether a function is one that nothing calls until `fast_math` is applied.
pub(super) fn is_approximation(name: &str) -> bool {
    name.strip_prefix(ROUTINE)
        .is_some_and(|name| name.starts_with("fast_"))
}

pub(super) fn routines<'ctx>(unit: &Unit<'ctx>) -> impl Iterator<Item = Value<'ctx>> {
    unit.functions()
        .into_iter()
        .filter(|function| function.name().starts_with(ROUTINE))
}

/// Keeps the routines from being inlined, and exports them so that their signatures stay as they are.
pub(super) fn hold(unit: &Unit<'_>) {
    for routine in routines(unit) {
        routine.set_exported(true);
        routine.add_attribute("noinline");
    }
}

/// What a `fast_math` kernel calls in place of the routine with this name.
pub(super) fn approximation<'ctx>(unit: &Unit<'ctx>, routine: &str) -> Option<Value<'ctx>> {
    unit.function(&format!("{ROUTINE}fast_{}", routine.strip_prefix(ROUTINE)?))
}

/// Inlines the routines, since a call would cost a kernel its stack.
pub(super) fn release(unit: &Unit<'_>) -> Result<()> {
    for routine in routines(unit) {
        routine.set_exported(false);
        routine.force_inline();
    }
    unit.run("always-inline")
}
