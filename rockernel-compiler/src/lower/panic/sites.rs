//! Picks, for each panic, the cheapest routine of the device library that can report it.
//!
//! | The message | The location | `__rockernel_panic(..)` becomes |
//! |---|---|---|
//! | can be read | is constant | `__rockernel_panic_site(table, offset, values)` |
//! | can be read | is not | `__rockernel_panic_text(location, text, values)` |
//! | [cannot](crate::lower::format::message), or has too many values | | `__rockernel_panic_formatted(..)` |
//!
//! A *site* is a location and a text, as an entry of a [table](super::tables). The first two routines also take the
//! wave's *origin*, the local index of its lane 0, from which they tell the work-item that failed.

use std::collections::HashMap;

use rockernel_device::services::core_layout::LOCATION_LINE;
use rockernel_device::services::text::without_zero;
use rockernel_device::services::wire::{PANIC_TEXT_BYTES, PANIC_VALUES};

use super::tables::Tables;
use crate::analysis::store_forwarding::{KnownMemory, Place};
use crate::error::Result;
use crate::llvm::{Builder, Module, Value};
use crate::lower::format::message::Message;
use crate::marker::{Marker, Routine};

/// The words of a `wire::Site` before its text: its size, the line and the column.
pub(super) const SITE_HEAD_WORDS: usize = 3;

/// Whether a definition must be kept until the messages are lowered, though nothing uses it yet.
pub(crate) fn may_call(module: &Module<'_>, name: &str) -> bool {
    match Routine::named(name).and_then(marker_served_by) {
        Some(marker) => module.marker(marker).is_some(),
        None => false,
    }
}

/// Whether a function is one of the routines that take the place of a marker for panicking, printing or leaving.
pub(super) fn is_routine(function: Value<'_>) -> bool {
    function.as_routine().and_then(marker_served_by).is_some()
}

fn marker_served_by(routine: Routine) -> Option<Marker> {
    match routine {
        Routine::PanicStart
        | Routine::PanicOrigin
        | Routine::PanicSite
        | Routine::PanicText
        | Routine::PanicFormatted => Some(Marker::Panic),
        Routine::PrintText | Routine::PrintFormatted => Some(Marker::Print),
        Routine::LeaveWave | Routine::RaisePanicFlag => Some(Marker::Leave),
        _ => None,
    }
}

pub(super) fn lower(module: &Module<'_>) -> Result<()> {
    let mut lowering = Lowering {
        module,
        origins: origins_of_kernels(module),
        tables: Tables::default(),
        listed: Vec::new(),
    };
    for call in module.marker_calls(Marker::Panic) {
        lowering.lower_or_list(call)?;
    }
    lowering.lower_listed()?;

    for routine in [Routine::PanicStart, Routine::PanicOrigin] {
        if let Some(function) = module.routine(routine) {
            function.set_exported(false);
            function.force_inline();
        }
    }
    module.run("always-inline")
}

/// Makes each kernel work its origin out as it starts, where all its lanes are active.
fn origins_of_kernels<'ctx>(module: &Module<'ctx>) -> HashMap<Value<'ctx>, Value<'ctx>> {
    let mut origins = HashMap::new();
    if let Some(start) = module.routine(Routine::PanicStart) {
        for enter in module.marker_calls(Marker::Enter) {
            let origin = Builder::before(enter).call(start, &[]);
            origins.insert(enter.block().function(), origin);
        }
    }
    origins
}

struct Lowering<'a, 'ctx> {
    module: &'a Module<'ctx>,
    /// The origin of each kernel.
    origins: HashMap<Value<'ctx>, Value<'ctx>>,
    tables: Tables<'ctx>,
    listed: Vec<ListedPanic<'ctx>>,
}

/// A panic whose sites are in a table. It is lowered once that table is complete.
struct ListedPanic<'ctx> {
    call: Value<'ctx>,
    header: Value<'ctx>,
    origin: Value<'ctx>,
    message: Message<'ctx>,
    table: usize,
    /// Where the site of each of the message's variants is in the table.
    offsets: Vec<usize>,
}

