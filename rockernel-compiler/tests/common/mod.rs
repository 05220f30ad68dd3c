//! Reads the `.ll` files that the tests are made of. `ir/main.rs` lists the comments that they may have.

use std::path::{Path, PathBuf};

use libtest_mimic::Failed;
use rockernel_code_object::KernelEntry;
use rockernel_compiler::isolated::Case;
use rockernel_compiler::{Bitcode, Crate, Crates, Options};
use rockernel_device::abi::KernelRecord;

/// The usual options, for the active toolchain's LLVM.
pub fn options() -> Options {
    let toolchain = rockernel_toolchain::Compiler::active().expect("rustc can build kernels");
    Options::new(toolchain.llvm_library().expect("rustc has a libLLVM"))
}

/// What is in a folder, in order. One that does not exist is empty.
pub fn entries(folder: &Path) -> Vec<PathBuf> {
    let entries = folder.read_dir().into_iter().flatten().flatten();
    let mut paths = Vec::from_iter(entries.map(|entry| entry.path()));
    paths.sort();
    paths
}

/// The `.ll` files in a folder.
pub fn cases(folder: &Path) -> Vec<PathBuf> {
    let mut paths = entries(folder);
    paths.retain(|path| path.extension().is_some_and(|extension| extension == "ll"));
    paths
}

/// A file's name without its extension.
pub fn stem(path: &Path) -> String {
    path.file_stem()
        .unwrap_or_default()
        .to_string_lossy()
        .into_owned()
}

/// The value of each comment `; KEY: VALUE`.
pub fn settings<'a>(text: &'a str, key: &'a str) -> impl Iterator<Item = &'a str> {
    text.lines().filter_map(move |line| {
        Some(
            line.strip_prefix("; ")?
                .strip_prefix(key)?
                .strip_prefix(':')?
                .trim(),
        )
    })
}

pub fn read_case(path: &Path) -> Result<Case, Failed> {
    let text = std::fs::read_to_string(path)?;
    let mut sections = text.split("\n; --- ");
    let ir = sections.next().unwrap_or_default();
    let mut crates = Crates {
        sources: path.with_file_name(""),
        has_all_jumps: settings(ir, "all-jumps").any(|value| value == "yes"),
        is_optimized: settings(ir, "optimized").any(|value| value == "yes"),
        line_tables: !settings(ir, "line-tables").any(|value| value == "no"),
        ..Crates::default()
    };
    crates.own.name = "kernels".to_owned();
    for section in sections {
        let (heading, ir) = section.split_once('\n').ok_or("a crate is empty")?;
        let (list, name) = match heading.split_once(": ") {
            Some(("dependency", name)) => (&mut crates.dependencies, name),
            Some(("standard", name)) => (&mut crates.standard, name),
            _ => return Err(format!("`{heading}` names no kind of crate").into()),
        };
        list.push(Crate {
            name: name.to_owned(),
            modules: vec![Bitcode(ir.into())],
        });
    }
    let passes = settings(ir, "passes").flat_map(|list| list.split(','));
    Ok(Case {
        ir: ir.to_owned(),
        target: settings(ir, "target").next().unwrap_or("gfx1100").parse()?,
        passes: Vec::from_iter(passes.map(|name| name.trim().to_owned())),
        kernels: settings(ir, "kernel")
            .map(kernel)
            .collect::<Result<_, _>>()?,
        crates,
    })
}

fn kernel(description: &str) -> Result<(KernelEntry, u32), Failed> {
    let mut words = description.split_whitespace();
    let symbol = words.next().ok_or("a kernel has no name")?;
    let mut entry = KernelEntry {
        name: format!("kernels::{symbol}"),
        symbol: symbol.to_owned(),
        argument_bytes: 128,
        ..KernelEntry::default()
    };
    let mut options = 0;
    for word in words {
        match word.split_once('=').unwrap_or((word, "")) {
            ("size", size) => {
                let axes = size
                    .split(',')
                    .map(str::parse)
                    .collect::<Result<Vec<u32>, _>>()?;
                entry.workgroup_size = Some(axes.try_into().or(Err("a size has three numbers"))?);
            }
            ("bytes", bytes) => entry.argument_bytes = bytes.parse()?,
            ("stack", bytes) => entry.stack_bytes = bytes.parse()?,
            ("waves", waves) => options |= KernelRecord::waves_per_eu_option(waves.parse()?),
            ("fuse", "") => options |= KernelRecord::FUSE,
            ("fast_math", "") => options |= KernelRecord::FAST_MATH,
            ("unsafe", "") => options |= KernelRecord::UNSAFE,
            _ => return Err(format!("a kernel has no option `{word}`").into()),
        }
    }
    Ok((entry, options))
}
