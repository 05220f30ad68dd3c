//! Puts a check of the stack's depth in each function that may recurse.
//!
//! ```text
//! define void @walk() {         define void @walk() noinline "rockernel-checks-stack" {
//!   call void @walk()      →      if depth > limit { panic }
//!                                 call void @walk()
//! ```
//!
//! It comes after every pass that adds calls, so that later ones can only remove cycles. A function outside the
//! cycles gets no check, however large its frame: [`size`](super::size) reserves room for it.

use std::collections::HashSet;

use crate::analysis::call_graph::CallGraph;
use crate::error::{Error, Result};
use crate::kernel::Kernel;
use crate::llvm::{Attribute, Builder, Location, Module, Value};
use crate::marker::{Marker, Routine};
use crate::vendor::Vendor;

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
    name == Routine::CheckStack.symbol()
}

pub(crate) fn insert(module: &Module<'_>, kernels: &[Kernel]) -> Result<()> {
    module.link(match module.vendor {
        Vendor::Amd => include_bytes!("../library/amd_stack.ll"),
        Vendor::Nvidia => include_bytes!("../library/nvidia_stack.ll"),
    })?;
    let check = module.expect_function(Routine::CheckStack.symbol())?;
    let start = module.expect_function(Marker::StartStack.symbol())?;
    let Recursion {
        recursive,
        may_overflow,
    } = Recursion::of(module);
    if may_overflow.contains(&check) {
        return Err(Error::internal("checking the stack")("the check recurses"));
    }

    for &function in &may_overflow {
        allow_panics(function);
    }
    for function in recursive {
        call_first(function, check);
        // The check stays where `size` can tell which calls come after it.
        function.remove_attribute(Attribute::AlwaysInline);
        function.add_attribute(Attribute::NoInline);
        function.add_attribute(Attribute::ChecksStack);
    }
    let symbols = kernels.iter().map(|kernel| &kernel.listing.symbol);
    for kernel in symbols.filter_map(|symbol| module.function(symbol)) {
        if may_overflow.contains(&kernel) {
            call_first(kernel, start);
        }
    }
    for routine in [check, start] {
        routine.set_exported(false);
        routine.force_inline();
    }
    module.run("always-inline,globaldce")
}

/// The functions that a module's cycles of calls concern.
struct Recursion<'ctx> {
    /// Those that are in a cycle, in the module's order.
    recursive: Vec<Value<'ctx>>,
    /// Those that are in a cycle, or may call into one.
    may_overflow: HashSet<Value<'ctx>>,
}

impl<'ctx> Recursion<'ctx> {
    fn of(module: &Module<'ctx>) -> Self {
        let graph = CallGraph::of(module);
        let mut recursive = module.definitions();
        recursive.retain(|function| graph.below(*function).contains(function));
        let may_overflow = module.definitions().into_iter().filter(|&function| {
            let below = graph.below(function);
            recursive.iter().any(|callee| below.contains(callee))
        });
        Self {
            may_overflow: may_overflow.collect(),
            recursive,
        }
    }
}

/// Gives a function the attributes of one that may panic, which takes operations on the whole wave.
fn allow_panics(function: Value<'_>) {
    for promise in PROMISES {
        function.remove_attribute(promise);
    }
    function.add_attribute(Attribute::Convergent);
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
    // LLVM needs a location on a call that it may inline into a function with lines.
    if let Some(scope) = function.subprogram() {
        call.set_location(Some(Location::new(scope.function_line(), 0, scope, None)));
    }
}
