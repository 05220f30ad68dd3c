//! Keeps NVIDIA's driver from deleting a loop that may never end.
//!
//! The driver's compiler follows C++, and deletes any loop without an effect. In Rust such a loop may run for
//! ever, and LLVM takes its exit condition as a fact afterwards: behind `while i >= len { .. }` it drops the
//! bounds check on `i`. LLVM has itself deleted each useless loop that it knows to end, so few are left.

use llvm_sys::LLVMOpcode::*;

use crate::error::Result;
use crate::ir::{Builder, Flow, Unit, Value};
use crate::vendor::Vendor;

/// One instruction, which only a profiler sees. The driver deletes empty assembly and a read of the clock.
const EFFECT: &str = r#"
define void @__rockernel_keep_loop() alwaysinline nounwind {
  call void asm sideeffect "pmevent 0;", ""()
  ret void
}"#;

/// Runs after optimisation.
pub(crate) fn keep<'ctx>(unit: &Unit<'ctx>) -> Result<()> {
    if unit.vendor != Vendor::Nvidia {
        return Ok(());
    }
    unit.link(EFFECT.as_bytes())?;
    let Some(effect) = unit.function("__rockernel_keep_loop") else {
        return Ok(());
    };
    for function in unit.functions().into_iter().filter(|f| !f.is_declaration()) {
        let (flow, instructions) = (Flow::of(function), function.instructions());
        for header in 0..flow.blocks.len() {
            let blocks = flow.loop_at(header);
            let inside = |value| {
                flow.block_of(value)
                    .is_some_and(|block| blocks.contains(&block))
            };
            let matters =
                |&each: &Value<'ctx>| is_visible(each) || !each.users().into_iter().all(inside);
            if !blocks.is_empty()
                && !instructions
                    .iter()
                    .filter(|each| inside(**each))
                    .any(matters)
            {
                Builder::before(unit, flow.blocks[header].terminator).call(effect, &[]);
            }
        }
    }
    effect.set_exported(false);
    unit.run("always-inline,globaldce")
}

/// Whether an instruction writes memory other than a local variable.
fn is_visible(instruction: Value<'_>) -> bool {
    match instruction.opcode() {
        Some(LLVMAtomicRMW | LLVMAtomicCmpXchg) => true,
        Some(LLVMStore) => {
            let mut pointer = instruction.operands()[1];
            while matches!(
                pointer.opcode(),
                Some(LLVMGetElementPtr | LLVMAddrSpaceCast)
            ) {
                pointer = pointer.operands()[0];
            }
            !pointer.is_stack_slot()
        }
        _ => false,
    }
}
