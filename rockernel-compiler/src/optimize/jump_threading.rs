//! Removes the second test of an `Option`: the code that made `Some` or `None` goes straight on.
//!
//! ```text
//! start: br %in.bounds, %some, %test                      start: br %in.bounds, %body, %exit
//! some:  br %test                                    →
//! test:  %is.some = phi [true, %some], [false, %start]
//!        br %is.some, %body, %exit
//! ```
//!
//! Every `for` loop and `if let` has that form. On a CPU jump threading removes it, but LLVM skips that pass
//! on GPUs, where copying code into divergent branches costs time. So it runs here, as for no machine, and
//! may copy only a few instructions. Unlike rustc's pass of that name, it never copies a convergent call, so it needs
//! those to be marked.

use std::collections::HashSet;

use crate::error::Result;
use crate::llvm::{Module, Opcode, Predicate, Value};
use crate::marker::Marker;

/// Inlines the iterators and threads their results, before LLVM makes selects of them that hide how a
/// loop counts.
pub(crate) fn thread_iterators(module: &Module<'_>) -> Result<()> {
    let simplify = "sroa<modify-cfg>,early-cse,instcombine<no-verify-fixpoint>,jump-threading";
    module.run_generic(&format!("cgscc(inline,function({simplify})),globaldce"))?;
    if fold_null_tests(module) {
        module.run_generic("function(jump-threading)")?;
    }
    Ok(())
}

/// Threads the results of what was inlined after [`thread_iterators`]. It then drops [`Marker::NotNull`], which is
/// there only to tell this pass that a reference is `Some`.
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
        let Some(predicate @ (Predicate::Eq | Predicate::Ne)) = test.predicate() else {
            continue;
        };
        if test.operand(1).is_null_pointer() && is_in_a_slot(test.operand(0)) {
            test.replace_with(test.with_value((predicate == Predicate::Ne).into()));
            folded = true;
        }
    }
    folded
}

/// Whether a pointer is always within some stack slot, cast to the generic address space.
fn is_in_a_slot(pointer: Value<'_>) -> bool {
    let mut seen = HashSet::from([pointer]);
    let mut pending = vec![pointer];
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
