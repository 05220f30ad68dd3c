//! Gives the `libm` crate the GPU's instructions.
//!
//! `no_std` crates such as glam and num-complex take their square roots from `libm`, which has them in
//! software for a target that it does not know. IEEE 754 fixes the result of each function here, so the
//! instruction gives the same one. With a version of `libm` whose routines are named or typed otherwise,
//! the software stays.

use crate::analysis::reach::demangle;
use crate::error::Result;
use crate::llvm::Module;

/// The routines behind `libm`'s public functions, which rustc has inlined: the path in `math::generic`,
/// the intrinsic, the number of floats that it takes, and whether a rounding mode follows them.
///
/// Each returns its value and a status. The public functions round to nearest, and drop the status.
const ROUTINES: [(&str, &str, usize, bool); 7] = [
    ("sqrt::sqrt_round", "sqrt", 1, true),
    ("fma::fma_round", "fma", 3, true),
    ("fma_wide::fma_wide_round", "fma", 3, true),
    ("rint::rint_round", "rint", 1, true),
    ("floor::floor_status", "floor", 1, false),
    ("ceil::ceil_status", "ceil", 1, false),
    ("trunc::trunc_status", "trunc", 1, false),
];

pub(crate) fn use_instructions(module: &Module<'_>) -> Result<()> {
    let (mut text, mut symbols) = (String::new(), Vec::new());
    for symbol in module
        .functions()
        .into_iter()
        .map(|function| function.name())
    {
        if let Some(definition) = definition(&symbol) {
            text += &definition;
            symbols.push(symbol);
        }
    }
    module.link(text.as_bytes())?;
    for symbol in symbols {
        let (Some(software), Some(native)) = (
            module.function(&symbol),
            module.function(&format!("{symbol}.native")),
        ) else {
            continue;
        };
        if software.value_type() == native.value_type() {
            software.replace_with(native);
        }
    }
    Ok(())
}

/// The IR of `SYMBOL.native`, if the symbol is that of one of the routines.
fn definition(symbol: &str) -> Option<String> {
    let path = symbol
        .contains("4libm4math7generic")
        .then(|| demangle(symbol))?;
    let (name, types) = path
        .strip_prefix("libm::math::generic::")?
        .split_once("::<")?;
    let &(_, intrinsic, floats, rounds) = ROUTINES.iter().find(|routine| routine.0 == name)?;
    let (suffix, ty) = [("f32", "float"), ("f64", "double")]
        .into_iter()
        .find(|(rust, _)| types.starts_with(rust))?;
    let operands: Vec<_> = (0..floats).map(|index| format!("{ty} %x{index}")).collect();
    let (operands, mode) = (operands.join(", "), if rounds { ", i8 %mode" } else { "" });
    Some(format!(
        r#"define {{{ty}, i8}} @"{symbol}.native"({operands}{mode}) alwaysinline nounwind {{
             %value = call {ty} @llvm.{intrinsic}.{suffix}({operands})
             %result = insertvalue {{{ty}, i8}} zeroinitializer, {ty} %value, 0
             ret {{{ty}, i8}} %result
           }}
        "#
    ))
}
