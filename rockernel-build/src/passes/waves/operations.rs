//! Which calls are wave operations, or lead to one.

use std::collections::{HashMap, HashSet};

use llvm_sys::core::{LLVMGetCalledFunctionType, LLVMGlobalGetValueType};
use llvm_sys::prelude::LLVMTypeRef;

use super::MARKER;
use crate::ir::{Flow, Unit, Value, is_address_taken};

/// The convergent intrinsics that are not between the lanes of a wave. Every work-item of a workgroup must
/// reach a barrier, so no choice of lanes is left to make there.
const OTHER_INTRINSICS: [&str; 5] = [
    "llvm.amdgcn.s.barrier",
    "llvm.amdgcn.endpgm",
    "llvm.nvvm.barrier",
    "llvm.nvvm.exit",
    "llvm.is.constant",
];

/// Paths to a panic do not count, and neither do the routines that print: they work with any lanes.
#[derive(Default)]
pub(super) struct Operations<'ctx> {
    functions: HashSet<Value<'ctx>>,
    /// The types of those functions that may be called through a pointer.
    pointers: HashSet<LLVMTypeRef>,
}

impl<'ctx> Operations<'ctx> {
    pub(super) fn all(unit: &Unit<'ctx>) -> Self {
        let mut functions = unit.functions();
        functions.retain(|&function| is_primitive(function));
        Self::leading_to(unit, functions)
    }

    /// Only `wave::barrier`, while it is still a marker.
    pub(super) fn barriers(unit: &Unit<'ctx>) -> Self {
        let marker = unit.function("__rockernel_wave_barrier");
        Self::leading_to(unit, Vec::from_iter(marker))
    }

    fn leading_to(unit: &Unit<'ctx>, mut pending: Vec<Value<'ctx>>) -> Self {
        let mut found = Self::default();
        found.functions.extend(&pending);
        let mut flows = HashMap::new();
        while let Some(callee) = pending.pop() {
            let mut calls = callee.calls();
            // SAFETY: only functions are pending.
            let ty = unsafe { LLVMGlobalGetValueType(callee.raw()) };
            if is_address_taken(callee) && found.pointers.insert(ty) {
                let instructions = unit.functions().into_iter().flat_map(Value::instructions);
                calls.extend(instructions.filter(|&call| pointer_type(call) == Some(ty)));
            }
            for call in calls {
                let caller = call.function().expect("a call is in a function");
                if found.functions.contains(&caller) || is_routine(caller) {
                    continue;
                }
                let (flow, doomed) = flows.entry(caller).or_insert_with(|| {
                    let flow = Flow::of(caller);
                    let doomed = flow.doomed();
                    (flow, doomed)
                });
                if flow.block_of(call).is_some_and(|block| !doomed[block]) {
                    found.functions.insert(caller);
                    pending.push(caller);
                }
            }
        }
        found
    }

    /// Whether an instruction is such a call.
    pub(super) fn include(&self, instruction: Value<'ctx>) -> bool {
        match pointer_type(instruction) {
            Some(ty) => self.pointers.contains(&ty),
            None => (instruction.callee()).is_some_and(|callee| self.functions.contains(&callee)),
        }
    }

    /// The definitions that hold such a call, in the module's order.
    pub(super) fn holders(&self, unit: &Unit<'ctx>) -> Vec<Value<'ctx>> {
        let mut functions = unit.functions();
        functions.retain(|each| self.functions.contains(each) && !each.is_declaration());
        functions
    }
}

/// Whether it is one of the device library's routines for panics, printing and the like.
pub(super) fn is_routine(function: Value<'_>) -> bool {
    function.name().starts_with("__rockernel_")
}

fn is_primitive(function: Value<'_>) -> bool {
    if !function.is_declaration() {
        return false;
    }
    let name = function.name();
    let is_other = OTHER_INTRINSICS.iter().any(|start| name.starts_with(start));
    name == MARKER || function.is_intrinsic() && function.has_attribute("convergent") && !is_other
}

/// The type of what an instruction calls, if it calls through a pointer.
fn pointer_type(instruction: Value<'_>) -> Option<LLVMTypeRef> {
    let callee = instruction.callee()?;
    let is_pointer = !callee.is_function() && !callee.is_inline_assembly();
    // SAFETY: only a call has a callee.
    is_pointer.then(|| unsafe { LLVMGetCalledFunctionType(instruction.raw()) })
}
