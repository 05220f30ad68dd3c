//! Writes the function that the GPU starts.
//!
//! rustc passes a struct to an AMD kernel as a pointer, or in pieces at offsets that are not C's. So the Rust
//! entry takes a pointer, and the kernel written here has a single parameter: the whole argument block.
//!
//! ```text
//! define amdgpu_kernel void @fill(ptr addrspace(4) byref([80 x i8]) %arguments) {
//!   %block = addrspacecast ptr addrspace(4) %arguments to ptr
//!   call void @__rockernel_enter(ptr %block)
//!   call void @__rockernel_entry.fill(ptr %block)
//!   ret void
//! }
//! ```
//!
//! It needs the kernels' records, and changes no function that the module has.

use rockernel_code_object::FastKind;
use rockernel_device::abi::{BLOCK_ALIGN, MAX_WORKGROUP_ITEMS};

use super::generated_lines::{FIRST_NODE, location, prelude, subprogram};
use crate::error::Result;
use crate::kernel::Kernel;
use crate::llvm::{Module, Value};
use crate::vendor::Vendor;

const ENTER: &str = "declare void @__rockernel_enter(ptr) nounwind\n";

/// Writes the function of each kernel.
pub(crate) fn generate(module: &Module<'_>, kernels: &[Kernel]) -> Result<()> {
    let generic_address = match module.vendor {
        Vendor::Amd => "addrspacecast ptr addrspace(4) %arguments to ptr",
        Vendor::Nvidia => "getelementptr i8, ptr %arguments, i64 0",
    };
    let mut text = vec![prelude(), ENTER.into()];
    for (kernel, node) in kernels.iter().zip(FIRST_NODE..) {
        let entry = kernel.entry();
        let location = location(node);
        let body = format!(
            r#"%block = {generic_address}
               call void @__rockernel_enter(ptr %block), {location}
               call void @"{entry}"(ptr %block), {location}"#
        );
        let symbol = &kernel.listing.symbol;
        text.push(format!(r#"declare void @"{entry}"(ptr)"#));
        text.push(definition(module.vendor, kernel, symbol, &body, node));
    }
    module.link(text.concat().as_bytes())
}

/// Those entries of a kernel that the module has, given the symbol of its general one.
pub(crate) fn all_of<'ctx>(module: &Module<'ctx>, general: &str) -> Vec<Value<'ctx>> {
    let fast = FastKind::ALL.map(|kind| module.function(&kind.symbol(general)));
    Vec::from_iter([module.function(general)].into_iter().chain(fast).flatten())
}

/// Writes another function for each kernel, under the symbol beside it. It only calls its [`original`].
pub(crate) fn generate_copies(module: &Module<'_>, copies: &[(&Kernel, String)]) -> Result<()> {
    let pointer = match module.vendor {
        Vendor::Amd => "ptr addrspace(4)",
        Vendor::Nvidia => "ptr",
    };
    let mut text = vec![prelude()];
    for ((kernel, symbol), node) in copies.iter().zip(FIRST_NODE..) {
        let original = original(symbol);
        let location = location(node);
        let body = format!("call void @{original}({pointer} %arguments), {location}");
        text.push(format!("declare void @{original}({pointer})"));
        text.push(definition(module.vendor, kernel, symbol, &body, node));
    }
    module.link(text.concat().as_bytes())
}

/// The undefined function that stands for the kernel which `symbol` is to be a copy of.
pub(crate) fn original(symbol: &str) -> String {
    format!("{symbol}.original")
}

/// The IR of one function, whose debug information is `!node`.
fn definition(vendor: Vendor, kernel: &Kernel, symbol: &str, body: &str, node: usize) -> String {
    let signature = signature(vendor, symbol, kernel.listing.argument_bytes);
    let bounds = workgroup_bounds(vendor, kernel.listing.workgroup_size);
    let subprogram = subprogram(symbol, node);
    format!(
        r#"
define {signature} convergent nounwind norecurse {bounds} !dbg !{node} {{
  {body}
  ret void
}}
{subprogram}
"#
    )
}

/// `byref` and `grid_constant` each let the code read the block where the launch has put it, with no copy.
fn signature(vendor: Vendor, symbol: &str, argument_bytes: u32) -> String {
    let block = format!("([{argument_bytes} x i8]) align {BLOCK_ALIGN}");
    match vendor {
        Vendor::Amd => format!(
            "protected amdgpu_kernel void @{symbol}(ptr addrspace(4) byref{block} %arguments)"
        ),
        Vendor::Nvidia => format!(
            r#"ptx_kernel void @{symbol}(ptr readonly byval{block} "nvvm.grid_constant" %arguments)"#
        ),
    }
}

/// What tells the back end how large a workgroup may be, and so how many registers each work-item may have.
fn workgroup_bounds(vendor: Vendor, size: Option<[u32; 3]>) -> String {
    match (vendor, size) {
        (Vendor::Amd, Some([x, y, z])) => {
            let items = x * y * z;
            format!(
                r#""amdgpu-flat-work-group-size"="{items},{items}" !reqd_work_group_size !{{i32 {x}, i32 {y}, i32 {z}}}"#
            )
        }
        (Vendor::Amd, None) => {
            format!(r#""amdgpu-flat-work-group-size"="1,{MAX_WORKGROUP_ITEMS}""#)
        }
        (Vendor::Nvidia, Some([x, y, z])) => format!(r#""nvvm.reqntid"="{x},{y},{z}""#),
        (Vendor::Nvidia, None) => String::new(),
    }
}
