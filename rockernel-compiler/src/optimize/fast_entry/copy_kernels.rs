//! Copies each kernel that may get a fast entry.
//!
//! ```text
//! define void @scale(..) { BODY }     =>     define void @scale(..) { BODY }
//!                                            define void @"scale$fast"(..) { BODY }
//! ```
//!
//! Each kernel must be one function already. One that takes no buffer has no index to gain by, and gets no copy.
//! Each copy takes as long to compile as the kernel, so a build that is not optimised makes only the exact one.

use rockernel_code_object::FastKind;

use super::Candidate;
use crate::analysis::ranges::launch::Launch;
use crate::error::Result;
use crate::kernel::Kernel;
use crate::llvm::{Attribute, Module};
use crate::lower::entry;
use crate::marker::Marker;
use crate::vendor::Vendor;

/// Adds the candidates for each kernel that takes a buffer.
pub(crate) fn copy_kernels(
    module: &Module<'_>,
    kernels: &[Kernel],
    is_optimized: bool,
    candidates: &mut Vec<Candidate>,
) -> Result<()> {
    let kinds = match (is_optimized, module.vendor) {
        (false, _) => &[FastKind::Exact][..],
        (true, Vendor::Amd) => &FastKind::ALL,
        (true, Vendor::Nvidia) => &[FastKind::Estimated, FastKind::Exact],
    };
    let mut copies = Vec::new();
    for kernel in kernels {
        let symbol = &kernel.listing.symbol;
        let function = module.function(symbol);
        if function
            .is_some_and(|function| !module.marker_calls_in(function, Marker::Buffer).is_empty())
        {
            copies.extend(kinds.iter().map(|kind| (kernel, kind.symbol(symbol))));
        }
    }
    write_copies(module, &copies)?;

    for (kernel, symbol) in copies {
        let launch = Launch {
            workgroup_size: kernel.listing.workgroup_size,
        };
        candidates.push(Candidate {
            kernel: kernel.listing.name.clone(),
            kind: FastKind::of_symbol(&symbol).expect("a kind has named it"),
            symbol,
            launch,
            terms: launch.start_terms(),
            buffers: Vec::new(),
        });
    }
    Ok(())
}

/// Copies each kernel to the symbol beside it.
///
/// LLVM's C interface copies a function, with its line tables, only by inlining it. So each copy starts as a call.
fn write_copies(module: &Module<'_>, copies: &[(&Kernel, String)]) -> Result<()> {
    entry::generate_copies(module, copies)?;
    let mut by_value = Vec::new();
    for (kernel, symbol) in copies {
        let general = module.expect_function(&kernel.listing.symbol)?;
        let stand_in = module.expect_function(&entry::original(symbol))?;
        for call in stand_in.calls() {
            call.add_attribute(Attribute::AlwaysInline);
        }
        stand_in.replace_with(general);
        // Inlining would copy a `byval` argument block to the stack.
        if let Some(attribute) = general.take_by_value() {
            by_value.push((kernel, attribute));
        }
    }
    module.run("always-inline")?;
    for (kernel, attribute) in by_value {
        let general = module.expect_function(&kernel.listing.symbol)?;
        general.restore_by_value(attribute);
    }
    Ok(())
}
