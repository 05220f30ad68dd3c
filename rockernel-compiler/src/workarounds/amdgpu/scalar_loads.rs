//! Confines scalar loads to memory that does not change during the launch.
//!
//! LLVM makes a uniform load scalar if nothing before it in the kernel can have written its memory. That is wrong in two
//! ways, which only hardware shows:
//!
//! - An acquire brings in what other workgroups wrote, and no fence clears the scalar cache.
//! - A later store of the same wave can overtake the load, and LLVM waits only if both name the very same pointer.
//!
//! So a kernel starts with something that may write any memory. Loads from a `&[T]` are marked as unchanging and stay
//! scalar, and this marks those from a static that only the host sets:
//!
//! ```text
//!                                         call void asm sideeffect "", "~{memory}"()
//! %v = load float, ptr @WEIGHT       →    %v = load float, ptr @WEIGHT, !invariant.load !{}
//! ```
//!
//! LLVM's switch, `-amdgpu-scalarize-global-loads=0`, is of no use: with it an unchanging load of three words crashes.
//! All kernels that use a static are in one module, so its uses here are all that there are.

use crate::llvm::{
    Attribute, Builder, Element, MetadataKind, Module, Opcode, Value, address_space,
};

pub(crate) fn apply(module: &Module<'_>) {
    for variable in module.variables() {
        if variable.element() == Element::Pointer(address_space::GLOBAL) {
            for load in only_plain_loads(variable).unwrap_or_default() {
                load.set_mark(MetadataKind::InvariantLoad);
            }
        }
    }
    for function in module.definitions() {
        if function.is_amd_kernel() {
            clobber_memory(function);
        }
    }
}

/// Starts a kernel with something that may write any memory, if it has a load that needs it.
fn clobber_memory(kernel: Value<'_>) {
    let code = kernel.instructions();
    // The optimiser has already marked some loads as coming before any store.
    for instruction in &code {
        instruction.remove_metadata(MetadataKind::AmdgpuNoClobber);
    }
    if code.iter().any(|each| reads_writable_memory(*each)) {
        let clobber = Builder::before(code[0]).assembly("");
        clobber.add_attribute(Attribute::NoUnwind);
    }
}

fn reads_writable_memory(instruction: Value<'_>) -> bool {
    if is_a_plain_load(instruction) {
        let is_global = instruction.operand(0).element() == Element::Pointer(address_space::GLOBAL);
        return is_global && !instruction.has_metadata(MetadataKind::InvariantLoad);
    }
    // The back end makes loads of a copy too.
    instruction.calls_intrinsic(&["llvm.memcpy", "llvm.memmove"])
}

/// The loads through a pointer, or `None` if anything else is done with it.
fn only_plain_loads(pointer: Value<'_>) -> Option<Vec<Value<'_>>> {
    let mut loads = Vec::new();
    for user in pointer.users() {
        if user.is_constant_expression()
            || user.is_any_of(&[Opcode::GetElementPtr, Opcode::AddrSpaceCast])
        {
            loads.extend(only_plain_loads(user)?);
        } else if is_a_plain_load(user) {
            loads.push(user);
        } else {
            return None;
        }
    }
    Some(loads)
}

fn is_a_plain_load(value: Value<'_>) -> bool {
    value.is(Opcode::Load) && value.ordering().is_none() && !value.is_volatile()
}
