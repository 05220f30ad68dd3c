//! Picks, for each panic and each print, the cheapest routine of the device library that can report it.

use std::collections::HashMap;

use inkwell::AddressSpace;
use inkwell::module::Linkage;
use inkwell::targets::TargetData;
use inkwell::values::BasicValue;
use llvm_sys::core::{
    LLVMGetICmpPredicate, LLVMGetPointerAddressSpace, LLVMIsAConstantPointerNull, LLVMTypeOf,
};
use llvm_sys::{LLVMIntPredicate, LLVMOpcode};
use rockernel_device::talk::wire::{PANIC_TEXT_BYTES, PANIC_VALUES};

use super::known::{self, Known};
use super::message::{self, Message};
use super::tables::Tables;
use super::{alarms, exits};
use crate::error::{Error, Result};
use crate::ir::{Builder, Unit, Value};

/// Whether a definition must be kept for this pass, though nothing calls it yet.
pub(in crate::passes) fn may_call(unit: &Unit<'_>, name: &str) -> bool {
    // The marker's name is the routine's without its last word.
    is_routine(name)
        && name
            .rsplit_once('_')
            .is_some_and(|(marker, _)| unit.function(marker).is_some())
}

pub(super) fn is_routine(name: &str) -> bool {
    let starts = [
        "__rockernel_panic_",
        "__rockernel_print_",
        "__rockernel_leave_",
    ];
    starts.iter().any(|start| name.starts_with(start))
}

/// Turns each `abort` into a panic: a trap ends the process on ROCm 6, and the context on CUDA.
pub(in crate::passes) fn replace_traps(unit: &Unit<'_>) {
    let (Some(trap), Some(abort)) = (
        unit.function("llvm.trap"),
        unit.function("__rockernel_abort"),
    ) else {
        return;
    };
    for call in trap.calls() {
        Builder::before(unit, call).call(abort, &[]);
        call.erase();
    }
}

pub(in crate::passes) fn lower(unit: &Unit<'_>) -> Result<()> {
    expose(unit)?;
    let layout = known::layout(unit);
    lower_prints(unit, &layout)?;
    lower_panics(unit, &layout)?;
    for call in unit.marker_calls("leave") {
        Builder::before(unit, call).call(routine(unit, "leave_wave")?, &[]);
        call.erase();
    }
    for routine in unit
        .functions()
        .into_iter()
        .filter(|function| is_routine(&function.name()))
    {
        routine.add_attribute("noinline");
        // While it is exported, LLVM leaves its parameters alone.
        let merged = exits::is_merged(routine) && !routine.users().is_empty();
        routine.set_exported(merged || alarms::needs(routine));
    }
    // The messages that were read still name their `fmt` methods, which later passes would take for used.
    fold_null_tests(unit);
    unit.run("function(sroa<modify-cfg>,adce),globaldce")
}

/// Inlines the functions between each check and the panic handler, so that message and place meet.
///
/// Done any earlier, their code would count against inlining the functions that hold the checks.
fn expose(unit: &Unit<'_>) -> Result<()> {
    for function in unit.functions() {
        if function.has_attribute("noreturn")
            && !function.is_declaration()
            && !is_routine(&function.name())
        {
            function.force_inline();
        }
    }
    unit.run("always-inline,globaldce,function(sroa<modify-cfg>)")?;
    fold_null_tests(unit);
    unit.run("function(instsimplify,sroa<modify-cfg>,instsimplify,simplifycfg)")
}

/// LLVM cannot tell that a stack slot or a constant differs from AMD's generic null. The test would keep
/// both arms of an `Option<Arguments>` alive, and the slot in scratch memory.
fn fold_null_tests(unit: &Unit<'_>) {
    let layout = known::layout(unit);
    let known = Known::nothing(&layout);
    for test in unit.functions().into_iter().flat_map(Value::instructions) {
        let (Some(LLVMOpcode::LLVMICmp), &[object, null]) =
            (known::opcode(test), &test.operands()[..])
        else {
            continue;
        };
        if !is_generic_null(null) {
            continue;
        }
        let object = known.place(object);
        let exists = known::opcode(object.base) == Some(LLVMOpcode::LLVMAlloca)
            || known::is_read_only(object.base);
        // SAFETY: an integer comparison.
        let predicate = unsafe { LLVMGetICmpPredicate(test.raw()) };
        if exists
            && object.offset == 0
            && matches!(
                predicate,
                LLVMIntPredicate::LLVMIntEQ | LLVMIntPredicate::LLVMIntNE
            )
        {
            let differs = predicate == LLVMIntPredicate::LLVMIntNE;
            test.replace_with(Value::of(
                unit.context.bool_type().const_int(differs.into(), false),
            ));
        }
    }
}

fn is_generic_null(value: Value<'_>) -> bool {
    let value = if known::opcode(value) == Some(LLVMOpcode::LLVMAddrSpaceCast) {
        value.operands()[0]
    } else {
        value
    };
    // SAFETY: takes any live value, and a null pointer's type has an address space.
    unsafe {
        !LLVMIsAConstantPointerNull(value.raw()).is_null()
            && LLVMGetPointerAddressSpace(LLVMTypeOf(value.raw())) == 0
    }
}

