//! Sends float operations to the device library, where LLVM would lower them inexactly or not at all.
//!
//! ```text
//! call float @llvm.sin.f32(float %x)    →    call float @__rockernel_math_sin_f32(float %x)
//! frem double %x, %y                    →    call double @__rockernel_math_rem_f64(double %x, double %y)
//! call float @sqrtf(float %x)           →    call float @llvm.sqrt.f32(float %x)
//! ```
//!
//! The library's routines are named `__rockernel_math_NAME_TYPE`, and [`redirect`] needs all of them in the module.
//! It leaves alone what an instruction computes exactly, and the casts of integers narrower than 128 bits.
//!
//! The routines depend on every rounding being as written. So [`hold`] keeps them as calls until the kernels' float
//! options have been applied, and [`release`] then inlines them.

use std::collections::HashMap;

use rockernel_device::abi::symbols::MATH_PREFIX;

use crate::error::Result;
use crate::llvm::{Attribute, Builder, Element, Module, Opcode, Value};

/// What follows [`MATH_PREFIX`] in the name of a routine for kernels with `fast_math`.
const APPROXIMATE: &str = "fast_";

/// The functions that C, LLVM and the library all call the same.
const COMMON_NAMES: [&str; 22] = [
    "sin", "cos", "tan", "asin", "acos", "atan", "atan2", "sinh", "cosh", "tanh", "asinh", "acosh",
    "atanh", "exp", "exp2", "log2", "log10", "cbrt", "hypot", "erf", "erfc", "powi",
];

/// A function of C that the GPU has an instruction for. `compiler_builtins` has it in software.
struct Native {
    /// The name for `double`. That for `float` ends in another `f`.
    c_name: &'static str,
    intrinsic: &'static str,
    arity: usize,
}

impl Native {
    const ALL: [Self; 11] = [
        Self::new("sqrt", "sqrt", 1),
        Self::new("fabs", "fabs", 1),
        Self::new("floor", "floor", 1),
        Self::new("ceil", "ceil", 1),
        Self::new("trunc", "trunc", 1),
        Self::new("round", "round", 1),
        Self::new("rint", "rint", 1),
        Self::new("copysign", "copysign", 2),
        Self::new("fmin", "minnum", 2),
        Self::new("fmax", "maxnum", 2),
        Self::new("fma", "fma", 3),
    ];

    const fn new(c_name: &'static str, intrinsic: &'static str, arity: usize) -> Self {
        Self {
            c_name,
            intrinsic,
            arity,
        }
    }
}

/// An instruction that a routine may stand for.
struct Operation<'ctx> {
    /// The `NAME` of the routine.
    name: &'static str,
    /// The operand or result whose type is the `TYPE` of the routine.
    float: Value<'ctx>,
}

/// Replaces float operations with calls of the routines. It also defines the markers for `bf16`.
pub(crate) fn redirect(module: &Module<'_>) -> Result<()> {
    module.link(include_bytes!("library/bfloat.ll"))?;
    let has_vectors = call_routines(module);
    call_intrinsics(module);
    if has_vectors {
        // The routines take scalars.
        module.run("function(scalarizer)")?;
        call_routines(module);
    }
    Ok(())
}

/// Returns whether an operation was left because it works on vectors.
fn call_routines(module: &Module<'_>) -> bool {
    let functions = module.functions().into_iter();
    let names = HashMap::from_iter(
        functions.filter_map(|function| Some((function, routine_for(&function.name())?))),
    );
    let mut has_vectors = false;
    for instruction in module.instructions() {
        let Some(Operation { name, float }) = operation(instruction, &names) else {
            continue;
        };
        let symbol = float_name(float).map(|ty| format!("{MATH_PREFIX}{name}_{ty}"));
        match symbol.and_then(|symbol| module.function(&symbol)) {
            Some(routine) => call_instead(instruction, routine),
            None => has_vectors |= float.vector_len().is_some(),
        }
    }
    has_vectors
}

/// Replaces the calls of each [`Native`] function.
fn call_intrinsics(module: &Module<'_>) {
    for native in Native::ALL {
        for (c_suffix, ty, overload) in [
            ("f", module.context.f32_type(), "f32"),
            ("", module.context.f64_type(), "f64"),
        ] {
            let Some(function) = module.function(&format!("{}{c_suffix}", native.c_name)) else {
                continue;
            };
            let name = format!("llvm.{}.{overload}", native.intrinsic);
            let intrinsic = module.function_or_declare(&name, ty.function(&vec![ty; native.arity]));
            for call in function.calls() {
                call_instead(call, intrinsic);
            }
        }
    }
}

