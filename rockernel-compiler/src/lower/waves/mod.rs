//! Gives each wave operation the lanes that the source says take part.
//!
//! 1. On rustc's output, [`iterations`] keeps each operation in its iteration of the loops around it, with
//!    [`anchors`] that LLVM cannot optimise past.
//! 2. Once the kernels are inlined, the anchors that are not needed go.
//! 3. [`lanes`] then works out each operation's mask from the control flow, which [`merges`] prepares for NVIDIA.

mod anchors;
mod funnel;
mod inclusive_ranges;
mod iterations;
mod lanes;
mod merges;
mod operations;
mod outline;
mod scopes;
mod source;

pub(crate) use anchors::{forbid_peeling, resolve as resolve_anchors};
pub(crate) use iterations::keep as keep_iterations;

use crate::analysis::cfg::Cfg;
use crate::analysis::control_dependence::Control;
use crate::analysis::uniformity::Uniformity;
use crate::error::Result;
use crate::kernel::Kernel;
use crate::llvm::{Attribute, Module, Value};
use crate::lower::library;
use crate::marker::{Behaviour, Marker};
use crate::vendor::Vendor;

/// Makes values of arguments, and gives each loop one way in and one way back.
const CANONICAL: &str = "sroa,loop-simplify";

/// What is known of how lanes go through a function. It holds until a branch is added or moved.
struct Analysis<'ctx> {
    cfg: Cfg<'ctx>,
    control: Control,
    uniformity: Uniformity<'ctx>,
}

impl<'ctx> Analysis<'ctx> {
    fn of(function: Value<'ctx>, kernel: Option<&Kernel>) -> Self {
        let cfg = Cfg::of(function);
        let control = Control::of(&cfg);
        let arguments = kernel.and(function.first_parameter());
        let uniformity = Uniformity::of(&cfg, &control, &function.instructions(), arguments);
        Self {
            cfg,
            control,
            uniformity,
        }
    }
}

/// Prepares for the optimisation that runs while the markers for waves and tiles are opaque.
pub(crate) fn before_simplifying(module: &Module<'_>) {
    for function in module.functions() {
        let memory = match function.as_marker().map(Marker::behaviour) {
            Some(Behaviour::InPlace) => Attribute::OnlyHiddenMemory,
            Some(Behaviour::AcrossLanes) => Attribute::NoMemory,
            _ => continue,
        };
        for attribute in [
            memory,
            Attribute::NoUnwind,
            Attribute::WillReturn,
            Attribute::NoFree,
            Attribute::NoCallback,
        ] {
            function.add_attribute(attribute);
        }
    }
    // A function of its own would start from the hardware's answer.
    let mut callees = Vec::from_iter(module.marker(Marker::WaveActive));
    let mut next = 0;
    while let Some(&callee) = callees
        .get(next)
        .filter(|_| module.vendor == Vendor::Nvidia)
    {
        next += 1;
        for caller in callee.calls().into_iter().filter_map(Value::function) {
            if !caller.has_attribute(Attribute::NoInline) && !callees.contains(&caller) {
                caller.add_attribute(Attribute::AlwaysInline);
                callees.push(caller);
            }
        }
    }
}

pub(crate) fn resolve_lanes(module: &Module<'_>, kernels: &[Kernel]) -> Result<()> {
    forbid_peeling(module);
    let mut names: Vec<String> = (module.marker_calls(Marker::WaveActive).into_iter())
        .filter_map(|call| Some(call.function()?.name()))
        .collect();
    if names.is_empty() {
        return Ok(());
    }
    names.sort();
    names.dedup();
    library::link_waves(module)?;
    let [at_start, here, behind] = [Marker::LanesAtStart, Marker::LanesHere, Marker::LanesBehind]
        .map(|marker| module.expect_function(marker.symbol()));
    let routines = [at_start?, here?, behind?];
    for name in names {
        let function = module.expect_function(&name)?;
        module.run_on(function, CANONICAL)?;
        let kernel = kernel_of(function, kernels);
        if module.vendor == Vendor::Nvidia && !operations::is_routine(function) {
            merges::nest(module, function, kernel)?;
        }
        lanes::resolve(module, function, kernel, routines);
    }
    routines
        .iter()
        .for_each(|routine| routine.set_exported(false));
    module.run("always-inline")
}

fn kernel_of<'a>(function: Value<'_>, kernels: &'a [Kernel]) -> Option<&'a Kernel> {
    let name = function.name();
    kernels.iter().find(|kernel| kernel.listing.symbol == name)
}
