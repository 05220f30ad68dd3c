//! Cuts an AMD module into parts, which are compiled side by side and again only if they change.
//!
//! A kernel leaves the first part only if a copy of all that it reaches is as good as the original. So
//! statics, and functions that are called through pointers, exist once.

use std::collections::{BTreeSet, HashSet};
use std::hash::{DefaultHasher, Hash, Hasher};

use crate::analysis::call_graph::is_address_taken;
use crate::analysis::reach::Reach;
use crate::error::Result;
use crate::kernel::Kernel;
use crate::llvm::find_bytes;
use crate::llvm::{Module, Value};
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

/// `checksums` are those of the source files, which any edit changes and no code object keeps.
pub(crate) fn apply(
    module: &Module<'_>,
    kernels: &[Kernel],
    fast: &[Finished],
    checksums: &[String],
) -> Result<Vec<Part>> {
    // PTX has no linker.
    let (mut apart, together): (Vec<_>, Vec<_>) = kernels.iter().cloned().partition(|kernel| {
        let function = module.function(&kernel.listing.symbol);
        module.vendor == Vendor::Amd && function.is_some_and(|kernel| stands_alone(module, kernel))
    });
    let mut first = Plan::new(together, fast);
    let statics = module
        .variables()
        .into_iter()
        .filter(|global| global.is_exported());
    first.symbols.extend(statics.map(Value::name));
    let mut parts =
        Vec::from_iter((apart.is_empty() || !first.symbols.is_empty()).then_some(first));
    // Kernels are sorted by path, so those of one file, whose lines move together, share parts.
    let size = apart.len().div_ceil(MOST_PARTS);
    while !apart.is_empty() {
        let kernels = apart.drain(..size.min(apart.len())).collect();
        parts.push(Plan::new(kernels, fast));
    }
    fill(module, &mut parts, checksums)?;
    Ok(Vec::from_iter(parts.into_iter().map(|plan| plan.part)))
}

impl Plan {
    /// Takes the kernels' entries from `fast`.
    fn new(kernels: Vec<Kernel>, fast: &[Finished]) -> Self {
        let is_own = |entry: &&Finished| {
            kernels
                .iter()
                .any(|own| own.listing.name == entry.listing.kernel)
        };
        let fast_entries: Vec<_> = fast.iter().filter(is_own).cloned().collect();
        let general = kernels.iter().map(|kernel| &kernel.listing.symbol);
        let symbols = general.chain(fast_entries.iter().map(|entry| &entry.listing.symbol));
        Self {
            symbols: symbols.cloned().collect(),
            part: Part {
                kernels,
                fast_entries,
                ..Part::default()
            },
        }
    }
}

/// Gives the parts their bitcode, from a module that holds just them. Halving it copies least.
fn fill(module: &Module<'_>, parts: &mut [Plan], checksums: &[String]) -> Result<()> {
    if let [Plan { part, .. }] = parts {
        // LLVM numbers a name that the module has already, so names would tell of other parts.
        for constant in module
            .variables()
            .into_iter()
            .filter(|&global| module.vendor == Vendor::Amd && is_anonymous(global))
        {
            constant.set_name("");
        }
        part.bitcode = Bitcode(module.bitcode());
        let mut hasher = DefaultHasher::new();
        without(&part.bitcode.0, checksums).hash(&mut hasher);
        (&part.kernels, &part.fast_entries).hash(&mut hasher);
        part.digest = hasher.finish();
        return Ok(());
    }
    let (left, right) = parts.split_at_mut(parts.len() / 2);
    for (module, half) in [(&module.copy(), left), (module, right)] {
        let symbols = HashSet::<&String>::from_iter(half.iter().flat_map(|part| &part.symbols));
        keep(module, |global| {
            (global.is_function() && !global.is_amd_kernel()) || symbols.contains(&global.name())
        })?;
        fill(module, half, checksums)?;
    }
    Ok(())
}

/// Blanks the first place of each string. Bitcode keeps those of its metadata as they are.
fn without(bitcode: &[u8], strings: &[String]) -> Vec<u8> {
    let mut bytes = bitcode.to_vec();
    for string in strings {
        if let Some(start) = find_bytes(bitcode, string.as_bytes()) {
            bytes[start..][..string.len()].fill(0);
        }
    }
    bytes
}

/// Drops the exported definitions that are not `wanted`, and what only those use.
fn keep<'ctx>(module: &Module<'ctx>, wanted: impl Fn(Value<'ctx>) -> bool) -> Result<()> {
    for global in module.functions().into_iter().chain(module.variables()) {
        if global.is_exported() && !wanted(global) {
            global.set_exported(false);
        }
    }
    module.run("globaldce")
}

fn stands_alone<'ctx>(module: &Module<'ctx>, kernel: Value<'ctx>) -> bool {
    Reach::from(kernel).globals().all(|global| {
        if global.is_declaration() || module.lds_variable(global).is_some() {
            true
        } else if global.is_function() {
            let calls_directly = |call: Value<'_>| {
                call.callee()
                    .is_none_or(|callee| callee.is_function() || callee.is_inline_assembly())
            };
            !is_address_taken(global) && global.instructions().into_iter().all(calls_directly)
        } else {
            is_anonymous(global)
                && (module.size_of(global.value_type()) <= MOST_COPIED_BYTES
                    || tables::is_table(global))
        }
    })
}

/// Whether it is a constant whose address means nothing.
fn is_anonymous(global: Value<'_>) -> bool {
    global.is_read_only()
        && global.has_unnamed_address()
        && !global.is_exported()
        && !global.is_declaration()
}
