//! Gives each function one exit for all its panics.
//!
//! Through optimisation a failed check is a call that does not return, the form that LLVM reasons about best.
//! A call that remained would cost the kernel a stack and the calling convention's registers, and a copy of
//! the routine at each check would cost code. So the calls become branches to one inlined copy.

use super::panic_flag;
use crate::error::Result;
use crate::llvm::{Attribute, Builder, Module, Value};
use crate::marker::Routine;

const ROUTINES: [&str; 2] = [Routine::PanicSite.symbol(), Routine::PanicText.symbol()];

pub(crate) fn is_merged(routine: Value<'_>) -> bool {
    ROUTINES.contains(&routine.name().as_str())
}

pub(crate) fn apply(module: &Module<'_>) -> Result<()> {
    let routines: Vec<_> = ROUTINES
        .iter()
        .filter_map(|name| module.function(name))
        .collect();
    let waiting = Vec::from_iter(panic_flag::routines(module).into_iter().flatten());
    if routines.is_empty() && waiting.is_empty() {
        return Ok(());
    }
    for function in module.functions() {
        for &routine in &routines {
            // Each call is followed by `unreachable`.
            let instructions = function.instructions();
            let calls: Vec<_> = instructions
                .array_windows()
                .filter(|[call, _]| call.callee() == Some(routine))
                .collect();
            if calls.len() > 1 && !function.has_attribute(Attribute::SeparatePanicExits) {
                join(routine, &calls);
            }
        }
    }
    for routine in routines.into_iter().chain(waiting) {
        routine.set_exported(false);
        routine.force_inline();
    }
    module.run("always-inline,globaldce,function(instcombine<no-verify-fixpoint>,simplifycfg)")
}

pub(crate) fn join<'ctx>(routine: Value<'ctx>, calls: &[&[Value<'ctx>; 2]]) {
    let exit = Builder::before(calls[0][0]);
    exit.move_to_new_block();
    // The last operand is the callee.
    let arguments: Vec<_> = (0..calls[0][0].operands().len() - 1)
        .map(|index| {
            exit.phi(
                &calls
                    .iter()
                    .map(|&&[call, _]| (call.operands()[index], call.block()))
                    .collect::<Vec<_>>(),
            )
        })
        .collect();
    exit.call(routine, &arguments);
    exit.unreachable();
    for &&[call, unreachable] in calls {
        Builder::before(call).jump(exit.block());
        call.erase();
        unreachable.erase();
    }
}
