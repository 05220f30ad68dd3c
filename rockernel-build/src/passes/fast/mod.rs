//! Gives a kernel a second entry, which does no work that the usual launch does not need.
//!
//! Safe code works for any grid and checks every index. Most launches have a flat grid that covers the data,
//! and buffers that are long enough. So the fast entry is a copy of the kernel that assumes such things, with
//! [`Conditions`] under which they are true. The host evaluates those at each launch, and otherwise starts the
//! general entry. Both behave the same, panics included.
//!
//! 1. [`hints`] flattens the axes that the kernel does not mention, and makes loops over an output run once.
//! 2. [`checks`] removes the bounds checks that [`ranges`] can decide from the launch alone.
//! 3. [`narrow`] computes indices in 32 bits, and [`unroll`] unrolls loops that stride through memory.
//! 4. Once an arch's code is optimised, [`addresses`] shortens its addresses. On AMD [`guards`] merges
//!    branches and [`detours`] makes the checks that are left cheap, and on NVIDIA [`loads`] starts loads early.

mod addresses;
mod checks;
mod copies;
mod detours;
mod facts;
mod guards;
mod hints;
mod launch;
mod loads;
mod loops;
mod narrow;
mod ranges;
mod streams;
mod terms;
mod unroll;

use llvm_sys::core::*;
use rockernel_code_object::{Conditions, FastEntry, Target};

use self::addresses::Buffer;
use self::launch::Launch;
use self::ranges::Ranges;
use self::terms::Terms;
use super::{Kernel, entry, talk};
use crate::error::{Error, Result};
use crate::ir::{Flow, Unit, Value, attribute_kind};
use crate::vendor::Vendor;

/// A longer kernel gains little, and would take twice as long to build.
const MOST_INSTRUCTIONS: usize = 4000;

const SIMPLIFY: &str = "early-cse,instcombine<no-verify-fixpoint>,simplifycfg";

#[derive(Debug)]
pub(crate) struct Fast {
    /// What the bundle says about it.
    pub listing: FastEntry,
    buffers: Vec<Buffer>,
}

pub(super) fn add(unit: &Unit<'_>, kernels: &[Kernel]) -> Result<Vec<Fast>> {
    let suits = |kernel: &&Kernel| {
        let function = unit.function(&kernel.listing.symbol);
        function.is_some_and(|function| {
            let is_short = function.instructions().len() <= MOST_INSTRUCTIONS;
            is_short && calls_only(function, |callee| callee.has_attribute("noreturn"))
        })
    };
    let kernels: Vec<&Kernel> = kernels.iter().filter(suits).collect();
    copy(unit, &kernels)?;
    let mut entries = Vec::new();
    for kernel in kernels {
        let (symbol, workgroup_size) = (symbol(kernel), kernel.listing.workgroup_size);
        let function = find(unit, &symbol)?;
        match specialise(unit, function, Launch { workgroup_size })? {
            // The stack is sized for the general entry, so this one must need none.
            Some((conditions, buffers)) if calls_only(function, talk::exits::is_merged) => {
                let listing = FastEntry {
                    kernel: kernel.listing.name.clone(),
                    symbol,
                    nvidia: unit.vendor == Vendor::Nvidia,
                    conditions,
                };
                entries.push(Fast { listing, buffers });
            }
            // SAFETY: a function that nothing refers to.
            _ => unsafe { LLVMDeleteFunction(function.raw()) },
        }
    }
    hints::dismiss(unit);
    Ok(entries)
}

/// Finishes the fast entries of an optimised module, around `merge_exits`.
pub(crate) fn finish(
    unit: &Unit<'_>,
    entries: &[Fast],
    target: Target,
    merge_exits: impl FnOnce() -> Result<()>,
) -> Result<()> {
    let kernel = |entry: &Fast| find(unit, &entry.listing.symbol);
    for entry in entries.iter().filter(|_| unit.vendor == Vendor::Amd) {
        detours::prepare(unit, kernel(entry)?);
    }
    merge_exits()?;
    for entry in entries {
        addresses::shorten(unit, kernel(entry)?, &entry.buffers)?;
        match unit.vendor {
            Vendor::Amd => {
                if guards::merge(unit, kernel(entry)?) {
                    unit.run_on(kernel(entry)?, "simplifycfg")?;
                }
                detours::apply(unit, kernel(entry)?, target.wave_size());
            }
            Vendor::Nvidia => loads::hoist(unit, kernel(entry)?),
        }
    }
    Ok(())
}

