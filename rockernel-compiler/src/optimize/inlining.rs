//! Inlines each kernel's Rust code into the function that the GPU starts, whatever LLVM's cost model says.
//!
//! A kernel starts out as three functions. The *body* is what the user wrote, and `#[kernel]` makes it `noinline`: LLVM
//! knows that its slices do not alias only while they are parameters, so it must stay a function until it is simplified.
//!
//! ```text
//! @fill calls @__rockernel_entry.fill        @fill, with the code of all three
//! @__rockernel_entry.fill calls @body   →
//! @body
//! ```
//!
//! What the body calls is left to the cost model.

use crate::error::Result;
use crate::kernel::Kernel;
use crate::llvm::{Attribute, Module, Value};

/// Marks each `noinline` function that an entry calls. Once LLVM has inlined others into the entry, it is too late to
/// tell which is the body.
pub(crate) fn mark_bodies(module: &Module<'_>, kernels: &[Kernel]) {
    for entry in entries(module, kernels) {
        for callee in entry.instructions().into_iter().filter_map(Value::callee) {
            if callee.has_attribute(Attribute::NoInline) {
                callee.add_attribute(Attribute::KernelBody);
            }
        }
    }
}

/// Inlines the entries and the marked bodies, and drops them.
pub(crate) fn into_kernels(module: &Module<'_>, kernels: &[Kernel]) -> Result<()> {
    for entry in entries(module, kernels) {
        entry.set_exported(false);
        entry.force_inline();
    }
    for function in module.functions() {
        if function.has_attribute(Attribute::KernelBody) {
            function.force_inline();
        }
    }
    module.run("always-inline,globaldce")
}

fn entries<'ctx>(module: &Module<'ctx>, kernels: &[Kernel]) -> impl Iterator<Item = Value<'ctx>> {
    kernels
        .iter()
        .filter_map(|kernel| module.function(&kernel.entry()))
}
