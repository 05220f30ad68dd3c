//! Finds the kernels and statics that the macros recorded.

use std::mem::offset_of;

use rockernel_code_object::{KernelEntry, StaticEntry};
use rockernel_device::abi::{
    Fingerprint, KERNEL_SECTION, KernelRecord, STATIC_SECTION, StaticRecord,
};

use crate::analysis::initializer::Memory;
use crate::analysis::reach::Reach;
use crate::error::{Error, Result};
use crate::kernel::Kernel;
use crate::llvm::{Module, Value};

/// Reads the records of `crate_name`; a dependency's kernels are in that crate's own bundle.
pub(crate) fn read(
    module: &Module<'_>,
    crate_name: &str,
    kernels: &mut Vec<Kernel>,
    statics: &mut Vec<StaticEntry>,
) -> Result<()> {
    let prefix = format!("{crate_name}::");
    let mut foreign = Vec::new();
    for variable in module.variables() {
        let unreadable = || Error::internal("reading a kernel's record")(variable.name());
        if variable.section() == KERNEL_SECTION {
            let (kernel, entry) = kernel(variable).ok_or_else(unreadable)?;
            if kernel.listing.name.starts_with(&prefix) {
                if entry.name().starts_with(crate::kernel::ENTRY_PREFIX) {
                    let name = &kernel.listing.name;
                    return Err(Error::Kernel(format!(
                        "`{name}` is listed twice: remove one of its `instances`"
                    )));
                }
                entry.set_name(&kernel.entry());
                kernels.push(kernel);
            }
        } else if variable.section() == STATIC_SECTION {
            let (listing, global) = global(variable).ok_or_else(unreadable)?;
            if listing.name.starts_with(&prefix) {
                export(global, &listing.symbol);
                statics.push(listing);
            } else {
                foreign.push((listing.name, global));
            }
        }
    }
    refuse_foreign_statics(module, kernels, &foreign)?;
    kernels.sort_by(|a, b| a.listing.name.cmp(&b.listing.name));
    statics.sort_by(|a, b| a.name.cmp(&b.name));
    Ok(())
}

/// Each crate's kernels are a module of their own. One that used another crate's `#[global]` would get a
/// copy, and never see what the host writes.
fn refuse_foreign_statics<'ctx>(
    module: &Module<'ctx>,
    kernels: &[Kernel],
    foreign: &[(String, Value<'ctx>)],
) -> Result<()> {
    for kernel in kernels.iter().filter(|_| !foreign.is_empty()) {
        let Some(reach) = module.function(&kernel.entry()).map(Reach::from) else {
            continue;
        };
        if let Some((name, global)) = foreign.iter().find(|(_, global)| reach.contains(*global)) {
            return Err(Error::Kernel(format!(
                "kernel `{}` uses `{name}`, a `#[global]` that only the kernels of its own crate can reach: \
                 pass the value as an argument, or move the static to this crate{}",
                kernel.listing.name,
                reach.chain(*global)
            )));
        }
    }
    Ok(())
}

fn kernel(record: Value<'_>) -> Option<(Kernel, Value<'_>)> {
    let record = Memory::of(record)?;
    let name = record.string(offset_of!(KernelRecord, name))?;
    let axis = |axis: usize| record.u32(offset_of!(KernelRecord, workgroup_size) + 4 * axis);
    let workgroup_size = [axis(0)?, axis(1)?, axis(2)?];
    let listing = KernelEntry {
        symbol: symbol(&name),
        name,
        fingerprint: record.u64(offset_of!(KernelRecord, fingerprint))?,
        argument_bytes: record.u32(offset_of!(KernelRecord, argument_bytes))?,
        workgroup_size: (workgroup_size != [0; 3]).then_some(workgroup_size),
        stack_bytes: record.u32(offset_of!(KernelRecord, stack_bytes))?,
        stack_reserve: 0,
        uses: 0,
    };
    let options = record.u32(offset_of!(KernelRecord, options))?;
    Some((
        Kernel {
            listing,
            options,
            shared_bytes: 0,
        },
        record.pointer(offset_of!(KernelRecord, entry))?,
    ))
}

fn global(record: Value<'_>) -> Option<(StaticEntry, Value<'_>)> {
    let record = Memory::of(record)?;
    let name = record.string(offset_of!(StaticRecord, name))?;
    let listing = StaticEntry {
        symbol: symbol(&name),
        name,
        size: record.u64(offset_of!(StaticRecord, bytes))?,
        fingerprint: record.u64(offset_of!(StaticRecord, fingerprint))?,
    };
    Some((listing, record.pointer(offset_of!(StaticRecord, address))?))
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
