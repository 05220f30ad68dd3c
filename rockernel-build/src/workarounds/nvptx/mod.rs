//! The workarounds for LLVM's NVPTX back end, and for NVIDIA's compiler behind it.

mod wide_shift;

use super::Workaround;
use crate::error::Result;
use crate::ir::Unit;

pub(super) fn apply(unit: &Unit<'_>) -> Result<()> {
    if Workaround::WideShift.is_on() {
        wide_shift::apply(unit);
    }
    Ok(())
}
