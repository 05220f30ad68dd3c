//! Gives each AMD function one exit for all its panics.
//!
//! Through optimisation a failed check is a call that does not return, the form that LLVM reasons about best.
//! A call that remained would cost the kernel a stack and the calling convention's registers, and a copy of
//! the routine at each check would cost code. So the calls become branches to one inlined copy:
//!
//! ```text
//! a:  call @__rockernel_panic_site(0)         a:     br label %exit
//!     unreachable                        →    b:     br label %exit
//! b:  call @__rockernel_panic_site(9)         exit:  %offset = phi [0, %a], [9, %b]
//!     unreachable                                    ; the routine's body
//! ```
//!
//! The pass runs once an arch's code is optimised, and also inlines the [panic flag](panic_flag)'s routines. A panic
//! that runs `fmt` methods stays a call. Most checks have [no call any more](crate::optimize::checks).
//!
//! On NVIDIA the calls stay, since its assembler would make the lanes meet at a shared exit, and prepare that at each
//! check. Only a function that may recurse gets the one exit: a call makes its frame larger, and so lets it go less deep.

use super::panic_flag;
use crate::error::Result;
use crate::llvm::{Attribute, Builder, Module, Value};
use crate::marker::Routine;
use crate::vendor::Vendor;

/// The routines whose calls are merged.
const MERGED: [Routine; 2] = [Routine::PanicSite, Routine::PanicText];

pub(crate) fn is_merged(function: Value<'_>) -> bool {
    function
        .as_routine()
        .is_some_and(|routine| MERGED.contains(&routine))
}

pub(crate) fn apply(module: &Module<'_>) -> Result<()> {
    let merged = Vec::from_iter(
        MERGED
            .into_iter()
            .filter_map(|routine| module.routine(routine)),
    );
    if module.vendor == Vendor::Nvidia {
        merged.iter().copied().for_each(mark_calls_only);
        return inline_where_the_stack_is_checked(module, &merged);
    }
    let mut inlined = merged.clone();
    if let Some(routines) = panic_flag::Routines::of(module) {
        inlined.extend([routines.leave, routines.raise_flag]);
    }
    if inlined.is_empty() {
        return Ok(());
    }

    let mut callers = module.definitions();
    callers.retain(|&function| {
        let mut callees = function
            .instructions()
            .into_iter()
            .filter_map(Value::callee);
        !inlined.contains(&function) && callees.any(|callee| inlined.contains(&callee))
    });
    for &function in &callers {
        for &routine in &merged {
            merge_calls(function, routine);
        }
    }
    for routine in inlined {
        routine.set_exported(false);
        routine.force_inline();
    }
    let names = Vec::from_iter(callers.into_iter().map(Value::name));
    module.run("always-inline,globaldce")?;
    for function in names.iter().filter_map(|name| module.function(name)) {
        module.run_on(function, "instsimplify,simplifycfg")?;
    }
    Ok(())
}

/// Says of a routine's calls that they do not return, and not of the routine. For calls of a `.noreturn` function,
/// NVIDIA's assembler can give a kernel twice the registers.
fn mark_calls_only(routine: Value<'_>) {
    routine.remove_attribute(Attribute::NoReturn);
    for call in routine.calls() {
        call.add_attribute(Attribute::NoReturn);
    }
}

fn inline_where_the_stack_is_checked<'ctx>(
    module: &Module<'ctx>,
    routines: &[Value<'ctx>],
) -> Result<()> {
    let mut recursive = module.definitions();
    recursive.retain(|function| function.has_attribute(Attribute::ChecksStack));
    for &routine in routines {
        routine.set_exported(false);
        for &function in &recursive {
            merge_calls(function, routine);
        }
        for call in routine.calls() {
            if call
                .function()
                .is_some_and(|caller| recursive.contains(&caller))
            {
                call.remove_attribute(Attribute::NoInline);
                call.add_attribute(Attribute::AlwaysInline);
            }
        }
    }
    module.run("always-inline,globaldce")
}

fn merge_calls<'ctx>(function: Value<'ctx>, routine: Value<'ctx>) {
    let instructions = function.instructions();
    let pairs = instructions.array_windows();
    let exits = Vec::from_iter(pairs.filter(|[call, _]| call.callee() == Some(routine)));
    if exits.len() > 1 {
        join(routine, &exits);
    }
}

/// Replaces several `exits` of a function with jumps to one. Each is a call of `routine` and its `unreachable`.
fn join<'ctx>(routine: Value<'ctx>, exits: &[&[Value<'ctx>; 2]]) {
    let calls = Vec::from_iter(exits.iter().map(|[call, _]| *call));
    let joined = Builder::before(calls[0]);
    joined.move_to_new_block();
    let mut arguments = Vec::new();
    for index in 0..calls[0].arguments().len() {
        let incoming = calls.iter().map(|call| (call.operand(index), call.block()));
        arguments.push(joined.phi(&Vec::from_iter(incoming)));
    }
    joined.call(routine, &arguments);
    joined.unreachable();

    for &&[call, unreachable] in exits {
        Builder::before(call).jump(joined.block());
        call.erase();
        unreachable.erase();
    }
}
