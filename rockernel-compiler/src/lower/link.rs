//! Links the crates into one module, with no more of them than the kernels use.
//!
//! rustc's own link-time optimisation would read, write and have us read again the whole of `core`, which
//! takes longer than optimising a dozen kernels.
//!
//! ```text
//! declare i32 @area(i32)   →   define i32 @area(i32 %side) { .. }
//! ```
//!
//! A name that no crate defines stays a declaration. It is an error only if a kernel still reaches it once it is
//! optimised, which `check-reach` finds out.

use rockernel_device::abi::symbols::PREFIX;

use crate::Crates;
use crate::analysis::reach::demangle;
use crate::error::{Error, Result};
use crate::llvm::{Builder, LazyModule, Module, Value};
use crate::marker::Routine;
use crate::optimize::prune;

/// A routine of the device library, which the passes need even if no kernel names any of it.
const IN_DEVICE_LIBRARY: Routine = Routine::Abort;

/// What the symbols in the crate `__rustc` have in them. rustc puts the panic handler and the allocator there.
const IN_RUSTC_CRATE: &str = "_7___rustc";

/// How the symbol ends of a function that `alloc` calls only to be sure that rustc did the last link.
const ALLOCATOR_SHIM: &str = "__rust_no_alloc_shim_is_unstable_v2";

/// A module of a dependency that has not been linked. Only its symbols have been read.
struct Unlinked<'a, 'ctx> {
    crate_name: &'a str,
    module: LazyModule<'a, 'ctx>,
}

/// Links each dependency that defines something in use, whole: its statics must exist only once.
pub(crate) fn dependencies(module: &Module<'_>, crates: &Crates) -> Result<()> {
    // The module starts as the first of the kernel crate's own.
    for own in crates.own.modules.iter().skip(1) {
        module.link(&own.0)?;
    }
    let mut unlinked = Vec::new();
    for dependency in &crates.dependencies {
        for bitcode in &dependency.modules {
            unlinked.push(Unlinked {
                crate_name: &dependency.name,
                module: LazyModule::open(module, &bitcode.0)?,
            });
        }
    }
    while let Some(index) = provider(&missing(module), &unlinked)? {
        let next = unlinked.remove(index);
        if let Some(symbol) = next.module.clash() {
            let both = format!("`{}` and another of the kernels' crates", next.crate_name);
            return Err(defined_twice(&symbol, &both));
        }
        next.module.link_whole()?;
    }
    Ok(())
}

/// The names that the module needs and does not define.
fn missing(module: &Module<'_>) -> Vec<String> {
    let globals = module.functions().into_iter().chain(module.variables());
    let declared = globals.filter(|global| global.is_declaration() && !global.is_intrinsic());
    let mut names = Vec::from_iter(declared.map(Value::name));
    if module.routine(IN_DEVICE_LIBRARY).is_none() {
        names.push(IN_DEVICE_LIBRARY.symbol().to_owned());
    }
    names
}

/// The index of the module that defines the first of the `missing` names that any does.
fn provider(missing: &[String], unlinked: &[Unlinked<'_, '_>]) -> Result<Option<usize>> {
    for symbol in missing {
        let mut providers =
            (0..unlinked.len()).filter(|&index| unlinked[index].module.defines(symbol));
        let Some(first) = providers.next() else {
            continue;
        };
        if let Some(second) = providers.next() {
            let both = format!(
                "`{}` and `{}`",
                unlinked[first].crate_name, unlinked[second].crate_name
            );
            return Err(defined_twice(symbol, &both));
        }
        return Ok(Some(first));
    }
    Ok(None)
}

fn defined_twice(symbol: &str, crates: &str) -> Error {
    Error::Kernel(format!(
        "`{}` is defined by both {crates}: rename one, or keep one crate out of the GPU build",
        demangle(symbol)
    ))
}

/// Links what is used of `alloc`, `core` and `compiler_builtins`, which defines `memcmp` and its kin.
///
/// Before and after, it drops all that neither the `roots` nor the device library's routines use.
pub(crate) fn standard_library(
    module: &Module<'_>,
    crates: &Crates,
    roots: &[String],
) -> Result<()> {
    prune::keep(module, |name| {
        is_ours(name, roots) || is_called_by_standard_library(name)
    })?;
    for bitcode in crates.standard.iter().flat_map(|each| &each.modules) {
        LazyModule::open(module, &bitcode.0)?.link_what_is_used()?;
    }
    for function in module.functions() {
        if function.is_declaration() && is_allocator_shim(&function.name()) {
            Builder::in_new_block(function).ret_void();
        }
    }
    prune::keep(module, |name| is_ours(name, roots))
}

/// Whether the host or a later pass may name this symbol.
fn is_ours(name: &str, roots: &[String]) -> bool {
    name.starts_with(PREFIX) || roots.iter().any(|root| root == name)
}

/// Whether the standard library may call this, although another crate defines it.
fn is_called_by_standard_library(name: &str) -> bool {
    name.contains(IN_RUSTC_CRATE)
}

fn is_allocator_shim(name: &str) -> bool {
    name.ends_with(ALLOCATOR_SHIM)
}

#[cfg(test)]
mod tests {
    use std::process::Command;

    use super::{is_allocator_shim, is_called_by_standard_library};

    /// It defines the panic handler, and calls the allocator and its shim. `allocate` is all that is its own.
    const SOURCE: &str = "
        #![no_std]
        extern crate alloc;

        #[panic_handler]
        fn panic(_: &core::panic::PanicInfo) -> ! {
            loop {}
        }

        #[unsafe(no_mangle)]
        pub unsafe fn allocate(layout: core::alloc::Layout) -> *mut u8 {
            unsafe { alloc::alloc::alloc(layout) }
        }";

    /// The symbols of the functions that the active rustc defines or declares for [`SOURCE`].
    fn symbols_of_rustc() -> Vec<String> {
        let folder = tempfile::tempdir().expect("a temporary folder");
        std::fs::write(folder.path().join("probe.rs"), SOURCE).expect("the folder is writable");
        let output = Command::new(std::env::var_os("RUSTC").unwrap_or("rustc".into()))
            .args(["--crate-type=lib", "-O", "-Cpanic=abort", "--emit=llvm-ir"])
            .arg("--out-dir")
            .arg(folder.path())
            .arg(folder.path().join("probe.rs"))
            .output()
            .expect("rustc runs");
        assert!(output.status.success(), "{output:?}");
        let ir = std::fs::read_to_string(folder.path().join("probe.ll")).expect("rustc wrote IR");
        let function = regex_lite::Regex::new(r"(?m)^(?:define|declare) [^@]*@(\w+)\(");
        let function = function.expect("a valid pattern");
        Vec::from_iter(function.captures_iter(&ir).map(|found| found[1].to_owned()))
    }

    #[test]
    fn the_symbols_that_rustc_makes_up_are_recognised() {
        let symbols = symbols_of_rustc();
        assert_eq!(symbols.len(), 4, "{symbols:?}");
        for symbol in &symbols {
            let is_of_rustc = symbol != "allocate";
            assert_eq!(
                is_called_by_standard_library(symbol),
                is_of_rustc,
                "{symbol}"
            );
        }
        assert!(
            symbols.iter().any(|symbol| is_allocator_shim(symbol)),
            "{symbols:?}"
        );
    }
}
