//! Keeps NVIDIA's driver from deleting a loop that may never end.
//!
//! The driver's compiler follows C++, and deletes any loop without an effect. In Rust such a loop may run for
//! ever, and LLVM takes its exit condition as a fact afterwards: behind `while i >= len { .. }` it drops the
//! bounds check on `i`. LLVM has itself deleted each useless loop that it knows to end, so few are left.

use crate::analysis::cfg::Cfg;
use crate::error::Result;
use crate::llvm::{Builder, Module, Opcode, Value};
use crate::marker::Marker;

/// One instruction, which only a profiler sees. The driver deletes empty assembly and a read of the clock.
const EFFECT: &str = r#"
define void @__rockernel_keep_loop() alwaysinline nounwind {
  call void asm sideeffect "pmevent 0;", ""()
  ret void
}"#;

/// Runs after optimisation.
pub(crate) fn keep<'ctx>(module: &Module<'ctx>) -> Result<()> {
    module.link(EFFECT.as_bytes())?;
    let Some(effect) = module.marker(Marker::KeepLoop) else {
        return Ok(());
    };
    for function in module
        .functions()
        .into_iter()
        .filter(|f| !f.is_declaration())
    {
        let (cfg, instructions) = (Cfg::of(function), function.instructions());
        for header in 0..cfg.blocks.len() {
            let blocks = cfg.loop_at(header);
            let inside = |value| {
                cfg.block_of(value)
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
                Builder::before(cfg.blocks[header].terminator).call(effect, &[]);
            }
        }
    }
    effect.set_exported(false);
    module.run("always-inline,globaldce")
}

/// Whether an instruction writes memory other than a local variable.
fn is_visible(instruction: Value<'_>) -> bool {
    match instruction.opcode() {
        Some(Opcode::AtomicRMW | Opcode::AtomicCmpXchg) => true,
        Some(Opcode::Store) => {
            let mut pointer = instruction.operand(1);
            while matches!(
                pointer.opcode(),
                Some(Opcode::GetElementPtr | Opcode::AddrSpaceCast)
            ) {
                pointer = pointer.operand(0);
            }
            !pointer.is_stack_slot()
        }
        _ => false,
    }
}
