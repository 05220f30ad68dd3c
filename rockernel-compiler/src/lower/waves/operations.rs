//! Which calls are wave operations, or lead to one.

use std::collections::{HashMap, HashSet};

use crate::analysis::call_graph::is_address_taken;
use crate::analysis::cfg::Cfg;
use crate::llvm::{Attribute, Module, Type, Value};
use crate::marker::Marker;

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
    pointers: HashSet<Type<'ctx>>,
}

impl<'ctx> Operations<'ctx> {
    pub(super) fn all(module: &Module<'ctx>) -> Self {
        let mut functions = module.functions();
        functions.retain(|&function| is_primitive(function));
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
        let mut cfgs = HashMap::new();
        while let Some(callee) = pending.pop() {
            let mut calls = callee.calls();
            let ty = callee.value_type();
            if is_address_taken(callee) && found.pointers.insert(ty) {
                let instructions = module.instructions().into_iter();
                calls.extend(instructions.filter(|&call| call.indirect_call_type() == Some(ty)));
            }
            for call in calls {
                let caller = call.function().expect("a call is in a function");
                if found.functions.contains(&caller) || is_routine(caller) {
                    continue;
                }
                let (cfg, no_return) = cfgs.entry(caller).or_insert_with(|| {
                    let cfg = Cfg::of(caller);
                    let no_return = cfg.no_return();
                    (cfg, no_return)
                });
                if cfg.block_of(call).is_some_and(|block| !no_return[block]) {
                    found.functions.insert(caller);
                    pending.push(caller);
                }
            }
        }
        found
    }

    /// Whether an instruction is such a call.
    pub(super) fn include(&self, instruction: Value<'ctx>) -> bool {
        match instruction.indirect_call_type() {
            Some(ty) => self.pointers.contains(&ty),
            None => (instruction.callee()).is_some_and(|callee| self.functions.contains(&callee)),
        }
    }

    /// The definitions that hold such a call, in the module's order.
    pub(super) fn holders(&self, module: &Module<'ctx>) -> Vec<Value<'ctx>> {
        let mut functions = module.functions();
        functions.retain(|each| self.functions.contains(each) && !each.is_declaration());
        functions
    }
}

/// Whether it is one of the device library's routines for panics, printing and the like.
pub(super) fn is_routine(function: Value<'_>) -> bool {
    function.own_symbol().is_some()
}

fn is_primitive(function: Value<'_>) -> bool {
    if !function.is_declaration() {
        return false;
    }
    let name = function.name();
    let is_other = OTHER_INTRINSICS.iter().any(|start| name.starts_with(start));
    name == Marker::WaveActive.symbol()
        || function.is_intrinsic() && function.has_attribute(Attribute::Convergent) && !is_other
}