fn routine<'ctx>(unit: &Unit<'ctx>, name: &str) -> Result<Value<'ctx>> {
    unit.function(&format!("__rockernel_{name}"))
        .ok_or_else(|| Error::llvm("looking for a routine of the device library")(name))
}

/// A new constant in global memory.
pub(super) fn constant<'ctx>(
    unit: &Unit<'ctx>,
    name: &str,
    contents: impl BasicValue<'ctx>,
) -> Value<'ctx> {
    let global = unit.module.add_global(
        contents.as_basic_value_enum().get_type(),
        Some(AddressSpace::from(1)),
        name,
    );
    global.set_initializer(&contents);
    global.set_constant(true);
    global.set_linkage(Linkage::Internal);
    global.set_unnamed_addr(true);
    Value::of(global)
}

/// The address and the length of a message's text.
fn text<'ctx>(
    unit: &Unit<'ctx>,
    builder: &Builder<'ctx>,
    message: &Message<'ctx>,
) -> [Value<'ctx>; 2] {
    let text = constant(
        unit,
        "message",
        unit.context.const_string(&message.text, true),
    );
    [
        builder.generic(text),
        builder.constant(8, message.text.len() as u64),
    ]
}

fn lower_prints<'ctx>(unit: &Unit<'ctx>, layout: &TargetData) -> Result<()> {
    let mut prints = Vec::new();
    // All are read first: what replaces one would hide the stores before it from the next.
    for call in unit.marker_calls("print") {
        let (operands, builder) = (call.operands(), Builder::before(unit, call));
        prints.push((
            call,
            message::read(&Known::at(layout, call), &builder, operands[0], operands[1]),
        ));
    }
    let most_values = prints
        .iter()
        .flat_map(|(_, message)| message)
        .map(|message| message.values.len())
        .max();
    let mut slots = HashMap::new();
    for (call, message) in prints {
        let (operands, builder) = (call.operands(), Builder::before(unit, call));
        if let (Some(message), Some(function)) = (message, call.function()) {
            let new_slot = || {
                Builder::before(unit, function.instructions()[0])
                    .stack_slot(most_values.unwrap_or(0).max(1))
            };
            let slot = builder.generic(*slots.entry(function).or_insert_with(new_slot));
            for (offset, &value) in (0..).step_by(8).zip(&message.values) {
                builder.store(builder.offset(slot, offset), value);
            }
            let ([text, len], count) = (
                text(unit, &builder, &message),
                builder.constant(8, message.values.len() as u64),
            );
            builder.call(
                routine(unit, "print_text")?,
                &[text, len, slot, count, operands[2]],
            );
        } else {
            builder.call(routine(unit, "print_formatted")?, &operands[..3]);
        }
        call.erase();
    }
    Ok(())
}

fn lower_panics<'ctx>(unit: &Unit<'ctx>, layout: &TargetData) -> Result<()> {
    let mut tables = Tables::default();
    let mut listed = Vec::new();
    let (start, elsewhere) = (
        unit.function("__rockernel_panic_start"),
        unit.function("__rockernel_panic_origin"),
    );
    // Each kernel starts with this marker, where all its lanes are active.
    let enters = unit.marker_calls("enter").into_iter();
    let origins: HashMap<_, _> = enters
        .filter_map(|enter| {
            Some((
                enter.function(),
                Builder::before(unit, enter).call(start?, &[]),
            ))
        })
        .collect();
    for call in unit.marker_calls("panic") {
        let (known, builder) = (Known::at(layout, call), Builder::before(unit, call));
        let &[header, template, arguments, place, ..] = &call.operands()[..] else {
            continue;
        };
        let message = message::read(&known, &builder, template, arguments)
            .filter(|message| message.values.len() <= PANIC_VALUES);
        let Some(message) = message else {
            builder.call(
                routine(unit, "panic_formatted")?,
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
                .unwrap_or_else(|| builder.poison())
        });
        let origin = match origins.get(&call.function()) {
            Some(&origin) => origin,
            None => builder.call(routine(unit, "panic_origin")?, &[header]),
        };
        if let Some(site) = site(&known, place, &message) {
            let kernel = call
                .function()
                .filter(|_| origins.contains_key(&call.function()));
            listed.push((call, origin, tables.add(kernel, site), values));
        } else {
            let head = [
                &[header, origin, place][..],
                &text(unit, &builder, &message),
            ]
            .concat();
            builder.call(routine(unit, "panic_text")?, &[&head[..], &values].concat());
            call.erase();
        }
    }

    let tables = tables.constants(unit);
    for (call, origin, (table, offset), values) in listed {
        let builder = Builder::before(unit, call);
        let head = [
            call.operands()[0],
            origin,
            builder.generic(tables[table]),
            builder.constant(4, offset as u64),
        ];
        builder.call(routine(unit, "panic_site")?, &[&head[..], &values].concat());
        call.erase();
    }
    for small in [start, elsewhere].into_iter().flatten() {
        small.set_exported(false);
        small.force_inline();
    }
    unit.run("always-inline")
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
