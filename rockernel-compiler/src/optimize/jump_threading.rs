//! Removes the second test of an `Option`: the code that made `Some` or `None` goes straight on.
//!
//! Every `for` loop and `if let` has that form. On a CPU jump threading removes it, but LLVM skips that pass
//! on GPUs, where copying code into divergent branches costs time. So it runs here, as for no machine, and
//! may copy only a few instructions. Unlike rustc's pass of that name, it never copies a convergent call.

use std::collections::HashSet;

use crate::error::Result;
use crate::llvm::{Module, Opcode, Predicate, Value};
use crate::marker::Marker;

/// Inlines the iterators and threads their results, before LLVM makes selects of them that hide how a
/// loop counts.
pub(crate) fn thread_iterators(module: &Module<'_>) -> Result<()> {
    module.run_generic("cgscc(inline,function(sroa<modify-cfg>,early-cse,instcombine<no-verify-fixpoint>,jump-threading)),globaldce")?;
    if fold_null_tests(module) {
        module.run_generic("function(jump-threading)")?;
    }
    Ok(())
}

/// For what was inlined since.
pub(crate) fn thread(module: &Module<'_>) -> Result<()> {
    module.run_generic("function(sroa<modify-cfg>,jump-threading)")?;
    for call in module.marker_calls(Marker::NotNull) {
        call.replace_with(call.operand(0));
    }
    Ok(())
}

/// On AMD a stack slot has to be cast to become a reference, and LLVM does not know that the cast is never
/// null. An iterator over a local array would then keep it in scratch memory. Returns whether any test went.
fn fold_null_tests(module: &Module<'_>) -> bool {
    let mut folded = false;
    for test in module.instructions() {
        if test.opcode() != Some(Opcode::ICmp) {
            continue;
        }
        let operands = test.operands();
        let predicate = test.predicate().expect("a comparison");
        if matches!(predicate, Predicate::Eq | Predicate::Ne)
            && operands[1].is_null_pointer()
            && is_in_a_slot(operands[0])
        {
            test.replace_with(test.with_value((predicate == Predicate::Ne).into()));
            folded = true;
        }
    }
    folded
}

/// Whether a pointer is always within some stack slot, cast to the generic address space.
fn is_in_a_slot(pointer: Value<'_>) -> bool {
    let (mut seen, mut pending) = (HashSet::from([pointer]), vec![pointer]);
    while let Some(pointer) = pending.pop() {
        let operands = pointer.operands();
        let sources = match pointer.opcode() {
            Some(Opcode::AddrSpaceCast) if operands[0].is_stack_slot() => continue,
            Some(Opcode::GetElementPtr) if pointer.is_in_bounds() => &operands[..1],
            Some(Opcode::Select) => &operands[1..],
            Some(Opcode::Phi) => &operands[..],
            _ => return false,
        };
        pending.extend(sources.iter().filter(|source| seen.insert(**source)));
    }
    true
}
