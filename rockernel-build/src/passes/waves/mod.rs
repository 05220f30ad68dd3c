//! Gives each wave operation the lanes that the source says take part.
//!
//! 1. On rustc's output, [`iterations`] keeps each operation in its iteration of the loops around it, with
//!    [`anchors`] that LLVM cannot optimise past.
//! 2. Once the kernels are inlined, the anchors that are not needed go.
//! 3. [`lanes`] then works out each operation's mask from the control flow, which [`merges`] prepares for NVIDIA.

mod anchors;
mod control;
mod funnel;
mod iterations;
mod lanes;
mod loops;
mod merges;
mod operations;
mod outline;
mod ranges;
mod scopes;
mod source;
mod uniform;

pub(super) use anchors::forbid_peeling;
use control::Control;
pub(super) use iterations::keep as keep_iterations;
use uniform::Uniformity;

use super::Kernel;
use crate::error::{Error, Result};
use crate::ir::{Flow, NO_MEMORY, ONLY_HIDDEN_MEMORY, Unit, Value};
use crate::library;
use crate::vendor::Vendor;

const MARKER: &str = "__rockernel_wave_active";

/// Makes values of arguments, and gives each loop one way in and one way back.
const CANONICAL: &str = "sroa,loop-simplify";

/// What is known of how lanes go through a function. It holds until a branch is added or moved.
struct Analysis<'ctx> {
    flow: Flow<'ctx>,
    control: Control,
    uniformity: Uniformity<'ctx>,
}

impl<'ctx> Analysis<'ctx> {
    fn of(function: Value<'ctx>, kernel: Option<&Kernel>) -> Self {
        let flow = Flow::of(function);
        let control = Control::of(&flow);
        let arguments = kernel.and(function.first_parameter());
        let uniformity = Uniformity::of(&flow, &control, &function.instructions(), arguments);
        Self {
            flow,
            control,
            uniformity,
        }
    }
}

/// Prepares for the optimisation that runs while the markers for waves and tiles are opaque.
pub(super) fn before_simplifying(unit: &Unit<'_>) {
    // The first may access memory that the program cannot, which keeps calls in place and in order.
    for (marker, memory) in [
        (MARKER, ONLY_HIDDEN_MEMORY),
        ("__rockernel_matrix_f16", NO_MEMORY),
        ("__rockernel_matrix_bf16", NO_MEMORY),
    ] {
        if let Some(marker) = unit.function(marker) {
            for attribute in [memory, "nounwind", "willreturn", "nofree", "nocallback"] {
                marker.add_attribute(attribute);
            }
        }
    }
    // A function of its own would start from the hardware's answer.
    let mut callees = Vec::from_iter(unit.function(MARKER));
    let mut next = 0;
    while let Some(&callee) = callees.get(next).filter(|_| unit.vendor == Vendor::Nvidia) {
        next += 1;
        for caller in callee.calls().into_iter().filter_map(Value::function) {
            if !caller.has_attribute("noinline") && !callees.contains(&caller) {
                caller.add_attribute("alwaysinline");
                callees.push(caller);
            }
        }
    }
}

pub(super) fn resolve(unit: &Unit<'_>, kernels: &[Kernel]) -> Result<()> {
    anchors::resolve(unit, kernels)?;
    forbid_peeling(unit);
    let mut names: Vec<String> = (unit.marker_calls("wave_active").into_iter())
        .filter_map(|call| Some(call.function()?.name()))
        .collect();
    if names.is_empty() {
        return Ok(());
    }
    names.sort();
    names.dedup();
    library::link_waves(unit)?;
    let find = |name: &str| {
        unit.function(name)
            .ok_or_else(|| Error::llvm("looking for a function")(name))
    };
    let [at_start, here, behind] =
        ["at_start", "here", "behind"].map(|name| find(&format!("__rockernel_lanes_{name}")));
    let routines = [at_start?, here?, behind?];
    for name in names {
        let function = find(&name)?;
        unit.run_on(function, CANONICAL)?;
        let kernel = kernel_of(function, kernels);
        if unit.vendor == Vendor::Nvidia && !operations::is_routine(function) {
            merges::nest(unit, function, kernel)?;
        }
        lanes::resolve(unit, function, kernel, routines);
    }
    routines
        .iter()
        .for_each(|routine| routine.set_exported(false));
    unit.run("always-inline")
}

fn kernel_of<'a>(function: Value<'_>, kernels: &'a [Kernel]) -> Option<&'a Kernel> {
    let name = function.name();
    kernels.iter().find(|kernel| kernel.listing.symbol == name)
}

/// A function's calls of `wave_active`, in its own order.
fn marker_calls_in<'ctx>(unit: &Unit<'ctx>, function: Value<'ctx>) -> Vec<Value<'ctx>> {
    let marker = unit.function(MARKER);
    let mut calls = function.instructions();
    calls.retain(|call| call.is_call() && call.callee() == marker);
    calls
}
