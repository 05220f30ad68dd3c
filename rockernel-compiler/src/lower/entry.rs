//! Writes the function that the GPU starts.
//!
//! rustc passes a struct to an AMD kernel as a pointer, or in pieces at offsets that are not C's. So the Rust
//! entry takes a pointer, and the kernel written here has a single parameter: the whole argument block.

use rockernel_device::abi::{BLOCK_ALIGN, MAX_WORKGROUP_ITEMS};

use crate::error::Result;
use crate::kernel::Kernel;
use crate::llvm::Module;
use crate::vendor::Vendor;

/// Code that is inlined into a function without debug information loses its lines. `!0` to `!3` are that
/// information's shared part.
const DEBUG_UNIT: &str = r#"
!llvm.dbg.cu = !{!0}
!llvm.module.flags = !{!3}
!0 = distinct !DICompileUnit(language: DW_LANG_Rust, file: !1, isOptimized: true, emissionKind: LineTablesOnly, nameTableKind: None)
!1 = !DIFile(filename: "<rockernel>", directory: "")
!2 = !DISubroutineType(types: !{})
!3 = !{i32 2, !"Debug Info Version", i32 3}
declare void @__rockernel_enter(ptr) nounwind
"#;

pub(crate) fn generate(module: &Module<'_>, kernels: &[Kernel]) -> Result<()> {
    let address = match module.vendor {
        Vendor::Amd => "addrspacecast ptr addrspace(4) %arguments to ptr",
        Vendor::Nvidia => "getelementptr i8, ptr %arguments, i64 0",
    };
    let mut text = DEBUG_UNIT.to_owned();
    for (kernel, node) in kernels.iter().zip(4..) {
        let (entry, place) = (kernel.entry(), place(node));
        let body = format!(
            r#"%block = {address}
  call void @__rockernel_enter(ptr %block), {place}
  call void @"{entry}"(ptr %block), {place}"#
        );
        text += &format!("declare void @\"{entry}\"(ptr)\n");
        text += &function(module.vendor, kernel, &kernel.listing.symbol, &body, node);
    }
    module.link(text.as_bytes())
}

/// Writes a second entry for each kernel, under the symbol beside it. It only calls its [`original`].
pub(crate) fn generate_copies(module: &Module<'_>, copies: &[(&Kernel, String)]) -> Result<()> {
    let pointer = match module.vendor {
        Vendor::Amd => "ptr addrspace(4)",
        Vendor::Nvidia => "ptr",
    };
    let mut text = DEBUG_UNIT.to_owned();
    for ((kernel, symbol), node) in copies.iter().zip(4..) {
        let (original, place) = (original(symbol), place(node));
        let body = format!("call void @{original}({pointer} %arguments), {place}");
        text += &format!("declare void @{original}({pointer})\n");
        text += &function(module.vendor, kernel, symbol, &body, node);
    }
    module.link(text.as_bytes())
}

/// The undefined function that stands for the kernel which `symbol` is to be a copy of.
pub(crate) fn original(symbol: &str) -> String {
    format!("{symbol}.original")
}

fn place(node: usize) -> String {
    format!("!dbg !DILocation(line: 1, scope: !{node})")
}

/// The IR of one entry, whose debug information is `!node`.
fn function(vendor: Vendor, kernel: &Kernel, symbol: &str, body: &str, node: usize) -> String {
    let size = kernel.listing.workgroup_size;
    let block = format!(
        "([{} x i8]) align {BLOCK_ALIGN}",
        kernel.listing.argument_bytes
    );
    let (signature, bounds) = match vendor {
        Vendor::Amd => (
            format!(
                "protected amdgpu_kernel void @{symbol}(ptr addrspace(4) byref{block} %arguments)"
            ),
            match size {
                Some([x, y, z]) => format!(
                    r#""amdgpu-flat-work-group-size"="{0},{0}" !reqd_work_group_size !{{i32 {x}, i32 {y}, i32 {z}}}"#,
                    x * y * z
                ),
                None => format!(r#""amdgpu-flat-work-group-size"="1,{MAX_WORKGROUP_ITEMS}""#),
            },
        ),
        Vendor::Nvidia => (
            format!(
                r#"ptx_kernel void @{symbol}(ptr readonly byval{block} "nvvm.grid_constant" %arguments)"#
            ),
            size.map_or_else(String::new, |[x, y, z]| {
                format!(r#""nvvm.reqntid"="{x},{y},{z}""#)
            }),
        ),
    };
    format!(
        r#"
define {signature} convergent nounwind norecurse {bounds} !dbg !{node} {{
  {body}
  ret void
}}
!{node} = distinct !DISubprogram(name: "{symbol}", file: !1, line: 1, type: !2, spFlags: DISPFlagDefinition | DISPFlagOptimized, unit: !0)
"#
    )
}
