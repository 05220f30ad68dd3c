//! Which calls are wave operations, or lead to one.

use std::collections::{HashMap, HashSet};

use crate::analysis::call_graph::is_address_taken;
use crate::analysis::cfg::Cfg;
use crate::analysis::loops::Loop;
use crate::llvm::{Attribute, Module, Type, Value};
use crate::marker::Marker;

/// The families of convergent intrinsics that are not between the lanes of a wave. Every work-item of a workgroup
/// must reach a barrier, so no choice of lanes is left to make there. One that is missing here costs only speed.
const OTHER_INTRINSICS: [&str; 5] = [
    "llvm.amdgcn.s.barrier",
    "llvm.amdgcn.endpgm",
    "llvm.nvvm.barrier",
    "llvm.nvvm.exit",
    "llvm.is.constant",
];

/// Some functions, and all those whose calls lead to one of them.
///
/// Paths to a panic do not count, and neither do the routines that print: they work with any lanes.
#[derive(Default)]
pub(super) struct Operations<'ctx> {
    functions: HashSet<Value<'ctx>>,
    /// The types of those functions that may be called through a pointer.
    pointers: HashSet<Type<'ctx>>,
}

impl<'ctx> Operations<'ctx> {
    pub(super) fn all(module: &Module<'ctx>) -> Self {
        let active = module.marker(Marker::WaveActive);
        let mut functions = module.functions();
        functions.retain(|&function| {
            function.is_declaration() && (Some(function) == active || is_wave_intrinsic(function))
        });
        Self::leading_to(module, functions)
    }

    /// Only `wave::barrier`, while it is still a marker.
    pub(super) fn barriers(module: &Module<'ctx>) -> Self {
        let marker = module.marker(Marker::WaveBarrier);
        Self::leading_to(module, Vec::from_iter(marker))
    }

    fn leading_to(module: &Module<'ctx>, mut pending: Vec<Value<'ctx>>) -> Self {
        let mut found = Self::default();
        found.functions.extend(&pending);
        let mut callers = HashMap::new();
        while let Some(callee) = pending.pop() {
            let mut calls = callee.calls();
            let ty = callee.value_type();
            if is_address_taken(callee) && found.pointers.insert(ty) {
                let instructions = module.instructions().into_iter();
                calls.extend(instructions.filter(|&call| call.indirect_call_type() == Some(ty)));
            }
            for call in calls {
                let caller = call.block().function();
                if found.functions.contains(&caller) || is_routine(caller) {
                    continue;
                }
                let paths = callers.entry(caller).or_insert_with(|| Paths::of(caller));
                if paths.may_return_after(call) {
                    found.functions.insert(caller);
                    pending.push(caller);
                }
            }
        }
        found
    }

    /// Whether an instruction is such a call.
    pub(super) fn include(&self, instruction: Value<'ctx>) -> bool {
        let Some(callee) = instruction.callee() else {
            return false;
        };
        match instruction.indirect_call_type() {
            Some(ty) => self.pointers.contains(&ty),
            None => self.functions.contains(&callee),
        }
    }

    /// Such calls in one function, in its order.
    pub(super) fn calls_in(&self, function: Value<'ctx>) -> Vec<Value<'ctx>> {
        let mut calls = function.instructions();
        calls.retain(|&call| self.include(call));
        calls
    }

    /// Whether a loop holds such a call.
    pub(super) fn are_in(&self, cfg: &Cfg<'ctx>, cycle: &Loop) -> bool {
        cycle
            .blocks
            .iter()
            .flat_map(|&block| cfg.blocks[block].terminator.block().instructions())
            .any(|instruction| self.include(instruction))
    }

    /// The definitions that hold such a call, in the module's order.
    pub(super) fn holders(&self, module: &Module<'ctx>) -> Vec<Value<'ctx>> {
        let mut functions = module.definitions();
        functions.retain(|function| self.functions.contains(function));
        functions
    }
}

/// Which parts of a function are paths to a panic.
struct Paths<'ctx> {
    cfg: Cfg<'ctx>,
    no_return: Vec<bool>,
}

impl<'ctx> Paths<'ctx> {
    fn of(function: Value<'ctx>) -> Self {
        let cfg = Cfg::of(function);
        let no_return = cfg.no_return();
        Self { cfg, no_return }
    }

    fn may_return_after(&self, instruction: Value<'ctx>) -> bool {
        let block = self.cfg.block_of(instruction);
        block.is_some_and(|block| !self.no_return[block])
    }
}

/// Whether it is one of the device library's routines for panics, printing and the like.
pub(super) fn is_routine(function: Value<'_>) -> bool {
    function.own_symbol().is_some()
}

fn is_wave_intrinsic(function: Value<'_>) -> bool {
    if !function.is_intrinsic() || !function.has_attribute(Attribute::Convergent) {
        return false;
    }
    let name = function.name();
    !OTHER_INTRINSICS.iter().any(|start| name.starts_with(start))
}