impl<'ctx> Lowering<'_, 'ctx> {
    fn lower_or_list(&mut self, call: Value<'ctx>) -> Result<()> {
        let module = self.module;
        let &[header, template, arguments, location] = &call.arguments()[..] else {
            return Ok(());
        };
        let memory = KnownMemory::at(module, call);
        let builder = Builder::before(call);
        let message = Message::read(&memory, &builder, template, arguments);
        let Some(message) = message.filter(|message| message.values.len() <= PANIC_VALUES) else {
            let routine = module.expect_function(Routine::PanicFormatted.symbol())?;
            builder.call(routine, &call.arguments());
            call.erase();
            return Ok(());
        };

        let function = call.block().function();
        let origin = match self.origins.get(&function) {
            Some(&origin) => origin,
            None => {
                let routine = module.expect_function(Routine::PanicOrigin.symbol())?;
                builder.call(routine, &[header])
            }
        };
        let Some(sites) = sites(&memory, location, &message) else {
            let text = message.add_text(module, &builder);
            let head = [header, origin, location, text.address, text.len];
            return replace_marker(module, call, Routine::PanicText, &head, &message);
        };

        let kernel = self.origins.contains_key(&function).then_some(function);
        let table = self.tables.table_of(kernel);
        let offsets = Vec::from_iter(sites.into_iter().map(|site| self.tables.add(table, site)));
        self.listed.push(ListedPanic {
            call,
            header,
            origin,
            message,
            table,
            offsets,
        });
        Ok(())
    }

    fn lower_listed(self) -> Result<()> {
        let tables = self.tables.add_to(self.module);
        for panic in self.listed {
            let builder = Builder::before(panic.call);
            let table = builder.generic(tables[panic.table]);
            let offsets = panic.offsets.iter();
            let offsets = Vec::from_iter(offsets.map(|&offset| builder.constant(4, offset as u64)));
            let offset = panic.message.select(&builder, &offsets);
            let head = [panic.header, panic.origin, table, offset];
            replace_marker(
                self.module,
                panic.call,
                Routine::PanicSite,
                &head,
                &panic.message,
            )?;
        }
        Ok(())
    }
}

/// Replaces a call of the marker with one of a routine, which takes `head` and then the message's values.
fn replace_marker<'ctx>(
    module: &Module<'ctx>,
    call: Value<'ctx>,
    routine: Routine,
    head: &[Value<'ctx>],
    message: &Message<'ctx>,
) -> Result<()> {
    let mut arguments = [head, &message.values].concat();
    // The routine then stores nothing for the holes that no message has.
    let unused = module.context.integer_type(64).poison();
    arguments.resize(head.len() + PANIC_VALUES, unused);
    Builder::before(call).call(module.expect_function(routine.symbol())?, &arguments);
    call.erase();
    Ok(())
}

/// The words of a `wire::Site` for each variant of a message, if the location is constant and the texts fit.
fn sites<'ctx>(
    memory: &KnownMemory<'_, 'ctx>,
    location: Value<'ctx>,
    message: &Message<'ctx>,
) -> Option<Vec<Vec<u32>>> {
    let location = Place::of(memory.module, location);
    let file = memory.string(location)?;
    let line_and_column = memory.integer(location.plus(LOCATION_LINE))?;
    let line = line_and_column as u32;
    let column = (line_and_column >> 32) as u32;

    let mut sites = Vec::new();
    for variant in &message.variants {
        let mut text = [&file[..], &[0]].concat();
        text.extend(variant.text.iter().copied().map(without_zero));
        text.resize(text.len().next_multiple_of(4), 0);
        if text.len() >= PANIC_TEXT_BYTES {
            return None;
        }
        let (words, _) = text.as_chunks();
        let mut site = vec![(SITE_HEAD_WORDS + words.len()) as u32, line, column];
        site.extend(words.iter().copied().map(u32::from_le_bytes));
        sites.push(site);
    }
    Some(sites)
}
