//! Picks, for each panic and each print, the cheapest routine of the device library that can report it.

use std::collections::HashMap;

use rockernel_device::talk::wire::{PANIC_TEXT_BYTES, PANIC_VALUES};

use super::tables::Tables;
use super::{merge_panic_exits, panic_flag};
use crate::analysis::store_forwarding::Known;
use crate::error::Result;
use crate::llvm::{Attribute, Builder, Linkage, Module, Opcode, Predicate, Value, address_space};
use crate::lower::format::message::{self, Message};
use crate::marker::{Marker, Routine};

/// Whether a definition must be kept for this pass, though nothing calls it yet.
pub(crate) fn may_call(module: &Module<'_>, name: &str) -> bool {
    // The marker's name is the routine's without its last word.
    is_routine(name)
        && name
            .rsplit_once('_')
            .is_some_and(|(marker, _)| module.function(marker).is_some())
}

pub(crate) fn is_routine(name: &str) -> bool {
    let starts = [
        "__rockernel_panic_",
        "__rockernel_print_",
        "__rockernel_leave_",
    ];
    starts.iter().any(|start| name.starts_with(start))
}

/// Turns each `abort` into a panic: a trap ends the process on ROCm 6, and the context on CUDA.
pub(crate) fn replace_traps(module: &Module<'_>) {
    let (Some(trap), Some(abort)) = (module.function("llvm.trap"), module.routine(Routine::Abort))
    else {
        return;
    };
    for call in trap.calls() {
        Builder::before(call).call(abort, &[]);
        call.erase();
    }
}

pub(crate) fn lower(module: &Module<'_>) -> Result<()> {
    expose(module)?;
    lower_prints(module)?;
    lower_panics(module)?;
    for call in module.marker_calls(Marker::Leave) {
        Builder::before(call).call(module.expect_function(Routine::LeaveWave.symbol())?, &[]);
        call.erase();
    }
    for routine in module
        .functions()
        .into_iter()
        .filter(|function| is_routine(&function.name()))
    {
        routine.add_attribute(Attribute::NoInline);
        // While it is exported, LLVM leaves its parameters alone.
        let merged = merge_panic_exits::is_merged(routine) && !routine.users().is_empty();
        routine.set_exported(merged || panic_flag::needs(routine));
    }
    // The messages that were read still name their `fmt` methods, which later passes would take for used.
    fold_null_tests(module);
    module.run("function(sroa<modify-cfg>,adce),globaldce")
}

/// Inlines the functions between each check and the panic handler, so that message and place meet.
///
/// Done any earlier, their code would count against inlining the functions that hold the checks.
fn expose(module: &Module<'_>) -> Result<()> {
    for function in module.functions() {
        if function.has_attribute(Attribute::NoReturn)
            && !function.is_declaration()
            && !is_routine(&function.name())
        {
            function.force_inline();
        }
    }
    module.run("always-inline,globaldce,function(sroa<modify-cfg>)")?;
    fold_null_tests(module);
    module.run("function(instsimplify,sroa<modify-cfg>,instsimplify,simplifycfg)")
}

/// LLVM cannot tell that a stack slot or a constant differs from AMD's generic null. The test would keep
/// both arms of an `Option<Arguments>` alive, and the slot in scratch memory.
fn fold_null_tests(module: &Module<'_>) {
    let known = Known::nothing(module);
    for test in module.instructions() {
        let (Some(Opcode::ICmp), &[object, null]) = (test.operator(), &test.operands()[..]) else {
            continue;
        };
        if !is_generic_null(null) {
            continue;
        }
        let object = known.place(object);
        let exists = object.base.operator() == Some(Opcode::Alloca) || object.base.is_read_only();
        let predicate = test.predicate().expect("a comparison");
        if exists && object.offset == 0 && matches!(predicate, Predicate::Eq | Predicate::Ne) {
            let differs = predicate == Predicate::Ne;
            test.replace_with(module.context.truth(differs));
        }
    }
}

fn is_generic_null(value: Value<'_>) -> bool {
    let value = if value.operator() == Some(Opcode::AddrSpaceCast) {
        value.operand(0)
    } else {
        value
    };
    value.is_null_pointer() && value.ty().address_space() == Some(address_space::GENERIC)
}

/// A new constant in global memory.
pub(crate) fn constant<'ctx>(
    module: &Module<'ctx>,
    name: &str,
    contents: Value<'ctx>,
) -> Value<'ctx> {
    let global = module.add_variable(name, contents, address_space::GLOBAL);
    global.make_anonymous_constant();
    global.set_linkage(Linkage::Internal);
    global
}

/// The address and the length of a message's text.
fn text<'ctx>(
    module: &Module<'ctx>,
    builder: &Builder<'ctx>,
    message: &Message<'ctx>,
) -> [Value<'ctx>; 2] {
    let text = constant(
        module,
        "message",
        module.context.bytes_constant(&message.text),
    );
    [
        builder.generic(text),
        builder.constant(8, message.text.len() as u64),
    ]
}

