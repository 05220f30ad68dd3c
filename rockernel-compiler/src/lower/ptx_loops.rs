//! Keeps NVIDIA's driver from deleting a loop that may never end.
//!
//! The driver's compiler follows C++, and deletes any loop without an effect. In Rust such a loop may run for
//! ever, and LLVM takes its exit condition as a fact afterwards: behind `while i >= len { .. }` it drops the
//! bounds check on `i`. LLVM has itself deleted each useless loop that it knows to end, so few are left.
//!
//! ```text
//! loop:                               loop:
//!   br i1 %again, %loop, %exit   →      call void asm sideeffect "pmevent 0;", ""()
//!                                       br i1 %again, %loop, %exit
//! ```
//!
//! The pass comes after optimisation. It leaves alone a loop that writes memory, or whose result is used after it.

use std::collections::BTreeSet;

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

pub(crate) fn keep(module: &Module<'_>) -> Result<()> {
    module.link(EFFECT.as_bytes())?;
    let effect = module.expect_function(Marker::KeepLoop.symbol())?;
    for function in module.definitions() {
        let cfg = Cfg::of(function);
        // All loops are judged before any is changed.
        let headers = (0..cfg.blocks.len()).filter(|&header| {
            let blocks = cfg.loop_at(header);
            !blocks.is_empty() && !has_an_effect(&cfg, &blocks)
        });
        for header in Vec::from_iter(headers) {
            Builder::before(cfg.blocks[header].terminator).call(effect, &[]);
        }
    }
    effect.set_exported(false);
    module.run("always-inline,globaldce")
}

/// Whether the loop of these blocks writes memory, or computes something that is used outside it.
fn has_an_effect(cfg: &Cfg<'_>, blocks: &BTreeSet<usize>) -> bool {
    let mut instructions = blocks
        .iter()
        .flat_map(|&block| cfg.blocks[block].terminator.block().instructions());
    instructions.any(|instruction| {
        let mut places = instruction
            .users()
            .into_iter()
            .map(|user| cfg.block_of(user));
        writes_memory(instruction)
            || places.any(|place| place.is_none_or(|block| !blocks.contains(&block)))
    })
}

/// Whether an instruction writes memory other than a local variable.
fn writes_memory(instruction: Value<'_>) -> bool {
    match instruction.opcode() {
        Some(Opcode::AtomicRMW | Opcode::AtomicCmpXchg) => true,
        Some(Opcode::Store) => {
            let mut pointer = instruction.operand(1);
            while pointer.is_any_of(&[Opcode::GetElementPtr, Opcode::AddrSpaceCast]) {
                pointer = pointer.operand(0);
            }
            !pointer.is_stack_slot()
        }
        _ => false,
    }
}
