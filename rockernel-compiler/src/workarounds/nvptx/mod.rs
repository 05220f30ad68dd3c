//! The workarounds for LLVM's NVPTX back end, and for ptxas, the compiler behind it in NVIDIA's driver.
//!
//! ptxas has no switch for a single transformation, and one PTX image serves every later GPU and driver. So each of
//! its faults is avoided on all archs. Where instruction selection makes the faulty form, the PTX itself is rewritten.

mod comparison;
pub(crate) mod compiler_fence;
pub(crate) mod float_sign;
pub(crate) mod guarded_shift;
mod narrow_store;
mod negation;
mod ptx;
pub(crate) mod saturation;
pub(crate) mod signed_bool;
pub(crate) mod uniform_counter;
pub(crate) mod wide_shift;

use super::Workaround;
use crate::error::Result;
use crate::llvm::Module;

pub(super) fn emit(module: &Module<'_>) -> Result<Vec<u8>> {
    let text = module.emit()?;
    Ok(mend_assembly(&String::from_utf8_lossy(&text)).into_bytes())
}

pub(super) fn mend_assembly(text: &str) -> String {
    let mut text = text.to_owned();
    if Workaround::Comparison.is_on() {
        text = comparison::apply(&text);
    }
    if Workaround::NarrowStore.is_on() {
        text = narrow_store::apply(&text);
    }
    if Workaround::Negation.is_on() {
        text = negation::apply(&text);
    }
    text
}
