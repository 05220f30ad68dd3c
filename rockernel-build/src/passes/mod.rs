//! The second stage: from rustc's modules to those that each arch only has to optimise.
//!
//! It runs once for each vendor. What depends on the arch is still a call of a marker when it ends.

mod aligned_statics;
pub(crate) mod annotate;
pub(crate) mod check;
mod convergent;
mod entry;
pub(crate) mod fast;
mod float_options;
mod gather;
mod geometry;
mod inlining;
mod intrinsics;
mod libm;
mod math;
mod options;
mod prune;
pub(crate) mod ptx_atomics;
pub(crate) mod ptx_loops;
mod read_only;
mod records;
mod shared;
mod split;
pub(crate) mod stack;
pub(crate) mod talk;
mod vectors;
mod waves;

use inkwell::context::Context;
pub(crate) use records::Kernel;
use rockernel_code_object::StaticEntry;
pub(crate) use split::Part;

use crate::error::Result;
use crate::ir::{Unit, source_checksums};
use crate::library;
use crate::rustc::Bitcode;
use crate::vendor::Vendor;
use crate::workarounds::converted_select;

/// A crate's kernels, ready for any arch of one vendor.
pub(crate) struct Program {
    /// At least one, and for NVIDIA only one.
    pub parts: Vec<Part>,
    pub line_tables: bool,
    pub statics: Vec<StaticEntry>,
}

pub(crate) fn prepare(bitcode: &Bitcode, vendor: Vendor, crate_name: &str) -> Result<Program> {
    let context = Context::create();
    let unit = Unit::load(&context, &bitcode.own[0], vendor, vendor.baseline(), "")?;
    let checksums = source_checksums(&unit);
    gather::dependencies(&unit, bitcode)?;
    let (mut kernels, statics) = records::read(&unit, crate_name)?;
    let mut roots: Vec<String> = kernels.iter().map(Kernel::entry).collect();
    roots.extend(statics.iter().map(|global| global.symbol.clone()));
    let is_root = |name: &str| roots.iter().any(|root| root == name);
    let is_ours = |name: &str| name.starts_with("__rockernel_") || is_root(name);
    prune::keep(&unit, |name| {
        is_ours(name) || gather::is_called_by_standard_library(name)
    })?;
    gather::standard_library(&unit, bitcode)?;
    prune::keep(&unit, is_ours)?;
    let unit = vectors::restore(unit)?;

    if let Err(doubt) = waves::keep_iterations(&unit, bitcode) {
        return match bitcode.has_all_jumps() {
            true => Err(doubt.into()),
            false => prepare(&bitcode.with_all_jumps()?, vendor, crate_name),
        };
    }
    if !bitcode.line_tables {
        unit.module.strip_debug_info();
    }

    // The code is as rustc wrote it, and every `__rockernel_` routine of the device library is there.
    intrinsics::check(&unit, &kernels)?;
    shared::allocate(&unit, &mut kernels)?;
    libm::use_instructions(&unit)?;
    math::redirect(&unit)?;
    talk::numbers::defer(&unit, &kernels);
    talk::size::shrink(&unit);
    talk::sites::replace_traps(&unit);

    library::link_early(&unit)?;
    prune::keep(&unit, |name| {
        math::is_approximation(name)
            || talk::sites::may_call(&unit, name)
            || stack::checks::may_call(name)
            || is_root(name)
    })?;
    converted_select::cover(&unit);
    math::hold(&unit);
    convergent::mark(&unit);
    waves::before_simplifying(&unit);
    inlining::before_simplifying(&unit, &kernels);
    options::thread_early(&unit)?;
    waves::forbid_peeling(&unit);
    unit.run("thinlto-pre-link<O3>")?;
    entry::generate(&unit, &kernels)?;
    inlining::into_kernels(&unit, &kernels)?;

    // Each kernel is one function, named by its symbol, with all that LLVM chose to inline.
    float_options::apply(&unit, &kernels);
    math::release(&unit)?;
    talk::sites::lower(&unit)?;
    options::thread(&unit)?;
    stack::checks::insert(&unit, &kernels)?;
    waves::resolve(&unit, &kernels)?;
    geometry::resolve(&unit, &kernels)?;
    talk::services::record(&unit, &mut kernels);
    converted_select::uncover_for_arithmetic(&unit);
    read_only::mark(&unit);
    let fast_entries = fast::add(&unit, &kernels)?;

    unit.run("globaldce")?;
    aligned_statics::place(&unit)?;
    unit.verify()?;
    Ok(Program {
        parts: split::apply(&unit, kernels, fast_entries, &checksums)?,
        line_tables: bitcode.line_tables,
        statics,
    })
}
