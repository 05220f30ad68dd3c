//! Finds the kernels and statics that the macros recorded.
//!
//! A record is a constant in a section of its own, which points at a kernel's entry or at a static. This reads it, and
//! gives what it points at the name by which later passes and the host find it:
//!
//! ```text
//! @record = constant { ptr @_RNv..entry, "kernels::fill", .. }, section ".rockernel.kernels"
//! define void @_RNv..entry(ptr %block)   →   define void @__rockernel_entry.kernels__fill(ptr %block)
//! ```
//!
//! The records themselves stay until the next pass drops what is unused.

use std::mem::offset_of;

use rockernel_code_object::{KernelEntry, StaticEntry};
use rockernel_device::abi::{
    Fingerprint, KERNEL_SECTION, KernelRecord, STATIC_SECTION, StaticRecord,
};

use crate::analysis::initializer::Memory;
use crate::analysis::reach::Reach;
use crate::error::{Error, Result};
use crate::kernel::{ENTRY_PREFIX, Kernel};
use crate::llvm::{Module, Value};

/// What a [`KernelRecord`] says.
struct RecordedKernel<'ctx> {
    kernel: Kernel,
    entry: Value<'ctx>,
}

/// What a [`StaticRecord`] says.
struct RecordedStatic<'ctx> {
    listing: StaticEntry,
    variable: Value<'ctx>,
}

/// Reads the records of `crate_name`; a dependency's kernels are in that crate's own bundle.
pub(crate) fn read(
    module: &Module<'_>,
    crate_name: &str,
    kernels: &mut Vec<Kernel>,
    statics: &mut Vec<StaticEntry>,
) -> Result<()> {
    let own_path = format!("{crate_name}::");
    let mut foreign = Vec::new();
    for record in module.variables() {
        match record.section().as_str() {
            KERNEL_SECTION => {
                let recorded = read_kernel(record).ok_or_else(|| unreadable(record))?;
                if recorded.kernel.listing.name.starts_with(&own_path) {
                    name_entry(&recorded)?;
                    kernels.push(recorded.kernel);
                }
            }
            STATIC_SECTION => {
                let recorded = read_static(record).ok_or_else(|| unreadable(record))?;
                if recorded.listing.name.starts_with(&own_path) {
                    export(recorded.variable, &recorded.listing.symbol);
                    statics.push(recorded.listing);
                } else {
                    foreign.push(recorded);
                }
            }
            _ => {}
        }
    }
    refuse_foreign_statics(module, kernels, &foreign)?;
    kernels.sort_by(|a, b| a.listing.name.cmp(&b.listing.name));
    statics.sort_by(|a, b| a.name.cmp(&b.name));
    Ok(())
}

fn unreadable(record: Value<'_>) -> Error {
    Error::internal("reading a kernel's record")(record.name())
}

/// Names the entry after its kernel, unless another record has named it already.
fn name_entry(RecordedKernel { kernel, entry }: &RecordedKernel<'_>) -> Result<()> {
    if entry.name().starts_with(ENTRY_PREFIX) {
        return Err(Error::Kernel(format!(
            "`{}` is listed twice: remove one of its `instances`",
            kernel.listing.name
        )));
    }
    entry.set_name(&kernel.entry());
    Ok(())
}

/// Each crate's kernels are a module of their own. One that used another crate's `#[global]` would get a
/// copy, and never see what the host writes.
fn refuse_foreign_statics<'ctx>(
    module: &Module<'ctx>,
    kernels: &[Kernel],
    foreign: &[RecordedStatic<'ctx>],
) -> Result<()> {
    if foreign.is_empty() {
        return Ok(());
    }
    for kernel in kernels {
        let Some(reach) = module.function(&kernel.entry()).map(Reach::from) else {
            continue;
        };
        if let Some(used) = foreign.iter().find(|each| reach.contains(each.variable)) {
            return Err(Error::Kernel(format!(
                "kernel `{}` uses `{}`, a `#[global]` that only the kernels of its own crate can reach: \
                 pass the value as an argument, or move the static to this crate{}",
                kernel.listing.name,
                used.listing.name,
                reach.chain(used.variable)
            )));
        }
    }
    Ok(())
}

fn read_kernel(record: Value<'_>) -> Option<RecordedKernel<'_>> {
    let record = Memory::of(record)?;
    let name = record.string(offset_of!(KernelRecord, name))?;
    let mut workgroup_size = [0; 3];
    for (axis, size) in workgroup_size.iter_mut().enumerate() {
        *size = record.u32(offset_of!(KernelRecord, workgroup_size) + axis * size_of::<u32>())?;
    }
    let listing = KernelEntry {
        symbol: symbol(&name),
        name,
        fingerprint: record.u64(offset_of!(KernelRecord, fingerprint))?,
        argument_bytes: record.u32(offset_of!(KernelRecord, argument_bytes))?,
        // A kernel that declares no size records zeros.
        workgroup_size: (workgroup_size != [0; 3]).then_some(workgroup_size),
        stack_bytes: record.u32(offset_of!(KernelRecord, stack_bytes))?,
        stack_reserve: 0,
        uses: 0,
        statics: Vec::new(),
    };
    let kernel = Kernel {
        listing,
        options: record.u32(offset_of!(KernelRecord, options))?,
        shared_bytes: 0,
    };
    let entry = record.pointer(offset_of!(KernelRecord, entry))?;
    Some(RecordedKernel { kernel, entry })
}

fn read_static(record: Value<'_>) -> Option<RecordedStatic<'_>> {
    let record = Memory::of(record)?;
    let name = record.string(offset_of!(StaticRecord, name))?;
    let listing = StaticEntry {
        symbol: symbol(&name),
        name,
        size: record.u64(offset_of!(StaticRecord, bytes))?,
        fingerprint: record.u64(offset_of!(StaticRecord, fingerprint))?,
    };
    let variable = record.pointer(offset_of!(StaticRecord, address))?;
    Some(RecordedStatic { listing, variable })
}

/// Lets the driver find a static, and keeps LLVM from assuming that it holds its initial value.
fn export(global: Value<'_>, symbol: &str) {
    global.set_name(symbol);
    global.set_exported(true);
    global.set_protected();
    global.let_the_host_write();
}

/// A symbol that PTX accepts: `a__b` for `a::b`. Where that loses anything, a digest keeps it unique.
fn symbol(name: &str) -> String {
    let plain: String = name
        .chars()
        .map(|c| if c.is_ascii_alphanumeric() { c } else { '_' })
        .collect();
    if plain.replace("__", "::") == name {
        plain
    } else {
        format!(
            "{}_{:08x}",
            plain.trim_end_matches('_'),
            Fingerprint::new(name).0 >> 32
        )
    }
}

#[cfg(test)]
mod tests {
    use super::symbol;

    #[test]
    fn a_plain_path_reads_in_its_symbol() {
        assert_eq!(symbol("kernels::blur::by_rows"), "kernels__blur__by_rows");
    }

    #[test]
    fn names_that_differ_only_in_punctuation_keep_apart() {
        let names = [
            "k::a::b", "k::a__b", "k::a<_b>", "k::a<&b>", "k::a::_b", "k::a_::b", "k::é", "k::è",
        ];
        let symbols: std::collections::BTreeSet<String> = names.map(symbol).into();
        assert_eq!(symbols.len(), names.len());
        assert!(
            symbols
                .iter()
                .flat_map(|symbol| symbol.bytes())
                .all(|c| c == b'_' || c.is_ascii_alphanumeric())
        );
    }
}
