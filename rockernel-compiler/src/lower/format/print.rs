//! Turns each `print!` into a call of the cheapest routine that can send its message.
//!
//! ```text
//! ; print!("n={n}")                                store i64 %n, ptr %values
//! call @__rockernel_print(@template, %args)   →    call @__rockernel_print_text("n=HOLE", %values, 1)
//! ```
//!
//! A message that [cannot be read](super::message) goes to `__rockernel_print_formatted` as it is.

use std::collections::HashMap;

use super::message::Message;
use crate::analysis::store_forwarding::{KnownMemory, WORD_BYTES};
use crate::error::Result;
use crate::llvm::{Builder, Module, Value};
use crate::marker::{Marker, Routine};

/// A call of the marker.
struct Print<'ctx> {
    call: Value<'ctx>,
    message: Option<Message<'ctx>>,
    /// The stream that the text is for.
    purpose: Value<'ctx>,
}

impl<'ctx> Print<'ctx> {
    fn read(module: &Module<'ctx>, call: Value<'ctx>) -> Self {
        let memory = KnownMemory::at(module, call);
        let template = call.operand(0);
        let arguments = call.operand(1);
        Self {
            call,
            message: Message::read(&memory, &Builder::before(call), template, arguments),
            purpose: call.operand(2),
        }
    }
}

pub(crate) fn lower(module: &Module<'_>) -> Result<()> {
    // All are read first, since what replaces one would hide the stores before it from the next.
    let calls = module.marker_calls(Marker::Print).into_iter();
    let prints = Vec::from_iter(calls.map(|call| Print::read(module, call)));

    // The prints of a function share one stack slot for their values.
    let messages = prints.iter().filter_map(|print| print.message.as_ref());
    let slot_len = messages.fold(1, |most, message| message.values.len().max(most));
    let slot_type = module.context.integer_type(64).array(slot_len as u64);
    let mut slots = HashMap::new();

    for print in prints {
        let builder = Builder::before(print.call);
        if let Some(message) = &print.message {
            let function = print.call.block().function();
            let slot = slots.entry(function).or_insert_with(|| {
                Builder::before(function.entry_block().first()).stack_slot(slot_type)
            });
            send_text(module, &builder, message, *slot, print.purpose)?;
        } else {
            let routine = module.expect_function(Routine::PrintFormatted.symbol())?;
            builder.call(routine, &print.call.arguments());
        }
        print.call.erase();
    }
    Ok(())
}

fn send_text<'ctx>(
    module: &Module<'ctx>,
    builder: &Builder<'ctx>,
    message: &Message<'ctx>,
    slot: Value<'ctx>,
    purpose: Value<'ctx>,
) -> Result<()> {
    let values = builder.generic(slot);
    for (index, &value) in (0..).zip(&message.values) {
        builder.store(builder.offset(values, index * WORD_BYTES), value);
    }
    let text = message.add_text(module, builder);
    let count = builder.constant(8, message.values.len() as u64);
    let routine = module.expect_function(Routine::PrintText.symbol())?;
    builder.call(routine, &[text.address, text.len, values, count, purpose]);
    Ok(())
}
