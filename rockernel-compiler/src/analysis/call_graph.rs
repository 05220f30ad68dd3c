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
        let functions = module.definitions();
        let targets = pointer_targets(&functions);
        let mut callees = HashMap::new();
        let mut indirect = HashSet::new();
        for function in functions {
            let mut called = HashSet::new();
            for call in function.instructions() {
                let Some(callee) = call.callee() else {
                    continue;
                };
                if callee.is_declaration() || callee.is_inline_assembly() {
                    continue;
                }
                if callee.is_function() {
                    called.insert(callee);
                } else {
                    let of_its_type = call.indirect_call_type().and_then(|ty| targets.get(&ty));
                    called.extend(of_its_type.into_iter().flatten());
                    indirect.insert(function);
                }
            }
            callees.insert(function, Vec::from_iter(called));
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
        let mut found = HashSet::new();
        let mut pending = vec![function];
        while let Some(caller) = pending.pop() {
            let callees = self.callees(caller).iter();
            pending.extend(callees.filter(|callee| found.insert(**callee)));
        }
        found
    }
}

/// The functions that a pointer may point at, by their types.
fn pointer_targets<'ctx>(functions: &[Value<'ctx>]) -> HashMap<Type<'ctx>, Vec<Value<'ctx>>> {
    let mut targets: HashMap<_, Vec<_>> = HashMap::new();
    for &function in functions {
        if is_address_taken(function) {
            let of_its_type = targets.entry(function.value_type()).or_default();
            of_its_type.push(function);
        }
    }
    targets
}

/// Whether a function is used other than as the callee of a call.
pub(crate) fn is_address_taken(function: Value<'_>) -> bool {
    function.users().into_iter().any(|user| {
        let uses = user.operands().into_iter().filter(|used| *used == function);
        user.callee() != Some(function) || uses.count() > 1
    })
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::error::Result;
    use crate::testing::with_module;

    const CALLS: &str = r#"
        @table = constant [2 x ptr] [ptr @in_table, ptr @of_another_type]

        declare void @elsewhere()

        define void @in_table(ptr %unused) { ret void }
        define void @of_another_type(i32 %unused) { ret void }
        define void @passed_to_itself(ptr %unused) { ret void }
        define void @only_called(ptr %unused) { ret void }

        define void @indirect(ptr %callee) {
          call void %callee(ptr null)
          ret void
        }
        define void @direct() {
          call void @only_called(ptr null)
          call void @only_called(ptr null)
          call void @passed_to_itself(ptr @passed_to_itself)
          call void @elsewhere()
          call void asm sideeffect "", ""()
          ret void
        }
        define void @ping() {
          call void @pong()
          ret void
        }
        define void @pong() {
          call void @ping()
          ret void
        }
        define void @starts_the_game() {
          call void @ping()
          ret void
        }"#;

    fn names<'ctx>(functions: impl IntoIterator<Item = Value<'ctx>>) -> Vec<String> {
        let mut names = Vec::from_iter(functions.into_iter().map(Value::name));
        names.sort();
        names
    }

    #[test]
    fn direct_calls_reach_each_definition_once_and_nothing_else() -> Result<()> {
        with_module(CALLS, "gfx942", |module| {
            let graph = CallGraph::of(module);
            let caller = module.expect_function("direct")?;
            let callees = names(graph.callees(caller).to_vec());
            assert_eq!(callees, ["only_called", "passed_to_itself"]);
            assert!(!graph.calls_through_a_pointer(caller));
            Ok(())
        })
    }

    #[test]
    fn a_pointer_reaches_the_functions_of_its_type_whose_address_is_taken() -> Result<()> {
        with_module(CALLS, "gfx942", |module| {
            let graph = CallGraph::of(module);
            let caller = module.expect_function("indirect")?;
            let callees = names(graph.callees(caller).to_vec());
            assert_eq!(callees, ["in_table", "passed_to_itself"]);
            assert!(graph.calls_through_a_pointer(caller));
            Ok(())
        })
    }

    #[test]
    fn a_function_is_below_itself_only_if_it_recurses() -> Result<()> {
        with_module(CALLS, "gfx942", |module| {
            let graph = CallGraph::of(module);
            for caller in ["ping", "starts_the_game"] {
                let below = graph.below(module.expect_function(caller)?);
                assert_eq!(names(below), ["ping", "pong"]);
            }
            Ok(())
        })
    }
}
