//! Cuts an AMD module into parts, which are compiled side by side and again only if they change.
//!
//! ```text
//! @counter                          part 0: @counter, @counts
//! @counts uses @counter        →    part 1: @blur, @helper
//! @blur calls @helper               part 2: @sharpen, @helper
//! @sharpen calls @helper
//! ```
//!
//! A kernel leaves the first part only if a copy of all that it reaches is as good as the original. So statics, and
//! functions that are called through pointers, exist once. An NVIDIA module stays whole, since PTX has no linker.

use std::collections::{BTreeSet, HashSet};
use std::hash::{DefaultHasher, Hash, Hasher};

use crate::analysis::call_graph::is_address_taken;
use crate::analysis::reach::Reach;
use crate::error::Result;
use crate::kernel::Kernel;
use crate::llvm::{MetadataKind, Module, Value, find_bytes};
use crate::lower::panic::tables;
use crate::optimize::fast_entry::Finished;
use crate::vendor::Vendor;
use crate::{Bitcode, Part};

/// Each part costs some tens of milliseconds for each arch. The number does not follow the machine's cores, so
/// that every machine makes the same code.
const MOST_PARTS: usize = 12;

/// A larger table is not worth copying.
const MOST_COPIED_BYTES: u64 = 4096;

/// A part that has no bitcode yet.
struct Plan {
    part: Part,
    /// The symbols of its entries and statics.
    symbols: Vec<String>,
}

/// The checksum of each file that defines one of the module's functions.
pub(crate) fn source_checksums(module: &Module<'_>) -> Vec<String> {
    let scopes = module.functions().into_iter().filter_map(Value::subprogram);
    let checksums = BTreeSet::from_iter(scopes.filter_map(|scope| scope.file_checksum()));
    Vec::from_iter(checksums)
}

/// `checksums` are those of the source files. Any edit changes them and no code object keeps them, so they count for
/// no part's digest.
pub(crate) fn apply(
    module: &Module<'_>,
    kernels: &[Kernel],
    fast_entries: &[Finished],
    checksums: &[String],
) -> Result<Vec<Part>> {
    let mut plans = plan(module, kernels, fast_entries);
    fill(module, &mut plans, checksums)?;
    Ok(Vec::from_iter(plans.into_iter().map(|plan| plan.part)))
}

/// Decides what goes into which part. There is always at least one.
fn plan(module: &Module<'_>, kernels: &[Kernel], fast_entries: &[Finished]) -> Vec<Plan> {
    let mut apart = Vec::new();
    let mut together = Vec::new();
    for kernel in kernels {
        if module.vendor == Vendor::Amd && stands_alone(module, kernel) {
            apart.push(kernel.clone());
        } else {
            together.push(kernel.clone());
        }
    }

    let mut first = Plan::new(together, fast_entries);
    for variable in module.variables() {
        if variable.is_exported() {
            first.symbols.push(variable.name());
        }
    }
    if apart.is_empty() {
        return vec![first];
    }

    let mut plans = Vec::new();
    if !first.symbols.is_empty() {
        plans.push(first);
    }
    // Kernels are sorted by path, so those of one file, whose lines move together, share parts.
    for kernels in apart.chunks(apart.len().div_ceil(MOST_PARTS)) {
        plans.push(Plan::new(kernels.to_vec(), fast_entries));
    }
    plans
}

impl Plan {
    /// A part with these kernels, and with those of the crate's fast entries that are theirs.
    fn new(kernels: Vec<Kernel>, all_fast_entries: &[Finished]) -> Self {
        let mut symbols =
            Vec::from_iter(kernels.iter().map(|kernel| kernel.listing.symbol.clone()));
        let mut fast_entries = Vec::new();
        for entry in all_fast_entries {
            let owner = &entry.listing.kernel;
            if kernels.iter().any(|kernel| kernel.listing.name == *owner) {
                symbols.push(entry.listing.symbol.clone());
                fast_entries.push(entry.clone());
            }
        }
        let part = Part {
            kernels,
            fast_entries,
            ..Part::default()
        };
        Self { part, symbols }
    }
}

/// Gives the parts their bitcode, from a module that holds just them. Halving the module again and again copies less
/// than taking each part from the whole.
fn fill(module: &Module<'_>, plans: &mut [Plan], checksums: &[String]) -> Result<()> {
    if let [only] = plans {
        finish(module, &mut only.part, checksums);
        return Ok(());
    }
    let (left, right) = plans.split_at_mut(plans.len() / 2);
    let copy = module.copy();
    keep_only(&copy, left)?;
    fill(&copy, left, checksums)?;
    keep_only(module, right)?;
    fill(module, right, checksums)
}

