//! Gives the `libm` crate the GPU's instructions.
//!
//! `no_std` crates such as glam and num-complex take their square roots from `libm`, which has them in
//! software for a target that it does not know. IEEE 754 fixes the result of each function here, so the
//! instruction gives the same one:
//!
//! ```text
//! call { float, i8 } @sqrt_round(float %x, i8 %mode)    →    { call float @llvm.sqrt.f32(float %x), i8 0 }
//! ```
//!
//! rustc has inlined `libm`'s public functions, so the pass replaces the generic ones behind them. Each of those
//! returns its value and a status. The public functions round to nearest, and drop the status.
//!
//! With a version of `libm` whose functions are named or typed otherwise, the software stays. The test
//! `glam_takes_its_square_root_with_the_instruction` then fails.

use crate::analysis::reach::demangle;
use crate::error::Result;
use crate::llvm::Module;

/// The module that has the generic functions, as a path and as it is in a symbol.
const MODULE: &str = "libm::math::generic::";
const MANGLED_MODULE: &str = "4libm4math7generic";

/// What ends the name of a function's replacement.
const NATIVE_SUFFIX: &str = ".native";

/// The intrinsic that stands for one of the generic functions.
struct Replacement {
    intrinsic: &'static str,
    /// The number of floats that both take.
    arity: usize,
    /// Whether the function takes a rounding mode after them.
    has_mode: bool,
}

impl Replacement {
    /// That of the function with this path within [`MODULE`].
    fn of(path: &str) -> Option<Self> {
        let (intrinsic, arity) = match path {
            "sqrt::sqrt_round" => ("sqrt", 1),
            "fma::fma_round" | "fma_wide::fma_wide_round" => ("fma", 3),
            "rint::rint_round" => ("rint", 1),
            "floor::floor_status" => ("floor", 1),
            "ceil::ceil_status" => ("ceil", 1),
            "trunc::trunc_status" => ("trunc", 1),
            _ => return None,
        };
        Some(Self {
            intrinsic,
            arity,
            has_mode: path.ends_with("_round"),
        })
    }
}

pub(crate) fn use_instructions(module: &Module<'_>) -> Result<()> {
    let mut definitions = String::new();
    let mut symbols = Vec::new();
    for function in module.functions() {
        let symbol = function.name();
        if let Some(definition) = native_definition(&symbol) {
            definitions += &definition;
            symbols.push(symbol);
        }
    }
    module.link(definitions.as_bytes())?;
    for symbol in symbols {
        let software = module.expect_function(&symbol)?;
        let native = module.expect_function(&format!("{symbol}{NATIVE_SUFFIX}"))?;
        if software.value_type() == native.value_type() {
            software.replace_with(native);
        }
    }
    Ok(())
}

/// The IR of the function that replaces the one with this symbol, if any does.
fn native_definition(symbol: &str) -> Option<String> {
    // Demangling every symbol would be slow.
    if !symbol.contains(MANGLED_MODULE) {
        return None;
    }
    let demangled = demangle(symbol);
    let (path, type_arguments) = demangled.strip_prefix(MODULE)?.split_once("::<")?;
    let replacement = Replacement::of(path)?;
    let overload = type_arguments.split([',', '>']).next()?;
    let ty = match overload {
        "f32" => "float",
        "f64" => "double",
        _ => return None,
    };
    let intrinsic = replacement.intrinsic;
    let operands = (0..replacement.arity).map(|index| format!("{ty} %x{index}"));
    let operands = Vec::from_iter(operands).join(", ");
    let mode = match replacement.has_mode {
        true => ", i8 %mode",
        false => "",
    };
    Some(format!(
        r#"define {{{ty}, i8}} @"{symbol}{NATIVE_SUFFIX}"({operands}{mode}) alwaysinline nounwind {{
             %value = call {ty} @llvm.{intrinsic}.{overload}({operands})
             %result = insertvalue {{{ty}, i8}} zeroinitializer, {ty} %value, 0
             ret {{{ty}, i8}} %result
           }}
        "#
    ))
}
