//! Tells AMD's back end which of HIP's hidden arguments rockernel never reads, and which code objects to write.
//!
//! LLVM would ask for all of them wherever it cannot see every callee. HIP refuses a kernel that asks for the
//! hostcall buffer on a machine without PCIe atomics.
//!
//! ```text
//! define void @f() {   →   define void @f() "amdgpu-no-hostcall-ptr" "amdgpu-no-heap-ptr" .. {
//! ```
//!
//! Every definition gets the promises, and so must be linked by this time. Declarations are left alone.

use rockernel_code_object::Target;

use crate::llvm::{Attribute, Module};

/// The last says that no workgroup is partial, so the hidden arguments for their sizes are not needed either.
const PROMISES: [Attribute<'_>; 6] = [
    Attribute::AmdgpuNoHostcall,
    Attribute::AmdgpuNoHeap,
    Attribute::AmdgpuNoMultigridSync,
    Attribute::AmdgpuNoDefaultQueue,
    Attribute::AmdgpuNoCompletionAction,
    Attribute::UniformWorkgroupSize,
];

pub(crate) fn drop_unused(module: &Module<'_>, target: Target) {
    // HIP 6.0 and 6.1 load nothing newer than v5. Only v6 can express a generic target.
    let is_generic = target.amd().is_some_and(|target| target.arch.is_generic());
    module.set_code_object_version(if is_generic { 600 } else { 500 });
    for function in module.definitions() {
        for promise in PROMISES {
            function.add_attribute(promise);
        }
    }
}