/// Gives a part the whole module, and a digest of it.
fn finish(module: &Module<'_>, part: &mut Part, checksums: &[String]) {
    if module.vendor == Vendor::Amd {
        // LLVM adds a number to a name that the module has already, so a constant's name would change with other parts.
        // So would the hash of that name.
        for variable in module.variables() {
            if is_anonymous(variable) {
                variable.set_name("");
                variable.remove_variable_metadata(MetadataKind::Guid);
            }
        }
    }
    part.bitcode = Bitcode(module.bitcode());
    let mut hasher = DefaultHasher::new();
    blank_out(&part.bitcode.0, checksums).hash(&mut hasher);
    part.kernels.hash(&mut hasher);
    part.fast_entries.hash(&mut hasher);
    part.digest = hasher.finish();
}

/// The bitcode with zeros in place of each string. Bitcode holds each string of its metadata once, as plain bytes.
fn blank_out(bitcode: &[u8], strings: &[String]) -> Vec<u8> {
    let mut bytes = bitcode.to_vec();
    for string in strings {
        if let Some(start) = find_bytes(bitcode, string.as_bytes()) {
            bytes[start..][..string.len()].fill(0);
        }
    }
    bytes
}

/// Drops the kernels and exported statics of all other parts, and what only those use.
fn keep_only(module: &Module<'_>, plans: &[Plan]) -> Result<()> {
    let symbols = HashSet::<&String>::from_iter(plans.iter().flat_map(|plan| &plan.symbols));
    for global in module.functions().into_iter().chain(module.variables()) {
        let belongs_to_one_part = !global.is_function() || global.is_amd_kernel();
        if belongs_to_one_part && global.is_exported() && !symbols.contains(&global.name()) {
            global.set_exported(false);
        }
    }
    module.run("globaldce")
}

/// Whether a kernel can have its own copy of all that it reaches.
fn stands_alone(module: &Module<'_>, kernel: &Kernel) -> bool {
    let Some(function) = module.function(&kernel.listing.symbol) else {
        return false;
    };
    Reach::from(function)
        .globals()
        .all(|global| can_be_copied(module, global))
}

fn can_be_copied<'ctx>(module: &Module<'ctx>, global: Value<'ctx>) -> bool {
    // Each workgroup has its own LDS in any case.
    if global.is_declaration() || module.lds_variable(global).is_some() {
        return true;
    }
    if global.is_function() {
        return !is_address_taken(global) && !calls_through_a_pointer(global);
    }
    is_anonymous(global)
        && (module.size_of(global.value_type()) <= MOST_COPIED_BYTES || tables::is_table(global))
}

fn calls_through_a_pointer(function: Value<'_>) -> bool {
    let mut instructions = function.instructions().into_iter();
    instructions.any(|call| call.indirect_call_type().is_some())
}

/// Whether it is a constant whose address means nothing.
fn is_anonymous(global: Value<'_>) -> bool {
    global.is_read_only()
        && global.has_unnamed_address()
        && !global.is_exported()
        && !global.is_declaration()
}

#[cfg(test)]
mod tests {
    use rockernel_code_object::KernelEntry;

    use super::*;
    use crate::testing::with_module;

    /// The digest of the last part of a module in which each kernel passes on a constant of its own.
    fn last_digest(symbols: &[&str]) -> Result<u64> {
        let mut constants = Vec::new();
        let mut functions = Vec::new();
        let mut kernels = Vec::new();
        for (index, &symbol) in symbols.iter().enumerate() {
            let len = symbol.len();
            constants.push(format!(
                r#"@{index} = private unnamed_addr addrspace(1) constant [{len} x i8] c"{symbol}""#
            ));
            functions.push(format!(
                "define amdgpu_kernel void @{symbol}(ptr addrspace(1) %0) {{
                   store ptr addrspace(1) @{index}, ptr addrspace(1) %0
                   ret void
                 }}"
            ));
            kernels.push(Kernel {
                listing: KernelEntry {
                    symbol: symbol.to_owned(),
                    ..KernelEntry::default()
                },
                options: 0,
                shared_bytes: 0,
            });
        }
        let ir = [constants, functions].concat().join("\n");
        with_module(&ir, "gfx1100", |module| {
            module.run("thinlto-pre-link<O3>")?;
            let parts = apply(module, &kernels, &[], &[])?;
            assert_eq!(parts.len(), symbols.len());
            Ok(parts[parts.len() - 1].digest)
        })
    }

    #[test]
    fn a_digest_changes_with_its_own_kernel_and_with_no_other() -> Result<()> {
        let digest = last_digest(&["blur", "sum"])?;
        assert_eq!(last_digest(&["blur", "sharpen", "sum"])?, digest);
        assert_ne!(last_digest(&["blur", "product"])?, digest);
        Ok(())
    }
}
