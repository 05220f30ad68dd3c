//! Leaves the formatting of numbers to the host.

use std::collections::HashSet;

use rockernel_device::talk::text::{Scalar, Style};

use super::{formatter, split};
use crate::analysis::reach::{Reach, demangle};
use crate::kernel::Kernel;
use crate::llvm::{Attribute, Builder, Linkage, Module, Value};
use crate::marker::Routine;

/// Gives the `fmt` method of each number a body that only notes its bits and options.
///
/// That is right only where the text goes to the host. A kernel that has a writer of its own, such as a
/// `String`, keeps the methods that it reaches.
pub(crate) fn defer(module: &Module<'_>, kernels: &[Kernel]) {
    let Some(note) = module.routine(Routine::FormatNumber) else {
        return;
    };
    let functions = module.functions();
    let writers: Vec<Value<'_>> = functions
        .iter()
        .copied()
        .filter(|&function| is_own_writer(function))
        .collect();
    let mut kept = HashSet::new();
    if !writers.is_empty() {
        for reach in kernels
            .iter()
            .filter_map(|kernel| module.function(&kernel.entry()))
            .map(Reach::from)
        {
            if writers.iter().any(|&writer| reach.contains(writer)) {
                kept.extend(reach.globals());
            }
        }
    }

    for method in functions
        .into_iter()
        .filter(|function| !kept.contains(function))
    {
        let Some((Some(scalar), style)) =
            formatter(method).map(|(ty, style)| (Scalar::named(&ty), style))
        else {
            continue;
        };
        // An integer's `Debug` only picks among its other methods.
        let picks = scalar.is_integer() && style == Style::Debug;
        if !picks && !matches!(scalar, Scalar::Bool | Scalar::Char) {
            replace(module, method, note, scalar, scalar.with(style));
        }
    }
}

fn is_own_writer(function: Value<'_>) -> bool {
    split(&demangle(&function.name())).is_some_and(|[ty, _, method]| {
        let ty = ty.trim_start_matches("&mut ");
        // `core`'s own only pass text on.
        method == "write_str"
            && ![
                "rockernel_device::",
                "core::fmt::builders::PadAdapter",
                "core::fmt::Formatter",
            ]
            .iter()
            .any(|ours| ty.starts_with(ours))
    })
}

fn replace<'ctx>(
    module: &Module<'ctx>,
    method: Value<'ctx>,
    note: Value<'ctx>,
    scalar: Scalar,
    kind: u32,
) {
    let name = method.name();
    if method.parameters().len() != 2 {
        return;
    }
    // The name says what it formats, so the new body takes it over.
    method.set_name("");
    let new = module.add_function(&name, method.value_type());
    new.set_linkage(Linkage::Internal);
    new.set_result_zero_extended();
    let parameters = new.parameters();
    let (value, formatter) = (parameters[0], parameters[1]);
    new.add_attribute(Attribute::NoUnwind);

    let body = Builder::in_new_block(new);
    let low = body.load_bits(value, scalar.bytes().min(8));
    let high = if scalar.bytes() > 8 {
        body.load_bits(body.offset(value, 8), 8)
    } else {
        body.constant(8, 0)
    };
    body.ret(body.call(note, &[low, high, body.constant(4, kind.into()), formatter]));
    method.replace_with(new);
}
