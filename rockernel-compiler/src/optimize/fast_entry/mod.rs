//! Gives a kernel a second entry, which does no work that the usual launch does not need.
//!
//! Safe code works for any grid and checks every index. Most launches have a flat grid that covers the data,
//! and buffers that are long enough. So the fast entry is a copy of the kernel that assumes such things, with
//! [`Conditions`](rockernel_code_object::Conditions) under which they are true. The host evaluates those at each launch, and otherwise starts the
//! general entry. Both behave the same, panics included.
//!
//! 1. [`hints`] flattens the axes that the kernel does not mention, and makes loops over an output run once.
//! 2. [`checks`] removes the bounds checks that [`Ranges`] can decide from the launch alone.
//! 3. [`narrow`] computes indices in 32 bits, and [`unroll`] unrolls loops that stride through memory.
//! 4. Once an arch's code is optimised, [`addresses`] shortens its addresses. On AMD [`merge_branches`] and
//!    [`uniform_panic_branch`] make the branches that are left cheap, and on NVIDIA [`hoist_loads`] starts loads early.

mod addresses;
mod checks;
mod copies;
mod describe;
mod hints;
mod hoist_loads;
mod merge_branches;
mod narrow;
mod speculate_loads;
mod uniform_panic_branch;
mod unroll;

use rockernel_code_object::{FastEntry, Target};
use serde::{Deserialize, Serialize};

use self::addresses::Buffer;
use crate::analysis::cfg::Cfg;
use crate::analysis::ranges::Ranges;
use crate::analysis::ranges::launch::Launch;
use crate::analysis::ranges::terms::Terms;
use crate::error::Result;
use crate::kernel::Kernel;
use crate::llvm::{Attribute, Module, Value};
use crate::lower::entry;
use crate::lower::panic::merge_panic_exits;
use crate::vendor::Vendor;

/// A longer kernel gains little, and would take twice as long to build.
const MOST_INSTRUCTIONS: usize = 4000;

const SIMPLIFY: &str = "early-cse,instcombine<no-verify-fixpoint>,simplifycfg";

/// A copy of a kernel on its way to becoming a fast entry.
pub(crate) struct Candidate {
    /// The kernel's name.
    kernel: String,
    symbol: String,
    launch: Launch,
    /// What it assumes of a launch so far.
    terms: Terms,
    buffers: Vec<Buffer>,
    /// Whether that has saved it any work.
    gains: bool,
}

/// A fast entry whose conditions are final.
#[derive(Clone, Debug, Hash, Deserialize, Serialize)]
pub(crate) struct Finished {
    /// What the bundle says about it.
    pub listing: FastEntry,
    buffers: Vec<Buffer>,
}

impl Candidate {
    /// Comments for a snapshot.
    pub(crate) fn describe(&self) -> String {
        describe::entry(
            &self.symbol,
            &self.terms.conditions().unwrap_or_default(),
            &self.buffers,
        )
    }

    /// Runs LLVM's `passes` on it, and gives its function.
    fn simplified<'ctx>(&self, module: &Module<'ctx>, passes: &str) -> Result<Value<'ctx>> {
        let function = module.expect_function(&self.symbol)?;
        module.run_on(function, passes)?;
        Ok(function)
    }
}

impl Finished {
    /// Comments for a snapshot.
    pub(crate) fn describe(&self) -> String {
        describe::entry(
            &self.listing.symbol,
            &self.listing.conditions,
            &self.buffers,
        )
    }

    fn function<'ctx>(&self, module: &Module<'ctx>) -> Result<Value<'ctx>> {
        module.expect_function(&self.listing.symbol)
    }
}

/// Copies each kernel that is short and calls only to panic.
pub(crate) fn copy_kernels(
    module: &Module<'_>,
    kernels: &[Kernel],
    candidates: &mut Vec<Candidate>,
) -> Result<()> {
    let suits = |kernel: &&Kernel| {
        let function = module.function(&kernel.listing.symbol);
        function.is_some_and(|function| {
            let is_short = function.instructions().len() <= MOST_INSTRUCTIONS;
            is_short && calls_only(function, |callee| callee.has_attribute(Attribute::NoReturn))
        })
    };
    let kernels: Vec<&Kernel> = kernels.iter().filter(suits).collect();
    copy(module, &kernels)?;
    for kernel in kernels {
        let launch = Launch {
            workgroup_size: kernel.listing.workgroup_size,
        };
        let mut terms = Terms::default();
        launch.begin(&mut terms);
        candidates.push(Candidate {
            kernel: kernel.listing.name.clone(),
            symbol: symbol(kernel),
            launch,
            terms,
            buffers: Vec::new(),
            gains: false,
        });
    }
    Ok(())
}

pub(crate) fn flatten_grid(module: &Module<'_>, candidates: &mut [Candidate]) -> Result<()> {
    for candidate in candidates {
        let function = candidate.simplified(module, "sroa<modify-cfg>,early-cse")?;
        candidate.gains |= hints::flatten(module, function, &mut candidate.terms, candidate.launch);
    }
    Ok(())
}

pub(crate) fn limit_buffers(module: &Module<'_>, candidates: &mut [Candidate]) -> Result<()> {
    for candidate in candidates {
        let function = module.expect_function(&candidate.symbol)?;
        let cfg = Cfg::of(function);
        let mut ranges = Ranges::new(&mut candidate.terms, &cfg, candidate.launch);
        candidate.buffers = hints::limit_buffers(module, function, &mut ranges);
    }
    Ok(())
}