fn lower_prints<'ctx>(module: &Module<'ctx>) -> Result<()> {
    let mut prints = Vec::new();
    // All are read first: what replaces one would hide the stores before it from the next.
    for call in module.marker_calls(Marker::Print) {
        let (operands, builder) = (call.operands(), Builder::before(call));
        prints.push((
            call,
            message::read(&Known::at(module, call), &builder, operands[0], operands[1]),
        ));
    }
    let most_values = prints
        .iter()
        .flat_map(|(_, message)| message)
        .map(|message| message.values.len())
        .max();
    let mut slots = HashMap::new();
    for (call, message) in prints {
        let (operands, builder) = (call.operands(), Builder::before(call));
        if let (Some(message), Some(function)) = (message, call.function()) {
            let new_slot = || {
                Builder::before(function.instructions()[0]).stack_slot(
                    module
                        .context
                        .integer_type(64)
                        .array(most_values.unwrap_or(0).max(1) as u64),
                )
            };
            let slot = builder.generic(*slots.entry(function).or_insert_with(new_slot));
            for (offset, &value) in (0..).step_by(8).zip(&message.values) {
                builder.store(builder.offset(slot, offset), value);
            }
            let ([text, len], count) = (
                text(module, &builder, &message),
                builder.constant(8, message.values.len() as u64),
            );
            builder.call(
                module.expect_function(Routine::PrintText.symbol())?,
                &[text, len, slot, count, operands[2]],
            );
        } else {
            builder.call(
                module.expect_function(Routine::PrintFormatted.symbol())?,
                &operands[..3],
            );
        }
        call.erase();
    }
    Ok(())
}

fn lower_panics<'ctx>(module: &Module<'ctx>) -> Result<()> {
    let mut tables = Tables::default();
    let mut listed = Vec::new();
    let (start, elsewhere) = (
        module.routine(Routine::PanicStart),
        module.routine(Routine::PanicOrigin),
    );
    // Each kernel starts with this marker, where all its lanes are active.
    let enters = module.marker_calls(Marker::Enter).into_iter();
    let origins: HashMap<_, _> = enters
        .filter_map(|enter| Some((enter.function(), Builder::before(enter).call(start?, &[]))))
        .collect();
    for call in module.marker_calls(Marker::Panic) {
        let (known, builder) = (Known::at(module, call), Builder::before(call));
        let &[header, template, arguments, place, ..] = &call.operands()[..] else {
            continue;
        };
        let message = message::read(&known, &builder, template, arguments)
            .filter(|message| message.values.len() <= PANIC_VALUES);
        let Some(message) = message else {
            builder.call(
                module.expect_function(Routine::PanicFormatted.symbol())?,
                &[header, template, arguments, place],
            );
            call.erase();
            continue;
        };
        let values: [_; PANIC_VALUES] = std::array::from_fn(|i| {
            message
                .values
                .get(i)
                .copied()
                .unwrap_or_else(|| module.context.integer_type(64).poison())
        });
        let origin = match origins.get(&call.function()) {
            Some(&origin) => origin,
            None => builder.call(
                module.expect_function(Routine::PanicOrigin.symbol())?,
                &[header],
            ),
        };
        if let Some(site) = site(&known, place, &message) {
            let kernel = call
                .function()
                .filter(|_| origins.contains_key(&call.function()));
            listed.push((call, origin, tables.add(kernel, site), values));
        } else {
            let head = [
                &[header, origin, place][..],
                &text(module, &builder, &message),
            ]
            .concat();
            builder.call(
                module.expect_function(Routine::PanicText.symbol())?,
                &[&head[..], &values].concat(),
            );
            call.erase();
        }
    }

    let tables = tables.constants(module);
    for (call, origin, (table, offset), values) in listed {
        let builder = Builder::before(call);
        let head = [
            call.operand(0),
            origin,
            builder.generic(tables[table]),
            builder.constant(4, offset as u64),
        ];
        builder.call(
            module.expect_function(Routine::PanicSite.symbol())?,
            &[&head[..], &values].concat(),
        );
        call.erase();
    }
    for small in [start, elsewhere].into_iter().flatten() {
        small.set_exported(false);
        small.force_inline();
    }
    module.run("always-inline")
}

/// The words of a `wire::Site`, if the place is a constant `Location`: a `&str`, the line and the column.
fn site<'ctx>(
    known: &Known<'_, 'ctx>,
    place: Value<'ctx>,
    message: &Message<'ctx>,
) -> Option<Vec<u32>> {
    let place = known.place(place);
    let (file, numbers) = (known.string(place)?, known.integer(place.plus(16))?);
    let mut text = [&file[..], &[0], &message.text].concat();
    text.resize(text.len().next_multiple_of(4), 0);
    let head = [
        3 + text.len() as u32 / 4,
        numbers as u32,
        (numbers >> 32) as u32,
    ];
    (text.len() < PANIC_TEXT_BYTES).then(|| {
        head.into_iter()
            .chain(text.as_chunks().0.iter().copied().map(u32::from_le_bytes))
            .collect()
    })
}
