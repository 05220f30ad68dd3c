//! What is inlined whatever LLVM's cost model says, and when.

use crate::error::Result;
use crate::kernel::Kernel;
use crate::llvm::{Attribute, Module};

/// A body stays a function for now: LLVM knows that its slices do not alias only while they are parameters.
pub(crate) fn mark_bodies(module: &Module<'_>, kernels: &[Kernel]) {
    let entries = kernels
        .iter()
        .filter_map(|kernel| module.function(&kernel.entry()));
    let callees = entries
        .flat_map(|entry| entry.instructions())
        .filter_map(|call| call.callee());
    for body in callees.filter(|callee| callee.has_attribute(Attribute::NoInline)) {
        body.add_attribute(Attribute::KernelBody);
    }
}

pub(crate) fn into_kernels(module: &Module<'_>, kernels: &[Kernel]) -> Result<()> {
    for entry in kernels
        .iter()
        .filter_map(|kernel| module.function(&kernel.entry()))
    {
        entry.set_exported(false);
        entry.force_inline();
    }
    for body in module
        .functions()
        .into_iter()
        .filter(|function| function.has_attribute(Attribute::KernelBody))
    {
        body.force_inline();
    }
    module.run("always-inline,globaldce")
}
