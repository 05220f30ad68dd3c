//! The third stage: retargets a part of the program to one arch, optimises it and generates its code.

use inkwell::context::Context;
use inkwell::module::FlagBehavior;
use rockernel_code_object::{KernelEntry, Target};
use rockernel_toolchain::archs::EMULATED;

use crate::error::Result;
use crate::ir::Unit;
use crate::library;
use crate::listing::{self, Listing};
use crate::passes::{Part, annotate, check, fast, ptx_atomics, ptx_loops, stack, talk};
use crate::vendor::Vendor;
use crate::workarounds;

/// Hidden arguments that rockernel never reads. LLVM would ask for them wherever it cannot see every callee,
/// and HIP refuses a kernel that asks for the first on a machine without PCIe atomics.
const UNUSED_INPUTS: [&str; 5] = [
    "amdgpu-no-hostcall-ptr",
    "amdgpu-no-heap-ptr",
    "amdgpu-no-multigrid-sync-arg",
    "amdgpu-no-default-queue",
    "amdgpu-no-completion-action",
];

pub(crate) struct Code {
    /// An object file for AMD, or PTX for NVIDIA.
    pub bytes: Vec<u8>,
    /// The kernels, with what they need on this arch.
    pub kernels: Vec<KernelEntry>,
    pub listing: Option<Listing>,
}

pub(crate) fn compile(part: &Part, target: Target, line_tables: bool) -> Result<Code> {
    check::lds(&part.kernels, target)?;
    let assembly = || {
        let context = Context::create();
        let unit = optimise(&context, part, target)?;
        set_line_tables(&unit, target, line_tables);
        unit.emit_commented_assembly()
    };
    let compile = || generate(part, target, line_tables);
    workarounds::with_safe_spills(target, compile, |code| &code.bytes, assembly)
}

fn generate(part: &Part, target: Target, line_tables: bool) -> Result<Code> {
    let context = Context::create();
    let unit = optimise(&context, part, target)?;
    let listing = listing::of(&unit, target)?;
    set_line_tables(&unit, target, line_tables);
    stack::frames::ask(&unit);
    let bytes = workarounds::emit(&unit, target)?;
    let listings = part.kernels.iter().map(|kernel| kernel.listing.clone());
    let mut kernels: Vec<_> = listings.collect();
    stack::size::record(&unit, &bytes, &mut kernels)?;
    Ok(Code {
        bytes,
        kernels,
        listing,
    })
}

/// Only the emulator reads line tables.
fn set_line_tables(unit: &Unit<'_>, target: Target, are_wanted: bool) {
    if are_wanted && EMULATED.contains(&target.llvm_cpu().as_str()) {
        annotate::accesses(unit);
    } else {
        unit.module.strip_debug_info();
    }
}

/// The part as the back end is to get it.
fn optimise<'ctx>(context: &'ctx Context, part: &Part, target: Target) -> Result<Unit<'ctx>> {
    let cpu = target.llvm_cpu();
    let features = workarounds::features(target);
    let unit = Unit::load(context, &part.bitcode, Vendor::of(target), &cpu, &features)?;
    library::link_arch(&unit, target)?;
    if let Some(target) = target.amd() {
        // HIP 6.0 and 6.1 load nothing newer than v5. Only v6 can express a generic target.
        let version = context
            .i32_type()
            .const_int(if target.arch.is_generic() { 600 } else { 500 }, false);
        unit.module.add_basic_value_flag(
            "amdhsa_code_object_version",
            FlagBehavior::Error,
            version,
        );
        for function in unit
            .functions()
            .into_iter()
            .filter(|function| !function.is_declaration())
        {
            UNUSED_INPUTS
                .into_iter()
                .for_each(|attribute| function.add_attribute(attribute));
            function.add_attribute("uniform-work-group-size=true");
        }
    }
    unit.run("always-inline,default<O3>")?;
    fast::finish(&unit, &part.fast_entries, target, || {
        talk::exits::merge(&unit)
    })?;
    talk::size::limit_registers(&unit, target);
    ptx_atomics::repair(&unit)?;
    ptx_loops::keep(&unit)?;
    workarounds::apply(&unit, target)?;
    check::symbols(&unit, &part.kernels, target)?;
    unit.verify()?;
    Ok(unit)
}
