//! Replaces the markers for panicking, printing and leaving with routines of the device library.
//!
//! ```text
//! call @core::panicking::panic_bounds_check(%i, %len, @location)
//!                           ↓
//! call @__rockernel_panic_site(%header, %origin, @panic_sites, 0, %len, %i, poison, poison)
//! ```
//!
//! [`sites`] does that for panics, and [`print`](mod@print) for prints. This module prepares the code for them and
//! clears up afterwards. LLVM must have simplified the code, so that a message is stored just before it is used.

use super::sites::{self, is_routine};
use super::{merge_panic_exits, panic_flag};
use crate::analysis::cfg::Cfg;
use crate::analysis::loops::Loop;
use crate::analysis::store_forwarding::Place;
use crate::error::Result;
use crate::llvm::{Attribute, Builder, Module, Opcode, Predicate, Value, address_space};
use crate::lower::format::{debug_text, print};
use crate::marker::{Marker, Routine};

pub(crate) fn lower(module: &Module<'_>) -> Result<()> {
    inline_no_return_functions(module)?;
    print::lower(module)?;
    sites::lower(module)?;
    lower_leaves(module)?;
    debug_text::erase_saved(module);
    hold_routines(module);
    // The messages that were read still name their `fmt` methods, which later passes would take for used.
    fold_null_tests(module);
    module.run("function(sroa<modify-cfg>,adce),globaldce")
}

/// Inlines the functions between each check and the panic handler, so that message and location meet.
///
/// Done any earlier, their code would count against inlining the functions that hold the checks.
fn inline_no_return_functions(module: &Module<'_>) -> Result<()> {
    for function in module.definitions() {
        if function.has_attribute(Attribute::NoReturn) && !is_routine(function) {
            function.force_inline();
        }
    }
    module.run("always-inline,globaldce,function(sroa<modify-cfg>)")?;
    fold_null_tests(module);
    module.run("function(instsimplify,sroa<modify-cfg>,instsimplify,simplifycfg)")
}

fn lower_leaves(module: &Module<'_>) -> Result<()> {
    for call in module.marker_calls(Marker::Leave) {
        let routine = module.expect_function(Routine::LeaveWave.symbol())?;
        Builder::before(call).call(routine, &[]);
        call.erase();
    }
    Ok(())
}

/// Keeps the calls of the routines as they are, for the passes that run once an arch's code is optimised.
fn hold_routines(module: &Module<'_>) {
    for routine in module.functions() {
        if is_routine(routine) {
            routine.add_attribute(Attribute::NoInline);
            // While it is exported, LLVM leaves its parameters alone.
            let will_be_merged =
                merge_panic_exits::is_merged(routine) && !routine.users().is_empty();
            routine.set_exported(will_be_merged || panic_flag::needs(routine));
            if will_be_merged {
                keep_loops_rolled(routine);
            }
        }
    }
}

/// A kernel takes as many registers as the routine does, and unrolled loops take more.
fn keep_loops_rolled(routine: Value<'_>) {
    let cfg = Cfg::of(routine);
    for latch in Loop::all(&cfg).into_iter().flat_map(|cycle| cycle.latches) {
        cfg.blocks[latch]
            .terminator
            .add_loop_hint("llvm.loop.unroll.disable", None);
    }
}

/// Folds each comparison of a stack slot or a constant with null.
///
/// LLVM cannot tell that these differ from AMD's generic null. The test would keep both arms of an
/// `Option<Arguments>` alive, and the slot in scratch memory.
fn fold_null_tests(module: &Module<'_>) {
    for test in module.instructions() {
        let result = match test.predicate() {
            Some(Predicate::Eq) => false,
            Some(Predicate::Ne) => true,
            _ => continue,
        };
        if is_generic_null(test.operand(1)) && is_never_null(Place::of(module, test.operand(0))) {
            test.replace_with(module.context.truth(result));
        }
    }
}

fn is_never_null(place: Place<'_>) -> bool {
    place.offset == 0 && (place.base.is_stack_slot() || place.base.is_read_only())
}

fn is_generic_null(value: Value<'_>) -> bool {
    let value = match value.operator() {
        Some(Opcode::AddrSpaceCast) => value.operand(0),
        _ => value,
    };
    value.is_null_pointer() && value.ty().address_space() == Some(address_space::GENERIC)
}