pub(crate) fn assume_usual(module: &Module<'_>, candidates: &mut [Candidate]) -> Result<()> {
    for candidate in candidates {
        let function = candidate.simplified(module, SIMPLIFY)?;
        let cfg = Cfg::of(function);
        let mut ranges = Ranges::new(&mut candidate.terms, &cfg, candidate.launch);
        candidate.gains |= hints::assume(module, function, &mut ranges);
    }
    Ok(())
}

/// It also drops each candidate that has gained nothing by then.
pub(crate) fn remove_checks(module: &Module<'_>, candidates: &mut Vec<Candidate>) -> Result<()> {
    let passes = format!("{SIMPLIFY},loop(loop-rotate),{SIMPLIFY},loop-simplify");
    for candidate in &mut *candidates {
        let function = candidate.simplified(module, &passes)?;
        let cfg = Cfg::of(function);
        let mut ranges = Ranges::new(&mut candidate.terms, &cfg, candidate.launch);
        candidate.gains |= checks::remove(&mut ranges) > 0;
        if !candidate.gains {
            function.erase();
        }
    }
    candidates.retain(|candidate| candidate.gains);
    Ok(())
}

pub(crate) fn narrow_indices(module: &Module<'_>, candidates: &mut [Candidate]) -> Result<()> {
    for candidate in candidates {
        let function = candidate.simplified(module, "simplifycfg,adce,loop-simplify")?;
        let cfg = Cfg::of(function);
        narrow::apply(
            function,
            &mut Ranges::new(&mut candidate.terms, &cfg, candidate.launch),
        );
        module.run_on(
            function,
            "instsimplify,instcombine<no-verify-fixpoint>,simplifycfg,loop-mssa(licm)",
        )?;
    }
    Ok(())
}

pub(crate) fn unroll_loops(module: &Module<'_>, candidates: &[Candidate]) -> Result<()> {
    for candidate in candidates {
        unroll::apply(
            module,
            module.expect_function(&candidate.symbol)?,
            &candidate.buffers,
        )?;
    }
    Ok(())
}

/// Makes fast entries of the candidates that can be, drops the rest, and answers the general entries' hints.
pub(crate) fn keep(
    module: &Module<'_>,
    candidates: &mut Vec<Candidate>,
    entries: &mut Vec<Finished>,
) -> Result<()> {
    for candidate in candidates.drain(..) {
        let function = module.expect_function(&candidate.symbol)?;
        match candidate.terms.conditions() {
            // The stack is sized for the general entry, so this one must need none.
            Some(conditions) if calls_only(function, merge_panic_exits::is_merged) => {
                entries.push(Finished {
                    listing: FastEntry {
                        kernel: candidate.kernel,
                        symbol: candidate.symbol,
                        nvidia: module.vendor == Vendor::Nvidia,
                        conditions,
                    },
                    buffers: candidate.buffers,
                })
            }
            _ => function.erase(),
        }
    }
    hints::dismiss(module);
    Ok(())
}

pub(crate) fn separate_panic_exits(module: &Module<'_>, entries: &[Finished]) -> Result<()> {
    for entry in entries {
        uniform_panic_branch::prepare(entry.function(module)?);
    }
    Ok(())
}

pub(crate) fn shorten_addresses(module: &Module<'_>, entries: &[Finished]) -> Result<()> {
    for entry in entries {
        addresses::shorten(module, entry.function(module)?, &entry.buffers)?;
    }
    Ok(())
}

pub(crate) fn merge_branches(module: &Module<'_>, entries: &[Finished]) -> Result<()> {
    for entry in entries {
        let function = entry.function(module)?;
        if merge_branches::merge(function) {
            module.run_on(function, "simplifycfg")?;
        }
    }
    Ok(())
}

pub(crate) fn uniform_panic_branch(
    module: &Module<'_>,
    entries: &[Finished],
    target: Target,
) -> Result<()> {
    for entry in entries {
        uniform_panic_branch::apply(entry.function(module)?, target.wave_size());
    }
    Ok(())
}

pub(crate) fn hoist_loads(module: &Module<'_>, entries: &[Finished]) -> Result<()> {
    for entry in entries {
        hoist_loads::hoist(entry.function(module)?);
    }
    Ok(())
}

/// No kernel's own symbol has a `$`.
fn symbol(kernel: &Kernel) -> String {
    format!("{}{}", kernel.listing.symbol, FastEntry::SUFFIX)
}

/// Whether every call is of an instruction, a marker or an `allowed` function.
fn calls_only<'ctx>(function: Value<'ctx>, allowed: impl Fn(Value<'ctx>) -> bool) -> bool {
    let mut callees = function
        .instructions()
        .into_iter()
        .filter_map(Value::callee);
    callees.all(|callee| callee.is_declaration() || callee.is_inline_assembly() || allowed(callee))
}

/// LLVM's C interface copies a function, with its line tables, only by inlining it.
fn copy(module: &Module<'_>, kernels: &[&Kernel]) -> Result<()> {
    let copies: Vec<_> = kernels
        .iter()
        .map(|kernel| (*kernel, symbol(kernel)))
        .collect();
    entry::generate_copies(module, &copies)?;
    let mut restore = Vec::new();
    for (kernel, symbol) in &copies {
        let (general, original) = (
            module.expect_function(&kernel.listing.symbol)?,
            module.expect_function(&entry::original(symbol))?,
        );
        for call in original.calls() {
            call.add_attribute(Attribute::AlwaysInline);
        }
        original.replace_with(general);
        // Inlining would copy a `byval` argument block to the stack.
        restore.push(general.take_by_value());
    }
    module.run("always-inline")?;
    for (kernel, attribute) in kernels.iter().zip(restore) {
        if let Some(attribute) = attribute {
            let general = module.expect_function(&kernel.listing.symbol)?;
            general.restore_by_value(attribute);
        }
    }
    Ok(())
}