/// `names` has the routine's name for each function that one may stand for.
fn operation<'ctx>(
    instruction: Value<'ctx>,
    names: &HashMap<Value<'ctx>, &'static str>,
) -> Option<Operation<'ctx>> {
    let (name, float) = match instruction.opcode()? {
        Opcode::FRem => ("rem", instruction),
        Opcode::UIToFP => ("from_u128", instruction),
        Opcode::SIToFP => ("from_i128", instruction),
        Opcode::FPToUI => ("to_u128", instruction.operand(0)),
        Opcode::FPToSI => ("to_i128", instruction.operand(0)),
        Opcode::Call => (*names.get(&instruction.callee()?)?, instruction.operand(0)),
        _ => return None,
    };
    Some(Operation { name, float })
}

/// The `NAME` of the routines that stand for the intrinsic or C function with this symbol.
fn routine_for(symbol: &str) -> Option<&'static str> {
    let Some(intrinsic) = symbol.strip_prefix("llvm.") else {
        // The whole name comes first, since `erf` itself ends in the suffix for `float`.
        return library_name(symbol).or_else(|| library_name(symbol.strip_suffix('f')?));
    };
    match intrinsic.split('.').next()? {
        "fptoui" => Some("to_u128"),
        "fptosi" => Some("to_i128"),
        name => library_name(name),
    }
}

/// The library's name for a function of C or LLVM.
fn library_name(name: &str) -> Option<&'static str> {
    match name {
        "log" => Some("ln"),
        "log1p" => Some("ln_1p"),
        "expm1" => Some("exp_m1"),
        "pow" => Some("powf"),
        "fmod" => Some("rem"),
        "tgamma" => Some("gamma"),
        _ => COMMON_NAMES.into_iter().find(|common| *common == name),
    }
}

/// `f32` or `f64`, if the value has one of those types.
fn float_name(value: Value<'_>) -> Option<&'static str> {
    match (value.element(), value.vector_len()) {
        (Element::Float, None) => Some("f32"),
        (Element::Double, None) => Some("f64"),
        _ => None,
    }
}

/// Replaces an instruction with a call of `function` on its operands, if all the types agree. That leaves
/// the casts of narrower integers alone, and whatever only shares a name with a C function.
fn call_instead<'ctx>(instruction: Value<'ctx>, function: Value<'ctx>) {
    let arguments = instruction.arguments();
    let parameters = Vec::from_iter(arguments.iter().map(|argument| argument.ty()));
    let signature = instruction.ty().function(&parameters);
    if signature == function.value_type() {
        let call = Builder::before(instruction).call_as(signature, function, &arguments);
        instruction.replace_with(call);
    }
}

/// The routines that the module has, approximations included.
pub(crate) fn routines<'ctx>(module: &Module<'ctx>) -> Vec<Value<'ctx>> {
    let mut functions = module.functions();
    functions.retain(|function| function.name().starts_with(MATH_PREFIX));
    functions
}

/// Whether a function is one that nothing calls until `fast_math` is applied.
pub(crate) fn is_approximation(name: &str) -> bool {
    name.strip_prefix(MATH_PREFIX)
        .is_some_and(|name| name.starts_with(APPROXIMATE))
}

/// If an instruction calls a routine that has an approximation, calls that in its place.
pub(crate) fn approximate<'ctx>(module: &Module<'ctx>, instruction: Value<'ctx>) {
    if let Some(callee) = instruction.callee()
        && let Some(name) = callee.name().strip_prefix(MATH_PREFIX)
        && let Some(approximation) = module.function(&format!("{MATH_PREFIX}{APPROXIMATE}{name}"))
    {
        call_instead(instruction, approximation);
    }
}

/// Keeps the routines from being inlined, and exports them so that their signatures stay as they are.
pub(crate) fn hold(module: &Module<'_>) {
    for routine in routines(module) {
        routine.set_exported(true);
        routine.add_attribute(Attribute::NoInline);
    }
}

/// Inlines the routines, since a call would cost a kernel its stack.
pub(crate) fn release(module: &Module<'_>) -> Result<()> {
    for routine in routines(module) {
        routine.set_exported(false);
        routine.force_inline();
    }
    module.run("always-inline")
}
