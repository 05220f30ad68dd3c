//! Leaves the formatting of numbers to the host, since `core`'s takes 56,000 instructions for an `f32` alone.
//!
//! The `fmt` method of each number gets a body that only notes its bits and options in the text:
//!
//! ```text
//! define i1 @"<u32 as Display>::fmt"(%self, %f) {        define i1 @"<u32 as Display>::fmt"(%self, %f) {
//!   ; divides by ten, and pads                      →      call @__rockernel_format_number(load %self, 0, KIND, %f)
//! ```
//!
//! That is right only where the text goes to the host. A kernel that has a writer of its own, such as a `String`,
//! keeps the methods that it reaches. The pass must run before anything is inlined.

use std::collections::HashSet;

use rockernel_device::services::text::{Scalar, Style};

use super::paths::{self, FmtMethod, TraitMethod};
use crate::analysis::reach::{Reach, demangle};
use crate::kernel::Kernel;
use crate::llvm::{Attribute, Builder, Linkage, Module, Value};
use crate::marker::Routine;

/// The writers of `core` that only pass text on to another.
///
/// Under another name they would count as a kernel's own. The messages would stay right, and the toolchain test
/// `numbers_are_left_to_the_host` would fail.
const FORWARDING_WRITERS: [&str; 2] = ["core::fmt::builders::PadAdapter", "core::fmt::Formatter"];

/// The `fmt` method of a number.
struct NumberMethod<'ctx> {
    function: Value<'ctx>,
    scalar: Scalar,
    style: Style,
}

pub(crate) fn defer(module: &Module<'_>, kernels: &[Kernel]) {
    let Some(routine) = module.routine(Routine::FormatNumber) else {
        return;
    };
    let mut own_writers = Vec::new();
    let mut methods = Vec::new();
    for function in module.functions() {
        let path = demangle(&function.name());
        if is_own_writer(&path) {
            own_writers.push(function);
        }
        methods.extend(NumberMethod::of(function, &path));
    }

    let kept = reached_beside(module, kernels, &own_writers);
    for method in methods {
        if !kept.contains(&method.function) {
            method.replace(module, routine);
        }
    }
}

/// Whether this is the `write_str` of a writer whose text may stay on the GPU.
fn is_own_writer(path: &str) -> bool {
    let Some(found) = TraitMethod::parse(path).filter(|found| found.method == "write_str") else {
        return false;
    };
    let ty = found.ty.trim_start_matches("&mut ");
    !paths::is_in_device_library(ty) && !FORWARDING_WRITERS.contains(&ty)
}

/// All that is reached by the kernels that reach one of these writers.
fn reached_beside<'ctx>(
    module: &Module<'ctx>,
    kernels: &[Kernel],
    writers: &[Value<'ctx>],
) -> HashSet<Value<'ctx>> {
    let mut reached = HashSet::new();
    if writers.is_empty() {
        return reached;
    }
    for kernel in kernels {
        if let Some(reach) = module.function(&kernel.entry()).map(Reach::from)
            && writers.iter().any(|&writer| reach.contains(writer))
        {
            reached.extend(reach.globals());
        }
    }
    reached
}

impl<'ctx> NumberMethod<'ctx> {
    fn of(function: Value<'ctx>, path: &str) -> Option<Self> {
        let FmtMethod { ty, style } = FmtMethod::parse(path)?;
        let scalar = Scalar::named(&ty)?;
        let makes_digits = match scalar {
            Scalar::Bool | Scalar::Char => false,
            Scalar::F32 | Scalar::F64 => true,
            // An integer's `Debug` only chooses among its other methods.
            _ => style != Style::Debug,
        };
        (makes_digits && function.parameters().len() == 2).then_some(Self {
            function,
            scalar,
            style,
        })
    }

    /// Makes every user take a new function, which passes the number to `routine`.
    fn replace(self, module: &Module<'ctx>, routine: Value<'ctx>) {
        // The name says what it formats, so the new function takes it over.
        let name = self.function.name();
        self.function.set_name("");
        let new = module.add_function(&name, self.function.value_type());
        new.set_linkage(Linkage::Internal);
        new.set_result_zero_extended();
        new.add_attribute(Attribute::NoUnwind);

        let parameters = new.parameters();
        let number = parameters[0];
        let formatter = parameters[1];
        let body = Builder::in_new_block(new);
        let low = body.load_bits(number, self.scalar.bytes().min(8));
        let high = if self.scalar.bytes() > 8 {
            body.load_bits(body.offset(number, 8), 8)
        } else {
            body.constant(8, 0)
        };
        let kind = body.constant(4, self.scalar.with(self.style).into());
        body.ret(body.call(routine, &[low, high, kind, formatter]));
        self.function.replace_with(new);
    }
}
