//! Puts a check of the stack's depth in each function that may recurse.

use llvm_sys::core::*;
use llvm_sys::debuginfo::*;

use super::CHECKED;
use crate::error::{Error, Result};
use crate::ir::{Builder, CallGraph, Unit, Value};
use crate::passes::Kernel;
use crate::vendor::Vendor;

/// The device library's routine, which panics if the stack is too deep.
const CHECK: &str = "__rockernel_check_stack";

/// What LLVM may have concluded about a function, and a panic makes false.
const PROMISES: [&str; 5] = ["memory", "willreturn", "nosync", "nofree", "speculatable"];

/// Whether a definition must be kept for this pass, though nothing calls it yet.
pub(in crate::passes) fn may_call(name: &str) -> bool {
    name == CHECK
}

/// Runs after every pass that adds calls, so that later ones can only remove cycles.
pub(in crate::passes) fn insert(unit: &Unit<'_>, kernels: &[Kernel]) -> Result<()> {
    let routine = |name: &str| {
        let missing = || Error::llvm("looking for a routine of the device library")(name);
        unit.function(name).ok_or_else(missing)
    };
    unit.link(match unit.vendor {
        Vendor::Amd => include_bytes!("../../library/amd_stack.ll"),
        Vendor::Nvidia => include_bytes!("../../library/nvidia_stack.ll"),
    })?;
    let (check, start) = (routine(CHECK)?, routine("__rockernel_start_stack")?);
    let graph = CallGraph::of(unit);
    let mut recursive = unit.functions();
    recursive.retain(|function| graph.below(*function).contains(function));
    let may_overflow = |function| {
        let below = graph.below(function);
        recursive.iter().any(|callee| below.contains(callee))
    };
    if may_overflow(check) {
        return Err(Error::llvm("checking the stack")("the check recurses"));
    }

    for function in unit.functions().into_iter().filter(|f| may_overflow(*f)) {
        for promise in PROMISES {
            function.remove_attribute(promise);
        }
        function.add_attribute("convergent");
    }
    for &function in &recursive {
        call_first(unit, function, check);
        // The check stays where `size` can tell which calls it guards.
        function.remove_attribute("alwaysinline");
        function.add_attribute("noinline");
        function.add_attribute(CHECKED);
    }
    let symbols = kernels.iter().map(|kernel| &kernel.listing.symbol);
    for kernel in symbols.filter_map(|symbol| unit.function(symbol)) {
        if may_overflow(kernel) {
            call_first(unit, kernel, start);
        }
    }
    for routine in [check, start] {
        routine.set_exported(false);
        routine.force_inline();
    }
    unit.run("always-inline,globaldce")
}

/// Calls `routine` before all else that `function` does.
fn call_first<'ctx>(unit: &Unit<'ctx>, function: Value<'ctx>, routine: Value<'ctx>) {
    let instructions = function.instructions();
    let Some(&first) = instructions.iter().find(|each| !each.is_stack_slot()) else {
        return;
    };
    let call = Builder::before(unit, first).call(routine, &[]);
    let builder = unit.context.create_builder();
    // SAFETY: instructions of one function, and each slot goes back into the block that it was taken from.
    unsafe {
        // Inlining splits the first block at the call, and a slot behind that would be allocated at run time.
        LLVMPositionBuilderBefore(builder.as_mut_ptr(), call.raw());
        let entry = LLVMGetInstructionParent(call.raw());
        for slot in instructions.iter().filter(|each| each.is_stack_slot()) {
            if LLVMGetInstructionParent(slot.raw()) == entry {
                LLVMInstructionRemoveFromParent(slot.raw());
                LLVMInsertIntoBuilder(builder.as_mut_ptr(), slot.raw());
            }
        }
        let scope = LLVMGetSubprogram(function.raw());
        if !scope.is_null() {
            let (context, line) = (unit.context.raw(), LLVMDISubprogramGetLine(scope));
            let place =
                LLVMDIBuilderCreateDebugLocation(context, line, 0, scope, std::ptr::null_mut());
            LLVMInstructionSetDebugLoc(call.raw(), place);
        }
    }
}
