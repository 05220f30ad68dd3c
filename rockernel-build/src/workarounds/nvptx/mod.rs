//! The workarounds for LLVM's NVPTX back end, and for ptxas, the compiler behind it in NVIDIA's driver.
//!
//! ptxas has no switch for a single transformation, and one PTX image serves every later GPU and driver. So each of
//! its faults is avoided on all archs. Where instruction selection makes the faulty form, the PTX itself is rewritten.

mod comparison;
mod compiler_fence;
mod float_sign;
mod guarded_shift;
mod narrow_store;
mod negation;
mod ptx;
mod saturation;
mod signed_bool;
mod uniform_counter;
mod wide_shift;

use super::Workaround;
use crate::error::Result;
use crate::ir::Unit;

type Pass = fn(&Unit<'_>);

/// The passes over the IR, in their order.
const PASSES: [(Workaround, Pass); 7] = [
    (Workaround::CompilerFence, compiler_fence::apply),
    (Workaround::FloatSign, float_sign::apply),
    (Workaround::GuardedShift, guarded_shift::apply),
    (Workaround::Saturation, saturation::apply),
    (Workaround::SignedBool, signed_bool::apply),
    (Workaround::UniformCounter, uniform_counter::apply),
    (Workaround::WideShift, wide_shift::apply),
];

pub(super) fn apply(unit: &Unit<'_>) -> Result<()> {
    for (workaround, pass) in PASSES {
        if workaround.is_on() {
            pass(unit);
        }
    }
    Ok(())
}

pub(super) fn emit(unit: &Unit<'_>) -> Result<Vec<u8>> {
    let text = unit.emit()?;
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
