//! Which function may call which.

use std::collections::{HashMap, HashSet};

use crate::llvm::{Module, Type, Value};

/// The calls between a module's definitions.
///
/// A call through a pointer may reach each function of its type whose address the module takes anywhere,
/// since one kernel can leave a pointer in memory for another.
pub(crate) struct CallGraph<'ctx> {
    callees: HashMap<Value<'ctx>, Vec<Value<'ctx>>>,
    /// The functions that call through a pointer.
    indirect: HashSet<Value<'ctx>>,
}

impl<'ctx> CallGraph<'ctx> {
    pub(crate) fn of(module: &Module<'ctx>) -> Self {
        let mut functions = module.functions();
        functions.retain(|function| !function.is_declaration());
        let mut targets: HashMap<Type<'ctx>, Vec<Value<'ctx>>> = HashMap::new();
        for &function in functions.iter().filter(|f| is_address_taken(**f)) {
            targets
                .entry(function.value_type())
                .or_default()
                .push(function);
        }
        let (mut callees, mut indirect) = (HashMap::new(), HashSet::new());
        for function in functions {
            let mut called = HashSet::new();
            for call in function.instructions() {
                match call.callee() {
                    None => {}
                    Some(callee) if callee.is_declaration() || callee.is_inline_assembly() => {}
                    Some(callee) if callee.is_function() => called.extend([callee]),
                    Some(_) => {
                        let ty = call.indirect_call_type();
                        called.extend(ty.and_then(|ty| targets.get(&ty)).into_iter().flatten());
                        indirect.insert(function);
                    }
                }
            }
            callees.insert(function, called.into_iter().collect());
        }
        Self { callees, indirect }
    }

    /// What a function may call itself, in no particular order.
    pub(crate) fn callees(&self, function: Value<'ctx>) -> &[Value<'ctx>] {
        self.callees.get(&function).map_or(&[], Vec::as_slice)
    }

    pub(crate) fn calls_through_a_pointer(&self, function: Value<'ctx>) -> bool {
        self.indirect.contains(&function)
    }

    /// What may run during a call of `function`. That includes the function only if it may recurse.
    pub(crate) fn below(&self, function: Value<'ctx>) -> HashSet<Value<'ctx>> {
        let (mut found, mut pending) = (HashSet::new(), vec![function]);
        while let Some(caller) = pending.pop() {
            let callees = self.callees(caller).iter();
            pending.extend(callees.filter(|callee| found.insert(**callee)));
        }
        found
    }
}

pub(crate) fn is_address_taken(function: Value<'_>) -> bool {
    function.users().into_iter().any(|user| {
        let uses = user.operands().into_iter().filter(|used| *used == function);
        user.callee() != Some(function) || uses.count() > 1
    })
}
