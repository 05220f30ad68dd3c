//! Sends float operations to the device library, where LLVM would lower them inexactly or not at all.
//!
//! The library's routines are named `__rockernel_math_NAME_TYPE`. They depend on every rounding being as
//! written, so they stay calls until the kernels' float options have been applied.

use rockernel_device::abi::symbols::MATH_PREFIX;

use crate::error::Result;
use crate::llvm::{Attribute, Builder, Element, Module, Opcode, Value};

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

pub(crate) fn redirect(module: &Module<'_>) -> Result<()> {
    module.link(include_bytes!("library/bfloat.ll"))?;
    if replace_all(module) {
        module.run("function(scalarizer)")?;
        replace_all(module);
    }
    Ok(())
}

/// Returns whether an operation was left because it works on vectors.
fn replace_all(module: &Module<'_>) -> bool {
    let mut vectors = false;
    for instruction in module.instructions() {
        let Some((name, typed)) = routine_for(instruction) else {
            continue;
        };
        match float_name(typed)
            .and_then(|float| module.function(&format!("{MATH_PREFIX}{name}_{float}")))
        {
            Some(routine) => call_instead(instruction, routine),
            None => vectors |= typed.vector_len().is_some(),
        }
    }
    let (single, double) = (module.context.f32_type(), module.context.f64_type());
    for (name, arity, intrinsic) in INSTRUCTIONS {
        for (suffix, ty, float) in [("f", single, "f32"), ("", double, "f64")] {
            let Some(function) = module.function(&format!("{name}{suffix}")) else {
                continue;
            };
            let name = format!("llvm.{intrinsic}.{float}");
            let intrinsic = module.function_or_declare(&name, ty.function(&vec![ty; arity]));
            for call in function.calls() {
                call_instead(call, intrinsic);
            }
        }
    }
    vectors
}

/// The routine that may stand for an instruction, and the value whose float type picks its variant.
fn routine_for(instruction: Value<'_>) -> Option<(&'static str, Value<'_>)> {
    match instruction.opcode()? {
        Opcode::FRem => Some(("rem", instruction)),
        Opcode::UIToFP => Some(("from_u128", instruction)),
        Opcode::SIToFP => Some(("from_i128", instruction)),
        Opcode::FPToUI => Some(("to_u128", instruction.operand(0))),
        Opcode::FPToSI => Some(("to_i128", instruction.operand(0))),
        Opcode::Call => {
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
            Some((name, instruction.operand(0)))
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
pub(crate) fn float_name(value: Value<'_>) -> Option<&'static str> {
    match (value.element(), value.vector_len()) {
        (Element::Float, None) => Some("f32"),
        (Element::Double, None) => Some("f64"),
        _ => None,
    }
}

/// Replaces an instruction with a call of `function` on its operands, if all the types agree. That leaves
/// the casts of narrower integers alone, and whatever only shares a name with a C function.
pub(crate) fn call_instead<'ctx>(instruction: Value<'ctx>, function: Value<'ctx>) {
    let arguments = instruction.arguments();
    let parameters = Vec::from_iter(arguments.iter().map(|argument| argument.ty()));
    let signature = instruction.ty().function(&parameters);
    if signature == function.value_type() {
        instruction
            .replace_with(Builder::before(instruction).call_as(signature, function, &arguments));
    }
}

/// Whether a function is one that nothing calls until `fast_math` is applied.
pub(crate) fn is_approximation(name: &str) -> bool {
    name.strip_prefix(MATH_PREFIX)
        .is_some_and(|name| name.starts_with("fast_"))
}

pub(crate) fn routines<'ctx>(module: &Module<'ctx>) -> impl Iterator<Item = Value<'ctx>> {
    module
        .functions()
        .into_iter()
        .filter(|function| function.name().starts_with(MATH_PREFIX))
}

/// Keeps the routines from being inlined, and exports them so that their signatures stay as they are.
pub(crate) fn hold(module: &Module<'_>) {
    for routine in routines(module) {
        routine.set_exported(true);
        routine.add_attribute(Attribute::NoInline);
    }
}

/// What a `fast_math` kernel calls in place of the routine with this name.
pub(crate) fn approximation<'ctx>(module: &Module<'ctx>, routine: &str) -> Option<Value<'ctx>> {
    module.function(&format!(
        "{MATH_PREFIX}fast_{}",
        routine.strip_prefix(MATH_PREFIX)?
    ))
}

/// Inlines the routines, since a call would cost a kernel its stack.
pub(crate) fn release(module: &Module<'_>) -> Result<()> {
    for routine in routines(module) {
        routine.set_exported(false);
        routine.force_inline();
    }
    module.run("always-inline")
}
