//! Cuts an AMD module into parts, which are compiled side by side and again only if they change.
//!
//! A kernel leaves the first part only if a copy of all that it reaches is as good as the original. So
//! statics, and functions that are called through pointers, exist once.

use std::collections::HashSet;
use std::hash::{DefaultHasher, Hash, Hasher};

use llvm_sys::LLVMUnnamedAddr::LLVMGlobalUnnamedAddr;
use llvm_sys::core::*;
use llvm_sys::target::{LLVMABISizeOfType, LLVMGetModuleDataLayout};

use super::fast::Fast;
use super::{Kernel, talk};
use crate::error::Result;
use crate::ir::{Reach, Unit, Value, is_address_taken};
use crate::vendor::Vendor;

/// Each part costs some tens of milliseconds for each arch. The number does not follow the machine's cores, so
/// that every machine makes the same code.
const MOST_PARTS: usize = 12;

/// A larger table is not worth copying.
const MOST_COPIED_BYTES: u64 = 4096;

/// Some of a crate's kernels, with all that they use.
#[derive(Default)]
pub(crate) struct Part {
    pub bitcode: Vec<u8>,
    /// Stays the same while the part does, whatever happens to the rest of its source file.
    pub digest: u64,
    pub kernels: Vec<Kernel>,
    pub fast_entries: Vec<Fast>,
    /// The symbols of its entries and statics.
    symbols: Vec<String>,
}

/// `checksums` are those of the source files, which any edit changes and no code object keeps.
pub(super) fn apply(
    unit: &Unit<'_>,
    kernels: Vec<Kernel>,
    mut fast: Vec<Fast>,
    checksums: &[String],
) -> Result<Vec<Part>> {
    // PTX has no linker.
    let (mut apart, together): (Vec<_>, Vec<_>) = kernels.into_iter().partition(|kernel| {
        let function = unit.function(&kernel.listing.symbol);
        unit.vendor == Vendor::Amd && function.is_some_and(|kernel| stands_alone(unit, kernel))
    });
    let mut first = Part::new(together, &mut fast);
    let statics = unit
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
        parts.push(Part::new(kernels, &mut fast));
    }
    fill(unit, &mut parts, checksums)?;
    Ok(parts)
}

impl Part {
    /// Takes the kernels' entries out of `fast`.
    fn new(kernels: Vec<Kernel>, fast: &mut Vec<Fast>) -> Self {
        let is_own = |entry: &mut Fast| {
            kernels
                .iter()
                .any(|own| own.listing.name == entry.listing.kernel)
        };
        let fast_entries: Vec<_> = fast.extract_if(.., is_own).collect();
        let general = kernels.iter().map(|kernel| &kernel.listing.symbol);
        let symbols = general.chain(fast_entries.iter().map(|entry| &entry.listing.symbol));
        Self {
            symbols: symbols.cloned().collect(),
            kernels,
            fast_entries,
            ..Self::default()
        }
    }
}

/// Gives the parts their bitcode, from a unit that holds just them. Halving it copies least.
fn fill(unit: &Unit<'_>, parts: &mut [Part], checksums: &[String]) -> Result<()> {
    if let [part] = parts {
        // LLVM numbers a name that the module has already, so names would tell of other parts.
        for constant in unit
            .variables()
            .into_iter()
            .filter(|&global| unit.vendor == Vendor::Amd && is_anonymous(global))
        {
            constant.set_name("");
        }
        part.bitcode = unit.bitcode();
        let mut hasher = DefaultHasher::new();
        without(&part.bitcode, checksums).hash(&mut hasher);
        format!("{:?} {:?}", part.kernels, part.fast_entries).hash(&mut hasher);
        part.digest = hasher.finish();
        return Ok(());
    }
    let (left, right) = parts.split_at_mut(parts.len() / 2);
    for (unit, half) in [(&unit.copy(), left), (unit, right)] {
        let symbols = HashSet::<&String>::from_iter(half.iter().flat_map(|part| &part.symbols));
        keep(unit, |global| {
            (global.is_function() && !global.is_amd_kernel()) || symbols.contains(&global.name())
        })?;
        fill(unit, half, checksums)?;
    }
    Ok(())
}

/// Blanks the first place of each string. Bitcode keeps those of its metadata as they are.
fn without(bitcode: &[u8], strings: &[String]) -> Vec<u8> {
    let mut bytes = bitcode.to_vec();
    for string in strings {
        // SAFETY: two slices with their lengths. Unlike a crate's, libc's search is optimised in a build script.
        let found = unsafe {
            libc::memmem(
                bitcode.as_ptr().cast(),
                bitcode.len(),
                string.as_ptr().cast(),
                string.len(),
            )
        };
        if !found.is_null() {
            bytes[found.addr() - bitcode.as_ptr().addr()..][..string.len()].fill(0);
        }
    }
    bytes
}

/// Drops the exported definitions that are not `wanted`, and what only those use.
fn keep<'ctx>(unit: &Unit<'ctx>, wanted: impl Fn(Value<'ctx>) -> bool) -> Result<()> {
    for global in unit.functions().into_iter().chain(unit.variables()) {
        if global.is_exported() && !wanted(global) {
            global.set_exported(false);
        }
    }
    unit.run("globaldce")
}

fn stands_alone<'ctx>(unit: &Unit<'ctx>, kernel: Value<'ctx>) -> bool {
    Reach::from(kernel).globals().all(|global| {
        if global.is_declaration() || unit.lds_variable(global).is_some() {
            true
        } else if global.is_function() {
            let calls_directly = |call: Value<'_>| {
                call.callee()
                    .is_none_or(|callee| callee.is_function() || callee.is_inline_assembly())
            };
            !is_address_taken(global) && global.instructions().into_iter().all(calls_directly)
        } else {
            is_anonymous(global)
                && (bytes(unit, global) <= MOST_COPIED_BYTES || talk::tables::is_table(global))
        }
    })
}

/// Whether it is a constant whose address means nothing.
fn is_anonymous(global: Value<'_>) -> bool {
    // SAFETY: first checked to be a variable.
    global.is_variable()
        && !global.is_exported()
        && !global.is_declaration()
        && unsafe {
            LLVMIsGlobalConstant(global.raw()) != 0
                && LLVMGetUnnamedAddress(global.raw()) == LLVMGlobalUnnamedAddr
        }
}

fn bytes<'ctx>(unit: &Unit<'ctx>, variable: Value<'ctx>) -> u64 {
    assert!(variable.is_variable());
    // SAFETY: a variable of this module.
    unsafe {
        let layout = LLVMGetModuleDataLayout(unit.module.as_mut_ptr());
        LLVMABISizeOfType(layout, LLVMGlobalGetValueType(variable.raw()))
    }
}
