//! Puts a check of the stack's depth in each function that may recurse.

use crate::analysis::call_graph::CallGraph;
use crate::error::{Error, Result};
use crate::kernel::Kernel;
use crate::llvm::{Attribute, Builder, Location, Module, Value};
use crate::marker::{Marker, Routine};
use crate::vendor::Vendor;

/// The device library's routine, which panics if the stack is too deep.
const CHECK: &str = Routine::CheckStack.symbol();

/// What LLVM may have concluded about a function, and a panic makes false.
const PROMISES: [Attribute<'_>; 5] = [
    Attribute::NoMemory,
    Attribute::WillReturn,
    Attribute::NoSync,
    Attribute::NoFree,
    Attribute::Speculatable,
];

/// Whether a definition must be kept for this pass, though nothing calls it yet.
pub(crate) fn may_call(name: &str) -> bool {
    name == CHECK
}

/// Runs after every pass that adds calls, so that later ones can only remove cycles.
pub(crate) fn insert(module: &Module<'_>, kernels: &[Kernel]) -> Result<()> {
    let routine = |name: &str| {
        let missing = || Error::internal("looking for a routine of the device library")(name);
        module.function(name).ok_or_else(missing)
    };
    module.link(match module.vendor {
        Vendor::Amd => include_bytes!("../library/amd_stack.ll"),
        Vendor::Nvidia => include_bytes!("../library/nvidia_stack.ll"),
    })?;
    let (check, start) = (routine(CHECK)?, routine(Marker::StartStack.symbol())?);
    let graph = CallGraph::of(module);
    let mut recursive = module.functions();
    recursive.retain(|function| graph.below(*function).contains(function));
    let may_overflow = |function| {
        let below = graph.below(function);
        recursive.iter().any(|callee| below.contains(callee))
    };
    if may_overflow(check) {
        return Err(Error::internal("checking the stack")("the check recurses"));
    }

    for function in module.functions().into_iter().filter(|f| may_overflow(*f)) {
        for promise in PROMISES {
            function.remove_attribute(promise);
        }
        function.add_attribute(Attribute::Convergent);
    }
    for &function in &recursive {
        call_first(function, check);
        // The check stays where `size` can tell which calls it guards.
        function.remove_attribute(Attribute::AlwaysInline);
        function.add_attribute(Attribute::NoInline);
        function.add_attribute(Attribute::ChecksStack);
    }
    let symbols = kernels.iter().map(|kernel| &kernel.listing.symbol);
    for kernel in symbols.filter_map(|symbol| module.function(symbol)) {
        if may_overflow(kernel) {
            call_first(kernel, start);
        }
    }
    for routine in [check, start] {
        routine.set_exported(false);
        routine.force_inline();
    }
    module.run("always-inline,globaldce")
}

/// Calls `routine` before all else that `function` does.
fn call_first<'ctx>(function: Value<'ctx>, routine: Value<'ctx>) {
    let instructions = function.entry_block().instructions();
    let Some(&first) = instructions.iter().find(|each| !each.is_stack_slot()) else {
        return;
    };
    let call = Builder::before(first).call(routine, &[]);
    // Inlining splits the first block at the call, and a slot behind that would be allocated at run time.
    let builder = Builder::before(call);
    for &slot in instructions.iter().filter(|each| each.is_stack_slot()) {
        builder.move_here(slot);
    }
    if let Some(scope) = function.subprogram() {
        call.set_location(Some(Location::new(scope.function_line(), 0, scope, None)));
    }
}
