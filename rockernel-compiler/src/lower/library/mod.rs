//! The bodies of the device library's markers, in LLVM IR.
//!
//! Each is `linkonce_odr`, so that only those in use are linked, and `alwaysinline`.

mod atomics;
mod matrix;
mod waves;

use std::mem::offset_of;

use rockernel_code_object::Target;
use rockernel_device::abi::{Header, MAX_WORKGROUP_ITEMS};

use crate::error::Result;
use crate::llvm::Module;
use crate::vendor::Vendor;

fn define(result: &str, name: &str, parameters: &str, body: &str) -> String {
    format!(
        "define linkonce_odr {result} @__rockernel_{name}({parameters}) alwaysinline nounwind {{\n{body}\n}}\n"
    )
}

/// Links the markers that depend on the vendor alone.
pub(crate) fn link_early(module: &Module<'_>) -> Result<()> {
    let mut text = match module.vendor {
        Vendor::Amd => include_str!("amd.ll"),
        Vendor::Nvidia => include_str!("nvidia.ll"),
    }
    .to_owned();
    for (bytes, ty) in [
        (1, "i8"),
        (2, "i16"),
        (4, "i32"),
        (8, "i64"),
        (16, "<4 x i32>"),
    ] {
        let body = format!(
            "%loaded = load {ty}, ptr %from, align {bytes}
             %frozen = freeze {ty} %loaded
             store {ty} %frozen, ptr %to, align {bytes}
             ret void"
        );
        text += &define(
            "void",
            &format!("frozen_copy_{bytes}"),
            "ptr %from, ptr %to",
            &body,
        );
    }
    let global = "%global = inttoptr i64 %address to ptr addrspace(1)
                  %generic = addrspacecast ptr addrspace(1) %global to ptr
                  ret ptr %generic";
    text += &define("ptr", "global_pointer", "i64 %address", global);
    text += &define(
        "i32",
        "freeze",
        "i32 %word",
        "%frozen = freeze i32 %word\nret i32 %frozen",
    );
    if module.vendor == Vendor::Nvidia {
        text += &matrix::block_loads();
    }
    let names = module
        .functions()
        .into_iter()
        .filter(|function| function.is_declaration())
        .map(|function| function.name());
    text.extend(
        names.filter_map(|name| {
            atomics::definition(name.strip_prefix("__rockernel_")?, module.vendor)
        }),
    );
    module.link(text.as_bytes())
}

/// Links the markers for the work-item's place and the launch's sizes. Sizes are read from the header, which
/// is one scalar load away, and has them as a kernel needs them.
pub(crate) fn link_geometry(module: &Module<'_>) -> Result<()> {
    let field = |name: &str, ty: &str, offset: usize, most: u64| {
        let body = format!(
            "%header = call ptr @__rockernel_header()
             %field = getelementptr inbounds i8, ptr %header, i64 {offset}
             %value = load {ty}, ptr %field, !range !{{{ty} 1, {ty} {}}}, !noundef !{{}}, !invariant.load !{{}}
             ret {ty} %value",
            most + 1
        );
        define(ty, name, "", &body)
    };
    let register = |name: &str, intrinsic: &str| {
        define(
            "i32",
            name,
            "",
            &format!("%id = call i32 @{intrinsic}()\nret i32 %id"),
        )
    };
    let (local, group) = match module.vendor {
        Vendor::Amd => ("llvm.amdgcn.workitem.id", "llvm.amdgcn.workgroup.id"),
        Vendor::Nvidia => (
            "llvm.nvvm.read.ptx.sreg.tid",
            "llvm.nvvm.read.ptx.sreg.ctaid",
        ),
    };
    let mut text =
        "declare ptr @__rockernel_header() memory(none) nounwind willreturn speculatable\n"
            .to_owned();
    let items = u64::from(MAX_WORKGROUP_ITEMS);
    for (index, axis) in ["x", "y", "z"].into_iter().enumerate() {
        text += &register(&format!("local_{axis}"), &format!("{local}.{axis}"));
        text += &register(&format!("group_{axis}"), &format!("{group}.{axis}"));
        text += &field(
            &format!("block_{axis}"),
            "i32",
            offset_of!(Header, block) + 4 * index,
            items,
        );
        text += &field(
            &format!("grid_{axis}"),
            "i32",
            offset_of!(Header, grid) + 4 * index,
            u64::from(u32::MAX),
        );
    }
    text += &field(
        "workgroup_items",
        "i32",
        offset_of!(Header, workgroup_items),
        items,
    );
    text += &field(
        "work_items",
        "i64",
        offset_of!(Header, work_items),
        i64::MAX as u64,
    );
    module.link(text.as_bytes())
}

/// Links the way to the header for functions that were not inlined into their kernel.
pub(crate) fn link_header(module: &Module<'_>) -> Result<()> {
    module.link(match module.vendor {
        Vendor::Amd => include_bytes!("amd_header.ll"),
        Vendor::Nvidia => include_bytes!("nvidia_header.ll"),
    })
}

/// Links the routines that say which lanes take part.
pub(crate) fn link_waves(module: &Module<'_>) -> Result<()> {
    module.link(waves::routines(module.vendor).as_bytes())
}

/// Links the markers that name the arch, or use its matrix cores.
pub(crate) fn link_arch(module: &Module<'_>, target: Target) -> Result<()> {
    let version = match target {
        Target::Nvidia(sm) => sm,
        Target::Amd(target) => {
            let [major, minor, stepping] = target.arch.version();
            ((major / 10) << 12) | ((major % 10) << 8) | (minor << 4) | stepping
        }
    };
    let constants = [("arch_version", version), ("wave_size", target.wave_size())];
    let text = constants.map(|(name, value)| define("i32", name, "", &format!("ret i32 {value}")));
    module.link((text.concat() + &matrix::products(target)).as_bytes())
}