/// No kernel's own symbol has a `$`.
fn symbol(kernel: &Kernel) -> String {
    format!("{}{}", kernel.listing.symbol, FastEntry::SUFFIX)
}

fn find<'ctx>(unit: &Unit<'ctx>, symbol: &str) -> Result<Value<'ctx>> {
    unit.function(symbol)
        .ok_or_else(|| Error::llvm("looking for a kernel's entry")(symbol))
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
fn copy(unit: &Unit<'_>, kernels: &[&Kernel]) -> Result<()> {
    let copies: Vec<_> = kernels
        .iter()
        .map(|kernel| (*kernel, symbol(kernel)))
        .collect();
    entry::generate_copies(unit, &copies)?;
    let by_value = attribute_kind("byval").unwrap_or(0);
    let mut restore = Vec::new();
    for (kernel, symbol) in &copies {
        let (general, original) = (
            find(unit, &kernel.listing.symbol)?,
            find(unit, &entry::original(symbol))?,
        );
        for call in original.calls() {
            call.add_attribute("alwaysinline");
        }
        original.replace_with(general);
        // Inlining would copy a `byval` argument block to the stack.
        // SAFETY: a function with one parameter.
        unsafe {
            restore.push(LLVMGetEnumAttributeAtIndex(general.raw(), 1, by_value));
            LLVMRemoveEnumAttributeAtIndex(general.raw(), 1, by_value);
        }
    }
    unit.run("always-inline")?;
    for (kernel, attribute) in kernels.iter().zip(restore) {
        if !attribute.is_null() {
            let general = find(unit, &kernel.listing.symbol)?;
            // SAFETY: the attribute that this parameter had. A context never frees one.
            unsafe { LLVMAddAttributeAtIndex(general.raw(), 1, attribute) };
        }
    }
    Ok(())
}

/// `None` if the copy gained nothing.
fn specialise<'ctx>(
    unit: &Unit<'ctx>,
    kernel: Value<'ctx>,
    launch: Launch,
) -> Result<Option<(Conditions, Vec<Buffer>)>> {
    let mut terms = Terms::default();
    launch.begin(&mut terms);
    unit.run_on(kernel, "sroa<modify-cfg>,early-cse")?;
    let mut gains = hints::flatten(unit, kernel, &mut terms, launch);
    let flow = Flow::of(kernel);
    let buffers = hints::limit_buffers(unit, kernel, &mut Ranges::new(&mut terms, &flow, launch));

    unit.run_on(kernel, SIMPLIFY)?;
    let flow = Flow::of(kernel);
    gains |= hints::assume(unit, kernel, &mut Ranges::new(&mut terms, &flow, launch));

    unit.run_on(
        kernel,
        &format!("{SIMPLIFY},loop(loop-rotate),{SIMPLIFY},loop-simplify"),
    )?;
    let flow = Flow::of(kernel);
    gains |= checks::remove(&mut Ranges::new(&mut terms, &flow, launch)) > 0;
    if !gains {
        return Ok(None);
    }

    unit.run_on(kernel, "simplifycfg,adce,loop-simplify")?;
    let flow = Flow::of(kernel);
    narrow::apply(unit, kernel, &mut Ranges::new(&mut terms, &flow, launch));
    unit.run_on(
        kernel,
        "instsimplify,instcombine<no-verify-fixpoint>,simplifycfg,loop-mssa(licm)",
    )?;
    unroll::apply(unit, kernel, &buffers)?;
    Ok(terms.conditions().map(|conditions| (conditions, buffers)))
}
