//! Compiles formatting code for size. It is never hot, and a GPU's inliner would copy `core::fmt` into
//! every `Debug` method: tens of kilobytes each. The same goes for the allocator and every `Vec::push`.

use rockernel_code_object::Target;

use crate::analysis::reach::demangle;
use crate::llvm::{Attribute, Module, Value};

/// A function of at most this many instructions, before optimisation, is left for LLVM to inline.
const TINY: usize = 24;

/// The allocator's routines that are `#[inline(never)]`, which rustc does not pass on to LLVM for AMD.
const ALLOCATOR: [&str; 3] = [
    "<rockernel_device::talk::heap::Bitmap>::allocate",
    "<rockernel_device::talk::heap::Bitmap>::claim",
    "<rockernel_device::talk::heap::Bitmap>::release",
];

pub(crate) fn shrink(module: &Module<'_>) {
    for function in module
        .functions()
        .into_iter()
        .filter(|function| !function.is_declaration())
    {
        let name = demangle(&function.name());
        if ALLOCATOR.contains(&name.as_str()) {
            function.add_attribute(Attribute::NoInline);
        }
        if !is_formatting(&name) || function.has_attribute(Attribute::AlwaysInline) {
            continue;
        }
        function.add_attribute(Attribute::OptSize);
        function.add_attribute(Attribute::MinSize);
        if function.instructions().len() > TINY && !function.has_attribute(Attribute::NoReturn) {
            function.add_attribute(Attribute::NoInline);
        }
    }
}

/// Gives the functions that are never hot 64 vector registers. A kernel takes as many as its greediest
/// callee, even one that only a panic reaches.
pub(crate) fn limit_registers(module: &Module<'_>, target: Target) {
    let Some(arch) = target.amd().map(|target| target.arch) else {
        return;
    };
    let is_cold = |function: &Value<'_>| {
        function.has_attribute(Attribute::MinSize) || function.has_attribute(Attribute::Cold)
    };
    let mut functions = module.functions();
    // A kernel that always panics counts as cold too, but nothing refers to a kernel.
    functions.retain(|function| !function.is_declaration() && !function.users().is_empty());
    for function in functions.into_iter().filter(is_cold) {
        if arch.has_unified_vgprs() {
            // LLVM doubles the number here, and would set half aside for accumulators.
            function.add_attribute(Attribute::AmdgpuNumVgpr(32));
            function.add_attribute(Attribute::AmdgpuNoAgprs);
        } else {
            function.add_attribute(Attribute::AmdgpuNumVgpr(64));
        }
    }
}

/// Whether the function of this path is part of `core::fmt`, or of what runs a message through it.
pub(crate) fn is_formatting(name: &str) -> bool {
    let path = name.trim_start_matches('<');
    // These two only make the message that `sites` reads.
    let makes_message = ["core::fmt::Arguments>", "core::fmt::rt::"]
        .iter()
        .any(|start| path.starts_with(start));
    let in_module = [
        "core::fmt::",
        "rockernel_device::talk::print::Line",
        "__rockernel_print_",
        "__rockernel_format_",
    ];
    // Inlined into one frame, the digits of a float and their big integers would take 12 KB of stack.
    let makes_digits = path.starts_with("core::num::")
        && ["::flt2dec::", "::bignum::"]
            .iter()
            .any(|module| path.contains(module));
    !makes_message
        && (makes_digits
            || in_module.iter().any(|start| path.starts_with(start))
            || super::split(name).is_some())
}
