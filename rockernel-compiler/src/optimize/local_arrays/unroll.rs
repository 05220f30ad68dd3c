//! Unrolls the loops whose counters index a local array, so that each element can be a register.
//!
//! ```text
//! for d in 0..64 {                     sum0 += w * row[0];
//!     sum[d] += w * row[d];      =>    sum1 += w * row[1];
//! }                                    ..
//! ```
//!
//! C++ has a pragma for that. LLVM is asked likewise, and does so if it can tell the number of iterations and the loop
//! does not grow too long. An array is left alone if data indexes it somewhere, or if no GPU has enough registers for
//! it. So is a loop around another that indexes no such array.

use std::collections::{BTreeSet, HashSet};

use super::pointers_into;
use crate::analysis::cfg::Cfg;
use crate::analysis::loops::Loop;
use crate::error::Result;
use crate::llvm::{MetadataKind, Module, Opcode, Value};
use crate::optimize::loops::hints::has_fixed_factor;

/// The bytes in a work-item's 256 vector registers.
pub(crate) const REGISTER_BYTES: u64 = 256 * 4;

const TIDY: &str = "sroa<modify-cfg>,early-cse,instcombine<no-verify-fixpoint>,simplifycfg";

pub(crate) fn unroll(module: &Module<'_>) -> Result<()> {
    for function in module.definitions() {
        // An array may be indexed by what is read from another.
        let mut slots = module.stack_slots(function).len();
        while slots > 0 && unroll_in(module, function)? {
            let left = module.stack_slots(function).len();
            slots = if left < slots { left } else { 0 };
        }
    }
    Ok(())
}

/// Returns whether there was a loop to try.
fn unroll_in<'ctx>(module: &Module<'ctx>, function: Value<'ctx>) -> Result<bool> {
    let cfg = Cfg::of(function);
    let mut headers = BTreeSet::new();
    for slot in function.instructions() {
        if slot.is_stack_slot() && module.size_of(slot.allocated_type()) <= REGISTER_BYTES {
            headers.extend(loops_that_index(&cfg, slot).into_iter().flatten());
        }
    }

    let loops = Loop::all(&cfg);
    let mut hints = Vec::new();
    for cycle in &loops {
        let mut nest = loops.iter().filter(|inner| cycle.contains(inner.header));
        if let &[latch] = &cycle.latches[..]
            && !has_fixed_factor(cfg.blocks[latch].terminator)
            && nest.all(|inner| headers.contains(&inner.header))
        {
            let branch = cfg.blocks[latch].terminator;
            let old = branch.metadata(MetadataKind::Loop);
            branch.add_loop_hint("llvm.loop.unroll.full", None);
            hints.push((branch.metadata(MetadataKind::Loop), old));
        }
    }
    if hints.is_empty() {
        return Ok(false);
    }
    module.run_on(function, "loop(loop-unroll-full)")?;

    // With that hint, a loop that has stayed could not be unrolled in part.
    for branch in function
        .blocks()
        .into_iter()
        .map(|block| block.terminator())
    {
        let present = branch.metadata(MetadataKind::Loop);
        match hints.iter().find(|(new, _)| *new == present) {
            Some(&(_, Some(old))) => branch.set_metadata(MetadataKind::Loop, old),
            Some((_, None)) => branch.remove_metadata(MetadataKind::Loop),
            None => {}
        }
    }
    module.run_on(function, &format!("{TIDY},{TIDY}"))?;
    Ok(true)
}

/// The headers of the loops that a slot's indices depend on, unless they depend on anything else.
pub(crate) fn loops_that_index<'ctx>(cfg: &Cfg<'ctx>, slot: Value<'ctx>) -> Option<Vec<usize>> {
    let mut headers = Vec::new();
    let mut pending = pointers_into(slot);
    let mut seen = HashSet::<Value<'_>>::from_iter(pending.iter().copied());
    while let Some(value) = pending.pop() {
        let Some(opcode) = value.opcode() else {
            // It is a constant or a parameter.
            value.is_constant().then_some(())?;
            continue;
        };
        let is_computed = opcode.is_binary()
            || opcode.is_cast()
            || value.calls_intrinsic(&[
                "llvm.umin.",
                "llvm.umax.",
                "llvm.smin.",
                "llvm.smax.",
                "llvm.abs.",
                "llvm.usub.sat.",
                "llvm.uadd.sat.",
                "llvm.bitreverse.",
            ]);
        match opcode {
            Opcode::Phi => headers.extend(cfg.block_of(value)),
            // The address of a constant table or of another local array must be constant in turn.
            Opcode::Alloca
            | Opcode::Load
            | Opcode::GetElementPtr
            | Opcode::Select
            | Opcode::ICmp
            | Opcode::Freeze => {}
            _ => is_computed.then_some(())?,
        }
        pending.extend(
            value
                .arguments()
                .into_iter()
                .filter(|&operand| seen.insert(operand)),
        );
    }
    Some(headers)
}
