//! Makes before a loop the checks that are the same in all its iterations.
//!
//! ```text
//! loop {                                check(0 < height); check(x < width);
//!     check(j < height);                loop {
//!     check(x < width);           =>        check(j < height);
//!     ..; j += 1;                           ..; j += 1;
//! }                                     }
//! ```
//!
//! The checks before such a one are copied too, as they are in the first iteration, since one of them may fail first.
//! So all must be at the loop's start, before any effect, and need nothing that the loop loads.

use super::FlatCheck;
use crate::analysis::cfg::Cfg;
use crate::analysis::loops::Loop;
use crate::error::Result;
use crate::llvm::{Builder, Module, Value};
use crate::optimize::copies::Copies;
use crate::optimize::speculation::{has_no_effect, is_speculatable};

pub(crate) fn hoist(module: &Module<'_>) -> Result<()> {
    for function in module.definitions() {
        if FlatCheck::all(module, function).is_empty() {
            continue;
        }
        module.run_on(function, "loop-mssa(licm)")?;
        let cfg = Cfg::of(function);
        for cycle in Loop::all(&cfg) {
            hoist_from(&cfg, &cycle);
        }
        module.run_on(function, "instsimplify,adce")?;
        for check in FlatCheck::all(module, function) {
            if check.passes().integer() == Some(1) {
                check.0.erase();
            }
        }
    }
    Ok(())
}

fn hoist_from<'ctx>(cfg: &Cfg<'ctx>, cycle: &Loop) {
    let node = &cfg.blocks[cycle.header];
    let preheader = cfg.blocks[node.dominator].terminator;
    let entries = node
        .predecessors
        .iter()
        .filter(|&&from| !cycle.contains(from));
    if !entries.eq([&node.dominator]) || preheader.jump_target().is_none() {
        return;
    }
    let header = node.terminator.block();
    let is_inside = |value: Value<'ctx>| {
        cfg.block_of(value)
            .is_some_and(|block| cycle.contains(block))
    };

    // These can be written before the loop, in this order.
    let mut early = Vec::new();
    let mut count = 0;
    let mut copies = Copies::default();
    for instruction in header.instructions() {
        if let Some(phi) = instruction.as_phi() {
            let first = phi.value_from(preheader.block());
            copies.insert(instruction, first.expect("a phi has every predecessor"));
            continue;
        }
        let mut arguments = instruction.arguments().into_iter();
        let is_known =
            arguments.all(|each| !is_inside(each) || copies.has(each) || early.contains(&each));
        match FlatCheck::of(instruction) {
            Some(check) if is_known => {
                early.push(instruction);
                if !is_inside(check.passes()) {
                    count = early.len();
                }
            }
            None if is_known && is_speculatable(instruction) => early.push(instruction),
            None if has_no_effect(instruction) => {}
            _ => break,
        }
    }

    let builder = Builder::before(preheader);
    for &instruction in &early[..count] {
        builder.set_location(instruction.location());
        copies.write(&builder, instruction);
        if FlatCheck::of(instruction).is_some_and(|check| !is_inside(check.passes())) {
            instruction.set_operand(0, builder.context.truth(true));
        }
    }
}
