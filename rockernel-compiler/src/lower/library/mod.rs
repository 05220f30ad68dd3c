//! The bodies of the device library's markers, in LLVM IR.
//!
//! Each is `linkonce_odr`, so that only those in use are linked, and `alwaysinline`:
//!
//! ```text
//! declare i32 @__rockernel_wave_size()   →   define linkonce_odr i32 @__rockernel_wave_size() alwaysinline {
//!                                              ret i32 64
//!                                            }
//! ```
//!
//! They are linked in steps, since a marker stays a declaration for as long as some pass looks for its calls. No body
//! names a processor or its features, since LLVM 23 would then refuse to inline it into a function that lacks them.

mod atomics;
mod dot;
mod geometry;
mod matrix;
mod memory;
#[cfg(test)]
mod tests;
mod waves;

use rockernel_code_object::Target;

use crate::error::Result;
use crate::llvm::Module;
use crate::marker::Marker;
use crate::vendor::Vendor;

/// Links the markers that depend on the vendor alone.
pub(crate) fn link_early(module: &Module<'_>) -> Result<()> {
    let mut text = for_vendor(module.vendor);
    // There are so many atomics that it pays to write only those which the module names.
    for function in module.functions() {
        if function.is_declaration()
            && let Some(symbol) = function.own_symbol()
        {
            text.extend(atomics::definition(&symbol, module.vendor));
        }
    }
    module.link(text.as_bytes())
}

/// Links the markers for the work-item's position and the launch's sizes.
pub(crate) fn link_geometry(module: &Module<'_>) -> Result<()> {
    module.link(geometry::definitions(module.vendor).as_bytes())
}

/// Links the markers by which a function that was not inlined into its kernel finds the header.
pub(crate) fn link_header(module: &Module<'_>) -> Result<()> {
    module.link(header(module.vendor).as_bytes())
}

/// Links the markers that say which lanes take part in a wave operation.
pub(crate) fn link_waves(module: &Module<'_>) -> Result<()> {
    module.link(waves::definitions(module.vendor).as_bytes())
}

/// Links the markers that name the arch, or use its matrix cores.
pub(crate) fn link_arch(module: &Module<'_>, target: Target) -> Result<()> {
    module.link(for_arch(target).as_bytes())
}

fn for_vendor(vendor: Vendor) -> String {
    let memory = memory::definitions();
    match vendor {
        Vendor::Amd => [include_str!("amd.ll"), &memory].concat(),
        Vendor::Nvidia => [include_str!("nvidia.ll"), &memory, &matrix::block_loads()].concat(),
    }
}

fn header(vendor: Vendor) -> &'static str {
    match vendor {
        Vendor::Amd => include_str!("amd_header.ll"),
        Vendor::Nvidia => include_str!("nvidia_header.ll"),
    }
}

fn for_arch(target: Target) -> String {
    [
        constant(Marker::ArchVersion, arch_version(target)),
        constant(Marker::WaveSize, target.wave_size()),
        lane(target),
        dot::definitions(target),
        matrix::products(target),
    ]
    .concat()
}

/// The number in the arch's name. AMD's is read as hexadecimal: 0x90a for gfx90a, and 0x1100 for gfx1100.
fn arch_version(target: Target) -> u32 {
    match target {
        Target::Nvidia(sm) => sm,
        Target::Amd(target) => {
            let [major, minor, stepping] = target.arch.version();
            ((major / 10) << 12) | ((major % 10) << 8) | (minor << 4) | stepping
        }
    }
}

fn lane(target: Target) -> String {
    let body = match (target, target.wave_size()) {
        (Target::Nvidia(_), _) => "%lane = call i32 @llvm.nvvm.read.ptx.sreg.laneid()",
        (_, 32) => "%lane = call range(i32 0, 32) i32 @llvm.amdgcn.mbcnt.lo(i32 -1, i32 0)",
        _ => {
            "%low = call i32 @llvm.amdgcn.mbcnt.lo(i32 -1, i32 0)
             %lane = call range(i32 0, 64) i32 @llvm.amdgcn.mbcnt.hi(i32 -1, i32 %low)"
        }
    };
    define(
        "i32",
        Marker::Lane.symbol(),
        "",
        &format!("{body}\nret i32 %lane"),
    )
}

fn constant(marker: Marker, value: u32) -> String {
    define("i32", marker.symbol(), "", &format!("ret i32 {value}"))
}

/// The text of one function. `result` and `parameters` are in IR too.
fn define(result: &str, symbol: &str, parameters: &str, body: &str) -> String {
    format!(
        "define linkonce_odr {result} @{symbol}({parameters}) alwaysinline nounwind {{\n{body}\n}}\n"
    )
}
